"""The job behind `sparkarm mine` and jobs/mine_rules.py."""

import logging
import warnings
from typing import Any

from sparkarm import runtime
from sparkarm.api import mine
from sparkarm.baskets.tally import RowCounts
from sparkarm.cli import display
from sparkarm.cli.reading import opened_input
from sparkarm.cli.settings import Settings
from sparkarm.errors import EmptyResultWarning
from sparkarm.io.csv_file import RulesFile
from sparkarm.io.export import ordering, readable
from sparkarm.io.manifest import Counts, Manifest
from sparkarm.io.result_folder import ResultFolder
from sparkarm.io.source import Source, without_password
from sparkarm.io.storage import Location
from sparkarm.model import Model
from sparkarm.options import MEASURES, MiningOptions, OutputOptions, ReadOptions

logger = logging.getLogger(__name__)

_NO_RULE = "No rule passes the thresholds. Lower `min_confidence`, `min_lift` or `min_support`."
_SIDES = ("antecedent", "consequent")


def run_mining_job(settings: Settings, mining: MiningOptions, wanted: OutputOptions) -> None:
    writes_tables = wanted.output_format == "table"
    with (
        opened_input(settings, writes_tables) as (source, baskets, tally),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", EmptyResultWarning)  # the summary has the same hint
        kind = RulesFile if wanted.is_one_file else ResultFolder
        if output := wanted.output and kind(source.spark, wanted):
            output.check(source.files or baskets.inputFiles())

        model = mine(baskets, **mining.given())
        try:
            rows = tally.observed()
            logger.info("Making the rules of %s itemsets", f"{model.n_itemsets:,}")
            top_rules = _top_rules(model, wanted)
            if output:  # last, so that a run that fails has replaced nothing
                logger.info("Writing the result")
                manifest = _manifest(model, source, settings.read, wanted, rows)
                output.write(model.itemsets, model.rules, manifest)
        finally:
            model.unpersist()
    _print_summary(model, rows, top_rules, wanted)


def _top_rules(model: Model, wanted: OutputOptions) -> list[list[str]]:
    if not (n := min(wanted.top, model.n_rules)):
        return []
    ranked = model.rules.orderBy(*ordering(model.rules, wanted.sort_by))
    rules = readable(ranked.limit(n)).collect()
    return [
        [*(rule[side] for side in _SIDES), *(f"{rule[measure]:.4g}" for measure in MEASURES)]
        for rule in rules
    ]


def _manifest(
    model: Model, source: Source, read: ReadOptions, wanted: OutputOptions, rows: RowCounts
) -> Manifest:
    options: dict[str, Any] = model.options.given() | read.given()
    options["min_confidence"] = model.options.confidence_floor
    for path in options.keys() & {"labels", "edges_from"}:
        options[path] = without_password(options[path])
    is_qualified = source.format == "table" or runtime.is_connect(source.spark)
    return Manifest(
        without_password(
            source.path if is_qualified else str(Location.of(source.spark, source.path))
        ),
        options,
        Counts(model.n_baskets, model.min_count, model.n_itemsets, model.n_rules),
        wanted.output_format or "parquet",
        rows._asdict(),
        model.edges,
    )


def _print_summary(
    model: Model, rows: RowCounts, top_rules: list[list[str]], wanted: OutputOptions
) -> None:
    given = model.options.given()
    given |= {"min_count": model.min_count, "min_confidence": model.options.confidence_floor}

    def in_force(*names: str) -> str:
        return ", ".join(f"{name} {given[name]}" for name in names if name in given)

    display.print_counts(
        ("Rows", rows.n_rows, str(rows)),
        ("Baskets", model.n_baskets, ""),
        ("Itemsets", model.n_itemsets, in_force("min_support", "max_length", "min_count")),
        ("Rules", model.n_rules, in_force("min_confidence", "min_lift", "max_consequent")),
    )
    if top_rules:
        display.print_table(f"Top rules by {wanted.sort_by}", _SIDES, MEASURES, top_rules)
    if model.n_rules == 0:
        display.print_note(model.hint or _NO_RULE)
    display.print_input_notes(model.edges, model.case_variants)
    if wanted.output:
        tables = "_itemsets, _rules and _manifest" * (wanted.output_format == "table")
        display.print_note(f"Written to {without_password(wanted.output)}{tables}")
