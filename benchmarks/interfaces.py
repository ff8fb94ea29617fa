"""Time each feature from file to output: in the library, by the command and by spark-submit."""

import argparse
import gc
import subprocess
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

import sparkarm
from benchmarks import access_log, generate
from benchmarks.comparison import median_time, start_spark
from benchmarks.tables import print_header, print_row

PROJECT = Path(__file__).parents[1]
SIZES = {"small": 10_000, "medium": 1_000_000, "large": 10_000_000}  # rows, or lines of a log
_SEED = 8  # which nothing was tuned on
_SALES: dict[str, Any] = {"basket": "receipt", "item": "product"}
_THRESHOLDS: dict[str, Any] = {"min_support": 0.0005, "min_count": 3, "min_confidence": 0.3}
_JOBS = {"mine": "mine_rules.py", "sequences": "mine_sequences.py"}


class Feature(NamedTuple):
    command: str
    options: dict[str, Any]
    reading: Mapping[str, Any] = {}


FEATURES = {
    "mine": Feature("mine", {}),
    "eclat": Feature("mine", {"algorithm": "eclat"}),
    "apriori": Feature("mine", {"algorithm": "apriori"}),
    "closed, significant": Feature("mine", {"kind": "closed", "alpha": 0.05}),
    "by store": Feature("mine", {"by": "store"}),
    "simpson": Feature("mine", {"simpson": "store"}),
    "top k": Feature("mine", {"top_k": 1000}),
    "taxonomy": Feature("mine", {"levels": "shelf", "max_length": 2}),
    "where, labels": Feature(
        "mine", {}, {"where": "store > 0", "labels": "upper(product) AS name"}
    ),
    "evaluate": Feature("evaluate", {}),
    "sequences": Feature("sequences", {"max_gap": 1}),
    "profile": Feature("profile", {"max_length": 2}),
    "recommend": Feature("recommend", {}),
    "report": Feature("report", {}),
}


class Files(NamedTuple):
    sales: Path
    log: Path
    model: Path
    products: Path

    @staticmethod
    def generated(spark: Any, n_rows: int, folder: Path) -> "Files":
        files = Files(
            folder / "sales.csv", folder / "log", folder / "model", folder / "products.csv"
        )
        access_log.generate(n_rows, files.log, _SEED)
        baskets = generate.sparse(np.random.default_rng(_SEED), 0, n_rows // 10)
        receipts, numbers = pc.list_parent_indices(baskets).to_numpy(), baskets.values
        products = pc.binary_join_element_wise("product", numbers.cast(pa.string()), " ")
        sales = pa.table({"receipt": receipts, "store": receipts % 10, "product": products})
        pyarrow.csv.write_csv(sales, files.sales, pyarrow.csv.WriteOptions(quoting_style="none"))
        shelves = (f"product {number},{number % 500}\n" for number in range(20_000))
        files.products.write_text("".join(["product,shelf\n", *shelves]))
        sparkarm.mine(files.baskets(spark), **_THRESHOLDS).save(files.model)
        return files

    def baskets(self, spark: Any, **options: Any) -> Any:
        return sparkarm.read_baskets(spark, self.sales, **options, **_SALES)

    def options_of(self, feature: Feature) -> dict[str, Any]:
        return feature.options | (
            {"taxonomy": self.products} if "levels" in feature.options else {}
        )


def in_the_library(spark: Any, feature: Feature, files: Files, out: Path) -> None:
    command, options = feature.command, files.options_of(feature)
    if command == "mine":
        baskets = files.baskets(
            spark, keep=options.get("by", options.get("simpson")), **feature.reading
        )
        sparkarm.mine(baskets, **_THRESHOLDS, **options).save(out)
    elif command == "sequences":
        visits = sparkarm.read_sequences(spark, files.log)
        sparkarm.mine_sequences(visits, **_THRESHOLDS, **options).save(out)
    elif command == "profile":
        sparkarm.profile(files.baskets(spark), **options)
    elif command in ("recommend", "evaluate"):
        rows = getattr(sparkarm.load(spark, files.model), command)(files.baskets(spark))
        rows.write.parquet(str(out)) if spark else rows.to_parquet(out)
    else:
        sparkarm.write_report(sparkarm.load(spark, files.model), out)


def as_a_process(start: list[Any], feature: Feature, files: Files, out: Path) -> None:
    ways: dict[str, tuple[list[Path], dict[str, Any]]] = {
        "mine": ([files.sales], _SALES | _THRESHOLDS | {"output": out}),
        "sequences": ([files.log], _THRESHOLDS | {"output": out}),
        "profile": ([files.sales], _SALES),
        "recommend": ([files.model, files.sales], _SALES | {"output": out}),
        "report": ([files.model], {"report": out}),
    }
    arguments, options = ways[feature.command]
    given = {**options, **files.options_of(feature), **feature.reading}
    flags = (f"--{name.replace('_', '-')}={value}" for name, value in given.items())
    subprocess.run([*start, *arguments, *flags], check=True, capture_output=True)


def _timed(spark: Any, run: Callable[[Path], None]) -> float:
    with TemporaryDirectory() as scratch:
        return median_time(
            lambda: run(Path(scratch, "out")), 1, spark.catalog.clearCache if spark else gc.collect
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.interfaces", description=__doc__)
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--library-only", action="store_true")
    parser.add_argument("--engine", choices=["local", "spark"], default="spark")
    arguments = parser.parse_args()
    spark = start_spark() if arguments.engine == "spark" else None
    submit = ["spark-submit", "--properties-file", PROJECT / "conf/spark-defaults.conf"]
    doors = ["command", "spark-submit"] if spark else ["command"]
    ends = [f"{door}, {size}" for door in doors for size in ("small", "large")]
    with TemporaryDirectory() as scratch:
        inputs = [Files.generated(spark, n, Path(scratch, size)) for size, n in SIZES.items()]
        print_header("feature", *(f"library, {size}" for size in SIZES), "growth", *ends)
        for name in arguments.features:
            feature = FEATURES[name]
            runs = (
                partial(in_the_library, spark, feature, files) for files in (inputs[0], *inputs)
            )
            _, *times = (_timed(spark, run) for run in runs)
            cells = [*(f"{seconds:.2f} s" for seconds in times), f"{times[2] / times[1]:.1f}x"]
            starts: list[list[Any]] = [
                ["sparkarm", feature.command, f"--engine={arguments.engine}"]
            ]
            if spark and feature.command in _JOBS:
                starts.append([*submit, PROJECT / "jobs" / _JOBS[feature.command]])
            for start in [] if arguments.library_only or feature.command == "evaluate" else starts:
                runs = (partial(as_a_process, start, feature, files) for files in inputs[::2])
                cells += (f"{_timed(spark, run):.1f} s" for run in runs)
            print_row(name, *cells, *[""] * (4 + len(ends) - len(cells)))


if __name__ == "__main__":
    main()
