"""Arrow arrays of text, without the differences that nobody can see."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparkarm.engine.arrays import Mask, as_mask, bytes_of, offsets_of, rewritten_in_python
from sparkarm.errors import InputError
from sparkarm.sql import literal

# What editors and exports leave around text: white space, no-break spaces and byte-order marks.
PADDING = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff"


def tidy(text: pa.Array) -> pa.Array:
    """Trimmed, with composed accents and plain spaces. Blank text becomes null."""
    if not _is_ascii(text):
        _require_utf8(text)
        text = rewritten_in_python(text, pc.invert(pc.string_is_ascii(text)), tidy_name)
    elif min(_bytes_at(text, end).min(initial=ord("!")) for end in (0, -1)) > ord(" "):
        return text
    text = pc.ascii_trim_whitespace(text)
    is_blank = pc.equal(pc.binary_length(text), 0)
    return pc.if_else(is_blank, None, text) if pc.any(is_blank).as_py() else text


def without_padding_before(text: pa.Array) -> pa.Array:
    is_plain = _bytes_at(text, 0).view(np.int8).min(initial=ord("!")) > ord(" ")
    return text if is_plain else pc.utf8_ltrim(text, PADDING)


def are_empty(text: pa.Array) -> Mask:
    """Or null."""
    is_empty: Mask = np.diff(offsets_of(text)) == 0
    return is_empty | as_mask(text.is_null()) if text.null_count else is_empty


def is_one_of(text: pa.Array, words: pa.Array) -> Mask:
    """Mostly no cell even has the first byte and the length of a word, which is quicker to see."""

    def signs(strings: pa.Array) -> NDArray[np.int32]:
        return np.diff(offsets_of(strings)) << 8 & 0xFFFF | _bytes_at(strings, 0)

    is_sign = np.zeros(1 << 16, np.bool_)
    is_sign[signs(words)] = True
    found = is_sign.take(signs(text))
    if found.any():
        found[found] = as_mask(pc.is_in(pc.filter(text, found), words))
    return found


def _bytes_at(text: pa.Array, end: int) -> NDArray[np.uint8]:
    """The first or the last byte of each string, or 0 if it is empty."""
    offsets, data = offsets_of(text), text.buffers()[2]
    if not data:
        return np.zeros(len(text), np.uint8)
    found = np.frombuffer(data, np.uint8).take(
        offsets[1:] - 1 if end else offsets[:-1], mode="clip"
    )
    found *= offsets[1:] > offsets[:-1]
    return found


def trimmed(sql: str) -> str:
    """The part of `tidy` that Spark SQL can do."""
    return f"btrim({sql}, {literal(PADDING)})"


def trimmed_column(name: str) -> str:
    """As `trimmed`, but a few comparisons spare most values the slow `btrim`."""
    starts_plain = f"{name} BETWEEN '!' AND '~'"
    ends_padded = " OR ".join(f"endswith({name}, {literal(pad)})" for pad in PADDING)
    return f"if({starts_plain} AND NOT ({ends_padded}), {name}, {trimmed(name)})"


def tidy_name(name: str) -> str:
    # Not Arrow's utf8_normalize, which does not compose in older releases.
    return unicodedata.normalize("NFC", name.strip(PADDING).replace("\u00a0", " "))


def without_nan(values: pa.Array) -> pa.Array:
    """NaN is how pandas stores a gap."""
    if not pa.types.is_floating(values.type):
        return values
    return pc.if_else(pc.is_nan(values), None, values)


def may_hold(text: pa.Array, marks: str) -> bool:
    """A quick look for any of some ASCII characters."""
    characters = bytes(bytes_of(text))
    return any(mark in characters for mark in marks.encode())


def lists_of(values: pa.Array, owners: NDArray[np.integer], n_rows: int) -> pa.ListArray:
    """The values that are not null, each in the row that owns it."""
    if values.null_count:
        values, owners = values.drop_null(), owners[as_mask(values.is_valid())]
    if (owners[1:] < owners[:-1]).any():
        values = values.take(np.argsort(owners, kind="stable"))
    offsets = np.zeros(n_rows + 1, np.int32)
    np.cumsum(np.bincount(owners, minlength=n_rows), out=offsets[1:])
    return pa.ListArray.from_arrays(offsets, values)


def members_of(lists: pa.ListArray) -> tuple[pa.Array, NDArray[np.integer]]:
    """The values of all lists, and the row that owns each."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    return lists.flatten(), np.repeat(np.arange(len(lists), dtype=np.int32), lengths)


def _is_ascii(text: pa.Array) -> bool:
    return bool(bytes_of(text).max(initial=0) < 128)


def _require_utf8(text: pa.Array) -> None:
    try:
        text.validate(full=True)
    except pa.ArrowInvalid:
        raise InputError("Some text is not valid UTF-8. Read the source in its encoding.") from None
