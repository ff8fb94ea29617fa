"""`read_events`, and the commands on logs."""

import gzip
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparkarm
from sparkarm.errors import UnparsedWarning
from sparkarm.read.formats.logs import AccessLog, RegexLog
from sparkarm.read.text.parts import Part
from tests.frames import dtypes, select
from tests.results import rows, words

STAMP = "[29/Feb/2024:23:30:00 -0130]"
WHEN = datetime(2024, 3, 1, 1, tzinfo=UTC)
REQUEST = ["10.0.0.1", WHEN, "GET", "/a", "q=1", 200, 5]


def line(client, minute, path, status=200):
    return f'{client} - - [01/May/2024:10:{minute:02}:00 +0000] "GET {path} HTTP/1.1" {status} 5\n'


def parsed(parser, text):
    [found] = parser.parse(Part("", True, [text + "\n"]), range(len(parser.fields)))
    columns = (column.to_pylist() for column in found.columns.values())
    return [list(row) for row in zip(*columns, strict=True)], found.n_skipped


@pytest.mark.parametrize(
    ("before", "after", "last_fields"),
    [
        ("10.0.0.1 - -", "", ["", ""]),
        ("10.0.0.1 ident frank", ' "-" "-"', ["", ""]),
        ("10.0.0.1 - Ann Lee", r' "http://é" "a \"b\" \\"', ["http://é", r"a \"b\" \\"]),
        ("shop.example:443 10.0.0.1 - -", ' "-" "curl" "10.9.9.9" 0.2', ["", "curl"]),
        ("May  1 10:00:00 web nginx[7]: 10.0.0.1 - -", ' "r" "cut sho', ["r", "cut sho"]),
        ("10.0.0.1, 10.0.0.2 - -", ' "r', ["r", ""]),
    ],
)
def test_the_variants_of_an_access_log(before, after, last_fields):
    text = f'{before} {STAMP} "GET /a?q=1 HTTP/1.1" 200 5{after}'
    assert parsed(AccessLog(), text)[0] == [REQUEST + last_fields]


@pytest.mark.parametrize(
    ("request_line", "fields"),
    [
        ("GET /a b HTTP/2.0", ["GET", "/a b", ""]),
        ("GET /old", ["GET", "/old", ""]),
        ('GET /a"b?c?d HTTP/1.0', ["GET", '/a"b', "c?d"]),
        ("-", ["", "", ""]),
        (r"\x16\x03 \x01", ["", "", ""]),
        ("", ["", "", ""]),
    ],
)
def test_any_request_is_an_event(request_line, fields):
    [row], _ = parsed(AccessLog(), f'::1 - - {STAMP} "{request_line}" 400 -')
    assert row[:7] == ["::1", WHEN, *fields, 400, 0]


@pytest.mark.parametrize(
    ("good", "bad"),
    [("29/Feb", "30/Feb"), ("Feb", "Fbr"), ("23:30", "24:30"), (" 5", " five"), (" 200 5", " 20")],
)
def test_a_damaged_line_does_not_parse(good, bad):
    text = f'10.0.0.1 - - {STAMP} "GET / HTTP/1.1" 200 5'.replace(good, bad)
    assert parsed(AccessLog(), text) == ([], {"blank": 0, f"that did not parse: {text}": 1})


@given(
    st.lists(st.tuples(st.integers(0, 90), st.integers(0, 90), st.text('[]" \\-é0', max_size=3)))
)
def test_lines_with_any_damage_are_all_accounted_for(damages):
    whole = f'10.0.0.1 - - {STAMP} "GET /a?q HTTP/1.1" 200 5 "from" "agent"'
    lines = [whole, *(whole[:start] + patch + whole[stop:] for start, stop, patch in damages)]
    found, n_skipped = parsed(AccessLog(), "\n".join(lines))
    assert len(found) + sum(n_skipped.values()) == len(lines)
    assert found[0][-2:] == ["from", "agent"]


def test_a_regex_may_have_unnamed_groups_and_either_spelling_of_names():
    parser = RegexLog(r"^(?<level>INFO|WARN) \((\w+)\) [(](?P<text>.*)")
    assert parsed(parser, "WARN (x) (hot\n \nnoise") == (
        [["WARN", "hot"]],
        {"blank": 1, "that did not parse: noise": 1},
    )


@pytest.mark.parametrize(("regex", "cause"), [(r"\d+", "named group"), ("(?P<a>x(?=y))", "RE2")])
def test_a_regex_that_cannot_serve_is_refused(regex, cause):
    with pytest.raises(sparkarm.OptionError, match=cause):
        RegexLog(regex)


def test_a_folder_of_rotated_logs_with_a_bad_byte_and_a_bad_line(session, file, spark_settings):
    spark_settings("spark.sql.session.timeZone", "Asia/Tokyo")
    file("logs/access.log", line("a", 50, "/caf\xe9").encode("latin-1") + b"\0oops\n\n")
    folder = file("logs/access.log.1.gz", gzip.compress(line("a", 0, "/").encode() * 99)).parent
    with pytest.warns(UnparsedWarning, match='1 of 102 rows did not parse, such as "\0oops"'):
        events = sparkarm.read_events(session, folder, where="hour(time) = 10")
    assert ",".join(map(":".join, dtypes(events))) == (
        "client:string,time:timestamp,method:string,path:string,query:string,status:int,"
        "bytes:bigint,referrer:string,agent:string"
    )
    assert rows(sparkarm.sessionize(events), "client", "n_events", "items") == [
        ("a", 1, (r"/caf\xe9",)),
        ("a", 99, ("/",)),
    ]


@pytest.mark.classic
@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", "Export\n\nUser;TIME\nann;01.03.2024 01:00\nbob;13.03.2024 01:00\n", {}),
        ("a.jsonl", '{"user": "ann", "timestamp": 1709254800000}', {}),
        ("a.log", "2024-03-01 01:00:00,000 ann\n", {"regex": r"(?P<time>.*) (?P<user>\w+)"}),
    ],
)
def test_tables_and_other_logs(session, file, name, content, options):
    events = sparkarm.read_events(session, file(name, content), where="user = 'ann'", **options)
    [time] = (name for name, kind in dtypes(events) if kind == "timestamp")
    assert rows(select(events, f"CAST({time} AS BIGINT)")) == [(WHEN.timestamp(),)]


@pytest.mark.classic
def test_a_log_of_an_unknown_kind_asks_for_a_regex(session, file):
    with pytest.raises(sparkarm.InputError, match="Describe its lines with `regex`"):
        sparkarm.read_events(session, file("a.log", "10:00 disk is full\n10:01 all is well now\n"))


@pytest.mark.classic
def test_both_commands_filter_before_they_form_visits(command, file, tmp_path):
    people = (
        line(client, minute, path)
        for client in "ab"
        for minute, path in [(0, "/"), (1, "/a.png"), (2, "/cart"), (25, "/a.png"), (50, "/")]
    )
    log = file("access.log", "".join([*people, line("bot", 0, "/") * 200, "junk\n"]))
    flags = log, "--where", "path NOT LIKE '%.png'", "--min-count=2", "--max-events=50"
    run = command("sequences", *flags, "--max-gap=1", "--output", tmp_path / "out")
    assert words(run.stdout).startswith(
        "Rows 211 6 used, 1 that did not parse, 4 left out by --where, 200 in visits beyond "
        "--max-events Visits 4 key client, item path, idle 30m Patterns 3"
    )
    assert "{/} {/cart} 2 0.5 0.5 1" in words(run.stdout)
    assert 'such as "junk"' in run.stdout
    manifest = json.loads((tmp_path / "out/manifest.json").read_text())
    assert manifest["rows"]["dropped"] == {"unparsed": 1, "where": 4, "long_visit": 200}
    assert "Visits 2 key client, item path, idle 1h" in words(
        command("mine", *flags, "--idle=1h", "--top=0").stdout
    )


@pytest.mark.classic
def test_too_many_bad_lines_stop_the_job_before_it_writes(command, file, tmp_path):
    log = file("access.log", line("a", 0, "/") * 30 + "junk\n")
    run = command("sequences", log, "--min-count=1", "--max-length=1", "--output", tmp_path / "o")
    assert (run.exit_code, (tmp_path / "o").exists()) == (3, False)
    assert '1 of 31 rows did not parse, such as "junk". That is more than --max-un' in run.stderr
