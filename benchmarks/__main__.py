"""Time sparkarm and MLlib side by side, check that they agree, and print a Markdown table."""

import sys
from pathlib import Path
from statistics import geometric_mean

from pyspark.sql import SparkSession

from benchmarks import process, warm
from benchmarks.comparison import Measurement, agree, start_spark
from benchmarks.floor import measure_floor
from benchmarks.tables import print_header, print_row
from benchmarks.workloads import Workload, chosen_workloads, parser_for

_KINDS = ["sparse", "dense", "rules", "large", "process", "held-out"]


def main() -> None:
    arguments = parser_for("benchmarks", __doc__, _KINDS).parse_args()
    spark = start_spark()
    warm.warm_up(spark)
    figures = "support", "confidence", "rows", "MLlib", "sparkarm", "ratio", "floor", "of it"
    print_header("kind", "data", *figures, n_texts=2)
    sparse_ratios, notes = [], ["All results agree."]
    for workload, path in chosen_workloads(arguments):
        if workload.kind == "process":
            jobs, run = (process.SPARKARM_JOB, process.MLLIB_JOB), (spark, path, workload)
            ours, theirs = (process.measure(job, *run, arguments.repeats) for job in jobs)
            cached = process.measure(jobs[0], *run, arguments.repeats, empty_cache=False)
            notes.append(f"With a full Numba cache the process takes {cached.seconds:.2f} s.")
            floor = None
        else:
            ours, floor, theirs = measure_warm(spark, path, workload, arguments.repeats)
        if not agree(ours, theirs):
            sys.exit(f"The results differ on {workload}: {ours.digests} and {theirs.digests}")
        print_comparison(workload, ours, theirs, floor)
        if workload.kind == "sparse":
            sparse_ratios.append(theirs.seconds / ours.seconds)
    if sparse_ratios:
        notes.append(f"Geometric mean of the sparse rows: {geometric_mean(sparse_ratios):.1f}x")
    print("", *notes, sep="\n")


def measure_warm(
    spark: SparkSession, path: Path, workload: Workload, repeats: int
) -> tuple[Measurement, float, Measurement]:
    baskets = spark.read.parquet(str(path))
    ours = warm.measure(warm.with_sparkarm, baskets, workload, repeats)
    floor = measure_floor(baskets, warm.with_sparkarm(baskets, workload), repeats)
    return ours, floor, warm.measure(warm.with_mllib, baskets, workload, repeats)


def print_comparison(
    workload: Workload, ours: Measurement, theirs: Measurement, floor: float | None
) -> None:
    print_row(
        workload.kind,
        workload.data,
        workload.min_support,
        workload.min_confidence or "",
        ours.digests[-1].n_rows,
        f"{theirs.seconds:.2f} s",
        f"{ours.seconds:.2f} s",
        f"{theirs.seconds / ours.seconds:.1f}x",
        *((f"{floor:.2f} s", f"{ours.seconds / floor:.2f}") if floor else ("", "")),
    )


if __name__ == "__main__":
    main()
