"""The kinds of value that options take."""

import codecs
import math
import os
import re
from collections.abc import Callable, Collection, Mapping
from datetime import date, timedelta
from decimal import Decimal
from numbers import Integral, Number, Real
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

Edges = dict[str, list[float]]

_MICROS_BY_UNITS = {
    "ms millisecond milliseconds": 10**3,
    "s sec secs second seconds": 10**6,
    "m min mins minute minutes": 60 * 10**6,
    "h hr hrs hour hours": 3600 * 10**6,
    "d day days": 86_400 * 10**6,
}
_MICROS_IN = {unit: n for units, n in _MICROS_BY_UNITS.items() for unit in units.split()}
_AMOUNT = r"(\d+(?:\.\d+)?) *([a-z]+) *"
# As in pandas. Beside hours or seconds, M is a minute.
_MAY_BE_MONTHS = r"[\d. ]+M(?![A-Za-z])[\d. dD]*|(?:\d|1[0-2]) *MS"
_A_TIME = "a time with a unit, such as 90s, 30m, 2h or 1d (not M, which could mean months)"
_SOME_TEXTS = "str | Sequence[str]"


class Kind(NamedTuple):
    """The values that an option takes."""

    wanted: str
    accepts: Callable[[Any], bool]
    convert: Callable[[Any], Any]
    flag: Any = None  # what a flag takes, where that is not the option's own type
    keyword: str | None = None  # the same for a keyword, as an annotation


def _number(wanted: str, base: type, within: Callable[[Any], bool]) -> Kind:
    return Kind(
        wanted,
        lambda value: isinstance(value, base) and not isinstance(value, bool) and within(value),
        int if base is Integral else float,
    )


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and value != ""


def _names(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def _converting(
    wanted: str, convert: Callable[[Any], Any], flag: Any = None, keyword: str | None = None
) -> Kind:
    """Whatever `convert` can make sense of."""

    def accepts(value: Any) -> bool:
        try:
            convert(value)
        except (ValueError, TypeError, LookupError, OSError):
            return False
        return True

    return Kind(wanted, accepts, convert, flag, keyword)


def _encoding(name: str) -> str:
    "".encode(name)  # refuses codecs such as "zip", which are not for text
    return codecs.lookup(name).name


def _edges(value: Any) -> Edges:
    if not isinstance(value, Mapping):
        pairs = (str.rsplit(spelled, "=", 1) for spelled in _names(value))
        value = {name: cuts.split(",") if cuts else [] for name, cuts in pairs}
    if any(isinstance(cuts, str) for cuts in value.values()):
        raise TypeError
    edges = {str(name): [float(cut) for cut in cuts] for name, cuts in value.items()}
    if any(cuts != sorted(set(cuts)) for cuts in edges.values()):
        raise ValueError
    return {name: list(filter(math.isfinite, cuts)) for name, cuts in edges.items()}


def _items(value: Any) -> tuple[Any, ...]:
    value = value.tolist() if hasattr(value, "tolist") else value  # of NumPy or pandas
    is_several = isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping)
    items = tuple(value) if is_several else (value,)
    if not all(isinstance(item, str | bytes | Number | date) for item in items):
        raise TypeError
    return items


def micros_in(duration: str) -> float:
    """Of text such as 30m or 1h30m. Of "never" there are infinitely many."""
    text = duration.strip().lower()
    if text == "never":
        return math.inf
    if re.fullmatch(_MAY_BE_MONTHS, duration.strip()):
        raise ValueError
    micros = round(sum(Decimal(n) * _MICROS_IN[unit] for n, unit in re.findall(_AMOUNT, text)))
    if not re.fullmatch(f"(?:{_AMOUNT})+", text) or micros >= 2**62:
        raise ValueError
    return micros


def _duration(value: Any) -> str:
    text = f"{plain_number(value.total_seconds())}s" if isinstance(value, timedelta) else value
    micros_in(str.strip(text))
    return str(text)


def _zone(name: str) -> str:
    if not re.fullmatch(r"UTC|[-+](?:0\d|1[0-4]):[0-5]\d", name):
        ZoneInfo(name)
    return name


def plain_number(number: float) -> str:
    """Without an exponent or a final .0, as an edge is written."""
    return f"{Decimal(repr(number)).normalize():f}"


def one_of(*choices: str) -> Kind:
    return Kind("one of " + ", ".join(choices), lambda value: value in choices, str)


def some_of(*choices: str) -> Kind:
    def convert(value: Any) -> tuple[str, ...]:
        names = (part.strip() for name in _names(value) for part in str.split(name, ","))
        return tuple(dict.fromkeys(choices[choices.index(name)] for name in names))

    return _converting("some of " + ", ".join(choices), convert, list[str], _SOME_TEXTS)


COUNT = _number("a whole number, 1 or more", Integral, lambda value: value >= 1)
SIZE = _number("a whole number, 0 or more", Integral, lambda value: value >= 0)
BINS = _number("a whole number from 2 to 1000", Integral, lambda value: 2 <= value <= 1000)
SUPPORT = _number("a share above 0 and at most 1 (0.01 is 1%)", Real, lambda value: 0 < value <= 1)
SHARE = _number("a share from 0 to 1", Real, lambda value: 0 <= value <= 1)
PROBABILITY = _number("a number above 0 and at most 1, such as 0.05", Real, lambda p: 0 < p <= 1)
LARGE_COUNT = _number(
    COUNT.wanted, Real, lambda value: 1 <= value < math.inf and value % 1 == 0
)._replace(convert=int, flag=float, keyword="float")
RATIO = _number("a number, 0 or more", Real, lambda value: 0 <= value < math.inf)
SWITCH = Kind("true or false", lambda value: isinstance(value, bool), bool)
TEXT = Kind("text that is not empty", _is_text, str)
PATH = Kind(
    "a path",
    lambda value: _is_text(value) or isinstance(value, os.PathLike),
    os.path.expanduser,
    keyword="str | PathLike[str]",
)
NAMES = Kind(
    "a column name or a list of them",
    lambda value: bool(_names(value)) and all(map(_is_text, _names(value))),
    _names,
    list[str],
    _SOME_TEXTS,
)
PATTERNS = NAMES._replace(wanted="a pattern or a list of them")
PARTITIONS = NAMES._replace(wanted="a partition or a list of them")
ITEMS = _converting("an item or a list of them", _items, list[str], "Any")
SOME_ITEMS = ITEMS._replace(accepts=lambda value: ITEMS.accepts(value) and bool(_items(value)))
SEPARATOR = Kind(
    r"text without a quote or a line break, such as ; or :: or \t for a tab",
    lambda value: _is_text(value) and not re.search('["\r\n]', value),
    lambda value: value.replace(r"\t", "\t"),
)
ENCODING = _converting("an encoding such as cp1252, utf-16 or shift_jis", _encoding)
IDLE = _converting(f"{_A_TIME}, or never", _duration, keyword="str | timedelta")
WINDOW = Kind(
    _A_TIME,
    lambda value: IDLE.accepts(value) and 0 < micros_in(_duration(value)) < math.inf,
    _duration,
    keyword=IDLE.keyword,
)
ZONE = _converting("a time zone such as Europe/Berlin, UTC or +02:00", _zone)
EDGES = _converting(
    'rising numbers for each column, as "age=18,40,65" or {"age": [18, 40, 65]}',
    _edges,
    list[str],
    f"Mapping[str, Sequence[float]] | {_SOME_TEXTS}",
)
TABLE = Kind(
    "a path, a table's name or a DataFrame",
    lambda value: PATH.accepts(value) or hasattr(type(value), "columns"),
    lambda value: PATH.convert(value) if PATH.accepts(value) else value,
    str,
)
LABELS = TABLE._replace(wanted=f"a column, {TABLE.wanted}")
