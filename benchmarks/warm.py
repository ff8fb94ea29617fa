"""Both libraries in one warm session, from the call to the last row, with nothing cached."""

import time
from collections.abc import Callable
from statistics import median

from pyspark.ml.fpm import FPGrowth
from pyspark.sql import DataFrame

import sparkarm
from benchmarks.comparison import Measurement, digest
from benchmarks.workloads import Workload

Miner = Callable[[DataFrame, Workload], DataFrame]

_TOO_SLOW_TO_REPEAT = 120  # seconds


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


def measure(miner: Miner, baskets: DataFrame, workload: Workload, repeats: int) -> Measurement:
    """The median time, after a first run that warms up and takes the digest."""

    def timed(use: Callable[[DataFrame], object]) -> float:
        baskets.sparkSession.catalog.clearCache()
        start = time.perf_counter()
        use(miner(baskets, workload))
        return time.perf_counter() - start

    digests = []
    seconds = timed(lambda result: digests.append(digest(result)))
    if seconds < _TOO_SLOW_TO_REPEAT:
        seconds = median(timed(_use_every_column) for _ in range(repeats))
    return Measurement(seconds, digests)


def _use_every_column(result: DataFrame) -> None:
    terms = [f"size({name})" if "array" in kind else name for name, kind in result.dtypes]
    result.selectExpr("count(*)", *(f"sum({term})" for term in terms)).collect()
