"""Values as Spark writes them: in a cast to text, in JSON and in CSV."""

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import as_numpy, each_distinct, rewritten
from sparkarm.engine.arrow_types import CLOCK, INSTANT, from_arrow
from sparkarm.engine.local.sql import calendar
from sparkarm.engine.local.sql.values import SqlError, Value, lists_of, members, only_where

_PARTS_OF_A_NUMBER = r"^(?P<sign>-?)(?P<whole>\d+)\.?(?P<fraction>\d*)(?:e\+?(?P<exponent>.*))?$"


def joined(*parts: Value) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def as_text(values: pa.Array) -> pa.Array:
    kind = values.type
    if pa.types.is_floating(kind):
        return _java_numbers(values)
    if kind in (INSTANT, CLOCK):
        text = (calendar.to_clock(values) if kind == INSTANT else values).cast(pa.string())
        return pc.utf8_rtrim(pc.utf8_rtrim(text, "0"), ".")
    if pa.types.is_list(kind):
        inner, offsets = members(values)
        listed = lists_of(as_text(inner).fill_null("null"), offsets, values)
        return joined("[", pc.binary_join(listed, ", "), "]")
    if pa.types.is_binary(kind):
        try:
            return values.cast(pa.string())
        except pa.ArrowInvalid:
            return each_distinct(lambda data: data.decode(errors="replace"), values, pa.string())
    if pa.types.is_decimal(kind) and kind.scale > 6:  # Arrow would write an exponent
        return each_distinct("{:f}".format, values, pa.string())
    if pa.types.is_nested(kind) or pa.types.is_duration(kind):
        raise SqlError(f"{from_arrow(kind)} has no text")
    return values.cast(pa.string())


def as_cell(values: pa.Array) -> pa.Array:
    """In CSV and JSON, where times are in ISO 8601, to the millisecond."""
    if values.type not in (INSTANT, CLOCK):
        return as_text(values)
    shown = calendar.to_clock(values) if values.type == INSTANT else values
    text = pc.replace_substring(pc.utf8_slice_codeunits(shown.cast(pa.string()), 0, -3), " ", "T")
    if values.type == CLOCK:
        return text
    micros = pc.subtract(shown.cast(pa.int64()), values.cast(pa.int64()))
    return joined(text, each_distinct(_offset, micros, pa.string()))


def as_json(values: pa.Array, has_null_fields: bool = True) -> pa.Array:
    """Never null."""
    kind = values.type
    if pa.types.is_list(kind):
        inner, offsets = members(values)
        listed = lists_of(as_json(inner, has_null_fields), offsets, values)
        text = joined("[", pc.binary_join(listed, ","), "]")
    elif pa.types.is_struct(kind):
        pairs = []
        for member, cells in zip(kind, values.flatten(), strict=True):
            key = json.dumps(member.name, ensure_ascii=False)
            pair = joined(f",{key}:", as_json(cells, has_null_fields))
            pairs.append(pair if has_null_fields else pc.if_else(cells.is_valid(), pair, ""))
        text = joined(pc.binary_replace_slice(joined(*pairs), 0, 1, "{"), "}")
        text = only_where(values.is_valid(), text)
    elif pa.types.is_binary(kind):
        from base64 import b64encode

        text = each_distinct(lambda data: f'"{b64encode(data).decode()}"', values, pa.string())
    elif pa.types.is_floating(kind):
        is_word = pc.invert(pc.is_finite(values))
        text = rewritten(as_text(values), is_word, lambda words: joined('"', words, '"'))
    elif kind == pa.string() or pa.types.is_temporal(kind):
        text = as_cell(values)
        text = rewritten(text, pc.match_substring_regex(text, r'["\\\x00-\x1f]'), _escaped)
        text = joined('"', text, '"')
    elif pa.types.is_decimal(kind) and kind.scale > 6:  # here the small ones have an exponent
        text = each_distinct(str, values, pa.string())
    else:
        text = as_text(values)
    return text.fill_null("null")


def _escaped(text: pa.Array) -> pa.Array:
    def escape(one: str) -> str:
        escaped = json.dumps(one, ensure_ascii=False)[1:-1]
        return re.sub(r"(\\\\)|\\u(00..)", lambda at: at[1] or rf"\u{at[2].upper()}", escaped)

    return each_distinct(escape, text, pa.string())


def _offset(micros: int) -> str:
    hours, minutes = divmod(abs(micros) // (60 * calendar.SECOND), 60)
    return f"{'-' if micros < 0 else '+'}{hours:02}:{minutes:02}" if micros else "Z"


def _java_numbers(values: pa.Array) -> pa.Array:
    """The shortest digits, always with a point, and with an exponent outside 0.001 to 10**7."""
    text, numbers = values.cast(pa.string()), as_numpy(values)
    sizes, is_finite = np.abs(numbers), np.isfinite(numbers)
    is_plain = (sizes == 0) | ((sizes >= 1e-3) & (sizes < 1e7))
    is_whole = is_plain & (numbers == np.trunc(numbers))
    text = rewritten(text, pa.array(is_whole), lambda whole: joined(whole, ".0"))
    text = rewritten(text, pa.array(is_finite & ~is_plain), _with_exponent)
    words = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN", "-nan": "NaN"}
    return rewritten(
        text, pa.array(~is_finite), lambda odd: each_distinct(words.get, odd, pa.string())
    )


def _with_exponent(text: pa.Array) -> pa.Array:
    sign, whole, fraction, exponent = pc.extract_regex(text, _PARTS_OF_A_NUMBER).flatten()
    digits = pc.ascii_ltrim(joined(whole, fraction), "0")
    power = calendar.number_in(exponent, "exponent") - 1
    power += as_numpy(pc.binary_length(digits)) - as_numpy(pc.binary_length(fraction))
    digits = pc.ascii_rpad(pc.ascii_rtrim(digits, "0"), 2, "0")
    return joined(
        sign, pc.utf8_replace_slice(digits, 1, 1, "."), "E", pa.array(power).cast(pa.string())
    )
