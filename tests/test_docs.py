"""The manual describes the product as it is."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import sparkarm
from sparkarm import errors
from sparkarm.cli.app import app
from sparkarm.options import (
    MiningOptions,
    OutputOptions,
    PandasOptions,
    PlotOptions,
    ProfileOptions,
    ReadOptions,
    RecommendOptions,
    ReportOptions,
    SequenceOptions,
    SessionOptions,
)
from tests.results import rows, words

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
ON_THE_SAMPLE = [
    *("../README", "engines", "using", "plots", "mllib", "mining", "thresholds", "algorithms"),
    *("narrowing", "measures", "segments"),
]
STORES = "north", "south"
LAYOUTS = re.findall(
    r"(?s)```text (\S+)\n(.*?)```\s*```sh\nsparkarm mine \S+(.*?)```",
    (PROJECT / "docs/layouts.md").read_text(),
)


@pytest.mark.classic
@pytest.mark.parametrize(("name", "content", "flags"), LAYOUTS, ids=[each[0] for each in LAYOUTS])
def test_the_example_of_each_layout(command, file, tmp_path, name, content, flags):
    out = tmp_path / "out"
    command("mine", file(name, content), *shlex.split(flags), "--top", 0, "--output", out)
    itemsets = dict(rows(sparkarm.load(out).itemsets, "items", "freq"))
    if "attributes" in name:
        assert ("age=(-inf,30)", "plan=basic", "spend=(-inf,80)", "zip=10115") in itemsets
    else:
        assert (len(itemsets), itemsets["tea",], itemsets["milk", "salt, fine", "tea"]) == (7, 2, 1)


@pytest.mark.classic
def test_the_examples_run_on_the_demo_sample(spark, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["make_sample.py", str(tmp_path / "sample.csv")])
    runpy.run_path(str(PROJECT / "examples/make_sample.py"), run_name="__main__")
    names = {}
    baskets = enumerate((tmp_path / "sample.csv").read_text().splitlines())
    sales = (f"{at},{STORES[at % 2]},{item}\n" for at, line in baskets for item in line.split(","))
    (tmp_path / "sales.csv").write_text("".join(["invoice,store,product\n", *sales]))
    for page in ON_THE_SAMPLE:
        for example in blocks(f"{page}.md", "python"):
            exec(re.sub(r'"(out/|(?=sales.csv))', f'"{tmp_path}/', example), names)
    assert capsys.readouterr().out.count("avocado") > 5
    assert (tmp_path / "rules.html").exists()


@pytest.mark.classic
def test_the_example_that_cuts_new_data_alike(session):
    ages = sparkarm.to_baskets(pd.DataFrame({"age": [20, 70]}), spark=session, edges={"age": [40]})
    names = {"model": sparkarm.mine(ages, min_count=1), "next_month": pd.DataFrame({"age": [39]})}
    [example] = blocks("layouts.md", "python")
    exec(example, {"sparkarm": sparkarm}, names)
    assert rows(names["baskets"]) == [(("age=(-inf,40)",),)]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (PROJECT / "docs" / page).read_text())


@pytest.mark.classic
@pytest.mark.parametrize("task", [0, 1], ids=["paths", "failures"])
def test_the_worked_tasks_on_logs_print_what_the_page_shows(command, data, task):
    _, verb, name, *flags = shlex.split(blocks("logs.md", "sh")[task])
    printed = words(command(verb, data / "events" / name, *flags).stdout)
    shown = blocks("logs.md", "text")[task].replace("...", "").splitlines()
    assert [line for line in shown if words(line) not in printed] == []


@pytest.mark.classic
def test_the_library_examples_for_logs_and_sequences(spark, data, capsys):
    log = str(data / "events/access.log.gz")
    for page, printed in [("logs.md", "/blog/tags/puppet"), ("sequences.md", "[Cart]")]:
        [example] = blocks(page, "python")
        exec(example.replace("access.log.gz", log), {"spark": spark, "sparkarm": sparkarm})
        assert printed in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "pages"),
    [
        (ReadOptions, ["input.md", "layouts.md", "choosing.md", "logs.md"]),
        (SequenceOptions, ["sequences.md"]),
        (MiningOptions, ["mining.md", "narrowing.md", "measures.md", "segments.md"]),
        (OutputOptions, ["jobs.md", "output.md"]),
        (RecommendOptions, ["using.md"]),
        (PandasOptions, ["using.md"]),
        (PlotOptions, ["plots.md"]),
        (ReportOptions, ["plots.md"]),
        (ProfileOptions, ["thresholds.md"]),
        (SessionOptions, ["jobs.md"]),
    ],
)
def test_every_option_is_documented(options, pages):
    text = "".join((PROJECT / "docs" / page).read_text() for page in pages)
    assert [name for name in options.names() if f"`{name}" not in text] == []


def test_every_command_in_the_manual_is_accepted(monkeypatch):
    jobs = {"mine.run_mining_job", "profile.run_profile", "recommend.run_recommend"}
    started = []
    for job in (*jobs, "report.run_report"):
        monkeypatch.setattr(f"sparkarm.cli.{job}", lambda *arguments: started.append(arguments))
    monkeypatch.chdir(PROJECT)
    text = "".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", "")
    text = re.sub(r"spark-submit .*jobs/mine_(rules)?(\w*).py", r"sparkarm \2", text)
    text = text.replace("sparkarm  ", "sparkarm mine ")
    commands = re.findall(r"(?m)^sparkarm (.*)", text)
    for command in commands:
        run = CliRunner().invoke(app, shlex.split(command, comments=True))
        assert run.exit_code == 0, (command, run.output)
    assert len(started) == len(commands) > 50


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            assert not anchor or anchor in anchors(target), (page.name, file, anchor)


def test_every_exit_code_is_documented():
    codes = {kind.exit_code for kind in vars(errors).values() if hasattr(kind, "exit_code")}
    documented = re.findall(r"^\| (\d+) \|", (PROJECT / "docs/jobs.md").read_text(), re.MULTILINE)
    assert set(map(int, documented)) == {0, *codes, 130}
