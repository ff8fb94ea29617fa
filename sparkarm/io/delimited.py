"""The columns of delimited text, whose rows are all as wide or else hold any number of items."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types as T

from sparkarm.baskets.cells import SPACES
from sparkarm.baskets.table import Field, Reason
from sparkarm.baskets.text import PADDING, Mask, as_mask, lists_of, members_of, tidy_name
from sparkarm.columns import folded
from sparkarm.errors import InputError, shown
from sparkarm.io.lines import Part
from sparkarm.io.records import split_rows
from sparkarm.io.text_table import Rows

MAX_TITLE_ROWS = 30

Row = list[str]

_TOTAL_WORDS = pa.array(
    spelled + colon
    for word in ("total", "totals", "grand total", "subtotal", "sum")
    for spelled in (word, word.upper(), word.title(), word.capitalize())
    for colon in ("", ":")
)
_WORD_AND_NUMBERS = r"^.*\n\PL*\d\PL*$"


class Delimited(NamedTuple):
    separator: str
    width: int
    header: Row | None
    n_titles: int  # rows that are not blank. Above a header, each file may have its own number
    not_items: frozenset[int] | None = None  # with it, the other cells of any row are items
    skips_totals: bool | None = False  # None refuses them

    @property
    def names(self) -> list[str]:
        """Columns without a name are numbered as Spark numbers them."""
        given = dict(enumerate(map(tidy_name, self.header or [])))
        return [given.get(at) or f"_c{at}" for at in range(self.width)]

    @property
    def fields(self) -> list[Field]:
        if self.not_items is None:
            return [Field(name) for name in self.names]
        named = [Field(name, is_aside=True) for name in self.names]
        return [*named, Field("(cells)", T.ArrayType(T.StringType()))]

    def parse(self, part: Part, positions: Sequence[int]) -> Iterator[Rows]:
        is_top = part.is_start
        for rows in split_rows(part, self.separator):
            is_blank = are_blank(rows)
            is_heading, n_headers = self._repeat_header(rows), 0
            if is_top and not is_blank.all():
                filled = np.flatnonzero(~is_blank)
                is_heading[filled[: self._count_top_rows(rows.take(filled[:100]), part.file)]] = (
                    True
                )
                is_top, n_headers = False, int(self.header is not None)
            are_totals = self._are_totals(rows, is_heading, part.file)
            if (is_skipped := is_blank | is_heading | are_totals).any():
                rows = pc.filter(rows, ~is_skipped)
            if self.not_items is None:
                self._require_width(rows, part.file)
            columns = {at: self._column(rows, at) for at in positions}
            n_skipped: dict[str, int] = {
                Reason.BLANK: is_blank.sum(),
                Reason.TITLE: is_heading.sum() - n_headers,
                Reason.TOTALS: are_totals.sum(),
            }
            yield Rows(len(rows), columns, n_skipped)

    def _column(self, rows: pa.ListArray, at: int) -> pa.Array:
        if at < self.width:
            return cells_at(rows, at)
        if not self.not_items:
            return rows
        cells, owners = members_of(rows)
        places = np.arange(len(cells)) - (rows.offsets.to_numpy() - rows.offsets[0].as_py())[owners]
        is_item = ~np.isin(places, list(self.not_items))
        return lists_of(pc.filter(cells, is_item), owners[is_item], len(rows))

    def _count_top_rows(self, rows: pa.ListArray, file: str) -> int:
        if self.header is None:
            return self.n_titles
        wanted = _as_names(self.header)
        for at, row in enumerate(rows):
            if _as_names(row.as_py()) == wanted:
                return at + 1
        raise InputError(
            f"The header of {file} differs from the other files', which is "
            f"{shown(self.separator.join(self.header))}."
        )

    def _repeat_header(self, rows: pa.ListArray) -> Mask:
        """Files that were joined end to end have their header several times."""
        if self.header is None:
            return np.zeros(len(rows), bool)
        at, name = next(pair for pair in enumerate(self.header) if pair[1].strip(PADDING))
        are_same = as_mask(pc.equal(cells_at(rows, at), name)).copy()
        whole = pc.binary_join(pc.filter(rows, are_same), "\n")
        are_same[are_same] = as_mask(pc.equal(whole, "\n".join(self.header)))
        return are_same

    def _are_totals(self, rows: pa.ListArray, is_heading: Mask, file: str) -> Mask:
        if self.skips_totals is False:
            return np.zeros(len(rows), bool)
        found = ~is_heading & as_mask(pc.is_in(cells_at(rows, 0), _TOTAL_WORDS))
        whole = pc.binary_join(pc.filter(rows, found), "\n")
        found[found] = as_mask(pc.match_substring_regex(whole, _WORD_AND_NUMBERS))
        if self.skips_totals is None and found.any():
            row = self.separator.join(rows[found.argmax()].as_py())
            raise InputError(
                f"The row {shown(row)} of {file} could hold totals or data. "
                "Say which with `skip_totals` or `skip_totals` false."
            )
        return found

    def _require_width(self, rows: pa.ListArray, file: str) -> None:
        widths = np.diff(rows.offsets.to_numpy())
        is_misfit = widths < self.width
        if (is_wider := widths > self.width).any():
            is_misfit[is_wider] = ~are_blank(
                pc.list_slice(pc.filter(rows, is_wider), self.width, widths.max())
            )
        if is_misfit.any():
            row = self.separator.join(rows[is_misfit.argmax()].as_py())
            between = "white space" if self.separator == SPACES else "the separator"
            raise InputError(
                f"{file} has {self.width} columns, but not in the row {shown(row)}. "
                f"Mend or remove it. A cell that holds {between} needs quotes."
            )


def cells_at(rows: pa.ListArray, at: int) -> pa.Array:
    """Null where a row is too short."""
    offsets = rows.offsets.to_numpy()
    places = offsets[:-1] + at
    is_beyond = places >= offsets[1:]
    return rows.values.take(pa.array(places, mask=is_beyond if is_beyond.any() else None))


def are_blank(rows: pa.ListArray) -> Mask:
    def is_blank(text: pa.Array) -> Mask:
        return ~as_mask(pc.not_equal(pc.utf8_ltrim(text, PADDING), ""))

    blank = is_blank(cells_at(rows, 0))
    blank[blank] = is_blank(pc.binary_join(pc.filter(rows, blank), ""))
    return blank


def _as_names(row: Row) -> str:
    return "\n".join(map(folded, row)).rstrip("\n")
