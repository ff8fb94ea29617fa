"""The manual describes the product as it is."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

from sparkarm import errors
from sparkarm.options import (
    MiningOptions,
    OutputOptions,
    ProfileOptions,
    ReadOptions,
    SessionOptions,
)
from tests.results import rows

PROJECT = Path(__file__).parents[1]
LAYOUTS = re.findall(
    r"(?s)```text (\S+)\n(.*?)```\s*```sh\nsparkarm mine \S+(.*?)```",
    (PROJECT / "docs/layouts.md").read_text(),
)


@pytest.mark.classic
@pytest.mark.parametrize(("name", "content", "flags"), LAYOUTS, ids=[each[0] for each in LAYOUTS])
def test_the_example_of_each_layout(spark, command, file, tmp_path, name, content, flags):
    out = tmp_path / "out"
    command("mine", file(name, content), *shlex.split(flags), "--top", 0, "--output", out)
    itemsets = dict(rows(spark.read.parquet(str(out / "itemsets")).select("items", "freq")))
    if "attributes" in name:
        assert ("age=(-inf,30)", "plan=basic", "spend=(-inf,80)", "zip=10115") in itemsets
    else:
        assert (len(itemsets), itemsets["tea",], itemsets["milk", "salt, fine", "tea"]) == (7, 2, 1)


def test_the_readme_example_runs_on_the_demo_sample(spark, tmp_path, monkeypatch, capsys):
    sample = tmp_path / "sample.csv"
    monkeypatch.setattr(sys, "argv", ["make_sample.py", str(sample)])
    runpy.run_path(str(PROJECT / "examples/make_sample.py"), run_name="__main__")
    [example] = re.findall(r"```python\n(.*?)```", (PROJECT / "README.md").read_text(), re.DOTALL)
    exec(example.replace('"out/sample.csv"', repr(str(sample))), {})
    assert "avocado" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "pages"),
    [
        (ReadOptions, ["input.md", "layouts.md", "choosing.md"]),
        (MiningOptions, ["mining.md", "narrowing.md", "measures.md", "segments.md"]),
        (OutputOptions, ["jobs.md", "output.md"]),
        (ProfileOptions, ["jobs.md"]),
        (SessionOptions, ["jobs.md"]),
    ],
)
def test_every_option_is_documented(options, pages):
    text = "".join((PROJECT / "docs" / page).read_text() for page in pages)
    assert [name for name in options.names() if f"`{name}" not in text] == []


def test_every_exit_code_is_documented():
    codes = {kind.exit_code for kind in vars(errors).values() if hasattr(kind, "exit_code")}
    documented = re.findall(r"^\| (\d+) \|", (PROJECT / "docs/jobs.md").read_text(), re.MULTILINE)
    assert set(map(int, documented)) == {0, *codes, 130}
