"""The Spark session of a command."""

import logging
import os
import signal
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from threading import Thread

from pyspark.sql import SparkSession

from sparkarm.engine.spark.log import stderr_to
from sparkarm.engine.spark.workers import start_workers
from sparkarm.errors import OutputError, SparkArmError
from sparkarm.failures import root_cause
from sparkarm.options import OutputOptions, ReadOptions, SessionOptions

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# Java would spend a short job on optimising Spark's planner. Loops over rows still get that hot.
_OPTIMISE_LATER = (
    "-XX:Tier4InvocationThreshold=100000 -XX:Tier4MinInvocationThreshold=20000 "
    "-XX:Tier4CompileThreshold=300000 -XX:Tier4BackEdgeThreshold=400000"
)


@contextmanager
def spark_session(
    options: SessionOptions, wanted: OutputOptions | None, read: ReadOptions | None
) -> Iterator[SparkSession]:
    """The session that the host has or spark-submit set up, as it is. Failing that, a new one."""
    if not options.verbose:
        _silence_pyspark()
    if hosted := SparkSession.getActiveSession():
        yield hosted
        return
    was_submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    reads_table = read is not None and read.format == "table"
    writes_tables = wanted is not None and wanted.output_format == "table"
    # Spark's own catalog forgets its tables when it stops. Hive's keeps them in ./metastore_db.
    needs_hive = reads_table or writes_tables or Path("metastore_db").is_dir()
    spark = SparkSession.builder.getOrCreate() if was_submitted else _start(options, needs_hive)
    # PySpark's own handler calls into the JVM in the middle of a call, and fails with a traceback.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if was_submitted and writes_tables:
            _require_lasting_catalog(spark)
        if read and _is_local(spark.sparkContext.master if was_submitted else options.master):
            Thread(target=start_workers, args=[spark], daemon=True).start()
        yield spark
    finally:
        with suppress(Exception):  # a JVM that has died must not hide why
            spark.stop()


def _silence_pyspark() -> None:
    """PySpark warns of library versions, and logs each failure with its stack trace."""
    warnings.filterwarnings("ignore", module="pyspark")
    logging.getLogger().addHandler(logging.NullHandler())
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        logging.getLogger(name).disabled = True


def _require_lasting_catalog(spark: SparkSession) -> None:
    is_in_memory = spark.conf.get("spark.sql.catalogImplementation") == "in-memory"
    if is_in_memory and not any(
        key.startswith("spark.sql.catalog.") for key, _ in spark.sparkContext.getConf().getAll()
    ):
        raise OutputError(
            "This session's catalog is in memory, so tables would be lost when the job ends. "
            "Submit it with --conf spark.sql.catalogImplementation=hive, or with another catalog."
        )


def _start(options: SessionOptions, needs_hive: bool) -> SparkSession:
    # The environment is the weakest source of settings, so spark-defaults.conf still wins.
    os.environ.setdefault("SPARK_DRIVER_MEMORY", f"{_heap_megabytes()}m")
    # An environment that is not activated may hold the only Java.
    os.environ["PATH"] = os.pathsep.join(
        [str(Path(sys.executable).parent), os.environ.get("PATH", "")]
    )
    builder = SparkSession.builder.appName("sparkarm").config("spark.ui.showConsoleProgress", False)
    if needs_hive and "SPARK_REMOTE" not in os.environ:
        builder = builder.enableHiveSupport()
    if options.master:
        builder = builder.master(options.master)
    if _is_local(options.master):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder = builder.config("spark.ui.enabled", False)
        builder = builder.config("spark.driver.defaultJavaOptions", _OPTIMISE_LATER)
        builder = builder.config("spark.sql.shuffle.partitions", 8 * (os.cpu_count() or 1))
        # Linux's loopback TCP can stall for good while large batches go both ways.
        builder = builder.config("spark.python.unix.domain.socket.enabled", sys.platform == "linux")

    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            with nullcontext() if options.verbose else stderr_to(log.fileno()):
                return builder.getOrCreate()
        except Exception as error:
            log.seek(0)
            raise SparkArmError(_why_not_started(error, log.read())) from error


def _is_local(master: str | None) -> bool:
    if master:
        return master.startswith("local")
    return not {"SPARK_REMOTE", "SPARK_CONF_DIR", "SPARK_HOME"}.intersection(os.environ)


def _why_not_started(error: Exception, log: str) -> str:
    if "JAVA_GATEWAY_EXITED" not in str(error):
        return f"Spark did not start: {root_cause(error)}"
    said = f" It said: {root_cause(Exception(log))}" if log.strip() else ""
    return f"Spark did not start. It needs Java 17 or later, on the PATH or at JAVA_HOME.{said}"


def _heap_megabytes() -> int:
    """Half the memory; the Python workers live in the other half."""
    limits = []
    with suppress(AttributeError):  # not on Windows
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text()))
    return max(512, min(limits, default=8 << 30) // 2 >> 20)
