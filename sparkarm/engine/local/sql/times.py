"""Functions of dates and times."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.types import is_decimal, is_integer

from sparkarm.engine.arrays import as_numpy
from sparkarm.engine.arrow_types import CLOCK, DURATION, INSTANT, from_arrow
from sparkarm.engine.local.sql import calendar, time_patterns
from sparkarm.engine.local.sql.calendar import DAY, SECOND
from sparkarm.engine.local.sql.casts import DATE, INT, LONG, TEXT, TIMES, cast, implicit
from sparkarm.engine.local.sql.signatures import typed
from sparkarm.engine.local.sql.values import (
    FUNCTIONS,
    SqlError,
    Value,
    as_array,
    as_arrays,
    function,
    nulls_of,
)
from sparkarm.errors import InputError, shown

_FIELDS: dict[str, Callable[[pa.Array], pa.Array]] = {
    "year": pc.year,
    "quarter": pc.quarter,
    "month": pc.month,
    "weekofyear": pc.iso_week,
    "day dayofmonth": pc.day,
    "dayofyear": pc.day_of_year,
    "dayofweek": partial(pc.day_of_week, count_from_zero=False, week_start=7),
    "weekday": pc.day_of_week,
}
_FIELDS_OF_A_DAY = {"hour": pc.hour, "minute": pc.minute, "second": pc.second}
# What `extract` calls them.
_PARTS = {name: name for name in ("year", "quarter", "month", "day", "dayofweek", "hour", "minute")}
_PARTS |= {"week": "weekofyear", "doy": "dayofyear", "dow": "dayofweek"}
_UNITS = {unit: unit for unit in ("year", "quarter", "month", "week")}
_UNITS |= {"yyyy": "year", "yy": "year", "mon": "month", "mm": "month"}
_UNITS_OF_A_DAY = {"dd": "day"} | {unit: unit for unit in ("day", "hour", "minute", "second")}
_BEYOND_ALL_DAYS = 10**7  # whose microseconds do not overflow
_PLAIN = "yyyy-MM-dd HH:mm:ss"


def _clock(values: Value) -> Value:
    return cast(implicit(values, INSTANT if values.type == TEXT else CLOCK), CLOCK)


def _field(kernel: Callable[[pa.Array], pa.Array], values: pa.Array) -> pa.Array:
    return kernel(calendar.require_usual_years(_clock(values))).cast(INT)


for _names, _kernel in _FIELDS.items():
    typed(_names, DATE)(partial(_field, _kernel))
for _names, _kernel in _FIELDS_OF_A_DAY.items():
    typed(_names, None)(partial(_field, _kernel))


@function("date_part", "datepart")
def _part(name: Value, values: Value) -> Value:
    is_constant = isinstance(name, pa.Scalar) or len(name) == len(as_array(values, 1)) == 1
    if not (is_constant and (wanted := _PARTS.get(str(as_array(name, 1)[0]).lower()))):
        raise SqlError("this field of a time is unknown")
    return FUNCTIONS[wanted](as_arrays([values, name])[0])


def _truncated(values: pa.Array, unit: str, units: dict[str, str]) -> pa.Array:
    if unit.lower() not in units:
        raise SqlError(f"the unit {unit} is unknown")
    return pc.floor_temporal(_clock(values), unit=units[unit.lower()])


typed("trunc", DATE, TEXT)(lambda days, unit: _truncated(days, unit, _UNITS).cast(DATE))


@typed(":date_trunc", INSTANT, TEXT)
def _start_of(instants: pa.Array, unit: str) -> pa.Array:
    start = _truncated(instants, unit, _UNITS | _UNITS_OF_A_DAY)
    if unit.lower() in ("hour", "minute", "second"):  # in an hour that is repeated, the same one
        return pc.subtract(instants, pc.subtract(_clock(instants), start))
    return calendar.to_instant(start)


FUNCTIONS["date_trunc"] = lambda unit, values: FUNCTIONS[":date_trunc"](values, unit)


def arithmetic(name: str, one: Value, other: Value) -> Value:
    kinds = one.type, other.type
    if name == "*" and DURATION in kinds and any(map(is_integer, kinds)):
        return pc.multiply_checked(one.cast(LONG), other.cast(LONG)).cast(DURATION)
    if name == "-" and all(kind in TIMES[1:] for kind in kinds):
        return pc.subtract(_clock(one), _clock(other))
    if name != "*" and kinds[0] == DATE and is_integer(kinds[1]):
        return _plus_days(one, _n_days(other) if name == "+" else pc.negate(_n_days(other)))
    if name == "*" or kinds[0] not in TIMES or kinds[1] != DURATION:
        raise SqlError(f"there is no {from_arrow(kinds[0])} {name} {from_arrow(kinds[1])}")
    micros = other.cast(LONG) if name == "+" else pc.negate(other.cast(LONG))
    if kinds[0] == CLOCK:
        return pc.add(one, micros.cast(DURATION))
    days = pc.divide(micros, DAY)  # which are those of the calendar, and may have 23 hours
    rest = pc.subtract(micros, pc.multiply(days, DAY)).cast(DURATION)
    return pc.add(_plus_days(*as_arrays([cast(one, INSTANT), days])), rest)


def _n_days(number: Value) -> Value:
    if number.type not in (pa.int8(), pa.int16(), INT, TEXT, pa.null()):
        raise SqlError(f"days are counted by an int, and not by {from_arrow(number.type)}")
    return cast(number, INT)


def _on_the_calendar(move: Callable[..., np.ndarray], *values: Value) -> pa.Array:
    times, steps = as_arrays(values)
    if times.type not in TIMES:
        raise SqlError(f"{from_arrow(times.type)} stands where a date is needed")
    days, within = np.divmod(as_numpy(_clock(times).cast(LONG)), DAY)
    days = move(days, as_numpy(steps).astype(np.int64)).clip(-_BEYOND_ALL_DAYS, _BEYOND_ALL_DAYS)
    moved = pa.array(days * DAY + within, CLOCK, mask=nulls_of(times))
    moved = cast(calendar.require_usual_years(moved), times.type)
    return pc.if_else(pc.equal(steps, 0), times, moved)


def _months_later(days: np.ndarray, n_months: np.ndarray) -> np.ndarray:
    months = calendar.months_of(days)
    first, end = (calendar.first_days(months + n_months + later) for later in (0, 1))
    return np.asarray(np.minimum(first + days - calendar.first_days(months), end - 1))


_plus_days = FUNCTIONS[":plus_days"] = partial(_on_the_calendar, np.add)
_plus_months = FUNCTIONS[":plus_months"] = partial(_on_the_calendar, _months_later)
FUNCTIONS["date_add"] = lambda day, n: _plus_days(implicit(day, DATE), _n_days(n))
FUNCTIONS["date_sub"] = lambda day, n: _plus_days(implicit(day, DATE), pc.negate(_n_days(n)))
FUNCTIONS["add_months"] = lambda day, n: _plus_months(implicit(day, DATE), implicit(n, INT))
FUNCTIONS["last_day"] = lambda day: _plus_days(
    _plus_months(FUNCTIONS["trunc"](day, pa.scalar("month")), pa.scalar(1)), pa.scalar(-1)
)
FUNCTIONS["datediff"] = FUNCTIONS["date_diff"] = lambda end, start: pc.subtract(
    implicit(end, DATE).cast(INT), implicit(start, DATE).cast(INT)
)

typed("unix_micros", INSTANT)(lambda instants: instants.cast(LONG))
typed("from_utc_timestamp", INSTANT, TEXT)(
    lambda at, zone: calendar.to_clock(at, zone).cast(INSTANT)
)
typed("to_utc_timestamp", INSTANT, TEXT)(lambda shown, zone: calendar.to_instant(shown, zone))


def _from_whole(micros_in_one: int, numbers: pa.Array) -> pa.Array:
    if not (is_integer(numbers.type) or pa.types.is_null(numbers.type)):
        raise TypeError
    return pc.multiply_checked(cast(numbers, LONG), micros_in_one).cast(INSTANT)


typed("timestamp_micros", None)(partial(_from_whole, 1))
typed("timestamp_millis", None)(partial(_from_whole, 1000))


@typed("timestamp_seconds", None)
def _from_seconds(seconds: pa.Array) -> pa.Array:
    if not (is_integer(seconds.type) or (is_decimal(seconds.type) and seconds.type.scale <= 6)):
        raise SqlError("timestamp_seconds takes whole numbers, or decimals with up to 6 places")
    return cast(seconds, pa.decimal128(18, 6)).view(pa.decimal128(18)).cast(LONG).cast(INSTANT)


def _parsed(
    kind: pa.DataType, is_strict: bool, values: pa.Array, pattern: str | None = None
) -> pa.Array:
    if pattern is None:
        return cast(values, kind, is_strict)
    if values.type in TIMES:  # Spark ignores the pattern, and takes the microseconds as they are
        times = cast(values, INSTANT) if values.type == DATE else values
        return cast(times.cast(CLOCK if kind == CLOCK else INSTANT), kind)
    text = implicit(values, TEXT)
    parsed = time_patterns.parse(text, pattern, as_clock=kind == CLOCK)
    if is_strict and parsed.null_count > text.null_count:
        found = text.filter(pc.and_(text.is_valid(), parsed.is_null()))[0]
        raise InputError(f"In an expression, {shown(found)} does not fit {shown(pattern)}.")
    return cast(parsed, kind)


for _names, _kind, _is_strict in [
    ("to_date", DATE, True),
    ("try_to_date", DATE, False),
    ("to_timestamp to_timestamp_ltz", INSTANT, True),
    ("try_to_timestamp", INSTANT, False),
    ("to_timestamp_ntz", CLOCK, True),
]:
    typed(_names, None, TEXT, gives=_kind)(partial(_parsed, _kind, _is_strict))


@typed("unix_timestamp to_unix_timestamp", None, TEXT, gives=LONG)
def _seconds(values: pa.Array, pattern: str = _PLAIN) -> pa.Array:
    return pc.divide(_parsed(INSTANT, True, values, pattern).cast(LONG), SECOND)


@typed("date_format", INSTANT, TEXT, gives=TEXT)
def _formatted(instants: pa.Array, pattern: str) -> pa.Array:
    return time_patterns.spell(calendar.require_usual_years(_clock(instants)), pattern)


@typed("from_unixtime", LONG, TEXT, gives=TEXT)
def _formatted_seconds(seconds: pa.Array, pattern: str = _PLAIN) -> pa.Array:
    return _formatted(_from_seconds(seconds), pattern)
