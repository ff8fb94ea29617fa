"""Users' SQL over a table whose numbers and dates may be text.

Left alone, Spark compares the text "0.85" with 0 by casting it to an integer, which is an error or
a zero. So each mention of a text column is read as what it meets there: a number, a date or text.
"""

import re
from collections.abc import Callable
from functools import cache, partial

import sqlglot
from sqlglot import TokenType, exp

from sparkarm.columns import has_column
from sparkarm.engine.types import TIMESTAMP, Type
from sparkarm.errors import OptionError, shown
from sparkarm.failures import root_cause
from sparkarm.options import LayoutOptions
from sparkarm.read.tables.derived import Formula
from sparkarm.read.tables.table import Table
from sparkarm.read.values import clock, dates, numbers

_OPENING = (TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.CASE)
_CLOSING = (TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.END)
_ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_COMPARISONS = (*_ORDERINGS, exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.In, exp.Case)
_PASSING_ON = (exp.Paren, exp.Coalesce, exp.Greatest, exp.Least)
_ARITHMETIC = (
    *(exp.Add, exp.Sub, exp.Mul, exp.Div, exp.IntDiv, exp.Mod, exp.Neg, exp.Pow),
    *(exp.Abs, exp.Round, exp.Floor, exp.Ceil, exp.Sqrt, exp.Ln, exp.Log, exp.Sign),
)
_ON_TEXT = (
    *(exp.Like, exp.ILike, exp.RegexpLike, exp.StartsWith, exp.EndsWith, exp.Contains, exp.Is),
    *(exp.Substring, exp.Left, exp.Right, exp.Length, exp.Trim, exp.Lower, exp.Upper),
    *(exp.Concat, exp.ConcatWs, exp.DPipe, exp.Replace, exp.RegexpReplace, exp.RegexpExtract),
    *(exp.RegexpSplit, exp.SplitPart, exp.Nullif, exp.If, exp.StrToTime, exp.StrToUnix),
)
# With one of these, an expression speaks of instants, and not of what a clock shows.
_AN_INSTANT = re.compile(
    r"(?i)current_timestamp|\bnow\s*\(|unix_|_utc_timestamp|\d-\d\d?[ T]\d[\d:.]*\s*[-+a-z]"
)
_CASTABLE = f"{dates.PLAIN_ISO}|{dates.ZONED_ISO}"
_A_WINDOW = "a window function, which looks at other rows"
_AN_AGGREGATE = "an aggregate, which makes one value of many rows"
# How an engine refuses, in a condition, what is not a value of one row.
_OF_SEVERAL_ROWS = {
    r"\[UNSUPPORTED_GENERATOR|is a generator": "a generator, which makes several rows of one",
    "(?i)window function|WINDOW_": _A_WINDOW,
    r"\[INVALID_WHERE_CONDITION|AGGREGATE_FUNC|is an aggregate": _AN_AGGREGATE,
}


def to_formula(text: str, table: Table, options: LayoutOptions, option: str) -> Formula:
    try:
        formula = _Translation(table, options, option).of(text)
        rows = table.read(formula.inputs)
        if option == "where" and formula.has_window:
            raise _of_several_rows(option, text, _A_WINDOW)
        if formula.has_window:
            checked = rows.select("*", formula.sql)
        else:
            checked = rows.where(formula.sql if option == "where" else f"{formula.sql} IS NULL")
        checked.schema  # noqa: B018 - Spark Connect analyses only when it is asked to
    except (sqlglot.errors.SqlglotError, table.engine.sql_error) as error:
        cause = re.sub(r"\x1b\[\d+m", "", root_cause(error))
        for refusal, what in _OF_SEVERAL_ROWS.items():
            if re.search(refusal, cause.partition('"')[0]):
                raise _of_several_rows(option, text, what) from None
        cause = re.sub(r"\bc(\d+)\b", lambda at: table.names[int(at[1]) % len(table.names)], cause)
        raise OptionError(f"`{option}` {shown(text)} {table.engine.sql_refusal}: {cause}") from None
    return formula


def conditions_on(columns: list[str], text: str) -> str:
    """Those of the conditions that `AND` joins in the text that mention only these columns."""
    pieces, start, depth, n_between = [], 0, 0, 0
    try:
        tree, tokens = sqlglot.parse_one(text, dialect="spark"), sqlglot.tokenize(text, "spark")
        for token in tokens if isinstance(tree, exp.And) else ():
            depth += (token.token_type in _OPENING) - (token.token_type in _CLOSING)
            n_between += not depth and token.token_type == TokenType.BETWEEN
            if not depth and token.token_type == TokenType.AND:
                if not n_between:
                    pieces.append(text[start : token.start])
                    start = token.end + 1
                n_between = 0
        chosen = [each for each in [*pieces, text[start:]] if _mentions_only(columns, each)]
    except sqlglot.errors.SqlglotError:  # `to_formula` will say what is wrong
        return ""
    return " AND ".join(f"({each}\n)" for each in chosen)


def _mentions_only(columns: list[str], condition: str) -> bool:
    tree = sqlglot.parse_one(condition, dialect="spark")
    names = [node.parts[0].name for node in tree.find_all(exp.Column)]
    is_settled = not tree.find(exp.Window, exp.AggFunc, exp.Select, exp.Rand, exp.Anonymous)
    return is_settled and bool(names) and all(has_column(name, columns) for name in names)


def _of_several_rows(option: str, text: str, what: str) -> OptionError:
    return OptionError(
        f"`{option}` {shown(text)} has {what}. An expression sees one row at a time, so compute "
        "this first, or from the baskets afterwards."
    )


class _Translation:
    """Edits the user's own text in place, so that Spark alone decides what the rest means."""

    def __init__(self, table: Table, options: LayoutOptions, option: str) -> None:
        self._table, self._options, self._option = table, options, option
        self._values = cache(partial(numbers.first_present, table))
        self._marks = numbers.DecimalMarks(table, options.decimal)

    def of(self, text: str) -> Formula:
        self._reads_clock = not _AN_INSTANT.search(text)
        tree = sqlglot.parse_one(text, dialect="spark")
        mentions = [node for node in tree.find_all(exp.Column) if not node.parent_select]
        self._meets_instants = any(map(self._holds_instants, mentions))
        self._constants = [node.name for node in tree.find_all(exp.Literal)]
        edits = {_span(node.parts[0]): self._reading(node) for node in mentions}
        for node in filter(_is_whole_number_beside_text, tree.find_all(exp.Literal)):
            edits[_span(node)] = f"{node.name}D"
        for (start, end), replacement in sorted(edits.items(), reverse=True):
            text = f"{text[:start]} {replacement}{text[end:]}"
        inputs = frozenset(map(self._position, mentions))
        return Formula(f"({text}\n)", inputs, has_window=bool(tree.find(exp.Window)))

    def _position(self, column: exp.Column) -> int:
        return self._table.find(column.parts[0].name, self._option)

    def _reading(self, column: exp.Column) -> str:
        at = self._position(column)
        field = self._table.fields[at]
        wanted = self._wanted(column, at) if field.is_text else None
        if wanted == "date" or at == self._table.time_at:
            self._require_plain_times(column)
        if at == self._table.time_at and self._reads_clock:
            return clock.on_clock(f"c{at}", self._table.time_zone)
        if wanted == "date":
            return self._as_date(column, at)
        if wanted == "number":
            values = self._values(at)
            mark = self._marks.of(at, values)
            # A double would take two long ids for equal.
            is_long = any(re.fullmatch(r"\d{16,28}", value) for value in values + self._constants)
            kind = "decimal(38, 10)" if is_long else "double"
            return numbers.as_number(f"c{at}", mark, field.name, kind)
        return f"c{at}"

    def _as_date(self, column: exp.Column, at: int) -> str:
        """As the clock shows it, like `time`, unless Spark is to take it for an instant."""
        user, options = column.parent, self._options
        is_cast = isinstance(user, exp.Cast) and not user.to.is_type("date")
        reads_clock = self._reads_clock and not (self._meets_instants or is_cast)
        zone = options.zone if reads_clock else options.time_zone
        read = dates.DateColumn(self._table, at, self._values(at), options.day_first, zone)
        return read.required(reads_clock)

    def _holds_instants(self, column: exp.Column) -> bool:
        is_time = self._position(column) == self._table.time_at
        return not is_time and self._has_type(column, lambda kind: kind == TIMESTAMP)

    def _require_plain_times(self, column: exp.Column) -> None:
        """Spark reads the constants, and would take PM for a zone, or BST for Bangladesh's."""
        peers = _peers(column) if isinstance(column.parent, _COMPARISONS) else []
        for text in (peer.name for peer in peers if peer.is_string):
            if dates.ISO.fullmatch(text) and not re.match(_CASTABLE, text.strip()):
                raise OptionError(
                    f"In `{self._option}`, write {shown(text)} as in 2024-12-31 23:59:00, or "
                    "2024-12-31 23:59:00+01:00."
                )

    def _wanted(self, node: exp.Expr, at: int) -> str | None:
        peers = []
        while choice := _choice_around(node):
            node, alternatives = choice
            peers += alternatives
        user = node.parent
        if isinstance(user, _COMPARISONS):
            return self._wanted_beside(peers + _peers(node), isinstance(user, _ORDERINGS), at)
        if any(map(self._is_number, peers)):
            return "number"
        if user is None or isinstance(user, _ON_TEXT) or _has_own_format(user):
            return None
        if isinstance(user, exp.Cast) and user.to.is_type(*exp.DataType.TEXT_TYPES):
            return None
        if dates.are_dates(self._values(at)) or self._is_date(user):
            return "date"
        return "number" if self._is_number(user) else None

    def _wanted_beside(self, peers: list[exp.Expr], is_ordering: bool, at: int) -> str | None:
        if any(map(self._is_number, peers)):
            return "number"
        if any(map(self._is_date, peers)):
            return "date"
        texts = [peer.name for peer in peers if peer.is_string]
        if texts and all(map(dates.ISO.fullmatch, texts)):
            return "date" if is_ordering or dates.are_dates(self._values(at)) else None
        if not is_ordering:
            return None
        if dates.are_dates(self._values(at)):
            if odd := [text for text in texts if not re.fullmatch(r"\d{4}(-\d.*)?", text)]:
                raise OptionError(f"In `{self._option}`, write {shown(odd[0])} as in 2024-12-31.")
            return "date"
        are_numbers = numbers.share_of_numbers(self._values(at)) > 0.5
        return "number" if are_numbers and all(map(numbers.is_number, texts)) else None

    def _is_number(self, node: exp.Expr) -> bool:
        node = node.unnest()
        if isinstance(node, exp.Cast):
            return node.to.is_type(*exp.DataType.NUMERIC_TYPES)
        if isinstance(node, _ARITHMETIC):
            return not any(map(self._is_date, node.iter_expressions()))
        return node.is_number or self._has_type(node, lambda kind: kind.is_number)

    def _is_date(self, node: exp.Expr) -> bool:
        if isinstance(node, exp.Cast):
            return node.to.is_type(*exp.DataType.TEMPORAL_TYPES)
        return isinstance(
            node, exp.CurrentDate | exp.CurrentTimestamp | exp.Interval | exp.TsOrDsToDate
        ) or self._has_type(node, lambda kind: kind.is_time)

    def _has_type(self, node: exp.Expr, fits: Callable[[Type], bool]) -> bool:
        return isinstance(node, exp.Column) and fits(self._table.fields[self._position(node)].type)


def _peers(node: exp.Expr) -> list[exp.Expr]:
    user = node.parent
    assert user is not None
    if isinstance(user, exp.Case):
        return [branch.this for branch in user.args["ifs"]]
    return [other for other in user.iter_expressions() if other is not node]


def _choice_around(node: exp.Expr) -> tuple[exp.Expr, list[exp.Expr]] | None:
    """The expression that may hand this value on unchanged, and what else it may hand on."""
    outer = node.parent
    if isinstance(outer, _PASSING_ON):
        return outer, _peers(node)
    if not isinstance(outer, exp.If | exp.Case) or node.arg_key == "this":
        return None
    if isinstance(outer.parent, exp.Case) and outer.arg_key == "ifs":
        outer = outer.parent
    branches = [outer, *outer.args.get("ifs", [])]
    results = (branch.args.get(key) for branch in branches for key in ("true", "false", "default"))
    return outer, [result for result in results if result and result is not node]


def _has_own_format(call: exp.Expr) -> bool:
    """Whether the user parses the text, as in `to_date(day, 'dd-MM-yyyy')`."""
    if isinstance(call, exp.Anonymous):
        return "to_" in call.name.lower() and len(call.expressions) > 1
    return isinstance(call, exp.TsOrDsToDate) and bool(call.args.get("format"))


def _is_whole_number_beside_text(node: exp.Literal) -> bool:
    """As in `replace(price, 'EUR', '') > 0`. Beside a double, Spark keeps the fraction."""
    if not (node.is_int and "start" in node.meta):
        return False
    operand = node.parent if isinstance(node.parent, exp.Neg) else node
    return isinstance(operand.parent, _COMPARISONS) and any(
        isinstance(peer.unnest(), (*_ON_TEXT, exp.Case, exp.Bracket)) for peer in _peers(operand)
    )


def _span(node: exp.Expr) -> tuple[int, int]:
    return node.meta["start"], node.meta["end"] + 1
