"""What `sparkarm mine` says of a model."""

from decimal import Decimal
from typing import NamedTuple

from pyspark.sql import DataFrame

from sparkarm.baskets.tally import RowCounts
from sparkarm.cli import display
from sparkarm.io.export import ordering, readable
from sparkarm.io.source import without_password
from sparkarm.model import Model
from sparkarm.options import MEASURES, OutputOptions

_SIDES = ["antecedent", "consequent"]
_FOR_ITEMSETS = ("kind", "top_k", "min_support", "max_length", "min_count")
_FOR_RULES = ("min_confidence", "min_lift", "max_consequent", "non_redundant", "across", "alpha")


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
        reversing = model.rules.where("reverses")
        title = (
            f"Rules that reverse within {', '.join(model.options.simpson)}: {reversing.count():,}"
        )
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
        display.print_table(*excerpt) if excerpt.rows else display.print_note(excerpt.title)
    if model.n_rules == 0:
        display.print_note(model.hint or _no_rule(model))
    if options.correction != "none" and (n_tests := model.n_tests):
        display.print_note(_tests(model, n_tests))
    display.print_input_notes(model.edges, model.case_variants)
    if wanted.output:
        tables = "_itemsets, _rules and _manifest" * (wanted.output_format == "table")
        display.print_note(f"Written to {without_password(wanted.output)}{tables}")


def _first(title: str, rules: DataFrame, figures: list[str], wanted: OutputOptions) -> Excerpt:
    texts = [*rules.columns[: rules.columns.index(_SIDES[0])], *_SIDES]
    first = rules.orderBy(*ordering(rules, wanted.sort_by)).limit(min(wanted.top, 1 << 30))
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
    return advice + " It may be that none is significant at this `alpha`." * bool(
        model.options.alpha
    )


def _tests(model: Model, n_tests: dict[int, int]) -> str:
    numbers = [f"{n:,}" if n < 10**9 else f"{Decimal(n):.2e}" for n in n_tests.values()]
    by_length = (
        f"{n} for rules of {length} items" for length, n in zip(n_tests, numbers, strict=True)
    )
    how_many = numbers[0] if model.options.n_tests else "; ".join(by_length)
    at_most = " of a segment, at most" * bool(model.options.by and not model.options.n_tests)
    correction = model.options.correction or "bonferroni"
    return f"Tests that the {correction} correction allows for{at_most}: {how_many}."
