"""Each format as a table."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from sparkarm.baskets.cells import SEPARATORS, is_list
from sparkarm.baskets.frame_table import FrameTable
from sparkarm.baskets.table import Table
from sparkarm.baskets.text import as_mask
from sparkarm.errors import InputError, OptionError
from sparkarm.failures import root_cause
from sparkarm.io import workbook
from sparkarm.io.arff import arff_table
from sparkarm.io.delimited import Delimited
from sparkarm.io.dialect import NO_SEPARATOR, Top, find_table
from sparkarm.io.lines import Lines, read_lines
from sparkarm.io.logs import AccessLog, RegexLog, shows_access_log
from sparkarm.io.ragged import find_ragged
from sparkarm.io.source import Source
from sparkarm.io.spmf import is_spmf, spmf_tables
from sparkarm.io.text_table import TextTable
from sparkarm.options import ReadOptions

_STORED = ("parquet", "orc", "delta", "table")


class Opened(NamedTuple):
    table: Table
    item_names: Table | None = None  # where the format has its own


def open_source(source: Source, options: ReadOptions, are_sequences: bool = False) -> Opened:
    if options.sheet and source.format != "xlsx":
        raise OptionError(f"`sheet` is for workbooks, but {source.name} is {source.format}.")
    if options.regex or source.format == "access_log":
        return Opened(_log_table(source, options))
    if source.format in _STORED:
        return Opened(_stored_table(source))
    if source.format == "xlsx":
        lines = workbook.workbook_lines(source, options.sheet)
        return Opened(
            _delimited(lines, replace(options, separator=workbook.SEPARATOR), is_csv=True)
        )
    if source.format == "jsonl":
        return Opened(_json_table(source, options))

    is_text = source.format == "text"
    may_be_log = is_text and not (options.format or options.separator)
    lines = read_lines(source, options.encoding, shows_access_log if may_be_log else None)
    if lines.is_log:
        return Opened(TextTable(lines, AccessLog()))
    if source.format == "arff" or (is_text and _is_arff(lines.first_lines)):
        return Opened(arff_table(lines))
    if source.format == "spmf" or (is_text and is_spmf(lines.first_lines)):
        return Opened(*spmf_tables(lines, are_sequences))
    if are_sequences and not options.named_columns and _are_paths(lines.first_lines):
        options = replace(options, separator=options.separator or ">")
    return Opened(_delimited(lines, options, is_csv=not is_text))


def _log_table(source: Source, options: ReadOptions) -> Table:
    if source.format in (*_STORED, "xlsx"):
        raise OptionError(f"`regex` is for lines of text, but {source.name} is {source.format}.")
    parser = RegexLog(options.regex) if options.regex else AccessLog()
    return TextTable(read_lines(source, options.encoding, lambda _: True), parser)


def _stored_table(source: Source) -> Table:
    reader = source.spark.read
    if source.format == "table":
        return FrameTable(reader.table(source.pattern), source.name, is_file=False)
    if source.format != "delta":  # or else the columns that one file lacks would be passed over
        reader = reader.option("mergeSchema", len(source.files) > 1)
    with _reading(source):
        return FrameTable(reader.load(source.pattern, source.format), source.name, is_file=True)


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if source.format == "delta" and "DATA_SOURCE_NOT_FOUND" in str(error):
            raise InputError(
                f"{source.name} is a Delta table, and this Spark has no Delta Lake. Add its "
                "package and settings to spark-submit or spark-defaults.conf."
            ) from None
        raise InputError(f"Cannot read {source.name}: {root_cause(error)}") from error


def _delimited(lines: Lines, options: ReadOptions, is_csv: bool) -> Table:
    top = Top(lines.name, lines.first_lines, options)
    if options.layout in (None, "list") and not options.items_column:
        return TextTable(lines, find_ragged(top, options, is_csv), usual_layout="list")
    table = find_table(top, options)
    if options.layout == "visits" and not is_csv and not _is_table(table, top):
        raise top.doubt(
            f"{top.source} is neither an access log nor a table with a header. Describe its lines "
            "with `regex`."
        )
    return TextTable(lines, table._replace(skips_totals=options.skip_totals))


def _is_table(table: Delimited, top: Top) -> bool:
    rows = top.rows(table.separator)
    n_fitting = sum(len(row) == len(rows[-1]) for row in rows)
    return table.separator != NO_SEPARATOR and 10 * n_fitting >= 9 * len(rows)


def _are_paths(lines: list[str]) -> bool:
    """As in "Home > Search > Cart", unless that is one cell among several."""
    paths = [line for line in lines if " > " in line]
    are_cells = any(all(mark in line for line in paths) for mark in SEPARATORS)
    return 4 * len(paths) > len(lines) and not are_cells


def _is_arff(lines: list[str]) -> bool:
    return bool(re.match(r"(?i)(?:\s|%[^\n]*\n)*+@relation\s", "\n".join(lines)))


def _json_table(source: Source, options: ReadOptions) -> Table:
    """An object or a list on each line, or one list of either in each file."""
    if options.encoding not in (None, "utf-8", "utf-8-sig"):
        raise OptionError(f"JSON is always UTF-8. Save {source.name} so, and give no `encoding`.")
    lines = read_lines(source, None)
    filled = [line.strip() for line in lines.first_lines if line.strip()]
    start, reader = re.sub(r"\s", "", "".join(filled[:3])[:200]), source.spark.read
    if start.startswith("[["):
        text = "ltrim(string(X'efbbbf'), value)"
        parsed = f"from_json({text}, 'array<array<string>>', map('mode', 'FAILFAST'))"
        rows = reader.text(source.pattern, wholetext=True).selectExpr(f"explode({parsed}) AS items")
    elif (
        start.startswith("[")
        and not start.startswith("[{")
        and as_mask(is_list(pa.array(filled))).all()
    ):
        return _delimited(lines, options, is_csv=False)
    else:
        is_one_document = not (filled[0].startswith("{") and filled[0].endswith("}"))
        with _reading(source):
            rows = reader.json(source.pattern, mode="FAILFAST", multiLine=is_one_document)
            rows.schema  # noqa: B018 - Spark Connect reads only when it is asked to
    return FrameTable(rows, source.name, is_file=True, tidies=True)
