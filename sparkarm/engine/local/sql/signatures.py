"""Functions of one column, whose other arguments Arrow takes only as constants."""

import inspect
from collections.abc import Callable
from itertools import pairwise

import pyarrow as pa

from sparkarm.engine.local.sql.casts import implicit
from sparkarm.engine.local.sql.ordering import Groups
from sparkarm.engine.local.sql.values import (
    FUNCTIONS,
    Function,
    SqlError,
    Value,
    as_arrays,
    scattered,
)


def typed(
    names: str, *types: pa.DataType | None, gives: pa.DataType | None = None
) -> Callable[[Function], Function]:
    """Register `compute(column, *constants)`, whose arguments are cast to these types.

    Where the others are columns too, it is called for each of their combinations. A null among
    them gives null. `gives` is the type of the result, unless that is the column's.
    """

    def register(compute: Function) -> Function:
        parameters = inspect.signature(compute).parameters.values()
        n_required = sum(each.default is each.empty for each in parameters)

        def call(*values: Value) -> pa.Array:
            if not n_required <= len(values) <= len(types):
                raise SqlError(f"{names.split()[0]} does not take {len(values)} arguments")
            pairs = zip(values, types, strict=False)
            return _called(compute, [implicit(v, t) if t else v for v, t in pairs], gives)

        FUNCTIONS.update(dict.fromkeys(names.split(), call))
        return compute

    return register


def _called(compute: Function, values: list[Value], gives: pa.DataType | None) -> pa.Array:
    def with_constants(column: pa.Array, *constants: pa.Scalar) -> pa.Array:
        if all(constant.is_valid for constant in constants):
            return compute(column, *(constant.as_py() for constant in constants))
        return pa.nulls(len(column), gives or column.type)

    if all(isinstance(value, pa.Scalar) for value in values[1:]):
        return with_constants(*values)
    column, *others = as_arrays(values)
    if not len(column):
        return pa.nulls(0, gives or column.type)
    groups = Groups.of(others, len(column))
    rows = groups.arranged(pa.array(range(len(column)))).to_numpy()
    places = [rows[start:end] for start, end in pairwise(groups.offsets)]
    parts = [with_constants(column.take(at), *(each[at[0]] for each in others)) for at in places]
    return scattered(parts, places)
