"""Functions of arrays and structs."""

from functools import partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.types import is_list, is_map, is_struct

from sparkarm.engine.arrays import as_mask, as_numpy, n_true
from sparkarm.engine.arrow_types import from_arrow
from sparkarm.engine.local.sql.casts import BOOLEAN, INT, LONG, TEXT, cast, implicit, unified
from sparkarm.engine.local.sql.numbers import compared
from sparkarm.engine.local.sql.ordering import codes, ranks, stable_order
from sparkarm.engine.local.sql.signatures import typed
from sparkarm.engine.local.sql.spelling import joined
from sparkarm.engine.local.sql.values import (
    FUNCTIONS,
    SqlError,
    Value,
    as_array,
    as_arrays,
    filtered,
    function,
    lists_of,
    members,
    nulls_of,
    only_where,
    owners,
)
from sparkarm.errors import InputError
from sparkarm.kernels.core.ragged import Ragged
from sparkarm.kernels.transactions.baskets import as_sets


def require_list(values: Value) -> Value:
    if not is_list(values.type):
        raise SqlError(f"{from_arrow(values.type)} stands where an array is needed")
    return values


@function("array")
def _array(*values: Value) -> Value:
    columns = as_arrays(unified(values))
    places = np.arange(len(columns) * len(columns[0])).reshape(len(columns), -1)
    inner = pa.concat_arrays(columns).take(places.T.ravel()) if columns[1:] else columns[0]
    return lists_of(inner, np.arange(len(columns[0]) + 1) * len(columns))


@function("map")
def _map(*values: Value) -> Value:
    columns = as_arrays(values)
    (keys, offsets), (items, _) = (members(_array(*columns[at::2])) for at in (0, 1))
    if keys.null_count or len(distinct(lists_of(keys, offsets)).flatten()) < len(keys):
        raise InputError("In an expression, a map has a key twice, or one that is null.")
    return pa.MapArray.from_arrays(pa.array(offsets, pa.int32()), keys, items)


@function("size", "cardinality", "array_size")
def _size(lists: Value) -> Value:
    return pc.list_value_length(require_list(lists))


@function("flatten")
def flatten(lists: Value) -> Value:
    inner, offsets = members(require_list(lists))
    values, inner_offsets = members(require_list(inner))
    flat = lists_of(values, inner_offsets[offsets], lists)
    if (is_null := nulls_of(inner)) is None:
        return flat
    return only_where(pa.array(np.diff(np.append(0, np.cumsum(is_null))[offsets]) == 0), flat)


@function("concat", "||")
def _concatenated(*values: Value) -> Value:
    if any(is_list(value.type) for value in values):
        return flatten(_array(*values))
    return joined(*(implicit(value, TEXT) for value in values))


@function("array_compact")
def compact(lists: Value) -> Value:
    inner = require_list(lists).flatten()
    return filtered(lists, as_numpy(inner.is_valid())) if inner.null_count else lists


@function("array_distinct")
def distinct(lists: Value) -> Value:
    inner, offsets = members(require_list(lists))
    if (np.diff(offsets) < 2).all():
        return lists
    numbers, n_distinct = codes(inner)
    rows = Ragged(offsets, numbers.astype(np.int32))
    sets = as_sets(rows, np.zeros(len(lists), np.int64), np.zeros(n_distinct, np.int64)).baskets
    if len(sets.values) == len(inner):
        return lists
    place_of = np.empty(n_distinct, np.int64)
    place_of[numbers] = np.arange(len(inner))
    return lists_of(inner.take(place_of).take(sets.values), sets.offsets, lists)


@typed("sort_array", None, BOOLEAN)
def _sorted(lists: pa.Array, ascends: bool = True) -> pa.Array:
    inner, offsets = members(require_list(lists))
    by_value = stable_order(ranks(inner))[:: 1 if ascends else -1]
    return lists_of(inner.take(by_value[stable_order(owners(offsets)[by_value])]), offsets, lists)


@typed("array_join", None, TEXT, gives=TEXT)
def _joined(lists: pa.Array, separator: str) -> pa.Array:
    return pc.binary_join(compact(cast(require_list(lists), pa.list_(TEXT))), separator)


@function("array_contains")
def _contains(*values: Value) -> Value:
    lists, wanted = as_arrays(values)
    inner, offsets = members(require_list(lists))
    if pa.types.is_null(wanted.type) or (inner.type == TEXT) != (wanted.type == TEXT):
        raise TypeError
    flags = lists_of(compared(pc.equal, inner, wanted.take(owners(offsets))), offsets, lists)
    return only_where(wanted.is_valid(), any_of(flags))


def any_of(flags: pa.Array) -> pa.Array:
    """Of each list: true, or else null if one of its flags is."""
    inner, offsets = members(flags)
    has_true, has_null = (
        np.diff(np.append(0, np.cumsum(as_mask(each)))[offsets]) > 0
        for each in (inner, inner.is_null())
    )
    return pa.array(has_true, mask=as_numpy(flags.is_null()) | (has_null & ~has_true))


@function("sequence")
def _sequence(*values: Value) -> Value:
    first, last = as_arrays(unified(values))
    if first.null_count or last.null_count or n_true(pc.less(last, first)):
        raise SqlError("a sequence ascends")
    offsets = np.append(0, np.cumsum(as_numpy(last) - as_numpy(first) + 1))
    numbers = np.arange(offsets[-1]) - (offsets[:-1] - as_numpy(first))[owners(offsets)]
    return lists_of(pa.array(numbers).cast(first.type), offsets)


def _element(first: int, is_strict: bool, container: Value, index: Value) -> Value:
    if is_map(container.type) and (first or is_strict):
        return _looked_up(container, index)
    if isinstance(index, pa.Scalar) and index.type == INT and not first and len(container):
        at = index.as_py()  # the quick way, for a place that all of the arrays have
        if at is not None and 0 <= at < as_numpy(_size(container)).min():
            return container.values.take(as_numpy(container.offsets)[:-1] + at)
    lists, index = as_arrays([require_list(container), implicit(index, LONG)])
    (inner, offsets), at = members(lists), as_numpy(index)
    places = np.where((at < 0) & bool(first), offsets[1:] + at, offsets[:-1] + at - first)
    is_given = as_numpy(pc.and_(lists.is_valid(), index.is_valid()))
    is_within = (places >= offsets[:-1]) & (places < offsets[1:])
    if first and (is_given & (at == 0)).any():
        raise InputError("An expression asks for the element 0, but element_at() counts from 1.")
    if is_strict and (is_beyond := is_given & ~is_within).any():
        raise InputError(
            f"An expression asks for the element {at[is_beyond][0]} of an array that has "
            f"{np.diff(offsets)[is_beyond][0]}. get() makes that null."
        )
    return inner.take(pa.array(places, mask=~(is_given & is_within)))


FUNCTIONS[":element"], FUNCTIONS["get"] = partial(_element, 0, True), partial(_element, 0, False)
FUNCTIONS["element_at"] = partial(_element, 1, True)
FUNCTIONS["try_element_at"] = partial(_element, 1, False)


def _looked_up(maps: Value, keys: Value) -> pa.Array:
    if isinstance(maps, pa.Scalar):
        own, items = maps.values.flatten()
        return items.take(pc.index_in(implicit(keys, own.type), own))
    if not isinstance(keys, pa.Scalar):
        raise SqlError("a map is looked into by a constant")
    return pc.map_lookup(maps, implicit(keys, maps.type.key_type), "first")


@function(":member")
def _member(values: Value, name: Value) -> Value:
    if is_map(values.type):
        return _looked_up(values, name)
    if is_list(values.type):
        inner, offsets = members(values)
        return lists_of(_member(inner, name), offsets, values)
    names = [member.name.lower() for member in values.type] if is_struct(values.type) else []
    if name.as_py().lower() not in names:
        raise SqlError(f"{from_arrow(values.type)} has no field {name}")
    return values.flatten()[names.index(name.as_py().lower())]


def struct_of(names: list[str], values: list[Value], n_rows: int) -> pa.Array:
    return pa.StructArray.from_arrays([as_array(value, n_rows) for value in values], names)


def zipped(names: list[str], values: list[Value], n_rows: int) -> pa.Array:
    """The shorter arrays of a row are filled up with nulls."""
    columns = [as_array(require_list(value), n_rows) for value in values]
    parts = list(map(members, columns))
    offsets = np.append(0, np.cumsum(np.max([np.diff(own) for _, own in parts], axis=0)))
    rows, fields = owners(offsets), []
    for inner, own in parts:
        places = np.arange(len(rows)) + (own - offsets)[rows]
        fields.append(inner.take(pa.array(places, mask=places >= own[1:][rows])))
    are_given = reduce(pc.and_, (each.is_valid() for each in columns))
    return only_where(are_given, lists_of(struct_of(names, fields, len(rows)), offsets))
