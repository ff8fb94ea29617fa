"""Each output format, through the command line."""

import csv
import json

import pytest

from sparkarm.engine.choice import frame_of
from sparkarm.store.export import readable
from tests.results import rows, words

pytestmark = pytest.mark.platforms

SALES = "tea,milk\ntea,milk\ntea\njam\n"


def sheet(path):
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def mine(command, file):
    def run(*flags, sales=SALES, exit_code=0):
        done = command("mine", file("sales.csv", sales), "--top", 0, *flags)
        assert done.exit_code == exit_code, done.stderr
        return done.stdout + done.stderr

    return run


def test_item_lists_are_unambiguous_and_start_no_formula(table):
    items = ["=1+1", "a, b", '7"', "{x}", "x;=cmd()", "x; y", "two\nlines", "é\\"]
    itemsets = frame_of(table([(items,)], "items array<string>"), "test")
    [[text]] = readable(itemsets).rows()
    assert text == r'{=1+1, "a, b", "7\"", "{x}", "x\u003b=cmd()", x; y, "two\nlines", é\}'
    assert json.loads(r'"x\u003b=cmd()"') == items[4]


@pytest.mark.classic
class TestFiles:
    def test_segments_stay_text_and_an_infinite_odds_ratio_is_spelled_out(self, mine, tmp_path):
        sales = (
            '"+shop, 1",n,cart\n=1+1,3,"a,b"\n=1+1,1,c\nx;@y,2,"a,b"\n-,1,"a,b"\nnorth,9,"a,b"\n'
        )
        flags = "--items-column", "cart", "--by", "+shop, 1", "--weight", "n", "--min-count", 1
        flags += "--consequent", "b", "--sort-by", "odds_ratio"
        printed = mine(*flags, "--output", tmp_path / "rules.csv", "--top", 1, sales=sales)
        assert "Segments 4 by +shop, 1" in words(printed)
        assert "odds_ratio" in printed
        assert [
            (row['"+shop, 1"'], row["odds_ratio"]) for row in sheet(tmp_path / "rules.csv")
        ] == [
            ('"=1+1"', "inf"),
            ("north", ""),
            (r'"x\u003b@y"', ""),
            ('"-"', ""),
        ]

    def test_one_csv_file_under_the_same_guard(self, mine, tmp_path):
        out = tmp_path / "out" / "rules.csv"
        sales = 'no,sku,name\n1,1,"crème, 7"""\n1,2,@x\n2,2,@x\n3,3,\n'
        flags = "--basket", "no", "--item", "sku", "--labels", "name", "--output", out
        mine(*flags, "--min-count", 1, "--sort-by", "confidence", sales=sales)
        first, second = sheet(out)
        assert (first["antecedent"], first["consequent"]) == (r'{"crème, 7\""}', "{@x}")
        assert (first["antecedent_codes"], first["lift"], first["conviction"]) == (
            "{1}",
            "1.5",
            "inf",
        )
        assert float(second["conviction"]) == pytest.approx(4 / 3)
        assert [path.name for path in out.parent.iterdir()] == ["rules.csv"]

        assert "--overwrite" in mine("--output", out, "--min-count", 1, exit_code=6)
        flags = "--output", out, "--overwrite", "--min-count", 3
        assert "--allow-empty" in mine(*flags, exit_code=6)
        assert len(sheet(out)) == 2
        mine(*flags, "--allow-empty")
        assert sheet(out) == []
        out.write_text("my,own\n")
        assert "never replaced" in mine(*flags, exit_code=6)

    def test_more_rules_than_a_spreadsheet_holds(self, mine, tmp_path):
        flags = "--min-count", 1, "--output", tmp_path / "rules.csv"
        message = mine(*flags, sales=",".join("abcdefghijklm"), exit_code=6)
        assert "There are 1,577,940 rules" in message

    def test_one_format_replaces_another_on_any_file_system(
        self, session, mine, tmp_path, spark_settings
    ):
        out = tmp_path / "mounted" / "out"
        out.parent.mkdir()
        spark_settings("fs.viewfs.mounttable.test.link./data", out.parent.as_uri())
        address = "viewfs://test/data/out" if session else out
        flags = "--min-count", 2, "--output", address, "--overwrite"

        mine(*flags, "--output-format", "csv")
        assert [row["items"] for row in sheet(out / "itemsets.csv")] == [
            "{tea}",
            "{milk}",
            "{milk, tea}",
        ]
        mine(*flags, "--output-format", "jsonl")
        assert {path.name for path in out.glob("[!.]*")} == {"itemsets", "rules", "manifest.json"}
        lines = [
            line for part in out.glob("rules/*.json") for line in part.read_text().splitlines()
        ]
        convictions = {rule["antecedent"][0]: rule["conviction"] for rule in map(json.loads, lines)}
        assert convictions == {"milk": None, "tea": 1.5}

        (out / "rules.csv").write_text("my own")
        assert "never replaced" in mine(*flags, "--output-format", "csv", exit_code=6)


@pytest.mark.only_spark
def test_tables_under_the_same_guard(spark, mine, command):
    spark.sql("CREATE DATABASE shop")
    spark.range(1).write.saveAsTable("shop.may_notes")
    spark.range(1).write.saveAsTable("shop.june_rules")
    flags = "--output-format", "table", "--output", "shop.may"

    mine(*flags, "--min-count", 2)
    assert "--overwrite" in mine(*flags, "--min-count", 1, exit_code=6)
    assert "--allow-empty" in mine(*flags, "--min-count", 3, "--overwrite", exit_code=6)
    own = command("mine", "shop.may_itemsets", *flags, "--overwrite", "--min-count", 1)
    assert "holds the input" in own.stderr
    assert "never replaced" in mine(
        *flags[:3], "shop.june", "--overwrite", "--min-count", 1, exit_code=6
    )
    mine(*flags, "--min-count", 1, "--min-confidence", 1, "--overwrite")

    tables = {table.name for table in spark.catalog.listTables("shop") if not table.isTemporary}
    assert tables == {"may_itemsets", "may_rules", "may_manifest", "may_notes", "june_rules"}
    rules = spark.table("shop.may_rules").select("antecedent", "conviction")
    assert rows(rules) == [(("milk",), float("inf"))]
    assert json.loads(spark.table("shop.may_manifest").first().manifest)["n_itemsets"] == 4
