"""Which partition Spark gives a row, and how many partitions are worth a Python task."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame, SparkSession

from sparkarm.engine.hashing import spark_hash
from sparkarm.engine.spark.platform import count_cores, is_connect

_DEFAULT_PARTITIONS = "200"
_BYTES_FOR_A_TASK = 64 << 20
_UNKNOWN_SIZE = 1 << 50
_SHUFFLING = re.compile(r"(?m)^[ :+-]*(?:Aggregate|Deduplicate|Join|Sort|Window)\b")


def never_split_bytes(spark: SparkSession) -> int:
    """A file of up to this size is read by one task. Spark Connect does not tell."""
    if is_connect(spark):
        return 0
    session: Any = spark
    settings = session._jsparkSession.sessionState().conf()
    return int(min(settings.filesMaxPartitionBytes(), settings.filesOpenCostInBytes()))


def has_shuffle(frame: DataFrame) -> bool:
    """As far as the plan tells, which under Spark Connect it does not."""
    if is_connect(frame.sparkSession):
        return False
    return bool(_SHUFFLING.search(frame._jdf.queryExecution().analyzed().toString()))


def in_fewer_tasks(shuffled: DataFrame) -> DataFrame:
    """Below a cache Spark does not merge its 200 default partitions, and each costs Python time.

    A session that has set their number, or that gets more executors as it goes, is left alone,
    and so is a source of unknown size.
    """
    spark = shuffled.sparkSession
    if (
        is_connect(spark)
        or spark.conf.get("spark.sql.shuffle.partitions") != _DEFAULT_PARTITIONS
        or spark.conf.get("spark.dynamicAllocation.enabled", "false") != "false"
    ):
        return shuffled
    sources = shuffled._jdf.queryExecution().optimizedPlan().collectLeaves()
    n_bytes = sum(_size_of(sources.apply(at)) for at in range(sources.size()))
    if n_bytes >= _UNKNOWN_SIZE:
        return shuffled
    return shuffled.coalesce(max(2 * count_cores(spark), n_bytes // _BYTES_FOR_A_TASK))


def _size_of(source: Any) -> int:
    """Of an RDD, such as a frame that was made of Python's rows, only the partitions are known."""
    n_bytes = int(str(source.stats().sizeInBytes()))
    if n_bytes >= _UNKNOWN_SIZE and source.nodeName() == "LogicalRDD":
        return int(source.rdd().getNumPartitions()) * _BYTES_FOR_A_TASK
    return n_bytes


def partition_keys(n_partitions: int) -> NDArray[np.intp]:
    """For each partition, an integer that Spark hashes to it.

    Plain group numbers would collide, and leave a third of the partitions empty.
    """
    candidates = pa.array(np.arange(64 * n_partitions, dtype=np.int32))
    _, keys = np.unique(spark_hash([candidates]) % n_partitions, return_index=True)
    return keys
