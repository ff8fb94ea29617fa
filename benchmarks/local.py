"""Time whole processes from a file to written rules, without Spark, and print Markdown tables."""

import compileall
import gzip
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks import generate
from benchmarks.tables import print_header, print_row
from benchmarks.workloads import parser_for

MIN_CONFIDENCE = 0.5
_PEER_JOBS = Path(__file__).with_name("peer_jobs.py")
_LIBRARY_JOB = """
import sys, sparkarm
file, output, support, confidence, *columns = sys.argv[1:]
baskets = sparkarm.read_baskets(file, **dict(zip(["basket", "item"], columns)))
sparkarm.mine(baskets, min_support=float(support), min_confidence=float(confidence)).save(output)
"""


class Job(NamedTuple):
    file: Path
    min_support: float
    columns: Sequence[str] = ()
    peers: Sequence[str] = ("mlxtend", "rusket", "pyfim")

    def command(self, runner: str, output: Path) -> list[str]:
        given = [self.file, output, self.min_support, MIN_CONFIDENCE, *self.columns]
        if runner == "library":
            return [sys.executable, "-c", _LIBRARY_JOB, *map(str, given)]
        if runner != "command":
            return [sys.executable, str(_PEER_JOBS), runner, *map(str, given)]
        flags = ["--output", "--min-support", "--min-confidence", "--basket", "--item"]
        options = (f"{flag}={value}" for flag, value in zip(flags, given[1:], strict=False))
        return [str(Path(sys.executable).with_name("sparkarm")), "mine", str(self.file), *options]


class Run(NamedTuple):
    seconds: float
    peak_bytes: int


def main() -> None:
    names = ["groceries", "retail", "10-million", "shuffled", "100-million", "first-run"]
    arguments = parser_for(__spec__.name, __doc__, names).parse_args()
    compileall.compile_dir(Path(__file__).parents[1] / "sparkarm", quiet=1)  # as installing does
    runners = ["command", "library", *Job._field_defaults["peers"]]
    print_header("input", "rules", *runners, "peak memory of the command")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.kinds:
            job = prepare(name, arguments.data, Path(folder))
            runs, n_rules = _compare(job, arguments.repeats, is_first=name == "first-run")
            seconds = {runner: median(run.seconds for run in each) for runner, each in runs.items()}
            cells = [
                f"{seconds[runner]:.2f} s ({seconds[runner] / seconds['command']:.1f}x)"
                if runner in seconds
                else ""
                for runner in runners
            ]
            peak = max(run.peak_bytes for run in runs["command"])
            print_row(name, n_rules, *cells, f"{peak >> 20:,} MB")


def prepare(name: str, data: Path, folder: Path) -> Job:
    if name in ("groceries", "first-run"):
        job = Job(data / "baskets/groceries.csv", 0.001)
        return job._replace(peers=()) if name == "first-run" else job
    file = folder / f"{name}.csv"
    if name == "retail":
        file.write_bytes(gzip.decompress((data / "baskets/online_retail.csv.gz").read_bytes()))
        return Job(file, 0.01, ["InvoiceNo", "StockCode"])
    is_large = name == "100-million"
    write_sales(file, 10_000_000 if is_large else 1_000_000, shuffles=name == "shuffled")
    return Job(file, 0.0005, ["invoice", "item"], () if is_large else ["rusket", "pyfim"])


def write_sales(file: Path, n_baskets: int, shuffles: bool) -> None:
    """A row for each item. Unless they are shuffled, those of a basket are side by side."""
    step = n_baskets if shuffles else generate.BASKETS_IN_A_FILE
    with file.open("wb") as sink:
        sink.write(b"invoice,item,quantity,price\n")
        for first in range(0, n_baskets, step):
            dice = np.random.default_rng([0, first])
            baskets = generate.sparse(dice, first, step)
            products, n_rows = baskets.values.cast(pa.string()), len(baskets.values)
            columns = [
                pc.add(pc.list_parent_indices(baskets), 500_000 + first),
                pc.binary_join_element_wise("product", products, " "),
                dice.integers(1, 12, n_rows),
                dice.integers(1, 2000, n_rows) / 100,
            ]
            rows = pa.table(columns, list("abcd"))
            plain = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
            pyarrow.csv.write_csv(
                rows.take(dice.permutation(n_rows)) if shuffles else rows, sink, plain
            )


def _compare(job: Job, repeats: int, is_first: bool) -> tuple[dict[str, list[Run]], int]:
    """The runners take turns, after a round that fills the caches and checks the rules."""
    runs: dict[str, list[Run]] = {runner: [] for runner in ("command", "library", *job.peers)}
    found = {}
    for turn in range(repeats + 1):
        for runner, earlier in runs.items():
            with tempfile.TemporaryDirectory() as folder:
                output = Path(folder, "out")
                run = measure(job.command(runner, output), folder if is_first else None)
                if turn:
                    earlier.append(run)
                else:
                    found[runner] = pq.read_table(output / "rules" if output.is_dir() else output)
    for runner, rules in found.items():
        if _as_set(rules, runner) != _as_set(found["command"], runner):
            sys.exit(f"The rules of {runner} differ on {job.file.name}")
    return runs, len(found["command"])


def measure(command: list[str], empty_cache: str | None = None) -> Run:
    environment = os.environ | ({"NUMBA_CACHE_DIR": empty_cache} if empty_cache else {})
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            shutil.copyfileobj(log, sys.stderr.buffer)
            sys.exit(f"This failed: {command}")
    return Run(seconds, usage.ru_maxrss << 10)


def _as_set(rules: pa.Table, runner: str) -> set[tuple[object, ...]]:
    """Without the rules right at the threshold, which the peers decide by rounded supports."""
    columns = (
        rules[name].to_pylist() for name in ("antecedent", "consequent", "confidence", "lift")
    )
    return {
        (frozenset(left), frozenset(right), np.float16(lift + 1e-6))
        for left, right, confidence, lift in zip(*columns, strict=True)
        if confidence > MIN_CONFIDENCE + 1e-9 and (runner != "pyfim" or len(right) == 1)
    }


if __name__ == "__main__":
    main()
