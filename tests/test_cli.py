"""`sparkarm mine`, run in this process."""

import json
import re
import tomllib
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sparkarm.cli.settings import gather_settings
from tests.mining.test_segments import STONES
from tests.results import as_tuples, words

pytestmark = pytest.mark.classic

SALES = "tea,milk\ntea,milk\ntea\njam\n"


@pytest.fixture
def mine(command):
    return partial(command, "mine")


def written(folder, *columns):
    saved = pq.read_table(folder, columns=list(columns) or None).to_pylist()
    return sorted(as_tuples([*row.values()]) for row in saved)


def test_it_prints_a_summary_and_writes_the_result(mine, file, tmp_path):
    out = tmp_path / "out"
    run = mine(file("sales.csv", SALES), "--min-support", 0.5, "--output", out)
    assert (run.exit_code, run.stderr) == (0, "")
    summary = (
        "Rows 4 4 used Baskets 4 Itemsets 3 min_support 0.5, min_count 2 Rules 2 min_confidence 0.5"
    )
    assert words(run.stdout).startswith(summary)
    assert "{milk} {tea} 0.5 1 1.333 0.125 inf" in words(run.stdout)

    itemsets, rules = written(out / "itemsets"), written(out / "rules", "antecedent", "confidence")
    assert itemsets == [(("milk",), 2, 0.5), (("milk", "tea"), 2, 0.5), (("tea",), 3, 0.75)]
    assert rules == [(("milk",), 1), (("tea",), 2 / 3)]
    manifest = json.loads((out / "manifest.json").read_text())
    assert datetime.fromisoformat(manifest.pop("created_at")) <= datetime.now(UTC)
    assert manifest.pop("sparkarm_version")
    assert (manifest.pop("seconds")["mine"] >= 0, manifest.pop("partitions")) == (True, None)
    assert manifest == {
        "format": "sparkarm",
        "format_version": 1,
        "source": f"file:{tmp_path}/sales.csv",
        "options": {"min_support": 0.5, "min_confidence": 0.5, "max_results": 100_000_000},
        "output_format": "parquet",
        "rows": {"n_rows": 4, "dropped": {}},
        "edges": None,
        "n_tests": None,
        "top_items": [["tea", 3], ["milk", 2]],
        "has_taxonomy": False,
        "n_baskets": 4,
        "min_count": 2,
        "n_itemsets": 3,
        "n_rules": 2,
    }


def test_flags_override_the_file(mine, file):
    sales = file("sales.csv", "no,item\n1,a\n1,b\n2,a\n")
    toml = f"input = '{sales}'\nbasket = 'no'\nitem = 'item'\nmin_count = 2\nmin_lift = 1"
    run = mine("--config", file("job.toml", toml), "--min-count", 1, "--top", 0)
    assert words(run.stdout).count("min_count 1 Rules 2 min_confidence 0.0, min_lift 1.0 Engine")
    config = file("job.toml", toml + "\noverwrite = true")
    assert gather_settings(config, {"overwrite": False}).given["overwrite"] is False


@pytest.mark.parametrize("config", sorted(Path("conf").glob("*.toml")))
def test_the_example_configurations_are_sound(config):
    assert gather_settings(config, {}).input == tomllib.loads(config.read_text())["input"]


@pytest.mark.parametrize("is_stored", [False, True])
def test_the_summary_accounts_for_every_row(mine, file, tmp_path, is_stored):
    path = file("a.csv", "May\nno,item,n\n1,a,1\n\n,,\n1,b,0\n,c,1\n2,,1\n3,A,1\n")
    expected = "Rows 8 2 used, 1 with a title, a remark or another header, 2 blank, "
    if is_stored:
        sales = [("1", "a", 1), ("1", "b", 0), (None, "c", 1), ("2", None, 1), ("3", "A", 1)]
        path, expected = tmp_path / "table", "Rows 5 2 used, "
        cells = pa.array(
            sales, pa.struct({"no": pa.string(), "item": pa.string(), "n": pa.int32()})
        )
        pq.write_to_dataset(pa.table(cells.flatten(), ["no", "item", "n"]), path)
    flags = path, "--basket", "no", "--item", "item", "--min-count", 1
    printed = words(mine(*flags, "--where", "n > 0").stdout)
    expected += "1 left out by --where, 1 without a basket key, 1 without an item Baskets 3"
    assert printed.startswith(expected)
    assert 'differ only in letter case and were kept apart, such as "A" and "a"' in printed
    nothing = mine(*flags, "--where", "n > 5")
    assert nothing.exit_code == 4
    assert "5 left out by --where" in nothing.stderr


def test_edges_are_recorded_and_used_again(mine, file, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    run = mine(file("a.csv", "kg\n1\n4\n12\n19\n"), "--bins", 2, "--min-count", 1, "--output", old)
    assert "cut at the --edges kg=10." in run.stdout
    mine(file("b.csv", "kg\n9\n"), "--edges-from", old, "--min-count", 1, "--output", new)
    assert json.loads((new / "manifest.json").read_text())["edges"] == {"kg": [10]}
    assert written(new / "itemsets") == [(("kg=(-inf,10)",), 1, 1)]


def test_item_names_stay_text(mine, file):
    run = mine(file("a.csv", '[/red],\x1b[2J,"a, b"\n[/red]\n'), "--min-count", 1, "--top", 20)
    assert r'{"\u001B[2J", [/red]} {"a, b"}' in words(run.stdout)


def test_no_rule_is_a_hint_and_no_error(mine, file):
    run = mine(file("sales.csv", SALES), "--min-count", 9)
    assert (run.exit_code, run.stderr) == (0, "")
    assert "No item stands in at least 9 of the 4 baskets. Lower --min-support" in run.stdout


def test_narrowing_options_come_from_a_file_and_their_columns_are_kept(mine, file):
    lines = (f"{size},{treatment},{outcome},{n}\n" for size, (treatment, outcome), n in STONES)
    cases = file("stones.csv", "size,treatment,outcome,cases\n" + "".join(lines))
    job = """
        layout = "attributes"
        weight = "cases"
        simpson = "size = 'small' AS is_small"
        consequent_like = ["outcome=c*"]
        exclude = ["size=small", "size=large"]
        top_k = 2
        alpha = 1
        n_tests = 1
    """
    printed = words(mine(cases, "--config", file("job.toml", job)).stdout)
    assert "Baskets 700 weighted by cases Itemsets 2 top_k 2, min_count 273" in printed
    assert "Rules that reverse within is_small: 2" in printed
    assert "{treatment=keyhole} {outcome=cured} 289 1.028 0.9769 0 2" in printed
    assert "correction allows for: 1." in printed


@pytest.mark.parametrize(
    ("arguments", "exit_code", "message"),
    [
        ("--min-count 1", 2, "Name the input"),
        ("sales.csv", 2, "Give --min-support"),
        ("sales.csv --min-support 5", 2, "--min-support must be a share"),
        ("--config typo.toml", 2, 'Unknown option "min_suport" in typo.toml. Did you mean'),
        ("--config sales.csv", 2, "not valid TOML"),
        ("--config nothing.toml", 2, "Cannot read nothing.toml"),
        ("HERE/nothing.csv --min-count 1", 3, "There is no file"),
        ("HERE/sales.csv --min-count 1 --basket te --item milk", 3, "Did you mean --basket tea?"),
        ("HERE/sales.csv --min-count 1 --by shop", 3, "Name one with --by"),
        ("HERE/sales.csv --min-count 1 --consequent Tea", 3, '--consequent "Tea" matches no item'),
        ("HERE/sales.csv --min-count 1 --min-baskets 5 --output HERE/out", 4, "has 4 baskets"),
        ("HERE/sales.csv --min-count 1 --max-results 2 --output HERE/out", 5, "--max-length"),
        ("HERE/sales.csv --min-count 1 --overwrite --output HERE", 6, "holds the input"),
        ("HERE/sales.csv --min-count 1 --output HERE/typo.toml/out", 6, "Cannot write"),
    ],
)
def test_a_mistake_gives_one_line_and_its_exit_code(
    mine, file, tmp_path, monkeypatch, arguments, exit_code, message
):
    monkeypatch.chdir(tmp_path)
    file("sales.csv", SALES)
    file("typo.toml", "min_suport = 0.1")
    run = mine(*(argument.replace("HERE", str(tmp_path)) for argument in arguments.split()))
    assert (run.exit_code, run.stdout) == (exit_code, "")
    assert re.fullmatch(f"Error: .*{re.escape(message)}.*\n", run.stderr)
    assert not (tmp_path / "out").exists()
