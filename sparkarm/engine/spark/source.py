"""The files or the table behind a name, as Spark finds and reads them."""

from pathlib import PurePosixPath

from pyspark.sql import DataFrameReader, SparkSession
from pyspark.sql.types import StringType, StructField, StructType

from sparkarm.engine.formats import (
    format_of,
    has_known_ending,
    has_subfolders,
    is_table_name,
    no_file_at,
)
from sparkarm.engine.interface import Engine, Frame, Source, TextFiles
from sparkarm.engine.partitions import merged_by_their_type
from sparkarm.engine.places import literal_glob
from sparkarm.engine.spark import partitioning, platform
from sparkarm.engine.spark.catalog import has_table
from sparkarm.engine.spark.frame import SparkFrame
from sparkarm.engine.spark.listing import (
    list_files,
    name_of,
    reader_for,
    underscored_names,
)
from sparkarm.engine.spark.snapshot import Snapshot
from sparkarm.engine.spark.storage import Location
from sparkarm.engine.spark.text import SparkText
from sparkarm.errors import InputError
from sparkarm.failures import root_cause
from sparkarm.options.addresses import without_password

_ORDER_IN_FILES = ("_metadata.file_path", "_metadata.file_block_start")


class SparkSource(Source):
    def __init__(
        self,
        engine: Engine,
        spark: SparkSession,
        path: str,
        format: str,
        pattern: str,
        files: list[str],
    ) -> None:
        self.engine, self.path, self.format = engine, path, format
        self._spark, self._pattern, self._files = spark, pattern, files
        # Tables and Delta keep track of their own files.
        self._snapshot = Snapshot.of(spark, pattern, [] if format == "delta" else files)

    @property
    def qualified(self) -> str:
        if self.format == "table" or platform.is_connect(self._spark):
            return self.name
        return without_password(str(Location.of(self._spark, self.path)))

    def text(self, encoding: str) -> TextFiles:
        sizes = [size for size, *_ in self._snapshot.stamps.values()]
        are_small = bool(sizes) and max(sizes) <= partitioning.never_split_bytes(self._spark)
        return SparkText(self.engine, self._reader, self._pattern, self._files, encoding, are_small)

    def contents(self) -> Frame:
        files = self._reader().load(self._pattern, "binaryFile")
        return SparkFrame(self.engine, files.select("path", "content"))

    def rows(self) -> Frame:
        if self.format == "table":
            return SparkFrame(self.engine, self._reader().table(self._pattern))
        try:
            if self.format == "delta":
                rows = SparkFrame(self.engine, self._reader().load(self._pattern, "delta"))
                rows.schema  # noqa: B018 - Spark Connect opens a source only when it is asked to
                return rows
            return self._rows_of_files()
        except Exception as error:
            if self.format == "delta" and "DATA_SOURCE_NOT_FOUND" in str(error):
                raise InputError(
                    f"{self.name} is a Delta table, and this Spark has no Delta Lake. Add its "
                    "package and settings to spark-submit or spark-defaults.conf."
                ) from None
            raise InputError(f"Cannot read {self.name}: {root_cause(error)}") from error

    def watched(self, frame: Frame) -> Frame:
        if self.format != "table":
            self._snapshot.attach_to(frame.native)
        return frame

    def _rows_of_files(self) -> Frame:
        # Unless schemas are merged, the columns that one file lacks are passed over.
        reader = self._reader().option("mergeSchema", len(self._files) > 1)
        rows = SparkFrame(self.engine, reader.load(self._pattern, self.format), _ORDER_IN_FILES)
        if not (texts := merged_by_their_type(rows.types, self._files)):
            return rows
        fields = [
            StructField(f.name, StringType()) if f.name in texts else f for f in rows.native.schema
        ]
        frame = reader.load(self._pattern, self.format, StructType(fields))
        return SparkFrame(self.engine, frame, _ORDER_IN_FILES)

    def _reader(self) -> DataFrameReader:
        return reader_for(self._spark, _underscored(self._files))


def find_source(engine: Engine, spark: SparkSession, path: str, format: str | None) -> Source:
    return SparkSource(engine, spark, path, *_find(spark, path, format))


def _find(spark: SparkSession, path: str, format: str | None) -> tuple[str, str, list[str]]:
    """The format, the pattern for Spark, and the files."""
    name = without_password(path)
    if format == "table":
        if not has_table(spark, path):
            raise InputError(f"Spark's catalog has no table {name}.")
        return "table", path, []
    try:
        pattern, files = _find_files(spark, path)
    except InputError:  # a platform may refuse relative paths altogether
        if format or not has_table(spark, path):
            raise
        return "table", path, []

    if format == "delta" or (
        format in (None, "parquet") and _is_delta_table(spark, pattern, files)
    ):
        return "delta", path, files
    read = files if _is_file(path, files) else list_files(spark, pattern, shown=_underscored(files))
    if left_out := sorted(set(files) - set(read)):
        raise InputError(has_subfolders(name, without_password(left_out[0])))
    return format or format_of(files, name), pattern, files


def _find_files(spark: SparkSession, path: str) -> tuple[str, list[str]]:
    for pattern in dict.fromkeys([literal_glob(path), path]):
        files = list_files(spark, pattern, recursive=True)
        if not _is_file(path, files) and (names := underscored_names(spark, pattern, files)):
            files = list_files(spark, pattern, recursive=True, shown=names)
            if hidden := sorted(set(names).difference(_underscored(files))):
                raise InputError(
                    f"{without_password(path)} has the file {hidden[0]}, and this version of Spark "
                    'reads no file whose name begins with "_". Rename or move it.'
                )
        if files:
            return pattern, files
    what = "file or table" if is_table_name(path) else "file"
    raise InputError(no_file_at(without_password(path), what))


def _is_file(path: str, files: list[str]) -> bool:
    return [name_of(file).name for file in files] == [PurePosixPath(path).name]


def _underscored(files: list[str]) -> list[str]:
    return [name_of(file).name for file in files if file.rpartition("/")[2].startswith("_")]


def _is_delta_table(spark: SparkSession, pattern: str, files: list[str]) -> bool:
    has_parquet = any(file.endswith(".parquet") for file in files)
    is_one_file = len(files) == 1 and has_known_ending(pattern)
    return (
        has_parquet and not is_one_file and bool(list_files(spark, f"{pattern}/_delta_log/*.json"))
    )
