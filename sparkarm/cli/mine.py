"""The job behind `sparkarm mine` and jobs/mine_rules.py."""

import logging
import warnings
from dataclasses import replace
from typing import Any

from sparkarm import runtime
from sparkarm.api import mine
from sparkarm.baskets.tally import RowCounts
from sparkarm.cli.reading import opened_input
from sparkarm.cli.settings import Settings
from sparkarm.cli.summary import excerpts_of, print_summary
from sparkarm.errors import EmptyResultWarning
from sparkarm.io.csv_file import RulesFile
from sparkarm.io.manifest import Counts, Manifest
from sparkarm.io.result_folder import ResultFolder
from sparkarm.io.source import Source, without_password
from sparkarm.io.storage import Location
from sparkarm.model import Model
from sparkarm.options import MEASURES, MiningOptions, OutputOptions, ReadOptions

logger = logging.getLogger(__name__)


def run_mining_job(settings: Settings, mining: MiningOptions, wanted: OutputOptions) -> None:
    if wanted.sort_by not in (*MEASURES, *mining.further_measures):
        mining = replace(mining, measures=(*mining.further_measures, wanted.sort_by))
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
            excerpts = excerpts_of(model, wanted)
            if output:  # last, so that a run that fails has replaced nothing
                logger.info("Writing the result")
                manifest = _manifest(model, source, settings.read, wanted, rows)
                output.write(model.itemsets, model.rules, manifest)
        finally:
            model.unpersist()
    print_summary(model, rows, excerpts, wanted)


def _manifest(
    model: Model, source: Source, read: ReadOptions, wanted: OutputOptions, rows: RowCounts
) -> Manifest:
    options: dict[str, Any] = model.options.given() | read.given()
    options["min_confidence"] = model.options.confidence_floor
    for path in options.keys() & {"labels", "edges_from", "taxonomy"}:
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
        model.n_tests,
    )
