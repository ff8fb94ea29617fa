"""Which way a result is written."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pyspark.sql import DataFrame, SparkSession

from sparkarm import runtime
from sparkarm.io.csv_file import SheetFile
from sparkarm.io.manifest import Manifest
from sparkarm.io.new_folder import NewFolder
from sparkarm.io.output import Output
from sparkarm.io.result_folder import ResultFolder
from sparkarm.options import FOR_SAVING, OutputOptions, reject_unknown


class Contents(NamedTuple):
    """All that is kept of a model."""

    frames: Mapping[str, DataFrame]
    manifest: Manifest


def output_for(spark: SparkSession, options: OutputOptions, tables: Sequence[str]) -> Output:
    if not options.keeps_types:  # then it cannot be loaded, which alone needs a taxonomy
        tables = [table for table in tables if table != "taxonomy"]
    if options.is_one_file:
        return SheetFile(spark, options, tables)
    is_remote = runtime.is_connect(spark) and options.output_format in (None, "parquet")
    return (NewFolder if is_remote else ResultFolder)(spark, options, tables)


def parse_for_saving(path: Any, options: Mapping[str, Any]) -> OutputOptions:
    reject_unknown(options, FOR_SAVING, " of `save`")
    return OutputOptions(output=path or "", **options)


def save(contents: Contents, options: OutputOptions) -> None:
    frames = list(contents.frames.values())
    output = output_for(frames[0].sparkSession, options, list(contents.frames))
    output.check(frames[0].inputFiles())
    output.write(contents.frames, contents.manifest.written_with(options))
