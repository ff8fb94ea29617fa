"""Functions of text. Positions count characters, from 1."""

import re
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import each_distinct, rewritten_in_python
from sparkarm.engine.local.sql.casts import BOOLEAN, INT, LONG, TEXT, implicit
from sparkarm.engine.local.sql.signatures import typed
from sparkarm.engine.local.sql.spelling import as_json
from sparkarm.engine.local.sql.values import SqlError, Value, as_array, function, only_where

_TO_THE_END = 2**31 - 1


def _in_case(name: str, text: pa.Array) -> pa.Array:
    """Arrow maps single characters, and so knows neither ß nor the last sigma of a word."""
    is_other = pc.invert(pc.string_is_ascii(text))
    in_ascii = pc.call_function(f"ascii_{name}", [text])
    return rewritten_in_python(in_ascii, is_other, getattr(str, name))


lower = typed("lower lcase", TEXT)(partial(_in_case, "lower"))
typed("upper ucase", TEXT)(partial(_in_case, "upper"))
typed("length len char_length character_length", TEXT)(lambda text: pc.utf8_length(text))
typed("trim", TEXT)(lambda text: pc.ascii_trim(text, " "))
typed("ltrim", TEXT)(lambda text: pc.ascii_ltrim(text, " "))
typed("rtrim", TEXT)(lambda text: pc.ascii_rtrim(text, " "))
typed("btrim", TEXT, TEXT)(lambda text, marks=" ": pc.utf8_trim(text, marks))
typed("startswith", TEXT, TEXT, gives=BOOLEAN)(lambda text, part: pc.starts_with(text, part))
typed("endswith", TEXT, TEXT, gives=BOOLEAN)(lambda text, part: pc.ends_with(text, part))
typed("contains", TEXT, TEXT, gives=BOOLEAN)(lambda text, part: pc.match_substring(text, part))
typed("left", TEXT, INT)(lambda text, n: _substring(text, 1, n))
typed("right", TEXT, INT)(lambda text, n: _substring(text, -n, n))
typed("char chr", LONG)(lambda n: each_distinct(lambda n: chr(n % 256) * (n >= 0), n, TEXT))


@typed("to_json", None)
def _json(values: pa.Array) -> pa.Array:
    if not pa.types.is_nested(values.type):
        raise SqlError("to_json takes an array or a struct")
    return only_where(values.is_valid(), as_json(values, has_null_fields=False))


@typed("hex", None)
def _hex(values: pa.Array) -> pa.Array:
    if values.type not in (TEXT, pa.binary()):
        raise SqlError("hex takes text or binary values")
    return each_distinct(lambda data: data.hex().upper(), values.cast(pa.binary()), TEXT)


@typed("ascii", TEXT)
def _first_code_point(text: pa.Array) -> pa.Array:
    return each_distinct(lambda first: ord(first or "\0"), _substring(text, 1, 1), INT)


@typed("substring substr", TEXT, INT, INT)
def _substring(text: pa.Array, position: int, length: int = _TO_THE_END) -> pa.Array:
    start = position - (position > 0)
    stop = min(start + max(length, 0), _TO_THE_END)
    return pc.utf8_slice_codeunits(text, start, _TO_THE_END if start < 0 <= stop else stop)


@typed("instr", TEXT, TEXT, gives=INT)
def _position(text: pa.Array, part: str) -> pa.Array:
    return each_distinct(lambda one: one.find(part) + 1, text, INT)


@typed("find_in_set", TEXT, TEXT, gives=INT)
def _place_among(text: pa.Array, words: str) -> pa.Array:
    places = pc.index_in(text, pa.array(words.split(","))).fill_null(-1)
    return only_where(text.is_valid(), pc.add(places, pa.scalar(1, INT)))


@typed("replace", TEXT, TEXT, TEXT)
def _replace(text: pa.Array, old: str, new: str = "") -> pa.Array:
    return pc.replace_substring(text, old, new) if old else text


@typed("translate", TEXT, TEXT, TEXT)
def _translate(text: pa.Array, old: str, new: str) -> pa.Array:
    table = {ord(mark): new[at : at + 1] for at, mark in reversed(list(enumerate(old)))}
    return each_distinct(lambda one: one.translate(table), text, TEXT)


def _pad(on_left: bool, text: pa.Array, length: int, filler: str = " ") -> pa.Array:
    if len(filler) != 1:
        raise SqlError("text is padded with one character")
    pad = pc.utf8_lpad if on_left else pc.utf8_rpad
    return _substring(pad(text, max(length, 0), filler), 1, length)


typed("lpad", TEXT, INT, TEXT)(partial(_pad, True))
typed("rpad", TEXT, INT, TEXT)(partial(_pad, False))


@typed("split_part", TEXT, TEXT, INT)
def _part(text: pa.Array, separator: str, number: int) -> pa.Array:
    if not (separator and number):
        raise SqlError("split_part needs a separator, and counts from 1")
    at = number - (number > 0)
    return each_distinct(lambda one: "".join(one.split(separator)[at : at + 1 or None]), text, TEXT)


@typed("substring_index", TEXT, TEXT, INT)
def _up_to(text: pa.Array, separator: str, n: int) -> pa.Array:
    if len(separator) != 1:
        raise SqlError("substring_index takes a separator of one character")
    parts = slice(n, None) if n < 0 else slice(n)
    return each_distinct(lambda one: separator.join(one.split(separator)[parts]), text, TEXT)


@typed("like", TEXT, TEXT, gives=BOOLEAN)
def _like(text: pa.Array, pattern: str) -> pa.Array:
    parts = re.findall(r"(?s)\\[%_\\]|.", pattern)
    if "\\" in parts:
        raise SqlError("in LIKE, a backslash stands only before %, _ or itself")
    regex = ({"%": ".*", "_": "."}.get(part, rf"\x{{{ord(part[-1]):x}}}") for part in parts)
    return pc.match_substring_regex(text, f"(?s)^{''.join(regex)}$")


typed("ilike", TEXT, TEXT, gives=BOOLEAN)(lambda text, pattern: _like(lower(text), pattern.lower()))


@function("concat_ws")
def _joined_by(separator: Value, *values: Value) -> Value:
    parts = [implicit(value, TEXT) for value in (*values, separator)]
    n_rows = max(len(each) for each in parts if not isinstance(each, pa.Scalar))
    # Arrow leaves out a row in which all are null, so each gets a first part that is cut off again.
    text = pc.binary_join_element_wise(
        as_array(pa.scalar(""), n_rows), *parts, null_handling="skip"
    )
    if not isinstance(separator := parts[-1], pa.Scalar):
        raise SqlError("concat_ws takes a constant separator")
    return _substring(text, len(separator.as_py() or "") + 1)
