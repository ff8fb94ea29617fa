"""What the first lines of a table in text say about the rest. Doubt is an error."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import pyarrow.compute as pc

from sparkarm.baskets import numbers
from sparkarm.baskets.cells import SEPARATORS, SPACES
from sparkarm.baskets.text import PADDING, tidy_name
from sparkarm.columns import folded
from sparkarm.errors import InputError, preview
from sparkarm.io.delimited import MAX_TITLE_ROWS, Delimited, Row, are_blank
from sparkarm.io.lines import Part
from sparkarm.io.records import split_rows
from sparkarm.options import ReadOptions

NO_SEPARATOR = "\x1e"  # for a table of one column
WHICH_HEADER = "Say which with `header` or `header` false. To pass over titles, give `skip_rows`."

_TABLE_LINES = 200
_SNIFFED_CHARACTERS = 30_000


class Top:
    """The first lines of a file, below those that are known to be no part of the data."""

    def __init__(self, source: str, lines: list[str], options: ReadOptions) -> None:
        announced = re.fullmatch(r'"?sep=(.)"?', lines[0])  # how a file tells Excel
        n_skipped = options.skip_rows or int(bool(announced))
        self.source, self.lines, self._skipped = source, lines[n_skipped:], lines[:n_skipped]
        self.separator = options.separator or (announced[1] if announced else None)
        self.filled = [line for line in self.lines if line.strip(PADDING)]
        if not self.filled:
            raise InputError(f"{source} has nothing below its first {n_skipped} lines.")

    def rows(self, separator: str, n_lines: int | None = None) -> list[Row]:
        """Without the blank ones."""
        return self._split(self.lines[:n_lines], separator)

    def n_skipped(self, separator: str) -> int:
        return len(self._split(self._skipped, separator))

    def doubt(self, message: str) -> InputError:
        return InputError(f"{message} {preview(self.lines)}")

    def _split(self, lines: list[str], separator: str) -> list[Row]:
        part = Part(self.source, True, (), ["\n".join([*lines, ""])], is_sample=True)
        [rows] = split_rows(part, separator)
        filled: list[Row] = pc.filter(rows, ~are_blank(rows)).to_pylist()
        return filled


def find_table(top: Top, options: ReadOptions) -> Delimited:
    if options.header is not False and (named := find_named_header(top, options.named_columns)):
        return named
    separator = top.separator or _sniff_separator(top.filled)
    rows = top.rows(separator, _TABLE_LINES)
    if not rows:
        raise top.doubt(f"{top.source} has only empty cells.")
    if options.header is False:
        return Delimited(separator, _width_of(rows), None, top.n_skipped(separator))
    header, *body = rows[0 if options.skip_rows is not None else _count_titles(rows) :]
    if options.header is None and _looks_like_data(header, body, options.layout):
        raise top.doubt(f"The first row of {top.source} could be names or data. {WHICH_HEADER}")
    return _under(header, body, separator)


def find_named_header(top: Top, wanted: Sequence[str]) -> Delimited | None:
    """The first row that has the most of the wanted names, and among those the most cells."""
    names = set(map(folded, wanted))
    best, best_fit = None, (0, 0)
    for separator in top.separator or SEPARATORS + SPACES:
        rows: list[Row] = []
        with suppress(InputError):  # quotes make no sense with the wrong separator
            rows = top.rows(separator, _TABLE_LINES)
        for at, row in enumerate(rows[:MAX_TITLE_ROWS]):
            fit = len(names.intersection(map(folded, row))), len(row)
            is_prose = separator == SPACES and any(len(below) != len(row) for below in rows[at:])
            if not fit[0] or fit <= best_fit or (is_prose and not top.separator):
                continue
            # One name below the first row may as well be a value that was taken for a column.
            if at == 0 or fit[0] > 1 or not _recurs(row, rows[:at] + rows[at + 1 :]):
                best, best_fit = _under(row, rows[at + 1 :], separator), fit
    return best


def _under(header: Row, body: list[Row], separator: str) -> Delimited:
    if len(header) == 1:
        return Delimited(NO_SEPARATOR, 1, header, 0)
    return Delimited(separator, _width_of([header], body), header, 0)


def _width_of(rows: list[Row], body: Sequence[Row] = ()) -> int:
    """Up to the last column that is filled. Many exports end each row with a separator."""
    width = len(rows[0])
    while not any(row[width - 1].strip(PADDING) for row in (*rows, *body) if len(row) >= width):
        width -= 1
    return width


def _sniff_separator(lines: list[str]) -> str:
    from clevercsv import Detector  # slow to load, and not needed where columns are named

    n_lines = max(5, _SNIFFED_CHARACTERS // max(map(len, lines)))
    text = "\n".join(lines[: min(n_lines, _TABLE_LINES)])
    # It is only asked for the separator, and would take a backslash to escape it.
    dialect = Detector().detect(text.replace("\\", "/"), delimiters=list(SEPARATORS))
    if dialect and dialect.delimiter:
        return str(dialect.delimiter)
    if marks := [mark for mark in SEPARATORS if all(mark in line for line in lines[-5:])]:
        return marks[0]
    return SPACES if len({len(line.split()) for line in lines}) == 1 < len(lines) else NO_SEPARATOR


def _count_titles(rows: list[Row]) -> int:
    """A title is narrower than the table, or fills little of its row."""
    [(width, _)] = Counter(map(len, reversed(rows))).most_common(1)
    n_filled = [sum(bool(cell.strip(PADDING)) for cell in row) for row in rows]
    fullest = max(n_filled)
    for at, (row, n) in enumerate(zip(rows, n_filled, strict=True)):
        lacks_only_an_index = n == fullest - 1 and not row[0].strip(PADDING)
        if len(row) >= min(width, fullest) and (2 * n > fullest or lacks_only_an_index):
            return at
    return 0


def _looks_like_data(header: Row, body: list[Row], layout: str | None) -> bool:
    has_number = any(numbers.is_number(tidy_name(name)) for name in header)
    return (has_number and layout != "onehot") or _recurs(header, body)


def _recurs(row: Row, others: list[Row]) -> bool:
    """Whether a cell of the row stands in its column again, other than in a copy of the row."""
    cells = [cell.strip() for cell in row]
    return any(
        cell and cell == same_column.strip()
        for other in others
        if other != row
        for cell, same_column in zip(cells, other, strict=False)
    )
