"""SQL between instants and what a clock shows in some zone. The session's zone plays no part."""

import re

from sparkarm.sql import literal

_EPOCH = "TIMESTAMP_NTZ'1970-01-01 00:00:00'"
_WITHOUT_ZONE = r"^[-\d]+(?:[ T][\d:.]*)?$"
_WEEKDAY = r"(?i)\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_ANY_YEAR = 2000  # it has a 29th of February

# How strptime's directives are written in Spark's patterns.
_DIRECTIVES = {
    **{"Y": "yyyy", "y": "yy", "m": "MM", "b": "MMM", "B": "MMMM", "d": "dd", "e": "d", "j": "DDD"},
    **{"H": "HH", "I": "hh", "p": "a", "M": "mm", "S": "ss", "f": "SSSSSS", "a": "E", "A": "E"},
    **{"z": "[XXX][XX]", "Z": "z", "F": "yyyy-MM-dd", "T": "HH:mm:ss", "%": "'%'"},
}


def clock_micros(instant: str, zone: str) -> str:
    return f"unix_micros(from_utc_timestamp({instant}, {literal(zone)}))"


def on_clock(instant: str, zone: str) -> str:
    """A timestamp without a zone."""
    return f"({_EPOCH} + {clock_micros(instant, zone)} * INTERVAL '0.000001' SECOND)"


def from_clock(shown: str, zone: str) -> str:
    """From a date, or a timestamp without a zone, as a value or as text."""
    seconds = f"CAST(try_cast({shown} AS timestamp_ntz) - {_EPOCH} AS decimal(18, 6))"
    return f"to_utc_timestamp(timestamp_seconds({seconds}), {literal(zone)})"


def from_iso(text: str, zone: str) -> str:
    text = f"replace({text}, ',', '.')"
    # Spark takes a zone only after the seconds.
    to_the_minute = literal(r"(?<=[ T]\d\d:\d\d)(?=[^:])")
    zoned = f"try_cast(regexp_replace({text}, {to_the_minute}, ':00') AS timestamp)"
    return f"if({text} RLIKE {literal(_WITHOUT_ZONE)}, {from_clock(text, zone)}, {zoned})"


def from_pattern(text: str, pattern: str, zone: str) -> str:
    """By one of Spark's patterns, which here may name a weekday or lack the year."""
    letters = re.sub("'[^']*'", "", pattern)
    if "E" in letters:
        text = f"trim(regexp_replace({text}, {literal(_WEEKDAY)}, ''))"
        pattern = re.sub("('[^']*')|E+", r"\1", pattern).strip()
    if "y" not in letters:
        text, pattern = f"concat('{_ANY_YEAR} ', {text})", f"yyyy {pattern}"
    if " " in pattern:  # as in "Jun  4"
        text, pattern = f"regexp_replace({text}, '  +', ' ')", re.sub(" +", " ", pattern)
    # One letter takes a number with or without its leading zero.
    pattern = re.sub(r"('[^']*')|\b(?=dd\b|MM\b|HH\b|hh\b).", r"\1", pattern)
    if re.search("[VzOXxZ]", letters):
        return f"try_to_timestamp({text}, {literal(pattern)})"
    in_utc = f"try_to_timestamp(concat({text}, '|Z'), {literal(pattern + '|X')})"
    return f"to_utc_timestamp({in_utc}, {literal(zone)})"


def spark_pattern(given: str) -> str:
    """A pattern with % is strptime's. Raises `KeyError` for a directive that Spark lacks."""
    if "%" not in given:
        return given

    def translated(part: re.Match[str]) -> str:
        return _DIRECTIVES[part[1]] if part[1] else "'" + part[0].replace("'", "''") + "'"

    return re.sub(r"%-?(.)|[A-Za-z\[\]{}#']+", translated, given)
