"""The frequent itemsets of a set of baskets, mined once and kept in their compact form."""

import logging
from contextlib import ExitStack
from dataclasses import dataclass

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
from sparkarm.mining.groups import plan_mining_groups
from sparkarm.mining.packing import pack_baskets
from sparkarm.mining.pfp import Report, grow_trees, shard_baskets
from sparkarm.mining.vocabulary import Vocabulary, count_items
from sparkarm.options import MiningOptions

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FrequentItemsets:
    vocabulary: Vocabulary
    grown: DataFrame  # cached
    by_suffix: Longs  # how many itemsets end in each rank
    n_certain_rules: int  # there are at least this many rules, at any confidence
    longest: int

    def __len__(self) -> int:
        return int(self.by_suffix.sum())

    @property
    def families(self) -> DataFrame:
        return self.grown.selectExpr("families")

    def frame(self) -> DataFrame:
        schema = T.StructType().add("items", self.vocabulary.itemset_type).add("freq", T.LongType())
        listed = tasks.run(self.families, _list_itemsets, schema, self.vocabulary)
        return listed.selectExpr(
            "*", f"{support_sql(self.vocabulary.reading.n_baskets)} AS support"
        )


def mine_itemsets(baskets: DataFrame, options: MiningOptions) -> FrequentItemsets:
    cap = min(options.max_results, MAX_ITEMSETS)
    cores = runtime.count_cores(baskets.sparkSession)
    packed = pack_baskets(baskets, options.items_column or "items")
    with ExitStack() as always, ExitStack() as on_failure:
        always.callback(runtime.release, runtime.cache(packed.frame))

        logger.info("Reading baskets and counting items")
        vocabulary = count_items(packed, options)
        groups = plan_mining_groups(vocabulary, cores, options.num_groups)

        logger.info("Growing the FP-trees of %s frequent items", f"{len(vocabulary):,}")
        shards = shard_baskets(packed, vocabulary, groups)
        grown = grow_trees(shards, vocabulary, groups, options.max_length, cap)
        on_failure.callback(runtime.release, runtime.cache(grown))
        itemsets = _summed_up(grown, vocabulary, cap)
        on_failure.pop_all()
    return itemsets


def _summed_up(grown: DataFrame, vocabulary: Vocabulary, cap: int) -> FrequentItemsets:
    cells = runtime.collect_arrow(grown.selectExpr("report").where("report IS NOT NULL"))
    reports: list[Report] = list(tasks.unpacked(cells["report"]))
    by_suffix = np.zeros(len(vocabulary), np.int64)
    for report in reports:
        by_suffix[report.suffixes] = report.itemsets_by_suffix
    if by_suffix.sum(dtype=np.float64) > cap:
        raise TooManyResultsError(
            f"More than {cap:,} itemsets stand in at least {vocabulary.min_count:,} of the "
            f"{vocabulary.reading.n_baskets:,} baskets. Raise `min_support` or `min_count`, or "
            "set a lower `max_length`. If you do want that many, raise `max_results`."
        )
    return FrequentItemsets(
        vocabulary,
        grown,
        by_suffix,
        n_certain_rules=sum(report.n_certain_rules for report in reports),
        longest=max(report.longest for report in reports),
    )


def _list_itemsets(batches: tasks.Batches, vocabulary: Vocabulary) -> tasks.Batches:
    for families in tasks.blocks_in(batches):
        for items, freq in list_members(families, vocabulary.code_of_rank):
            yield pa.RecordBatch.from_pydict({"items": vocabulary.decode(items), "freq": freq})
