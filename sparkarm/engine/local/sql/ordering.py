"""Spark's order and equality, for values of any type: nulls come first, and NaN last."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparkarm.engine.arrays import as_numpy
from sparkarm.engine.local.sql.values import Indices, members, only_where

Numbers = NDArray[np.int64]


def codes(values: pa.Array) -> tuple[Numbers, int]:
    """Equal numbers for equal values, counted as they first appear, and how many there are."""
    encoded = pc.dictionary_encode(_flat(values), null_encoding="encode")
    return as_numpy(encoded.indices).astype(np.int64), len(encoded.dictionary)


def ranks(values: pa.Array) -> Numbers:
    """Numbers in the order of the values, from 1. Null is 0."""
    encoded = pc.dictionary_encode(_flat(values))
    rank_of_code = np.zeros(len(encoded.dictionary) + 1, np.int64)
    rank_of_code[as_numpy(pc.sort_indices(encoded.dictionary))] = np.arange(1, len(rank_of_code))
    return np.asarray(rank_of_code[as_numpy(encoded.indices, len(encoded.dictionary))])


def sort_key(values: pa.Array, descends: bool = False) -> Numbers:
    if values.null_count or not (pa.types.is_int64(values.type) or pa.types.is_int32(values.type)):
        key = ranks(values)
    else:
        key = as_numpy(values)
    return ~key if descends else key


def stable_order(numbers: Indices) -> Numbers:
    """Of numbers from 0 to 2**31. Several times as fast as a stable `argsort`."""
    return np.sort(numbers.astype(np.int64) << 32 | np.arange(len(numbers))) & 0xFFFFFFFF


def row_codes(columns: Sequence[pa.Array]) -> tuple[Numbers, int]:
    numbers, n_distinct = codes(columns[0])
    for column in columns[1:]:
        others, n_others = codes(column)
        numbers, n_distinct = codes(pa.array(numbers * n_others + others))
    return numbers, n_distinct


class Groups(NamedTuple):
    """In this `order` of the rows, or as they are, each group is a run from one of `offsets`."""

    offsets: Numbers
    order: Numbers | None = None

    @staticmethod
    def of_runs(keys: Sequence[pa.Array], n_rows: int) -> "Groups":
        """A key may have several runs. Without keys there is one, even of no rows."""
        if not keys:
            return Groups(np.array([0, n_rows]))
        is_start = np.zeros(n_rows + 1, np.bool_)
        is_start[[0, -1]] = True
        for key in map(_flat, keys if n_rows else ()):
            is_start[1:-1] |= as_numpy(pc.not_equal(key[1:], key[:-1]), True)
        return Groups(np.flatnonzero(is_start))

    @staticmethod
    def of(keys: Sequence[pa.Array], n_rows: int) -> "Groups":
        if not keys:
            return Groups.of_runs(keys, n_rows)
        numbers, n_groups = row_codes(keys)
        offsets = np.append(0, np.cumsum(np.bincount(numbers, minlength=n_groups)))
        is_sorted = (numbers[1:] >= numbers[:-1]).all()
        return Groups(offsets, None if is_sorted else stable_order(numbers))

    def arranged(self, values: pa.Array) -> pa.Array:
        return values if self.order is None else values.take(self.order)

    def firsts(self, values: pa.Array) -> pa.Array:
        starts = self.offsets[:-1]
        return values.take(starts if self.order is None else self.order[starts])


def _flat(values: pa.Array) -> pa.Array:
    """Values that Arrow can compare, which are in the same order among themselves."""
    kind = values.type
    if pa.types.is_floating(kind):  # the two zeros are one value, and so are all NaN
        return pc.if_else(pc.is_nan(values), np.nan, pc.add(values.cast(pa.float64()), 0.0))
    if pa.types.is_null(kind):
        return values.cast(pa.int8())
    if pa.types.is_list(kind):
        inner, offsets = members(values)
        numbers = ranks(inner)
    elif pa.types.is_struct(kind):
        numbers = np.stack(list(map(ranks, values.flatten())), axis=1)
        offsets = np.arange(len(values) + 1) * kind.num_fields
    else:
        return values
    buffers = [None, pa.py_buffer(4 * offsets), pa.py_buffer(numbers.astype(">u4").tobytes())]
    words = pa.Array.from_buffers(pa.large_binary(), len(values), buffers)
    return only_where(values.is_valid(), words)
