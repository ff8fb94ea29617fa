"""Many values in one piece of text: between separators, or as a JSON or Python list."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import as_mask, rewritten_in_python
from sparkarm.errors import InputError, shown
from sparkarm.read.values.strings import PADDING, lists_of, may_hold, members_of

SEPARATORS = ",;\t|"
SPACES = " "  # any run of white space
QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""

_END = "\x1f"  # the control character that ASCII sets aside for this
_BARE = r"""[^,"'\[\](){}]+"""
_OPENING, _CLOSING = r"^(?:frozenset\(|array\()?[\[({]", r"[\])}]\)?$"
_LIST = f"{_OPENING}(?:{QUOTED}|{_BARE}|,)*{_CLOSING}|^(?:frozen)?set\\(\\)$"
_BEGUN_LIST = rf"""{_OPENING}\s*u?["'\[{{]|^\[np\."""
_NULLS = pa.array(["null", "None", "nan", "NaN", "<NA>"])
_ESCAPE = re.compile(r"\\(?:([uxU])((?<=x)\w{2}|(?<=u)\w{4}|\w{8})|(.))", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}


def is_list(cells: pa.Array) -> pa.Array:
    """Which cells are written as lists, well or badly."""
    return pc.match_substring_regex(cells, f"{_LIST}|{_BEGUN_LIST}")


def hold_baskets(cells: Sequence[str]) -> bool:
    """Whether a good part of these cells look like several items each."""
    column = pa.array(cells, pa.string())
    several = pc.or_(is_list(column), pc.match_substring_regex(column, f"[{SEPARATORS}]"))
    return bool(cells) and 3 * int(as_mask(several).sum()) >= len(cells)


def split_cells(cells: pa.Array, separator: str) -> tuple[pa.Array, np.ndarray]:
    """The items in tidy cells, and for each the position of its cell."""
    if not may_hold(cells, '"[({'):
        return members_of(split_plain(cells, separator))
    listed = as_mask(is_list(cells))
    quoting = as_mask(pc.match_substring(cells, '"')) & ~listed
    ways = {
        _split_lists: listed,
        _split_quoting: quoting,
        split_plain: ~(listed | quoting),
    }
    items, owners = [], []
    for split, chosen in ways.items():
        members, within = members_of(split(pc.filter(cells, chosen), separator))
        items.append(members)
        owners.append(np.flatnonzero(chosen)[within])
    return pa.concat_arrays(items), np.concatenate(owners)


def split_plain(texts: pa.Array, separator: str) -> pa.ListArray:
    if separator == SPACES:
        return pc.utf8_split_whitespace(pc.utf8_trim(texts, PADDING))
    return pc.split_pattern(texts, separator)


def tokens(texts: pa.Array, pattern: str) -> tuple[pa.Array, np.ndarray]:
    """What the groups match of a pattern that covers each text, and that text's position."""
    groups = "".join(f"\\{number + 1}" for number in range(re.compile(pattern).groups))
    marked = pc.replace_substring_regex(texts, f"(?s){pattern}", groups + _END)
    found, owners = members_of(pc.split_pattern(marked, _END))
    is_filled = as_mask(pc.not_equal(found, ""))
    return pc.filter(found, is_filled), owners[is_filled]


def unquoted(values: pa.Array, nulls: pa.Array) -> pa.Array:
    """What values in single or double quotes stand for. The bare words in `nulls` become null."""
    is_quoted = pc.is_in(pc.utf8_slice_codeunits(values, 0, 1), pa.array(["'", '"']))
    inner = pc.if_else(is_quoted, pc.utf8_slice_codeunits(values, 1, -1), values)
    has_escapes = pc.and_(is_quoted, pc.match_substring(inner, "\\"))
    inner = rewritten_in_python(inner, has_escapes, _unescaped)
    return pc.if_else(pc.is_in(values, nulls), None, inner)


def _split_lists(cells: pa.Array, _separator: str) -> pa.ListArray:
    if len(broken := pc.filter(cells, pc.invert(pc.match_substring_regex(cells, _LIST)))):
        raise InputError(f"{shown(broken[0])} is not a complete, flat list of text or numbers.")
    inner = pc.replace_substring_regex(cells, rf"^(?:frozen)?set\(\)$|{_OPENING}|{_CLOSING}", "")
    # NumPy prints its arrays without commas.
    numbers = pc.match_substring_regex(inner, r"^[-\d.\s]+$")
    inner = pc.if_else(numbers, pc.replace_substring_regex(inner, r"\s+", ","), inner)
    values, owners = tokens(inner, rf"[\s,]+|u?({QUOTED})|({_BARE})")
    return lists_of(unquoted(pc.utf8_trim_whitespace(values), _NULLS), owners, len(cells))


def _split_quoting(cells: pa.Array, separator: str) -> pa.ListArray:
    between = r"\s+" if separator == SPACES else re.escape(separator)
    values, owners = tokens(cells, rf' *("(?:[^"]|"")*"|.*?) *(?:{between}|$)')
    inner = pc.replace_substring_regex(values, r'(?s)^"((?:[^"]|"")*)"$', r"\1")
    return lists_of(pc.replace_substring(inner, '""', '"'), owners, len(cells))


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[2], 16)) if escape[1] else _CONTROLS.get(escape[3], escape[3])

    try:  # JSON writes a character beyond U+FFFF as two halves
        return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16")
    except ValueError:
        raise InputError(f"{shown(text)} has a backslash that stands for no character.") from None
