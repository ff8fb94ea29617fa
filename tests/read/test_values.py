"""Numbers, dates and times in text are read as they were meant, or not at all."""

from datetime import UTC, datetime, timedelta
from itertools import product

import pytest

import sparkarm
from sparkarm.failures import explained
from sparkarm.options import LayoutOptions
from sparkarm.options.kinds import micros_in
from sparkarm.read.tables.dataframes import table_of
from sparkarm.read.values import epochs, numbers
from sparkarm.read.values.times import timed
from tests.frames import records, select, size
from tests.results import rows

pytestmark = pytest.mark.platforms

NUMBERS = {
    **dict.fromkeys(
        ["1234.5", "1,234.5", "1 234.5", "1'234.5", "1\u2019234.5", " 1234.5 "], 1234.5
    ),
    **dict.fromkeys(["1\u00a0234.5", "1\u202f234.5", "$1,234.5", "€ 1234.5", "1 234.5 €"], 1234.5),
    **dict.fromkeys(["-$5", "$-5", "-5€", "\u22125", "£ -5", "-.5e1", "-05"], -5),
    **dict.fromkeys(["5'11", "6'0", "12 34", "1 2345", "1234 567", "081109 203615", "0 123"]),
    **dict.fromkeys(["1,23.5", "1 234,567.5", "1'234 567", "1. 5", "'5", "5'", "1e 5", "10D"]),
    **dict.fromkeys(["5$6", "$5$", "$$5", "1€50", "$", "-$-5"]),
}
INSTANT = datetime(2024, 2, 13, 15, 30, tzinfo=UTC)
DATES = ["2024-02-13", "2024/2/13", "13.02.2024", "2/13/24", "13-FEB-24", "February 13, 2024,"]
TIMES = [
    *("15:30", "15:30:00Z", "15:30 UTC", "15:30:00 GMT", "15:30:00 +0000", "15:30:00,000+00"),
    *("10:30:00 -0500", "10:30-05:00", "21:00:00.0 +05:30", "16:30 GMT+1", "10:30:00 -0500 EST"),
    *("3:30 PM", "03:30:00pm Z", "10:30:00.00 AM -0500", "12:30 a.m. -15:00", "12:30 PM -03"),
    *("10:30:00 EST", "8:30:00 AM PDT", "17:30:00 CEST", "10:30:00 America/New_York"),
]
NO_TIMES = ["15:30:00 500", "15:30:00/5", "15:30:00 BST", "15:30:00 CST", "15:30 XYZ", "15:30 AM"]


@pytest.fixture
def column(table, spark_settings):
    """Makes a frame of one text column, and the number of each row."""
    spark_settings("spark.sql.session.timeZone", "America/Denver")
    return lambda cells: table(list(enumerate(cells)), "n int, cell string")


@pytest.fixture
def instants(column):
    def read(cells, **options):
        table = timed(table_of(column(cells), "The log"), LayoutOptions(time="cell", **options))
        with explained():
            found = table.read([1]).select("unix_micros(c1)").rows()
        start = datetime.fromtimestamp(0, UTC)
        return [None if n is None else start + timedelta(microseconds=n) for (n,) in found]

    return read


@pytest.fixture
def kept(column):
    def cells_where(cells, where, **options):
        with explained():
            baskets = sparkarm.to_baskets(column(cells), items_column="n", where=where, **options)
            return [cells[n] for [[n]] in rows(baskets, "items")]

    return cells_where


@pytest.mark.parametrize("mark", ".,")
def test_marks_group_threes_and_currencies_stand_at_an_end(column, mark):
    swap = str.maketrans(".,", ",." if mark == "," else ".,")
    expected = {text.translate(swap): number for text, number in NUMBERS.items()}
    found = select(column(expected), "cell", numbers.number_or_null("cell", mark))
    assert dict(records(found)) == expected
    assert all(numbers.is_number(text, mark) == bool(expected[text]) for text in expected)


@pytest.mark.classic
def test_the_first_rows_do_not_settle_what_they_do_not_show(kept):
    with pytest.raises(sparkarm.InputError, match=r'holds "1\.200".*`decimal`'):
        kept(["950"] * 2000 + ["1.200"], "cell > 999")
    with pytest.raises(sparkarm.InputError, match="decimal point or group"):
        kept(["1.200"] * 2000 + ["950"], "cell > 999")
    assert kept(["1.200"] * 2000 + ["1.000.000"], "cell > 1200") == ["1.000.000"]
    assert kept(["1"] * 2000 + ["1.5", "0.125"], "cell != 1") == ["1.5", "0.125"]
    assert kept(["1"] * 2000 + ["12345678901234567"], "cell = 12345678901234568") == []
    assert kept([None] * 2000 + ["13/02/2024"], "cell = '2024-02-13'") == ["13/02/2024"]


@pytest.mark.classic
def test_another_column_shows_the_mark_of_a_late_fraction(read):
    text = "item,kg,price\n" + "a,1,0.85\n" * 2000 + "b,1.125,2\n"
    assert read(text, items_column="item", where="kg BETWEEN 1.1 AND 2") == [("b",)]


@pytest.mark.parametrize("kind", ["TIMESTAMP_LTZ", "TIMESTAMP_NTZ"])
def test_a_zone_counts_after_any_date_and_on_both_clocks(instants, kept, spark_settings, kind):
    spark_settings("spark.sql.timestampType", kind)
    times, others = (list(map(" ".join, product(DATES, each))) for each in (TIMES, NO_TIMES))
    expected = dict.fromkeys(times, INSTANT) | dict.fromkeys(others)
    assert dict(zip(expected, instants(list(expected)), strict=True)) == expected
    where = "cell = '2024-02-13 15:30' AND hour(cell) = 15"
    assert kept(times, where) == times
    assert kept(times, "cell = '2024-02-13 16:30:00+01:00'", time_zone="UTC") == times


@pytest.mark.classic
def test_the_time_zone_settles_an_abbreviation_with_several_meanings(instants, kept):
    cells = ["2024-02-13 09:30:00 CST", "2024-02-13 23:30:00 CST"]
    with pytest.raises(sparkarm.InputError, match=r"CST.*`time_zone`"):
        instants(cells)
    assert instants(cells, time_zone="America/Chicago")[0] == INSTANT
    assert instants(cells, time_zone="Asia/Shanghai")[1] == INSTANT
    with pytest.raises(sparkarm.OptionError, match="as in 2024-12-31 23:59:00"):
        kept(["2024-02-13"], "cell < '2024-02-13 10:00:00 BST'")


@pytest.mark.classic
def test_the_order_of_day_and_month_is_checked_in_every_row(instants):
    first = ["13.02.2024 15:30"] * 2000
    with pytest.raises(sparkarm.InputError, match=r'"02.14.2024".*`day_first`'):
        instants([*first, "02.03.2024", "02.14.2024"])
    with pytest.raises(sparkarm.InputError, match="could begin with the year"):
        instants(["24/02/13 23:59", "24/02/14 00:01"])
    assert instants([*first, "02/03/2024", "Feb 13 2024 15:30"])[-2:] == [None, INSTANT]


def utc(*fields):
    return datetime(*fields, tzinfo=UTC)


PATTERNS = {
    "%y%m%d %H%M%S": {
        "700101 010000": utc(1970, 1, 1),
        "990701 120000": utc(1999, 7, 1, 10),
        "691231 230000": utc(2069, 12, 31, 22),
    },
    "%d.%m.%y %H:%M%z": {
        "01.01.70 00:30+0100": utc(1969, 12, 31, 23, 30),
        "31.12.69 23:30-05:00": utc(2070, 1, 1, 4, 30),
        "13.02.24 16:30": INSTANT,
        "13.02.24 16:30+0100 or so": None,
    },
    "%b %d %H:%M %Z %Y": {
        "Nov  3 01:30 EDT 2024": utc(2024, 11, 3, 5, 30),
        "Nov  3 01:30 EST 2024": utc(2024, 11, 3, 6, 30),
        "Feb 13 15:30 UTC 2024": INSTANT,
        "Feb 13 15:30 IST 2024": None,
    },
    "%Y-%m-%dT%H:%MZ": {"2024-02-13T15:30Z": INSTANT},
    "yyyyMMddHHmmssSSS": {"20240213163000250": INSTANT + timedelta(seconds=0.25)},
}


@pytest.mark.parametrize("kind", ["TIMESTAMP_LTZ", "TIMESTAMP_NTZ"])
def test_a_pattern_keeps_centuries_zones_and_fractions(instants, spark_settings, kind):
    spark_settings("spark.sql.timestampType", kind)
    for pattern, expected in PATTERNS.items():
        found = instants(list(expected), time_format=pattern, time_zone="Europe/Berlin")
        assert dict(zip(expected, found, strict=True)) == expected


@pytest.mark.parametrize(
    "cells",
    [
        *("081109 081110", "240213", "20240213", "13022024", "02132024", "2.0240213E7"),
        *("0811092036", "2402131530", "1502131530 1502141045", "2024021315", "202402131530"),
        *("081109203615", "81109203615", "240213153000", "240213153000250", "20240213153000.5"),
        *("20240213153000250", "20240213153000250000", "203615 214500", "0930 1415", "45335.6458"),
    ],
)
def test_compact_dates_and_times_are_no_seconds_since_1970(cells):
    with pytest.raises(sparkarm.InputError, match="`time_format`"):
        epochs.in_any_unit("n", cells.split(), ".", "time")


def test_counters_and_times_since_1970_are_not_taken_for_compact_dates():
    starts = [0, 1000, 86_400, 100_000, 978_300_760, *range(1_701_010_000, 1_701_012_400, 77)]
    for start, step, unit in product(starts, (1, 7, 60), (1, 10**3, 10**6, 10**9)):
        cells = [str((start + step * at) * (unit if start > 10**9 else 1)) for at in range(200)]
        assert "timestamp_micros" in epochs.in_any_unit("n", cells, ".", "time")
    for cells in (
        "1 2 3",
        "1000 1030 2000",
        "100000 100030",
        "1701011230 1701011245",
        "1710000000 1710000100",
    ):
        assert "timestamp_micros" in epochs.in_any_unit("n", cells.split(), ".", "time")


def test_a_later_number_that_does_not_fit_the_first_is_no_time(instants):
    seconds = str(int(INSTANT.timestamp()))
    later = [f"{seconds}000", "0", "20240213", "240213153000", "20240213153000"]
    assert instants([seconds] * 2000 + later)[2000:] == [INSTANT, utc(1970, 1, 1), None, None, None]
    counted = instants(["5"] * 2000 + ["86400", "100000000000"])
    assert counted[2000:] == [utc(1970, 1, 2), None]


@pytest.mark.classic
def test_the_hdfs_log_needs_its_pattern(session, data):
    path = data / "templates" / "HDFS.csv.gz"
    options = {"time": "concat(Date, ' ', Time) AS at", "item": "EventId", "idle": "1m"}
    with pytest.raises(sparkarm.InputError, match=r"081109 203615.*`time_format`"):
        sparkarm.read_sequences(session, path, **options)
    visits = sparkarm.read_sequences(session, path, **options, time_format="yyMMdd HHmmss")
    assert size(visits) == 452


def test_a_capital_m_could_be_a_month():
    for option, value in product(("idle", "window"), ("1M", "3 M", "1M15d", "1MS")):
        with pytest.raises(sparkarm.OptionError, match="could mean months"):
            LayoutOptions(**{option: value})
    minutes = {"30m": 30, "30MIN": 30, "2H": 120, "1H30M": 90, "1M30S": 1.5, "600MS": 0.01}
    assert {text: micros_in(text) / 60e6 for text in minutes} == minutes


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("sum(n)", "an aggregate"),
        ("count(*) + n", "an aggregate"),
        ("explode(array(n, 1))", "a generator"),
    ],
)
def test_an_expression_over_several_rows_is_named(column, expression, cause):
    given = {"keep": f"{expression} AS x", "basket": f"{expression} AS x"}
    for option, value in (given | {"where": f"{expression} > 1"}).items():
        with pytest.raises(sparkarm.OptionError, match=f"`{option}` .* has {cause}"):
            sparkarm.to_baskets(column(["a"]), items_column="cell", **{option: value})


def test_a_window_sees_only_the_rows_that_are_used(session, file):
    path = file("a.csv", "no,item,n\n1,tea,2\n1,jam,0\n1,oil,1\n")
    options = {"basket": "no", "item": "item", "keep": "count(*) OVER (PARTITION BY no) AS size"}
    assert rows(sparkarm.read_baskets(session, path, **options, where="n > 0"), "size") == [(2,)]
    with pytest.raises(sparkarm.OptionError, match=r"`where` .* has a window function"):
        sparkarm.read_baskets(session, path, **options, where="max(n) OVER () > 1")
