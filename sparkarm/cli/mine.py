"""The job behind `sparkarm mine`, `sparkarm sequences` and their scripts in jobs/."""

import logging
import warnings
from dataclasses import replace
from typing import Any

from sparkarm import runtime
from sparkarm.api import mine, mine_sequences
from sparkarm.baskets.origin import Origin
from sparkarm.baskets.tally import RowCounts
from sparkarm.cli.reading import opened_input
from sparkarm.cli.settings import Settings
from sparkarm.cli.summary import excerpts_of, print_summary
from sparkarm.errors import EmptyResultWarning
from sparkarm.io.csv_file import RulesFile
from sparkarm.io.manifest import Counts, Manifest, SequenceCounts
from sparkarm.io.result_folder import ResultFolder
from sparkarm.io.source import Source, without_password
from sparkarm.io.storage import Location
from sparkarm.model import Model
from sparkarm.options import MEASURES, MiningOptions, OutputOptions, SequenceOptions
from sparkarm.sequence_model import SequenceModel

logger = logging.getLogger(__name__)


def run_mining_job(
    settings: Settings, mining: MiningOptions | SequenceOptions, wanted: OutputOptions
) -> None:
    if isinstance(mining, MiningOptions) and wanted.sort_by not in (
        *MEASURES,
        *mining.further_measures,
    ):
        mining = replace(mining, measures=(*mining.further_measures, wanted.sort_by))
    writes_tables = wanted.output_format == "table"
    with (
        opened_input(settings, writes_tables) as (source, baskets, tally),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", EmptyResultWarning)  # the summary has the same hint
        kind = RulesFile if wanted.is_one_file else ResultFolder
        found = "itemsets" if isinstance(mining, MiningOptions) else "patterns"
        if output := wanted.output and kind(source.spark, wanted, found):
            output.check(source.files or baskets.inputFiles())

        miner = mine if isinstance(mining, MiningOptions) else mine_sequences
        model = miner(baskets, **mining.given())
        visits = Origin.of(baskets.schema[settings.result]).visits or {}
        try:
            rows = tally.observed()
            logger.info("Making the rules")
            excerpts = excerpts_of(model, wanted)
            if output:  # last, so that a run that fails has replaced nothing
                logger.info("Writing the result")
                manifest = _manifest(model, source, settings.read.given() | visits, wanted, rows)
                output.write(getattr(model, found), model.rules, manifest)
        finally:
            model.unpersist()
    print_summary(model, rows, visits, excerpts, wanted)


def _manifest(
    model: Model | SequenceModel,
    source: Source,
    read: dict[str, Any],
    wanted: OutputOptions,
    rows: RowCounts,
) -> Manifest:
    options: dict[str, Any] = model.options.given() | read
    options["min_confidence"] = model.options.confidence_floor
    for path in options.keys() & {"labels", "edges_from", "taxonomy"}:
        options[path] = without_password(options[path])
    is_qualified = source.format == "table" or runtime.is_connect(source.spark)
    counts: Counts | SequenceCounts
    if isinstance(model, Model):
        counts = Counts(model.n_baskets, model.min_count, model.n_itemsets, model.n_rules)
    else:
        counts = SequenceCounts(model.n_sequences, model.min_count, model.n_patterns, model.n_rules)
    manifest = Manifest(
        without_password(
            source.path if is_qualified else str(Location.of(source.spark, source.path))
        ),
        options,
        counts,
        wanted.output_format or "parquet",
        {"n_rows": rows.n_rows, "dropped": rows.dropped},
    )
    if isinstance(model, Model):
        return manifest._replace(edges=model.edges, n_tests=model.n_tests)
    return manifest
