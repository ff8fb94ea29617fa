"""Dates, clocks and zones. A time is an array of microseconds since 1970."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparkarm.engine.arrays import as_numpy, each_distinct
from sparkarm.engine.arrow_types import CLOCK, DURATION, INSTANT
from sparkarm.engine.local.sql.values import SqlError, scattered

LOCAL_ZONE = "localtime"  # this machine's, which is also that of a Spark session by default
SECOND, DAY = 10**6, 86_400 * 10**6

Numbers = NDArray[np.int64]

_OFFSET = re.compile(
    r"(?:UTC|GMT|UT)?([-+])(?!\d{3}$|\d{5}$)(\d\d?)(?::?(\d\d)(?::?(\d\d))?|:(\d))?"
)
# Spark also reads years with a sign or more digits, a time of today, and some words.
_ONLY_FOR_SPARK = (
    r"^(?:[-+]\d{4,7}|\d{5,7})(?:-\d|$)|^(?:T\d|\d\d?:\d)"
    r"|^(?i:epoch|now|today|tomorrow|yesterday)\b"
)
_YEAR_0, _YEAR_10000 = -719_528 * DAY, 2_932_897 * DAY
_EPOCH = datetime(1970, 1, 1)
_FIRST, _LAST = -719_000 * DAY, 2_932_000 * DAY  # within Python's years
_DATE = r"^(?P<year>\d{4})(?:-(?P<month>\d\d?)(?:-(?P<day>\d\d?)(?:[ T]%s)?)?)?$"
_AFTER_SECONDS = r"(?:\.(?P<fraction>\d*))?\s*(?P<zone>.*)"
_TIME = rf"(?P<hour>\d\d?)(?::(?P<minute>\d\d?)(?::(?P<second>\d\d?){_AFTER_SECONDS})?)?"
_IN_FULL, _FULL_LENGTH = r"^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d.*$", 19


def local_zone_name() -> str:
    """Where this machine does not tell, a name that only this module knows."""
    name = os.environ.get("TZ", str(Path("/etc/localtime").resolve())).rpartition("zoneinfo/")[2]
    return name if ("/" in name or name == "UTC") and zone_named(name) else LOCAL_ZONE


def require_usual_years(times: pa.Array) -> pa.Array:
    """Arrow counts and writes the others in its own way."""
    micros = as_numpy((times.cast(CLOCK) if times.type == pa.date32() else times).cast(pa.int64()))
    if micros.min(initial=0) < _YEAR_0 or micros.max(initial=0) >= _YEAR_10000:
        raise SqlError("years go from 0 to 9999")
    return times


@cache
def zone_named(name: str) -> tzinfo | None:
    if name in ("Z", "UT", "UTC", "GMT"):
        return UTC
    if parts := _OFFSET.fullmatch(name):
        hours, minutes, seconds = (int(n or 0) for n in (parts[2], parts[3] or parts[5], parts[4]))
        offset = timedelta(hours=hours, minutes=minutes, seconds=seconds)
        is_valid = offset <= timedelta(hours=18) and max(minutes, seconds) < 60
        return timezone(offset if parts[1] == "+" else -offset) if is_valid else None
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name)
    return None


def to_clock(instants: pa.Array, zone: str = LOCAL_ZONE) -> pa.Array:
    def offset(at: datetime, place: tzinfo | None) -> Any:
        return at.replace(tzinfo=UTC).astimezone(place).utcoffset()

    return _shifted(instants, zone, offset).cast(CLOCK)


def to_instant(shown: pa.Array, zone: str = LOCAL_ZONE) -> pa.Array:
    """A time that a zone skips or repeats has the offset from before the change, as in Java."""

    def offset(at: datetime, place: tzinfo | None) -> Any:
        return _EPOCH + timedelta(seconds=at.replace(tzinfo=place).timestamp()) - at

    return _shifted(shown, zone, offset).cast(INSTANT)


def _shifted(times: pa.Array, zone: str, offset: Callable[..., timedelta]) -> pa.Array:
    place, micros = None if zone == LOCAL_ZONE else zone_named(zone), times.cast(pa.int64())
    if place is None and zone != LOCAL_ZONE:
        raise SqlError(f"the time zone {zone} is unknown")

    def shift(second: int) -> int:
        return offset(_EPOCH + timedelta(seconds=second), place) // timedelta(microseconds=1)

    def shifts_at(seconds: Numbers) -> Numbers:
        return as_numpy(each_distinct(shift, pa.array(seconds), pa.int64()))

    if isinstance(place, timezone):
        return pc.add(micros, shift(0))
    # Python is asked about midnights, and about the times of a day on which the offset changes.
    within = as_numpy(micros).clip(_FIRST, _LAST)
    midnights = within // DAY * (DAY // SECOND)
    shifts = shifts_at(midnights).copy()
    changes = shifts != shifts_at(midnights + DAY // SECOND)
    shifts[changes] = shifts_at(within[changes] // SECOND)
    return pc.add(micros, shifts)


def in_zones(shown: pa.Array, zones: pa.Array) -> pa.Array:
    """Instants from clocks that each name their zone, or none. An unknown zone gives null."""
    encoded = pc.dictionary_encode(zones.fill_null(""))
    parts, places, picks = [pa.nulls(0, INSTANT)], [np.zeros(0, np.int64)], encoded.indices
    for code, zone in enumerate(encoded.dictionary.to_pylist()):
        places.append(np.flatnonzero(as_numpy(picks) == code))
        if zone in ("", LOCAL_ZONE) or zone_named(zone):
            parts.append(to_instant(shown.take(places[-1]), zone or LOCAL_ZONE))
        else:
            parts.append(pa.nulls(len(places[-1]), INSTANT))
    return scattered(parts, places)


def clock_of(fields: dict[str, Numbers], is_valid: NDArray[np.bool_]) -> pa.Array:
    """Null where there is no such time. A field that is absent has its value in the epoch."""
    year, month, day = (fields.get(name, 1) for name in ("year", "month", "day"))
    hour, minute, second, micros = (
        fields.get(name, 0) for name in ("hour", "minute", "second", "fraction")
    )
    months = np.broadcast_to((year - 1970) * 12 * ("year" in fields) + month - 1, len(is_valid))
    first, end = (first_days(months + later) for later in (0, 1))
    is_valid = is_valid & (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - first)
    is_valid &= (hour < 24) & (minute < 60) & (second < 60)
    seconds = ((first + day - 1) * 24 + hour) * 3600 + minute * 60 + second
    return pa.array(seconds * SECOND + micros, CLOCK, mask=~is_valid)


def first_days(months: Numbers) -> Numbers:
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


def months_of(days: Numbers) -> Numbers:
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def number_in(digits: pa.Array, field: str) -> Numbers:
    """Where the text is empty, what the field is at the start of a year."""
    if field == "fraction":
        digits = pc.utf8_slice_codeunits(pc.ascii_rpad(digits, 6, "0"), 0, 6)
    digits = pc.if_else(pc.equal(digits, ""), None, digits)
    return as_numpy(digits.cast(pa.int64()), int(field in ("month", "day")))


def _read_by_arrow(text: pa.Array) -> tuple[pa.Array, pa.Array | None] | None:
    """Clocks and zones, if all are written in full. Many times as fast as finding the fields."""
    with suppress(pa.ArrowInvalid):
        text.drop_null()[:1].cast(CLOCK)  # since Arrow words an error for each row that fails
        return text.cast(CLOCK), None
    if pc.all(pc.match_substring_regex(text, _IN_FULL)).as_py() is False:
        return None
    ends = pc.dictionary_encode(pc.utf8_slice_codeunits(text, _FULL_LENGTH, 2**31 - 1))
    fractions, zones = pc.extract_regex(ends.dictionary, f"^{_AFTER_SECONDS}$").flatten()
    micros = pa.array(number_in(fractions, "fraction"), DURATION).take(ends.indices)
    with suppress(pa.ArrowInvalid):
        seconds = pc.utf8_slice_codeunits(text, 0, _FULL_LENGTH).cast(CLOCK)
        return pc.add(seconds, micros), zones.take(ends.indices)
    return None


def _read_by_fields(text: pa.Array, time: str) -> tuple[pa.Array, pa.Array | None]:
    found = pc.extract_regex(text, _DATE % time)
    unread = text.filter(found.is_null())
    if len(odd := unread.filter(pc.match_substring_regex(unread, _ONLY_FOR_SPARK))):
        raise SqlError(f"the time {odd[0]} is not understood")
    groups = dict(zip((group.name for group in found.type), found.flatten(), strict=True))
    zones = groups.pop("zone", None)
    fields = {name: number_in(digits, name) for name, digits in groups.items()}
    return clock_of(fields, as_numpy(found.is_valid())), zones


def parse_iso(text: pa.Array, kind: pa.DataType) -> pa.Array:
    """As Spark's `try_cast` of trimmed text."""
    time = ".*" if kind == pa.date32() else _TIME
    shown, zones = _read_by_arrow(text) or _read_by_fields(text, time)
    if kind == pa.date32():
        return shown.cast(kind)
    if zones is None:
        return shown if kind == CLOCK else to_instant(shown)
    for zone in zones.unique().drop_null().to_pylist():
        if re.fullmatch("[A-Z]{3}", zone) and not zone_named(zone):  # Java has meanings for some
            raise SqlError(f"the time zone {zone} is unknown")
    instants = in_zones(shown, zones)
    return instants if kind == INSTANT else pc.if_else(instants.is_valid(), shown, None)
