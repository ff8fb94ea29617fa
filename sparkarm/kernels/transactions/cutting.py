"""Group-dependent shards, from Li et al., "PFP: Parallel FP-Growth for Query Recommendation".

A group gets each basket that has an item of its own, up to the last such item. Where the pairs have
been counted, it gets only the items that may be frequent together with one of its own.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparkarm.kernels.core.intrinsics import count_bits, lowest_bit
from sparkarm.kernels.core.ragged import Ints, Longs, Ragged, Records, count_rows, put_row, row
from sparkarm.kernels.jit import kernel, step
from sparkarm.kernels.transactions.buckets import PairFilter
from sparkarm.kernels.transactions.shards import Shard

LONGEST_FILTERED = 63  # items of a basket, each of which has a bit

# `kept` has a bit for each item that is kept, or else is minus the length of the prefix that is.
_CUT = np.dtype([("basket", "i8"), ("kept", "i8")])


class _Cuts(NamedTuple):
    records: Records
    stops: Longs  # by group: where its records end
    last_basket: Longs  # by group


def cut_shards(
    baskets: Shard,
    owners: Ragged,
    n_groups: int,
    keeps_whole: bool = False,
    pairs: PairFilter | None = None,
) -> Iterator[Shard]:
    """One shard for each group in turn. With `pairs`, it no longer tells the counts of items."""
    starts = _room_for_cuts(baskets, owners, n_groups)
    cuts = _Cuts(np.empty(starts[-1], _CUT), starts[:-1].copy(), np.full(n_groups, -1, np.int64))
    longest = LONGEST_FILTERED if pairs else 0
    pairs = pairs or PairFilter(np.zeros(0, np.int32), np.zeros(0, np.bool_))
    hashes = np.empty(longest, np.int32)
    _find_cuts(baskets.rows, owners, keeps_whole, pairs, hashes, cuts)
    for start, stop in zip(starts[:-1], cuts.stops, strict=True):
        own = cuts.records[start:stop]
        rows = Ragged.buffer(len(own), _count_kept(own))
        _copy_kept(baskets.rows, own, rows)
        yield Shard(rows, baskets.weights[own["basket"]])


def _room_for_cuts(baskets: Shard, owners: Ragged, n_groups: int) -> Longs:
    """A group cuts each basket at most once, and only at an item of its own."""
    by_owner = baskets.count_rows_by_rank(owners.n_rows).repeat(owners.lengths)
    by_group = np.bincount(owners.values, by_owner, n_groups).astype(np.int64)
    return np.concatenate([[0], np.cumsum(np.minimum(by_group, baskets.rows.n_rows))])


@kernel
def _find_cuts(
    baskets: Ragged, owners: Ragged, keeps_whole: bool, pairs: PairFilter, hashes: Ints, cuts: _Cuts
) -> None:
    for basket in range(count_rows(baskets)):
        ranks = row(baskets, basket)
        is_filtered = len(ranks) <= len(hashes)
        for position in range(len(ranks) * is_filtered):
            hashes[position] = pairs.hashes[np.uint32(ranks[position])]
        for position in range(len(ranks) - 1, -1, -1):
            groups, end = row(owners, ranks[position]), len(ranks) if keeps_whole else position + 1
            kept = -end
            if is_filtered and len(groups):
                kept = _partners(pairs, hashes[:end], hashes[position]) | 1 << position
                if kept == 1 << position and not keeps_whole:
                    continue
            for group in groups:
                at = np.uint32(group)
                if cuts.last_basket[at] != basket:
                    cut = cuts.records[np.uintp(cuts.stops[at])]
                    cut.basket, cut.kept = basket, kept
                    cuts.last_basket[at], cuts.stops[at] = basket, cuts.stops[at] + 1
                elif is_filtered:
                    cuts.records[np.uintp(cuts.stops[at] - 1)].kept |= kept


@step
def _partners(pairs: PairFilter, hashes: Ints, own: int) -> int:
    bits = 0
    for position in range(len(hashes)):
        bits |= int(pairs.is_frequent[np.uint32(own ^ hashes[position])]) << position
    return bits


@kernel
def _count_kept(cuts: Records) -> int:
    n_items = 0
    for cut in cuts:
        n_items += -cut.kept if cut.kept < 0 else count_bits(cut.kept)
    return n_items


@kernel
def _copy_kept(baskets: Ragged, cuts: Records, out: Ragged) -> None:
    for index in range(len(cuts)):
        start, kept = baskets.offsets[np.uintp(cuts[index].basket)], cuts[index].kept
        if kept < 0:
            put_row(out, index, baskets.values[start : start - kept])
            continue
        end = out.offsets[index]
        while kept:
            out.values[np.uintp(end)] = baskets.values[np.uintp(start + lowest_bit(kept))]
            end, kept = end + 1, kept & (kept - 1)
        out.offsets[index + 1] = end
