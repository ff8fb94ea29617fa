"""The job behind `sparkarm report`."""

from sparkarm import stages
from sparkarm.cli import display
from sparkarm.cli.engines import running
from sparkarm.models.loaded import LoadedModel
from sparkarm.options import OutputOptions, SessionOptions
from sparkarm.report.file import ReportFile
from sparkarm.report.page import page_of
from sparkarm.store.guard import guarded, inputs_of
from sparkarm.store.stored import open_result


def run_report(result: str, path: str, session: SessionOptions, wanted: OutputOptions) -> None:
    file = ReportFile(path, wanted.overwrite)
    with running(session, [result], wanted) as engine:
        stages.begin("report", "Drawing the report")
        stored = open_result(engine, result)
        model = LoadedModel(stored)
        with guarded(inputs_of(*model.sources), file):
            file.write(page_of(model, stored.manifest.source))
    display.print_note(f"The report is in {path}")
