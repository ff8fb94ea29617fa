"""Which engine a command runs on."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sparkarm import stages
from sparkarm.cli.progress import showing_stages
from sparkarm.engine.choice import engine_of, has_spark, require_spark
from sparkarm.engine.interface import Engine
from sparkarm.engine.local.listing import Listing
from sparkarm.engine.local.source import may_be_a_table
from sparkarm.engine.local.storage import is_remote, path_of
from sparkarm.errors import OptionError
from sparkarm.failures import explained
from sparkarm.options import OutputOptions, ReadOptions, SessionOptions
from sparkarm.options.addresses import without_password

# With one of these, a name that no file has here may be known to Spark.
_SPARK_ELSEWHERE = {"SPARK_REMOTE", "HADOOP_CONF_DIR", "SPARK_CONF_DIR", "YARN_CONF_DIR"}


@contextmanager
def running(
    options: SessionOptions,
    inputs: Sequence[str],
    wanted: OutputOptions,
    read: ReadOptions | None = None,
    given: Mapping[str, Any] = {},
) -> Iterator[Engine]:
    """`given` may name further inputs, such as a taxonomy."""
    if options.engine == "local" and options.master:
        raise OptionError("`master` is for Spark, and `engine` local runs without it.")
    cause = "`engine` spark" if options.engine == "spark" else None
    if options.engine == "auto":
        cause = _needs_spark(options, inputs, wanted, read, given)
    with showing_stages(), stages.timed():
        if not cause:
            with explained():
                yield engine_of(None)
            return
        require_spark(cause)
        from sparkarm.engine.spark.session import spark_session

        stages.begin("start", "Starting Spark")
        with spark_session(options, wanted, read) as spark, explained():
            yield engine_of(spark)


def _needs_spark(
    options: SessionOptions,
    inputs: Sequence[str],
    wanted: OutputOptions,
    read: ReadOptions | None,
    given: Mapping[str, Any],
) -> str | None:
    """What does, as the subject of a sentence."""
    if options.master or "PYSPARK_GATEWAY_PORT" in os.environ:  # which spark-submit sets
        return "`master`"
    if wanted.output_format == "table" or (read and read.format in ("table", "delta")):
        return "A table"
    lookups = [given.get(name) for name in ("taxonomy", "edges_from")]
    is_elsewhere = not _SPARK_ELSEWHERE.isdisjoint(os.environ)
    if "." in str(given.get("labels")) or is_elsewhere or Path("metastore_db").is_dir():
        lookups.append(given.get("labels"))  # without a catalog, a plain name is a column's
    places = [*inputs, *(place for place in lookups if isinstance(place, str))]
    if remote := [place for place in (*places, wanted.output or "") if is_remote(place)]:
        return without_password(remote[0])
    for place in places:
        listing = Listing.of(path_of(place))
        if listing.is_delta_table:
            return f"The Delta table {place}"
        if not listing.roots and (is_elsewhere or may_be_a_table(place)) and has_spark():
            return place
    return None
