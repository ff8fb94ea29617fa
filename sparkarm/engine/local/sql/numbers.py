"""Comparisons and arithmetic. Overflow and division by zero are errors."""

from collections.abc import Callable
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Context, Decimal
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.types import is_decimal, is_floating, is_integer, is_nested, is_null

from sparkarm.engine.arrays import as_numpy, each_distinct, n_true
from sparkarm.engine.arrow_types import from_arrow
from sparkarm.engine.local.sql import times
from sparkarm.engine.local.sql.casts import (
    BOOLEAN,
    DOUBLE,
    INT,
    LONG,
    MOST_DIGITS,
    TEXT,
    as_decimal,
    cast,
    implicit,
    is_number,
    rounded,
    unified,
)
from sparkarm.engine.local.sql.ordering import ranks
from sparkarm.engine.local.sql.parser import COMPARISONS
from sparkarm.engine.local.sql.signatures import typed
from sparkarm.engine.local.sql.values import (
    FUNCTIONS,
    SqlError,
    Value,
    as_array,
    as_arrays,
    function,
    only_where,
)
from sparkarm.errors import InputError

OPERATORS = ("+", "-", "*", "/", "%", "div", "mod", "pmod", "try_divide", *COMPARISONS)

_WIDE = Context(prec=4 * MOST_DIGITS)
_LEAST_SCALE = 6  # that Spark keeps of a decimal that has too many digits


def compared(kernel: Callable[..., Value], *values: Value) -> Value:
    one, other = unified(values)
    if is_nested(one.type) or is_null(one.type) or _has_nan(one) or _has_nan(other):
        both = pa.concat_arrays(as_arrays([one, other]))
        in_order = only_where(both.is_valid(), pa.array(ranks(both)))
        one, other = in_order[: len(both) // 2], in_order[len(both) // 2 :]
    return kernel(one, other)


def _has_nan(value: Value) -> bool:
    return bool(is_floating(value.type) and n_true(as_array(pc.is_nan(value), 1)))


for _names, _kernel in [
    (("=", "=="), pc.equal),
    (("!=", "<>"), pc.not_equal),
    (("<",), pc.less),
    (("<=",), pc.less_equal),
    ((">",), pc.greater),
    ((">=",), pc.greater_equal),
]:
    function(*_names)(partial(compared, _kernel))


@function("<=>")
def _equal_or_both_null(one: Value, other: Value) -> Value:
    both_null = pc.and_(pc.is_null(one), pc.is_null(other))
    return pc.coalesce(compared(pc.equal, one, other), both_null)


@function("in")
def _is_in(*values: Value) -> Value:
    value, *choices = unified(values)
    is_plain = not (is_nested(value.type) or is_null(value.type) or _has_nan(value))
    if is_plain and choices and all(isinstance(each, pa.Scalar) for each in choices):
        known = pa.concat_arrays([as_array(each, 1) for each in choices])
        if is_floating(value.type):  # the two zeros are one value
            value, known = (pc.add(each, pa.scalar(0, each.type)) for each in (value, known))
        found = pc.is_in(value, known)
        return only_where(pc.and_(value.is_valid(), found if known.null_count else True), found)
    value = as_arrays([value, *choices])[0]
    return reduce(pc.or_kleene, (compared(pc.equal, value, each) for each in choices))


@function("nullif")
def _null_if(*values: Value) -> Value:
    one, _ = as_arrays(values)
    return only_where(pc.invert(compared(pc.equal, *values).fill_null(False)), one)


def _extreme(kernel: Callable[..., Value], *values: Value) -> Value:
    def better(one: pa.Array, other: pa.Array) -> pa.Array:
        return pc.if_else(pc.coalesce(compared(kernel, one, other), other.is_null()), one, other)

    kinds = {value.type for value in values} - {pa.null()}
    if len(values) < 2 or (TEXT in kinds and len(kinds) > 1):
        raise TypeError
    return reduce(better, as_arrays(unified(values)))


FUNCTIONS["greatest"] = partial(_extreme, pc.greater)
FUNCTIONS["least"] = partial(_extreme, pc.less)
FUNCTIONS["isnull"], FUNCTIONS["isnotnull"] = pc.is_null, pc.is_valid
typed("not", BOOLEAN)(lambda flags: pc.invert(flags))
typed("isnan", DOUBLE)(lambda numbers: pc.is_nan(numbers).fill_null(False))


@function("nanvl")
def _unless_nan(*values: Value) -> Value:
    is_float = {value.type for value in values} - {pa.null()} == {pa.float32()}
    one, other = (implicit(value, pa.float32() if is_float else DOUBLE) for value in values)
    return pc.if_else(pc.is_nan(one), other, one)


def _are_untyped(values: tuple[Value, ...]) -> bool:
    """Whether all are text or NULL. Spark takes text for a number only beside one, or alone."""
    kinds = {value.type for value in values}
    if (are_untyped := kinds <= {TEXT, pa.null()}) and TEXT in kinds and len(values) > 1:
        raise SqlError("text stands where a number is needed")
    return are_untyped


def _numbers(values: tuple[Value, ...]) -> list[Value]:
    """In one type, unless they are decimals."""
    if _are_untyped(values):
        return [cast(value, DOUBLE) for value in values]
    numbers = unified(values)
    if not is_number(kind := numbers[0].type):
        raise SqlError(f"{from_arrow(kind)} stands where a number is needed")
    if not is_decimal(kind):
        return numbers
    return [
        cast(value, kind if is_null(value.type) else as_decimal(value.type)) for value in values
    ]


def with_short_literals(values: list[Value], are_literals: list[bool]) -> list[Value]:
    """Beside a decimal, a whole number that is written out has only the digits that it needs."""
    if not any(is_decimal(value.type) for value in values):
        return values
    return [
        pa.scalar(Decimal(value.as_py()))
        if is_literal and value.type in (pa.int16(), INT, LONG)
        else value
        for value, is_literal in zip(values, are_literals, strict=True)
    ]


def _arithmetic(name: str, *values: Value) -> Value:
    if any(pa.types.is_temporal(value.type) for value in values):
        return times.arithmetic(name, *values)
    one, other = _numbers(values)
    if is_decimal(one.type):
        return _of_decimals(name, one, other)
    kernel = {"+": pc.add_checked, "-": pc.subtract_checked, "*": pc.multiply_checked}[name]
    return kernel(one, other)


for _name in "+-*":
    FUNCTIONS[_name] = partial(_arithmetic, _name)


def _of_decimals(name: str, one: Value, other: Value) -> pa.Array:
    """With the digits that Spark gives the result."""
    (a, s), (b, t) = ((v.type.precision - v.type.scale, v.type.scale) for v in (one, other))
    compute, whole, scale = {
        "+": (_WIDE.add, max(a, b) + 1, max(s, t)),
        "-": (_WIDE.subtract, max(a, b) + 1, max(s, t)),
        "*": (_WIDE.multiply, a + b + 1, s + t),
        "/": (_WIDE.divide, a + t, max(_LEAST_SCALE, s + b + t + 1)),
        "%": (_WIDE.remainder, min(a, b), max(s, t)),
        "div": (_WIDE.divide_int, MOST_DIGITS, 0),
    }[name]
    scale = min(scale, max(MOST_DIGITS - whole, _LEAST_SCALE))
    kind = pa.decimal128(min(whole + scale, MOST_DIGITS), scale)
    if name in "+-*" and whole + scale < MOST_DIGITS:
        return {"+": pc.add, "-": pc.subtract, "*": pc.multiply}[name](one, other).cast(kind)

    def result(pair: str) -> Decimal:
        if (number := rounded(compute(*map(Decimal, pair.split())), kind)) is None:
            raise pa.ArrowInvalid("overflow")
        return number

    pairs = pc.binary_join_element_wise(one.cast(TEXT), other.cast(TEXT), " ")
    return each_distinct(result, pairs, kind)


def _operands(values: tuple[Value, ...], is_strict: bool = True) -> list[pa.Array]:
    """Of a division. Unless it is strict, a divisor of zero becomes null."""
    one, other = as_arrays(_numbers(values))
    is_zero = pc.equal(other, cast(pa.scalar(0), other.type))
    if not n_true(is_zero):
        return [one, other]
    if is_strict and n_true(pc.and_(is_zero, one.is_valid())):
        raise InputError("An expression divides by zero. try_divide() makes that null.")
    return [one, only_where(pc.invert(is_zero), other)]


def _divide(is_strict: bool, *values: Value) -> Value:
    has_decimals = any(is_decimal(value.type) for value in values)
    if _are_untyped(values) or is_null(values[0].type) or not has_decimals:
        one, other = values = tuple(implicit(value, DOUBLE) for value in values)
        if isinstance(other, pa.Scalar) and other.as_py():
            return pc.divide(one, other)
    one, other = _operands(values, is_strict)
    return _of_decimals("/", one, other) if is_decimal(one.type) else pc.divide(one, other)


FUNCTIONS["/"], FUNCTIONS["try_divide"] = partial(_divide, True), partial(_divide, False)


@function("div")
def _quotient(*values: Value) -> Value:
    one, other = _operands(values)
    if is_floating(one.type):
        raise SqlError("div takes whole numbers")
    if is_decimal(one.type):
        return cast(_of_decimals("div", one, other), LONG)
    return pc.divide_checked(cast(one, LONG), cast(other, LONG))


@function("%", "mod")
def _remainder(*values: Value) -> Value:
    """With the sign of the dividend."""
    one, other = _operands(values)
    if is_decimal(one.type):
        return _of_decimals("%", one, other)
    with np.errstate(invalid="ignore"):
        left = pa.array(np.fmod(as_numpy(one), as_numpy(other, 1)))
    return only_where(pc.and_(one.is_valid(), other.is_valid()), left)


@function("pmod")
def _positive_remainder(one: Value, other: Value) -> Value:
    left = _remainder(one, other)
    is_negative = compared(pc.less, left, pa.scalar(0))
    turned = _remainder(_arithmetic("+", only_where(is_negative, left), other), other)
    return pc.if_else(is_negative, cast(turned, left.type), left)


@function("negative")
def _negative(value: Value) -> Value:
    [number] = _numbers((value,))
    return pc.negate(number) if is_decimal(number.type) else pc.negate_checked(number)


@function("abs")
def _absolute(value: Value) -> Value:
    [number] = _numbers((value,))
    return pc.abs(number) if is_decimal(number.type) else pc.abs_checked(number)


def _to_whole(rounding: str, value: Value) -> Value:
    [number] = _numbers((value,))
    if is_decimal(kind := number.type):
        kind = pa.decimal128(min(kind.precision - kind.scale + bool(kind.scale), MOST_DIGITS))
        return each_distinct(lambda n: n.to_integral_value(f"ROUND_{rounding}"), number, kind)
    if is_floating(kind):
        number = pc.floor(number) if rounding == "FLOOR" else pc.ceil(number)
    return cast(number, LONG)


FUNCTIONS["floor"] = partial(_to_whole, "FLOOR")
FUNCTIONS["ceil"] = FUNCTIONS["ceiling"] = partial(_to_whole, "CEILING")


def _round(rounding: str, values: pa.Array, digits: int = 0) -> pa.Array:
    """By the decimal digits that a number is written with, so that 2.675 gives 2.68."""
    [numbers] = _numbers((values,))
    if is_decimal(kind := numbers.type):
        scale, whole = min(kind.scale, max(digits, 0)), kind.precision - kind.scale + 1
        kind = pa.decimal128(min(max(whole, 1 - digits) + scale, MOST_DIGITS), scale)
    as_python: Any = float if is_floating(kind) else int if is_integer(kind) else Decimal

    def result(number: Any) -> Any:
        exact = Decimal(str(number))
        if not exact.is_finite() or exact.as_tuple().exponent >= -digits:  # type: ignore[operator]
            return number or abs(number)  # a zero loses its sign
        return as_python(_WIDE.add(exact.quantize(Decimal(1).scaleb(-digits), rounding, _WIDE), 0))

    return each_distinct(result, numbers, kind)


typed("round", None, INT)(partial(_round, ROUND_HALF_UP))
typed("bround", None, INT)(partial(_round, ROUND_HALF_EVEN))
typed("rint", DOUBLE)(lambda numbers: pc.round(numbers, round_mode="half_to_even"))
typed("sqrt", DOUBLE)(lambda numbers: pc.sqrt(numbers))
typed("sign signum", DOUBLE)(lambda n: pc.if_else(pc.equal(n, 0), n, pc.sign(n)))
