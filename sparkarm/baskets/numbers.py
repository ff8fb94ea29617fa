"""Numbers as people write them."""

import re
from collections.abc import Sequence

from sparkarm.baskets.table import Table
from sparkarm.errors import InputError
from sparkarm.failures import input_error
from sparkarm.sql import literal

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-")

_MAX_WITNESSES = 50
_DECORATION = "$€£¥₹' \u202f"  # currency signs, and marks that only ever group digits
_UNDECORATE = str.maketrans("\u2212", "-", _DECORATION)
_SHAPE = (
    r"^[-+]?(?=[.,]?\d)(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d*)"
    r"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?$"
)
_SHAPE_WITH = {".": _SHAPE.format(mark=".", group=","), ",": _SHAPE.format(mark=",", group=".")}


def is_number(text: str, mark: str | None = None) -> bool:
    shapes = [_SHAPE_WITH[mark]] if mark else _SHAPE_WITH.values()
    return any(re.match(shape, text.translate(_UNDECORATE), re.ASCII) for shape in shapes)


def present(values: Sequence[str]) -> list[str]:
    return [value for value in values if value.lower() not in MISSING]


def share_of_numbers(values: Sequence[str]) -> float:
    """Among the values that are not missing. With none at all, nothing speaks against numbers."""
    values = present(values)
    return sum(map(is_number, values)) / len(values) if values else 1


def find_decimal_mark(table: Table, at: int, values: Sequence[str]) -> str | None:
    """The mark that the column's `values` allow. "1,234" allows both, so other columns decide."""
    marked = [value for value in values if is_number(value) and re.search("[.,]", value)]
    if not marked or _telling_marks(marked):
        return _only(_telling_marks(marked))
    texts = [other for other, field in enumerate(table.fields[:_MAX_WITNESSES]) if field.is_text]
    numeric = (cells for cells in table.sample(texts) if share_of_numbers(cells) > 0.5)
    if mark := _only(_telling_marks([cell for cells in numeric for cell in set(cells)])):
        return mark
    # Beside 950, 1.200 may be a thousand and more. Among only its like, it has three decimals.
    if "." in marked[0] and any(value.isdigit() and len(value) > 1 for value in values):
        raise InputError(
            f'In the column "{table.fields[at].name}", the point in "{marked[0]}" could be a '
            "decimal point or group the thousands. Name the `decimal` mark."
        )
    return None


def _telling_marks(values: Sequence[str]) -> set[str]:
    return {
        mark
        for value in values
        for mark, other in (".,", ",.")
        if is_number(value, mark) and not is_number(value, other)
    }


def _only(marks: set[str]) -> str | None:
    return marks.pop() if len(marks) == 1 else None


def number_or_null(text: str, mark: str | None, kind: str = "double") -> str:
    """SQL for the number in `text`. With no known mark, a comma makes it no number."""
    plain = f"translate({text}, {literal(chr(0x2212) + _DECORATION)}, '-')"
    digits = f"translate({plain}, {literal(',.' if mark == ',' else '.,')}, '.')"
    shape = _SHAPE_WITH[mark] if mark else _SHAPE.format(mark=".", group=" ")
    parsed = f"if({plain} RLIKE {literal(shape)}, try_cast({digits} AS {kind}), NULL)"
    if mark == ",":
        return parsed
    # The quick way, for plain numbers. Java would also take "10D" and "NaN".
    ends_in_digit = f"ascii(right({text}, 1)) BETWEEN 48 AND 57"
    return f"coalesce(if({ends_in_digit}, try_cast({text} AS {kind}), NULL), {parsed})"


def is_missing(text: str) -> str:
    # Not by lower(), whose first call takes Spark more than a second.
    words = "|".join(map(re.escape, MISSING))
    return f"({text} IS NULL OR trim({text}) RLIKE {literal(f'(?i)^(?:{words})$')})"


def as_number(text: str, mark: str | None, column: str, kind: str = "double") -> str:
    """SQL for the number in `text`: null where it is missing, and an error for anything else."""
    error = input_error(
        f'The column "{column}" is used as a number, but holds',
        text,
        "If that is a number, name its `decimal` mark. If not, leave its row out with `where`.",
    )
    return f"coalesce({number_or_null(text, mark, kind)}, if({is_missing(text)}, NULL, {error}))"
