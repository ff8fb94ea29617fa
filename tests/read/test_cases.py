"""Each input of tests/data/cases gives what cases.toml says, from the library and the command."""

import json
import tomllib
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest

import sparkarm
from sparkarm.failures import explained
from tests.frames import records
from tests.results import as_tuples, baskets_of, rows

FOLDER = Path(__file__).parents[1] / "data" / "cases"
CASES = {case["input"]: case for case in tomllib.loads((FOLDER / "cases.toml").read_text())["case"]}
# Where either is allowed: the inputs that are refused, the words of the error, and what settles it.
REFUSED = {
    "two_separators": ("`separator`", None),
    "joined_exports.csv": ("second header", None),
    "item_like_header.csv": ("`skip_headers`", {"skip_headers": False}),
    "second_header.tab": ("`skip_headers`", {"skip_headers": True}),
    "unlabelled_totals.csv": ("`skip_totals`", {"skip_totals": True}),
    "no_header.csv": ("`header`", {"header": False}),
    "shop_export.csv": ("`fill_down`", {"fill_down": "Status"}),
    "key_on_first_row.csv": ("`fill_down`", {"fill_down": "order"}),
    "events_by_number.txt": ("`format` cspade", {"format": "cspade"}),
    "counted.basket": ("`quantities`", {"quantities": True}),
    "compact_times.csv": ("`time_format`", {"time_format": "%y%m%d %H%M%S"}),
    "months.csv": ("`window`", {"window": "365d"}),
    "raw.log": ("`regex`", None),
    "heights.csv": ("number", None),
}


@pytest.fixture(params=CASES)
def case(request, session):
    case = {"options": {}, **CASES[request.param]}
    if "labels" in case["options"]:
        case["options"] = case["options"] | {"labels": str(FOLDER / case["options"]["labels"])}
    case["cause"], case["remedy"] = REFUSED.get(case["input"], (None, {}))
    if case["input"] == "underscore" and session and session.version < "4.3":
        case["cause"], case["remedy"] = "Rename", None
    assert case["must"] != ("read" if case["cause"] else "refuse")
    return case


@pytest.mark.platforms
def test_the_library(session, case):
    def read(**more):
        reader = sparkarm.read_sequences if "sequences" in case else sparkarm.read_baskets
        with explained():
            frame = reader(session, FOLDER / case["input"], **case["options"] | more)
            found = rows(frame, "sequence") if "sequences" in case else baskets_of(frame)
        return frame, found

    if case["cause"]:
        with pytest.raises(sparkarm.SparkArmError) as raised:
            read()
        assert case["cause"] in str(raised.value)
        assert case.get("names", "").lower() in str(raised.value).lower()
    if case["remedy"] is not None:
        frame, found = read(**case["remedy"])
        if "sequences" in case:
            assert sorted(steps(each) for [each] in found) == sorted(map(steps, case["sequences"]))
        else:
            assert found == sorted(as_tuples(case["baskets"]))
        if "labels" in case:
            singles = records(sparkarm.mine(frame, min_count=1, max_length=1).itemsets)
            assert {row.items[0]: row.items_labels[0] for row in singles} == case["labels"]


@pytest.mark.classic
def test_the_command(command, case, tmp_path):
    def run(**more):
        given = {**case["options"], **more}
        return command(
            "sequences" if "sequences" in case else "mine",
            FOLDER / case["input"],
            *(word for name, value in given.items() for word in flags(name, value)),
            *("--min-count", 1, "--top", 0, "--output", tmp_path, "--output-format", "jsonl"),
        )

    if case["cause"]:
        refused = run()
        assert refused.exit_code in (2, 3)
        assert case["cause"].strip("`").replace("`", "").replace("_", "-") in refused.stderr
        assert case.get("names", "").lower() in refused.stderr.lower().replace("-", "_")
    if case["remedy"] is not None:
        finished = run(**case["remedy"])
        assert finished.exit_code == 0, finished.stderr
        manifest = json.loads((tmp_path / "manifest.json").read_text())
        table, expected = (
            ("patterns", "sequences") if "sequences" in case else ("itemsets", "baskets")
        )
        lines = (line for part in tmp_path.glob(f"{table}/part-*") for line in part.open())
        found = list(map(json.loads, lines))
        assert manifest[f"n_{expected}"] == len(case[expected])
        if "sequences" in case:
            patterns = {steps(row["sequence"]): row["freq"] for row in found}
            assert patterns == Counter(
                p for each in case[expected] for p in patterns_in(steps(each))
            )
        else:
            itemsets = {tuple(row["items"]): row["freq"] for row in found}
            assert itemsets == Counter(s for basket in case[expected] for s in subsets(basket) if s)
        if "labels" in case:
            assert {row["items"][0]: row["items_labels"][0] for row in found} == case["labels"]


def flags(name, value):
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    return [f"--{flag}={each}" for each in (value if isinstance(value, list) else [value])]


def steps(sequence):
    return tuple((step,) if isinstance(step, str) else tuple(sorted(step)) for step in sequence)


def subsets(items):
    return [subset for n in range(len(items) + 1) for subset in combinations(items, n)]


def patterns_in(sequence):
    patterns = {()}
    for step in sequence:
        patterns |= {(*pattern, part) for pattern in patterns for part in subsets(step) if part}
    return patterns - {()}
