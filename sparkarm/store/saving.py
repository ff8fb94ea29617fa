"""Which way a result is written."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from sparkarm.engine.interface import Engine, Frame
from sparkarm.failures import explained
from sparkarm.options import FOR_SAVING, OutputOptions, reject_unknown
from sparkarm.store.csv_file import SheetFile
from sparkarm.store.guard import guarded, inputs_of
from sparkarm.store.manifest import Manifest
from sparkarm.store.new_folder import NewFolder
from sparkarm.store.output import Output
from sparkarm.store.result_folder import ResultFolder


class Contents(NamedTuple):
    """All that is kept of a model."""

    frames: Mapping[str, Frame]
    manifest: Manifest
    sources: Sequence[Frame | None]  # that it was made from


def output_for(engine: Engine, options: OutputOptions, tables: Sequence[str]) -> Output:
    if not options.keeps_types:  # then it cannot be loaded, which alone needs a taxonomy
        tables = [table for table in tables if table != "taxonomy"]
    if options.is_one_file:
        return SheetFile(engine, options, tables)
    is_parquet = options.output_format in (None, "parquet")
    is_remote = is_parquet and not engine.moves_files(str(options.output))
    return (NewFolder if is_remote else ResultFolder)(engine, options, tables)


def save(contents: Callable[[], Contents], path: Any, given: Mapping[str, Any]) -> None:
    """The options are checked before the contents are made."""
    reject_unknown(given, FOR_SAVING, " of `save`")
    options = OutputOptions(output=path or "", **given)
    with explained(options.output):
        frames, manifest, sources = contents()
        output = output_for(frames["rules"].engine, options, list(frames))
        with guarded(inputs_of(*sources), output):
            output.write(frames, manifest.written_with(options))
