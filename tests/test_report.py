"""Plots, and the report in a real browser."""

import os
import random
import shutil

import pytest

import sparkarm
from sparkarm.report import page as report_page
from tests.frames import dtypes, records
from tests.processes import PROJECT
from tests.results import words

HOSTILE = "</script><img src=x onerror=alert(1)>"
LONG = "抹茶 " + "very " * 60 + "long"
SHOP = [*4 * [[HOSTILE, "tea"]], *3 * [["Café", "milk", LONG]], ["tea", "milk"], ["tea"], ["milk"]]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which(os.environ.get("CHROMIUM", "chromium"))):
        pytest.skip("no chromium on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser):
    """Opens a report, which must neither complain nor ask for anything."""
    page, incidents = browser.new_page(viewport={"width": 1280, "height": 1400}), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happened: incidents.append(happened))
    page.on("request", lambda request: request.is_navigation_request() or incidents.append(request))

    def open_report(path):
        page.goto(path.as_uri())
        page.wait_for_selector("body.ready")
        return page

    yield open_report
    assert incidents == []


def column(page, at):
    return [words(cell) for cell in page.locator(f"#rules td:nth-child({at})").all_inner_texts()]


@pytest.mark.classic
def test_the_page_sorts_filters_and_shows_names_as_text(frame, opened, tmp_path):
    model = sparkarm.mine(frame(SHOP), min_count=1, min_confidence=0.1)
    sparkarm.write_report(model, tmp_path / "report.html")
    page = opened(tmp_path / "report.html")
    assert page.inner_text("#position") == "Rules 1 to 16 of 16"
    assert "100%, against 30% of all 10 baskets: 3.33 times" in page.inner_text("#top-rule")
    assert HOSTILE in column(page, 1)
    assert f" {HOSTILE} " in page.locator("#network text").all_text_contents()
    assert page.locator("img").count() == 0

    page.click("th[data-column=conviction] button")
    assert column(page, 8)[0] == "∞"
    page.click("th[data-column=conviction] button")
    assert column(page, 8)[:3] == ["0.5", "0.6", "1.75"]

    page.fill("[name=words]", "CAFE")
    page.select_option("[name=side]", "antecedent")
    assert page.inner_text("#position").endswith("of 5")
    assert page.locator("#confidence .scatterlayer .point").count() == 5
    page.click("[type=reset]")
    page.wait_for_selector("text=Rules 1 to 16")
    page.fill("[name=support]", "0.4")
    assert sorted(column(page, 2)) == [HOSTILE, "tea"]

    page.fill("[name=support]", "")
    box = page.locator("#strength .nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + box["height"] * 0.8)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + box["height"] - 1, steps=5)
    page.mouse.up()
    page.wait_for_selector("text=Rules 1 to 2 of 2")
    assert column(page, 6) == ["0.333", "0.333"]


@pytest.mark.classic
def test_a_large_result_fits_the_page_and_says_what_it_left_out(frame, opened, tmp_path):
    dice = random.Random(0)
    names = [f"{at:03}" + "語" * 200 for at in range(6000)]
    baskets = [names[at : at + 3] + dice.sample("abcdef", 1) for at in range(0, 6000, 3)]
    model = sparkarm.mine(frame(baskets), min_count=1, max_consequent=1)
    sparkarm.write_report(model, tmp_path / "report.html")
    assert model.n_rules > report_page.MAX_PAGE_RULES
    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    notice = opened(tmp_path / "report.html").inner_text("#left-out")
    assert f"of the {model.n_rules:,} rules, and leaves out" in notice


@pytest.mark.classic
def test_both_commands_write_a_report_and_replace_nothing_else(command, file, opened, tmp_path):
    sales, out, page = file("a.csv", "tea\ntea\njam,tea\n"), tmp_path / "out", tmp_path / "r.html"
    assert not command("mine", sales, "--min-count=2", "--output", out, "--report", page).exit_code
    assert opened(page).inner_text("#top-rule") == "There is no rule to draw."
    assert "--overwrite" in command("report", out, "--report", page).stderr
    assert "never replaced" in command("report", out, "--report", sales, "--overwrite").stderr
    assert not command("report", out, "--report", page, "--overwrite").exit_code
    assert opened(page).inner_text("#origin").startswith("From a.csv.")


@pytest.mark.parametrize("n_rules", [0, 1, 16])
def test_each_plot_draws_any_number_of_rules(table, frame, n_rules):
    model = sparkarm.mine(frame(SHOP), min_count=1, min_confidence=0.1)
    best = sorted(records(model.rules), key=lambda rule: -rule.conviction)[:n_rules]
    rules = table(best, ", ".join(map(" ".join, dtypes(model.rules))))
    scatter = sparkarm.plot_rules(model, rules=rules, y="conviction", max_points=10)
    network, lifts = (
        sparkarm.plot_network(model, rules=rules),
        sparkarm.plot_lift(model, rules=rules),
    )
    if not n_rules:
        assert all("no rule" in each.layout.title.text for each in (scatter, network, lifts))
        return
    assert (len(scatter.data[0].y), max(scatter.data[0].y) < 99) == (min(n_rules, 10), True)
    assert "An infinite conviction" in scatter.layout.title.text
    assert ("sample of 10 of the 16" in scatter.layout.title.text) == (n_rules == 16)
    assert len(network.data[0].x) == sum(lifts.data[0].y) == n_rules
    n_links = sum(len(rule.antecedent) + len(rule.consequent) for rule in best)
    assert len(network.layout.annotations) == n_links
    assert sparkarm.plot_items(model, top=2).data[0].x == (0.6, 0.5)


@pytest.mark.classic
def test_binary_items_are_drawn_in_hex(frame):
    model = sparkarm.mine(frame([[b"\xff", b"a"]], "binary"), min_count=1)
    assert sorted(sparkarm.plot_network(model).data[1].customdata) == ["61", "FF"]


def test_the_databricks_notebook_runs(spark):
    source = (PROJECT / "examples/databricks_notebook.py").read_text()
    shown = []
    exec(source, {"spark": spark, "display": shown.append})
    rules, scatter, network, best = shown
    assert source.startswith("# Databricks notebook source\n")
    assert (rules.count() > 0, len(scatter.data[0].x) > 12, len(network.data[0].x)) == (1, 1, 12)
    assert {(row.cart, row.item) for row in best.collect()} >= {(1, "basil"), (2, "butter")}
