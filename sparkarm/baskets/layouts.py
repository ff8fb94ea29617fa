"""The layouts that baskets come in."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from sparkarm.columns import find_field, folded, quoted
from sparkarm.errors import InputError

# What editors and exports leave around text: white space, no-break spaces and byte-order marks.
PADDING = " \t\r\n\u00a0\ufeff"


def trimmed(text: Column) -> Column:
    return F.btrim(text, F.lit(PADDING))


def from_long(rows: DataFrame, basket: Sequence[str], item: str, source: str) -> DataFrame:
    """One row per item becomes the basket's key and its `items`. A null key is no basket."""
    keys = [find_field(rows, name, source, "basket") for name in basket]
    names = [key.name for key in keys]
    item_field = find_field(rows, item, source, "item")
    if len({*names, item_field.name}) <= len(names):
        raise InputError("`basket` and `item` must name different columns, each once.")
    if "items" in map(folded, names):
        raise InputError(
            f'The basket key of {source} is named "items", as the result is. Rename it.'
        )
    tidy = rows.select(
        *(_tidy(key).alias(key.name) for key in keys), _tidy(item_field).alias("items")
    )
    for name in names:
        tidy = tidy.where(F.col(quoted(name)).isNotNull())
    return tidy.groupBy(*map(quoted, names)).agg(F.collect_set("items").alias("items"))


def from_arrays(rows: DataFrame, items_column: str | None, source: str) -> DataFrame:
    """An array column becomes `items`: the named one, or else the only one."""
    arrays = [field.name for field in rows.schema if isinstance(field.dataType, T.ArrayType)]
    if not arrays:
        raise InputError(
            f"{source} has no array column. It has: {', '.join(rows.columns)}. "
            "For one row per item, give `basket` and `item`."
        )
    name = items_column or (arrays[0] if len(arrays) == 1 else "items")
    field = find_field(rows, name, source, "items_column")
    if not isinstance(field.dataType, T.ArrayType):
        raise InputError(f'The column "{name}" is no array. These are: {", ".join(arrays)}.')
    items = F.col(quoted(field.name))
    if isinstance(field.dataType.elementType, T.StringType):
        items = F.array_remove(F.transform(items, trimmed), "")
    return rows.select(items.alias("items"))


def _tidy(field: T.StructField) -> Column:
    """Text is trimmed. Blank text and NaN, which is how pandas stores a gap, become null."""
    column = F.col(quoted(field.name))
    if isinstance(field.dataType, T.StringType):
        return F.nullif(trimmed(column), F.lit(""))
    if isinstance(field.dataType, T.FloatType | T.DoubleType):
        return F.when(~F.isnan(column), column)
    return column
