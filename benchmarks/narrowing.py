"""Time the options that narrow a result beside what one would do without them."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from pyspark.sql import DataFrame, SparkSession

import sparkarm
from benchmarks import warm
from benchmarks.comparison import median_time, start_spark, use_every_column
from benchmarks.tables import print_header, print_row
from benchmarks.workloads import Workload, parser_for, prepare

Job = Callable[[], DataFrame]

_RARE_ITEM = 7  # in 100 of retail's baskets
_OPTIONS: dict[str, dict[str, Any]] = {
    "none": {},
    "`kind` closed": {"kind": "closed"},
    "`kind` maximal": {"kind": "maximal"},
    "`kind` generators": {"kind": "generators"},
    "`top_k` 30,000": {"top_k": 30_000, "min_support": None},
    "`consequent`, the commonest item": {"consequent": 39},
    "`weight`": {"weight": "n"},
    "`non_redundant`": {"non_redundant": True},
    "`alpha`": {"alpha": 0.05},
    "`alpha` with bh": {"alpha": 0.05, "correction": "bh"},
    "`by` 10 segments": {"by": "part"},
    "`simpson`, 10 segments": {"simpson": "part"},
}


class Contest(NamedTuple):
    name: str
    job: Job
    other_name: str
    other: Job


def main() -> None:
    arguments = parser_for(__spec__.name, __doc__, ["contests", "options"]).parse_args()
    spark = start_spark()
    warm.warm_up(spark)
    timed = partial(_timed, spark, arguments.repeats)
    with TemporaryDirectory() as folder:
        baskets_of = partial(_baskets, spark, arguments.data, Path(folder))
        if "contests" in arguments.kinds:
            print_header("job", "rows", "time", "beside", "rows", "time", "ratio")
            for contest in _contests(baskets_of, _journey(spark, arguments.data, Path(folder))):
                (ours, cells), (theirs, others) = timed(contest.job), timed(contest.other)
                print_row(contest.name, cells, contest.other_name, others, f"{ours / theirs:.3g}")
        if "options" in arguments.kinds:
            print_header("option", "rules", "retail", "rules", "2 million")
            sizes = [_jobs(baskets_of(name)) for name in ("retail", "retail, 2 million")]
            for name in sizes[0]:
                print_row(name, *(timed(jobs[name])[1] for jobs in sizes))


def _contests(baskets_of: Callable[[str], DataFrame], journey: DataFrame) -> Iterator[Contest]:
    connect, retail = baskets_of("connect"), baskets_of("retail")
    yield Contest(
        "Closed sets of connect at 0.5",
        partial(_itemsets, connect, min_support=0.5, kind="closed"),
        "MLlib lists all",
        partial(warm.with_mllib, connect, Workload("", "", 0.5)),
    )
    rules = partial(_rules, retail, min_count=4, min_confidence=0.5, max_consequent=1)
    yield Contest(
        "A rare consequent on retail",
        partial(rules, consequent=_RARE_ITEM),
        "Mine all and filter",
        lambda: rules().where(f"consequent = array({_RARE_ITEM})"),
    )
    yield Contest(
        "Complete Journey by store",
        partial(_itemsets, journey, min_count=5, max_length=3, by="store_id"),
        "As one segment",
        partial(_itemsets, journey, min_count=9, max_length=3),
    )


def _jobs(baskets: DataFrame) -> dict[str, Job]:
    rows = "items", "1 + size(items) % 3 AS n", "monotonically_increasing_id() % 10 AS part"
    baskets, spark = baskets.selectExpr(*rows), baskets.sparkSession
    mine = partial(sparkarm.mine, baskets, min_support=0.0005)
    aisles = spark.range(20_000).selectExpr("id", "id % 1000 AS aisle")
    options = _OPTIONS | {"`taxonomy`, 1,000 categories": {"taxonomy": aisles, "levels": "aisle"}}
    jobs: dict[str, Job] = {
        name: partial(_rules, baskets, **mine.keywords | each) for name, each in options.items()
    }
    return jobs | {"`evaluate`, after mining": lambda: mine().evaluate(baskets)}


def _itemsets(baskets: DataFrame, **options: Any) -> DataFrame:
    return sparkarm.mine(baskets, **options).itemsets


def _rules(baskets: DataFrame, **options: Any) -> DataFrame:
    return sparkarm.mine(baskets, **options).rules


def _baskets(spark: SparkSession, data: Path, scratch: Path, name: str) -> DataFrame:
    return spark.read.parquet(str(prepare(name, data, scratch)))


def _journey(spark: SparkSession, data: Path, scratch: Path) -> DataFrame:
    sales, path = data / "baskets/journey_transactions.parquet", str(scratch / "journey")
    baskets = sparkarm.read_baskets(
        spark, sales, basket="basket_id", item="product_id", keep="store_id"
    )
    baskets.select("store_id", "items").write.parquet(path)
    return spark.read.parquet(path)


def _timed(spark: SparkSession, repeats: int, job: Job) -> tuple[float, str]:
    """The time, and the cells for the rows and for it. The run that counts the rows warms up."""
    n_rows, forget = job().count(), spark.catalog.clearCache
    times = [median_time(lambda: use_every_column(job()), 1, forget)]
    while len(times) < repeats and times[0] < warm.SLOW_SECONDS:
        times.append(median_time(lambda: use_every_column(job()), 1, forget))
    seconds = median(times)
    return seconds, f"{n_rows:,} | {seconds:.2f} s"


if __name__ == "__main__":
    main()
