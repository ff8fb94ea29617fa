"""How the work is shared out among tasks."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from sparkarm.kernels.core.ragged import Floats, Ints, Longs, Ragged
from sparkarm.kernels.rules.generation import Turn
from sparkarm.kernels.sequences.prefixspan import SHARED
from sparkarm.kernels.transactions.shards import SHARD_ITEMS, SHARD_ROWS, turn_of
from sparkarm.mining.itemsets.constraints import Constraints
from sparkarm.mining.prepare.vocabulary import InputStats, Vocabulary

# Sending everything to every task saves a stage of Python tasks, up to this many copies in all.
COPIED_ITEMS = 100_000_000
COPIED_FAMILIES = 64_000_000
INDEXED_FAMILIES = 4_000_000  # in one task, at about 60 bytes each

_WORK_WORTH_A_TASK = 200_000  # items read, and itemsets
_ITEMSETS_WORTH_A_TASK = 20_000  # when their rules are made
_ROWS_WORTH_AN_ITEMSET = 2_000  # in which its subsets have to be counted
_ITEMSET_COST = 50  # in items of a prefix path
_DISTINCT_ITEM_COST = 20  # in items of a basket
_PIECES_FOR_A_GROUP = 16  # so that the errors of the estimate even out
_MODELLED_RANKS = 256
_SUPPORT_STEPS = 256
_TOKENS_FOR_A_GROUP = 12_000_000  # of its own items, each of which may begin a tail
_TOKENS_READ_BY_ALL = 30_000_000

Outcome = TypeVar("Outcome")


class Groups(NamedTuple):
    """The tasks that mine. Row `r` of `owners` names those that share the suffix `r`."""

    number: int
    owners: Ragged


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


def plan_mining_groups(constraints: Constraints, cores: int, wanted: int | None) -> Groups:
    """Groups with equal work, as estimated for independent items, whose shards fit in memory."""
    vocabulary = constraints.vocabulary
    most_itemsets = vocabulary.stats.n_subsets / vocabulary.segments.min_counts.min()
    worthwhile = math.ceil((_rows_by_rank(vocabulary).sum() + most_itemsets) / _WORK_WORTH_A_TASK)
    n_groups = wanted or min(_full_waves(_groups_for_memory(vocabulary), cores), worthwhile)
    n_groups = max(1, min(n_groups, len(vocabulary) ** 2))
    return Groups(n_groups, _assign_owners(constraints, n_groups))


def plan_pattern_groups(
    vocabulary: Vocabulary, max_gap: int, cores: int, wanted: int | None
) -> tuple[int, Ints]:
    """The number of groups, and by rank the one that has the patterns that begin with an item.

    How far patterns will grow is not known beforehand. So all groups share the commonest items, as
    far as it costs little that each of them then reads what follows those.
    """
    stats = vocabulary.stats
    work = _rows_by_rank(vocabulary) * min(max_gap, stats.size_at_an_item)
    worthwhile = math.ceil((work.sum() + stats.n_subsets) / _WORK_WORTH_A_TASK)
    for_memory = _full_waves(stats.n_occurrences / _TOKENS_FOR_A_GROUP, cores)
    n_groups = max(1, min(wanted or min(for_memory, worthwhile), len(vocabulary) ** 2))
    commonest = np.argsort(-work, kind="stable")
    is_shared = np.zeros(len(work), np.bool_)
    is_shared[commonest] = np.cumsum(work[commonest]) <= _TOKENS_READ_BY_ALL
    is_shared &= work * _PIECES_FOR_A_GROUP**2 * n_groups > work.sum()
    return n_groups, np.where(is_shared, np.int32(SHARED), _deal(work * ~is_shared, n_groups))


def are_cheap_to_copy(stats: InputStats, n_copies: int) -> bool:
    """Whether copying all baskets to each task costs less than cutting shards."""
    size = stats.n_occurrences + _DISTINCT_ITEM_COST * stats.n_counts
    return size * n_copies <= COPIED_ITEMS


def count_recounting_groups(n_rules: int, stats: InputStats, cores: int) -> int:
    for_memory = math.ceil(n_rules / INDEXED_FAMILIES)
    return max(1, for_memory, _groups_for_time(n_rules, stats.n_rows, cores))


def plan_rule_groups(
    itemsets_by_rank: Longs,
    families_by_rank: Longs,
    cores: int,
    wanted: int | None,
    rows_to_count_in: int = 0,
) -> RuleGroups:
    """Parts whose index fits in memory, each with as many groups as its itemsets call for."""
    n_itemsets, n_families = max(1, int(itemsets_by_rank.sum())), int(families_by_rank.sum())
    n_groups = wanted or _groups_for_time(n_itemsets, rows_to_count_in, cores)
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
    cap: int, n_groups: int, cores: int, attempt: Callable[[int], tuple[Sequence[float], Outcome]]
) -> tuple[float, Outcome]:
    """The sum of the groups' counts, or some number above `cap`, and what else came of counting.

    `attempt` runs the groups, and each stops beyond the number that it is given: first a share of
    the cap. In an explosion the shares add up to more than the cap, in the time that one task needs
    to reach it. Only when a group passes its share and the total holds is a second try needed.
    """
    share = cap // math.ceil(n_groups / cores)
    counts, outcome = attempt(share)
    if sum(counts) <= cap and max(counts) > share:
        counts, outcome = attempt(cap)
    return sum(counts), outcome


def _groups_for_time(n_itemsets: int, n_rows: int, cores: int) -> int:
    work = n_itemsets * (1 + n_rows / _ROWS_WORTH_AN_ITEMSET)
    return min(cores, math.ceil(work / _ITEMSETS_WORTH_A_TASK))


def _rows_by_rank(vocabulary: Vocabulary) -> Floats:
    """How many rows have each item. If rows have weights, that is an estimate."""
    stats = vocabulary.stats
    return vocabulary.counts.astype(np.float64) * (stats.n_rows / stats.n_baskets)


def _groups_for_memory(vocabulary: Vocabulary) -> float:
    """With `g` groups, one gets about `n / (n + 2 g)` of a basket of `n` frequent items."""
    stats, n_items = vocabulary.stats, float(_rows_by_rank(vocabulary).sum())
    if not n_items:
        return 1
    basket_size = stats.size_at_an_item * n_items / stats.n_occurrences
    for_items = basket_size * (n_items / SHARD_ITEMS - 1) / 2
    for_rows = n_items / SHARD_ROWS if stats.n_rows > SHARD_ROWS else 1
    return min(max(for_items, for_rows), len(vocabulary))


def _assign_owners(constraints: Constraints, n_groups: int) -> Ragged:
    vocabulary, ranks = constraints.vocabulary, np.arange(len(constraints.vocabulary))
    knapsack = _Knapsack.of(vocabulary) if vocabulary.segments.number == 1 else None
    prefix_work = (
        constraints.suffixes * _rows_by_rank(vocabulary) * _mean_prefix_lengths(vocabulary)
    )
    itemset_work = np.zeros(len(ranks))
    if knapsack:
        itemset_work = constraints.suffixes * _ITEMSET_COST * knapsack.itemsets_ending_in(ranks)
    if constraints.has_targets:  # they are few, and were chosen for not being independent
        itemset_work = np.maximum(itemset_work, prefix_work)
    # Each owner of a suffix reads all its prefix paths, so only its itemsets are worth sharing.
    piece = max(1, prefix_work.sum() + itemset_work.sum()) / (_PIECES_FOR_A_GROUP * n_groups)
    n_turns = np.maximum(1, np.where(ranks < _MODELLED_RANKS, ranks**2, ranks))
    n_owners = (constraints.suffixes * np.clip(itemset_work // piece, 1, n_turns)).astype(np.int64)
    owners = Ragged.of_lengths(n_owners)

    shares = 1 / n_owners.repeat(n_owners)
    for rank in np.flatnonzero(n_owners > 1).tolist():
        if knapsack:
            first, end = owners.offsets[rank : rank + 2]
            shares[first:end] = knapsack.shares_of_turns(rank, end - first)
    work = prefix_work.repeat(n_owners) + shares * itemset_work.repeat(n_owners)
    owners.values[:] = _deal(work, n_groups)
    return owners


def _mean_prefix_lengths(vocabulary: Vocabulary) -> Floats:
    segment_of = vocabulary.segment_of_rank
    supports = vocabulary.counts / vocabulary.segments.n_baskets[segment_of]
    up_to = np.cumsum(supports)
    return np.asarray(up_to - (up_to - supports)[np.searchsorted(segment_of, segment_of)])


class _Knapsack(NamedTuple):
    """Counts the itemsets that would be frequent if items were independent.

    Supports multiply, so their logarithms add up: each item has a cost in `steps`, and an itemset
    is frequent while its cost fits into the budget that the minimum support gives.
    """

    steps: Longs  # by rank
    sets_within: Floats  # by rank and steps: how many sets of lower ranks need no more

    @staticmethod
    def of(vocabulary: Vocabulary) -> "_Knapsack":
        [n_baskets], [min_count] = vocabulary.segments.n_baskets, vocabulary.segments.min_counts
        whole_way = max(math.log(n_baskets / min_count), 1e-9)
        steps = np.round(np.log(n_baskets / vocabulary.counts) / whole_way * _SUPPORT_STEPS)
        steps = np.minimum(steps, _SUPPORT_STEPS + 1)
        sets_within = np.ones((_MODELLED_RANKS + 1, _SUPPORT_STEPS + 1))
        for rank, used in enumerate(steps[:_MODELLED_RANKS].astype(int)):
            sets_within[rank + 1] = sets_within[rank]
            sets_within[rank + 1, used:] += sets_within[rank, : _SUPPORT_STEPS + 1 - used]
        return _Knapsack(steps.astype(np.int64), sets_within)

    def itemsets_ending_in(self, ranks: Longs, steps_used: Longs | int = 0) -> Floats:
        left = np.maximum(0, _SUPPORT_STEPS - steps_used - self.steps[ranks])
        return np.asarray(self.sets_within[np.minimum(ranks, _MODELLED_RANKS), left])

    def shares_of_turns(self, suffix: int, n_owners: int) -> Floats:
        seconds = lowest = np.arange(suffix)
        steps_used = self.steps[suffix]
        if n_owners > suffix:
            seconds, lowest = np.tril_indices(suffix, -1)
            steps_used += self.steps[seconds]
        itemsets = self.itemsets_ending_in(lowest, steps_used)
        by_turn = np.bincount(turn_of(suffix, seconds, lowest, n_owners), itemsets, n_owners)
        return np.asarray(by_turn / by_turn.sum())


def _full_waves(n_tasks: float, cores: int) -> int:
    return cores * max(1, math.ceil(n_tasks / cores))


def _deal(work: Floats, n_groups: int) -> Ints:
    """Each large piece goes to the group with the least work. Small ones go in zigzag order."""
    large, rest = np.split(np.argsort(-work, kind="stable"), [2 * _PIECES_FOR_A_GROUP * n_groups])
    groups, loads = np.empty(len(work), np.int32), np.zeros(n_groups)
    for piece in large:
        groups[piece] = loads.argmin()
        loads[groups[piece]] += work[piece]
    turn = np.arange(len(rest)) % (2 * n_groups)
    groups[rest] = np.minimum(turn, 2 * n_groups - 1 - turn)
    return groups
