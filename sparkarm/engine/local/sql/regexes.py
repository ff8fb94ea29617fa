"""Java's regular expressions: by Arrow's RE2 where that means the same, and else by Python's."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import bytes_of, each_distinct, n_true
from sparkarm.engine.local.sql.casts import BOOLEAN, INT, TEXT
from sparkarm.engine.local.sql.signatures import typed
from sparkarm.engine.local.sql.values import SqlError, only_where
from sparkarm.errors import shown

_PART = re.compile(
    r"(?s)\\[pP]\{\w+\}|\\u[0-9a-fA-F]{4}|\\\d+|\\.|\{,|\(\?[a-zA-Z-]+[:)]|\(\?<\w+>|\(\??|."
)
# These mean something else in Java, or nothing.
_NOT_ALIKE = re.compile(
    r"\\[vZC0]|\\\d\d+|\\[pP]\{\w{3,}\}|\{,|\(\?[a-zA-Z-]*[^-is?(][a-zA-Z-]*[:)]"
)
_LINE_ENDS = "\n\r\x85\u2028\u2029"
_AT_THE_END = rf"(?!(?<=\r)\n)(?=(?:\r\n|[{_LINE_ENDS}])?\Z)"
_POSIX = {
    **{"Alpha": "a-zA-Z", "Digit": "0-9", "Alnum": "a-zA-Z0-9", "Upper": "A-Z", "Lower": "a-z"},
    **{"Space": r" \t-\r", "Punct": r"!-/:-@\[-`{-~", "Cntrl": r"\x00-\x1f\x7f"},
}
# Here RE2 is not Java: in what ends a line or is a space, and in the case of other letters.
_ODD = r"[\n\v\r\x{85}\x{2028}\x{2029}]"
_ODD_IN_ANY_CASE = r"[\n\v\r]|[^\x00-\x7f]"


class _Regex(NamedTuple):
    given: str
    for_arrow: str | None
    for_python: re.Pattern[str] | None
    n_groups: int

    def apply(
        self,
        text: pa.Array,
        kind: pa.DataType,
        by_arrow: Callable[[pa.Array, str], pa.Array] | None,
        by_python: Callable[[re.Pattern[str], str], Any],
    ) -> pa.Array:
        def in_python(some: pa.Array) -> pa.Array:
            if not (pattern := self.for_python):
                raise _unknown(self.given)
            return each_distinct(lambda one: by_python(pattern, one), some, kind)

        if by_arrow is None or self.for_arrow is None:
            return in_python(text)
        result = by_arrow(text, self.for_arrow)
        if bytes_of(text).view(np.int8).min(initial=ord(" ")) >= ord(" "):  # printable ASCII
            return result
        odd = _ODD_IN_ANY_CASE if re.search(r"\(\?[a-z]*i", self.given) else _ODD
        is_odd = pc.match_substring_regex(text, odd)
        if not n_true(is_odd):
            return result
        return pc.if_else(is_odd, in_python(only_where(is_odd, text)), result)


@cache
def _compiled(pattern: str) -> _Regex:
    for_arrow, for_python, n_groups, in_class = "", "", 0, False
    for part in _PART.findall(pattern):
        arrow = python = part
        if posix := part.startswith(r"\p") and _POSIX.get(part[3:-1]):
            arrow = python = posix if in_class else f"[{posix}]"
        elif part.startswith(r"\u"):
            arrow = rf"\x{{{part[2:]}}}"
        elif _NOT_ALIKE.fullmatch(part):
            raise _unknown(pattern)
        elif in_class:
            if part == "[" or (for_python.endswith("&") and part == "&"):
                raise _unknown(pattern)
            is_first = for_python.endswith(("[", "[^")) and for_python[-2:] != r"\["
            in_class = part != "]" or is_first
        elif part == "(" or part.startswith("(?<"):
            n_groups += 1
            arrow, python = f"(?P<g{n_groups}>", "("
        elif part == "." and not re.search(r"\(\?[a-z]*s", pattern):
            python = f"[^{_LINE_ENDS}]"
        else:
            python, in_class = {"$": _AT_THE_END, r"\z": r"\Z"}.get(part, part), part == "["
        for_arrow, for_python = for_arrow + arrow, for_python + python
    regex = _Regex(pattern, _if_re2(for_arrow), _if_python(for_python), n_groups)
    if not (regex.for_arrow is not None or regex.for_python):
        raise _unknown(pattern)
    return regex


def _if_re2(pattern: str) -> str | None:
    try:
        pc.match_substring_regex(pa.array([""]), pattern)
    except pa.ArrowInvalid:
        return None
    return pattern


def _if_python(pattern: str) -> re.Pattern[str] | None:
    try:
        return re.compile(pattern, re.ASCII)
    except re.error:
        return None


def _unknown(pattern: str) -> SqlError:
    return SqlError(f"the regular expression {shown(pattern)} is not understood")


@typed("rlike regexp regexp_like", TEXT, TEXT, gives=BOOLEAN)
def _matches(text: pa.Array, pattern: str) -> pa.Array:
    return _compiled(pattern).apply(
        text, BOOLEAN, pc.match_substring_regex, lambda regex, one: bool(regex.search(one))
    )


@typed("regexp_extract", TEXT, TEXT, INT)
def _extract(text: pa.Array, pattern: str, group: int = 1) -> pa.Array:
    if not 0 <= group <= (regex := _compiled(pattern)).n_groups:
        raise SqlError(f"{shown(pattern)} has no group {group}")

    def by_arrow(some: pa.Array, for_arrow: str) -> pa.Array:
        found = pc.extract_regex(some, f"(?P<g0>{for_arrow})").flatten()[group]
        return pc.if_else(some.is_valid(), found.fill_null(""), None)

    def by_python(compiled: re.Pattern[str], one: str) -> str:
        found = compiled.search(one)
        return (found and found[group]) or ""

    return regex.apply(text, TEXT, by_arrow, by_python)


@typed("regexp_replace", TEXT, TEXT, TEXT)
def _replace(text: pa.Array, pattern: str, replacement: str) -> pa.Array:
    regex, parts = _compiled(pattern), list[str | int]()
    for group, more, plain in re.findall(r"(?s)\$(\d)(\d?)|\\?((?<=\\).|[^$]|\$)", replacement):
        is_long = more and int(group + more) <= regex.n_groups
        parts += [int(group + more)] if is_long else [int(group), more] if group else [plain]
    groups = [part for part in parts if isinstance(part, int)]
    if max(groups, default=0) > regex.n_groups or re.search(r"(?<!\\)\$(?!\d)", replacement):
        raise SqlError(f"{shown(replacement)} names a group that {shown(pattern)} lacks")
    has_choices = re.search(r"\||[*?}]\?", pattern)
    if re.fullmatch(r"(?s)(?:[^\\]|\\.)*\\", replacement) or (has_choices and _may_be_empty(regex)):
        raise _unknown(pattern)

    def spelled(group: str) -> str:
        return "".join(group % p if isinstance(p, int) else p.replace("\\", r"\\") for p in parts)

    def by_arrow(some: pa.Array, for_arrow: str) -> pa.Array:
        return pc.replace_substring_regex(some, for_arrow, spelled(r"\%d"))

    def by_groups(some: pa.Array, for_arrow: str) -> pa.Array:
        found = pc.extract_regex(some, f"(?P<g0>{for_arrow})").flatten()
        pieces = (found[part] if isinstance(part, int) else part for part in parts)
        return pc.coalesce(pc.binary_join_element_wise(*pieces, ""), some)

    template, way = spelled(r"\g<%d>"), by_arrow if max(groups, default=0) < 10 else None
    if way is None and pattern[0] + pattern[-1] == "^$":  # RE2 refers to nine groups at most
        way = by_groups
    way = None if _may_be_empty(regex) else way
    return regex.apply(text, TEXT, way, lambda compiled, one: compiled.sub(template, one))


@typed("split", TEXT, TEXT, gives=pa.list_(TEXT))
def _split(text: pa.Array, pattern: str) -> pa.Array:
    if re.fullmatch(r"[^\\.^$|?*+()\[\]{}]+|\\\W", pattern):
        return pc.split_pattern(text, pattern.removeprefix("\\"))
    if _may_be_empty(regex := _compiled(pattern)):
        raise _unknown(pattern)
    step, kind = regex.n_groups + 1, pa.list_(TEXT)
    return regex.apply(text, kind, None, lambda compiled, one: compiled.split(one)[::step])


def _may_be_empty(regex: _Regex) -> bool:
    """Each library goes on in its own way after a match of nothing."""
    probes = (regex.for_python.finditer(probe) for probe in ("", "a 1") if regex.for_python)
    return any(not found[0] for matches in probes for found in matches)
