"""Rows of integers of any length: the shape of baskets, paths and itemsets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparkarm.kernels.jit import kernel, step, view

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]


class Ragged(NamedTuple):
    """Row `r` is `values[offsets[r]:offsets[r + 1]]`, as in an Arrow list array."""

    offsets: Longs
    values: Ints

    @staticmethod
    def buffer(n_rows: int, n_values: int) -> "Ragged":
        """Room for a kernel to write rows into, one after the other."""
        return Ragged(np.zeros(n_rows + 1, np.int64), np.empty(n_values, np.int32))

    @staticmethod
    def of_lengths(lengths: Ints | Longs) -> "Ragged":
        """Rows of these lengths, whose values are still to be filled in."""
        rows = Ragged.buffer(len(lengths), int(lengths.sum()))
        np.cumsum(lengths, out=rows.offsets[1:])
        return rows

    @staticmethod
    def join(parts: Sequence["Ragged"]) -> "Ragged":
        joined = Ragged.of_lengths(np.concatenate([part.lengths for part in parts]))
        np.concatenate([part.values for part in parts], out=joined.values)
        return joined

    @property
    def n_rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Longs:
        return np.diff(self.offsets)

    def head(self, n_rows: int) -> "Ragged":
        return Ragged(self.offsets[: n_rows + 1], self.values[: self.offsets[n_rows]])

    def take(self, rows: Longs) -> "Ragged":
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        taken = Ragged.of_lengths(lengths)
        shift = np.repeat(self.offsets[rows] - taken.offsets[:-1], lengths)
        np.take(self.values, shift + np.arange(len(shift)), out=taken.values)
        return taken

    def without_first_values(self) -> "Ragged":
        """Each row less its first value. No row may be empty."""
        offsets = self.offsets - np.arange(len(self.offsets))
        return Ragged(offsets, np.delete(self.values, self.offsets[:-1]))

    def recoded(self, new_code: Ints) -> "Ragged":
        """Each value `v` as `new_code[v]`, left out where that is negative; each row ascending."""
        recoded = Ragged.buffer(self.n_rows, len(self.values))
        _recode(self, new_code, recoded)
        return recoded.head(self.n_rows)


@kernel
def _recode(rows: Ragged, new_code: Ints, out: Ragged) -> None:
    end = 0
    for index in range(count_rows(rows)):
        start = end
        for value in row(rows, index):
            out.values[end] = new_code[value]
            end += new_code[value] >= 0
        sort(out.values[start:end])
        out.offsets[index + 1] = end


@step
def count_rows(rows: Ragged) -> int:
    return len(rows.offsets) - 1


@view
def row(rows: Ragged, index: int) -> Ints:
    return rows.values[rows.offsets[index] : rows.offsets[index + 1]]


@step
def has_room(rows: Ragged, index: int, n_values: int) -> bool:
    """Whether a buffer can take row `index` with this many values."""
    return index < count_rows(rows) and rows.offsets[index] + n_values <= len(rows.values)


@step
def put_row(rows: Ragged, index: int, values: Ints) -> None:
    start = rows.offsets[index]
    for position in range(len(values)):
        rows.values[start + position] = values[position]
    rows.offsets[index + 1] = start + len(values)


@step
def sort(values: Ints) -> None:
    """Shellsort: insertion sort on a short row, and quick to compile, unlike Numba's own."""
    gap = 1
    while gap < len(values) // 9:
        gap = 3 * gap + 1
    while gap > 0:
        for position in range(gap, len(values)):
            value = values[position]
            hole = position
            while hole >= gap and values[hole - gap] > value:
                values[hole] = values[hole - gap]
                hole -= gap
            values[hole] = value
        gap //= 3
