"""Apriori, from Agrawal and Srikant, "Fast Algorithms for Mining Association Rules".

The search goes level by level, and has the candidates of each counted elsewhere. As in FP-Growth, a
perfect extension is not grown but becomes optional, so both find the same families.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sparkarm.errors import TooManyResultsError
from sparkarm.kernels.apriori.candidates import UNKNOWN, Joining, Level, count_joins, join_and_prune
from sparkarm.kernels.apriori.projection import CandidateTree
from sparkarm.kernels.core.ragged import Flags, Longs, Ragged
from sparkarm.kernels.fpgrowth.search import ALL, CLOSED, GENERATORS, MAXIMAL, Limits
from sparkarm.kernels.itemsets.families import BLOCK_FAMILIES, Families
from sparkarm.kernels.transactions.ancestry import Ancestry
from sparkarm.kernels.transactions.buckets import PairFilter
from sparkarm.kernels.transactions.shards import Shard
from sparkarm.kernels.transactions.vertical import Vertical

MAX_CANDIDATES = 20_000_000  # in one pass
MAX_JOINS = 2_000_000_000  # before pruning
MAX_HELD_ITEMS = 50_000_000  # in the families of all levels


@dataclass
class Apriori:
    """One search. `count` gives the counts of a tree's candidates in all baskets."""

    items: Ragged  # the ranks of each segment
    item_counts: Longs
    leads: Flags  # by rank: whether the itemsets that have this suffix are wanted
    limits: Limits
    ancestry: Ancestry | None
    pair_filter: PairFilter
    count: Callable[[CandidateTree], Longs]
    n_held_items: int = 0

    def families(self) -> Iterator[Families]:
        """The wanted ones, in bounded blocks. Closed and maximal sets are known only at the end."""
        blocks = self._grow()
        if self.limits.kind in (CLOSED, MAXIMAL):
            blocks = _without_subsumed(list(blocks), self.limits)
        for block in blocks:
            is_frequent = block.freq >= self.limits.min_counts[block.suffixes]
            wanted = np.flatnonzero(is_frequent & self.leads[block.suffixes])
            for first in range(0, len(wanted), BLOCK_FAMILIES):
                yield block.take(wanted[first : first + BLOCK_FAMILIES])

    @property
    def _suffixes(self) -> Flags:
        """The suffixes to mine. Generators need all, for the counts of their subsets."""
        return self.leads | (self.limits.kind == GENERATORS)

    def _grow(self) -> Iterator[Families]:
        level = Level.of_items(self.items, self.item_counts)
        is_grown = np.ones(len(level.freq), np.bool_)
        optional, tree = Ragged.of_lengths(np.zeros(len(level.freq), np.int64)), []
        while is_grown.any():
            tree.append((level.by_parent, is_grown))
            below = self._next_level(level, tree)
            is_perfect = self._are_perfect(level, below)
            optional = optional.followed_by(below.by_parent.where(is_perfect))
            has_children = below.by_parent.sum_by_row(~is_perfect) > 0
            yield self._families(level, optional, is_grown, has_children)

            level, is_grown = below, ~is_perfect
            starts, lengths = optional.offsets[level.parents], optional.lengths[level.parents]
            self._hold(int(lengths[is_grown].sum()), level.length)
            optional = Ragged.of_slices(optional.values, starts, starts + lengths * is_grown)

    def _next_level(self, level: Level, tree: list[tuple[Ragged, Flags]]) -> Level:
        candidates = self._candidates(level, is_grown=tree[-1][1])
        freq = np.zeros(0, np.int64)
        if len(candidates.values):
            freq = self.count(CandidateTree.of(tree, candidates))
        is_frequent = freq >= self.limits.floors[level.suffixes].repeat(candidates.lengths)
        self._hold(int(is_frequent.sum()) * (level.length + 1), level.length + 1)
        below = level.extended(candidates.where(is_frequent), freq[is_frequent])
        if level.length == 1:  # what is left without the suffix may have one that is not mined
            below.subsets[~self._suffixes[below.items[:, 1]], 0] = UNKNOWN
        if self.limits.kind == GENERATORS:
            return below.where(level.freq[below.subsets].min(axis=1) > below.freq)
        return below

    def _candidates(self, level: Level, is_grown: Flags) -> Ragged:
        is_frequent = level.freq >= self.limits.floors[level.suffixes]
        may_grow = self._suffixes[level.suffixes] & (level.length < self.limits.max_length)
        joining = Joining(is_frequent, is_frequent & is_grown, is_frequent & is_grown & may_grow)
        if (n_joins := count_joins(level, joining)) > MAX_JOINS:
            raise _refusal(f"join more than {MAX_JOINS:,} candidates", level.length + 1)
        limit = min(n_joins, MAX_CANDIDATES)
        if (
            candidates := join_and_prune(level, joining, self.pair_filter, self.ancestry, limit)
        ) is None:
            raise _refusal(f"count more than {MAX_CANDIDATES:,} candidates", level.length + 1)
        return candidates

    def _are_perfect(self, level: Level, below: Level) -> Flags:
        """For the reasons that `fpgrowth.growth` gives, some levels take no optional items."""
        takes_optional = level.length > (self.limits.kind == ALL) and self.ancestry is None
        return (below.freq == level.freq[below.parents]) & takes_optional

    def _families(
        self, level: Level, optional: Ragged, is_grown: Flags, has_children: Flags
    ) -> Families:
        kind, room = self.limits.kind, self.limits.max_length - level.length
        families = Families(
            Ragged(np.arange(len(level.freq) + 1) * level.length, level.items.ravel()),
            optional,
            np.minimum(optional.lengths, room).astype(np.int32),
            level.freq,
            are_full=kind in (CLOSED, MAXIMAL),
        )
        is_outgrown = has_children & (families.room < room) & (kind == MAXIMAL)
        return families.take(np.flatnonzero(is_grown & ~is_outgrown))

    def _hold(self, n_items: int, length: int) -> None:
        self.n_held_items += n_items
        if self.n_held_items > MAX_HELD_ITEMS:
            raise _refusal(f"keep more than {MAX_HELD_ITEMS:,} items for its itemsets", length)


def _without_subsumed(blocks: list[Families], limits: Limits) -> Iterator[Families]:
    """The families whose largest member lies in no other's: for closed sets, of the same count."""
    if not blocks:
        return
    largest = Ragged.joined([block.required.followed_by(block.optional) for block in blocks])
    n_ranks, freq = len(limits.min_counts), np.concatenate([block.freq for block in blocks])
    is_capped, order = largest.lengths >= limits.max_length, np.argsort(largest.first_values)
    if limits.kind == CLOSED:  # its count becomes one more item of each
        counts, places = np.unique(freq, return_inverse=True)
        largest = largest.followed_by(Ragged.of_singles(n_ranks + places))
        n_ranks, order = n_ranks + len(counts), order[np.argsort(places[order], kind="stable")]
    rows = largest.take(order).recoded(np.arange(n_ranks, dtype=np.int32))
    n_holders = np.empty(len(freq), np.int64)
    n_holders[order] = Vertical.of(Shard.of_baskets(rows), n_ranks).count_each(rows)
    is_kept, ends = is_capped | (n_holders == 1), np.cumsum([len(block.freq) for block in blocks])
    for block, (start, stop) in zip(blocks, pairwise([0, *ends]), strict=True):
        yield block.take(np.flatnonzero(is_kept[start:stop]))


def _refusal(work: str, length: int) -> TooManyResultsError:
    return TooManyResultsError(
        f"Apriori would {work} of {length} items, which is its limit, since they pass through the "
        "driver. Choose `algorithm` fpgrowth, raise `min_support` or `min_count`, or set a "
        "`max_length`."
    )
