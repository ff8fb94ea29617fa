"""The files behind a path, and their format."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from sparkarm.errors import InputError, TooFewBasketsError
from sparkarm.failures import root_cause

SAMPLE_LINES = 2000
NOT_TEXT = "\ufffd\0"  # what Java decodes bad bytes to, and what UTF-16 is full of
NOT_TEXT_ADVICE = "Save the file as UTF-8, or name its `format` if it is not text."

_COMPRESSIONS = {".gz", ".bz2", ".deflate", ".lz4", ".snappy", ".zst"}
_FORMAT_OF = {
    ".parquet": "parquet",
    ".parq": "parquet",
    ".pq": "parquet",
    ".csv": "csv",
    ".tsv": "csv",
}
_UNSUPPORTED = {
    ".arff",
    ".avro",
    ".json",
    ".jsonl",
    ".ndjson",
    ".orc",
    ".xls",
    ".xlsx",
    ".xz",
    ".zip",
}


@dataclass(frozen=True)
class Source:
    spark: SparkSession
    name: str  # for messages
    pattern: str  # for Spark
    format: str
    n_files: int

    def first_lines(self) -> list[str]:
        """The first lines of one of the files, without the blank ones."""
        lines = self.spark.read.text(self.pattern).where(F.col("value").rlike(r"\S"))
        sample = lines.selectExpr("_metadata.file_path", "binary(value)").take(SAMPLE_LINES)
        if not sample:
            raise TooFewBasketsError(f"{self.name} is empty.")
        raw = [bytes(line) for file, line in sample if file == sample[0][0]]
        try:
            return [line.decode("utf-8-sig") for line in raw]
        except UnicodeDecodeError as error:
            found = error.object[max(0, error.start - 30) : error.end + 30]
            raise InputError(f"{self.name} is not UTF-8 at {found!r}. {NOT_TEXT_ADVICE}") from None


def find_source(spark: SparkSession, path: str, format: str | None) -> Source:
    name = without_password(path)
    literal = re.sub(r"([\\*?\[\]{}])", r"\\\1", path)  # "sales [old].csv" is a name, not a glob
    for pattern in dict.fromkeys([literal, path]):
        if files := _list_files(spark, pattern, recursive=True):
            break
    else:
        raise InputError(
            f"There is no file at {name}. Spark passes over files that are empty, and names that "
            'start with "_" or ".".'
        )
    if left_out := sorted(set(files) - set(_list_files(spark, pattern))):
        raise InputError(
            f"{name} has subfolders that Spark would not read, as with "
            f"{without_password(left_out[0])}. "
            'Say which files you mean with a glob, such as "*.csv" or "*/*.csv".'
        )
    format = format or _format_of(files, name)
    if format == "parquet" and _is_delta_table(spark, pattern, files):
        raise InputError(
            f"{name} is a Delta table, whose files include deleted rows. "
            "Read it with Spark, and pass the DataFrame to mine()."
        )
    return Source(spark, name, pattern, format, len(files))


def without_password(path: str) -> str:
    return re.sub(r"(?<=://)[^/@:]*:(?!\d+/)[^@]*@", "", path)


def _list_files(spark: SparkSession, pattern: str, recursive: bool = False) -> list[str]:
    try:
        return spark.read.load(pattern, "binaryFile", recursiveFileLookup=recursive).inputFiles()
    except Exception as error:
        cause = root_cause(error)
        if isinstance(error, AnalysisException) and "PATH_NOT_FOUND" in cause:
            return []
        raise InputError(without_password(f"Cannot read {pattern}: {cause}")) from error


def _is_delta_table(spark: SparkSession, pattern: str, files: list[str]) -> bool:
    is_one_file = len(files) == 1 and PurePosixPath(pattern).suffix in _FORMAT_OF
    return not is_one_file and bool(_list_files(spark, f"{pattern}/_delta_log/*.json"))


def _format_of(files: list[str], name: str) -> str:
    endings = {_ending(file) for file in files}
    if unsupported := sorted(endings & _UNSUPPORTED):
        raise InputError(
            f"{name}: {unsupported[0]} files cannot be read. Save the data as CSV or Parquet, "
            "or read it with Spark and pass the DataFrame to mine()."
        )
    formats = {_FORMAT_OF.get(ending, "text") for ending in endings}
    if len(formats) > 1:
        raise InputError(
            f"{name} mixes {' and '.join(sorted(formats))} files. Pick one kind with a glob such "
            'as "*.csv", or name the `format` that they all have.'
        )
    return formats.pop()


def _ending(file: str) -> str:
    path = PurePosixPath(file.lower())
    return path.with_suffix("").suffix if path.suffix in _COMPRESSIONS else path.suffix
