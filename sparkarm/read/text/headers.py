"""The rows that name or describe the columns: at the top of each file, and further down."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.columns import folded
from sparkarm.engine.arrays import Mask, as_mask
from sparkarm.errors import InputError, shown
from sparkarm.options import ReadOptions
from sparkarm.read.tables.table import Reason
from sparkarm.read.text.body import MOST_COLUMNS, Body, is_figure
from sparkarm.read.text.chunk import Chunk, Row
from sparkarm.read.values import numbers
from sparkarm.read.values.cells import SEPARATORS, is_list
from sparkarm.read.values.strings import PADDING, is_one_of, members_of, tidy_name

_ROWS_ABOVE = 100
_ROWS_BELOW = 2  # Orange writes the types, and then the roles
_TYPE = re.compile(
    r"(?i)discrete|continuous|nominal|numeric|categorical|string|str|text|(?:var)?char(?:\(\d+\))?"
    r"|int(?:eger|64)?|float(?:64)?|double|real|number|bool(?:ean)?|date|time|object|basket"
    r"|class|meta|ignore|weight|:?[-=]{2,}:?|(?P<letter>[cdsmiw])"
)


class Headers:
    """Files that were joined end to end have their header several times."""

    reason = Reason.TITLE

    def __init__(self, header: Row, below: Sequence[Row], options: ReadOptions) -> None:
        self._header, self._options = header, options
        self._names = names = [name for name in map(tidy_name, header) if name]
        below = _without_other_headers(header, below)
        self.body = Body(_data_rows(header, below, _ROWS_BELOW) or _data_rows(header, below, 1))
        others = Body(_data_rows(header, below, 0))
        self._words = [name for name in names if not (numbers.is_number(name) or others.has(name))]
        self._spellings = pa.array(
            {each for name in names for each in _spellings(name)}, pa.string()
        )
        self._is_data = all(map(others.has, names))
        self._is_sure = bool(self._words and (self.body.numeric or not any(map(others.has, names))))
        if len(header) == 1:  # so a copy of the header is a basket of one item too
            cells = [cell for values in others.columns for cell in values]
            self._is_data = any(names[0] in re.split(f" *[{SEPARATORS}] *", cell) for cell in cells)
            self._is_sure = bool(cells) and all(as_mask(is_list(pa.array(cells, pa.string()))))

    def count_titles(self, chunk: Chunk) -> int:
        """How many rows stand above the header, at the top of a file."""
        n_titles = next(
            (at for at in range(min(len(chunk), _ROWS_ABOVE)) if self._is_header(chunk.row(at))),
            None,
        )
        if n_titles is None:
            raise InputError(
                f"The header of {chunk.file} differs from the other files', which is "
                f"{shown(chunk.separator.join(self._header))}. It begins with "
                f"{chunk.shown(chunk.none())}. Save all files alike, or pick some with a glob."
            )
        for at in range(self._options.skip_rows or 0, n_titles):
            row = chunk.row(at)
            is_full = len(list(filter(None, row))) >= len(self._names) > 1
            if is_full and self._is_like_data(row):
                raise InputError(
                    f"{chunk.file} has what may be data above its header: "
                    f"{shown(chunk.separator.join(row))}. Move the header to the top, or pass over "
                    "the lines above it with `skip_rows`."
                )
        return n_titles

    def find(self, chunk: Chunk) -> Mask:
        skips = self._options.skip_headers
        if skips is False or not len(chunk):
            return chunk.none()
        copies = chunk.none() if self._is_data else self._copies(chunk)
        doubtful = self._descriptions(chunk, copies) | (copies & (not self._is_sure))
        return copies | chunk.settled(doubtful, skips, "skip_headers", "be another header or data")

    def _copies(self, chunk: Chunk) -> Mask:
        """Of the header. One with other names, or in another order, is an error."""
        among = is_one_of(chunk.first, self._spellings)
        if len(self._header) > 1:
            among = among | is_one_of(chunk.column(1), self._spellings)
        if not among.any():
            return among
        cells, owners = members_of(pc.filter(chunk.rows, among))
        is_name = as_mask(pc.is_in(pc.utf8_trim(cells, PADDING), self._spellings))
        n_names = np.bincount(owners[is_name], minlength=among.sum())
        among = among.copy()
        among[among] = n_names >= min(2, len(self._names) - 1)
        texts = chunk.texts(among).dictionary_encode()
        rows = [text.split("\n") for text in texts.dictionary.to_pylist()]
        if others := [row for row in rows if not self._is_header(row) and self._has_names(row)]:
            raise InputError(
                f"{chunk.file} has a second header, {shown(chunk.separator.join(others[0]))}, with "
                "other columns than the first. Save all its rows with the same columns, in the "
                "same order. If that row is data, give `skip_headers` false."
            )
        among[among] = np.array(list(map(self._is_header, rows)), bool)[texts.indices.to_numpy()]
        return among

    def _descriptions(self, chunk: Chunk, copies: Mask) -> Mask:
        """The rows of types, units or longer names right below a header."""
        found = chunk.none()
        for first in [0] * chunk.is_top + (np.flatnonzero(copies) + 1).tolist():
            for at in range(first, min(first + _ROWS_BELOW, len(chunk))):
                row = chunk.row(at)
                if copies[at] or not (
                    self.body.is_strange(row) or self._has_types(row, at > first)
                ):
                    break
                found[at] = True
        return found

    def _is_header(self, row: Row) -> bool:
        return _as_names(row) == _as_names(self._header)

    def _has_names(self, row: Row) -> bool:
        words = set(map(folded, self._words))
        named = [at for at, cell in enumerate(row) if folded(cell) in words]
        n_names = len({folded(row[at]) for at in named})
        is_telling = n_names > 1 or not set(named).isdisjoint(self.body.numeric)
        return is_telling and not self.body.has_figure(row)

    def _has_types(self, row: Row, is_second: bool) -> bool:
        types = [_TYPE.fullmatch(cell) for cell in row if cell]
        if not all(types) or self.body.recurs(row) or not (is_second or len(types) > 1):
            return False
        has_letters = any(len(value) == 1 for values in self.body.columns for value in values)
        return not (has_letters and any(each and each["letter"] for each in types))

    def _is_like_data(self, row: Row) -> bool:
        if self.body.numeric:
            return all(self.body.has_figure([""] * at + row[at:][:1]) for at in self.body.numeric)
        return self.body.recurs(row) or self.body.has_like(row)


def _without_other_headers(header: Row, rows: Sequence[Row]) -> list[Row]:
    """Their names must not pass for values."""
    names = {name for name in map(tidy_name, header) if name and not numbers.is_number(name)}

    def has_figure(row: Row) -> bool:
        return any(map(is_figure, row[:MOST_COLUMNS]))

    named = [len(names.intersection(map(str.strip, row[:MOST_COLUMNS]))) for row in rows]
    least = 1 if any(named) and 2 * sum(map(has_figure, rows)) > len(rows) else 2
    return [
        row
        for row, n_names in zip(rows, named, strict=True)
        if n_names < least or row == header or has_figure(row)
    ]


def _data_rows(header: Row, below: Sequence[Row], n_doubtful: int) -> list[Row]:
    """Without the header's copies, and without so many rows below it and each of them."""
    rows, n_left, names = [], n_doubtful, _as_names(header)
    for row in below:
        if folded(row[0]) == folded(header[0]) and _as_names(row) == names:
            n_left = n_doubtful
        elif n_left:
            n_left -= 1
        else:
            rows.append(row)
    return rows if len(rows) > 1 or n_doubtful < _ROWS_BELOW else []


def _spellings(name: str) -> set[str]:
    spaced = {name, *(re.sub("[ _]", gap, name) for gap in ("", " ", "_"))}
    cases = (str, str.lower, str.upper, str.title, str.capitalize)
    return {case(each) + end for each in spaced for case in cases for end in ("", " ")}


def _as_names(row: Row) -> str:
    return "\n".join(map(folded, row)).rstrip("\n")
