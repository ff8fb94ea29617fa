"""Mine generated data at two sizes on two 2 GB executors, and print times and peak memory."""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

import psutil
import pyspark
from pyspark.sql import SparkSession

import sparkarm
from benchmarks.generate import generate


class Run(NamedTuple):
    kind: str
    n_baskets: int
    min_support: float
    min_confidence: float


JOBS = {
    "sparse": [Run("sparse", n, 0.0002, 0.5) for n in (2_000_000, 20_000_000)],
    "log": [Run("log", n, 0.0002, 0.1) for n in (500_000, 5_000_000)],
    "rules": [Run("dense", 100_000, support, 0.7) for support in (0.155, 0.13)],
}
_WARM_UP = Run("sparse", 500_000, 0.001, 0.5)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    names = parser.parse_args().jobs
    spark = _start_cluster()
    _measure(spark, _WARM_UP)
    print("| job | baskets | itemsets | rules | time | growth | worker | executor | driver |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
    for name in names:
        times = []
        for run in JOBS[name]:
            counts, seconds, peaks = _measure(spark, run)
            times.append(seconds)
            cells = [f"{count:,}" for count in (run.n_baskets, *counts)]
            cells += [f"{seconds:.1f} s", f"{seconds / times[0]:.1f}x" if len(times) > 1 else ""]
            cells += [f"{peaks[role] >> 20:,} MB" for role in ("worker", "executor", "driver")]
            print(f"| {name} |", " | ".join(cells), "|", flush=True)
    spark.stop()


def _start_cluster() -> SparkSession:
    home = Path(pyspark.__file__).parent
    [scala] = home.glob("jars/scala-library-*.jar")
    os.environ["SPARK_HOME"], os.environ["PYSPARK_PYTHON"] = str(home), sys.executable
    os.environ["SPARK_SCALA_VERSION"] = scala.name.split("-")[2].rsplit(".", 2)[0]
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.executor.memory": "2g",
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    builder = SparkSession.builder.master("local-cluster[2,1,2048]")
    return builder.config(map={**settings}).getOrCreate()


def _measure(spark: SparkSession, run: Run) -> tuple[list[int], float, Counter[str]]:
    """From the call of `mine` until itemsets and rules are written as Parquet."""
    with tempfile.TemporaryDirectory() as scratch:
        baskets = spark.read.parquet(str(generate(run.kind, run.n_baskets, Path(scratch, "in"))))
        outputs = f"{scratch}/itemsets", f"{scratch}/rules"
        with _peak_memory() as peaks:
            start = time.perf_counter()
            model = sparkarm.mine(
                baskets, min_support=run.min_support, min_confidence=run.min_confidence
            )
            for frame, output in zip((model.itemsets, model.rules), outputs, strict=True):
                frame.write.parquet(output)
            seconds = time.perf_counter() - start
        model.unpersist()
        return [spark.read.parquet(output).count() for output in outputs], seconds, peaks


@contextmanager
def _peak_memory() -> Iterator[Counter[str]]:
    """The most resident bytes of any Python worker, any executor, and the driver's Python."""
    peaks: Counter[str] = Counter()
    done, driver = Event(), psutil.Process()

    def watch() -> None:
        while not done.wait(0.1):
            peaks["driver"] = max(peaks["driver"], driver.memory_info().rss)
            for process in driver.children(recursive=True):
                with suppress(psutil.Error):
                    command = " ".join(process.cmdline())
                    for role, mark in ("worker", "pyspark.daemon"), ("executor", "ExecutorBackend"):
                        if mark in command:
                            peaks[role] = max(peaks[role], process.memory_info().rss)

    Thread(target=watch, daemon=True).start()
    try:
        yield peaks
    finally:
        done.set()


if __name__ == "__main__":
    main()
