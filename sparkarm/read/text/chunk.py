"""A stretch of the rows of delimited text, and the filters that take out what is no data."""

from functools import cached_property
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparkarm.engine.arrays import Mask, as_mask
from sparkarm.errors import InputError, shown
from sparkarm.read.values.strings import PADDING, are_empty, without_padding_before

Row = list[str]


class Chunk:
    def __init__(
        self, rows: pa.ListArray, separator: str, file: str = "", is_top: bool = False
    ) -> None:
        """With `is_top`, no row of data comes before these in the file."""
        self.rows, self.separator, self.file, self.is_top = rows, separator, file, is_top
        self._columns: dict[int, pa.Array] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def without(self, are_out: Mask) -> "Chunk":
        if not are_out.any():
            return self
        return Chunk(pc.filter(self.rows, ~are_out), self.separator, self.file, self.is_top)

    def column(self, at: int) -> pa.Array:
        """Null where a row is too short."""
        if at not in self._columns:
            offsets = self.rows.offsets.to_numpy()
            places = offsets[:-1] + at
            is_beyond = places >= offsets[1:]
            picks = pa.array(places, mask=is_beyond if is_beyond.any() else None)
            self._columns[at] = pc.take(self.rows.values, picks, boundscheck=False)
        return self._columns[at]

    @cached_property
    def first(self) -> pa.Array:
        """The first column, without the padding on its left."""
        return without_padding_before(self.column(0))

    @cached_property
    def widths(self) -> NDArray[np.integer]:
        return np.diff(np.asarray(self.rows.offsets))

    def are_blank(self) -> Mask:
        return self.matching(are_empty(self.first), f"^[{PADDING}]*$")

    def matching(self, among: Mask, pattern: str) -> Mask:
        """Which of these rows match, with a line break after each cell but the last."""
        found = among.copy()
        if among.any():
            found[among] = as_mask(pc.match_substring_regex(self.texts(among), pattern))
        return found

    def texts(self, among: Mask) -> pa.Array:
        return pc.binary_join(pc.filter(self.rows, among), "\n")

    def row(self, at: int | np.integer) -> Row:
        return [cell.strip(PADDING) for cell in self.rows[int(at)].as_py()]

    def shown(self, among: Mask) -> str:
        """The first of these rows."""
        return shown(self.separator.join(self.rows[among.argmax()].as_py()))

    def none(self) -> Mask:
        return np.zeros(len(self), bool)

    def settled(self, doubtful: Mask, skips: bool | None, option: str, could: str) -> Mask:
        """The rows that a switch passes over. Without that switch, they are an error."""
        if skips is None and doubtful.any():
            raise InputError(
                f"The row {self.shown(doubtful)} of {self.file} could {could}. "
                f"Say which with `{option}` or `{option}` false."
            )
        return doubtful if skips else self.none()


class RowFilter(Protocol):
    @property
    def reason(self) -> str:
        """For the account of the rows."""

    def find(self, chunk: Chunk) -> Mask:
        """The rows to pass over. One that it cannot tell from data is an error."""
