"""A tree over a batch of rows. A branch sees only the rows that take it, so it may fail on others.

Over no rows, this finds the type of an expression and its mistakes.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import as_mask, n_true
from sparkarm.engine.arrow_types import DURATION, from_arrow
from sparkarm.engine.hashing import spark_hash
from sparkarm.engine.local.sql import (  # noqa: F401 - they register
    arrays,
    calendar,
    powers,
    regexes,
    strings,
    times,
)
from sparkarm.engine.local.sql.casts import BOOLEAN, TEXT, cast, implicit, unified
from sparkarm.engine.local.sql.numbers import OPERATORS, with_short_literals
from sparkarm.engine.local.sql.parser import Node, column
from sparkarm.engine.local.sql.values import (
    FUNCTIONS,
    Indices,
    SqlError,
    Value,
    as_array,
    as_arrays,
    filtered,
    lists_of,
    members,
    owners,
    scattered,
)
from sparkarm.errors import InputError, SparkArmError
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
    except SparkArmError:
        raise
    except (pa.ArrowInvalid, ArithmeticError) as error:
        raise InputError(f"An expression fails in {node.name}: {error}.") from None
    except (pa.ArrowNotImplementedError, TypeError, ValueError, IndexError) as error:
        raise SqlError(f"{node.name.lstrip(':')} does not take these arguments") from error
    except RecursionError:
        raise SqlError("it is nested too deeply") from None


def _called(node: Node, rows: Rows) -> Value:
    if not (compute := FUNCTIONS.get(node.name)):
        raise SqlError(_why_not(node.name))
    values = [evaluate(argument, rows) for argument in node.args]
    if node.name in OPERATORS:
        values = with_short_literals(values, [each.name == ":constant" for each in node.args])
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
        self._all = rows

    def give(
        self, chosen: pa.Array | None, value: Callable[[Rows, pa.Array | None], Value]
    ) -> None:
        """`value` gets the chosen rows among the open ones, and their flags if they are not all."""
        rows, nowhere = self.open, np.zeros(0, np.int64)
        if chosen is None or n_true(chosen) == rows.n_rows:
            self._parts.append((value(rows, None), self._places))
            self.open, self._places = self._all.taken(nowhere), nowhere
        elif not n_true(chosen):
            self._parts.append((value(rows.taken(nowhere), chosen), nowhere))
        else:
            flags = as_mask(chosen)
            yes, no = np.flatnonzero(flags), np.flatnonzero(~flags)
            places = np.arange(rows.n_rows) if self._places is None else self._places
            self._parts.append((value(rows.taken(yes), chosen), places[yes]))
            self.open, self._places = self._all.taken(places[no]), places[no]

    def result(self) -> Value:
        values, places = unified([v for v, _ in self._parts]), [at for _, at in self._parts]
        if whole := [value for value, at in zip(values, places, strict=True) if at is None]:
            return whole[0]
        some = [at for at in places if at is not None]
        return scattered([as_array(v, len(at)) for v, at in zip(values, some, strict=True)], some)


def _case(node: Node, rows: Rows) -> Value:
    choice, args = _Choice(rows), node.args
    if len(args) < 3 or (node.name == "if" and len(args) > 3):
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
        return value.filter(chosen) if n_true(chosen) else value[:0]

    if node.name != "coalesce" and len(node.args) != 2:
        raise TypeError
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
    name = function.value.lower()
    each = rows.taken(owners(offsets), {name: inner})

    def as_declared(part: Node) -> Node | None:
        return column(name) if part.name == ":column" and part.value.lower() == name else None

    body = replaced(function.args[0], as_declared)
    if node.name == "transform":
        return lists_of(column_of(body, each), offsets, lists)
    flags = condition_of(body, each)
    if node.name == "filter":
        return filtered(lists, as_mask(flags))
    return arrays.any_of(lists_of(flags, offsets, lists))


def _with_names(build: Callable[..., Value], node: Node, rows: Rows) -> Value:
    def name(at: int, part: Node) -> str:
        if part.name in (":column", ":member"):
            return str(part.args[1].value if part.args else part.value)
        return f"col{at + 1}" if node.name == "struct" else str(at)

    if not node.args:
        raise TypeError
    names = [name(*pair) for pair in enumerate(node.args)]
    return build(names, [evaluate(argument, rows) for argument in node.args], rows.n_rows)


def _cast(node: Node, rows: Rows) -> Value:
    [argument] = node.args
    value = evaluate(argument, rows)
    if value.type == DURATION and argument.name not in ("-", ":column"):
        raise TypeError  # Spark would count in the unit that the interval was written in
    return cast(value, node.value, is_strict=node.name == "cast" and rows.n_rows > 0)


def _type_name(node: Node, rows: Rows) -> Value:
    [argument] = node.args
    return pa.scalar(from_arrow(evaluate(argument, rows).type).name)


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
    "current_timezone": lambda *_: pa.scalar(calendar.local_zone_name()),
    "typeof": _type_name,
}
