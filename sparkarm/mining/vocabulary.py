"""The frequent items: the only part of the data that reaches the driver."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types as T

from sparkarm import runtime
from sparkarm.errors import TooFewBasketsError, TooManyResultsError
from sparkarm.kernels.ragged import Ints, Longs, Ragged
from sparkarm.mining.packing import FINGERPRINT_MODULUS, PackedBaskets
from sparkarm.options import MiningOptions

MAX_FREQUENT_ITEMS = 5_000_000
_COUNTS_PER_TASK = 250_000


class Reading(NamedTuple):
    """What one pass over the baskets found."""

    n_baskets: int
    fingerprint: int
    n_counts: int  # item counts of single blocks, which are still to be added up
    n_occurrences: int

    def clamped(self, min_count: int) -> int:
        """A threshold with the same effect that fits in 64 bits."""
        return min(min_count, self.n_baskets + 1)


@dataclass(frozen=True)
class Vocabulary:
    """Frequent items have two numberings: *codes* ascend by value, *ranks* descend by count."""

    reading: Reading
    min_count: int
    item_type: T.DataType
    items: pa.Array  # by code
    counts: Longs  # by rank
    code_of_rank: Ints

    def __len__(self) -> int:
        return len(self.items)

    @property
    def itemset_type(self) -> T.ArrayType:
        return T.ArrayType(self.item_type)

    def ranks_of(self, items: pa.Array) -> Ints:
        """The rank of each item, or -1 if it is not frequent."""
        by_rank = self.items.take(self.code_of_rank).cast(items.type)
        return np.array(pc.index_in(items, by_rank).fill_null(-1), np.int32)

    def decode(self, codes: Ragged) -> pa.ListArray:
        offsets = codes.offsets.astype(np.int32)
        return pa.ListArray.from_arrays(
            offsets, pc.take(self.items, codes.values, boundscheck=False)
        )


def count_items(baskets: PackedBaskets, options: MiningOptions) -> Vocabulary:
    reading = _take_stock(baskets)
    _require_baskets(reading.n_baskets, options.min_baskets)
    min_count = max(
        options.min_count or 1, least_count(options.min_support or 0, reading.n_baskets)
    )
    frequent = _frequent_items(baskets, reading, min_count).sort_by("item")
    counts = frequent["freq"].to_numpy()
    code_of_rank = np.argsort(-counts, kind="stable").astype(np.int32)  # so ties break by value
    items = frequent["item"].combine_chunks()
    return Vocabulary(
        reading, min_count, baskets.item_type, items, counts[code_of_rank], code_of_rank
    )


def least_count(min_support: float, n_baskets: int) -> int:
    """The least count for which `count / n_baskets >= min_support`.

    Rounding the product up is not enough: 0.07 * 100 is a little above 7.
    """
    count = max(0, math.floor(min_support * n_baskets) - 1)
    while count / n_baskets < min_support:
        count += 1
    return count


def _take_stock(baskets: PackedBaskets) -> Reading:
    [totals] = baskets.frame.selectExpr(
        "sum(n_baskets)",
        "sum(CAST(fingerprint AS decimal(20)))",
        "sum(size(counts))",
        "sum(n_occurrences)",
    ).collect()
    n_baskets, fingerprint, n_counts, n_occurrences = (int(total or 0) for total in totals)
    return Reading(n_baskets, fingerprint % FINGERPRINT_MODULUS, n_counts, n_occurrences)


def _require_baskets(n_baskets: int, min_baskets: int | None) -> None:
    if n_baskets == 0:
        raise TooFewBasketsError("The input has no basket.")
    if n_baskets < (min_baskets or 0):
        raise TooFewBasketsError(
            f"The input has {n_baskets:,} baskets, fewer than `min_baskets` {min_baskets:,}. "
            "Is it complete?"
        )


def _frequent_items(baskets: PackedBaskets, reading: Reading, min_count: int) -> pa.Table:
    counts = baskets.frame.selectExpr("inline(arrays_zip(items, counts)) AS (item, freq)")
    if reading.n_counts <= _COUNTS_PER_TASK:
        counts = counts.coalesce(1)  # one partition needs no shuffle
    frequent = (
        counts.groupBy("item")
        .agg({"freq": "sum"})
        .toDF("item", "freq")
        .where(f"freq >= {reading.clamped(min_count)}")
    )
    at_most = min(reading.n_counts, reading.n_occurrences // min_count)
    if at_most > MAX_FREQUENT_ITEMS and (n_items := frequent.count()) > MAX_FREQUENT_ITEMS:
        raise TooManyResultsError(
            f"{n_items:,} items are frequent, and the limit is {MAX_FREQUENT_ITEMS:,}. Raise "
            "`min_support` or `min_count`, or leave out items such as ids."
        )
    return runtime.collect_arrow(frequent)
