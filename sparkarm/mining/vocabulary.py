"""The frequent items, which the driver holds and every task is given."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from sparkarm import runtime
from sparkarm.errors import TooFewBasketsError, TooManyResultsError
from sparkarm.kernels.ragged import Ints, Longs, Ragged
from sparkarm.mining.packing import FINGERPRINT_MODULUS, PackedBaskets
from sparkarm.options import MiningOptions

MAX_FREQUENT_ITEMS = 5_000_000
EARLY_PARTITIONS = 16
_COUNTS_PER_TASK = 250_000
_CASE_EXAMPLES = 5
_COUNTED = ["item", "freq"]


class Reading(NamedTuple):
    """What one pass over the baskets found."""

    n_baskets: int
    fingerprint: int
    n_counts: int  # item counts of single blocks, which are still to be added up
    n_occurrences: int
    size_at_an_item: float  # the mean size of the basket in which an item stands
    n_subsets: float  # of all baskets together

    def clamped(self, min_count: int) -> int:
        """A threshold with the same effect that fits in 64 bits."""
        return min(min_count, self.n_baskets + 1)


class Stock(NamedTuple):
    reading: Reading
    counts: pa.Table | None  # `item` and `freq`, if they were so few that they came along


@dataclass(frozen=True)
class Vocabulary:
    """Frequent items have two numberings: *codes* ascend by value, *ranks* descend by count."""

    reading: Reading
    min_count: int
    item_type: T.DataType
    items: pa.Array  # by code
    counts: Longs  # by rank
    code_of_rank: Ints
    labels: pa.Array | None = None  # by code

    def __len__(self) -> int:
        return len(self.items)

    def ranks_of(self, items: pa.Array) -> Ints:
        """The rank of each item, or -1 if it is not frequent."""
        by_rank = self.items.take(self.code_of_rank).cast(items.type)
        return np.array(pc.index_in(items, by_rank).fill_null(-1), np.int32)

    def schema(self, *itemsets: str) -> T.StructType:
        schema = T.StructType(
            [T.StructField(name, T.ArrayType(self.item_type)) for name in itemsets]
        )
        for name in itemsets if self.labels is not None else ():
            schema.add(f"{name}_labels", T.ArrayType(T.StringType()))
        return schema

    def decode(self, **itemsets: Ragged) -> dict[str, pa.ListArray]:
        """The columns of `schema`, from codes."""
        spellings = {"": self.items} | ({} if self.labels is None else {"_labels": self.labels})
        return {
            name + suffix: pa.ListArray.from_arrays(
                codes.offsets.astype(np.int32), pc.take(values, codes.values, boundscheck=False)
            )
            for suffix, values in spellings.items()
            for name, codes in itemsets.items()
        }


def count_items(baskets: PackedBaskets, options: MiningOptions) -> Vocabulary:
    stock = take_stock(baskets, options.min_baskets)
    by_support = least_count(options.min_support or 0, stock.reading.n_baskets)
    return frequent_items(baskets, stock, max(options.min_count or 1, by_support))


def least_count(min_support: float, n_baskets: int) -> int:
    """The least count for which `count / n_baskets >= min_support`.

    Rounding the product up is not enough: 0.07 * 100 is a little above 7.
    """
    count = max(0, math.floor(min_support * n_baskets) - 1)
    while count / n_baskets < min_support:
        count += 1
    return count


def take_stock(baskets: PackedBaskets, min_baskets: int | None = None) -> Stock:
    """Collects a few figures of each block, and a bounded number of counts, which saves a job."""
    figures = "n_baskets", "fingerprint", "size(counts)", "n_occurrences", "n_pairs", "n_subsets"
    comes_along = f"is_early AND spark_partition_id() < {EARLY_PARTITIONS}"
    early = (f"if({comes_along}, {name}, NULL) AS {name}" for name in ("items", "counts"))
    blocks = runtime.collect_arrow(baskets.frame.selectExpr(*figures, *early))
    n_baskets, fingerprint, n_counts, n_occurrences, n_pairs, n_subsets = (
        sum(column.to_pylist()) for column in blocks.columns[: len(figures)]
    )
    _require_baskets(n_baskets, min_baskets)
    fingerprint %= FINGERPRINT_MODULUS
    size = n_pairs / max(1, n_occurrences)
    reading = Reading(n_baskets, fingerprint, n_counts, n_occurrences, size, n_subsets)
    if blocks["counts"].null_count:
        return Stock(reading, None)
    counts = pa.table([pc.list_flatten(blocks[name]) for name in ("items", "counts")], _COUNTED)
    totals = counts.group_by("item").aggregate([("freq", "sum")])
    return Stock(reading, totals.select(["item", "freq_sum"]).rename_columns(_COUNTED))


def _require_baskets(n_baskets: int, min_baskets: int | None) -> None:
    if n_baskets == 0:
        raise TooFewBasketsError("The input has no basket.")
    if n_baskets < (min_baskets or 0):
        raise TooFewBasketsError(
            f"The input has {n_baskets:,} baskets, fewer than `min_baskets` {min_baskets:,}. "
            "Is it complete?"
        )


def item_counts(baskets: PackedBaskets, reading: Reading) -> DataFrame:
    counts = baskets.frame.selectExpr("inline(arrays_zip(items, counts)) AS (item, freq)")
    if reading.n_counts <= _COUNTS_PER_TASK:
        counts = counts.coalesce(1)  # one partition needs no shuffle
    return counts.groupBy("item").agg({"freq": "sum"}).toDF(*_COUNTED)


def frequent_items(baskets: PackedBaskets, stock: Stock, min_count: int) -> Vocabulary:
    reading = stock.reading
    if stock.counts is None:
        table = _collect_frequent(baskets, reading, min_count)
    else:
        table = stock.counts.filter(pc.field("freq") >= reading.clamped(min_count))
    table = table.sort_by("item")
    counts, items = table["freq"].to_numpy(), table["item"].combine_chunks()
    code_of_rank = np.argsort(-counts, kind="stable").astype(np.int32)  # so ties break by value
    return Vocabulary(
        reading, min_count, baskets.item_type, items, counts[code_of_rank], code_of_rank
    )


def _collect_frequent(baskets: PackedBaskets, reading: Reading, min_count: int) -> pa.Table:
    frequent = item_counts(baskets, reading).where(f"freq >= {reading.clamped(min_count)}")
    at_most = min(reading.n_counts, reading.n_occurrences // min_count)
    if at_most > MAX_FREQUENT_ITEMS and (n_items := frequent.count()) > MAX_FREQUENT_ITEMS:
        raise TooManyResultsError(
            f"{n_items:,} items are frequent, and the limit is {MAX_FREQUENT_ITEMS:,}. Raise "
            "`min_support` or `min_count`, or leave out items such as ids."
        )
    return runtime.collect_arrow(frequent)


def find_case_variants(baskets: PackedBaskets, reading: Reading) -> list[list[str]]:
    """The commonest few groups of items that differ only in letter case, frequent or not."""
    if baskets.item_type != T.StringType():
        return []
    groups = (
        item_counts(baskets, reading)
        .groupBy(F.lower("item"))
        .agg(F.expr("sort_array(collect_list(item)) AS items"), F.expr("sum(freq) AS freq"))
        .where("size(items) > 1")
        .orderBy(F.desc("freq"), "items")
    )
    first = groups.selectExpr(f"slice(items, 1, {_CASE_EXAMPLES})").take(_CASE_EXAMPLES)
    return [items for [items] in first]
