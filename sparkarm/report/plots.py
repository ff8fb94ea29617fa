"""The library's doors to plots and the report. Each plot is a Plotly figure."""

import os
from collections.abc import Mapping
from typing import Any, Unpack

import plotly.graph_objects as go

from sparkarm.errors import InputError
from sparkarm.failures import explained
from sparkarm.frames import AnyFrame
from sparkarm.models.model import Model
from sparkarm.options import (
    FOR_ITEM_PLOT,
    FOR_NETWORK,
    FOR_RULE_PLOT,
    OutputOptions,
    PlotOptions,
    ReportOptions,
    keywords,
    reject_unknown,
    takes,
)
from sparkarm.report import charts
from sparkarm.report.file import ReportFile
from sparkarm.report.network import network
from sparkarm.report.page import page_of
from sparkarm.report.selection import Rules
from sparkarm.store.guard import guarded, inputs_of


@takes(PlotOptions, FOR_RULE_PLOT)
def plot_rules(
    model: Model, *, rules: AnyFrame | None = None, **options: Unpack[keywords.RulePlot]
) -> go.Figure:
    """A point for each rule, or for a sample. `rules` takes some rows of `model.rules`."""
    checked = _parse(model, options, FOR_RULE_PLOT, "plot_rules")
    if checked.y == checked.color and "color" not in options:
        checked = checked.changed({"color": "confidence"})
    with explained():
        chosen = Rules.of(model, rules, "plot_rules", checked.x, checked.y, checked.color)
        darkest_last = chosen.sample(checked.max_points).sort_values(checked.color, kind="stable")
        return charts.scatter(darkest_last, chosen.number, checked)


def plot_lift(model: Model, *, rules: AnyFrame | None = None) -> go.Figure:
    """How many of all rules have which lift."""
    _require_model(model, "plot_lift")
    with explained():
        return charts.lift_distribution(*Rules.of(model, rules, "plot_lift").count_by_lift())


@takes(PlotOptions, FOR_ITEM_PLOT)
def plot_items(model: Model, **options: Unpack[keywords.ItemPlot]) -> go.Figure:
    """The share of the baskets that has each of the commonest items."""
    top = _parse(model, options, FOR_ITEM_PLOT, "plot_items").top
    with explained():
        items = model.top_items[:top]
    return charts.item_frequencies(items, model.n_baskets, bool(model.options.by))


@takes(PlotOptions, FOR_NETWORK)
def plot_network(
    model: Model, *, rules: AnyFrame | None = None, **options: Unpack[keywords.NetworkPlot]
) -> go.Figure:
    """The strongest rules, each as one node between the items of its two sides."""
    checked = _parse(model, options, FOR_NETWORK, "plot_network")
    with explained():
        chosen = Rules.of(model, rules, "plot_network", checked.sort_by)
        strongest = chosen.strongest(checked.sort_by, checked.top)
        return network(strongest, chosen.number, checked.sort_by)


def write_report(model: Model, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write one HTML page that works offline: a summary, the rules to search, and the plots."""
    _require_model(model, "write_report")
    path = str(ReportOptions(report=path or "").report)  # type: ignore[arg-type]
    file = ReportFile(path, OutputOptions(overwrite=overwrite).overwrite)
    with explained(), guarded(inputs_of(*model.sources), file):
        file.write(page_of(model, source=None))


def _parse(model: Model, options: Mapping[str, Any], known: list[str], door: str) -> PlotOptions:
    _require_model(model, door)
    reject_unknown(options, known, f" of `{door}`")
    return PlotOptions(**options)


def _require_model(model: Any, door: str) -> None:
    if not isinstance(model, Model):
        raise InputError(
            f"{door}() takes what mine() or load() returns, not a {type(model).__name__}."
        )
