"""From the counts of single blocks to the vocabulary."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.interface import Frame
from sparkarm.engine.local.engine import LocalEngine
from sparkarm.engine.types import Schema, Type
from sparkarm.errors import InputError, TooFewBasketsError, TooManyResultsError
from sparkarm.kernels.core.ragged import Longs
from sparkarm.mining.prepare.matching import find_rows, summed
from sparkarm.mining.prepare.packing import FIGURES, PackedBaskets
from sparkarm.mining.prepare.segments import Segments, key_names
from sparkarm.mining.prepare.source import MAX_BASKETS
from sparkarm.mining.prepare.vocabulary import FINGERPRINT_MODULUS, InputStats, Vocabulary
from sparkarm.options import Thresholds

MAX_FREQUENT_ITEMS = 5_000_000
# Small counts are collected by the job that packs, which saves another. The n-th partition may send
# an n-th of the bytes, so the driver gets at most 81 MB of counts, and half as much of blocks.
EARLY_PARTITIONS = 16
_EARLY_BYTES = 24 << 20
IN_PROCESS_ITEMS = 4_000_000  # so few are mined faster than a few Spark jobs would start
_COUNTS_PER_TASK = 250_000


class Threshold(NamedTuple):
    min_support: float
    min_count: int

    @staticmethod
    def of(options: Thresholds) -> "Threshold":
        return Threshold(options.min_support or 0.0, min(options.count_floor, MAX_BASKETS + 1))

    def counts(self, n_baskets: Longs) -> Longs:
        """What it comes to in segments of these sizes."""
        sizes, places = np.unique(n_baskets, return_inverse=True)
        by_support = [least_count(self.min_support, size) for size in sizes.tolist()]
        return np.maximum(self.min_count, by_support)[places]


class ItemCounts(NamedTuple):
    baskets: PackedBaskets
    stats: InputStats
    counts: pa.Table | None  # all entries and their `freq`, if few enough to be collected at once
    buckets: pa.ChunkedArray | None = None  # those of each block, if `counts` is there
    in_process: PackedBaskets | None = None  # a copy, on which no step has to wait for a Spark job

    @property
    def nearest(self) -> PackedBaskets:
        return self.in_process or self.baskets


def least_count(min_support: float, n_baskets: int) -> int:
    """The least count for which `count / n_baskets >= min_support`.

    Rounding the product up is not enough: 0.07 * 100 is a little above 7.
    """
    count = max(0, math.floor(min_support * n_baskets) - 1)
    while count / n_baskets < min_support:
        count += 1
    return count


def count_items(
    baskets: PackedBaskets, min_baskets: int | None = None, fetches_small: bool = False
) -> ItemCounts:
    """Collects a few figures of each block, and a bounded number of counts, which saves a job.

    With `fetches_small`, the blocks of a small input come along.
    """
    entry, nth = baskets.entry_columns, "(spark_partition_id() + 1)"
    is_early = f"{nth} <= {EARLY_PARTITIONS} AND {nth} * n_bytes <= {_EARLY_BYTES}"
    all_counts = [name for name in baskets.frame.columns if name not in (*FIGURES, "block")]
    early = [f"if(is_early, {name}, NULL) AS {name}" for name in all_counts]
    most_bytes = 3 * IN_PROCESS_ITEMS if fetches_small and baskets.frame.engine.is_lazy else 0
    is_fetched = f"is_early AND {nth} * n_block_bytes <= {most_bytes}"
    early.append(f"if({is_fetched}, block, NULL) AS block")
    blocks = (
        baskets.frame.select("*", f"{is_early} AS is_early")
        .select(*FIGURES, "size(freq)", *early)
        .collect()
    )
    n_baskets, n_rows, n_occurrences, n_pairs, n_subsets, fingerprint, n_counts = (
        sum(column.to_pylist()) for column in blocks.columns[: len(FIGURES) + 1]
    )
    _require_baskets(n_baskets, min_baskets, baskets.row)
    fingerprint %= FINGERPRINT_MODULUS
    size = n_pairs / max(1, n_occurrences)
    stats = InputStats(n_baskets, n_rows, fingerprint, n_counts, n_occurrences, size, n_subsets)
    if blocks["freq"].null_count:
        return ItemCounts(baskets, stats, None)
    counts = pa.table({name: pc.list_flatten(blocks[name]) for name in (*entry, "freq")})
    copy = None
    if not blocks["block"].null_count and is_small(stats):
        copy = baskets._replace(frame=LocalEngine().frame(blocks.select(baskets.frame.columns)))
    return ItemCounts(baskets, stats, summed(counts, "freq"), blocks["buckets"], copy)


def is_small(stats: InputStats) -> bool:
    return stats.n_rows + stats.n_occurrences <= IN_PROCESS_ITEMS


def _require_baskets(n_baskets: int, min_baskets: int | None, row: str) -> None:
    if n_baskets == 0:
        raise TooFewBasketsError(f"The input has no {row}.")
    if n_baskets < (min_baskets or 0):
        raise TooFewBasketsError(
            f"The input has {n_baskets:,} {row}s, fewer than `min_baskets` {min_baskets:,}. "
            "Is it complete?"
        )
    if n_baskets > MAX_BASKETS:
        raise InputError(f"The column of `weight` adds up to more than {MAX_BASKETS:,} {row}s.")


def count_frame(baskets: PackedBaskets, stats: InputStats) -> Frame:
    """Each entry with its `freq`."""
    entry = baskets.entry_columns
    counts = baskets.frame.select(f"inline(arrays_zip({', '.join(entry)}, freq))")
    if stats.n_counts <= _COUNTS_PER_TASK:
        counts = counts.coalesce(1)  # one partition needs no shuffle
    elif baskets.passes:
        counts = counts.coalesce(baskets.passes.n_tasks)
    return counts.group(entry, "sum(freq) AS freq")


def frequent_items(item_counts: ItemCounts, threshold: Threshold) -> Vocabulary:
    counted = (
        _collect_frequent(item_counts, threshold)
        if item_counts.counts is None
        else item_counts.counts
    )
    baskets = item_counts.baskets
    return vocabulary_of(counted, item_counts.stats, baskets.item_type, baskets.by, threshold)


def vocabulary_of(
    counted: pa.Table,
    stats: InputStats,
    item_type: Type,
    by: Schema,
    threshold: Threshold,
) -> Vocabulary:
    """From entries with their `freq`, among which are all frequent ones."""
    segments = _segments_in(counted, stats, by, threshold)
    counted = counted.filter(
        pc.and_(counted["item"].is_valid(), pc.greater_equal(counted["freq"], threshold.min_count))
    )
    segment_of = find_rows(counted, segments.keys)
    is_frequent = counted["freq"].to_numpy() >= segments.min_counts[segment_of]
    table = counted.append_column("segment", pa.array(segment_of)).filter(pa.array(is_frequent))
    table = table.sort_by([("segment", "ascending"), ("item", "ascending")])
    counts, segment_of = table["freq"].to_numpy(), np.array(table["segment"], np.int32)
    code_of_rank = np.lexsort((-counts, segment_of)).astype(np.int32)  # stable: ties break by value
    return Vocabulary(
        stats,
        segments,
        item_type,
        table["item"].combine_chunks(),
        segment_of,
        counts[code_of_rank],
        code_of_rank,
    )


def count_segments(item_counts: ItemCounts) -> Segments:
    return frequent_items(item_counts, Threshold(0, MAX_BASKETS + 1)).segments


def _segments_in(
    counted: pa.Table, stats: InputStats, by: Schema, threshold: Threshold
) -> Segments:
    keys, sizes = pa.table({}), np.array([stats.n_baskets])
    if by:
        marks = counted.filter(counted["item"].is_null())
        marks = marks.sort_by([(name, "ascending") for name in key_names(by)])
        keys, sizes = marks.select(key_names(by)).combine_chunks(), np.array(marks["freq"])
    return Segments(by, keys, sizes, threshold.counts(sizes))


def _collect_frequent(item_counts: ItemCounts, threshold: Threshold) -> pa.Table:
    """The frequent entries, and those that count the baskets of segments."""
    baskets, stats = item_counts.baskets, item_counts.stats
    counts, at_most = count_frame(baskets, stats), stats.n_counts
    if baskets.by:
        size = f"max(freq) OVER (PARTITION BY {', '.join(key_names(baskets.by))})"
        frequent = (
            counts.where(f"item IS NULL OR freq >= {threshold.min_count}")
            .select("*", f"freq / {size} AS support")
            .where(f"support >= {threshold.min_support!r}D")
            .drop("support")
        )
    else:
        [min_count] = threshold.counts(np.array([stats.n_baskets])).tolist()
        frequent = counts.where(f"freq >= {min_count}")
        if stats.n_rows == stats.n_baskets:
            at_most = min(at_most, stats.n_occurrences // min_count)
    if at_most > MAX_FREQUENT_ITEMS and (n_items := frequent.count()) > MAX_FREQUENT_ITEMS:
        what = "segments, and items that are frequent in one" if baskets.by else "frequent items"
        raise TooManyResultsError(
            f"There are {n_items:,} {what}, and the limit is {MAX_FREQUENT_ITEMS:,}. Raise "
            "`min_support` or `min_count`, or leave out columns such as ids."
        )
    return frequent.collect()
