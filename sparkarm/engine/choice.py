"""The input decides the engine. pyspark is loaded only once Spark is chosen."""

from importlib.util import find_spec
from typing import Any

from sparkarm.engine.changes import unchanged
from sparkarm.engine.containers import unwrap
from sparkarm.engine.interface import Engine, Frame
from sparkarm.engine.local.engine import LocalEngine
from sparkarm.errors import InputError, OptionError, SparkArmError
from sparkarm.failures import explained

INSTALL_SPARK = 'pip install ".[spark]" in a clone of sparkarm, or pip install pyspark'


def has_spark() -> bool:
    return find_spec("pyspark") is not None


def require_spark(why: str) -> None:
    if not has_spark():
        raise SparkArmError(
            f"{why} needs Spark, which is not installed. It comes with the extra sparkarm[spark], "
            f"and needs Java 17 or later: {INSTALL_SPARK}"
        )


def engine_of(spark: Any) -> Engine:
    """Without a session, this process."""
    if spark is None:
        return LocalEngine()
    if not hasattr(type(spark), "createDataFrame"):
        raise OptionError(f"spark takes a SparkSession, not a {type(spark).__name__}.")
    from sparkarm.engine.spark.engine import SparkEngine

    return SparkEngine(spark)


def is_spark_frame(value: Any) -> bool:
    """Spark 3.5 has no common base class for classic and Connect frames."""
    return hasattr(type(value), "mapInArrow")


@explained()  # Spark Connect already looks for the files
def frame_of(
    value: Any, function: str, allows_stream: bool = False, column: str | None = None
) -> Frame:
    """What a user gave to `function`. Lists and a Series become the one `column` of a frame."""
    if isinstance(value, Frame):
        return value
    if held := unwrap(value, column or "items"):
        return LocalEngine(held.container).frame(held.table, held.provenance)
    if not is_spark_frame(value):
        kind = f"{type(value).__module__}.{type(value).__name__}"
        raise InputError(
            f"{function}() takes a Spark, pandas, Polars or Arrow frame, or lists of items, not a "
            f"{kind}. Use sparkarm.read_baskets() for a file."
        )
    from sparkarm.engine.spark.engine import SparkEngine

    frame = SparkEngine(value.sparkSession).adopt(value)
    if not allows_stream and frame.is_stream:
        raise InputError(f"{function}() needs all baskets at once, and this DataFrame is a stream.")
    return frame


def moved(frame: Frame, engine: Engine) -> Frame:
    """For rules and lookup tables, which go to the engine of the baskets."""
    own = frame.engine
    is_there = own.identity == engine.identity and own.container == engine.container
    return frame if is_there else engine.frame(frame.collect())


def for_user(frame: Frame) -> Any:
    """A Spark frame stays lazy. One in memory is computed now."""
    if frame.engine.is_lazy:
        return frame.native
    with explained(), unchanged(frame):
        return frame.native
