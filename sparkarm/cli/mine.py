"""The job behind `sparkarm mine`, `sparkarm sequences` and their scripts in jobs/."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from typing import Any

from sparkarm import stages
from sparkarm.api import mine, mine_sequences, open_taxonomy
from sparkarm.cli import display
from sparkarm.cli.compiling import compiling_ahead
from sparkarm.cli.reading import read_input, running_for
from sparkarm.cli.settings import Settings
from sparkarm.cli.summary import excerpts_of, print_summary
from sparkarm.engine.interface import Frame
from sparkarm.engine.places import Inputs
from sparkarm.errors import EmptyResultWarning
from sparkarm.models.model import Model
from sparkarm.options import MEASURES, MiningOptions, OutputOptions, SequenceOptions
from sparkarm.read.origin import Origin
from sparkarm.report.file import ReportFile
from sparkarm.store.guard import guarded, inputs_of
from sparkarm.store.saving import output_for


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
    report_file = ReportFile(report, wanted.overwrite) if report else None
    with (
        running_for(settings, wanted) as engine,
        compiling_ahead() if engine.is_lazy and miner is mine else nullcontext(),
        read_input(engine, settings) as (source, baskets, tally),
        warnings.catch_warnings(),
        ExitStack() as job,
    ):
        warnings.simplefilter("ignore", EmptyResultWarning)  # the summary has the same hint
        origin = Origin.of(baskets.find(settings.result, "items_column"))
        output = output_for(engine, wanted, tables) if wanted.output else None
        if output or report_file:
            job.enter_context(guarded(_inputs(baskets, origin, mining), output, report_file))

        model = miner(baskets, **mining.given())
        job.callback(model.unpersist)
        rows, visits = tally.observed(), origin.visits or {}
        stages.begin("rules", "Making the rules")
        excerpts = excerpts_of(model, wanted)
        # Both take their places last, so that a run that fails has replaced nothing.
        if report_file:
            job.enter_context(report_file.staged(_page(model, source.name)))
        if output:
            stages.begin("write", "Writing the result")
            frames, manifest, _ = model.contents()
            manifest = manifest._replace(
                source=source.qualified,
                options={**manifest.options, **settings.read.given(), **visits},
                rows=rows.for_manifest,
                partitions=sorted(source.partitions) or None,
            )
            output.write(frames, manifest.written_with(wanted))
    print_summary(model, engine, rows, visits, excerpts, wanted)
    if report:
        display.print_note(f"The report is in {report}")


def _inputs(baskets: Frame, origin: Origin, mining: MiningOptions | SequenceOptions) -> Inputs:
    products = open_taxonomy(baskets, mining, origin) if isinstance(mining, MiningOptions) else None
    names = origin.names(baskets.engine)
    return inputs_of(baskets, names, products.read([]) if products else None)


def _page(model: Model, source: str) -> str:
    from sparkarm.report.page import page_of  # Plotly is slow to load

    stages.begin("report", "Drawing the report")
    return page_of(model, source)
