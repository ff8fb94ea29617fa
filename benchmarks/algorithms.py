"""Time FP-Growth, Eclat and Apriori side by side, and check that they agree."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from mlxtend.frequent_patterns import apriori
from pyspark.sql import DataFrame, SparkSession

import sparkarm
from benchmarks import warm
from benchmarks.cluster import peak_memory
from benchmarks.coded import read_coded
from benchmarks.comparison import digest, median_time, start_spark, use_every_column
from benchmarks.generate import generate
from benchmarks.tables import print_header, print_row
from benchmarks.workloads import parser_for, prepare
from sparkarm.options import ALGORITHMS

Preparer = Callable[[str], Path]

_WORKLOADS = [
    ("retail", 0.002, None),
    ("retail", 0.0001, None),
    ("Online Retail", 0.005, None),
    ("T10I4D100K", 0.0001, None),
    ("chess", 0.5, None),
    ("connect", 0.75, None),
    ("generated survey", 0.08, None),
    ("retail, 2 million", 0.0002, None),
    ("retail, 2 million", 0.0002, 2),
]
_SIZES = 2_000_000, 10_000_000, 40_000_000


def main() -> None:
    arguments = parser_for(__spec__.name, __doc__, ["times", "shuffles", "mlxtend"]).parse_args()
    spark = start_spark()
    warm.warm_up(spark)
    with TemporaryDirectory() as scratch:
        path_of = partial(prepare, data=arguments.data, scratch=Path(scratch))
        if "times" in arguments.kinds:
            _print_times(spark, path_of, arguments.repeats)
        if "shuffles" in arguments.kinds:
            _print_shuffles(spark, Path(scratch), arguments.repeats)
        if "mlxtend" in arguments.kinds:
            _print_mlxtend(spark, path_of("retail"), arguments.repeats)


def _print_times(spark: SparkSession, path_of: Preparer, repeats: int) -> None:
    print_header("data", "support", "max_length", "itemsets", *ALGORITHMS)
    for name, support, longest in _WORKLOADS:
        baskets = spark.read.parquet(str(path_of(name)))
        n_itemsets, times = _race(baskets, repeats, min_support=support, max_length=longest)
        cells = (f"{times[each]:.2f} s" if each in times else "refused" for each in ALGORITHMS)
        print_row(name, support, longest or "", n_itemsets, *cells)


def _print_shuffles(spark: SparkSession, scratch: Path, repeats: int) -> None:
    """Eclat shuffles what FP-Growth does."""
    columns = "time", "growth", "shuffled", "Python worker"
    print_header("algorithm", "max_length", "baskets", *columns)
    paths = [generate("sparse", size, scratch / str(size)) for size in _SIZES]
    checksums: dict[tuple[int, int | None], set[int]] = defaultdict(set)
    for algorithm, longest in [("fpgrowth", None), ("fpgrowth", 2), ("apriori", 2)]:
        times = []
        for size, path in zip(_SIZES, paths, strict=True):
            mine = partial(_mine, spark.read.parquet(str(path)), algorithm, longest)
            n_runs = 1 + repeats if size == _SIZES[0] else 1  # the very first warms up
            with peak_memory() as peaks:
                runs = [mine() for _ in range(n_runs)][-repeats:]
            seconds, n_bytes, sums = zip(*runs, strict=True)
            times.append(median(seconds))
            checksums[size, longest].update(sums)
            if len(checksums[size, longest]) > 1:
                sys.exit(f"The results differ on {size:,} baskets.")
            figures = f"{times[-1]:.1f} s", f"{times[-1] / times[0]:.1f}x" * (len(times) > 1)
            sizes = f"{max(n_bytes) / 1e6:,.0f} MB", f"{peaks['worker'] >> 20:,} MB"
            print_row(algorithm, longest or "", size, *figures, *sizes)


def _mine(baskets: DataFrame, algorithm: str, longest: int | None) -> tuple[float, int, int]:
    """The seconds and the shuffled bytes of `mine`, and a checksum of its result."""
    spark = baskets.sparkSession
    spark.catalog.clearCache()
    before, start = _shuffled_bytes(spark), time.perf_counter()
    model = sparkarm.mine(baskets, algorithm=algorithm, min_support=0.0002, max_length=longest)
    seconds = time.perf_counter() - start
    return seconds, _shuffled_bytes(spark) - before, digest(model.itemsets).checksum


def _print_mlxtend(spark: SparkSession, path: Path, repeats: int, support: float = 0.002) -> None:
    """It is fastest on a dense frame, and fits in memory only with `low_memory`."""
    n_itemsets, times = _race(spark.read.parquet(str(path)), repeats, min_support=support)
    baskets, n_items = read_coded(path)
    held = np.zeros((baskets.n_rows, n_items), np.bool_)
    held[baskets.row_of_value, baskets.values] = True
    mine = partial(apriori, pd.DataFrame(held), support, low_memory=True)
    if len(mine()) != n_itemsets:
        sys.exit("mlxtend finds another number of itemsets.")
    ours, theirs = times["apriori"], median_time(mine, repeats)
    print_header("data", "support", "itemsets", "mlxtend", "apriori", "ratio")
    print_row(
        "retail", support, n_itemsets, f"{theirs:.2f} s", f"{ours:.2f} s", f"{theirs / ours:.1f}x"
    )


def _race(baskets: DataFrame, repeats: int, **options: Any) -> tuple[int, dict[str, float]]:
    """The number of itemsets, and the median time of each algorithm. They take turns."""
    forget, digests, times = baskets.sparkSession.catalog.clearCache, {}, defaultdict(list)

    def itemsets(algorithm: str) -> DataFrame:
        return sparkarm.mine(baskets, algorithm=algorithm, **options).itemsets

    def run(algorithm: str) -> None:
        use_every_column(itemsets(algorithm))

    for algorithm in ALGORITHMS:
        start = time.perf_counter()
        try:
            digests[algorithm] = digest(itemsets(algorithm))
        except sparkarm.TooManyResultsError:
            continue
        if (seconds := time.perf_counter() - start) > 4 * warm.SLOW_SECONDS:
            times[algorithm].append(seconds)
    if any(each != digests["fpgrowth"] for each in digests.values()):
        sys.exit(f"The results differ with {options}: {digests}")
    for algorithm in repeats * list(digests):
        if sum(times[algorithm]) < warm.SLOW_SECONDS:
            times[algorithm].append(median_time(partial(run, algorithm), 1, forget))
    return digests["fpgrowth"].n_rows, {name: median(times[name]) for name in digests}


def _shuffled_bytes(spark: SparkSession) -> int:
    context = spark.sparkContext._jsc.sc()
    context.listenerBus().waitUntilEmpty()
    return int(context.statusStore().executorSummary("driver").totalShuffleWrite())


if __name__ == "__main__":
    main()
