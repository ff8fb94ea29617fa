"""What `sparkarm mine` says of a model."""

from decimal import Decimal
from typing import NamedTuple

from pyspark.sql import DataFrame

from sparkarm.baskets.tally import RowCounts
from sparkarm.cli import display
from sparkarm.io.export import ordering, readable
from sparkarm.io.source import without_password
from sparkarm.model import Model
from sparkarm.options import MEASURES, MiningOptions, OutputOptions

_SIDES = ["antecedent", "consequent"]
_FOR_ITEMSETS = ("kind", "top_k", "min_support", "max_length", "min_count")
_FOR_RULES = ("min_confidence", "min_lift", "max_consequent", "non_redundant", "across", "alpha")
_MOST_PRINTED = 2**31 - 1  # that Spark takes as a limit


class Excerpt(NamedTuple):
    title: str
    texts: list[str]
    figures: list[str]
    rows: list[list[str]]


def excerpts_of(model: Model, wanted: OutputOptions) -> list[Excerpt]:
    """The rules to print, which have to be fetched while Spark still runs."""
    if not min(wanted.top, model.n_rules):
        return []
    figures = [*MEASURES, *model.options.further_measures]
    excerpts = [_first(f"Top rules by {wanted.sort_by}", model.rules, figures, wanted)]
    if model.options.simpson:
        reversing, segments = model.rules.where("reverses"), ", ".join(model.options.simpson)
        title = f"Rules that reverse within {segments}: {reversing.count():,}"
        figures = ["freq", "lift", "adjusted_lift", "n_agreeing", "n_reversed"]
        excerpts.append(_first(title, reversing, figures, wanted))
    return excerpts


def print_summary(
    model: Model, rows: RowCounts, excerpts: list[Excerpt], wanted: OutputOptions
) -> None:
    options = model.options
    given = options.given() | {"min_confidence": options.confidence_floor}
    given["min_count"] = f"from {model.min_count}" if options.by else model.min_count

    def in_force(names: tuple[str, ...]) -> str:
        named = (name for name in names if given.get(name, False) is not False)
        return ", ".join(name if given[name] is True else f"{name} {given[name]}" for name in named)

    display.print_counts(
        ("Rows", rows.n_rows, str(rows)),
        ("Baskets", model.n_baskets, f"weighted by {options.weight}" if options.weight else ""),
        *([("Segments", model.n_segments, f"by {', '.join(options.by)}")] if options.by else []),
        ("Itemsets", model.n_itemsets, in_force(_FOR_ITEMSETS)),
        ("Rules", model.n_rules, in_force(_FOR_RULES)),
    )
    for excerpt in excerpts:
        if excerpt.rows:
            display.print_table(*excerpt)
        else:
            display.print_note(excerpt.title)
    if model.n_rules == 0:
        display.print_note(model.hint or _no_rule(model))
    if options.correction != "none" and (n_tests := model.n_tests):
        display.print_note(_tests(options, n_tests))
    display.print_input_notes(model.edges, model.case_variants)
    if wanted.output:
        tables = "_itemsets, _rules and _manifest" * (wanted.output_format == "table")
        display.print_note(f"Written to {without_password(wanted.output)}{tables}")


def _first(title: str, rules: DataFrame, figures: list[str], wanted: OutputOptions) -> Excerpt:
    texts = [*rules.columns[: rules.columns.index(_SIDES[0])], *_SIDES]
    first = rules.orderBy(*ordering(rules, wanted.sort_by)).limit(min(wanted.top, _MOST_PRINTED))
    rows = [
        [_cell(rule[name], name in figures) for name in texts + figures]
        for rule in readable(first).collect()
    ]
    return Excerpt(title, texts, figures, rows)


def _cell(value: object, is_figure: bool) -> str:
    if is_figure and isinstance(value, float):
        return f"{value:.4g}"
    return "" if value is None else str(value)


def _no_rule(model: Model) -> str:
    advice = "No rule passes the thresholds. Lower `min_confidence`, `min_lift` or `min_support`."
    return f"{advice} Or none is significant at this `alpha`." if model.options.alpha else advice


def _tests(options: MiningOptions, n_tests: dict[int, int]) -> str:
    opening = f"Tests that the {options.correction or 'bonferroni'} correction allows for"
    if options.n_tests:
        return f"{opening}: {_large(options.n_tests)}."
    by_length = (f"{_large(n)} for rules of {length} items" for length, n in n_tests.items())
    return f"{opening}{' in a segment, at most' if options.by else ''}: {'; '.join(by_length)}."


def _large(number: int) -> str:
    return f"{number:,}" if number < 10**9 else f"{Decimal(number):.2e}"
