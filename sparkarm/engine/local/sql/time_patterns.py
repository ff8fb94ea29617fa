"""Spark's patterns for times, such as `dd.MM.yyyy HH:mm`."""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import as_mask, as_numpy
from sparkarm.engine.local.sql import calendar
from sparkarm.engine.local.sql.spelling import joined
from sparkarm.engine.local.sql.values import SqlError, only_where
from sparkarm.errors import shown

_PART = re.compile(r"(?s)([A-Za-z])\1*|'(?:[^']|'')*'|.")
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_NUMBERS = {"M": "month", "d": "day", "H": "hour", "h": "hour12", "m": "minute", "s": "second"}
_HOURS, _HOURS_AND_MINUTES = r"[-+]\d\d", r"[-+]\d{4}"

# For each run of a letter: its field, and what it matches.
_FIELDS = {
    **{letter: (field, r"\d\d?") for letter, field in _NUMBERS.items()},
    **{letter * 2: (field, r"\d\d") for letter, field in _NUMBERS.items()},
    **{"S" * n: ("fraction", rf"\d{{1,{n}}}") for n in range(1, 10)},
    **{"D" * n: ("day_of_year", rf"\d{{{n},3}}") for n in range(1, 4)},
    **{"y": ("year", r"\d{1,4}"), "yy": ("short_year", r"\d\d"), "yyyy": ("year", r"\d{4}")},
    "MMM": ("month_name", "|".join(name[:3] for name in _MONTHS.split())),
    "MMMM": ("month_name", _MONTHS.replace(" ", "|")),
    "a": ("half_day", "[AP]M"),
    "X": ("zone", rf"Z|{_HOURS}(?:\d\d)?"),
    "XX": ("zone", f"Z|{_HOURS_AND_MINUTES}"),
    **dict.fromkeys(["XXX", "ZZZZZ"], ("zone", rf"Z|{_HOURS}:\d\d")),
    **dict.fromkeys(["Z", "ZZ", "ZZZ", "xx"], ("zone", _HOURS_AND_MINUTES)),
    "xxx": ("zone", rf"{_HOURS}:\d\d"),
    "VV": ("zone", rf"(?:UTC|GMT)?{_HOURS}:\d\d|[A-Z][-+\w/]*"),
}
# What a field tells, if that is not itself. Java checks two that tell the same against each other.
_TELLS = {"short_year": ["year"], "month_name": ["month"], "hour12": ["hour"], "zone": []}
_TELLS |= {"day_of_year": ["month", "day"]}
_MAY_BE_ABSENT = ("month", "day", "hour", "minute", "second", "fraction", "zone")


def parse(text: pa.Array, pattern: str, as_clock: bool) -> pa.Array:
    """Instants, or what the clock shows. Null where the text does not fit."""
    regex, names = _as_regex(pattern)
    found, groups = pc.extract_regex(text, regex), dict[str, pa.Array]()
    for name, group in zip(names, found.flatten()[1:], strict=True):
        groups[name] = joined(groups[name], group) if name in groups else group
    zones, half_day = groups.pop("zone", None), groups.pop("half_day", None)
    fields, is_valid = {}, as_numpy(found.is_valid())
    if "month_name" in groups:
        starts = pc.ascii_lower(pc.utf8_slice_codeunits(groups.pop("month_name"), 0, 3))
        months = pa.array(name[:3] for name in _MONTHS.lower().split())
        fields["month"] = as_numpy(pc.index_in(starts, months)).astype(np.int64) + 1
    fields |= {name: calendar.number_in(digits, name) for name, digits in groups.items()}
    if "short_year" in fields:
        fields["year"] = 2000 + fields["short_year"]
    is_late = (
        False if half_day is None else as_mask(pc.starts_with(half_day, "p", ignore_case=True))
    )
    if (hours := fields.get("hour12")) is not None:
        is_valid = is_valid & (hours >= 1) & (hours <= 12)
        fields["hour"] = hours % 12 + 12 * is_late
    elif half_day is not None:
        is_valid = is_valid & ((fields.get("hour", 0) >= 12) == is_late)
    if (days := fields.get("day_of_year")) is not None:
        january = (fields.get("year", 1970 + 0 * days) - 1970) * 12
        days = calendar.first_days(january) + days - 1
        months = calendar.months_of(days)
        fields |= {"month": months - january + 1, "day": days - calendar.first_days(months) + 1}
    clock = calendar.clock_of(fields, is_valid)
    if as_clock:
        return clock
    return calendar.to_instant(clock) if zones is None else calendar.in_zones(clock, zones)


def spell(clock: pa.Array, pattern: str) -> pa.Array:
    def named(words: str, length: int | None, places: pa.Array) -> pa.Array:
        return pa.array(word[:length] for word in words.split()).take(places)

    def padded(numbers: pa.Array, width: int) -> pa.Array:
        return pc.ascii_lpad(numbers.cast(pa.string()), width, "0")

    def spelled(run: str) -> pa.Array:
        length = 3 if len(run) < 4 else None
        if run in ("MMM", "MMMM"):
            return named(_MONTHS, length, pc.subtract(pc.month(clock), 1))
        if run in ("E", "EE", "EEE", "EEEE"):
            return named(_DAYS, length, pc.day_of_week(clock))
        if run == "yy":
            return pc.utf8_slice_codeunits(padded(pc.year(clock), 4), 2, 4)
        field, _ = _FIELDS.get(run, ("", ""))
        if field not in ("year", "month", "day", "day_of_year", "hour", "minute", "second"):
            raise _unknown(pattern, run)
        return padded(pc.call_function(field, [clock]), len(run))

    parts = [spelled(part) if is_field else part for is_field, part in _parts(pattern)]
    return only_where(clock.is_valid(), joined(pa.repeat("", len(clock)), *parts))


@cache
def _as_regex(pattern: str) -> tuple[str, list[str]]:
    regex, names, told, depth, after_digits = "", list[str](), set[str](), 0, False
    for is_field, part in _parts(pattern):
        if not is_field:
            regex += "".join(rf"\x{{{ord(character):x}}}" for character in part)
            after_digits = False
        elif part == "[" or (part == "]" and depth):
            regex += "(?:" if part == "[" else ")?"
            depth += 1 if part == "[" else -1
        else:
            name, matched = _FIELDS.get(part, ("", ""))
            tells = _TELLS.get(name, [name])
            # Java goes back to try fewer digits only for the first of the numbers in a run.
            is_unsure = after_digits and bool(re.search("[?,]", matched)) and name != "zone"
            is_absent = depth and name not in _MAY_BE_ABSENT
            if not name or is_unsure or is_absent or told.intersection(tells):
                raise _unknown(pattern, part)
            regex, after_digits = f"{regex}(?P<g{len(names)}>{matched})", matched.startswith(r"\d")
            names.append(name)
            told.update(tells)
    if depth or ("half_day" in told and "hour" not in told):
        raise _unknown(pattern, "[" if depth else "a")
    return f"(?i)^(?P<all>{regex})$", names


def _parts(pattern: str) -> Iterator[tuple[bool, str]]:
    """Each run of a letter or bracket, and else the text that a part stands for."""
    for part in _PART.finditer(pattern):
        if part[0][0] == "'" and len(part[0]) > 1:
            yield False, part[0][1:-1].replace("''", "'") or "'"
        else:
            yield bool(part[1]) or part[0] in "[]{}#'", part[0]


def _unknown(pattern: str, part: str) -> SqlError:
    return SqlError(f"{part} in the pattern {shown(pattern)} is unknown without Spark")
