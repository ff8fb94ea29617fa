"""What `sparkarm mine` and `sparkarm sequences` say of a model."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from sparkarm.cli import display
from sparkarm.engine.interface import Engine
from sparkarm.models.excerpts import Excerpt, first_rows
from sparkarm.models.model import Model
from sparkarm.models.sequences import SequenceModel
from sparkarm.options import MEASURES, MiningOptions, OutputOptions
from sparkarm.options.addresses import without_password
from sparkarm.read.tally import RowCounts

_FOR_VISITS = ("key", "item", "idle", "window")
_FOR_ITEMSETS = ("kind", "top_k", "min_support", "max_length", "max_gap", "min_count")
_FOR_RULES = ("min_confidence", "min_lift", "max_consequent", "non_redundant", "across", "alpha")


def excerpts_of(model: Model | SequenceModel, wanted: OutputOptions) -> list[Excerpt]:
    """The rules to print, which have to be fetched while the engine still runs."""
    n_rules = model.n_rules  # which the model then keeps for the summary
    if isinstance(model, SequenceModel):
        return _paths(model, wanted) if wanted.top else []
    if not min(wanted.top, n_rules):
        return []
    figures = [*MEASURES, *model.options.further_measures]
    excerpts = [first_rows(f"Top rules by {wanted.sort_by}", model.rule_frame, figures, wanted)]
    if model.options.simpson:
        reversing, segments = model.rule_frame.where("reverses"), ", ".join(model.options.simpson)
        title = f"Rules that reverse within {segments}: {reversing.count():,}"
        figures = ["freq", "lift", "adjusted_lift", "n_agreeing", "n_reversed"]
        excerpts.append(first_rows(title, reversing, figures, wanted))
    return excerpts


def _paths(model: SequenceModel, wanted: OutputOptions) -> list[Excerpt]:
    longer, figures = model.pattern_frame.where("size(sequence) > 1"), ["freq", "support"]
    title = f"Top rules by {wanted.sort_by}"
    excerpts = [
        first_rows("Commonest patterns of several steps", longer, figures, wanted, has_order=True),
        first_rows(title, model.rule_frame, ["freq", *MEASURES], wanted, has_order=True),
    ]
    return [excerpt for excerpt in excerpts if excerpt.rows]


def print_summary(
    model: Model | SequenceModel,
    engine: Engine,
    rows: RowCounts,
    visits: Mapping[str, Any],
    excerpts: list[Excerpt],
    wanted: OutputOptions,
) -> None:
    display.print_counts(engine.name, ("Rows", rows.n_rows, str(rows)), *_counts(model, visits))
    for excerpt in excerpts:
        if excerpt.rows:
            display.print_table(*excerpt)
        else:
            display.print_note(excerpt.title)
    if model.n_rules == 0:
        display.print_note(model.hint or _no_rule(model))
    edges, found = None, "patterns"
    if isinstance(model, Model):
        edges, found = model.edges, "itemsets"
        if model.options.correction != "none" and (n_tests := model.n_tests):
            display.print_note(_tests(model.options, n_tests))
    display.print_input_notes(rows, edges, model.case_variants)
    if wanted.output:
        tables = f"_{found}, _rules and _manifest" * (wanted.output_format == "table")
        display.print_note(f"Written to {without_password(wanted.output)}{tables}")


def _counts(model: Model | SequenceModel, visits: Mapping[str, Any]) -> list[tuple[str, int, str]]:
    options = model.options
    given = {**options.given(), **visits, "min_confidence": options.confidence_floor}
    by = given.get("by")
    given["min_count"] = f"from {model.min_count}" if by else model.min_count
    given["key"] = " and ".join(given.get("key", ())) or False

    def in_force(names: tuple[str, ...]) -> str:
        named = (name for name in names if given.get(name, False) is not False)
        return ", ".join(name if given[name] is True else f"{name} {given[name]}" for name in named)

    weighted = options.weight and f"weighted by {options.weight}"
    formed = ", ".join(filter(None, [in_force(_FOR_VISITS), weighted]))
    if isinstance(model, Model):
        counts = [("Visits" if visits else "Baskets", model.n_baskets, formed)]
        counts += [("Segments", model.n_segments, f"by {', '.join(by)}")] if by else []
        counts += [("Itemsets", model.n_itemsets, in_force(_FOR_ITEMSETS))]
    else:
        counts = [("Visits" if visits else "Sequences", model.n_sequences, formed)]
        counts += [("Patterns", model.n_patterns, in_force(_FOR_ITEMSETS))]
    return [*counts, ("Rules", model.n_rules, in_force(_FOR_RULES))]


def _no_rule(model: Model | SequenceModel) -> str:
    advice = "No rule passes the thresholds. Lower `min_confidence`, `min_lift` or `min_support`."
    is_tested = "alpha" in model.options.given()
    return f"{advice} Or none is significant at this `alpha`." if is_tested else advice


def _tests(options: MiningOptions, n_tests: dict[int, int]) -> str:
    opening = f"Tests that the {options.correction or 'bonferroni'} correction allows for"
    if options.n_tests:
        return f"{opening}: {_large(options.n_tests)}."
    by_length = (f"{_large(n)} for rules of {length} items" for length, n in n_tests.items())
    return f"{opening}{' in a segment, at most' if options.by else ''}: {'; '.join(by_length)}."


def _large(number: int) -> str:
    return f"{number:,}" if number < 10**9 else f"{Decimal(number):.2e}"
