"""The kernels alone, with buffers so small that every one of them has to stop and resume."""

import math
import subprocess
import sys
from collections import Counter
from itertools import combinations
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkarm.kernels.apriori import levels, projection
from sparkarm.kernels.core import memory
from sparkarm.kernels.core.ragged import Ragged
from sparkarm.kernels.fpgrowth import bitsets, growth, search
from sparkarm.kernels.fpgrowth.fptree import Forest
from sparkarm.kernels.itemsets import families
from sparkarm.kernels.itemsets.closure import all_subsets
from sparkarm.kernels.itemsets.index import Index
from sparkarm.kernels.itemsets.selection import count_selected, selected
from sparkarm.kernels.rules import generation
from sparkarm.kernels.rules.fisher import log_p_values
from sparkarm.kernels.transactions import buckets, cutting, shards
from sparkarm.kernels.transactions.ancestry import Ancestry
from sparkarm.kernels.transactions.baskets import MISSING, as_sets
from sparkarm.kernels.transactions.cutting import cut_shards
from sparkarm.kernels.transactions.shards import Shard, Share
from sparkarm.kernels.transactions.vertical import Vertical
from sparkarm.options import ALGORITHMS
from tests import oracle
from tests.kernels import examples
from tests.results import dense_and_sparse_baskets

N_RANKS = 8
RANKS = np.arange(N_RANKS, dtype=np.int32)
ANYWHERE = generation.Sides(*np.ones((2, N_RANKS), np.bool_))
baskets_of_ranks = dense_and_sparse_baskets(list(range(N_RANKS)))


@pytest.fixture(autouse=True)
def small_buffers(monkeypatch):
    monkeypatch.setattr(growth, "BLOCK_FAMILIES", 5)
    monkeypatch.setattr(growth, "BLOCK_ITEMS", 6)
    monkeypatch.setattr(levels, "BLOCK_FAMILIES", 5)
    monkeypatch.setattr(buckets, "LONGEST_HASHED", 6)
    monkeypatch.setattr(cutting, "LONGEST_FILTERED", 5)
    monkeypatch.setattr(projection, "ITEMS_AT_ONCE", 40)
    monkeypatch.setattr(growth, "SPARE_ARENA", 0)
    monkeypatch.setattr(search, "NODES_AT_ONCE", 20)
    for module in (families, generation):
        monkeypatch.setattr(module, "BATCH_ROWS", 7)
        monkeypatch.setattr(module, "BATCH_ITEMS", families.LENGTH_BOUND + 9)


def ragged(rows):
    result = Ragged.of_lengths(np.array([len(row) for row in rows], np.int64))
    result.values[:] = [value for row in rows for value in row]
    return result


def tuples(rows):
    return [tuple(row.tolist()) for row in np.split(rows.values, rows.offsets[1:])[:-1]]


def limits_for(n_ranks, min_count, max_length, kind=search.ALL):
    return search.Limits(*np.full((2, n_ranks), min_count), max_length, kind)


def pair_filter_of(shard, n_ranks, min_count):
    """With so few buckets that pairs collide."""
    table = np.zeros(32, np.int32)
    hashes = np.random.default_rng(0).integers(-(2**63), 2**63, n_ranks)
    buckets.add_pairs(table, *shard, hashes)
    return buckets.PairFilter.of(table.astype(np.int64), hashes, min_count)


def by_level(shard, counts, limits, ancestry=None, leads=None):
    """Apriori's blocks of families."""
    ranks = np.arange(len(counts))
    pair_filter = pair_filter_of(shard, len(counts), limits.floors.min())

    def count(tree):
        found = np.zeros(tree.n_candidates, np.int64)
        tree.count_in(shard, len(counts), found)
        return found

    leads = ranks >= 0 if leads is None else leads
    search = levels.Apriori(ragged([ranks]), counts, leads, limits, ancestry, pair_filter, count)
    return list(search.families())


def grow(
    baskets, min_count, max_length, owners, kind="all", ancestry=None, raised_by=0, algorithm=None
):
    """The blocks of families of each group, from two blocks of baskets."""
    owners = ragged(owners)
    n_groups = owners.values.max() + 1
    halves = [Shard.of_baskets(ragged(half)) for half in (baskets[::2], baskets[1::2])]
    pairs = None
    if not search.DENSE_RANKS:  # a first tree takes the counts of items from the shard
        pairs = pair_filter_of(Shard.join(halves), owners.n_rows, min_count)
    cuts = [
        n_groups * [half]
        if kind == "generators"
        else cut_shards(half, owners, n_groups, kind != "all", pairs)
        for half in halves
    ]
    counts = np.bincount(ragged(baskets).values, minlength=owners.n_rows)
    counts[counts < min_count] = 0
    limits = limits_for(owners.n_rows, min_count, max_length, search.KINDS[kind])
    limits.min_counts[:] += raised_by
    if algorithm == "apriori":
        yield by_level(Shard.join(halves), counts, limits, ancestry, owners.lengths > 0)
        return
    for group, parts in enumerate(zip(*cuts, strict=True)):
        arguments = Shard.join(parts), Share.of(owners, group), counts, limits, ancestry
        yield list(growth.grow_families(*arguments, as_eclat=algorithm == "eclat"))


def rules_of(blocks, turn, counts, sides, limits):
    """The rules, and how many were confident."""
    batches = [batch for block in blocks for batch in families.list_members(block, RANKS)]
    workload, found = generation.Workload(batches, turn, counts, sides), []
    for batch in generation.list_rules(workload, limits, RANKS):
        found += zip(tuples(batch.antecedent), tuples(batch.consequent), *batch[2:], strict=True)
    n_confident, n_kept = np.sum([(0, 0), *generation.count_rules(workload, limits)], axis=0)
    assert n_kept == len(found)
    assert limits.non_redundant or n_confident == n_kept
    return found, n_confident


def members(blocks, codes=RANKS):
    batches = [batch for block in blocks for batch in families.list_members(block, codes)]
    return [pair for items, freq in batches for pair in zip(tuples(items), freq, strict=True)]


def flat(by_group):
    return [block for blocks in by_group for block in blocks]


def for_each_rank(choice):
    return st.lists(choice, min_size=N_RANKS, max_size=N_RANKS)


ownerships = for_each_rank(st.lists(st.integers(0, 3), min_size=1, max_size=9))
ONE_GROUP = N_RANKS * [[0]]
rule_limits = st.builds(
    generation.RuleLimits,
    st.sampled_from([0.0, 0.5, 0.75, 1.0]),
    st.integers(1, N_RANKS),
    st.booleans(),
)


@pytest.mark.parametrize("most_words", [0, 1, 64], ids=["trees", "both", "bitsets"])
@pytest.mark.parametrize("dense_ranks", [0, N_RANKS], ids=["from rows", "from a tree"])
@examples(120)
@given(baskets_of_ranks, st.integers(1, 6), st.integers(1, N_RANKS), ownerships)
def test_the_groups_together_find_each_frequent_itemset_once(
    most_words, dense_ranks, baskets, min_count, longest, owners
):
    with (
        patch.object(bitsets, "MOST_WORDS", most_words),
        patch.object(search, "DENSE_RANKS", dense_ranks),
    ):
        blocks = flat(grow(baskets, min_count, longest, owners))
    expected = oracle.itemsets(baskets, min_count=min_count, max_length=longest)
    assert sorted(members(blocks)) == sorted(expected.items())
    assert sum(families.census(block).itemsets.sum() for block in blocks) == len(expected)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("kind", search.KINDS)
@examples(120)
@given(
    dense_and_sparse_baskets(list(range(N_RANKS)), 150),
    ownerships,
    st.randoms(use_true_random=True),
)
def test_each_kind_equals_brute_force_with_caps_relatives_and_partners(
    algorithm, kind, baskets, owners, dice
):
    min_count, raised_by = dice.choice([1, 2, 5, 20]), dice.choice([0, 0, 3])
    longest = dice.choice([1, 2, 3, 5, *4 * [N_RANKS + 1]])
    related = dice.sample(list(combinations(range(N_RANKS), 2)), dice.choice([0, 0, 0, 2, 6]))
    ancestors = ragged([[upper for upper, lower in related if lower == rank] for rank in RANKS])
    ancestry = Ancestry(RANKS, ancestors) if related else None
    first_lead = dice.choice([0, 0, 3, 7])  # as with targets
    owners = first_lead * [[]] + owners[first_lead:]
    if kind == "generators":
        baskets = [*baskets, []]  # the driver leaves out an item that is in every basket
    with (
        patch.object(bitsets, "MOST_WORDS", dice.choice([0, 64])),
        patch.object(bitsets, "ARENA_WORDS", dice.choice([1, bitsets.ARENA_WORDS])),
        patch.object(search, "DENSE_RANKS", dice.choice([0, N_RANKS])),
    ):
        blocks = flat(
            grow(baskets, min_count, longest, owners, kind, ancestry, raised_by, algorithm)
        )

    frequent = oracle.itemsets(baskets, min_count=min_count, max_length=longest)
    collection = {
        items: freq
        for items, freq in frequent.items()
        if not {*combinations(items, 2)} & {*related}
    }
    of_kind = oracle.of_kind(collection, kind, len(baskets))
    expected = {
        items: freq
        for items, freq in of_kind.items()
        if freq >= min_count + raised_by and items[-1] >= first_lead
    }
    assert sorted(members(blocks)) == sorted(expected.items())

    is_partner = np.array([dice.random() < 0.3 for _ in RANKS])
    batches = (batch for block in blocks for batch in families.list_members(block, RANKS))
    found = [items for batch in batches for items in tuples(selected(batch, is_partner).items)]
    assert {*found} == {
        items for items in expected if len(items) > 1 and is_partner[[*items]].any()
    }
    assert sum(count_selected(block, is_partner).sum() for block in blocks) == len(found)


@examples(60)
@given(dense_and_sparse_baskets(list(range(N_RANKS)), 150), st.randoms(use_true_random=True))
def test_weights_of_any_size_are_counted_exactly(baskets, dice):
    weights = [dice.randint(1, 2 ** dice.choice([1, 2, 7, 50])) for _ in baskets]
    expected = Counter(oracle.itemsets(baskets, weights=weights))
    shard, share = Shard(ragged(baskets), np.int64(weights)), Share.of(ragged(ONE_GROUP), 0)
    counts = np.int64([expected[rank,] for rank in range(N_RANKS)])
    min_count = dice.choice([1, max(counts) // 3 + 1])
    limits = limits_for(N_RANKS, min_count, N_RANKS)
    for blocks in (
        growth.grow_families(shard, share, counts, limits),
        growth.grow_families(shard, share, counts, limits, as_eclat=True),
        by_level(shard, counts, limits),
    ):
        assert dict(members(blocks)) == {k: n for k, n in expected.items() if n >= min_count}
    asked = list(oracle.subsets(range(N_RANKS)))
    dice.shuffle(asked)
    vertical = Vertical.of(shard, N_RANKS)
    assert vertical.count_each(ragged(asked)).tolist() == [expected[items] for items in asked]
    segments = np.arange(len(baskets), dtype=np.int32) % 2
    odd = Counter(oracle.itemsets(baskets[1::2], weights=weights[1::2]))
    assert vertical.count_by_segment(ragged(asked), segments, 2).tolist() == [
        [expected[items] - odd[items], odd[items]] for items in asked
    ]


@pytest.mark.parametrize("kind", ["closed", "maximal"])
@pytest.mark.compiled
def test_closed_sets_among_relatives_are_found_without_trying_every_subset(kind):
    ranks = np.arange(93, dtype=np.int32)  # three categories of 30 products each
    ancestry = Ancestry(ranks, ragged([[rank % 3] * (rank > 2) for rank in range(93)]))
    blocks = flat(grow(2 * [ranks.tolist()], 2, 94, 93 * [[0]], kind, ancestry))
    lengths = sorted(len(items) for items, _ in members(blocks, ranks))
    assert lengths == [3, 32, 32, 32, 61, 61, 61, 90]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.compiled
def test_a_wide_vocabulary_with_few_baskets_for_each_item(algorithm):
    dice = np.random.default_rng(0)
    baskets = [sorted({*(dice.random(6) ** 3 * 900).astype(int).tolist()}) for _ in range(2000)]
    blocks = flat(grow(baskets, 2, 6, [[rank % 3] for rank in range(900)], algorithm=algorithm))
    found = members(blocks, np.arange(900, dtype=np.int32))
    assert sorted(found) == sorted(oracle.itemsets(baskets, min_count=2).items())


@examples(150)
@given(
    baskets_of_ranks,
    st.integers(2, N_RANKS),
    for_each_rank(st.lists(st.integers(0, 3), min_size=1, max_size=1)),
    rule_limits,
    st.integers(1, 3),
)
def test_a_part_needs_only_its_parents_entries_for_its_rules(
    baskets, longest, parts, limits, n_turns
):
    by_part = list(grow(baskets, 2, longest, parts))
    everything = Index.of(flat(by_part))
    found, n_confident = [], 0
    for blocks in by_part:
        entries = everything.entries_for([block.parents() for block in blocks], N_RANKS)
        index = Index.of([entries, *blocks])
        for first in range(n_turns):
            listed, n = rules_of(blocks, generation.Turn(first, n_turns), index, ANYWHERE, limits)
            found, n_confident = found + listed, n_confident + n

    counts = oracle.itemsets(baskets, min_count=2, max_length=longest)
    expected = oracle.rules(counts, len(baskets), **limits._asdict())
    assert sorted(found) == [rule[:5] for rule in expected]
    certain = sum(families.census(block).certain_rules.sum() for block in flat(by_part))
    assert certain <= n_confident
    item_counts = np.bincount(ragged(baskets).values, minlength=N_RANKS)
    batches = (batch for block in flat(by_part) for batch in families.list_members(block, RANKS))
    evident = (generation.count_evident_rules(batch, item_counts, limits) for batch in batches)
    assert sum(evident) <= n_confident


@examples(200)
@given(
    baskets_of_ranks,
    rule_limits,
    for_each_rank(st.sampled_from([(True, True), (True, True), (True, False), (False, True)])),
)
def test_rules_are_counted_in_the_baskets_and_keep_to_their_sides(baskets, limits, places):
    blocks = flat(grow(baskets, 2, N_RANKS, ONE_GROUP, "closed"))
    vertical = Vertical.of(Shard.of_baskets(ragged(baskets)).merged(), N_RANKS)
    sides = generation.Sides(*np.array(places).T.copy())
    found, _ = rules_of(blocks, generation.Turn(0, 1), vertical, sides, limits)
    allowed = {side: [None, *RANKS[flags]] for side, flags in sides._asdict().items()}
    counts, listed = oracle.itemsets(baskets), dict(members(blocks))
    expected = oracle.rules(counts, len(baskets), listed=listed, **limits._asdict(), **allowed)
    assert sorted(found) == [rule[:5] for rule in expected]


@given(st.integers(1, 3000), st.randoms(use_true_random=True))
def test_p_values_equal_exact_fractions_however_small(n, dice):
    left, right = dice.randint(0, n), dice.randint(0, n)
    both = dice.randint(max(0, left + right - n), min(left, right))
    exact = oracle.p_value(n, both, left, right)
    [found] = log_p_values(*np.int64([[n], [both], [left], [right]]))
    expected = math.log(exact.numerator) - math.log(exact.denominator)
    assert found == pytest.approx(expected, rel=1e-11, abs=1e-11)


def test_p_values_keep_their_digits_among_a_trillion_baskets():
    counts = 10**12, 3, 40, 10**9
    assert np.exp(log_p_values(*np.int64(counts)[:, None])) == pytest.approx(
        [oracle.p_value(*counts)], rel=1e-11
    )


@pytest.mark.parametrize("in_files", [False, True])
def test_the_arena_grows_when_the_conditional_trees_outgrow_it(monkeypatch, in_files):
    monkeypatch.setattr(bitsets, "MOST_WORDS", 0)
    monkeypatch.setattr(bitsets, "MOST_SPARSE_WORDS", 0)
    if in_files:
        monkeypatch.setattr(memory, "ARRAY_BYTES", 8)
        monkeypatch.setattr(shards, "SHARD_ITEMS", 30)
        monkeypatch.setattr(shards, "SHARD_ROWS", 3)
    baskets = [[rank for rank in range(N_RANKS) if rank != missing] for missing in range(N_RANKS)]
    with patch.object(Forest, "moved", autospec=True, side_effect=Forest.moved) as moved:
        [blocks] = grow(baskets, 1, N_RANKS, ONE_GROUP)
    assert moved.called
    assert isinstance(moved.call_args.args[0].nodes.base, np.memmap) == in_files
    assert dict(members(blocks)) == oracle.itemsets(baskets)


@pytest.mark.compiled
def test_eclat_builds_no_tree_however_many_baskets_there_are():
    held = np.random.default_rng(0).random((9000, N_RANKS)) < 0.8
    baskets = [RANKS[row].tolist() for row in held]
    counts, limits = held.sum(axis=0), limits_for(N_RANKS, 1, N_RANKS)
    arguments = Shard.of_baskets(ragged(baskets)), Share.of(ragged(ONE_GROUP), 0), counts, limits
    for as_eclat in (False, True):
        with patch.object(growth, "_grow", side_effect=growth._grow) as searched:
            blocks = list(growth.grow_families(*arguments, as_eclat=as_eclat))
        assert searched.call_args.args[1].paths.any() != as_eclat
        assert dict(members(blocks)) == oracle.itemsets(baskets)


def test_apriori_counts_no_pair_of_a_rare_bucket_and_no_triple_with_a_rare_pair():
    shard = Shard.of_baskets(ragged(2 * [[0, 1], [0, 2], [1, 2], [1, 3], [0, 3], [2, 4], [3, 4]]))
    tree = projection.CandidateTree
    with patch.object(tree, "count_in", autospec=True, side_effect=tree.count_in) as counting:
        by_level(shard, shard.count_rows_by_rank(5), limits_for(5, 2, 5))
    assert [call.args[0].n_candidates for call in counting.call_args_list] == [7, 2]  # of 10 and 3


def test_a_group_gets_prefixes_or_only_the_partners_of_its_items():
    baskets = Shard.of_baskets(ragged([[0, 1, 2], [0, 1], [0, 2, 3], [0, 2], []]))
    owners = ragged([[0], [1], [0], [1]])
    even, odd = (tuples(shard.rows) for shard in cut_shards(baskets, owners, 2))
    assert (even, odd) == ([(0, 1, 2), (0,), (0, 2), (0, 2)], [(0, 1), (0, 1), (0, 2, 3)])
    table, hashes = np.zeros(16, np.int32), 2 ** np.arange(4)
    buckets.add_pairs(table, *baskets, hashes)
    pairs = buckets.PairFilter.of(table.astype(np.int64), hashes, 2)
    even, odd = (tuples(shard.rows) for shard in cut_shards(baskets, owners, 2, pairs=pairs))
    assert (even, odd) == (3 * [(0, 2)], 2 * [(0, 1)])


@given(st.lists(st.lists(st.integers(MISSING, 5))))
def test_baskets_become_sets(baskets):
    sets = as_sets(ragged(baskets), np.ones(len(baskets), np.int64), 10 ** np.arange(6))
    expected = [sorted(set(basket) - {MISSING}) for basket in baskets]
    assert [sorted(basket) for basket in tuples(sets.baskets)] == expected
    counts = Counter(code for basket in expected for code in basket)
    assert sets.item_counts.tolist() == [counts[code] for code in range(6)]
    assert sets.basket_hashes.tolist() == [sum(10**code for code in basket) for basket in expected]


@pytest.mark.parametrize("length", [4, 19, 20, 200, 400])
def test_recoding_sorts_rows_and_drops_negative_codes(length):
    row = np.random.default_rng(0).permutation(length)
    recoded = ragged([row, []]).recoded(np.arange(length, dtype=np.int32) - 3)
    assert tuples(recoded) == [tuple(range(length - 3)), ()]


def test_kernels_and_help_import_no_spark():
    program = (
        "import sys, sparkarm.kernels.fpgrowth.growth, sparkarm.kernels.rules.generation;"
        "import sparkarm.cli.app;"
        "sys.exit('pyspark' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@given(baskets_of_ranks, st.integers(1, 300))
def test_all_subsets_are_listed_once_or_not_at_all(baskets, most):
    itemsets = {tuple(sorted(basket)) for basket in baskets if basket}
    expected = {subset for itemset in itemsets for subset in oracle.subsets(itemset)}
    found = all_subsets(ragged(sorted(itemsets)), most)
    assert most <= len(expected) if found is None else sorted(tuples(found)) == sorted(expected)
