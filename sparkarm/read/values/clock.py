"""SQL between instants and what a clock shows in some zone. The session's zone plays no part."""

import re

from sparkarm.read.tables.sampling import matches
from sparkarm.read.values import zones
from sparkarm.sql import literal

_EPOCH = "TIMESTAMP_NTZ'1970-01-01 00:00:00'"
_WEEKDAY = r"(?i)\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_ANY_YEAR = 2000  # it has a 29th of February
_DAY = 86_400 * 10**6
_CENTURY = 36_525 * _DAY  # from 1970 to 2070

# How strptime's directives are written in Spark's patterns.
_DIRECTIVES = {
    **{"Y": "yyyy", "y": "yy", "m": "MM", "b": "MMM", "B": "MMMM", "d": "dd", "e": "d", "j": "DDD"},
    **{"H": "HH", "I": "hh", "p": "a", "M": "mm", "S": "ss", "f": "SSSSSS", "a": "E", "A": "E"},
    **{"z": "[XXX][XX]", "Z": "z", "F": "yyyy-MM-dd", "T": "HH:mm:ss", "%": "'%'"},
}


def clock_micros(instant: str, zone: str | None) -> str:
    return f"unix_micros(from_utc_timestamp({instant}, {zones.zone_sql(zone)}))"


def on_clock(instant: str, zone: str | None) -> str:
    """A timestamp without a zone."""
    return f"({_EPOCH} + {clock_micros(instant, zone)} * INTERVAL '0.000001' SECOND)"


def from_clock(shown: str, zone: str | None) -> str:
    """From a date, or a timestamp without a zone, as a value or as text."""
    seconds = f"CAST(try_cast({shown} AS timestamp_ntz) - {_EPOCH} AS decimal(18, 6))"
    return f"to_utc_timestamp(timestamp_seconds({seconds}), {zones.zone_sql(zone)})"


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
    if run := re.search("([yMdHms]+)S", letters):  # Spark finds no fraction without its point
        seconds = literal(rf"((?:^|\D)\d{{{len(run[1])}}})(\d)")
        text = f"regexp_replace({text}, {seconds}, {literal('$1.$2')})"
        pattern = pattern.replace(run[0], f"{run[1]}.S")
    if re.search("(?<!z)z{1,3}(?!z)", letters):
        names = literal(rf"\b({'|'.join(zones.offsets_by_name(zone))})\b(?:[^-+]|$)")
        name = f"regexp_extract({text}, {names}, 1)"
        text = f"replace({text}, {name}, {zones.looked_up(name, zone)})"
        pattern = re.sub("('[^']*')|z+", lambda part: part[1] or "VV", pattern)
    elif re.search(f"'(?:{'|'.join(zones.UTC_NAMES)})'$", pattern):
        zone = "UTC"

    in_utc = _parsed(f"concat({text}, '|Z')", f"{pattern}|X", letters)
    local = f"to_utc_timestamp({in_utc}, {literal(zone)})"
    if not re.search("[VzOXxZ]", letters):
        return local
    zoned = _parsed(f"concat({text}, '|')", f"{pattern}|", letters)
    if re.search(r"[XxZ]\]$", pattern):  # the offset is optional
        return f"if({matches(text, f'(?:Z|{zones.OFFSET})$')}, {zoned}, {local})"
    return zoned


def _parsed(text: str, pattern: str, letters: str) -> str:
    """The instant, by a pattern that has a zone."""
    tried, strict = (
        f"{function}({text}, {literal(pattern)})"
        for function in ("try_to_timestamp", "to_timestamp_ltz")
    )
    # Where a session's timestamps have no zone, the first of the two would drop the offset.
    has_zones = "typeof(CAST(NULL AS timestamp)) = 'timestamp'"
    instant = f"CASE WHEN {has_zones} THEN {tried} WHEN {tried} IS NOT NULL THEN {strict} END"
    if not re.search("(?<!y)yy(?!y)", letters):
        return instant
    # Spark's century is 2000 to 2099. An offset may carry a time across either end of ours.
    start = f"if(contains({text}, '69'), {_DAY}L, -{_DAY}L)"
    return f"timestamp_micros(pmod(unix_micros({instant}) - {start}, {_CENTURY}L) + {start})"


def spark_pattern(given: str) -> str:
    """A pattern with % is strptime's. Raises `KeyError` for a directive that Spark lacks."""
    if "%" not in given:
        return given

    def translated(part: re.Match[str]) -> str:
        return _DIRECTIVES[part[1]] if part[1] else "'" + part[0].replace("'", "''") + "'"

    return re.sub(r"%-?(.)|[A-Za-z\[\]{}#']+", translated, given)
