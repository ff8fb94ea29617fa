"""Rows that add up the rows above them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import Mask, as_mask
from sparkarm.read.tables.table import Reason
from sparkarm.read.text.chunk import Chunk
from sparkarm.read.values import numbers
from sparkarm.read.values.strings import are_empty, is_one_of, may_hold

_TOTAL_WORDS = pa.array(
    spelled + colon
    for word in ("total", "totals", "grand total", "subtotal", "sum")
    for spelled in (word, word.upper(), word.title(), word.capitalize())
    for colon in ("", ":")
)
_LABEL = r"(?i)^(?:grand |sub)?(?:totals?|sum)\b"
_WORD_AND_NUMBERS = r"^.*\n\PL*\d\PL*$"
_ONLY_NUMBERS = r"^\PL*\d\PL*$"
_MOST_COLUMNS = 12
_TELLING_ADDENDS = 20


class Totals(NamedTuple):
    skips: bool | None
    key: list[int] | None  # None for lines of baskets, which have no columns to add up
    has_numbers_first: bool = False  # so that no word in the first column is data
    reason: str = Reason.TOTALS

    def find(self, chunk: Chunk) -> Mask:
        if self.skips is False or not len(chunk):
            return chunk.none()
        found = chunk.matching(is_one_of(chunk.first, _TOTAL_WORDS), _WORD_AND_NUMBERS)
        if self.has_numbers_first and may_hold(chunk.first, "tTuU"):
            found |= as_mask(pc.match_substring_regex(chunk.first, _LABEL))
        sure = chunk.none()
        if self.key is not None:
            unlabelled = chunk.matching(are_empty(chunk.first), _ONLY_NUMBERS)
            found |= _adding_up(chunk, unlabelled, found)
            if not found[-1] and _ends_in_totals(chunk, found):
                found[-1] = True
            for at in self.key if found.any() else ():  # it would belong to no basket anyway
                sure |= found & are_empty(chunk.column(at))
        return sure | chunk.settled(found & ~sure, self.skips, "skip_totals", "hold totals or data")


def _adding_up(chunk: Chunk, suspects: Mask, labelled: Mask) -> Mask:
    """Those that hold the sum since the last of them, or of all rows, if most of them do."""
    found, places = chunk.none(), np.flatnonzero(suspects)
    for at in _numeric_cells(chunk, places[0]) if len(places) else ():
        values = _numbers(chunk.column(at))
        addends = np.where(suspects | labelled, 0, values)
        sums, counts = np.cumsum(addends)[places], np.cumsum(addends != 0)[places]
        is_subtotal = _are_equal(values[places], np.diff(sums, prepend=0))
        is_sum = (is_subtotal | _are_equal(values[places], sums)) & (values[places] != 0)
        if 2 * is_sum.sum() > len(places) and (np.diff(counts, prepend=0)[is_sum] > 1).any():
            found[places[is_sum]] = True
    return found


def _ends_in_totals(chunk: Chunk, found: Mask) -> bool:
    """Whether the last row has one word at most, in any language, and otherwise sums."""
    last, columns = chunk.row(-1), _numeric_cells(chunk, -1)
    words = [cell for cell in last if cell and not numbers.is_number(cell)]
    if len(words) > 1 or (
        "" not in last and any(_is_too_small(chunk.column(at), found) for at in columns)
    ):
        return False
    are_sums = []
    for at in columns:
        values = _numbers(chunk.column(at))
        total, addends = values[-1], values[:-1][~found[:-1]]
        n_addends = np.count_nonzero(addends)
        if chunk.is_top:
            is_sum = bool(_are_equal(total, addends.sum()))
        else:  # the earlier rows are not at hand
            is_sum = bool(n_addends >= _TELLING_ADDENDS and total >= addends.sum() > 0)
        if not (is_sum or "" in last):
            return False
        are_sums.append(is_sum and n_addends > 1)
    if "" not in last:
        return any(are_sums) and len(are_sums) > 1 and len(chunk) > 3
    gaps = (at for at, cell in enumerate(last[:_MOST_COLUMNS]) if not cell)
    return any(are_sums) and any(_is_mostly_filled(chunk.column(at)[:-1]) for at in gaps)


def _is_too_small(cells: pa.Array, found: Mask) -> bool:
    """Whether the last number is below the sum of a few others, which spares adding up all."""
    if may_hold(cells, "-.,"):
        return False
    values = _numbers(cells[-_TELLING_ADDENDS:])
    return bool(values[-1] < values[:-1][~found[-_TELLING_ADDENDS:-1]].sum())


def _numeric_cells(chunk: Chunk, row: int | np.integer) -> list[int]:
    cells = enumerate(chunk.row(row))
    return [at for at, cell in cells if cell and numbers.is_number(cell)][-_MOST_COLUMNS:]


def _is_mostly_filled(cells: pa.Array) -> bool:
    return bool(10 * as_mask(pc.not_equal(cells, "")).sum() >= 7 * len(cells))


def _numbers(cells: pa.Array) -> np.ndarray:
    """Roughly, with either decimal mark. Any other cell is 0."""
    distinct = cells.fill_null("").dictionary_encode()
    digits = pc.replace_substring_regex(distinct.dictionary, r"[^-\d.,\pL]", "")
    for mark in ".,":
        is_decimal = pc.match_substring_regex(digits, rf"[{mark}](?:\d\d?|\d{{4,}})$|^0[{mark}]")
        digits = pc.replace_substring(digits, mark, "_" if as_mask(is_decimal).any() else "")
    digits = pc.replace_substring(digits, "_", ".")
    is_number = pc.match_substring_regex(digits, r"^-?\d+(?:\.\d+)?$")
    values = pc.if_else(is_number, digits, "0").cast(pa.float64())
    return np.asarray(values.take(distinct.indices))


def _are_equal(one: np.ndarray, other: np.ndarray) -> Mask:
    return np.asarray(np.isclose(one, other, rtol=1e-9, atol=0.011))
