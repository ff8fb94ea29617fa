"""Parallel FP-Growth: shard the baskets by item group, and grow each group's trees in a task."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from sparkarm.errors import InputError
from sparkarm.kernels.families import Families, census
from sparkarm.kernels.fpgrowth import Limits, grow_families
from sparkarm.kernels.ragged import Longs
from sparkarm.kernels.shards import Shard, cut_shards
from sparkarm.mining import tasks
from sparkarm.mining.groups import Groups
from sparkarm.mining.packing import FINGERPRINT_MODULUS, PackedBaskets, read_blocks
from sparkarm.mining.vocabulary import Vocabulary


class Report(NamedTuple):
    """What one group found. A count is cut off just above the cap at which the group stopped."""

    suffixes: Longs
    itemsets_by_suffix: Longs
    n_certain_rules: int
    longest: int


def shard_baskets(baskets: PackedBaskets, vocabulary: Vocabulary, groups: Groups) -> DataFrame:
    return tasks.send(baskets.blocks, _shard, groups.number, vocabulary, groups)


def grow_trees(
    shards: DataFrame, vocabulary: Vocabulary, groups: Groups, max_length: int | None, cap: int
) -> DataFrame:
    """Rows that hold either a block of `families`, or a group's closing `report`."""
    n_baskets = vocabulary.reading.n_baskets
    limits = Limits(
        min_count=min(vocabulary.min_count, n_baskets + 1),
        max_length=min(max_length or len(vocabulary), len(vocabulary)),
    )
    schema = "families binary, report binary"
    fingerprint = vocabulary.reading.fingerprint
    return tasks.run(shards, _grow, schema, vocabulary.counts, fingerprint, groups, limits, cap)


def _shard(
    batches: tasks.Batches, vocabulary: Vocabulary, groups: Groups
) -> Iterator[tuple[int, tuple[int, Shard]]]:
    for block in read_blocks(batches):
        baskets = block.baskets.recoded(vocabulary.ranks_of(block.items))
        for group, shard in enumerate(cut_shards(baskets, groups.of_rank, groups.number)):
            yield group, (block.fingerprint, shard)


def _grow(
    batches: tasks.Batches,
    item_counts: Longs,
    fingerprint: int,
    groups: Groups,
    limits: Limits,
    cap: int,
) -> tasks.Batches:
    for group, parcels in tasks.received(batches):
        if sum(part for part, _ in parcels) % FINGERPRINT_MODULUS != fingerprint:
            raise InputError(
                "The baskets changed between two readings. Mine again, from a source that stays "
                "the same: write a frame that is random or still growing to a table first."
            )
        suffixes = groups.ranks(group)
        itemsets, certain_rules, longest = np.zeros(len(item_counts)), 0.0, 0
        shards = [shard for _, shard in parcels]
        for families in grow_families(shards, suffixes, item_counts, limits):
            counts = census(families)
            itemsets += np.bincount(families.suffixes, counts.itemsets, len(itemsets))
            if itemsets.sum() > cap:
                break
            certain_rules += counts.certain_rules.sum()
            longest = max(longest, int((families.required.lengths + families.room).max()))
            yield _row(families=families)
        by_suffix = np.minimum(itemsets[suffixes], cap + 1).astype(np.int64)
        yield _row(report=Report(suffixes, by_suffix, int(certain_rules), longest))


def _row(families: Families | None = None, report: Report | None = None) -> pa.RecordBatch:
    columns = {"families": tasks.packed(families), "report": tasks.packed(report)}
    return pa.RecordBatch.from_pydict(columns)
