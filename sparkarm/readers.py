"""The library's doors to baskets, sequences and events: from files, tables and DataFrames."""

import os
import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack, overload

from sparkarm.columns import has_column, split_alias
from sparkarm.engine.changes import unchanged
from sparkarm.engine.choice import engine_of, for_user
from sparkarm.engine.formats import is_table_name
from sparkarm.engine.interface import Engine, Frame, Source
from sparkarm.errors import InputError, OptionError
from sparkarm.failures import explained
from sparkarm.frames import AnyFrame, GivenFrame
from sparkarm.options import (
    FOR_EVENTS,
    FOR_SEQUENCES,
    FOR_VISITS,
    LayoutOptions,
    ReadOptions,
    keywords,
    parse_for_sequences,
    reject_unknown,
    takes,
)
from sparkarm.options.kinds import PATH
from sparkarm.read.formats.cspade import as_visits
from sparkarm.read.formats.opening import STORED, Opened, open_source
from sparkarm.read.origin import Origin
from sparkarm.read.partitions import chosen_by_where, require_expected
from sparkarm.read.shape import events_in, shape
from sparkarm.read.tables.dataframes import table_of
from sparkarm.read.tables.table import Table
from sparkarm.read.tally import Tally
from sparkarm.store.stored import read_edges

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame, SparkSession

Path = str | os.PathLike[str]


@overload
def read_baskets(path: Path, /, **options: Unpack[keywords.Reading]) -> "pd.DataFrame": ...
@overload
def read_baskets(
    spark: "SparkSession", path: Path, **options: Unpack[keywords.Reading]
) -> "DataFrame": ...
@takes(ReadOptions)
def read_baskets(spark: Any = None, path: Any = None, **options: Unpack[keywords.Reading]) -> Any:
    """Read a file, a folder, a glob or a table as one row per basket, with the array `items`.

    `read_baskets(path)` reads in this process, into a pandas frame. `read_baskets(spark, path)`
    gives a Spark frame, and also reads tables, Delta and remote addresses.

    The formats are CSV and other text, xlsx, ARFF, JSON Lines, Parquet, ORC and Delta. Where the
    input could be read in two ways, the error shows its first rows and names the options to give.
    """
    checked = ReadOptions.parse(options)
    with explained(spark, path, *options.values()):
        source = _source(spark, path, checked, "read_baskets", "to_baskets")
        return _with_labels(baskets_in(source, checked)[1])


@overload
def read_sequences(
    path: Path, /, **options: Unpack[keywords.ReadingSequences]
) -> "pd.DataFrame": ...
@overload
def read_sequences(
    spark: "SparkSession", path: Path, **options: Unpack[keywords.ReadingSequences]
) -> "DataFrame": ...
@takes(ReadOptions, FOR_SEQUENCES)
def read_sequences(
    spark: Any = None, path: Any = None, **options: Unpack[keywords.ReadingSequences]
) -> Any:
    """Read a file, a folder, a glob or a table as one row per sequence, with the array `sequence`.

    The input has SPMF sequences, a sequence in each line or cell, or events that make visits.
    As for `read_baskets`, a Spark session may come before the path.
    """
    checked = parse_for_sequences(options)
    with explained(spark, path, *options.values()):
        source = _source(spark, path, checked, "read_sequences", "mine_sequences")
        return _with_labels(baskets_in(source, checked, result="sequence")[1])


@overload
def read_events(path: Path, /, **options: Unpack[keywords.ReadingEvents]) -> "pd.DataFrame": ...
@overload
def read_events(
    spark: "SparkSession", path: Path, **options: Unpack[keywords.ReadingEvents]
) -> "DataFrame": ...
@takes(ReadOptions, FOR_EVENTS)
def read_events(
    spark: Any = None, path: Any = None, **options: Unpack[keywords.ReadingEvents]
) -> Any:
    """Read a log or a table of events, with a row for each event and its time as a timestamp.

    An access log has the columns `client`, `time`, `method`, `path`, `query`, `status`, `bytes`,
    `referrer` and `agent`. Text is read once here, to count the lines that do not parse.
    As for `read_baskets`, a Spark session may come before the path.
    """
    reject_unknown(options, FOR_EVENTS, " of `read_events`")
    checked = ReadOptions.parse({"layout": "visits", **options})
    with explained(spark, path, *options.values()):
        source = _source(spark, path, checked, "read_events", "sessionize")
        source, (table, _) = _opened(source, checked)
        return for_user(source.watched(events_in(table, checked)))


@overload
def to_baskets(frame: GivenFrame, **options: Unpack[keywords.Shaping]) -> GivenFrame: ...
@overload
def to_baskets(
    frame: AnyFrame, *, spark: "SparkSession", **options: Unpack[keywords.Shaping]
) -> "DataFrame": ...
@takes(LayoutOptions)
def to_baskets(frame: Any, *, spark: Any = None, **options: Unpack[keywords.Shaping]) -> Any:
    """Shape a Spark, pandas, Polars or Arrow frame into one row per basket, with the array `items`.

    The result also has the columns of `basket` and `keep`. It is a frame of the same kind, or with
    `spark` a Spark frame.
    """
    return _shaped(frame, spark, LayoutOptions.parse(options))


@overload
def sessionize(events: GivenFrame, **options: Unpack[keywords.Sessionizing]) -> GivenFrame: ...
@overload
def sessionize(
    events: AnyFrame, *, spark: "SparkSession", **options: Unpack[keywords.Sessionizing]
) -> "DataFrame": ...
@takes(LayoutOptions, FOR_VISITS)
def sessionize(events: Any, *, spark: Any = None, **options: Unpack[keywords.Sessionizing]) -> Any:
    """Gather a frame of events into one row per visit. With `spark`, that is done by Spark.

    The result has the columns of `key` and `keep`, `start`, `end`, `n_events`, `items` for `mine`
    and `sequence` for `mine_sequences`. Events at one instant stand in the order of their items.
    """
    reject_unknown(options, FOR_VISITS, " of `sessionize`")
    return _shaped(events, spark, LayoutOptions.parse({"layout": "visits", **options}))


def baskets_in(
    source: Source, options: ReadOptions, tally: Tally | None = None, result: str = "items"
) -> tuple[Source, Frame]:
    """The part of the source that is read, and its baskets."""
    if options.edges_from:
        edges = read_edges(source.engine, options.edges_from) | (options.edges or {})
        options = replace(options, edges=edges)
    if source.format == "cspade":
        options = as_visits(options)
    source, (table, item_names) = _opened(source, options, result == "sequence", bool(tally))
    lookup = _find_lookup(table, options, options.encoding) or item_names
    return source, source.watched(shape(table, options, lookup, tally, result))


def _opened(
    source: Source, options: ReadOptions, are_sequences: bool = False, counts_rows: bool = False
) -> tuple[Source, Opened]:
    # A table passes over partitions by itself, unless its rows are counted, and is slow to list.
    is_listed = source.format not in ("table", "delta") or counts_rows or options.expect_partitions
    chosen = chosen_by_where(source, options) if is_listed else source
    opened = open_source(chosen, options, are_sequences)
    if chosen is not source and source.format not in STORED:
        own = [field.name for field in opened.table.fields if not field.is_aside]
        if any(has_column(name, own) for name in source.partition_types):  # which `where` means
            chosen, opened = source, open_source(source, options, are_sequences)
    require_expected(chosen, options)
    return chosen, opened


def session_and_path(spark: Any, path: Any) -> tuple[Any, Any]:
    """The session comes first, and may be left out."""
    return (None, spark) if path is None else (spark, path)


def _source(spark: Any, path: Any, options: ReadOptions, function: str, for_frames: str) -> Source:
    spark, path = session_and_path(spark, path)
    if not PATH.accepts(path):
        raise OptionError(
            f"{function}() takes one path, glob or table name, not a {type(path).__name__}. "
            f"For a DataFrame, use {for_frames}()."
        )
    return engine_of(spark).find(PATH.convert(path), options.format)


def _shaped(frame: Any, spark: Any, options: LayoutOptions) -> Any:
    with explained(options.labels):
        table = table_of(frame, "The DataFrame", None if spark is None else engine_of(spark))
        return _with_labels(shape(table, options, _find_lookup(table, options, encoding=None)))


def _with_labels(baskets: Frame) -> Any:
    """For the user. A frame in memory has its labels there too, whatever becomes of their file."""
    frame = for_user(baskets)
    engine = baskets.engine
    if not engine.is_lazy and (names := Origin.of(baskets.schema[-1]).names(engine)):
        with unchanged(names):
            names.cache()
            names.count()
    return frame


def open_lookup(
    engine: Engine, given: Any, option: str, columns: list[str | None], encoding: str | None
) -> Table:
    """The table that an option names, which is known to have these columns."""
    if not isinstance(given, str):
        return table_of(given, f"The DataFrame of `{option}`", engine)
    source = engine.find(given, None)
    named = tuple(filter(None, columns))
    is_headless = bool(named) and all(re.fullmatch(r"_c\d+", name) for name in named)
    as_table = ReadOptions(
        layout="attributes",
        columns=named or None,
        encoding=None if source.format == "jsonl" else encoding,
        # No option settles a doubt here, and a row too many is harmless: no basket has its code.
        header=not is_headless,
        skip_totals=False,
        skip_headers=False,
        skip_remarks=False,
    )
    table = open_source(source, as_table).table
    source.watched(table.read([]))  # whose scan every reading of the table shares
    return table


def _find_lookup(table: Table, options: LayoutOptions, encoding: str | None) -> Table | None:
    """The table of names, unless `labels` is a column of the input."""
    labels = options.labels
    is_text = isinstance(labels, str)
    if labels is None or (is_text and (has_column(labels, table.names) or split_alias(labels))):
        return None
    columns = [options.item, options.label_column]
    try:
        return open_lookup(table.engine, labels, "labels", columns, encoding)
    except InputError:
        if is_text and "." not in labels and (is_table_name(labels) or " " in labels):
            table.find(labels, "labels")  # names the columns that there are
        raise
