"""How a task that makes rules gets its itemsets, and the counts of their subsets.

Mostly each task simply gets all families. When they are too many, they are cut into parts by
suffix. The *parent* of an itemset is the itemset less its suffix, and a subset of an itemset either
has the same suffix or is the parent of one that has. So a part needs only its own families and the
counts of their parents, which takes two shuffles:

1. Each part gets its own families, and the parents that other parts ask it for.
2. It sends them the entries of its index that hold those parents' counts.

The subsets of closed, maximal and targeted itemsets have not been mined. They are counted
beforehand, and each task gets their counts. If they are too many, or the baskets are few, it gets
all baskets instead, and counts a subset in them when a rule needs it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sparkarm.engine import tasks
from sparkarm.engine.caches import Caches
from sparkarm.engine.interface import Batches, Frame
from sparkarm.engine.kept import Kept
from sparkarm.engine.serialize import SerializedBlocks, deserialized, serialized
from sparkarm.kernels.core.ragged import Ragged
from sparkarm.kernels.itemsets.closure import all_subsets
from sparkarm.kernels.itemsets.families import Families, Itemsets, list_members
from sparkarm.kernels.itemsets.index import Entries, Index
from sparkarm.kernels.itemsets.subsets import Counts
from sparkarm.kernels.rules.generation import Turn, Workload
from sparkarm.kernels.transactions.vertical import Vertical
from sparkarm.mining.itemsets.constraints import Constraints
from sparkarm.mining.itemsets.frequent import FrequentItemsets
from sparkarm.mining.itemsets.given import Counting
from sparkarm.mining.itemsets.groups import RuleGroups
from sparkarm.mining.itemsets.sharding import Ranking
from sparkarm.mining.prepare.counting import is_small
from sparkarm.mining.prepare.taxonomy import spanning

MOST_SUBSETS = 2_000_000


class Assignment(NamedTuple):
    """What a task needs to know to make a workload of its payloads."""

    constraints: Constraints
    groups: RuleGroups
    categories: Ragged | None  # by rank. An itemset inside one of them gives no rule
    counts_in_baskets: bool


class _Request(NamedTuple):
    sender: int
    parents: Families


def count_subsets(itemsets: FrequentItemsets) -> Kept | None:
    """One block of entries, unless the tasks are to count in the baskets."""
    assert itemsets.baskets
    blocks, vocabulary = itemsets.baskets.blocks, itemsets.vocabulary
    if len(itemsets) > MOST_SUBSETS or (is_small(vocabulary.stats) and not blocks.engine.is_lazy):
        return None
    families = (itemsets.grown.in_process or itemsets.grown.blocks).collect()["block"]
    mined = [each.items for each in _members(deserialized(families), len(vocabulary), None)]
    subsets = all_subsets(Ragged.joined([Ragged.buffer(0, 0), *mined]), MOST_SUBSETS)
    if subsets is None:
        return None
    counts = Counting(Ranking.of(vocabulary), len(vocabulary)).in_all(blocks, subsets)
    return Kept.of([serialized(Entries(subsets.reversed(), counts[:, 0]))], itemsets.grown.engine)


def deliver(families: Frame, beside: Frame | None, groups: RuleGroups, caches: Caches) -> Frame:
    """The payloads, with a partition for each group. Each gets the subsets or baskets `beside`."""
    if groups.n_parts == 1:
        blocks = families.union(beside) if beside else families
        return tasks.send_to_all(blocks, "block", groups.number)
    if beside:
        return tasks.send(families, _deal, groups.number, groups.number, to_all=beside)
    asked = tasks.send(families, _ask_for_parents, groups.n_parts, groups)
    return caches.add(tasks.send(asked, _answer_with_entries, groups.number, groups))


def workloads_in(batches: Batches, assignment: Assignment) -> Iterator[Workload]:
    constraints, groups, categories, counts_in_baskets = assignment
    n_ranks = len(constraints.vocabulary)
    for group, cells in tasks.received(batches):
        counts: Counts
        if constraints.holds_all_subsets:
            stored = SerializedBlocks(cells)
            counts, turn = Index.of(stored), groups.turn(group)
        else:
            stored = SerializedBlocks()
            others = stored.taking(Families, cells)
            if counts_in_baskets:
                baskets = Ranking.of(constraints.vocabulary).join(others, merges=True)
                counts = Vertical.of(baskets, n_ranks)
            else:
                counts = Index.of(list(others))
            turn = groups.turn(group) if groups.n_parts == 1 else Turn(0, 1)
        yield Workload(_members(stored, n_ranks, categories), turn, counts, constraints.sides)


def _members(
    blocks: Iterable[object], n_ranks: int, categories: Ragged | None
) -> Iterator[Itemsets]:
    ranks = np.arange(n_ranks, dtype=np.int32)
    for block in blocks:
        for members in list_members(block, ranks) if isinstance(block, Families) else ():
            yield members if categories is None else spanning(members, categories)


def _deal(batches: Batches, n_groups: int) -> Iterator[tuple[int, Families]]:
    for block in tasks.blocks_in(batches):
        pieces = np.array_split(np.arange(len(block.freq)), n_groups)
        first = int(block.freq.sum())  # so that the longer pieces go to different groups
        for turn, rows in enumerate(pieces, first):
            yield turn % n_groups, block.take(rows)


def _ask_for_parents(
    batches: Batches, groups: RuleGroups
) -> Iterator[tuple[int, Families | _Request]]:
    for block in tasks.blocks_in(batches):
        for part, families in _by_part(block, groups):
            yield part, families
            for holder, parents in _by_part(families.parents(), groups):
                if holder != part:
                    yield holder, _Request(part, parents)


def _by_part(families: Families, groups: RuleGroups) -> Iterator[tuple[int, Families]]:
    for part, rows in tasks.rows_by_group(groups.part_of_rank[families.suffixes]):
        yield part, families.take(rows)


def _answer_with_entries(
    batches: Batches, groups: RuleGroups
) -> Iterator[tuple[int, Families | Entries]]:
    for part, cells in tasks.received(batches):
        own = SerializedBlocks()
        requests: dict[int, SerializedBlocks] = defaultdict(SerializedBlocks)
        for payload in deserialized(cells):
            if isinstance(payload, _Request):
                requests[payload.sender].add(payload.parents)
            else:
                own.add(payload)
                yield from ((group, payload) for group in groups.of_part(part))
        index = Index.of(own)
        for sender, parents in requests.items():
            entries = index.entries_for(parents, len(groups.part_of_rank))
            yield from ((group, entries) for group in groups.of_part(sender))
