"""The files that a path or a glob stands for. Spark hides those whose names begin with "_"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrameReader, SparkSession

from sparkarm.engine.formats import MARKER, has_known_ending
from sparkarm.engine.places import literal_glob
from sparkarm.engine.spark import platform
from sparkarm.errors import InputError
from sparkarm.failures import root_cause
from sparkarm.options.addresses import without_password

_HIDDEN = "ignoredPathSegmentRegex"  # older versions of Spark pass over this option
_MOST_FOLDERS = 100


def reader_for(spark: SparkSession, shown: list[str]) -> DataFrameReader:
    """One that sees the files of these names, although they begin with "_"."""
    if not shown:
        return spark.read
    names = "|".join(map(re.escape, shown))
    return spark.read.option(_HIDDEN, rf"^\.|^(?!(?:{names})$)_(?!.*=)")


def list_files(
    spark: SparkSession, pattern: str, recursive: bool = False, shown: list[str] | None = None
) -> list[str]:
    return _list(reader_for(spark, shown or []), pattern, recursive) or []


def underscored_names(spark: SparkSession, pattern: str, files: list[str]) -> list[str]:
    """The names of data files that Spark has passed over in finding these `files`."""
    wanted, globs, endings = "*", {pattern, f"{pattern}/_*"}, {name_of(f).suffix for f in files}
    if files:
        if all(fnmatchcase(name_of(file).name, name_of(pattern).name) for file in files):
            wanted = name_of(pattern).name
        folders = {literal_glob(unquote(file.rpartition("/")[0])) for file in files}
        globs = {f"{re.sub('=[^/]*', '=*', at)}/_*{end}" for at in folders for end in endings}
    names = {name for glob in sorted(globs)[:_MOST_FOLDERS] for name in _names_at(spark, glob)}
    return sorted(
        name
        for name in names
        if re.match(rf"(?!{MARKER})_", name)
        and fnmatchcase(name, wanted)
        and (not files or name_of(name).suffix in endings)
    )


def is_delta_table(spark: SparkSession, path: str) -> bool:
    if has_known_ending(path) and not path.endswith(".parquet"):
        return False
    logs = [f"{pattern}/_delta_log/*.json" for pattern in dict.fromkeys([literal_glob(path), path])]
    with suppress(Exception):  # Spark itself would log a stack trace for a glob without a match
        return any(bool(_matches(spark, log)) for log in logs)
    try:
        return any(list_files(spark, log) for log in logs)
    except InputError as error:  # Databricks keeps other formats away from the log as well
        return bool(re.search("DELTA_INVALID_FORMAT|Incompatible format detected", str(error)))


def name_of(file: str) -> PurePosixPath:
    return PurePosixPath(PurePosixPath(unquote(file)).name)


def _names_at(spark: SparkSession, glob: str) -> Iterator[str]:
    with suppress(Exception):  # a platform may allow neither
        if platform.is_connect(spark):
            files = _list(spark.read.option(_HIDDEN, r"^\."), glob, recursive=False)
            if files == [] and name_of(glob).suffix:  # an older server lists none of the matches
                files = [glob]
            yield from (name_of(file).name for file in files or ())
        else:
            entries = (each for each in _matches(spark, glob) if each.isFile())
            yield from (each.getPath().getName() for each in entries if each.getLen())


def _matches(spark: SparkSession, glob: str) -> Any:
    """By Hadoop's own calls, which Spark Connect lacks."""
    session: Any = spark
    path = session._jvm.org.apache.hadoop.fs.Path(glob)
    system = path.getFileSystem(session._jsparkSession.sessionState().newHadoopConf())
    return system.globStatus(path) or ()


def _list(reader: DataFrameReader, pattern: str, recursive: bool) -> list[str] | None:
    try:
        return reader.load(pattern, "binaryFile", recursiveFileLookup=recursive).inputFiles()
    except Exception as error:
        cause = root_cause(error)
        if isinstance(error, AnalysisException) and "PATH_NOT_FOUND" in cause:
            return None
        raise InputError(f"Cannot read {without_password(pattern)}: {cause}") from error
