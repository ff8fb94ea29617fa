"""Aggregates in two steps: each batch is reduced on its own, and then all rows of a key."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from sparkarm.engine.arrays import as_mask, as_numpy, n_true
from sparkarm.engine.local.sql import arrays
from sparkarm.engine.local.sql.casts import DOUBLE, LONG, implicit
from sparkarm.engine.local.sql.evaluation import AGGREGATES, Rows, column_of, condition_of, replaced
from sparkarm.engine.local.sql.ordering import Groups, ranks
from sparkarm.engine.local.sql.parser import Node, column, constant
from sparkarm.engine.local.sql.values import Indices, SqlError, lists_of
from sparkarm.errors import InputError

# From values, and the offsets of their groups.
Reducer = Callable[[pa.Array, Indices], pa.Array]


def reduced(reduce: np.ufunc, numbers: np.ndarray, offsets: Indices) -> np.ndarray:
    """Only the one group of no rows is ever empty."""
    if not len(numbers):
        return np.zeros(len(offsets) - 1, numbers.dtype)
    return reduce.reduceat(numbers, offsets[:-1])


def addends(values: pa.Array) -> pa.Array:
    if pa.types.is_decimal(values.type):
        raise SqlError("decimals are not added up")
    return implicit(values, LONG if pa.types.is_integer(values.type) else DOUBLE)


def totals(add_up: Callable[[np.ndarray], np.ndarray], numbers: np.ndarray) -> np.ndarray:
    """Sums start from 0, so they are never -0.0. NumPy would let them overflow in silence."""
    sums: np.ndarray = add_up(numbers) + 0
    if sums.dtype != np.int64:
        return sums
    largest = max(int(numbers.max(initial=0)), -int(numbers.min(initial=0)))
    if largest * len(numbers) >= 2**63 and (add_up(numbers.astype(object)) != sums).any():
        raise InputError("An expression fails in sum: overflow.")
    return sums


def _count_if(flags: pa.Array, offsets: Indices) -> pa.Array:
    if len(offsets) == 2:
        return pa.array([n_true(flags)])
    return pa.array(reduced(np.add, as_mask(flags).astype(np.int64), offsets))


def _sum(values: pa.Array, offsets: Indices) -> pa.Array:
    is_empty = as_numpy(_count_if(values.is_valid(), offsets)) == 0
    sums = totals(partial(reduced, np.add, offsets=offsets), as_numpy(addends(values)))
    return pa.array(sums, mask=is_empty)


def _total(counts: pa.Array, offsets: Indices) -> pa.Array:
    return pa.array(reduced(np.add, as_numpy(counts), offsets))


def _extreme(is_least: bool, values: pa.Array, offsets: Indices) -> pa.Array:
    if values.null_count == len(values):
        return pa.nulls(len(offsets) - 1, values.type)
    order = ranks(values)
    order = np.where(order, len(values) + 1 - order, 0) if is_least else order
    best = reduced(np.maximum, order << 32 | np.arange(len(values)), offsets)
    return values.take(best & 0xFFFFFFFF)


def _collect(values: pa.Array, offsets: Indices) -> pa.Array:
    return arrays.compact(lists_of(values, offsets))


def _gather(lists: pa.Array, offsets: Indices) -> pa.Array:
    return arrays.flatten(lists_of(lists, offsets))


# For the values of a batch, and for the results of that.
REDUCERS: dict[str, tuple[Reducer, Reducer]] = {
    "count_if": (_count_if, _total),
    "sum": (_sum, _sum),
    "min": (partial(_extreme, True), partial(_extreme, True)),
    "max": (partial(_extreme, False), partial(_extreme, False)),
    "collect_list": (_collect, _gather),
}


def in_plain_terms(call: Node) -> Node:
    """An aggregate as an expression over those of `REDUCERS`."""
    name, args = call.name, call.args
    if name == "count":
        is_all = args == (Node(":all"),)
        return Node("count_if", (constant(True) if is_all else Node("isnotnull", args),))
    if name == "collect_set":
        return Node("array_distinct", (Node("collect_list", args),))
    if name == "min_by":
        pair = Node("struct", (args[1], Node("coalesce", args[:1])))
        return Node(":member", (Node("min", (pair,)), constant("col2")))
    return call


def argument_of(call: Node, rows: Rows) -> pa.Array:
    if len(call.args) != 1:
        raise SqlError(f"{call.name} takes one argument")
    return (condition_of if call.name == "count_if" else column_of)(call.args[0], rows)


class Aggregation:
    def __init__(self, keys: Sequence[Node], aggregates: Sequence[Node]) -> None:
        self._keys, self._calls = keys, list[Node]()
        self._results = [replaced(node, self._as_column) for node in aggregates]
        self._names = [f"#{at}" for at in range(len(keys) + len(self._calls))]

    def _as_column(self, node: Node) -> Node | None:
        if node.name in REDUCERS:
            self._calls.append(node)
            return column(f"#{len(self._keys) + len(self._calls) - 1}")
        return replaced(in_plain_terms(node), self._as_column) if node.name in AGGREGATES else None

    def begin(self, rows: Rows) -> pa.RecordBatch:
        """The keys, and what is known of their aggregates."""
        keys = [column_of(key, rows) for key in self._keys]
        # Lists get no shorter by being grouped, so it only pays for rows that stand side by side.
        has_lists = any(call.name == "collect_list" for call in self._calls)
        groups = (Groups.of_runs if has_lists else Groups.of)(keys, rows.n_rows)
        return self._reduce(0, groups, keys, [argument_of(call, rows) for call in self._calls])

    def finish(self, begun: pa.RecordBatch) -> list[pa.Array]:
        keys, states = begun.columns[: len(self._keys)], begun.columns[len(self._keys) :]
        merged = self._reduce(1, Groups.of(keys, len(begun)), keys, states)
        results = (column_of(result, Rows.of(merged)) for result in self._results)
        return [*merged.columns[: len(keys)], *results]

    def _reduce(
        self, step: int, groups: Groups, keys: list[pa.Array], columns: list[pa.Array]
    ) -> pa.RecordBatch:
        states = [
            REDUCERS[call.name][step](groups.arranged(values), groups.offsets)
            for call, values in zip(self._calls, columns, strict=True)
        ]
        return pa.RecordBatch.from_arrays([*map(groups.firsts, keys), *states], self._names)
