"""Rows of integers of any length: the shape of baskets, paths and itemsets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparkarm.kernels.core.intrinsics import LANES, copy_lanes, count_below, lowest_bit
from sparkarm.kernels.jit import kernel, read_only, step, view

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Records = NDArray[Any]

_SHORT_ROW = 16 * LANES
_ABOVE_ALL = np.iinfo(np.int32).max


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
    def of_singles(values: Ints | Longs) -> "Ragged":
        return Ragged(np.arange(len(values) + 1), values.astype(np.int32))

    @staticmethod
    def of_pairs(rows: Ints | Longs, values: Ints | Longs, n_rows: int) -> "Ragged":
        """For each row its distinct values, ascending."""
        pairs = np.sort(rows.astype(np.int64) << 32 | values)
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]  # np.unique takes many times as long
        return Ragged(np.searchsorted(pairs >> 32, np.arange(n_rows + 1)), pairs.astype(np.int32))

    @staticmethod
    def of_slices(values: Ints, starts: Longs, stops: Longs) -> "Ragged":
        rows = Ragged.of_lengths(stops - starts)
        shift = np.repeat(starts - rows.offsets[:-1], stops - starts)
        np.take(values, shift + np.arange(len(shift)), out=rows.values)
        return rows

    @staticmethod
    def joined(parts: Sequence["Ragged"]) -> "Ragged":
        """The rows of one part after those of the other."""
        rows = Ragged.of_lengths(np.concatenate([part.lengths for part in parts]))
        np.concatenate([part.values for part in parts], out=rows.values)
        return rows

    def __reduce__(self) -> tuple[Any, ...]:
        """Lengths take fewer bytes than offsets."""
        return _from_lengths, (self.lengths, self.values)

    @property
    def n_rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Longs:
        return np.diff(self.offsets)

    def head(self, n_rows: int) -> "Ragged":
        return Ragged(self.offsets[: n_rows + 1], self.values[: self.offsets[n_rows]])

    def take(self, rows: Longs) -> "Ragged":
        return Ragged.of_slices(self.values, self.offsets[rows], self.offsets[rows + 1])

    def where(self, is_kept: Flags) -> "Ragged":
        """The same rows with only some of their values."""
        return Ragged(np.append(0, np.cumsum(is_kept))[self.offsets], self.values[is_kept])

    @property
    def first_values(self) -> Ints:
        return self.values[self.offsets[:-1]]

    @property
    def row_of_value(self) -> Longs:
        return np.repeat(np.arange(self.n_rows), self.lengths)

    def followed_by(self, other: "Ragged") -> "Ragged":
        """Each row with the values of the same row of `other` at its end."""
        values = np.insert(self.values, self.offsets[1:].repeat(other.lengths), other.values)
        return Ragged(self.offsets + other.offsets, values)

    def expanded(self, replacements: "Ragged") -> "Ragged":
        """Each value `v` as all those in row `v` of `replacements`."""
        pieces = replacements.take(self.values.astype(np.int64))
        return Ragged(pieces.offsets[self.offsets], pieces.values)

    def sum_by_row(self, numbers: NDArray[Any]) -> Longs:
        """Adds up whole numbers, of which there is one for each value."""
        return np.diff(np.concatenate([[0], np.cumsum(numbers, dtype=np.int64)])[self.offsets])

    def count_flagged(self, flags: Flags) -> Longs:
        return self.sum_by_row(flags[self.values])

    def reversed(self) -> "Ragged":
        """Each row from its end."""
        ends = (self.offsets[:-1] + self.offsets[1:] - 1).repeat(self.lengths)
        return Ragged(self.offsets, self.values[ends - np.arange(len(ends))])

    def without_first_values(self) -> "Ragged":
        """Each row less its first value. No row may be empty."""
        offsets = self.offsets - np.arange(len(self.offsets))
        return Ragged(offsets, np.delete(self.values, self.offsets[:-1]))

    def recoded(self, new_code: Ints) -> "Ragged":
        """Each value `v` as `new_code[v]`, left out where that is negative; each row ascending.

        No row may hold a new code twice.
        """
        recoded = Ragged.buffer(self.n_rows, len(self.values))
        if new_code.max(initial=0) < 63:
            new_bit = np.where(new_code < 0, 0, 1 << np.maximum(0, new_code).astype(np.int64))
            _recode_as_bits(self, new_bit, recoded)
        else:
            _recode(self, read_only(new_code), recoded)
            _sort_rows(recoded, *np.empty((2, _SHORT_ROW + LANES), np.int32))
        return recoded.head(self.n_rows)


def _from_lengths(lengths: Longs, values: Ints) -> Ragged:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return Ragged(offsets, values)


@kernel
def _recode_as_bits(rows: Ragged, new_bit: Longs, out: Ragged) -> None:
    """The bits of one word are in order by themselves."""
    end = 0
    for index in range(count_rows(rows)):
        bits = 0
        for value in row(rows, index):
            bits |= new_bit[np.uint32(value)]
        while bits:
            out.values[np.uintp(end)] = lowest_bit(bits)
            bits, end = bits & (bits - 1), end + 1
        out.offsets[index + 1] = end


@kernel
def _recode(rows: Ragged, new_code: Ints, out: Ragged) -> None:
    """Two loops are faster than one, in which each write would wait for a look-up."""
    for position in range(len(rows.values)):
        out.values[position] = new_code[np.uint32(rows.values[position])]
    end = 0
    for index in range(count_rows(rows)):
        for code in out.values[rows.offsets[index] : rows.offsets[index + 1]]:
            out.values[np.uintp(end)] = code
            end += code >= 0
        out.offsets[index + 1] = end


@kernel
def _sort_rows(rows: Ragged, copy: Ints, places: Ints) -> None:
    """In a short row a value's place is the number of values below it, which takes no branches."""
    for index in range(count_rows(rows)):
        values = row(rows, index)
        if len(values) > _SHORT_ROW:
            sort(values)
            continue
        for position in range(len(values)):
            copy[position] = values[position]
        for lane in range(LANES):
            copy[np.uintp(len(values) + lane)] = _ABOVE_ALL
        for position in range(len(values)):
            place, first = count_below(copy, 0, copy[position]), LANES
            while first < len(values):
                place, first = place + count_below(copy, first, copy[position]), first + LANES
            places[position] = place
        for position in range(len(values)):
            values[np.uint32(places[position])] = copy[position]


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
    end = rows.offsets[np.uintp(index)]
    for value in values:
        rows.values[np.uintp(end)] = value
        end += 1
    rows.offsets[np.uintp(index + 1)] = end


@step
def put_beginning(rows: Ragged, index: int, values: Ints, length: int) -> None:
    """As `put_row` of `values[:length]`, mostly in one go. Both need `LANES` values to spare."""
    start, done = rows.offsets[np.uintp(index)], LANES
    copy_lanes(values, 0, rows.values, start)
    while done < length:
        copy_lanes(values, done, rows.values, start + done)
        done += LANES
    rows.offsets[np.uintp(index + 1)] = start + length


@step
def first_at_least(rising: Ints | Longs, low: int, high: int, value: int) -> int:
    """Its position from `low` on, or `high`. A binary search that takes no branch."""
    size = high - low
    while size:
        half = size >> 1
        low += (rising[np.uintp(low + half)] < value) * (size - half)
        size = half
    return low


@step
def sort(values: Ints | Longs) -> None:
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
