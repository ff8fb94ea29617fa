"""The kernels alone, with buffers so small that every one of them has to stop and resume."""

import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparkarm.kernels import families, fpgrowth, rules
from sparkarm.kernels.baskets import MISSING, as_sets
from sparkarm.kernels.index import ItemsetIndex
from sparkarm.kernels.ragged import Ragged
from sparkarm.kernels.shards import cut_shards
from tests import oracle
from tests.results import dense_and_sparse_baskets

N_RANKS = 8
RANKS = np.arange(N_RANKS, dtype=np.int32)
baskets_of_ranks = dense_and_sparse_baskets(list(range(N_RANKS)))


@pytest.fixture(autouse=True)
def small_buffers(monkeypatch):
    monkeypatch.setattr(fpgrowth, "BLOCK_FAMILIES", 5)
    monkeypatch.setattr(fpgrowth, "BLOCK_ITEMS", 6)
    for module in (families, rules):
        monkeypatch.setattr(module, "BATCH_ROWS", 7)
        monkeypatch.setattr(module, "BATCH_ITEMS", families.LENGTH_BOUND + 9)


def ragged(rows):
    result = Ragged.of_lengths(np.array([len(row) for row in rows], np.int64))
    result.values[:] = [value for row in rows for value in row]
    return result


def tuples(rows):
    return [tuple(row.tolist()) for row in np.split(rows.values, rows.offsets[1:])[:-1]]


def grow(baskets, min_count, max_length, group_of_rank):
    """The blocks of families of each group, from two blocks of baskets."""
    n_groups = group_of_rank.max() + 1
    halves = [
        cut_shards(ragged(half), group_of_rank, n_groups) for half in (baskets[::2], baskets[1::2])
    ]
    counts = np.bincount(ragged(baskets).values, minlength=len(group_of_rank))
    limits = fpgrowth.Limits(min_count, max_length)
    for group, shards in enumerate(zip(*halves, strict=True)):
        suffixes = np.flatnonzero((group_of_rank == group) & (counts >= min_count))
        yield list(fpgrowth.grow_families(shards, suffixes, counts, limits))


def members(blocks, codes=RANKS):
    batches = [batch for block in blocks for batch in families.list_members(block, codes)]
    return [pair for items, freq in batches for pair in zip(tuples(items), freq, strict=True)]


groupings = st.lists(st.integers(0, 3), min_size=N_RANKS, max_size=N_RANKS).map(np.int32)


@settings(max_examples=400)
@given(baskets_of_ranks, st.integers(1, 6), st.integers(1, N_RANKS), groupings)
def test_the_groups_together_find_each_frequent_itemset_once(baskets, min_count, longest, groups):
    blocks = [block for group in grow(baskets, min_count, longest, groups) for block in group]
    expected = oracle.itemsets(baskets, min_count=min_count, max_length=longest)
    assert sorted(members(blocks)) == sorted(expected.items())
    assert sum(families.census(block).itemsets.sum() for block in blocks) == len(expected)


@settings(max_examples=150)
@given(
    baskets_of_ranks,
    st.integers(2, N_RANKS),
    groupings,
    st.sampled_from([0.0, 0.5, 0.75, 1.0]),
    st.integers(1, N_RANKS),
)
def test_a_group_needs_only_its_parents_counts_for_its_rules(
    baskets, longest, groups, min_confidence, max_consequent
):
    by_group = list(grow(baskets, 2, longest, groups))
    everything = ItemsetIndex([block for blocks in by_group for block in blocks], N_RANKS)
    limits = rules.RuleLimits(min_confidence, max_consequent)
    found, counted, certain = [], 0, 0
    for blocks in filter(None, by_group):
        index = ItemsetIndex(blocks, N_RANKS)
        for block in families.merged(blocks):
            index.add_parents(block, everything.look_up(block.parents()))
        counted += sum(rules.count_rules(index, limits))
        certain += sum(families.census(block).certain_rules.sum() for block in blocks)
        for batch in rules.list_rules(index, limits, RANKS):
            found += zip(
                tuples(batch.antecedent), tuples(batch.consequent), *batch[2:], strict=True
            )

    counts = oracle.itemsets(baskets, min_count=2, max_length=longest)
    expected = oracle.rules(counts, len(baskets), min_confidence, None, max_consequent)
    assert sorted(found) == [rule[:5] for rule in expected]
    assert certain <= counted == len(expected)


def test_the_arena_grows_when_the_conditional_trees_outgrow_it(monkeypatch):
    enlarged = []
    doubled = fpgrowth._doubled
    monkeypatch.setattr(fpgrowth, "_doubled", lambda forest: enlarged.append(1) or doubled(forest))
    baskets = [[rank for rank in range(N_RANKS) if rank != missing] for missing in range(N_RANKS)]
    [blocks] = grow(baskets, 1, N_RANKS, np.zeros(N_RANKS, np.int32))
    assert enlarged
    assert dict(members(blocks)) == oracle.itemsets(baskets)


def test_equal_prefixes_merge_into_one_weighted_row():
    baskets = ragged([[0, 1, 2], [0, 1], [0, 2, 3], [0, 2], []])
    even, odd = cut_shards(baskets, np.int32([0, 1, 0, 1]), 2)
    weighed = [dict(zip(tuples(rows), weights, strict=True)) for rows, weights in (even, odd)]
    assert weighed == [{(0, 1, 2): 1, (0,): 1, (0, 2): 2}, {(0, 1): 2, (0, 2, 3): 1}]


@given(st.lists(st.lists(st.integers(MISSING, 5))))
def test_baskets_become_sets(baskets):
    sets = as_sets(ragged(baskets), 10 ** np.arange(6))
    expected = [sorted(set(basket) - {MISSING}) for basket in baskets]
    assert [sorted(basket) for basket in tuples(sets.baskets)] == expected
    counts = Counter(code for basket in expected for code in basket)
    assert sets.item_counts.tolist() == [counts[code] for code in range(6)]
    assert sets.basket_hashes.tolist() == [sum(10**code for code in basket) for basket in expected]


@given(st.permutations(range(200)))
def test_recoding_sorts_long_rows_and_drops_negative_codes(row):
    recoded = ragged([row, []]).recoded(np.arange(200, dtype=np.int32) - 3)
    assert tuples(recoded) == [tuple(range(197)), ()]


def test_kernels_and_help_import_no_spark():
    program = (
        "import sys, sparkarm.kernels.fpgrowth, sparkarm.kernels.rules, sparkarm.cli.app;"
        "sys.exit('pyspark' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
