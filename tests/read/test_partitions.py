"""Folders such as `day=2024-03-01`: those that `where` excludes, and those that are expected."""

import json
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sparkarm
from sparkarm.read.tables.expressions import conditions_on
from tests.frames import dtypes
from tests.results import baskets_of

DAYS = ["2024-02-28", "2024-02-29", "2024-03-01"]
LONG = {"basket": "receipt", "item": "product"}


def write_sales(folder, suffix, partitions, column="day"):
    for name in partitions:
        path = folder / f"{column}={name}" / f"part.{suffix}"
        path.parent.mkdir(parents=True)
        if suffix == "csv":
            path.write_text(f"receipt,product\nr{name},tea\nr{name},of {name}\n")
        else:
            table = pa.table({"receipt": 2 * [f"r{name}"], "product": ["tea", f"of {name}"]})
            pq.write_table(table, path)
    return folder


@pytest.fixture(params=["csv", "parquet"])
def suffix(request):
    return request.param


@pytest.fixture
def sales(tmp_path, suffix):
    folder = write_sales(tmp_path / "my [1] sales", suffix, DAYS)
    (folder / f"day={DAYS[0]}/part.{suffix}").write_bytes(b"\xff\x00 damaged")
    return folder


@pytest.mark.platforms
def test_a_partition_that_is_excluded_is_not_opened(session, sales):
    where = "product != 'tea' AND day BETWEEN '2024-02-29' AND '2024-03-31'"
    found = baskets_of(sparkarm.read_baskets(session, sales, where=where, **LONG))
    assert found == [(f"of {day}",) for day in DAYS[1:]]


@pytest.mark.platforms
def test_a_bad_file_among_many_is_named(session, sales):
    with pytest.raises(sparkarm.InputError, match=f"day={DAYS[0]}/part"):
        sparkarm.mine(sparkarm.read_baskets(session, sales, **LONG), min_count=1)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (
            "day > 1 AND n = 2 AND (day < 5 OR day = 9)",
            "(day > 1 \n) AND ( (day < 5 OR day = 9)\n)",
        ),
        ("n BETWEEN 1 AND 2 AND `DAY` = 3", "( `DAY` = 3\n)"),
        ("CASE WHEN n = 1 AND day = 1 THEN true END AND n > 0", ""),
        ("day = 1 AND n = 2 OR n = 3", ""),
        ("NOT day = 1 AND n = 'x AND day = 2'", "(NOT day = 1 \n)"),
        ("day > rand()", ""),
        ("day = (", ""),
    ],
)
def test_only_conditions_that_every_row_must_meet_choose_partitions(where, expected):
    assert conditions_on(["day"], where) == expected


@pytest.mark.parametrize(
    ("values", "where"),
    [
        (["03", "4", "12"], "month = '3'"),
        (["03", "4", "12"], "month < 10"),
        (["03", "4", "12"], "string(month) = '03'"),
        (["03", "4", "x"], "month LIKE '0%'"),
        (["3", "__HIVE_DEFAULT_PARTITION__"], "month IS NULL"),
        (["a%2Fb", "a b", "c"], "month IN ('a/b', 'a b')"),
    ],
)
def test_choosing_partitions_changes_no_result(session, tmp_path, suffix, values, where):
    def read(condition):
        options = {"where": condition, "keep": "month", **LONG}
        baskets = sparkarm.read_baskets(session, tmp_path, **options)
        return baskets_of(baskets), dtypes(baskets)

    write_sales(tmp_path, suffix, values, "month")
    assert read(where) == read(f"({where}) OR product IS NULL")


def test_a_column_of_the_files_goes_before_that_of_the_folders(session, file):
    file("sales/day=1/a.csv", "receipt,product,day\n1,tea,2\n")
    folder = file("sales/day=2/a.csv", "receipt,product,day\n2,jam,2\n").parents[1]
    found = baskets_of(sparkarm.read_baskets(session, folder, where="day = 2", **LONG))
    assert found == [("jam",), ("tea",)]


@pytest.mark.parametrize(
    ("expected", "message"),
    [
        (["day=2024-02-29", "DAY=20240228..20240301"], None),
        ("day=2024-02-28..2024-03-03", "lacks the partitions day=2024-03-02, day=2024-03-03 of"),
        ("day=2024-03-02", "The last that is read is day=2024-03-01"),
        ("day=2024-03-01/hour=0..23", "day=2024-03-01/hour=4 and 19 more"),
        ("2024-03-01", "takes names such as"),
        ("day=2024-03-01..2024-02-28", "rising ranges"),
    ],
)
def test_a_partition_that_is_expected_must_be_there(session, tmp_path, expected, message):
    write_sales(tmp_path, "csv", DAYS)
    if message is None:
        baskets = sparkarm.read_baskets(session, tmp_path, expect_partitions=expected, **LONG)
        assert len(baskets_of(baskets)) == 3
        return
    with pytest.raises(sparkarm.SparkArmError, match=message):
        sparkarm.read_baskets(session, tmp_path, expect_partitions=expected, **LONG)


def nightly(command, source, output):
    chosen = "--where", "day >= date_sub(current_date(), 3)", "--time-zone=UTC"
    options = "--basket=receipt", "--item=product", "--min-count=1", "--output", output
    return command("mine", source, "--expect-partitions=day=today-2..today-1", *chosen, *options)


def days_ago(*numbers):
    return [str(datetime.now(UTC).date() - timedelta(n)) for n in numbers]


@pytest.mark.platforms
def test_a_nightly_job_fails_without_yesterday_and_records_what_it_read(command, tmp_path, suffix):
    sales, out = write_sales(tmp_path / "sales", suffix, days_ago(30, 2)), tmp_path / "out"
    failed = nightly(command, sales, out)
    assert (failed.exit_code, out.exists()) == (3, False)
    assert f"day={days_ago(1)[0]}" in failed.output

    write_sales(sales, suffix, days_ago(1))
    assert nightly(command, sales, out).exit_code == 0
    [text] = [out / "manifest.json"] if (out / "manifest.json").is_file() else out.glob("man*/p*")
    manifest = json.loads(text.read_text())
    assert manifest["partitions"] == [f"day={day}" for day in days_ago(2, 1)]
    assert list(manifest["seconds"]) == ["start", "open", "read", "mine", "rules", "write"]
    assert sum(manifest["seconds"].values()) > 0


@pytest.mark.only_spark
def test_the_same_holds_for_a_table(spark, command, tmp_path):
    sales = write_sales(tmp_path / "sales", "parquet", days_ago(30, 2, 1))
    spark.catalog.createTable("by_day", str(sales), "parquet")
    spark.catalog.recoverPartitions("by_day")
    (sales / f"day={days_ago(30)[0]}/part.parquet").write_text("damaged")
    done = nightly(command, "by_day", tmp_path / "out")
    assert done.exit_code == 0, done.output
    spark.sql(f"ALTER TABLE by_day DROP PARTITION (day = '{days_ago(1)[0]}')")
    assert nightly(command, "by_day", tmp_path / "other").exit_code == 3
