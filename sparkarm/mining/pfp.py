"""Parallel FP-Growth: each group's trees grow in a task, from its shard of the baskets."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from sparkarm import runtime
from sparkarm.kernels.families import Families, census
from sparkarm.kernels.fpgrowth import grow_families
from sparkarm.kernels.ragged import Floats, Longs
from sparkarm.kernels.search import ALL
from sparkarm.kernels.selection import count_selected
from sparkarm.kernels.shards import Share
from sparkarm.mining import tasks
from sparkarm.mining.groups import Groups, plan_mining_groups
from sparkarm.mining.packing import PackedBaskets
from sparkarm.mining.parcels import packed, unpacked
from sparkarm.mining.scope import Scope
from sparkarm.mining.sharding import Ranking, shard_baskets

# The families of one cached partition, before packing. While Spark spills a partition, its default
# serializer holds hundreds of megabytes of it on the heap, so a partition must stay small.
PARTITION_BYTES = 128 << 20


class Growth(NamedTuple):
    """What a task needs to know to grow the trees of a group."""

    scope: Scope
    groups: Groups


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


def plan_growth(
    baskets: PackedBaskets, scope: Scope, num_groups: int | None
) -> tuple[DataFrame, Growth]:
    """The shards, with a partition for each group, and what their tasks need."""
    groups = plan_mining_groups(scope, runtime.count_cores(baskets.frame.sparkSession), num_groups)
    return shard_baskets(baskets, scope, groups), Growth(scope, groups)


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


def grow(batches: tasks.Batches, growth: Growth) -> Iterator[tuple[Share, Iterator[Families]]]:
    """In a task: the families of each of its groups."""
    scope, groups = growth
    vocabulary, limits = scope.vocabulary, scope.limits
    for group, cells in tasks.received(batches):
        shard = Ranking.of(vocabulary).join(unpacked(cells), merges=limits.kind != ALL)
        share = Share.of(groups.owners, group)
        blocks = grow_families(shard, share, vocabulary.counts, limits, scope.kinship)
        yield share, (_needed(families, scope) for families in blocks)


def _needed(families: Families, scope: Scope) -> Families:
    """A family without a listed member stays if rules look up its count."""
    if scope.partners is None or scope.holds_all_subsets:
        return families
    return families.take(np.flatnonzero(count_selected(families, scope.partners)))


def _grow_and_report(batches: tasks.Batches, growth: Growth, cap: int) -> tasks.Batches:
    scope = growth.scope
    for share, blocks in grow(batches, growth):
        suffixes = np.flatnonzero(share.suffixes)
        itemsets, n_families = np.zeros(len(suffixes)), np.zeros(len(suffixes), np.int64)
        certain_rules, longest, n_bytes = 0.0, 0, 0
        for families in blocks:
            counts, places = census(families), np.searchsorted(suffixes, families.suffixes)
            if scope.partners is not None:
                counts = counts._replace(itemsets=count_selected(families, scope.partners))
            itemsets += np.bincount(places, counts.itemsets, len(suffixes))
            if itemsets.sum() > cap:
                break
            n_families += np.bincount(places, minlength=len(suffixes))
            certain_rules += 0 if scope.has_targets else counts.certain_rules.sum()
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
    for share, blocks in grow(batches, growth):
        first = share.group * n_partitions // growth.groups.number
        for turn, families in enumerate(blocks, first):
            yield turn % n_partitions, families
