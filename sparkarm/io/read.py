"""The library's doors to baskets: from files and tables, and from DataFrames."""

import os
from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from sparkarm.baskets.dataframes import table_of
from sparkarm.baskets.shape import shape
from sparkarm.baskets.table import Table
from sparkarm.baskets.tally import Tally
from sparkarm.columns import has_column, split_alias
from sparkarm.errors import InputError, OptionError
from sparkarm.failures import explained
from sparkarm.io.formats import open_source
from sparkarm.io.manifest import read_edges
from sparkarm.io.source import Source, find_source, is_table_name
from sparkarm.options import LayoutOptions, ReadOptions, takes
from sparkarm.options.kinds import PATH


@takes(ReadOptions)
def read_baskets(spark: SparkSession, path: str | os.PathLike[str], **options: Any) -> DataFrame:
    """Read a file, a folder, a glob or a table as one row per basket, with the array `items`.

    The formats are CSV and other text, xlsx, ARFF, JSON Lines, Parquet, ORC and Delta. Where the
    input could be read in two ways, the error shows its first rows and names the options to give.
    """
    checked = ReadOptions.parse(options)
    if not PATH.accepts(path):
        raise OptionError(
            f"read_baskets() takes one path, glob or table name, not a {type(path).__name__}. "
            "For a DataFrame, use to_baskets()."
        )
    with explained():
        return baskets_in(find_source(spark, PATH.convert(path), checked.format), checked)


@takes(LayoutOptions)
def to_baskets(frame: Any, **options: Any) -> DataFrame:
    """Shape a Spark or pandas DataFrame into one row per basket, with the array `items`.

    The result is a Spark DataFrame that also has the columns of `basket` and `keep`.
    """
    checked = LayoutOptions.parse(options)
    with explained():
        table = table_of(frame, "The DataFrame")
        return shape(table, checked, _find_lookup(table, checked, encoding=None))


def baskets_in(source: Source, options: ReadOptions, tally: Tally | None = None) -> DataFrame:
    if options.edges_from:
        edges = read_edges(source.spark, options.edges_from) | (options.edges or {})
        options = replace(options, edges=edges)
    table, item_names = open_source(source, options)
    return shape(
        table, options, _find_lookup(table, options, options.encoding) or item_names, tally
    )


def open_lookup(
    spark: SparkSession, given: Any, option: str, columns: list[str | None], encoding: str | None
) -> Table:
    """The table that an option names, which is known to have these columns."""
    if not isinstance(given, str):
        return table_of(given, f"The DataFrame of `{option}`", spark)
    source = find_source(spark, given, None)
    as_table = ReadOptions(
        layout="attributes",
        columns=tuple(filter(None, columns)) or None,
        encoding=None if source.format == "jsonl" else encoding,
        skip_totals=False,
    )
    return open_source(source, as_table).table


def _find_lookup(table: Table, options: LayoutOptions, encoding: str | None) -> Table | None:
    """The table of names, unless `labels` is a column of the input."""
    labels = options.labels
    is_text = isinstance(labels, str)
    if labels is None or (is_text and (has_column(labels, table.names) or split_alias(labels))):
        return None
    spark, columns = table.read([]).sparkSession, [options.item, options.label_column]
    try:
        return open_lookup(spark, labels, "labels", columns, encoding)
    except InputError:
        if is_text and "." not in labels and (is_table_name(labels) or " " in labels):
            table.find(labels, "labels")  # names the columns that there are
        raise
