"""What differs between Spark 3.5 and 4, classic Spark, Spark Connect and serverless platforms."""

import math
import time
import uuid
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

import pyarrow as pa
import pyspark
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

_MOST_CORES = 100_000
_SECONDS_TO_SCALE = 60  # after which a cluster may have another size
_PAYLOAD_BYTES = 1 << 20

_cores_by_session: dict[str, tuple[float, int]] = {}


def is_spark_4() -> bool:
    return not pyspark.__version__.startswith("3.")


def is_connect(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("pyspark.sql.connect")


def count_cores(spark: SparkSession) -> int:
    """How many tasks can run at once."""
    if not is_connect(spark):
        return spark.sparkContext.defaultParallelism
    asked_at, n_cores = _cores_by_session.get(session_id(spark), (-math.inf, 0))
    if time.monotonic() > asked_at + _SECONDS_TO_SCALE:
        # Spark Connect does not tell, but it cuts a range into a partition for each.
        numbers = spark.range(_MOST_CORES).selectExpr("spark_partition_id() AS number")
        [(n_cores,)] = numbers.selectExpr("max(number) + 1").collect()
        _cores_by_session[session_id(spark)] = time.monotonic(), n_cores
    return n_cores


def session_id(spark: SparkSession) -> str:
    """Several Python objects may stand for one session."""
    session: Any = spark
    return str(session.session_id if is_connect(spark) else spark.sparkContext.applicationId)


def watch_use(frame: DataFrame, column: str) -> Callable[[], bool]:
    """A test of whether the frame, or one that was made from it, still exists.

    Classic frames share nothing in Python, but in the JVM they share the column's metadata.
    """
    any_frame: Any = frame
    if is_connect(frame.sparkSession):
        plan = weakref.ref(any_frame._plan)
        return lambda: plan() is not None
    java = any_frame.sparkSession._jvm.java.lang.ref
    metadata = any_frame._jdf.schema().apply(column).metadata()
    reference = java.WeakReference(metadata, java.ReferenceQueue())
    return lambda: not reference.isEnqueued()  # `get` would have Py4J hold the metadata


def for_ml_metadata(spark: SparkSession) -> Any:
    """What pyspark.ml writes and reads its metadata with."""
    return spark if is_spark_4() else spark.sparkContext


@contextmanager
def cancelled_at(deadline: float, spark: SparkSession) -> Iterator[None]:
    """Spark jobs that still run at this `time.monotonic()` end in a `TimeoutError`."""
    if time.monotonic() >= deadline:
        raise TimeoutError
    tag, done = f"sparkarm-{uuid.uuid4().hex}", Event()
    add: Any
    cancel: Any
    if is_connect(spark):
        add, remove, cancel = spark.addTag, spark.removeTag, spark.interruptTag
    else:
        context = spark.sparkContext
        add, remove, cancel = context.addJobTag, context.removeJobTag, context.cancelJobsWithTag

    def watch() -> None:
        while not done.wait(max(0.1, deadline - time.monotonic())):  # it may fall between two jobs
            cancel(tag)

    add(tag)
    Thread(target=watch, daemon=True).start()
    try:
        yield
    except Exception as error:
        if time.monotonic() < deadline:
            raise
        raise TimeoutError from error
    finally:
        done.set()
        remove(tag)


def collect_arrow(frame: DataFrame) -> pa.Table:
    """Collect without a Python object for each value, whatever the session's Arrow settings."""
    if hasattr(type(frame), "toArrow"):
        return frame.toArrow()
    spark_3_frame: Any = frame
    if is_connect(frame.sparkSession):
        client = spark_3_frame.sparkSession.client
        return client.to_table(spark_3_frame._plan.to_proto(client))[0]
    batches = spark_3_frame._collect_as_arrow()
    return (
        pa.Table.from_batches(batches) if batches else to_arrow_schema(frame.schema).empty_table()
    )


def frame_of_arrow(spark: SparkSession, table: pa.Table) -> DataFrame:
    """The way back. Spark 3.5 takes no Arrow table, so it travels as a few binary rows."""
    n_rows = max(1, len(table) * _PAYLOAD_BYTES // max(1, table.nbytes))
    payloads = [(batch.serialize().to_pybytes(),) for batch in table.to_batches(n_rows)]
    arrow_schema = table.schema

    def unpack(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for payload in batch.column(0):
                yield pa.ipc.read_record_batch(payload.as_buffer(), arrow_schema)

    schema = from_arrow_schema(arrow_schema, prefer_timestamp_ntz=True)
    return spark.createDataFrame(payloads, "payload binary").mapInArrow(unpack, schema)
