"""Numbers as people write them."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from sparkarm.errors import InputError
from sparkarm.failures import input_error
from sparkarm.read.tables.sampling import cells_where, first_match, matches
from sparkarm.read.tables.table import SAMPLE_ROWS, Table
from sparkarm.sql import literal

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-")

_MAX_WITNESSES = 50
_MINUS, _CURRENCIES = "\u2212", "$€£¥₹"
_SPACES, _APOSTROPHES = " \u00a0\u2009\u202f", "'\u2019"
_DECORATION = _CURRENCIES + _SPACES + _APOSTROPHES
_MAY_BE_GROUPED = r"(?:\D*[^\d.,])?[1-9]\d{0,2}\.\d{3}\D*$"


def _shape(mark: str, grouping: str = "") -> str:
    """For Python, Java and RE2. One kind of mark groups a number, and only into threes."""
    groups = (rf"(?:[{marks}]\d{{3}})+" for marks in (grouping, _SPACES, _APOSTROPHES) if marks)
    whole = rf"(?:[1-9]\d{{0,2}}(?:{'|'.join(groups)})|\d+)"
    digits = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    gap = f"[{_SPACES}]*"
    sign, currency = f"(?:[-+{_MINUS}]{gap})", f"[{_CURRENCIES}]{gap}"
    before = f"(?:{sign}?{currency}|{currency}{sign})"
    return f"^{gap}(?:{sign}?{digits}{gap}(?:{currency})?|{before}{digits}{gap})$"


_SHAPE_WITH = {".": _shape(".", ","), ",": _shape(",", "."), None: _shape(".")}
_ANY_SHAPE = f"{_SHAPE_WITH['.']}|{_SHAPE_WITH[',']}"


def is_number(text: str, mark: str | None = None) -> bool:
    return bool(re.match(_SHAPE_WITH[mark] if mark else _ANY_SHAPE, text, re.ASCII))


def present(values: Sequence[str]) -> list[str]:
    return [value for value in values if value.lower() not in MISSING]


def first_present(table: Table, at: int) -> list[str]:
    """The first cells of a column that are not missing, however far down they begin."""
    is_present = f"NOT {is_missing(f'string(c{at})')}"
    return present(table.first_values(at)) or cells_where(table, at, is_present, SAMPLE_ROWS)


def share_of_numbers(values: Sequence[str]) -> float:
    """Among the values that are not missing. With none at all, nothing speaks against numbers."""
    values = present(values)
    return sum(map(is_number, values)) / len(values) if values else 1


class DecimalMarks:
    """Finds the decimal mark of each column of a table, unless one is given."""

    def __init__(self, table: Table, given: str | None) -> None:
        self._table, self._given = table, given

    def of(self, at: int, values: Sequence[str]) -> str | None:
        """By the column's first `values`. "1,234" allows both marks, so other columns decide."""
        if self._given:
            return self._given
        if marks := _telling_marks(values):
            return _only(marks)
        pointed = next((value for value in values if "." in value and is_number(value)), None)
        if self._of_all_columns or not pointed:
            return self._of_all_columns
        # Beside 950, 1.200 may be a thousand and more. Among only its like, it has three decimals.
        unlike = first_match(self._table, at, rf"^(?!{_MAY_BE_GROUPED}|\D*\d\D*$)(?:{_ANY_SHAPE})")
        if mark := _only(_telling_marks([unlike])) if unlike else ".":
            return mark
        raise InputError(
            f'In the column "{self._table.fields[at].name}", the point in "{pointed}" could be a '
            "decimal point or group the thousands. Name the `decimal` mark."
        )

    @cached_property
    def _of_all_columns(self) -> str | None:
        fields = self._table.fields[:_MAX_WITNESSES]
        columns = self._table.sample([at for at, field in enumerate(fields) if field.is_text])
        telling = ((cells, _telling_marks(cells)) for cells in columns)
        numeric = (marks for cells, marks in telling if marks and share_of_numbers(cells) > 0.5)
        return _only(set().union(*numeric))


def _telling_marks(values: Iterable[str]) -> set[str]:
    return {
        mark
        for value in set(values)
        if "." in value or "," in value
        for mark, other in (".,", ",.")
        if is_number(value, mark) and not is_number(value, other)
    }


def _only(marks: set[str]) -> str | None:
    return marks.pop() if len(marks) == 1 else None


def _plain_marks(mark: str | None) -> tuple[str, str]:
    """The characters that a plain number lacks, and what the first of them become."""
    return _MINUS + (",." if mark == "," else ".,") + _DECORATION, "-."


def plain(number: str, mark: str) -> str:
    """Without its currency and grouping marks, and with a decimal point."""
    old, new = _plain_marks(mark)
    return number.translate(str.maketrans(old[: len(new)], new, old[len(new) :]))


def number_or_null(text: str, mark: str | None, kind: str = "double") -> str:
    """SQL for the number in `text`. With no known mark, 1.200 or a comma makes it no number."""
    digits = f"translate({text}, {', '.join(map(literal, _plain_marks(mark)))})"
    fits = matches(text, _SHAPE_WITH[mark])
    if not mark:
        fits += f" AND NOT {matches(text, f'^{_MAY_BE_GROUPED}')}"
    parsed = f"if({fits}, try_cast({digits} AS {kind}), NULL)"
    # The quick way, for plain numbers. Java would also take "10D" and "NaN".
    is_plain = f"ascii(right({text}, 1)) BETWEEN 48 AND 57"
    if mark != ".":
        is_plain += f" AND NOT contains({text}, '.') AND NOT contains({text}, ',')"
    return f"coalesce(if({is_plain}, try_cast({text} AS {kind}), NULL), {parsed})"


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
