"""Time sparkarm and MLlib side by side, check that they agree, and print a Markdown table."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from pyspark.sql import SparkSession

from benchmarks import process, warm
from benchmarks.comparison import Measurement, agree, start_spark
from benchmarks.workloads import WORKLOADS, Workload, prepare


def main() -> None:
    kinds = list(dict.fromkeys(workload.kind for workload in WORKLOADS))
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data: see docs/data.md")
    parser.add_argument("--kinds", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if not (arguments.data / "fimi").is_dir():
        parser.error(f"{arguments.data} has no folder fimi: see docs/data.md")

    spark = start_spark()
    print("| kind | data | min_support | min_confidence | rows | MLlib | sparkarm | ratio |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    sparse_ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        for workload in (each for each in WORKLOADS if each.kind in arguments.kinds):
            path = prepare(workload.data, arguments.data, Path(scratch))
            ours, theirs = measure_both(spark, path, workload, arguments.repeats)
            if not agree(ours, theirs):
                sys.exit(f"The results differ on {workload}: {ours.digests} and {theirs.digests}")
            print_row(workload, ours, theirs)
            if workload.kind == "sparse":
                sparse_ratios.append(theirs.seconds / ours.seconds)
    print("\nAll results agree.")
    if sparse_ratios:
        print(f"Geometric mean of the sparse rows: {geometric_mean(sparse_ratios):.1f}x")


def measure_both(
    spark: SparkSession, path: Path, workload: Workload, repeats: int
) -> list[Measurement]:
    if workload.kind == "process":
        jobs = process.SPARKARM_JOB, process.MLLIB_JOB
        return [process.measure(job, spark, path, workload, repeats) for job in jobs]
    baskets = spark.read.parquet(str(path))
    miners = warm.with_sparkarm, warm.with_mllib
    return [warm.measure(miner, baskets, workload, repeats) for miner in miners]


def print_row(workload: Workload, ours: Measurement, theirs: Measurement) -> None:
    cells = [
        workload.kind,
        workload.data,
        workload.min_support,
        workload.min_confidence or "",
        f"{ours.digests[-1].n_rows:,}",
        f"{theirs.seconds:.2f} s",
        f"{ours.seconds:.2f} s",
        f"{theirs.seconds / ours.seconds:.1f}x",
    ]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
