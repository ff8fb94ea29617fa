"""The frequent itemsets of a set of baskets, mined once and kept in their compact form."""

import logging
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import types as T

from sparkarm import runtime
from sparkarm.errors import TooManyResultsError
from sparkarm.kernels.families import MAX_ITEMSETS, list_members
from sparkarm.kernels.ragged import Longs
from sparkarm.measures import support_sql
from sparkarm.mining import tasks
from sparkarm.mining.groups import count_up_to, plan_mining_groups
from sparkarm.mining.labels import labels_of
from sparkarm.mining.packing import PackedBaskets, pack_baskets
from sparkarm.mining.parcels import unpacked
from sparkarm.mining.pfp import (
    Growth,
    Report,
    grow_and_report,
    grow_and_spread,
    plan_growth,
    shard_baskets,
)
from sparkarm.mining.vocabulary import Vocabulary, count_items, find_case_variants
from sparkarm.options import MiningOptions

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FrequentItemsets:
    vocabulary: Vocabulary
    grown: DataFrame  # cached
    by_suffix: Longs  # how many itemsets end in each rank
    families_by_suffix: Longs
    n_certain_rules: int  # there are at least this many rules, at any confidence
    longest: int
    case_variants: list[list[str]] = field(default_factory=list)

    def __len__(self) -> int:
        return int(self.by_suffix.sum())

    @property
    def families(self) -> DataFrame:
        return self.grown.selectExpr("families")

    def frame(self) -> DataFrame:
        schema = self.vocabulary.schema("items").add("freq", T.LongType())
        listed = tasks.run(self.families, _list_itemsets, schema, self.vocabulary)
        return listed.selectExpr(
            "*", f"{support_sql(self.vocabulary.reading.n_baskets)} AS support"
        )


def mine_itemsets(
    baskets: DataFrame, options: MiningOptions, names: DataFrame | None, checks_case: bool
) -> FrequentItemsets:
    packed = pack_baskets(baskets, options.items_column or "items")
    with runtime.Caches() as caches:
        caches.add(packed.frame)
        logger.info("Reading baskets and counting items")
        vocabulary = count_items(packed, options)
        if names is not None:
            vocabulary = replace(vocabulary, labels=labels_of(vocabulary.items, names))
        variants = find_case_variants(packed, vocabulary.reading) if checks_case else []
        logger.info("Growing the FP-trees of %s frequent items", f"{len(vocabulary):,}")
        return replace(grow_itemsets(packed, vocabulary, options, caches), case_variants=variants)


def grow_itemsets(
    packed: PackedBaskets,
    vocabulary: Vocabulary,
    options: MiningOptions,
    caches: runtime.Caches,
    keep: bool = True,
) -> FrequentItemsets:
    """Itemsets that are not kept can be counted, but not listed."""
    cores = runtime.count_cores(packed.frame.sparkSession)
    groups = plan_mining_groups(vocabulary, cores, options.num_groups)
    shards = shard_baskets(packed, vocabulary, groups)
    growth = plan_growth(vocabulary, groups, options.max_length)
    grown, reports = _grow_within_cap(shards, growth, options.max_results, cores, caches)
    if keep:
        if not all(report.kept_all for report in reports):
            n_bytes = sum(report.n_bytes for report in reports)
            grown = caches.add(grow_and_spread(shards, growth, n_bytes))
            grown.count()  # now, while the baskets are still cached
        caches.keep(grown)

    by_suffix, families_by_suffix = np.zeros((2, len(vocabulary)), np.int64)
    for report in reports:
        by_suffix[report.suffixes] += report.itemsets_by_suffix.astype(np.int64)
        families_by_suffix[report.suffixes] += report.families_by_suffix
    return FrequentItemsets(
        vocabulary,
        grown,
        by_suffix,
        families_by_suffix,
        n_certain_rules=sum(report.n_certain_rules for report in reports),
        longest=max(report.longest for report in reports),
    )


def _grow_within_cap(
    shards: DataFrame, growth: Growth, max_results: int, cores: int, caches: runtime.Caches
) -> tuple[DataFrame, list[Report]]:
    cap, tries = min(max_results, MAX_ITEMSETS), []

    def count(group_cap: int) -> list[float]:
        grown = caches.add(grow_and_report(shards, growth, group_cap))
        reports: list[Report] = list(
            unpacked(runtime.collect_arrow(grown.selectExpr("report"))["report"])
        )
        tries.append((grown, reports))
        return [float(report.itemsets_by_suffix.sum()) for report in reports]

    if count_up_to(cap, growth.groups.number, cores, count) > cap:
        raise TooManyResultsError(
            f"More than {cap:,} itemsets reach a count of {growth.limits.min_count:,}. Raise "
            "`min_support` or `min_count`, or set a lower `max_length`. "
            "If you do want that many, raise `max_results`."
        )
    return tries[-1]


def _list_itemsets(batches: tasks.Batches, vocabulary: Vocabulary) -> tasks.Batches:
    for families in tasks.blocks_in(batches):
        for items, freq in list_members(families, vocabulary.code_of_rank):
            yield pa.RecordBatch.from_pydict(vocabulary.decode(items=items) | {"freq": freq})
