"""Both libraries in one warm session, from the call to the last row, with nothing cached."""

from collections.abc import Callable

from pyspark.ml.fpm import FPGrowth
from pyspark.sql import DataFrame, SparkSession

import sparkarm
from benchmarks.comparison import Measurement, digest, median_time, use_every_column
from benchmarks.workloads import Workload

Miner = Callable[[DataFrame, Workload], DataFrame]

SLOW_SECONDS, _TOO_SLOW_TO_REPEAT = 15, 120
_WARM_UP_RUNS = 10


def with_sparkarm(baskets: DataFrame, workload: Workload) -> DataFrame:
    model = sparkarm.mine(
        baskets,
        min_support=workload.min_support,
        min_confidence=workload.min_confidence,
        max_consequent=1,  # as in MLlib
    )
    return model.rules if workload.min_confidence else model.itemsets


def with_mllib(baskets: DataFrame, workload: Workload) -> DataFrame:
    model = FPGrowth(
        minSupport=workload.min_support,
        minConfidence=workload.min_confidence or 1,
        numPartitions=baskets.sparkSession.sparkContext.defaultParallelism,
    ).fit(baskets)
    return model.associationRules if workload.min_confidence else model.freqItemsets


def warm_up(spark: SparkSession) -> None:
    """The JVM compiles Spark's planner only after some dozens of queries."""
    baskets = spark.range(50_000).selectExpr("array(int(id % 7), int(id % 11 + 7)) AS items")
    for miner in _WARM_UP_RUNS * [with_sparkarm, with_mllib]:
        use_every_column(miner(baskets, Workload("warm-up", "", 0.01, 0.01)))


def measure(miner: Miner, baskets: DataFrame, workload: Workload, repeats: int) -> Measurement:
    """The median time, after a first run that warms up and takes the digest."""
    forget, digests = baskets.sparkSession.catalog.clearCache, []
    seconds = median_time(lambda: digests.append(digest(miner(baskets, workload))), 1, forget)
    if seconds < _TOO_SLOW_TO_REPEAT:
        repeats = repeats if seconds < SLOW_SECONDS else 1
        seconds = median_time(lambda: use_every_column(miner(baskets, workload)), repeats, forget)
    return Measurement(seconds, digests)
