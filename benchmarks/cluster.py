"""Two executor processes with 2 GB each, and the memory that they and their workers take."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

import psutil
import pyspark
from pyspark.sql import SparkSession

from benchmarks.stages import logging_to

ROLES = {"worker": "pyspark.daemon", "executor": "ExecutorBackend"}  # by their command lines


def start_cluster(events: Path) -> SparkSession:
    home = Path(pyspark.__file__).parent
    [scala] = home.glob("jars/scala-library-*.jar")
    os.environ["SPARK_HOME"], os.environ["PYSPARK_PYTHON"] = str(home), sys.executable
    os.environ["SPARK_SCALA_VERSION"] = scala.name.split("-")[2].rsplit(".", 2)[0]
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.executor.memory": "2g",
        "spark.log.level": "ERROR",
        "spark.python.unix.domain.socket.enabled": "true",  # as in conf/spark-defaults.conf
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    builder = SparkSession.builder.master("local-cluster[2,1,2048]")
    return builder.config(map={**settings, **logging_to(events)}).getOrCreate()


@contextmanager
def peak_memory() -> Iterator[Counter[str]]:
    """The most resident bytes of any Python worker, and of any executor."""
    peaks: Counter[str] = Counter()
    done, driver = Event(), psutil.Process()

    def watch() -> None:
        while not done.wait(0.1):
            for process in driver.children(recursive=True):
                with suppress(psutil.Error):
                    command = " ".join(process.cmdline())
                    for role, mark in ROLES.items():
                        if mark in command:
                            peaks[role] = max(peaks[role], process.memory_info().rss)

    Thread(target=watch, daemon=True).start()
    try:
        yield peaks
    finally:
        done.set()
