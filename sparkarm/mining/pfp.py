"""Parallel FP-Growth: shard the baskets by item group, and grow each group's trees in a task."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from sparkarm.errors import InputError
from sparkarm.kernels.families import Families, Floats, census
from sparkarm.kernels.fpgrowth import Limits, grow_families
from sparkarm.kernels.ragged import Longs
from sparkarm.kernels.shards import Shard, cut_shards
from sparkarm.mining import tasks
from sparkarm.mining.groups import Groups
from sparkarm.mining.packing import FINGERPRINT_MODULUS, PackedBaskets, read_blocks
from sparkarm.mining.vocabulary import Vocabulary

# The families of one cached partition, before packing. While Spark spills a partition, its default
# serializer holds hundreds of megabytes of it on the heap, so a partition must stay small.
PARTITION_BYTES = 128 << 20


class Growth(NamedTuple):
    """What a task needs to know to grow the trees of a group."""

    item_counts: Longs
    fingerprint: int
    groups: Groups
    limits: Limits


class Report(NamedTuple):
    """What one group found, up to where it stopped."""

    suffixes: Longs
    itemsets_by_suffix: Floats
    n_certain_rules: int
    longest: int
    n_bytes: int

    @property
    def kept_all(self) -> bool:
        return self.n_bytes <= PARTITION_BYTES


def plan_growth(vocabulary: Vocabulary, groups: Groups, max_length: int | None) -> Growth:
    limits = Limits(
        min_count=vocabulary.reading.clamped(vocabulary.min_count),
        max_length=min(max_length or len(vocabulary), len(vocabulary)),
    )
    return Growth(vocabulary.counts, vocabulary.reading.fingerprint, groups, limits)


def shard_baskets(baskets: PackedBaskets, vocabulary: Vocabulary, groups: Groups) -> DataFrame:
    return tasks.send(baskets.blocks, _shard, groups.number, vocabulary, groups)


def grow_and_report(shards: DataFrame, growth: Growth, cap: int) -> DataFrame:
    """Rows that hold either a block of `families` or a group's closing `report`.

    A group stops beyond `cap` itemsets. Once its partition is full it only counts, so an explosion
    fills neither memory nor disk.
    """
    return tasks.run(shards, _grow_and_report, "families binary, report binary", growth, cap)


def grow_and_spread(shards: DataFrame, growth: Growth, n_bytes: int) -> DataFrame:
    """All `families` of a result of known size, over as many partitions as that takes."""
    n_partitions = max(growth.groups.number, math.ceil(n_bytes / PARTITION_BYTES))
    spread = tasks.send(shards, _grow_and_spread, n_partitions, growth, n_partitions)
    return spread.selectExpr("parcel AS families")


def _shard(
    batches: tasks.Batches, vocabulary: Vocabulary, groups: Groups
) -> Iterator[tuple[int, tuple[int, Shard]]]:
    for block in read_blocks(batches):
        baskets = block.baskets.recoded(vocabulary.ranks_of(block.items))
        for group, shard in enumerate(cut_shards(baskets, groups.of_rank, groups.number)):
            yield group, (block.fingerprint, shard)


def _grow(batches: tasks.Batches, growth: Growth) -> Iterator[tuple[int, Iterator[Families]]]:
    for group, parcels in tasks.received(batches):
        if sum(part for part, _ in parcels) % FINGERPRINT_MODULUS != growth.fingerprint:
            raise InputError(
                "The baskets changed between two readings. Mine again, from a source that stays "
                "the same: write a frame that is random or still growing to a table first."
            )
        shards, suffixes = [shard for _, shard in parcels], growth.groups.ranks(group)
        yield group, grow_families(shards, suffixes, growth.item_counts, growth.limits)


def _grow_and_report(batches: tasks.Batches, growth: Growth, cap: int) -> tasks.Batches:
    for group, blocks in _grow(batches, growth):
        itemsets, certain_rules, longest, n_bytes = np.zeros(len(growth.item_counts)), 0.0, 0, 0
        for families in blocks:
            counts = census(families)
            itemsets += np.bincount(families.suffixes, counts.itemsets, len(itemsets))
            if itemsets.sum() > cap:
                break
            certain_rules += counts.certain_rules.sum()
            longest = max(longest, families.longest)
            n_bytes += families.n_bytes
            if n_bytes <= PARTITION_BYTES:
                yield _row(families=families)
        suffixes = growth.groups.ranks(group)
        yield _row(
            report=Report(suffixes, itemsets[suffixes], int(certain_rules), longest, n_bytes)
        )


def _row(families: Families | None = None, report: Report | None = None) -> pa.RecordBatch:
    columns = {"families": tasks.packed(families), "report": tasks.packed(report)}
    return pa.RecordBatch.from_pydict(columns)


def _grow_and_spread(
    batches: tasks.Batches, growth: Growth, n_partitions: int
) -> Iterator[tuple[int, Families]]:
    for group, blocks in _grow(batches, growth):
        first = group * n_partitions // growth.groups.number
        for turn, families in enumerate(blocks, first):
            yield turn % n_partitions, families
