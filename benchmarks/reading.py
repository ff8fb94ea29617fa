"""Time `read_baskets` beside the plainest handwritten Spark, and print a Markdown table."""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

import sparkarm
from benchmarks.comparison import start_spark
from benchmarks.tables import print_header, print_row

N_PRODUCTS = 20_000
N_ONEHOT_COLUMNS = 2_000
N_ATTRIBUTES = 20


class Layout(NamedTuple):
    n_rows: int
    generate: Callable[[int], pa.Table]
    options: dict[str, Any]
    by_hand: Callable[[DataFrame], DataFrame]


def _products(n: int) -> pa.Array:
    ranks = np.random.default_rng(0).zipf(1.2, n) % N_PRODUCTS
    return pa.array([f"product {number}" for number in range(N_PRODUCTS)]).take(ranks)


def _long(n_rows: int) -> pa.Table:
    """Invoices of ten lines on average, in order, as a till writes them."""
    dice = np.random.default_rng(1)
    invoices = pa.array(np.cumsum(dice.random(n_rows) < 0.1) + 500_000).cast(pa.string())
    quantities, prices = dice.integers(1, 12, n_rows), dice.integers(1, 2000, n_rows) / 100
    return pa.table(
        {"invoice": invoices, "item": _products(n_rows), "quantity": quantities, "price": prices}
    )


def _shuffled(n_rows: int) -> pa.Table:
    return _long(n_rows).take(np.random.default_rng(5).permutation(n_rows))


def _onehot(n_rows: int) -> pa.Table:
    dice = np.random.default_rng(2)
    shares = 0.3 / np.arange(1, N_ONEHOT_COLUMNS + 1) ** 0.6
    columns = ((dice.random(n_rows) < share).astype(np.int32) for share in shares)
    return pa.table({f"product_{number}": column for number, column in enumerate(columns)})


def _cells(n_rows: int) -> pa.Table:
    offsets = np.cumsum([0, *np.random.default_rng(3).integers(1, 20, n_rows)]).astype(np.int32)
    lists = pa.ListArray.from_arrays(offsets, _products(offsets[-1]))
    return pa.table({"id": np.arange(n_rows), "cart": pc.binary_join(lists, "|")})


def _attributes(n_rows: int) -> pa.Table:
    dice, words = np.random.default_rng(4), pa.array([f"value {letter}" for letter in "abcdefgh"])
    columns = (words.take(dice.integers(len(words), size=n_rows)) for _ in range(N_ATTRIBUTES))
    return pa.table({f"field_{number}": column for number, column in enumerate(columns)})


def _items_from(cell: str) -> Callable[[DataFrame], DataFrame]:
    def by_hand(rows: DataFrame) -> DataFrame:
        cells = ", ".join(cell.format(name) for name in rows.columns)
        return rows.selectExpr(f"array_compact(array({cells})) AS items")

    return by_hand


_LONG = Layout(
    10_000_000,
    _long,
    {"basket": "invoice", "item": "item"},
    lambda rows: rows.groupBy("invoice").agg(F.collect_set("item").alias("items")),
)
LAYOUTS = {
    "long": _LONG,
    "shuffled": _LONG._replace(generate=_shuffled),
    "onehot": Layout(
        100_000, _onehot, {"layout": "onehot"}, _items_from("if({0} = 1, '{0}', NULL)")
    ),
    "list": Layout(
        1_000_000,
        _cells,
        {"items_column": "cart"},
        lambda rows: rows.select(F.split("cart", r"\|").alias("items")),
    ),
    "attributes": Layout(
        1_000_000, _attributes, {"layout": "attributes"}, _items_from("concat('{0}=', {0})")
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reading", description=__doc__)
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=list(LAYOUTS))
    parser.add_argument(
        "--formats", nargs="+", choices=["csv", "parquet"], default=["csv", "parquet"]
    )
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    spark = start_spark()
    print_header("layout", "format", "rows", "by hand", "sparkarm", "ratio", "growth", n_texts=2)
    for name in arguments.layouts:
        for suffix in arguments.formats:
            layout = LAYOUTS[name]
            _, tenth = _measure(spark, layout, layout.n_rows // 10, suffix, arguments.repeats)
            theirs, ours = _measure(spark, layout, layout.n_rows, suffix, arguments.repeats)
            figures = f"{theirs:.1f} s", f"{ours:.1f} s", f"{ours / theirs:.2f}"
            print_row(name, suffix, layout.n_rows, *figures, f"{ours / tenth:.1f}x")


def _measure(
    spark: SparkSession, layout: Layout, n_rows: int, suffix: str, repeats: int
) -> list[float]:
    """The median times by hand and with sparkarm, which take turns."""
    with tempfile.TemporaryDirectory() as scratch:
        path, table = Path(scratch, f"rows.{suffix}"), layout.generate(n_rows)
        if suffix == "csv":
            pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
        else:
            pq.write_table(table, path, row_group_size=n_rows // 10)
        sides: list[Callable[[], DataFrame]] = [
            lambda: layout.by_hand(spark.read.load(str(path), suffix, header=True)),
            lambda: sparkarm.read_baskets(spark, path, **layout.options),
        ]
        checksum = "sum(CAST(xxhash64(sort_array(items)) AS decimal(20)))"
        if len({side().selectExpr("count(*)", checksum).first() for side in sides}) > 1:
            sys.exit(f"The baskets differ with {layout.options} on {suffix}.")
        times = [[_timed(side) for side in sides] for _ in range(repeats)]
    return [median(column) for column in zip(*times, strict=True)]


def _timed(baskets: Callable[[], DataFrame]) -> float:
    start = time.perf_counter()
    baskets().select("items").write.format("noop").mode("overwrite").save()
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
