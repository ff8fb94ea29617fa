"""The columns in folder names such as `day=1`. Spark takes 007 and 7 there for one value."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from urllib.parse import unquote

from sparkarm.engine.types import Schema, Type

_NULL = "__HIVE_DEFAULT_PARTITION__"


def partition_values(uri: str) -> dict[str, str | None]:
    """By the name of the column in lower case, as they are spelled."""
    pairs = (folder.split("=", 1) for folder in unquote(uri).split("/")[:-1] if "=" in folder)
    return {
        unquote(name).lower(): None if value == _NULL else unquote(value) for name, value in pairs
    }


def partition_of(uri: str, columns: Collection[str]) -> str:
    """The folders of a file that these columns are in, as its address spells them."""
    names = {name.lower() for name in columns}
    folders = (folder for folder in uri.split("/")[:-1] if "=" in unquote(folder))
    own = [each for each in folders if names.issuperset(partition_values(f"{each}/"))]
    return "/".join(re.sub("(?i)%3D", "=", each, count=1) for each in own[-len(names) :])


def merged_by_their_type(schema: Schema, files: Sequence[str]) -> list[str]:
    """The columns that must be text, since numbers would not keep their folders apart."""
    folders = [partition_values(folder + "/") for folder in {f.rpartition("/")[0] for f in files}]

    def is_lossy(name: str, kind: Type) -> bool:
        spellings = {value for values in folders if (value := values.get(name.lower()))}
        if not (spellings and kind.is_number):
            return False
        # Java also reads 10D and 1E5 as numbers.
        if not all(re.fullmatch(r"-?\d+(?:\.\d+)?", each) for each in spellings):
            return True
        return len(set(map(float if kind.is_float else Decimal, spellings))) < len(spellings)

    return [name for name, kind in schema.items() if is_lossy(name, kind)]
