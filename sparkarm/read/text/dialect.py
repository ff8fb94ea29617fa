"""What the first lines of a table in text say about the rest. Doubt is an error."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from sparkarm.columns import folded
from sparkarm.errors import InputError, preview
from sparkarm.options import ReadOptions
from sparkarm.read.layouts.row_ids import count_up
from sparkarm.read.text.body import Body
from sparkarm.read.text.chunk import Chunk, Row, RowFilter
from sparkarm.read.text.delimited import Delimited
from sparkarm.read.text.headers import Headers
from sparkarm.read.text.parts import Part
from sparkarm.read.text.records import split_rows
from sparkarm.read.text.remarks import LineRemarks, TableRemarks, is_remark, without_remarks
from sparkarm.read.text.totals import Totals
from sparkarm.read.values import numbers
from sparkarm.read.values.cells import SEPARATORS, SPACES
from sparkarm.read.values.separators import DOUBLE_COLON
from sparkarm.read.values.strings import PADDING, tidy_name

NO_SEPARATOR = "\x1e"  # for a table of one column
WHICH_HEADER = "Say which with `header` or `header` false. To pass over titles, give `skip_rows`."

MAX_TITLE_ROWS = 30

_TABLE_LINES = 200
_FEW_ROWS = 5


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
        if options.skip_remarks is not False:
            self.filled = without_remarks(self.filled) or self.filled

    def rows(self, separator: str, n_lines: int | None = None) -> list[Row]:
        """Without the blank ones. Where cells have many lines, all that there are."""
        rows = self._split(self.lines[:n_lines], separator)
        return self._split(self.lines, separator) if n_lines and len(rows) < _FEW_ROWS else rows

    def n_skipped(self, separator: str) -> int:
        return len(self._split(self._skipped, separator))

    def doubt(self, message: str) -> InputError:
        return InputError(f"{message} {preview(self.lines)}")

    def _split(self, lines: list[str], separator: str) -> list[Row]:
        part = Part(self.source, True, ["\n".join([*lines, ""])], is_sample=True)
        [rows] = split_rows(part, separator)
        chunk = Chunk(rows, separator)
        filled: list[Row] = chunk.without(chunk.are_blank()).rows.to_pylist()
        return filled


def find_table(top: Top, options: ReadOptions) -> Delimited:
    return with_row_filters(_find_table(top, options), top, options)


def with_row_filters(dialect: Delimited, top: Top, options: ReadOptions) -> Delimited:
    """Ready to take out of every file the rows that are no data."""
    rows = top.rows(dialect.separator, _TABLE_LINES)
    if header := dialect.header:
        rows = rows[rows.index(header) + 1 :] if header in rows else rows
    headers = Headers(header, rows, options) if header else None
    remarks: RowFilter
    if dialect.not_items is None:
        body = Body([row for row in rows if any(row[1:]) and row != header])
        remarks = TableRemarks(body, dialect.width, options.skip_remarks)
        keys = set(map(folded, options.basket or options.key or ()))
        key = [at for at, name in enumerate(dialect.names) if folded(name) in keys]
        firsts = Body([row[:1] for row in rows[:-1]])  # the last may be the totals
        totals = Totals(options.skip_totals, key, has_numbers_first=bool(firsts.numeric))
    else:
        remarks = LineRemarks.among(top.lines, options.skip_remarks)
        totals = Totals(options.skip_totals, None)
    row_filters: list[RowFilter | None] = [headers, totals, remarks]
    return dialect._replace(headers=headers, row_filters=[each for each in row_filters if each])


def _find_table(top: Top, options: ReadOptions) -> Delimited:
    if options.header is not False and (named := find_named_header(top, options.named_columns)):
        return named
    separator = top.separator or _sniff_separator(top)
    rows = top.rows(separator, _TABLE_LINES)
    if not rows:
        raise top.doubt(f"{top.source} has only empty cells.")
    if options.header is False:
        rows = [row for row in rows if not is_remark(row[0])] or rows
        return Delimited(separator, _width_of(rows), None, top.n_skipped(separator))
    header, *body = rows[0 if options.skip_rows is not None else _count_titles(rows) :]
    if options.header is None and _looks_like_data(header, body, options):
        raise top.doubt(f"The first row of {top.source} could be names or data. {WHICH_HEADER}")
    return _under(header, body, separator)


def find_named_header(top: Top, wanted: Sequence[str]) -> Delimited | None:
    """The first row that has the most of the wanted names, and among those the most cells."""
    names = set(map(folded, wanted))
    best, best_fit = None, (0, 0)
    for separator in [top.separator] if top.separator else [*SEPARATORS, DOUBLE_COLON, SPACES]:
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


def _sniff_separator(top: Top) -> str:
    """The mark that makes the most rows equally wide."""
    lines = top.filled
    if all(re.match(r"\w+::", line) for line in lines):
        return DOUBLE_COLON
    fits = {mark: _fit(top, mark) for mark in SEPARATORS if any(mark in line for line in lines)}
    if not any(re.search(r"(?<!\d),|,(?!\d)", line) for line in lines) and len(fits) > 1:
        fits[","] = fits.get(",", (0, 0))[0], 0  # beside another mark, these are in numbers
    if fits and max(fits.values())[0] > 0.5:
        return max(fits, key=lambda mark: (fits[mark][0], mark == "\t", fits[mark][1]))
    if marks := [mark for mark in SEPARATORS if all(mark in line for line in lines[-5:])]:
        return marks[0]
    return SPACES if len({len(line.split()) for line in lines}) == 1 < len(lines) else NO_SEPARATOR


def _fit(top: Top, separator: str) -> tuple[float, int]:
    """The share of the rows that have the commonest width above one, and that width."""
    try:
        widths = list(map(len, top.rows(separator, _TABLE_LINES)))
    except InputError:  # quotes make no sense with the wrong separator
        return 0, 0
    n_rows, width = max(((widths.count(n), n) for n in set(widths) - {1}), default=(0, 0))
    return n_rows / max(1, len(widths)), width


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


def _looks_like_data(header: Row, body: list[Row], options: ReadOptions) -> bool:
    names = list(map(tidy_name, header))
    by_position = (re.fullmatch(r"_c(\d+)", name) for name in options.named_columns)
    return (
        (any(map(numbers.is_number, names)) and options.layout != "onehot")
        or any(any(names[int(found[1]) :][:1]) for found in by_position if found)
        or _recurs(header, body)
        or (Body(body).has_like(names) and not _are_numbered(names))
    )


def _are_numbered(names: Row) -> bool:
    """As Q1, Q2 are."""
    numbered = [name for name in names if name[-1:].isdigit()]
    return count_up(numbered, at_least=2)


def _recurs(row: Row, others: list[Row]) -> bool:
    """Whether a cell of the row stands in its column again, other than in a copy of the row."""
    cells = [cell.strip() for cell in row]
    return any(
        cell and cell == same_column.strip()
        for other in others
        if other != row
        for cell, same_column in zip(cells, other, strict=False)
    )
