"""Pairs counted by their hashes, before it is known which items are frequent.

From Park, Chen and Yu, "An Effective Hash-Based Algorithm for Mining Association Rules" (DHP). A
bucket counts all pairs that fall into it, so no pair in a rare bucket is frequent.
"""

from typing import NamedTuple

import numpy as np

from sparkarm.kernels.core.ragged import Flags, Ints, Longs, Ragged, count_rows, row
from sparkarm.kernels.jit import kernel, step

LONGEST_HASHED = 512  # a longer basket has too many pairs, and counts in every bucket instead
_FULL = np.iinfo(np.int32).max


class PairFilter(NamedTuple):
    hashes: Ints  # by rank
    is_frequent: Flags  # by bucket

    @staticmethod
    def of(buckets: Longs, item_hashes: Longs, min_count: int) -> "PairFilter":
        return PairFilter(_narrowed(item_hashes, len(buckets)), buckets >= min(min_count, _FULL))


def add_pairs(buckets: Ints, baskets: Ragged, weights: Longs, item_hashes: Longs) -> None:
    """The number of buckets is a power of two. A count stops at its maximum, and never wraps."""
    hashes = _narrowed(item_hashes, len(buckets))
    _hash_pairs(baskets, weights, hashes, np.empty(LONGEST_HASHED, np.int32), buckets)
    if unhashed := weights[baskets.lengths > LONGEST_HASHED].sum():
        buckets[:] = np.minimum(buckets.astype(np.int64) + unhashed, _FULL)


@step
def may_be_frequent(pair_filter: PairFilter, left: int, right: int) -> bool:
    bucket = pair_filter.hashes[np.uint32(left)] ^ pair_filter.hashes[np.uint32(right)]
    return pair_filter.is_frequent[np.uint32(bucket)]


def _narrowed(item_hashes: Longs, n_buckets: int) -> Ints:
    return (item_hashes & (n_buckets - 1)).astype(np.int32)


@kernel
def _hash_pairs(baskets: Ragged, weights: Longs, hashes: Ints, seen: Ints, buckets: Ints) -> None:
    for basket in range(count_rows(baskets)):
        codes, weight = row(baskets, basket), weights[basket]
        for position in range(len(codes) * (len(codes) <= len(seen))):
            own = seen[position] = hashes[np.uint32(codes[position])]
            for earlier in range(position):
                bucket = np.uint32(own ^ seen[earlier])
                buckets[bucket] = min(buckets[bucket] + weight, _FULL)
