"""A tree over a batch of rows. A branch sees only the rows that take it, so it may fail on others.

Over no rows, this finds the type of an expression and its mistakes.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrow_types import from_arrow
from sparkarm.engine.hashing import spark_hash
from sparkarm.engine.local.sql import arrays, regexes, strings, times  # noqa: F401 - they register
from sparkarm.engine.local.sql.casts import BOOLEAN, TEXT, cast, implicit, unified
from sparkarm.engine.local.sql.parser import Node
from sparkarm.engine.local.sql.values import (
    FUNCTIONS,
    Indices,
    SqlError,
    Value,
    as_array,
    as_arrays,
    as_numpy,
    filtered,
    lists_of,
    members,
    owners,
    scattered,
)
from sparkarm.errors import InputError
from sparkarm.failures import error_in

AGGREGATES = ("count", "count_if", "sum", "min", "max", "min_by", "collect_list", "collect_set")
GENERATORS = ("explode", "posexplode", "inline", "stack")


class Rows:
    """Columns by their names, which are fetched only when an expression asks for them."""

    def __init__(self, fetch: Callable[[str], Value], n_rows: int, partition: int = 0) -> None:
        self._fetch, self._fetched = fetch, dict[str, Value]()
        self.n_rows, self.partition = n_rows, partition

    @staticmethod
    def of(batch: pa.RecordBatch, partition: int = 0) -> "Rows":
        names = batch.schema.names
        return Rows(lambda name: batch.column(position_of(name, names)), len(batch), partition)

    def __getitem__(self, name: str) -> Value:
        if name not in self._fetched:
            self._fetched[name] = self._fetch(name)
        return self._fetched[name]

    def taken(self, places: Indices, more: Mapping[str, Value] = {}) -> "Rows":
        def fetch(name: str) -> Value:
            return more[name] if name in more else self[name].take(places)

        return Rows(fetch, len(places), self.partition)


def position_of(name: str, names: Sequence[str]) -> int:
    if name in names:
        return names.index(name)
    if name.lower() in (lower := [each.lower() for each in names]):
        return lower.index(name.lower())
    raise SqlError(f"there is no column {name}")


def nodes_in(node: Node) -> Iterator[Node]:
    yield node
    for argument in node.args:
        yield from nodes_in(argument)


def replaced(node: Node, replace: Callable[[Node], Node | None]) -> Node:
    return replace(node) or node._replace(args=tuple(replaced(a, replace) for a in node.args))


def column_of(node: Node, rows: Rows) -> pa.Array:
    return as_array(evaluate(node, rows), rows.n_rows)


def condition_of(node: Node, rows: Rows) -> pa.Array:
    flags = evaluate(node, rows)
    if flags.type not in (BOOLEAN, pa.null()):
        raise SqlError(f"{from_arrow(flags.type)} stands where a condition is needed")
    return as_array(cast(flags, BOOLEAN), rows.n_rows)


def evaluate(node: Node, rows: Rows) -> Value:
    if node.name == ":constant":
        return node.value
    if node.name == ":column":
        return rows[node.value]
    try:
        if form := _FORMS.get(node.name):
            return form(node, rows)
        return _called(node, rows)
    except (pa.ArrowNotImplementedError, TypeError, IndexError) as error:
        raise SqlError(f"{node.name.lstrip(':')} does not take these arguments") from error
    except (pa.ArrowInvalid, OverflowError) as error:
        raise InputError(f"An expression fails in {node.name}: {error}.") from None


def _called(node: Node, rows: Rows) -> Value:
    if not node.args and node.name in times.CONSTANTS:
        return times.CONSTANTS[node.name]()
    if not (compute := FUNCTIONS.get(node.name)):
        raise SqlError(_why_not(node.name))
    values = [evaluate(argument, rows) for argument in node.args]
    if not all(isinstance(value, pa.Scalar) for value in values):
        return compute(*values)
    if node.name == "array" and not values:
        return pa.scalar([], pa.list_(pa.null()))
    try:
        return compute(as_array(values[0], 1), *values[1:])[0]
    except (InputError, pa.ArrowInvalid):  # which counts only if a row comes here
        return compute(as_array(values[0], min(1, rows.n_rows)), *values[1:])


def _why_not(name: str) -> str:
    if name in (*AGGREGATES, "avg", "mean"):
        return f"{name} is an aggregate function"
    if name in GENERATORS:
        return f"{name} is a generator"
    return {
        ":over": "a window function stands in a condition",
        ":steps": "an interval of days or months is only added to a date",
    }.get(name, f"{name.lstrip(':')} is unknown")


class _Choice:
    """Gives the rows their values, some at a time."""

    def __init__(self, rows: Rows) -> None:
        self.open = rows  # those that have none yet
        self._places: Indices | None = None
        self._parts: list[tuple[Value, Indices | None]] = []
        self._n_rows = rows.n_rows

    def give(
        self, chosen: pa.Array | None, value: Callable[[Rows, pa.Array | None], Value]
    ) -> None:
        """`value` gets the chosen rows among the open ones, and their flags if they are not all."""
        rows, nowhere = self.open, np.zeros(0, np.int64)
        if chosen is None or chosen.true_count == rows.n_rows:
            self._parts.append((value(rows, None), self._places))
            self.open, self._places = rows.taken(nowhere), nowhere
        elif not chosen.true_count:
            self._parts.append((value(rows.taken(nowhere), chosen), nowhere))
        else:
            flags = as_numpy(chosen, False)
            yes, no = np.flatnonzero(flags), np.flatnonzero(~flags)
            places = np.arange(rows.n_rows) if self._places is None else self._places
            self._parts.append((value(rows.taken(yes), chosen), places[yes]))
            self.open, self._places = rows.taken(no), places[no]

    def result(self) -> Value:
        values, places = unified([v for v, _ in self._parts]), [at for _, at in self._parts]
        if whole := [value for value, at in zip(values, places, strict=True) if at is None]:
            return whole[0]
        some = [at for at in places if at is not None]
        return scattered([as_array(v, len(at)) for v, at in zip(values, some, strict=True)], some)


def _case(node: Node, rows: Rows) -> Value:
    choice, args = _Choice(rows), node.args
    if len(args) % 2 == 0:
        raise TypeError
    for at in range(0, len(args), 2):
        chosen = condition_of(args[at], choice.open) if args[at + 1 :] else None
        result = args[min(at + 1, len(args) - 1)]
        choice.give(chosen, lambda some, _, result=result: evaluate(result, some))  # type: ignore[misc]
    return choice.result()


def _coalesce(node: Node, rows: Rows) -> Value:
    def present(value: Value, _: Rows, chosen: pa.Array | None) -> Value:
        if chosen is None or isinstance(value, pa.Scalar):
            return value
        return value.filter(chosen) if chosen.true_count else value[:0]

    choice = _Choice(rows)
    for at, argument in enumerate(node.args, 1):
        value = evaluate(argument, choice.open)
        is_valid = as_array(pc.is_valid(value), choice.open.n_rows)
        choice.give(is_valid if at < len(node.args) else None, partial(present, value))
    return choice.result()


def _connected(node: Node, rows: Rows) -> Value:
    one, decides = condition_of(node.args[0], rows), node.name == "or"
    choice = _Choice(rows)
    choice.give(one if decides else pc.invert(one), lambda *_: pa.scalar(decides))
    choice.give(None, lambda some, _: condition_of(node.args[1], some))
    return (pc.or_kleene if decides else pc.and_kleene)(one, choice.result())


def _for_each(node: Node, rows: Rows) -> Value:
    lists, function = arrays.require_list(column_of(node.args[0], rows)), node.args[1]
    if function.name != ":lambda":
        raise TypeError
    inner, offsets = members(lists)
    each, [body] = rows.taken(owners(offsets), {function.value: inner}), function.args
    if node.name == "transform":
        return lists_of(column_of(body, each), offsets, lists)
    flags = condition_of(body, each)
    if node.name == "filter":
        return filtered(lists, as_numpy(flags, False))
    return arrays.any_of(lists_of(flags, offsets, lists))


def _with_names(build: Callable[..., Value], node: Node, rows: Rows) -> Value:
    names = [a.value if a.name == ":column" else f"col{n}" for n, a in enumerate(node.args, 1)]
    return build(names, [evaluate(argument, rows) for argument in node.args], rows.n_rows)


def _cast(node: Node, rows: Rows) -> Value:
    if len(node.args) != 1:
        raise TypeError
    is_strict = node.name == "cast" and rows.n_rows > 0
    return cast(evaluate(node.args[0], rows), node.value, is_strict)


def _raise_error(node: Node, rows: Rows) -> Value:
    if messages := implicit(column_of(node.args[0], rows), TEXT)[:1].to_pylist():
        raise error_in(messages[0]) or InputError(messages[0])
    return pa.scalar(None)


FUNCTIONS["hash"] = lambda *values: pa.array(spark_hash(as_arrays(values)))
_FORMS: dict[str, Callable[[Node, Rows], Value]] = {
    **dict.fromkeys([":case", "if"], _case),
    **dict.fromkeys(["coalesce", "nvl", "ifnull"], _coalesce),
    **dict.fromkeys(["and", "or"], _connected),
    **dict.fromkeys(["transform", "filter", "exists"], _for_each),
    **dict.fromkeys(["cast", "try_cast"], _cast),
    "struct": partial(_with_names, arrays.struct_of),
    "arrays_zip": partial(_with_names, arrays.zipped),
    "raise_error": _raise_error,
    "spark_partition_id": lambda _, rows: pa.scalar(rows.partition, pa.int32()),
    "typeof": lambda node, rows: pa.scalar(from_arrow(evaluate(node.args[0], rows).type).name),
}
