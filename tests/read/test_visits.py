"""`sessionize`, and the times of events."""

import random
from datetime import UTC, datetime, timedelta

import pandas as pd
import pyarrow as pa
import pytest

import sparkarm
from sparkarm.engine import tasks
from sparkarm.errors import UnparsedWarning
from sparkarm.failures import explained
from sparkarm.read.layouts import visits
from tests import sequence_oracle
from tests.frames import columns, select
from tests.results import rows

ROLES = {"key": "user", "time": "at", "item": "page"}
INSTANT = int(datetime(2024, 3, 10, 2, 30, tzinfo=UTC).timestamp())  # no clock in Denver shows it


@pytest.fixture
def events(table, spark_settings):
    spark_settings("spark.sql.session.timeZone", "America/Denver")

    def make(listed, time="bigint"):
        return table(listed, f"user string, at {time}, page string")

    return make


def spans(frame):
    return rows(select(frame, "user", "CAST(start AS BIGINT)", "CAST(`end` AS BIGINT)", "sequence"))


@pytest.mark.parametrize(
    ("seed", "end"), [(0, {"idle": 60}), (1, {"idle": 5}), (2, {"window": 300})]
)
def test_visits_equal_brute_force_in_any_order_and_batches(
    session, events, spark_settings, seed, end
):
    dice = random.Random(seed)
    listed = [
        (dice.choice("aaabcd"), 5 * dice.randrange(-200, 200), dice.choice("xyzé"))
        for _ in range(600)
    ]
    spark_settings("spark.sql.execution.arrow.maxRecordsPerBatch", "7")
    options = {name: timedelta(seconds=seconds) for name, seconds in end.items()}
    frame = events(listed).repartition(seed + 1) if session else events(listed)
    found = sparkarm.sessionize(frame, **ROLES, **options)
    assert spans(found) == sequence_oracle.visits(listed, **end)


@pytest.mark.parametrize("seed", range(40))
def test_a_visit_may_span_any_number_of_batches(monkeypatch, seed):
    dice = random.Random(seed)
    listed = sorted((dice.choice("aab"), dice.randrange(40), dice.choice("xy")) for _ in range(50))
    max_events, together = dice.choice([3, 10, 99]), dice.random() < 0.5
    table = pa.table(list(zip(*listed, strict=True)), ["c0", "time", "item"])
    monkeypatch.setattr(tasks, "_TABLE_ROWS", 1)
    cutting = visits._Cutting(["c0"], ["c0"], 2, max_events, together)
    batches = visits._cut_into_visits(iter(table.to_batches(dice.randint(1, 9))), cutting)

    expected = []
    for key, start, end, items in sequence_oracle.visits(listed, idle=2):
        times = sorted({time for own, time, _ in listed if own == key and start <= time <= end})
        steps = [[item for own, at, item in listed if (own, at) == (key, time)] for time in times]
        sequence = None if len(items) > max_events else steps if together else list(items)
        expected.append([key, start, end, len(items), sequence])
    assert [list(row.values()) for batch in batches for row in batch.to_pylist()] == expected


def test_a_visit_has_its_set_its_order_and_the_first_value_of_kept_columns(table):
    listed = [
        ("a", 0, " Tea", None),
        ("a", 9, "milk", "mail"),
        ("a", 9, "jam", "ad"),
        ("a", 1809, "tea", "ad"),  # after exactly the idle time
        ("a", 3610, None, "feed"),
        (None, 0, "tea", None),
        ("b", None, "tea", None),
    ]
    frame = table(listed, "user string, at bigint, page string, source string")
    found = sparkarm.sessionize(frame, **ROLES, idle="30 min", keep="source", fold_case=True)
    assert columns(found) == ["user", "source", "start", "end", "n_events", "items", "sequence"]
    assert rows(found, "user", "source", "n_events", "items", "sequence") == [
        ("a", None, 4, ("jam", "milk", "tea"), ("tea", "jam", "milk", "tea")),
        ("a", "feed", 0, (), ()),
    ]
    assert sparkarm.mine(found, min_count=1).n_baskets == 2


def test_windows_and_conditions_follow_the_clock_of_the_time_zone(events):
    hours = [("a", INSTANT + 3600 * hour, f"h{hour}") for hour in (-9, -8, 0, 15, 16)]
    options = {**ROLES, "window": "1d", "time_zone": "Asia/Kolkata"}  # h0 is at 08:00
    found = sparkarm.sessionize(events(hours), **options, where="hour(at) != 8")
    assert [visit[-1] for visit in spans(found)] == [("h-9",), ("h-8", "h15"), ("h16",)]
    found = sparkarm.sessionize(events(hours), **options, where="at = '2024-03-10 02:30:00Z'")
    assert [visit[-1] for visit in spans(found)] == [("h0",)]


def test_a_pandas_frame_without_a_key(session):
    frame = pd.DataFrame({"Time": pd.to_datetime([INSTANT, INSTANT], unit="s"), "event": [2, 1]})
    found = sparkarm.sessionize(frame, spark=session, item="event", idle="never", together=True)
    assert rows(select(found, "CAST(start AS BIGINT)", "items", "sequence")) == [
        (INSTANT, (1, 2), ((1, 2),))
    ]


@pytest.mark.parametrize(
    ("spellings", "options"),
    [
        (
            [
                *("2024-03-10 02:30:00", "2024-03-10T02:30", "2024-03-10 02:30:00,000"),
                *("2024-03-10T03:30:00.0+01:00", "2024-03-10T02:30Z", "2024-03-09 21:30:00 -0500"),
                "2024-03-10 02:30:00 UTC",
            ],
            {},
        ),
        ([f"{INSTANT}{zeros}" for zeros in ("", ".0", "000", "000000", "000000000")], {}),
        (["10/Mar/2024:04:30:00 +0200"], {}),
        (["10.03.2024 03:30"], {"day_first": True, "time_zone": "Europe/Berlin"}),
        (["Sun Mar 10  2:30:00 2024"], {"time_format": "%a %b %d %H:%M:%S %Y"}),
        (["24-03-10T03h30+01:00", "24-03-10T03h30+0100"], {"time_format": "%y-%m-%dT%Hh%M%z"}),
        (["20240310083000"], {"time_format": "yyyyMMddHHmmss", "time_zone": "+06:00"}),
    ],
)
def test_each_spelling_is_the_same_instant(events, spellings, options):
    frame = events([("a", text, "x") for text in spellings], "string")
    found = sparkarm.sessionize(frame, **ROLES, idle="0s", **options)
    assert spans(found) == [("a", INSTANT, INSTANT, ("x",) * len(spellings))]


@pytest.mark.classic
@pytest.mark.parametrize(
    ("spelling", "options", "cause"),
    [
        ("03/10/2024 02:30", {}, "could begin with the day or the month"),
        ("20240310", {}, "could be seconds since 1970, or a date"),
        ("Mar 10 02:30:00", {}, "Give their pattern as `time_format`"),
        ("2024", {"time_format": "%Q"}, "%Q is unknown"),
        ("2024", {"time_format": "iso"}, '`time_format` "iso" is neither'),
        ("2024-02-30", {}, '1 of 1 rows did not parse, such as "2024-02-30"'),
    ],
)
def test_times_in_doubt_are_refused(events, spelling, options, cause):
    with pytest.raises(sparkarm.SparkArmError, match=cause):
        sparkarm.sessionize(events([("a", spelling, "x")], "string"), **ROLES, idle="1m", **options)


@pytest.mark.classic
def test_a_few_unreadable_times_are_shown_and_left_out(events):
    frame = events([("a", "Feb 29 10:00", "x")] * 99 + [("a", "soon", "y")], "string")
    with pytest.warns(UnparsedWarning, match='1 of 100 rows did not parse, such as "soon"'):
        found = sparkarm.sessionize(frame, **ROLES, idle="1m", time_format="%b %d %H:%M")
    assert rows(found, "items") == [(("x",),)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *(({"idle": bad}, "`idle` must be a time with a unit") for bad in (30, "30", "1mo", "-1m")),
        ({"window": "never"}, "`window` must be"),
        ({"idle": "1m", "window": "1h"}, "Give one"),
        ({"idle": "1m", "time_zone": "Mars/Olympus"}, "`time_zone` must be"),
        ({"idle": "1m", "basket": "user"}, 'Unknown option "basket" of `sessionize`'),
    ],
)
def test_bad_options_are_named_before_spark_is_touched(options, cause):
    with pytest.raises(sparkarm.OptionError, match=cause):
        sparkarm.sessionize(None, **ROLES, **options)


def test_the_end_of_a_visit_has_no_default(events):
    with pytest.raises(sparkarm.OptionError, match="Say when a visit ends"):
        sparkarm.sessionize(events([]), **ROLES)


@pytest.mark.classic
def test_a_bot_is_one_visit_up_to_a_limit_that_names_it(events, monkeypatch):
    bot = events([("bot", at, str(at % 3)) for at in range(300_000)])
    found = sparkarm.sessionize(bot, **ROLES, idle="30m")
    assert rows(select(found, "size(sequence)", "items")) == [(300_000, ("0", "1", "2"))]
    monkeypatch.setattr(visits, "MAX_VISIT_BYTES", 1 << 20)
    with pytest.raises(sparkarm.InputError, match=r'A visit of "bot".*`max_events`'), explained():
        rows(sparkarm.sessionize(bot, **ROLES, idle="30m"))
