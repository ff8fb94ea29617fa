"""What the name of a source tells of its format."""

import re
from pathlib import PurePosixPath

from sparkarm.errors import InputError

UNSPLITTABLE = (".gz", ".deflate", ".lz4", ".snappy", ".zst")

# What jobs and table formats leave beside their data.
MARKER = (
    r"_(?:SUCCESS|FAILURE|STARTED|DONE|temporary|logs|delta_log|change_data|sparkarm"
    r"|(?:common_|spark_)?metadata|committed|started|manifest|schema)(?![a-z])"
)
_COMPRESSIONS = {*UNSPLITTABLE, ".bz2"}
_ENDINGS = {
    "parquet": ".parquet .parq .pq",
    "orc": ".orc",
    "csv": ".csv .tsv",
    "jsonl": ".jsonl .ndjson .json",
    "xlsx": ".xlsx .xlsm .xlsb .xls .ods",
    "arff": ".arff",
    "spmf": ".spmf",
}
_FORMAT_OF = {ending: name for name, endings in _ENDINGS.items() for ending in endings.split()}
_UNSUPPORTED = {".avro", ".xz", ".zip", ".7z", ".tar"}
_TABLE_NAME = re.compile(r"(?:\w+|`[^`]+`)(?:\.(?:\w+|`[^`]+`)){0,2}")


def is_table_name(name: str) -> bool:
    return bool(_TABLE_NAME.fullmatch(name))


def no_file_at(name: str, what: str = "file") -> str:
    return (
        f"There is no {what} at {name}. Empty files, markers such as _SUCCESS and names that "
        'start with "." are passed over.'
    )


def has_subfolders(name: str, file: str) -> str:
    return (
        f"{name} has subfolders that would not be read, as with {file}. "
        'Say which files you mean with a glob, such as "*.csv" or "*/*.csv".'
    )


def has_known_ending(path: str) -> bool:
    return PurePosixPath(path).suffix in _FORMAT_OF


def format_of(files: list[str], name: str) -> str:
    endings = {_ending(file) for file in files}
    if unsupported := sorted(endings & _UNSUPPORTED):
        raise InputError(
            f"{name}: {unsupported[0]} files cannot be read. Unpack an archive first. For "
            "another format, read it yourself and pass the DataFrame to to_baskets()."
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


def extends_ascii(encoding: str) -> bool:
    """In UTF-16 a line end is two bytes, so lines cannot be told before decoding."""
    return "\n\n".encode(encoding).endswith(b"\n\n")
