"""The files or the table behind a name, as Spark finds and reads them."""

from collections.abc import Callable, Collection
from contextlib import suppress
from copy import copy
from functools import cached_property
from pathlib import PurePosixPath
from urllib.parse import unquote

from pyspark.sql import DataFrameReader, SparkSession
from pyspark.sql.types import StructField, StructType

from sparkarm.engine.formats import (
    format_of,
    has_subfolders,
    is_table_name,
    no_file_at,
)
from sparkarm.engine.interface import Engine, Frame, Source, TextFiles
from sparkarm.engine.partitions import merged_by_their_type, partition_of, partition_values
from sparkarm.engine.places import literal_glob
from sparkarm.engine.spark import partitioning
from sparkarm.engine.spark.catalog import has_table
from sparkarm.engine.spark.frame import SparkFrame
from sparkarm.engine.spark.listing import (
    is_delta_table,
    list_files,
    name_of,
    reader_for,
    underscored_names,
)
from sparkarm.engine.spark.snapshot import Snapshot
from sparkarm.engine.spark.storage import Location
from sparkarm.engine.spark.text import SparkText
from sparkarm.engine.spark.types import to_spark
from sparkarm.engine.types import STRING, Schema
from sparkarm.errors import InputError
from sparkarm.failures import root_cause
from sparkarm.options.addresses import without_password

_COLUMNS_OF_A_FILE = 4  # in the format binaryFile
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
        self._paths = [pattern]  # that are read
        self._where: Callable[[Frame], Frame] = lambda rows: rows
        self._snapshot = Snapshot.of(spark, pattern, files)

    @property
    def qualified(self) -> str:
        if self.format != "table":
            with suppress(Exception):  # only Hadoop tells, where it may be asked
                return without_password(str(Location.of(self._spark, self.path)))
        return self.name

    @cached_property
    def partition_types(self) -> Schema:
        folders = {file.rpartition("/")[0] + "/" for file in self._all_files} or {""}
        if not (names := set.intersection(*(set(partition_values(each)) for each in folders))):
            return {}
        if not self._files:
            return {name: kind for name, kind in self.rows().types.items() if name.lower() in names}
        files = SparkFrame(self.engine, self._reader().load(self._pattern, "binaryFile"))
        types = {column.name: column.type for column in files.schema[_COLUMNS_OF_A_FILE:]}
        return types | dict.fromkeys(merged_by_their_type(types, self._files), STRING)

    @cached_property
    def partitions(self) -> Collection[str]:
        types = self.partition_types
        return {partition_of(file, types) for file in self._all_files} if types else ()

    @cached_property
    def _all_files(self) -> list[str]:
        """Tables and Delta keep track of their own."""
        if self.format in ("table", "delta"):
            with suppress(Exception):  # a platform may keep them to itself
                return list(self.rows().native.inputFiles())
        return self._files

    def only(self, partitions: Collection[str], where: Callable[[Frame], Frame]) -> Source:
        if self._files and self._pattern != literal_glob(self.path):
            return self  # the folders that a glob matches have no one base
        narrowed, types = copy(self), self.partition_types
        narrowed.partitions = partitions
        if not self._files:
            narrowed._where = where
            return narrowed
        narrowed._files = [file for file in self._files if partition_of(file, types) in partitions]
        folders = {unquote(file).rpartition("/")[0] for file in narrowed._files}
        narrowed._paths = sorted(map(literal_glob, folders))
        narrowed._snapshot = self._snapshot.only(narrowed._files)
        return narrowed

    def text(self, encoding: str) -> TextFiles:
        sizes = [size for size, *_ in self._snapshot.stamps.values()]
        are_small = bool(sizes) and max(sizes) <= partitioning.never_split_bytes(self._spark)
        return SparkText(self.engine, self._reader, self._paths, self._files, encoding, are_small)

    def contents(self) -> Frame:
        files = self._reader().load(self._paths, "binaryFile")
        return SparkFrame(self.engine, files.select("path", "content"))

    def rows(self) -> Frame:
        if self.format == "table":
            return self._where(SparkFrame(self.engine, self._reader().table(self._pattern)))
        try:
            if self.format == "delta":
                rows = SparkFrame(self.engine, self._reader().load(self._pattern, "delta"))
                rows.schema  # noqa: B018 - Spark Connect opens a source only when it is asked to
                return self._where(rows)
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
        rows = SparkFrame(self.engine, reader.load(self._paths, self.format), _ORDER_IN_FILES)
        types = self.partition_types
        if rows.types | types == rows.types:
            return rows
        fields = [
            StructField(f.name, to_spark(types[f.name])) if f.name in types else f
            for f in rows.native.schema
        ]
        frame = reader.load(self._paths, self.format, StructType(fields))
        return SparkFrame(self.engine, frame, _ORDER_IN_FILES)

    def _reader(self) -> DataFrameReader:
        reader = reader_for(self._spark, _underscored(self._files))
        return reader if self._paths == [self._pattern] else reader.option("basePath", self.path)


def find_source(engine: Engine, spark: SparkSession, path: str, format: str | None) -> Source:
    return SparkSource(engine, spark, path, *_find(spark, path, format))


def _find(spark: SparkSession, path: str, format: str | None) -> tuple[str, str, list[str]]:
    """The format, the pattern for Spark, and the files."""
    name = without_password(path)
    if format == "table":
        if not has_table(spark, path):
            raise InputError(f"Spark's catalog has no table {name}.")
        return "table", path, []
    # Databricks refuses to list a Delta table in any other format.
    if format == "delta" or (format in (None, "parquet") and is_delta_table(spark, path)):
        return "delta", path, []
    try:
        pattern, files = _find_files(spark, path)
    except InputError:  # a platform may refuse relative paths altogether
        if format or not has_table(spark, path):
            raise
        return "table", path, []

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
