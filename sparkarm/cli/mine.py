"""The job behind `sparkarm mine` and jobs/mine_rules.py."""

import logging
import warnings
from dataclasses import asdict
from typing import Any, NamedTuple

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from sparkarm.api import mine
from sparkarm.cli import display
from sparkarm.cli.session import spark_session
from sparkarm.cli.settings import Settings
from sparkarm.errors import EmptyResultWarning
from sparkarm.failures import explained
from sparkarm.io.manifest import Counts, Manifest
from sparkarm.io.output import ResultFolder
from sparkarm.io.read import read_baskets
from sparkarm.io.source import without_password
from sparkarm.io.storage import Location
from sparkarm.model import Model

logger = logging.getLogger(__name__)

_NO_RULE = "No rule passes the thresholds. Lower `min_confidence`, `min_lift` or `min_support`."


class _Summary(NamedTuple):
    counts: Counts
    top_rules: list[dict[str, Any]]
    hint: str | None


def run_mining_job(settings: Settings) -> None:
    with display.showing_stages(), warnings.catch_warnings():
        warnings.simplefilter("ignore", EmptyResultWarning)  # the summary has the same hint
        logger.info("Starting Spark")
        with spark_session(settings.session) as spark, explained():
            summary = _mine_and_write(spark, settings)

    display.print_counts(summary.counts, settings.mining)
    if summary.top_rules:
        display.print_rules(summary.top_rules, settings.output.sort_by)
    if summary.counts.n_rules == 0:
        display.print_note(summary.hint or _NO_RULE)
    if settings.output.output:
        display.print_note(f"Written to {without_password(settings.output.output)}")


def _mine_and_write(spark: SparkSession, settings: Settings) -> _Summary:
    logger.info("Looking at the input")
    baskets = read_baskets(spark, settings.input, **asdict(settings.read))
    wanted, folder = settings.output, None
    if wanted.output:
        folder = ResultFolder(spark, wanted.output, wanted.overwrite, wanted.allow_empty)
        folder.check(baskets.inputFiles())

    model = mine(baskets, **asdict(settings.mining))
    try:
        logger.info("Making the rules of %s itemsets", f"{model.n_itemsets:,}")
        counts = Counts(model.n_baskets, model.min_count, model.n_itemsets, model.n_rules)
        summary = _Summary(counts, _top_rules(model, wanted.sort_by, wanted.top), model.hint)
        if folder:  # last, so that a run that fails has replaced nothing
            logger.info("Writing the result")
            folder.write(model.itemsets, model.rules, _manifest(spark, settings, counts))
        return summary
    finally:
        model.unpersist()


def _top_rules(model: Model, measure: str, n: int) -> list[dict[str, Any]]:
    if n := min(n, model.n_rules):
        ranked = model.rules.orderBy(F.desc(measure), F.desc("freq"), "antecedent", "consequent")
        return [rule.asDict() for rule in ranked.take(n)]
    return []


def _manifest(spark: SparkSession, settings: Settings, counts: Counts) -> Manifest:
    in_force = {"min_confidence": settings.mining.confidence_floor}
    options = asdict(settings.mining) | asdict(settings.read) | in_force
    return Manifest(
        source=without_password(str(Location.of(spark, settings.input))),
        options={name: value for name, value in options.items() if value is not None},
        counts=counts,
    )
