"""Dates, clocks and zones. A time is an array of microseconds since 1970."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparkarm.engine.arrow_types import CLOCK, INSTANT
from sparkarm.engine.local.sql.values import SqlError, as_numpy, each_distinct, scattered

LOCAL_ZONE = "localtime"  # this machine's, which is also that of a Spark session by default
SECOND, DAY = 10**6, 86_400 * 10**6

Numbers = NDArray[np.int64]

_QUARTER_HOUR = 900 * SECOND  # since the 1970s, every zone changes its offset at a full one
_OFFSET = re.compile(r"(?:UTC|GMT|UT)?([-+])(\d\d?)(?::?(\d\d)(?::?(\d\d))?|:(\d))?")
_EPOCH = datetime(1970, 1, 1)
_FIRST, _LAST = -719_000 * DAY, 2_932_000 * DAY  # within Python's years
_DATE = r"^(?P<year>\d{4})(?:-(?P<month>\d\d?)(?:-(?P<day>\d\d?)(?:[ T]%s)?)?)?$"
_TIME = (
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d?)(?::(?P<second>\d\d?)(?:\.(?P<fraction>\d*))?"
    r"\s*(?P<zone>.*))?)?"
)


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

    def shift(quarter: int) -> int:
        at = _EPOCH + timedelta(microseconds=quarter * _QUARTER_HOUR)
        return offset(at, place) // timedelta(microseconds=1)

    if isinstance(place, timezone):
        return pc.add(micros, shift(0))
    quarters = pa.array(as_numpy(micros).clip(_FIRST, _LAST) // _QUARTER_HOUR)
    return pc.add(micros, each_distinct(shift, quarters, pa.int64()))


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


def parse_iso(text: pa.Array, kind: pa.DataType) -> pa.Array:
    """As Spark's `try_cast` of trimmed text."""
    try:
        shown, zones = text.cast(CLOCK), None
    except pa.ArrowInvalid:
        found = pc.extract_regex(text, _DATE % (".*" if kind == pa.date32() else _TIME))
        groups = dict(zip((group.name for group in found.type), found.flatten(), strict=True))
        zones = groups.pop("zone", None)
        fields = {name: number_in(digits, name) for name, digits in groups.items()}
        shown = clock_of(fields, as_numpy(found.is_valid()))
    if kind == pa.date32():
        return shown.cast(kind)
    if zones is None:
        return shown if kind == CLOCK else to_instant(shown)
    for zone in zones.unique().drop_null().to_pylist():
        if re.fullmatch("[A-Z]{3}", zone) and not zone_named(zone):  # Java has meanings for some
            raise SqlError(f"the time zone {zone} is unknown")
    instants = in_zones(shown, zones)
    return instants if kind == INSTANT else pc.if_else(instants.is_valid(), shown, None)
