"""Dates as people write them."""

import re
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from sparkarm.errors import InputError, shown
from sparkarm.failures import input_error
from sparkarm.read.tables.sampling import first_match, matches
from sparkarm.read.tables.table import Table
from sparkarm.read.values import clock, zones
from sparkarm.read.values.numbers import is_missing, present
from sparkarm.sql import literal

ISO = re.compile(r"\d{4}-\d\d?-\d\d?(?:[ T]\d.*)?")
# These two are safe to leave to Spark's cast.
PLAIN_ISO = r"^\d{4}-\d\d?-\d\d?(?:[ T]\d\d?(?::\d\d?(?::\d\d?(?:\.\d*)?)?)?)?$"
ZONED_ISO = (
    r"^\d{4}-\d\d?-\d\d?[ T]\d\d?:\d\d:\d\d(?:\.\d+)? ?"
    rf"(?:Z|UTC|GMT|{zones.OFFSET}|{zones.REGION})$"
)

_MONTHS = "jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec"
_NAME = rf"(?i:{_MONTHS.replace(',', '|')})[A-Za-z]*"
_GAP, _SPACE, _YEAR = "[-/., ]+", "[ \u00a0\u202f]*", r"(\d{4}|\d\d)"
_BEFORE_TIME = r"(?:,? +|T|(?<=\d{4}):)"
# Patterns for SQL have no look-around, which would keep them from Arrow's fast library. So they
# take any colon before the time, and then leave out one after a short number, and "13:00 AM".
_LOOSELY_BEFORE_TIME = "(?:,? +|T|:)"
_IMPOSSIBLE = (
    rf"^\w+{_GAP}\w+{_GAP}"
    rf"(?:\d\d?:|\d+{_LOOSELY_BEFORE_TIME}(?:1[3-9]|2\d)[\d:.,]*{_SPACE}[Aa]\.?[Mm]\b)"
)
_TIME_FIELDS = ";$4;$5;$6;$7;$8;$9$10"  # the groups of `_time_pattern`, after those of a date


class _Spelling(NamedTuple):
    date: str  # a pattern with three groups
    fields: str  # which of them are the year, the month and the day


def _in_numbers(gap: str, day_first: bool) -> _Spelling:
    return _Spelling(rf"(\d\d?){gap}(\d\d?){_GAP}{_YEAR}", "$3;$2;$1" if day_first else "$3;$1;$2")


_BEYOND_DOUBT = (
    _Spelling(rf"(\d{{4}}){_GAP}(\d\d?|{_NAME}){_GAP}(\d\d?)", "$1;$2;$3"),
    _Spelling(rf"(\d\d?){_GAP}({_NAME}){_GAP}{_YEAR}", "$3;$2;$1"),
    _Spelling(rf"({_NAME}){_GAP}(\d\d?){_GAP}{_YEAR}", "$3;$1;$2"),
)
_ANY_DATE = "|".join(spelling.date for spelling in (*_BEYOND_DOUBT, _in_numbers(_GAP, True)))
_LIKE_A_DATE = re.compile(rf"{ISO.pattern}|(?:{_ANY_DATE})(?:{_BEFORE_TIME}\d\d?:\d\d.*)?")


def are_dates(values: list[str]) -> bool:
    values = present(values)
    n_dates = sum(bool(_LIKE_A_DATE.fullmatch(value)) for value in values)
    return 2 * n_dates > len(values)


class DateColumn:
    """SQL for the timestamps in a text column that begins with these `values`, or for nulls.

    `zone` is that of times that name none. None stands for the session's.
    """

    def __init__(
        self, table: Table, at: int, values: list[str], day_first: bool | None, zone: str | None
    ) -> None:
        self._table, self._at, self._zone = table, at, zone
        self._name = table.fields[at].name
        self._refuse_unknown_zones(values)
        # By the mark after the first number, since 13.01.2024 says nothing about 01/02/2024.
        self._orders = {_GAP: day_first} if day_first is not None else self._find_orders(values)
        self._is_order_given = day_first is not None

    def instants(self, text: str) -> str:
        plain = clock.from_clock(text, self._zone)
        return f"if({matches(text, PLAIN_ISO)}, {plain}, {self._other_instants(text)})"

    def on_clock(self, text: str) -> str:
        others = clock.on_clock(self._other_instants(text), self._zone)
        return f"if({matches(text, PLAIN_ISO)}, try_cast({text} AS timestamp_ntz), {others})"

    def required(self, reads_clock: bool) -> str:
        """Null only where the cell is missing, and an error for the rest."""
        text = f"c{self._at}"
        error = input_error(
            f'The column "{self._name}" is used as a date, but holds',
            text,
            "Write all its dates in one way, such as 2024-12-31.",
        )
        date = self.on_clock(text) if reads_clock else self.instants(text)
        return f"coalesce({date}, if({is_missing(text)}, NULL, {error}))"

    def _other_instants(self, text: str) -> str:
        time = _time_pattern(self._zone)
        in_numbers = [_in_numbers(gap, day_first) for gap, day_first in self._orders.items()]
        cases = [f"WHEN {matches(text, _IMPOSSIBLE)} THEN NULL"]
        for date, fields in (*in_numbers, *_BEYOND_DOUBT):
            whole = f"^{date}(?:{_LOOSELY_BEFORE_TIME}{time})?$"
            parts = f"regexp_replace({text}, {literal(whole)}, {literal(fields + _TIME_FIELDS)})"
            cases.append(f"WHEN {matches(text, whole)} THEN {parts}")
        if self._orders and not self._is_order_given:
            cases.insert(0, self._contradiction(text))
        # The lambda names the fields, so that the text is taken apart only once.
        split = f"array(split(CASE {' '.join(cases)} END, ';'))"
        spelled = f"transform({split}, field -> {_as_iso(self._zone)})[0]"
        return f"try_cast(if({matches(text, ZONED_ISO)}, {text}, {spelled}) AS timestamp_ltz)"

    def _contradiction(self, text: str) -> str:
        """The dates around such a one would be misread, so it is not enough to leave it out."""
        reverse = "|".join(_telling(gap, not day_first) for gap, day_first in self._orders.items())
        error = input_error(
            f'The column "{self._name}" has the day first in some dates, and the month in others, '
            "such as",
            text,
            "Read the two kinds apart, or say which is right with `day_first`.",
        )
        return f"WHEN {matches(text, reverse)} THEN {error}"

    def _find_orders(self, values: list[str]) -> dict[str, bool]:
        in_numbers = re.compile(_in_numbers(_GAP, True).date + r"(?!\d)")
        self._refuse_years_first(list(filter(None, map(in_numbers.match, values))))
        examples: dict[str, str] = {}
        for value in filter(in_numbers.match, values):
            examples.setdefault(f"[{value.lstrip('0123456789')[0]}][-/., ]*", value)
        return {gap: self._find_day_first(gap, example) for gap, example in examples.items()}

    def _refuse_years_first(self, dates: list[re.Match[str]]) -> None:
        """24/02/13 and 24/02/14 are more likely a day apart than a year."""
        firsts, middles, lasts = ({int(date[at]) for date in dates} for at in (1, 2, 3))
        if len(firsts) == 1 and len(lasts) > 1 and max(middles) <= 12 and max(lasts) <= 31:
            raise InputError(
                f'In the column "{self._name}", "{dates[0].string}" could begin with the year. If '
                'so, give a pattern such as "yy/MM/dd", as `time_format` or in to_timestamp(). If '
                "not, give `day_first` or `day_first` false."
            )

    def _find_day_first(self, gap: str, example: str) -> bool:
        """Any date with a number above 12 tells, but in sorted rows the first may be far down."""
        found = first_match(self._table, self._at, f"{_telling(gap, True)}|{_telling(gap, False)}")
        if not found:
            raise InputError(
                f'In the column "{self._name}", "{example}" could begin with the day or the '
                "month, and no other date tells. Say which with `day_first` or `day_first` false."
            )
        return bool(re.match(_telling(gap, True), found))

    def _refuse_unknown_zones(self, values: list[str]) -> None:
        named = re.compile(rf"(?:{_ANY_DATE}){_BEFORE_TIME}[\d:.,]+ *(?:[AP]M *)?+(?P<zone>[A-Z]+)")
        known = zones.offsets_by_name(self._zone)
        found = (named.fullmatch(value) for value in values if value[-1:].isupper())
        unknown = [time for time in found if time and time["zone"] not in known]
        if 2 * len(unknown) > len(values):
            raise InputError(
                f'In the column "{self._name}", the zone of {shown(unknown[0][0])} is unknown, or '
                "has several meanings. Give the `time_zone` that has it, such as America/Chicago."
            )


def _telling(gap: str, day_first: bool) -> str:
    day, month = "(?:1[3-9]|2[0-9]|3[01])", "(?:0?[1-9]|1[0-2])"
    return f"^{day}{gap}{month}{_GAP}" if day_first else f"^{month}{gap}{day}{_GAP}"


def _time_pattern(zone: str | None) -> str:
    """Its groups: hour, minute, second, fraction, A or P, and an offset or else a zone's name."""
    digits = r"(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:[.,](\d+))?)?)?"
    half_day = rf"(?:{_SPACE}([AaPp])\.?[Mm]\.?)?"
    offset = rf"({zones.OFFSET})(?: [A-Z]{{3,5}}| \([\w ]+\)|\[{zones.REGION}\])?"
    name = f"({'|'.join(zones.offsets_by_name(zone))}|{zones.REGION})"
    return f"{digits}{half_day}(?:{_SPACE}(?:{offset}|{name}))?"


def _two_digits(number: str) -> str:
    return f"lpad({number}, 2, '0')"


def _as_iso(zone: str | None) -> str:
    """SQL for the array `field` as text that Spark can cast, and that always names a zone."""
    year, month, day, hour, minute, second, fraction, half_day, named = (
        f"field[{at}]" for at in range(9)
    )
    century = f"CASE WHEN length({year}) = 4 THEN '' WHEN {year} < '70' THEN '20' ELSE '19' END"
    letters = f"translate(left({month}, 3), '{ascii_uppercase}', '{ascii_lowercase}')"
    month = f"if(length({month}) < 3, {month}, string(find_in_set({letters}, '{_MONTHS}')))"
    of_24 = f"string(int({hour}) % 12 + if({half_day} IN ('P', 'p'), 12, 0))"
    time = (f"if({half_day} = '', {hour}, {of_24})", minute, second)
    digits = ", ':', ".join(map(_two_digits, time))
    named = f"if({named} = '', {zones.zone_sql(zone)}, {zones.looked_up(named, zone)})"
    date = f"{century}, {year}, '-', {_two_digits(month)}, '-', {_two_digits(day)}"
    return f"concat({date}, ' ', {digits}, '.', {fraction}, '0 ', {named})"
