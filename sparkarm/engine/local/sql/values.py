"""What all functions share: their register, and ways between constants and columns."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparkarm.engine.arrays import as_mask, as_numpy, n_true
from sparkarm.errors import OptionError

Value: TypeAlias = "pa.Array | pa.Scalar"
Function = Callable[..., Value]
Indices = NDArray[np.integer]

# At least one argument of a function is an array.
FUNCTIONS: dict[str, Function] = {}


class SqlError(OptionError):
    """An expression is wrong, or has something that only Spark computes."""


def function(*names: str) -> Callable[[Function], Function]:
    def register(compute: Function) -> Function:
        FUNCTIONS.update(dict.fromkeys(names, compute))
        return compute

    return register


def as_array(value: Value, n_rows: int) -> pa.Array:
    if not isinstance(value, pa.Scalar):
        return value
    return pa.repeat(value, n_rows) if value.is_valid and n_rows else pa.nulls(n_rows, value.type)


def as_arrays(values: Sequence[Value]) -> list[pa.Array]:
    n_rows = next(len(value) for value in values if not isinstance(value, pa.Scalar))
    return [as_array(value, n_rows) for value in values]


def nulls_of(values: pa.Array) -> NDArray[np.bool_] | None:
    return as_numpy(values.is_null()) if values.null_count else None


def only_where(condition: pa.Array, values: pa.Array) -> pa.Array:
    """Null elsewhere."""
    if n_true(condition) == len(values):
        return values
    return values.take(pa.array(np.arange(len(values)), mask=~as_mask(condition)))


def scattered(parts: Sequence[pa.Array], places: Sequence[Indices]) -> pa.Array:
    """One array out of parts that together have each of its places once."""
    everywhere = np.concatenate(places)
    back = np.empty(len(everywhere), np.int64)
    back[everywhere] = np.arange(len(everywhere))
    return pa.concat_arrays(parts).take(back)


def members(lists: pa.Array) -> tuple[pa.Array, NDArray[np.int64]]:
    """The values of all lists, and the offsets at which each list's begin and the last's end."""
    offsets = np.zeros(len(lists) + 1, np.int64)
    np.cumsum(as_numpy(pc.list_value_length(lists)), out=offsets[1:])
    return lists.flatten(), offsets


def owners(offsets: Indices) -> NDArray[np.int64]:
    return np.arange(len(offsets) - 1).repeat(np.diff(offsets))


def lists_of(values: pa.Array, offsets: Indices, like: pa.Array | None = None) -> pa.Array:
    """Null where `like` is."""
    mask = like.is_null() if like is not None and like.null_count else None
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values, mask=mask)


def filtered(lists: pa.Array, is_kept: NDArray[np.bool_]) -> pa.Array:
    """The lists with only some of their `members`."""
    if is_kept.all():
        return lists
    values, offsets = members(lists)
    return lists_of(pc.filter(values, is_kept), np.append(0, np.cumsum(is_kept))[offsets], lists)
