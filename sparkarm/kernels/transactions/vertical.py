"""Whole baskets by item, so that any itemset can be counted or tested when the need arises.

The *cover* of an itemset is the set of the rows that hold it. Rows come in *places* of 64. A cover
lists its places with a word of bits for each: only those that are not zero, or simply all of them.
"""

from typing import NamedTuple

import numpy as np

from sparkarm.kernels.core.intrinsics import count_bits, lowest_bit
from sparkarm.kernels.core.memory import allocate
from sparkarm.kernels.core.ragged import Ints, Longs, Ragged, count_rows, row
from sparkarm.kernels.jit import kernel, step
from sparkarm.kernels.transactions.shards import Shard

_SPARSE = 4  # an item in fewer than one of so many places lists only those


class Cover(NamedTuple):
    """A slice of `Vertical.places` and `Vertical.words`."""

    start: int
    stop: int


class Vertical(NamedTuple):
    """The covers of the items, and then of each prefix of the last itemset asked for."""

    rows: Ragged
    weights: Longs
    starts: Longs  # by rank, and then where the items' covers end
    places: Ints
    words: Longs
    planes: Longs  # for each place a word with the lowest bits of its weights, then the next ...
    first_plane: Longs  # by place
    recent: Ints  # the last itemset, ended by -1
    recent_stops: Longs

    @staticmethod
    def of(shard: Shard, n_ranks: int) -> "Vertical":
        rows, weights = shard
        n_places, longest = (rows.n_rows + 63) // 64, int(rows.lengths.max(initial=0))
        sizes, last_place = np.zeros(n_ranks, np.int64), np.full(n_ranks, -1, np.int64)
        n_planes = np.zeros(n_places, np.int64)
        _measure(shard, last_place, sizes, n_planes)
        sizes[sizes * _SPARSE >= n_places] = n_places
        size = int(sizes.sum()) + min(int(sizes.sum()), longest * n_places)
        starts, first_plane = (np.concatenate([[0], np.cumsum(n)]) for n in (sizes, n_planes))
        vertical = Vertical(
            rows,
            weights,
            starts,
            places=allocate(size + 1, np.int32),
            words=allocate(size + 1, np.int64),
            planes=allocate(first_plane[-1], np.int64),
            first_plane=first_plane,
            recent=np.full(n_ranks + 1, -1, np.int32),
            recent_stops=np.full(n_ranks + 1, starts[-1]),
        )
        _fill(vertical, starts[:-1].copy())
        return vertical

    def count_each(self, itemsets: Ragged) -> Longs:
        """The count of each itemset, given as ascending ranks and never empty."""
        counts = np.empty(itemsets.n_rows, np.int64)
        _count_all(self, itemsets, np.empty_like(self.recent), counts)
        return counts

    def count_by_segment(self, itemsets: Ragged, segment_of_row: Ints, n_segments: int) -> Longs:
        """As `count_each`, with a column for each segment."""
        counts = np.zeros((itemsets.n_rows, n_segments), np.int64)
        _count_apart(self, itemsets, np.empty_like(self.recent), segment_of_row, counts)
        return counts


@kernel
def _measure(shard: Shard, last_place: Longs, sizes: Longs, n_planes: Longs) -> None:
    for index in range(count_rows(shard.rows)):
        place = index >> 6
        while shard.weights[index] >> n_planes[place]:
            n_planes[place] += 1
        for rank in row(shard.rows, index):
            sizes[np.uint32(rank)] += last_place[np.uint32(rank)] != place
            last_place[np.uint32(rank)] = place


@kernel
def _fill(vertical: Vertical, stops: Longs) -> None:
    places, words, starts = vertical.places, vertical.words, vertical.starts
    for rank in range(len(stops)):
        if _is_full(vertical, of_item(vertical, rank)):
            for place in range(starts[rank + 1] - starts[rank]):
                places[starts[rank] + place] = place
            stops[rank] = -1
    for index in range(count_rows(vertical.rows)):
        place, bit = index >> 6, np.int64(1) << (index & 63)
        weight, plane = vertical.weights[index], vertical.first_plane[place]
        while weight:
            vertical.planes[plane] |= bit * (weight & 1)
            weight, plane = weight >> 1, plane + 1
        for value in row(vertical.rows, index):
            item = np.uint32(value)
            at = starts[item] + place
            if stops[item] >= 0:
                stops[item] += stops[item] == starts[item] or places[stops[item] - 1] != place
                at = stops[item] - 1
                places[at] = place
            words[np.uintp(at)] |= bit


@kernel
def _count_all(vertical: Vertical, itemsets: Ragged, descending: Ints, counts: Longs) -> None:
    for index in range(count_rows(itemsets)):
        counts[index] = weigh(vertical, _rarest_first(vertical, row(itemsets, index), descending))


@kernel
def _count_apart(
    vertical: Vertical, itemsets: Ragged, descending: Ints, segment_of_row: Ints, counts: Longs
) -> None:
    for index in range(count_rows(itemsets)):
        cover = _rarest_first(vertical, row(itemsets, index), descending)
        for at in range(cover.start, cover.stop):
            word = vertical.words[np.uintp(at)]
            while word:
                holder, word = np.uintp(first_row(vertical, at, word)), word & (word - 1)
                counts[index, np.uint32(segment_of_row[holder])] += vertical.weights[holder]


@step
def _rarest_first(vertical: Vertical, ranks: Ints, descending: Ints) -> Cover:
    for position in range(len(ranks)):
        descending[position] = ranks[len(ranks) - 1 - position]
    return cover_of(vertical, descending[: len(ranks)])


@step
def of_item(vertical: Vertical, rank: int) -> Cover:
    return Cover(vertical.starts[np.uintp(rank)], vertical.starts[np.uintp(rank + 1)])


@step
def cover_of(vertical: Vertical, ranks: Ints) -> Cover:
    """The cover is valid until the next call, which reuses the prefix that the two share."""
    recent, stops = vertical.recent, vertical.recent_stops
    cover, is_known = of_item(vertical, ranks[0]), recent[0] == ranks[0]
    for position in range(1, len(ranks)):
        is_known = is_known and recent[position] == ranks[position]
        start = stops[position - 1]
        if not is_known:
            recent[position] = ranks[position]
            stops[position] = _intersect(vertical, cover, of_item(vertical, ranks[position]), start)
        cover = Cover(start, stops[position])
    if not is_known:
        recent[0], recent[len(ranks)] = ranks[0], -1
    return cover


@step
def weigh(vertical: Vertical, cover: Cover) -> int:
    weight = 0
    for at in range(cover.start, cover.stop):
        weight += _weigh_word(vertical, vertical.words[np.uintp(at)], vertical.places[np.uintp(at)])
    return weight


@step
def is_within(vertical: Vertical, inner: Cover, outer: Cover, slack: int) -> bool:
    """Whether the rows of `inner` that are not in `outer` weigh no more than `slack`."""
    for at in range(inner.start, inner.stop):
        place = vertical.places[np.uintp(at)]
        word, outer = seek(vertical, outer, place)
        missing = vertical.words[np.uintp(at)] & ~word
        if missing:
            slack -= _weigh_word(vertical, missing, place)
            if slack < 0:
                return False
    return True


@step
def seek(vertical: Vertical, cover: Cover, place: int) -> tuple[int, Cover]:
    """The word of a place, and what is left of the cover for seeking later places."""
    if _is_full(vertical, cover):
        return vertical.words[np.uintp(cover.start + place)], cover
    low, leap = cover.start, 1
    while low + leap < cover.stop and vertical.places[np.uintp(low + leap)] <= place:
        low, leap = low + leap, 2 * leap
    while leap > 1:
        leap >>= 1
        if low + leap < cover.stop and vertical.places[np.uintp(low + leap)] <= place:
            low += leap
    is_there = low < cover.stop and vertical.places[np.uintp(low)] == place
    return vertical.words[np.uintp(low)] * is_there, Cover(low, cover.stop)


@step
def first_row(vertical: Vertical, at: int, word: int) -> int:
    return 64 * vertical.places[np.uintp(at)] + lowest_bit(word)


@step
def _is_full(vertical: Vertical, cover: Cover) -> bool:
    return cover.stop - cover.start == len(vertical.first_plane) - 1


@step
def _intersect(vertical: Vertical, short: Cover, long: Cover, stop: int) -> int:
    """Write the rows that are in both from `stop` on, and return where they end."""
    if short.stop - short.start > long.stop - long.start:
        short, long = long, short
    if _is_full(vertical, long):  # a loop of its own has no branch
        for at in range(short.start, short.stop):
            place = vertical.places[np.uintp(at)]
            word = vertical.words[np.uintp(at)] & vertical.words[np.uintp(long.start + place)]
            vertical.places[np.uintp(stop)], vertical.words[np.uintp(stop)] = place, word
            stop += word != 0
        return stop
    for at in range(short.start, short.stop):
        place = vertical.places[np.uintp(at)]
        word, long = seek(vertical, long, place)
        word &= vertical.words[np.uintp(at)]
        vertical.places[np.uintp(stop)], vertical.words[np.uintp(stop)] = place, word
        stop += word != 0
    return stop


@step
def _weigh_word(vertical: Vertical, word: int, place: int) -> int:
    weight, first = 0, vertical.first_plane[np.uint32(place)]
    plane = vertical.first_plane[np.uint32(place + 1)]
    while plane > first:
        plane -= 1
        weight = 2 * weight + count_bits(word & vertical.planes[np.uintp(plane)])
    return weight
