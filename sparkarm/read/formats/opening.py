"""Each format as a table."""

from dataclasses import replace
from typing import NamedTuple

from sparkarm.engine.interface import Source
from sparkarm.errors import OptionError
from sparkarm.options import ReadOptions
from sparkarm.read.formats import workbook
from sparkarm.read.formats.arff import arff_table
from sparkarm.read.formats.cspade import cspade_table
from sparkarm.read.formats.json_table import JsonTable
from sparkarm.read.formats.logs import AccessLog, RegexLog, shows_access_log
from sparkarm.read.formats.spmf import is_spmf, spmf_tables
from sparkarm.read.tables.frame_table import FrameTable
from sparkarm.read.tables.table import Table
from sparkarm.read.tables.text_table import TextTable
from sparkarm.read.text.contents import shows_arff, shows_json, shows_paths
from sparkarm.read.text.delimited import Delimited
from sparkarm.read.text.dialect import NO_SEPARATOR, Top, find_table
from sparkarm.read.text.lines import FileLines, Lines
from sparkarm.read.text.ragged import find_ragged

STORED = ("parquet", "orc", "delta", "table")


class Opened(NamedTuple):
    table: Table
    item_names: Table | None = None  # where the format has its own


def open_source(source: Source, options: ReadOptions, are_sequences: bool = False) -> Opened:
    if options.sheet and source.format != "xlsx":
        raise OptionError(f"`sheet` is for workbooks, but {source.name} is {source.format}.")
    if options.regex or source.format == "access_log":
        return Opened(_log_table(source, options))
    if source.format in STORED:
        return Opened(FrameTable(source.rows(), source.name, is_file=source.format != "table"))
    if source.format == "xlsx":
        lines = workbook.workbook_lines(source, options)
        return Opened(
            _delimited(lines, replace(options, separator=workbook.SEPARATOR), is_csv=True)
        )

    is_text = source.format == "text"
    is_open = is_text and not (options.format or options.separator)
    lines = FileLines(source, options.encoding, shows_access_log if is_open else None)
    if lines.decoding.is_log:
        return Opened(TextTable(lines, AccessLog()))
    if source.format == "jsonl" or (is_open and shows_json(lines.first_lines)):
        return Opened(JsonTable(lines))
    if source.format == "arff" or (is_text and shows_arff(lines.first_lines)):
        return Opened(arff_table(lines))
    if source.format == "spmf" or (is_text and is_spmf(lines.first_lines)):
        return Opened(*spmf_tables(lines, are_sequences))
    if source.format == "cspade":
        return Opened(cspade_table(lines))
    if are_sequences and not options.named_columns and shows_paths(lines.first_lines):
        options = replace(options, separator=options.separator or ">")
    lines.keep_quotes_whole()
    return Opened(_delimited(lines, options, is_csv=not is_text))


def _log_table(source: Source, options: ReadOptions) -> Table:
    if source.format in (*STORED, "xlsx"):
        raise OptionError(f"`regex` is for lines of text, but {source.name} is {source.format}.")
    parser = RegexLog(options.regex) if options.regex else AccessLog()
    return TextTable(FileLines(source, options.encoding, lambda _: True), parser)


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
    return TextTable(lines, table, has_header=table.header is not None)


def _is_table(table: Delimited, top: Top) -> bool:
    rows = top.rows(table.separator)
    n_fitting = sum(len(row) == len(rows[-1]) for row in rows)
    return table.separator != NO_SEPARATOR and 10 * n_fitting >= 9 * len(rows)
