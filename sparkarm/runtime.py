"""What differs between Spark 3.5 and 4, classic Spark, Spark Connect and serverless platforms."""

from contextlib import suppress
from typing import Any, Self

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

_ASSUMED_CORES = 8


def is_connect(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("pyspark.sql.connect")


def count_cores(spark: SparkSession) -> int:
    """How many tasks can run at once. Spark Connect does not tell."""
    return _ASSUMED_CORES if is_connect(spark) else spark.sparkContext.defaultParallelism


def cache(frame: DataFrame) -> DataFrame:
    """Cache the frame where the platform allows it. No result depends on a cache."""
    with suppress(Exception):  # each serverless platform refuses with an error of its own
        frame.persist()
    return frame


def release(frame: DataFrame) -> None:
    with suppress(Exception):
        frame.unpersist()


class Caches:
    """Frames that are cached for the length of a `with` block, unless they are kept."""

    def __init__(self) -> None:
        self._frames: list[DataFrame] = []

    def add(self, frame: DataFrame) -> DataFrame:
        self._frames.append(cache(frame))
        return frame

    def keep(self, frame: DataFrame) -> None:
        self._frames = [other for other in self._frames if other is not frame]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for frame in reversed(self._frames):
            release(frame)


def collect_arrow(frame: DataFrame) -> pa.Table:
    """Collect without a Python object for each value, whatever the session's Arrow settings."""
    if hasattr(type(frame), "toArrow"):
        return frame.toArrow()
    spark_3_frame: Any = frame
    if is_connect(frame.sparkSession):
        return spark_3_frame._to_table()[0]
    from pyspark.sql.pandas.types import to_arrow_schema

    batches = spark_3_frame._collect_as_arrow()
    return (
        pa.Table.from_batches(batches) if batches else to_arrow_schema(frame.schema).empty_table()
    )
