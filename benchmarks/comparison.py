"""What is measured of each side, and the check that the two agree."""

import math
import os
import sys
from collections.abc import Callable
from statistics import median
from timeit import repeat
from typing import NamedTuple

from pyspark.sql import DataFrame, SparkSession

# MLlib's best settings. In one session they hold for both sides.
SPARK_SETTINGS = {
    "spark.driver.memory": "12g",
    "spark.driver.extraJavaOptions": "-Xss64m",
    "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    "spark.log.level": "ERROR",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}


class Digest(NamedTuple):
    n_rows: int
    checksum: int  # of the items of every row, and of the counts of itemsets
    measure_sums: list[float]


class Measurement(NamedTuple):
    seconds: float
    digests: list[Digest]


def start_spark() -> SparkSession:
    os.environ["PYSPARK_PYTHON"] = sys.executable
    spark = SparkSession.builder.master("local[*]").config(map={**SPARK_SETTINGS}).getOrCreate()
    print(f"Spark {spark.version}, {spark.sparkContext.defaultParallelism} cores\n")
    return spark


def median_time(
    run: Callable[[], object], repeats: int, before: Callable[[], object] = lambda: None
) -> float:
    return median(repeat(run, before, number=1, repeat=repeats))


def use_every_column(result: DataFrame) -> None:
    casts = {"array": "size", "boolean": "int", "string": "length"}
    terms = [f"{casts.get(kind.partition('<')[0], '')}({name})" for name, kind in result.dtypes]
    result.selectExpr("count(*)", *(f"sum({term})" for term in terms)).collect()


def digest(result: DataFrame) -> Digest:
    measures = []
    if "items" in result.columns:
        exact = "sort_array(items), freq"
    elif "sequence" in result.columns:
        exact = "transform(sequence, step -> sort_array(step)), freq"
    else:
        exact = "sort_array(antecedent), sort_array(consequent)"
        measures = ["sum(support)", "sum(confidence)", "sum(lift)"]
    [(n_rows, checksum, *sums)] = result.selectExpr(
        "count(*)", f"sum(CAST(xxhash64({exact}) AS decimal(20)))", *measures
    ).collect()
    return Digest(n_rows, int(checksum), sums)


def agree(ours: Measurement, theirs: Measurement) -> bool:
    return all(
        (a.n_rows, a.checksum) == (b.n_rows, b.checksum)
        and all(map(math.isclose, a.measure_sums, b.measure_sums))
        for a, b in zip(ours.digests, theirs.digests, strict=True)
    )
