"""The manual describes the product as it is."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from sparkarm import errors
from sparkarm.options import MiningOptions, OutputOptions, ReadOptions, SessionOptions

PROJECT = Path(__file__).parents[1]


def test_the_readme_example_runs_on_the_demo_sample(spark, tmp_path, monkeypatch, capsys):
    sample = tmp_path / "sample.csv"
    monkeypatch.setattr(sys, "argv", ["make_sample.py", str(sample)])
    runpy.run_path(str(PROJECT / "examples/make_sample.py"), run_name="__main__")
    [example] = re.findall(r"```python\n(.*?)```", (PROJECT / "README.md").read_text(), re.DOTALL)
    exec(example.replace('"out/sample.csv"', repr(str(sample))), {})
    assert "avocado" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "page"),
    [
        (ReadOptions, "input.md"),
        (MiningOptions, "mining.md"),
        (OutputOptions, "jobs.md"),
        (SessionOptions, "jobs.md"),
    ],
)
def test_every_option_is_documented(options, page):
    text = (PROJECT / "docs" / page).read_text()
    assert [name for name in options.names() if f"`{name}" not in text] == []


def test_every_exit_code_is_documented():
    codes = {kind.exit_code for kind in vars(errors).values() if hasattr(kind, "exit_code")}
    documented = re.findall(r"^\| (\d+) \|", (PROJECT / "docs/jobs.md").read_text(), re.MULTILINE)
    assert set(map(int, documented)) == {0, *codes, 130}
