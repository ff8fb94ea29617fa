"""Column names as users have them: with any characters, in any letter case."""

from pyspark.sql import DataFrame
from pyspark.sql.types import StructField

from sparkarm.errors import InputError, did_you_mean


def quoted(name: str) -> str:
    """The name as an identifier, whatever dots or backticks it has."""
    return "`" + name.replace("`", "``") + "`"


def folded(name: str) -> str:
    """The name without the differences that people do not mean: case, spacing and underscores."""
    return "".join(name.casefold().replace("_", " ").split())


def find_field(frame: DataFrame, name: str, source: str, option: str) -> StructField:
    schema = frame.schema
    return schema.fields[find_column(name, schema.names, source, option)]


def find_column(name: str, columns: list[str], source: str, option: str) -> int:
    """The position of the one column that `name`, the value of `option`, stands for."""
    exact = [at for at, column in enumerate(columns) if column == name]
    matches = exact or [at for at, column in enumerate(columns) if folded(column) == folded(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f'{source} has {len(matches)} columns named "{name}". Rename one.')
    shown = ", ".join(columns[:20]) + (", ..." if len(columns) > 20 else "")
    advice = did_you_mean(name, columns, f"`{option}` {{}}") or f" Name one with `{option}`."
    raise InputError(f'{source} has no column "{name}". It has: {shown}.{advice}')
