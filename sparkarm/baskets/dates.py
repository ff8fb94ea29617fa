"""Dates as people write them."""

import re
from collections.abc import Callable
from typing import NamedTuple

from sparkarm.baskets.numbers import is_missing, present
from sparkarm.baskets.table import Table
from sparkarm.errors import InputError
from sparkarm.failures import input_error
from sparkarm.sql import literal

ISO = re.compile(r"\d{4}-\d\d?-\d\d?(?:[ T]\d.*)?")

_MONTH = r"(?:\d\d?|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
_GAP = "[-/., ]+"
_TIME = r"(?:,? \d\d?:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"\d{{4}}{_GAP}{_MONTH}{_GAP}\d\d?{_TIME}")
_YEAR_LAST = re.compile(rf"({_MONTH}){_GAP}({_MONTH}){_GAP}(?:\d{{4}}|\d\d){_TIME}")
# Brings every spelling down to numbers or three letters, between single spaces.
_REWRITES = {
    _GAP: " ",
    "([A-Za-z]{3})[A-Za-z]+": "$1",
    r"^(\w{1,3} \w+ )([0-6]\d)\b": r"$1\20$2",
    r"^(\w{1,3} \w+ )([7-9]\d)\b": r"$1\19$2",
}


class Parsers(NamedTuple):
    """SQL for the timestamp in some text, or null. Text without a zone is in the session's."""

    iso: Callable[[str], str] = "try_cast({} AS timestamp)".format
    by_pattern: Callable[[str, str], str] = "try_to_timestamp({}, '{}')".format


def are_dates(values: list[str]) -> bool:
    values = present(values)
    n_dates = sum(bool(_spelling(value)) for value in values)
    return 2 * n_dates > len(values)


def as_date(table: Table, at: int, values: list[str], day_first: bool | None) -> str:
    """SQL for the timestamp in a column: null where it is missing, and an error for the rest."""
    text = f"c{at}"
    error = input_error(
        f'The column "{table.fields[at].name}" is used as a date, but holds',
        text,
        "Write all its dates in one way, such as 2024-12-31.",
    )
    date = date_or_null(table, at, text, values, day_first, Parsers())
    return f"coalesce({date}, if({is_missing(text)}, NULL, {error}))"


def date_or_null(
    table: Table, at: int, text: str, values: list[str], day_first: bool | None, parsers: Parsers
) -> str:
    """SQL for the timestamp in `text`, which is the column that begins with these `values`."""
    iso = f"if({text} RLIKE {literal(f'^{ISO.pattern}$')}, {parsers.iso(text)}, NULL)"
    other = next((value for value in values if _spelling(value) not in (None, ISO)), None)
    if other is None:
        return iso
    plain = text
    for pattern, replacement in _REWRITES.items():
        plain = f"regexp_replace({plain}, {literal(pattern)}, {literal(replacement)})"
    date = _date_pattern(table, at, other, day_first)
    on_12_hours = parsers.by_pattern(plain, f"{date} h:mm[:ss] a")
    on_24 = parsers.by_pattern(plain, f"{date}[ H:mm[:ss[ SSSSSS]]]")
    return f"coalesce({iso}, if(right({text}, 1) IN ('m', 'M'), {on_12_hours}, {on_24}))"


def _spelling(value: str) -> re.Pattern[str] | None:
    return next((each for each in (ISO, _YEAR_FIRST, _YEAR_LAST) if each.fullmatch(value)), None)


def _date_pattern(table: Table, at: int, example: str, day_first: bool | None) -> str:
    month = "MMM" if re.search("[A-Za-z]{3}", example) else "M"
    if not (parts := _YEAR_LAST.fullmatch(example)):
        return f"yyyy {month} d"
    if month == "MMM":
        day_first = parts[1].isdigit()
    elif day_first is None:
        day_first = _find_day_first(table, at, example)
    return f"d {month} yyyy" if day_first else f"{month} d yyyy"


def _find_day_first(table: Table, at: int, example: str) -> bool:
    """Any date with a number above 12 tells, but in sorted rows the first may be far down."""
    day, month = "(1[3-9]|[23][0-9])", "(0?[1-9]|1[0-2])"
    telling = f"^({day}{_GAP}{month}|{month}{_GAP}{day}){_GAP}"
    found = [value for value in table.first_values(at) if re.match(telling, value)]
    if not found:
        rows = table.read([at]).where(f"c{at} RLIKE {literal(telling)}")
        found = [row[f"c{at}"] for row in rows.take(1)]
    if not found:
        raise InputError(
            f'In the column "{table.fields[at].name}", "{example}" could begin with the day or the '
            "month, and no other date tells. Say which with `day_first` or `day_first` false."
        )
    return bool(re.match(day, found[0]))
