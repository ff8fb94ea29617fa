"""Time `mine_sequences` and MLlib's PrefixSpan side by side, and check that they agree."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.ml.fpm import PrefixSpan
from pyspark.sql import DataFrame

import sparkarm
from benchmarks import access_log, warm
from benchmarks.comparison import agree, start_spark, use_every_column
from benchmarks.generate import lists
from benchmarks.tables import print_header, print_row
from benchmarks.workloads import Workload, lines_of, parser_for

WORKLOADS = [
    Workload("clicks", "FIFA", 0.1),
    Workload("clicks", "BMS1", 0.001),
    Workload("small", "BMS1, first 100", 0.03),
    Workload("small", "BMS1, first 5,000", 0.005),
    # Kept out of all tuning, as a check on the others.
    Workload("held-out", "generated visits", 0.0005),
    Workload("held-out", "Online Retail", 0.03),
]
_ANY_LENGTH = 1000
_WARM_UP_RUNS = 10


def with_sparkarm(sequences: DataFrame, workload: Workload) -> DataFrame:
    return sparkarm.mine_sequences(sequences, min_support=workload.min_support).patterns


def with_mllib(sequences: DataFrame, workload: Workload) -> DataFrame:
    miner = PrefixSpan(minSupport=workload.min_support, maxPatternLength=_ANY_LENGTH)
    return miner.findFrequentSequentialPatterns(sequences)


def _as_steps(sizes: np.ndarray, items: pa.Array) -> pa.ListArray:
    return lists(sizes, lists(np.ones(len(items), np.int64), items.cast(pa.int32())))


def _clicks(file: str, data: Path) -> pa.ListArray:
    lines = pc.replace_substring_regex(lines_of(f"events/{file}", data), "-[12]", "")
    clicks = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    return _as_steps(pc.list_value_length(clicks).to_numpy(), clicks.flatten())


def _generated(_: Path) -> pa.ListArray:
    sizes, pages = access_log.visits(np.random.default_rng(1), 3_000_000)
    return _as_steps(sizes, pa.array(pages))


def _purchases(data: Path) -> pa.ListArray:
    """A sequence for each customer, with a step for each invoice."""
    sales = pd.read_csv(data / "baskets/online_retail.csv.gz", dtype=str).dropna()
    invoices = sales.groupby(["CustomerID", "InvoiceNo"])["StockCode"].unique()
    return lists(invoices.groupby("CustomerID").size().to_numpy(), pa.array(invoices))


DATA_SETS: dict[str, Callable[[Path], pa.ListArray]] = {
    "FIFA": lambda data: _clicks("FIFA.dat.gz", data),
    "BMS1": lambda data: _clicks("BMS1_gazelle_spmf.dat.gz", data),
    "BMS1, first 100": lambda data: DATA_SETS["BMS1"](data)[:100],
    "BMS1, first 5,000": lambda data: DATA_SETS["BMS1"](data)[:5000],
    "generated visits": _generated,
    "Online Retail": _purchases,
}


def main() -> None:
    kinds = list(dict.fromkeys(workload.kind for workload in WORKLOADS))
    arguments = parser_for("benchmarks.sequences", __doc__, kinds).parse_args()
    spark, miners = start_spark(), [with_sparkarm, with_mllib]
    pairs = spark.range(20_000).selectExpr("array(array(id % 7), array(id % 11)) AS sequence")
    for miner in _WARM_UP_RUNS * miners:
        use_every_column(miner(pairs, Workload("warm-up", "", 0.01)))

    print_header("kind", "data", "support", "patterns", "MLlib", "sparkarm", "ratio", n_texts=2)
    for workload in (each for each in WORKLOADS if each.kind in arguments.kinds):
        with tempfile.TemporaryDirectory() as scratch:
            table = pa.table({"sequence": DATA_SETS[workload.data](arguments.data)})
            pq.write_table(table, f"{scratch}/sequences.parquet", row_group_size=250_000)
            sequences = spark.read.parquet(scratch)
            ours, theirs = (warm.measure(m, sequences, workload, arguments.repeats) for m in miners)
        if not agree(ours, theirs):
            sys.exit(f"The results differ on {workload}: {ours.digests} and {theirs.digests}")
        times = f"{theirs.seconds:.2f} s", f"{ours.seconds:.2f} s"
        ratio = f"{theirs.seconds / ours.seconds:.1f}x"
        print_row(*workload[:3], ours.digests[0].n_rows, *times, ratio)
    print("\nAll results agree.")


if __name__ == "__main__":
    main()
