"""How the work is shared out among tasks."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sparkarm.kernels.families import Floats
from sparkarm.kernels.ragged import Ints, Longs, Ragged
from sparkarm.kernels.rules import Turn
from sparkarm.kernels.shards import SHARD_ITEMS, SHARD_ROWS, turn_of
from sparkarm.mining.vocabulary import Vocabulary

# Sending everything to every task saves a stage of Python tasks, up to this many copies in all.
COPIED_ITEMS = 100_000_000
COPIED_FAMILIES = 64_000_000
INDEXED_FAMILIES = 4_000_000  # in one task, at about 60 bytes each

_WORK_WORTH_A_TASK = 200_000  # items read, and itemsets
_ITEMSETS_WORTH_A_TASK = 20_000  # when their rules are made
_ITEMSET_COST = 50  # in items of a prefix path
_DISTINCT_ITEM_COST = 20  # in items of a basket
_PIECES_FOR_A_GROUP = 16  # so that the errors of the estimate even out
_MODELLED_RANKS = 256
_SUPPORT_STEPS = 256


class Groups(NamedTuple):
    """The tasks that mine. Row `r` of `owners` names those that share the suffix `r`."""

    number: int
    owners: Ragged
    take_all_baskets: bool


class RuleGroups(NamedTuple):
    """The tasks that make rules. The groups of a *part* hold the same suffixes, and take turns."""

    part_of_rank: Ints
    first_group: Longs  # by part, and then the number of groups

    @property
    def number(self) -> int:
        return int(self.first_group[-1])

    @property
    def n_parts(self) -> int:
        return len(self.first_group) - 1

    def of_part(self, part: int) -> range:
        return range(self.first_group[part], self.first_group[part + 1])

    def turn(self, group: int) -> Turn:
        groups = self.of_part(int(np.searchsorted(self.first_group, group, "right")) - 1)
        return Turn(groups.index(group), len(groups))


def plan_mining_groups(vocabulary: Vocabulary, cores: int, wanted: int | None) -> Groups:
    """Groups with equal work, as estimated for independent items, whose shards fit in memory."""
    reading, counts = vocabulary.reading, vocabulary.counts
    most_work = counts.sum() + reading.n_subsets / vocabulary.min_count
    worthwhile = math.ceil(most_work / _WORK_WORTH_A_TASK)
    n_groups = wanted or min(_full_waves(_groups_for_memory(vocabulary), cores), worthwhile)
    n_groups = max(1, min(n_groups, len(counts) ** 2))

    owners = _assign_owners(vocabulary, n_groups)
    size = reading.n_occurrences + _DISTINCT_ITEM_COST * reading.n_counts
    return Groups(n_groups, owners, take_all_baskets=size * n_groups <= COPIED_ITEMS)


def plan_rule_groups(
    itemsets_by_rank: Longs, families_by_rank: Longs, cores: int, wanted: int | None
) -> RuleGroups:
    """Parts whose index fits in memory, each with as many groups as its itemsets call for."""
    n_itemsets, n_families = max(1, int(itemsets_by_rank.sum())), int(families_by_rank.sum())
    n_groups = wanted or min(cores, math.ceil(n_itemsets / _ITEMSETS_WORTH_A_TASK))
    n_parts = 1
    if n_families > INDEXED_FAMILIES or n_families * n_groups > COPIED_FAMILIES:
        # A part also indexes its parents, which may be as many as its own families.
        n_parts = max(n_groups, _full_waves(2 * n_families / INDEXED_FAMILIES, cores))
        n_groups = n_parts = min(n_parts, len(families_by_rank))
    part_of_rank = _deal(families_by_rank.astype(np.float64), n_parts)
    shares = np.bincount(part_of_rank, itemsets_by_rank, n_parts) / n_itemsets
    groups_by_part = np.maximum(1, np.round(shares * n_groups)).astype(np.int64)
    return RuleGroups(part_of_rank, np.concatenate([[0], np.cumsum(groups_by_part)]))


def count_up_to(
    cap: int, n_groups: int, cores: int, count: Callable[[int], Sequence[float]]
) -> float:
    """The sum of the groups' counts, or some number above `cap`.

    `count` runs the groups, and each stops beyond the number that it is given: first a share of the
    cap. In an explosion the shares add up to more than the cap, in the time that one task needs to
    reach it. Only when a group passes its share and the total holds is a second try needed.
    """
    share = cap // math.ceil(n_groups / cores)
    counts = count(share)
    return sum(counts if sum(counts) > cap or max(counts) <= share else count(cap))


def _groups_for_memory(vocabulary: Vocabulary) -> float:
    """With `g` groups, one gets about `n / (n + 2 g)` of a basket of `n` frequent items."""
    reading, n_items = vocabulary.reading, int(vocabulary.counts.sum())
    if not n_items:
        return 1
    basket_size = reading.size_at_an_item * n_items / reading.n_occurrences
    for_items = basket_size * (n_items / SHARD_ITEMS - 1) / 2
    for_rows = n_items / SHARD_ROWS if reading.n_baskets > SHARD_ROWS else 1
    return min(max(for_items, for_rows), len(vocabulary))


def _assign_owners(vocabulary: Vocabulary, n_groups: int) -> Ragged:
    counts, knapsack = vocabulary.counts, _Knapsack.of(vocabulary)
    ranks = np.arange(len(counts))
    prefix_work = counts * (np.cumsum(counts) / vocabulary.reading.n_baskets)
    itemset_work = _ITEMSET_COST * knapsack.itemsets_ending_in(ranks)
    # Each owner of a suffix reads all its prefix paths, so only its itemsets are worth sharing.
    piece = (prefix_work.sum() + itemset_work.sum()) / (_PIECES_FOR_A_GROUP * n_groups)
    most_owners = np.maximum(
        1, np.where(ranks < _MODELLED_RANKS, ranks**2, ranks)
    )  # one for each turn
    owners = Ragged.of_lengths(np.clip(itemset_work // piece, 1, most_owners).astype(np.int64))

    shares = np.ones(len(owners.values))
    for rank in np.flatnonzero(owners.lengths > 1).tolist():
        first, end = owners.offsets[rank : rank + 2]
        seconds = lowest = np.arange(rank)
        steps_used = knapsack.steps[rank]
        if end - first > rank:
            seconds, lowest = np.tril_indices(rank, -1)
            steps_used += knapsack.steps[seconds]
        itemsets = knapsack.itemsets_ending_in(lowest, steps_used)
        by_turn = np.bincount(turn_of(rank, seconds, lowest, end - first), itemsets, end - first)
        shares[first:end] = by_turn / by_turn.sum()
    work = prefix_work.repeat(owners.lengths) + shares * itemset_work.repeat(owners.lengths)
    owners.values[:] = _deal(work, n_groups)
    return owners


class _Knapsack(NamedTuple):
    """Counts the itemsets that would be frequent if items were independent.

    Each item uses up some steps of the way from a support of 1 to the minimum.
    """

    steps: Longs  # by rank
    sets_within: Floats  # by rank and steps: how many sets of lower ranks need no more

    @staticmethod
    def of(vocabulary: Vocabulary) -> "_Knapsack":
        n_baskets = vocabulary.reading.n_baskets
        whole_way = max(math.log(n_baskets / vocabulary.min_count), 1e-9)
        steps = np.round(np.log(n_baskets / vocabulary.counts) / whole_way * _SUPPORT_STEPS)
        sets_within = np.ones((_MODELLED_RANKS + 1, _SUPPORT_STEPS + 1))
        for rank, used in enumerate(steps[:_MODELLED_RANKS].astype(int)):
            sets_within[rank + 1] = sets_within[rank]
            sets_within[rank + 1, used:] += sets_within[rank, : _SUPPORT_STEPS + 1 - used]
        return _Knapsack(steps.astype(np.int64), sets_within)

    def itemsets_ending_in(self, ranks: Longs, steps_used: Longs | int = 0) -> Floats:
        left = np.maximum(0, _SUPPORT_STEPS - steps_used - self.steps[ranks])
        return np.asarray(self.sets_within[np.minimum(ranks, _MODELLED_RANKS), left])


def _full_waves(n_tasks: float, cores: int) -> int:
    return cores * max(1, math.ceil(n_tasks / cores))


def _deal(work: Floats, n_groups: int) -> Ints:
    """Each large piece goes to the group with the least work. The rest are dealt to and fro."""
    large, rest = np.split(np.argsort(-work, kind="stable"), [2 * _PIECES_FOR_A_GROUP * n_groups])
    groups, loads = np.empty(len(work), np.int32), np.zeros(n_groups)
    for piece in large:
        groups[piece] = loads.argmin()
        loads[groups[piece]] += work[piece]
    turn = np.arange(len(rest)) % (2 * n_groups)
    groups[rest] = np.minimum(turn, 2 * n_groups - 1 - turn)
    return groups
