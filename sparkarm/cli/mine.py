"""The job behind `sparkarm mine`, `sparkarm sequences` and their scripts in jobs/."""

import logging
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sparkarm.api import mine, mine_sequences
from sparkarm.baskets.origin import Origin
from sparkarm.cli import display
from sparkarm.cli.reading import read_input, running_spark
from sparkarm.cli.settings import Settings
from sparkarm.cli.summary import excerpts_of, print_summary
from sparkarm.errors import EmptyResultWarning
from sparkarm.io.saving import output_for
from sparkarm.models.model import Model
from sparkarm.options import MEASURES, MiningOptions, OutputOptions, SequenceOptions
from sparkarm.report.file import ReportFile

logger = logging.getLogger(__name__)


def run_mining_job(
    settings: Settings,
    mining: MiningOptions | SequenceOptions,
    wanted: OutputOptions,
    report: str | None = None,
) -> None:
    miner: Callable[..., Any] = mine_sequences
    tables = ["patterns", "rules"]
    if isinstance(mining, MiningOptions):
        miner, tables = mine, ["itemsets", "rules", *["taxonomy"] * bool(mining.taxonomy)]
        if wanted.sort_by not in (*MEASURES, *mining.further_measures):
            mining = replace(mining, measures=(*mining.further_measures, wanted.sort_by))
    report_file = report and ReportFile(report, wanted.overwrite)
    with (
        running_spark(settings.session, wanted, settings.read) as spark,
        read_input(spark, settings) as (source, baskets, tally),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", EmptyResultWarning)  # the summary has the same hint
        if output := wanted.output and output_for(spark, wanted, tables):
            output.check(source.files or baskets.inputFiles())

        model = miner(baskets, **mining.given())
        visits = Origin.of(baskets.schema[settings.result]).visits or {}
        try:
            rows = tally.observed()
            logger.info("Making the rules")
            excerpts = excerpts_of(model, wanted)
            page = _page(model, source.name) if report_file else ""
            if output:  # last, so that a run that fails has replaced nothing
                logger.info("Writing the result")
                frames, manifest = model.contents()
                options = {**manifest.options, **settings.read.given(), **visits}
                manifest = manifest._replace(
                    source=source.qualified, options=options, rows=rows.for_manifest
                )
                output.write(frames, manifest.written_with(wanted))
            if report_file:
                report_file.write(page)
        finally:
            model.unpersist()
    print_summary(model, rows, visits, excerpts, wanted)
    if report:
        display.print_note(f"The report is in {report}")


def _page(model: Model, source: str) -> str:
    from sparkarm.report.page import page_of  # Plotly is slow to load

    logger.info("Drawing the report")
    return page_of(model, source)
