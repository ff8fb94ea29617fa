"""Mine generated data at two sizes on two 2 GB executors, and print times, memory and stages."""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from pyspark.sql import SparkSession

import sparkarm
from benchmarks.cluster import ROLES, peak_memory, start_cluster
from benchmarks.generate import generate
from benchmarks.stages import read_stages
from benchmarks.tables import print_header, print_row


class Run(NamedTuple):
    kind: str
    n_baskets: int
    min_support: float
    min_confidence: float
    num_groups: int | None = None


class Outcome(NamedTuple):
    counts: list[int]  # of itemsets and rules
    start: float
    end: float
    peaks: Counter[str]


JOBS = {
    "sparse": [Run("sparse", n, 0.0002, 0.5) for n in (2_000_000, 20_000_000)],
    "log": [Run("log", n, 0.0002, 0.1) for n in (500_000, 5_000_000)],
    "rules": [Run("dense", 100_000, support, 0.7) for support in (0.155, 0.13)],
    "groups": [Run("sparse", 20_000_000, 0.0002, 0.5, n) for n in (16, 256)],
}
# Each has its rules counted in the baskets. The store and the target are made up from the items.
_COUNTED: dict[str, dict[str, Any]] = {
    "evaluate": {},
    "simpson": {"simpson": "store"},
    "closed": {"kind": "closed"},
    "maximal": {"kind": "maximal"},
    "consequent": {"consequent": 100},
}
_ALL_JOBS = [*JOBS, "counting"]
_WARM_UP = Run("sparse", 500_000, 0.001, 0.5)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=_ALL_JOBS, default=_ALL_JOBS)
    names = parser.parse_args().jobs
    with tempfile.TemporaryDirectory() as events:
        spark = start_cluster(Path(events))
        _measure(spark, _WARM_UP)
        outcomes = {
            name: [_measure(spark, run) for run in JOBS[name]] for name in names if name in JOBS
        }
        if "counting" in names:
            _print_counting(spark)
        spark.stop()
        _print_runs(outcomes)
        _print_stages(outcomes.get("groups", []), Path(events))


def _print_runs(outcomes: dict[str, list[Outcome]]) -> None:
    print_header("job", "baskets", "itemsets", "rules", "time", "growth", *ROLES)
    for name, (smaller, larger) in outcomes.items():
        for run, outcome in zip(JOBS[name], (smaller, larger), strict=True):
            seconds = outcome.end - outcome.start
            growth = f"{seconds / (smaller.end - smaller.start):.1f}x" * (outcome is larger)
            peaks = [f"{outcome.peaks[role] >> 20:,} MB" for role in ROLES]
            print_row(name, run.n_baskets, *outcome.counts, f"{seconds:.1f} s", growth, *peaks)


def _print_counting(spark: SparkSession) -> None:
    """From a model whose itemsets are mined, until its rules are written as Parquet."""
    print_header("job", "baskets", "rules", "time", *ROLES)
    for n_baskets in (2_000_000, 20_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            baskets = spark.read.parquet(str(generate("sparse", n_baskets, Path(scratch, "in"))))
            baskets = baskets.selectExpr("items", "pmod(hash(items), 10) AS store")
            for name, options in _COUNTED.items():
                model = sparkarm.mine(baskets, min_support=0.0002, **options)
                with peak_memory() as peaks:
                    start = time.time()
                    rules = model.evaluate(baskets) if name == "evaluate" else model.rules
                    rules.write.parquet(f"{scratch}/{name}")
                    seconds = time.time() - start
                sizes = [f"{peaks[role] >> 20:,} MB" for role in ROLES]
                print_row(name, n_baskets, model.n_rules, f"{seconds:.1f} s", *sizes)
                model.unpersist()


def _print_stages(outcomes: list[Outcome], events: Path) -> None:
    for run, outcome in zip(JOBS["groups"], outcomes, strict=False):
        print_header(f"{run.num_groups} groups: tasks", "all together", "longest", "shuffled")
        for seconds, n_bytes in read_stages(events, outcome.start, outcome.end):
            times = f"{sum(seconds):.1f} s", f"{max(seconds):.1f} s"
            print_row(len(seconds), *times, f"{n_bytes >> 20:,} MB")


def _measure(spark: SparkSession, run: Run) -> Outcome:
    """From the call of `mine` until itemsets and rules are written as Parquet."""
    with tempfile.TemporaryDirectory() as scratch:
        baskets = spark.read.parquet(str(generate(run.kind, run.n_baskets, Path(scratch, "in"))))
        outputs = f"{scratch}/itemsets", f"{scratch}/rules"
        with peak_memory() as peaks:
            start = time.time()
            model = sparkarm.mine(
                baskets,
                min_support=run.min_support,
                min_confidence=run.min_confidence,
                num_groups=run.num_groups,
            )
            for frame, output in zip((model.itemsets, model.rules), outputs, strict=True):
                frame.write.parquet(output)
            end = time.time()
        model.unpersist()
        counts = [spark.read.parquet(output).count() for output in outputs]
        return Outcome(counts, start, end, peaks)


if __name__ == "__main__":
    main()
