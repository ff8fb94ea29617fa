"""The library's door to files of baskets."""

import os
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from sparkarm.baskets.layouts import from_arrays, from_long
from sparkarm.errors import OptionError
from sparkarm.failures import explained
from sparkarm.io.lines import read_lines
from sparkarm.io.source import find_source
from sparkarm.io.table import read_table
from sparkarm.options import PATH, ReadOptions, takes


@takes(ReadOptions)
def read_baskets(spark: SparkSession, path: str | os.PathLike[str], **options: Any) -> DataFrame:
    """Read a file, a folder or a glob as one row per basket, with the array column `items`.

    The files may be Parquet, text with a basket on each line, or CSV with one row per item, for
    which you name `basket` and `item`. Text is UTF-8, and its items are trimmed strings.
    """
    checked = ReadOptions.parse(options)
    if not PATH.accepts(path):
        raise OptionError(f"read_baskets() takes one path, folder or glob, not {path!r}.")
    with explained():
        source = find_source(spark, PATH.convert(path), checked.format)
        is_parquet = source.format == "parquet"
        if checked.basket and checked.item:
            rows = (
                spark.read.parquet(source.pattern)
                if is_parquet
                else read_table(source, checked.basket, checked.item, checked.separator)
            )
            return from_long(rows, checked.basket, checked.item, source.name)
        if is_parquet:
            return from_arrays(
                spark.read.parquet(source.pattern), checked.items_column, source.name
            )
        if checked.items_column:
            raise OptionError(f"`items_column` names an array column, but {source.name} is text.")
        return read_lines(source, checked.separator, layout_is_given=checked.layout == "list")
