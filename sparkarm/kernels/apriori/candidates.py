"""One level of Apriori, and the candidates for the next: joined, and pruned by downward closure."""

from typing import NamedTuple

import numpy as np

from sparkarm.kernels.core.ragged import Flags, Ints, Longs, Ragged, count_rows, first_at_least, row
from sparkarm.kernels.jit import kernel, step
from sparkarm.kernels.transactions.ancestry import Ancestry, are_related
from sparkarm.kernels.transactions.buckets import PairFilter, may_be_frequent

UNKNOWN = -1  # a subset that is not mined, or not frequent


class Level(NamedTuple):
    """The frequent itemsets of one length, in lexicographic order. The ranks in each descend."""

    by_parent: Ragged  # row `p`: the last ranks of those that extend itemset `p` of the level above
    items: Ints  # a row for each itemset
    subsets: Ints  # at [i, j]: itemset `i` less its item `j`, in the level above
    freq: Longs

    @staticmethod
    def of_items(by_segment: Ragged, counts: Longs) -> "Level":
        """Above them stands the empty itemset of each segment."""
        segments = by_segment.row_of_value.astype(np.int32)
        ranks = by_segment.values
        return Level(by_segment, ranks.reshape(-1, 1), segments.reshape(-1, 1), counts[ranks])

    @property
    def length(self) -> int:
        return int(self.items.shape[1])

    @property
    def suffixes(self) -> Ints:
        return self.items[:, 0]

    @property
    def parents(self) -> Ints:
        return self.subsets[:, -1]

    def extended(self, by_parent: Ragged, freq: Longs) -> "Level":
        """The next level, from the candidates that are frequent."""
        parents = by_parent.row_of_value
        items = np.column_stack([self.items[parents], by_parent.values])
        subsets = np.column_stack([self.subsets[parents], parents.astype(np.int32)])
        _extend_subsets(self.by_parent, by_parent.values, subsets)
        return Level(by_parent, items, subsets, freq)

    def where(self, is_kept: Flags) -> "Level":
        rest = self.items[is_kept], self.subsets[is_kept], self.freq[is_kept]
        return Level(self.by_parent.where(is_kept), *rest)


class Joining(NamedTuple):
    """By itemset of a level: how it may take part in making candidates."""

    is_frequent: Flags  # as the subset of a candidate
    is_joined: Flags  # as the lower of two siblings
    is_extended: Flags  # as the higher


def count_joins(level: Level, joining: Joining) -> int:
    n_before: Longs = np.cumsum(joining.is_joined) - joining.is_joined
    n_lower: Longs = n_before - n_before[level.by_parent.offsets[level.parents]]
    return int(n_lower[joining.is_extended].sum())


def join_and_prune(
    level: Level, joining: Joining, pair_filter: PairFilter, ancestry: Ancestry | None, limit: int
) -> Ragged | None:
    """For each itemset the last ranks of its candidates, or None if there are more than `limit`."""
    candidates = Ragged.buffer(len(level.freq), limit)
    siblings = Ragged.of_singles(np.arange(len(level.freq)))._replace(
        offsets=level.by_parent.offsets
    )
    fit = _join(
        level, siblings.where(joining.is_joined), joining, pair_filter, ancestry, candidates
    )
    return candidates.head(len(level.freq)) if fit else None


@kernel
def _join(
    level: Level,
    siblings: Ragged,
    joining: Joining,
    pair_filter: PairFilter,
    ancestry: Ancestry | None,
    out: Ragged,
) -> bool:
    ranks, are_pairs, end = level.by_parent.values, level.items.shape[1] == 1, 0
    for itemset in range(count_rows(out)):
        for sibling in row(siblings, level.subsets[itemset, -1]):
            if sibling >= itemset or not joining.is_extended[itemset]:
                break
            last, rank = ranks[itemset], ranks[np.uint32(sibling)]
            if are_pairs:
                is_candidate = may_be_frequent(pair_filter, last, rank)
            else:
                is_candidate = _has_frequent_subsets(level, joining.is_frequent, itemset, rank)
            if is_candidate and not are_related(ancestry, last, rank):
                if end == len(out.values):
                    return False
                out.values[end], end = rank, end + 1
        out.offsets[itemset + 1] = end
    return True


@step
def _has_frequent_subsets(level: Level, is_frequent: Flags, itemset: int, rank: int) -> bool:
    """Two of the subsets are the siblings themselves."""
    for position in range(level.subsets.shape[1] - 1):
        smaller = level.subsets[itemset, position]
        if smaller != UNKNOWN:
            subset = _find(level.by_parent, smaller, rank)
            if subset == UNKNOWN or not is_frequent[subset]:
                return False
    return True


@kernel
def _extend_subsets(by_parent: Ragged, ranks: Ints, subsets: Ints) -> None:
    """From the subsets of each itemset's parent to its own."""
    for itemset in range(len(ranks)):
        for position in range(subsets.shape[1] - 1):
            if subsets[itemset, position] != UNKNOWN:
                found = _find(by_parent, subsets[itemset, position], ranks[itemset])
                subsets[itemset, position] = found


@step
def _find(by_parent: Ragged, parent: int, rank: int) -> int:
    start, end = by_parent.offsets[np.uint32(parent)], by_parent.offsets[np.uint32(parent + 1)]
    found = first_at_least(by_parent.values, start, end, rank)
    return found if found < end and by_parent.values[np.uintp(found)] == rank else UNKNOWN
