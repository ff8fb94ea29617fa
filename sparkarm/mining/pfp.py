"""Parallel FP-Growth: shard the baskets by item group, and grow each group's trees in a task."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from sparkarm.errors import InputError
from sparkarm.kernels.families import Families, Floats, census
from sparkarm.kernels.fpgrowth import Limits, grow_families
from sparkarm.kernels.ragged import Longs, Ragged
from sparkarm.kernels.shards import Shard, Share, cut_shards
from sparkarm.mining import tasks
from sparkarm.mining.groups import Groups
from sparkarm.mining.packing import FINGERPRINT_MODULUS, Block, PackedBaskets
from sparkarm.mining.parcels import packed, unpacked
from sparkarm.mining.vocabulary import Vocabulary

# The families of one cached partition, before packing. While Spark spills a partition, its default
# serializer holds hundreds of megabytes of it on the heap, so a partition must stay small.
PARTITION_BYTES = 128 << 20


class Growth(NamedTuple):
    """What a task needs to know to grow the trees of a group."""

    vocabulary: Vocabulary
    groups: Groups
    limits: Limits


class Report(NamedTuple):
    """What one group found, up to where it stopped."""

    suffixes: Longs
    itemsets_by_suffix: Floats
    families_by_suffix: Longs
    n_certain_rules: int
    longest: int
    n_bytes: int

    @property
    def kept_all(self) -> bool:
        return self.n_bytes <= PARTITION_BYTES


class _Cut(NamedTuple):
    """A group's shard of one block."""

    shard: Shard
    fingerprint: int


def plan_growth(vocabulary: Vocabulary, groups: Groups, max_length: int | None) -> Growth:
    limits = Limits(
        min_count=vocabulary.reading.clamped(vocabulary.min_count),
        max_length=min(max_length or len(vocabulary), len(vocabulary)),
    )
    return Growth(vocabulary, groups, limits)


def shard_baskets(baskets: PackedBaskets, vocabulary: Vocabulary, groups: Groups) -> DataFrame:
    if groups.take_all_baskets:
        # A source that is read again may have become empty, which the groups must notice.
        return tasks.send_to_all(tasks.with_a_row(baskets.blocks), "block", groups.number)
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


def _ranked(block: Block, vocabulary: Vocabulary) -> Ragged:
    return block.baskets.recoded(vocabulary.ranks_of(block.items))


def _shard(
    batches: tasks.Batches, vocabulary: Vocabulary, groups: Groups
) -> Iterator[tuple[int, _Cut]]:
    for block in tasks.blocks_in(batches):
        shards = cut_shards(_ranked(block, vocabulary), groups.owners, groups.number)
        for group, shard in enumerate(shards):
            yield group, _Cut(shard, block.fingerprint)


def _checked_shards(parcels: Iterable[Block | _Cut], vocabulary: Vocabulary) -> Iterator[Shard]:
    fingerprint = 0
    for parcel in parcels:
        fingerprint += parcel.fingerprint
        if isinstance(parcel, _Cut):
            yield parcel.shard
        else:
            yield Shard.of_baskets(_ranked(parcel, vocabulary))
    if fingerprint % FINGERPRINT_MODULUS != vocabulary.reading.fingerprint:
        raise InputError(
            "The baskets changed between two readings. Mine again, from a source that stays "
            "the same: write a frame that is random or still growing to a table first."
        )


def _grow(batches: tasks.Batches, growth: Growth) -> Iterator[tuple[Share, Iterator[Families]]]:
    vocabulary, groups, limits = growth
    for group, cells in tasks.received(batches):
        shard = Shard.join(_checked_shards(unpacked(cells), vocabulary))
        share = Share.of(groups.owners, group)
        yield share, grow_families(shard, share, vocabulary.counts, limits)


def _grow_and_report(batches: tasks.Batches, growth: Growth, cap: int) -> tasks.Batches:
    for share, blocks in _grow(batches, growth):
        suffixes = np.flatnonzero(share.suffixes)
        itemsets, n_families = np.zeros(len(suffixes)), np.zeros(len(suffixes), np.int64)
        certain_rules, longest, n_bytes = 0.0, 0, 0
        for families in blocks:
            counts, places = census(families), np.searchsorted(suffixes, families.suffixes)
            itemsets += np.bincount(places, counts.itemsets, len(suffixes))
            if itemsets.sum() > cap:
                break
            n_families += np.bincount(places, minlength=len(suffixes))
            certain_rules += counts.certain_rules.sum()
            longest = max(longest, families.longest)
            n_bytes += families.n_bytes
            if n_bytes <= PARTITION_BYTES:
                yield _row(families=families)
        report = Report(suffixes, itemsets, n_families, int(certain_rules), longest, n_bytes)
        yield _row(report=report)


def _row(families: Families | None = None, report: Report | None = None) -> pa.RecordBatch:
    columns = {"families": packed(families), "report": packed(report)}
    return pa.RecordBatch.from_pydict(columns)


def _grow_and_spread(
    batches: tasks.Batches, growth: Growth, n_partitions: int
) -> Iterator[tuple[int, Families]]:
    for share, blocks in _grow(batches, growth):
        first = share.group * n_partitions // growth.groups.number
        for turn, families in enumerate(blocks, first):
            yield turn % n_partitions, families
