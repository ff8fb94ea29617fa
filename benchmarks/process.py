"""Whole spark-submit processes that write itemsets and rules."""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from pyspark.sql import SparkSession

from benchmarks.comparison import SPARK_SETTINGS, Measurement, digest
from benchmarks.workloads import Workload

SPARKARM_JOB: list[Path | str] = [
    Path(__file__).parents[1] / "jobs" / "mine_rules.py",
    "--max-consequent=1",
]
MLLIB_JOB: list[Path | str] = [Path(__file__).with_name("mllib_job.py")]


def measure(
    job: Sequence[Path | str],
    spark: SparkSession,
    input: Path,
    workload: Workload,
    repeats: int,
    empty_cache: bool = True,
) -> Measurement:
    """With `empty_cache`, each process has to compile the kernels, as a fresh executor does."""
    command = ["spark-submit", "--master", "local[*]"]
    for setting in SPARK_SETTINGS.items():
        command += ["--conf", "=".join(setting)]
    command += [*map(str, job), str(input), f"--min-support={workload.min_support}"]
    command += [f"--min-confidence={workload.min_confidence}"]

    times = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            environment = os.environ | ({"NUMBA_CACHE_DIR": folder} if empty_cache else {})
            start = time.perf_counter()
            subprocess.run(
                [*command, f"--output={folder}/out"],
                env=environment,
                check=True,
                capture_output=True,
            )
            times.append(time.perf_counter() - start)
            digests = [
                digest(spark.read.parquet(f"{folder}/out/{t}")) for t in ("itemsets", "rules")
            ]
    return Measurement(median(times), digests)
