"""The workloads, and their input as Parquet. Items are integers, except in Online Retail."""

import argparse
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks import generate


class Workload(NamedTuple):
    kind: str
    data: str
    min_support: float
    min_confidence: float | None = None  # with it the rules are timed, without it the itemsets


ITEMSET_KINDS = ("closed", "maximal", "generators")
WORKLOADS = [
    Workload("sparse", "retail", 0.001),
    Workload("sparse", "retail", 0.0001),
    Workload("sparse", "T10I4D100K", 0.0001),
    Workload("sparse", "Online Retail", 0.005),
    Workload("dense", "BMS2", 0.0001),
    Workload("dense", "mushroom", 0.05),
    Workload("dense", "chess", 0.5),
    Workload("dense", "connect", 0.75),
    Workload("rules", "T10I4D100K", 0.0001, 0.9),
    Workload("rules", "Online Retail", 0.005, 0.9),
    Workload("rules", "chess", 0.5, 0.9),
    Workload("large", "retail, 2 million", 0.0002),
    Workload("process", "retail", 0.001, 0.5),
    # Kept out of all tuning, as a check on the others.
    Workload("held-out", "Complete Journey", 0.0001),
    Workload("held-out", "groceries", 0.0003, 0.8),
    Workload("held-out", "pima", 0.005, 0.9),
    Workload("held-out", "generated survey", 0.12),
    Workload("balance", "connect", 0.5),
    *(
        Workload(kind, data, support)
        for kind in ITEMSET_KINDS
        for data, support in [("connect", 0.5), ("chess", 0.5), ("retail", 0.0001)]
    ),
]


def parser_for(
    module: str, description: str | None, kinds: Sequence[str] = ()
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m {module}", description=description)
    parser.add_argument("data", type=_data_folder, help="the public data: see docs/data.md")
    if kinds:
        parser.add_argument("--kinds", nargs="+", choices=kinds, default=kinds)
        parser.add_argument("--repeats", type=int, default=3)
    return parser


def chosen_workloads(arguments: argparse.Namespace) -> Iterator[tuple[Workload, Path]]:
    with tempfile.TemporaryDirectory() as scratch:
        for workload in WORKLOADS:
            if workload.kind in arguments.kinds:
                yield workload, prepare(workload.data, arguments.data, Path(scratch))


def _data_folder(name: str) -> Path:
    if not Path(name, "fimi").is_dir():
        raise argparse.ArgumentTypeError(f"{name} has no folder fimi: see docs/data.md")
    return Path(name)


def prepare(name: str, data: Path, scratch: Path) -> Path:
    path = scratch / f"{list(DATA_SETS).index(name)}.parquet"
    if not path.exists():
        pq.write_table(pa.table({"items": DATA_SETS[name](data)}), path, row_group_size=250_000)
    return path


def lines_of(file: str, data: Path) -> pa.Array:
    with pa.input_stream(data / file) as stream:
        return pa.array(stream.read().decode().strip().splitlines())


def _fimi(file: str, data: Path) -> pa.ListArray:
    lines = pc.ascii_trim_whitespace(lines_of(f"fimi/{file}", data))
    return pc.ascii_split_whitespace(lines).cast(pa.list_(pa.int32()))


def _grouped(sales: pd.DataFrame, basket: str, item: str) -> pa.ListArray:
    return pa.array(sales.dropna(subset=[item]).groupby(basket)[item].unique().map(list))


def _online_retail(data: Path) -> pa.ListArray:
    sales = pd.read_csv(data / "baskets/online_retail.csv.gz", dtype=str)
    return _grouped(sales, "InvoiceNo", "Description")


def _journey(data: Path) -> pa.ListArray:
    sales = pd.read_parquet(data / "baskets/journey_transactions.parquet")
    return _grouped(sales, "basket_id", "product_id")


def _resampled_retail(data: Path) -> pa.ListArray:
    """2 million baskets drawn from retail, with 15% of their items dropped."""
    dice = np.random.default_rng(0)
    retail = _fimi("retail.dat.gz", data)
    drawn = retail.take(dice.integers(len(retail), size=2_000_000))
    kept = dice.random(len(drawn.values)) >= 0.15
    offsets = np.concatenate([[0], np.cumsum(kept)])[drawn.offsets.to_numpy()]
    return pa.ListArray.from_arrays(offsets.astype(np.int32), drawn.values.filter(kept))


DATA_SETS: dict[str, Callable[[Path], pa.ListArray]] = {
    "retail": partial(_fimi, "retail.dat.gz"),
    "T10I4D100K": partial(_fimi, "T10I4D100K.dat.gz"),
    "BMS2": partial(_fimi, "BMS2.txt.gz"),
    "mushroom": partial(_fimi, "mushroom.dat"),
    "chess": partial(_fimi, "chess.dat"),
    "connect": partial(_fimi, "connect.dat.gz"),
    "pima": partial(_fimi, "pima.dat"),
    "groceries": lambda data: pc.split_pattern(lines_of("baskets/groceries.csv", data), ","),
    "Online Retail": _online_retail,
    "Complete Journey": _journey,
    "retail, 2 million": _resampled_retail,
    "generated survey": lambda _: generate.dense(np.random.default_rng(1), 0, 50_000),
}
