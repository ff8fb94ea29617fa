"""From one type to another, and which type two values meet in."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import ROUND_HALF_UP, Context, Decimal, InvalidOperation
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.types import is_decimal, is_floating, is_integer, is_list, is_null, is_struct

from sparkarm.engine.arrays import as_numpy, each_distinct, n_true
from sparkarm.engine.arrow_types import CLOCK, DURATION, INSTANT, from_arrow
from sparkarm.engine.local.sql import calendar
from sparkarm.engine.local.sql.spelling import as_text
from sparkarm.engine.local.sql.values import (
    SqlError,
    Value,
    as_array,
    lists_of,
    members,
    nulls_of,
    only_where,
)
from sparkarm.errors import InputError, shown

TEXT, DOUBLE, LONG, INT = pa.string(), pa.float64(), pa.int64(), pa.int32()
BOOLEAN, DATE = pa.bool_(), pa.date32()
TIMES = (DATE, CLOCK, INSTANT)  # each can stand for those before it
MOST_DIGITS = 38

BLANKS = "".join(map(chr, range(33)))
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_IN_HEXADECIMAL = r"^[-+]?0[xX][\da-fA-F.]+[pP][-+]?\d+[dDfF]?$"
_TRUE, _FALSE = ("t", "true", "y", "yes", "1"), ("f", "false", "n", "no", "0")
_DIGITS_IN = {8: 3, 16: 5, 32: 10, 64: 20}


def is_number(kind: pa.DataType) -> bool:
    return bool(is_integer(kind) or is_floating(kind) or is_decimal(kind))


def cast(value: Value, kind: pa.DataType, is_strict: bool = True) -> Value:
    """What has no value of that type is an error, or else null."""
    if value.type == kind:
        return value
    if isinstance(value, pa.Scalar):
        return cast(as_array(value, 1), kind, is_strict)[0]
    if is_null(value.type):
        return pa.nulls(len(value), kind)
    if is_list(value.type) and is_list(kind):
        inner, offsets = members(value)
        return lists_of(cast(inner, kind.value_type, is_strict), offsets, value)
    if is_struct(value.type) and is_struct(kind) and value.type.num_fields == kind.num_fields:
        fields = [cast(each, kind[at].type, is_strict) for at, each in enumerate(value.flatten())]
        return pa.StructArray.from_arrays(fields, fields=list(kind), mask=value.is_null())
    converted = _converted(value, kind)
    if is_strict and converted.null_count > value.null_count:
        found = as_text(value.filter(pc.and_(value.is_valid(), converted.is_null())))[0]
        raise InputError(
            f"An expression takes {shown(found)} for a value of the type {from_arrow(kind)}, "
            "which it is not. try_cast() makes such values null."
        )
    return converted


def implicit(value: Value, kind: pa.DataType) -> Value:
    """For the argument of a function."""
    own = value.type
    families = (is_number, TIMES.__contains__)
    is_alike = own == kind or any(family(own) and family(kind) for family in families)
    has_text = kind == TEXT and not (is_list(own) or own == pa.binary())
    if not (is_alike or is_null(own) or own == TEXT or has_text):
        raise SqlError(f"{from_arrow(own)} stands where {from_arrow(kind)} is needed")
    return cast(value, kind)


def unified(values: Sequence[Value]) -> list[Value]:
    kind = reduce(common_type, (value.type for value in values))
    return [cast(value, kind) for value in values]


def common_type(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    if one == other or is_null(other):
        return one
    if is_null(one):
        return other
    if is_list(one) and is_list(other):
        return pa.list_(common_type(one.value_type, other.value_type))
    if TEXT in (one, other) and not any(map(pa.types.is_nested, (one, other))):
        typed = other if one == TEXT else one
        return LONG if is_integer(typed) else DOUBLE if is_number(typed) else typed
    if one in TIMES and other in TIMES:
        return max(one, other, key=TIMES.index)
    if not (is_number(one) and is_number(other)):
        raise SqlError(f"{from_arrow(one)} and {from_arrow(other)} do not go together")
    if is_floating(one) or is_floating(other):
        return DOUBLE
    if is_integer(one) and is_integer(other):
        return max(one, other, key=lambda kind: kind.bit_width)
    one, other = as_decimal(one), as_decimal(other)
    scale = max(one.scale, other.scale)
    whole = max(kind.precision - kind.scale for kind in (one, other))
    scale = min(scale, MOST_DIGITS - whole)
    return pa.decimal128(whole + scale, scale)


def as_decimal(kind: pa.DataType) -> pa.DataType:
    return kind if is_decimal(kind) else pa.decimal128(_DIGITS_IN[kind.bit_width])


def rounded(number: Decimal | str, kind: pa.DataType) -> Decimal | None:
    """None if the type has too few digits."""
    context = Context(kind.precision, ROUND_HALF_UP)
    with suppress(InvalidOperation):
        result = Decimal(number).quantize(Decimal(1).scaleb(-kind.scale), context=context)
        return result if result.is_finite() else None
    return None


def _converted(values: pa.Array, kind: pa.DataType) -> pa.Array:
    own = values.type
    if kind == TEXT:
        if own in TIMES:
            calendar.require_usual_years(values)
        return as_text(values)
    if own == TEXT:
        return values.cast(kind) if kind == pa.binary() else _parsed(values, kind)
    if own in TIMES and kind in TIMES:
        shown = calendar.to_clock(values) if own == INSTANT else values.cast(CLOCK)
        return calendar.to_instant(shown) if kind == INSTANT else shown.cast(kind)
    if own in (INSTANT, DURATION) and is_decimal(kind):  # in seconds
        seconds = values.cast(LONG).cast(pa.decimal128(19)).view(pa.decimal128(19, 6))
        return _as_number(seconds, kind)
    if own == INSTANT and is_integer(kind):
        seconds = as_numpy(values.cast(LONG)) // calendar.SECOND
        return _as_number(pa.array(seconds, mask=nulls_of(values)), kind)
    if is_number(own) and kind == BOOLEAN:
        return pc.not_equal(_as_number(values, DOUBLE), 0)
    if (is_number(own) or own == BOOLEAN) and is_number(kind):
        return _as_number(values.cast(pa.int8()) if own == BOOLEAN else values, kind)
    raise SqlError(f"{from_arrow(own)} is not cast to {from_arrow(kind)}")


def _parsed(text: pa.Array, kind: pa.DataType) -> pa.Array:
    text = pc.ascii_trim(text, BLANKS + "\x7f" * (not is_floating(kind) and not is_decimal(kind)))

    def like(pattern: str) -> pa.Array:
        return only_where(pc.match_substring_regex(text, f"^(?:{pattern})$"), text)

    if kind in TIMES:
        return calendar.parse_iso(text, kind)
    if kind == BOOLEAN:
        return pc.less(pc.index_in(pc.ascii_lower(text), pa.array(_TRUE + _FALSE)), len(_TRUE))
    if is_floating(kind):
        with suppress(pa.ArrowInvalid):
            if not n_true(pc.is_nan(numbers := text.cast(kind))):  # Arrow takes "nan(1)"
                return numbers
        if n_true(pc.match_substring_regex(text, _IN_HEXADECIMAL)):
            raise SqlError("hexadecimal numbers are not read")
        numbers = like(f"{_NUMBER}[dDfF]?|[-+]NaN|(?i:[-+]?inf(?:inity)?|nan)")
        return pc.replace_substring_regex(numbers, r"^\+|([\d.])[dDfF]$", r"\1").cast(kind)
    if is_integer(kind):
        return _as_number(like(r"[-+]?0*\d{1,20}").cast(pa.decimal128(MOST_DIGITS)), kind)
    if is_decimal(kind):
        return _as_decimal(like(_NUMBER.replace(r"\d", r"\p{Nd}")), kind)
    raise SqlError(f"text is not cast to {from_arrow(kind)}")


def _as_number(numbers: pa.Array, kind: pa.DataType) -> pa.Array:
    own = numbers.type
    if is_floating(kind):  # Arrow's own way from a decimal can be off in the last bit
        return (numbers.cast(TEXT) if is_decimal(own) else numbers).cast(kind, safe=False)
    if is_decimal(kind):
        return _as_decimal(numbers.cast(DOUBLE).cast(TEXT) if is_floating(own) else numbers, kind)
    with suppress(pa.ArrowInvalid):
        return numbers.cast(kind)
    limit = 2 ** (kind.bit_width - 1)
    if is_decimal(own):
        return each_distinct(lambda n: int(n) if -limit <= int(n) < limit else None, numbers, kind)
    whole = np.trunc(as_numpy(numbers)) if is_floating(own) else as_numpy(numbers)
    fits = (whole >= -limit) & (whole < limit) & as_numpy(numbers.is_valid())
    fitted = pa.array(np.where(fits, whole, 0).astype(f"int{kind.bit_width}"), mask=~fits)
    # Spark compares with the largest bigint as a double, which is one more.
    return pc.if_else(whole == 2.0**63, limit - 1, fitted) if kind == LONG else fitted


def _as_decimal(values: pa.Array, kind: pa.DataType) -> pa.Array:
    if is_integer(values.type):
        values = values.cast(as_decimal(values.type))
    with suppress(pa.ArrowInvalid):  # which it is wherever digits have to go
        converted = values.cast(kind)
        converted.validate(full=True)
        return converted
    return each_distinct(lambda number: rounded(number, kind), values, kind)
