"""Lines that people write between the rows: remarks behind a mark, and a table's footer."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from sparkarm.engine.arrays import Mask, as_mask
from sparkarm.read.tables.table import Reason
from sparkarm.read.text.body import Body
from sparkarm.read.text.chunk import Chunk
from sparkarm.read.values.cells import SPACES
from sparkarm.read.values.strings import are_empty, may_hold

# These are for cells with line breaks between them. #tea, #12 and #2 pencil may be items.
_ANY = r"^\s*(?:[#%]|//)"
_MARKED = r"^\s*(?:#+|%+|//+)(?:\s|$|[-=*!#%]{2})|^\s*%[A-Za-z]"
_REMARK = rf"{_MARKED}|{_ANY}\pL[^\n]* "
_NO_ITEM = rf"{_MARKED}|{_ANY}[^\d#][^#]*$"
_ONLY_FIRST_CELL = r"^[^\n]*\pL[^\n]*\s*$"


def is_remark(line: str) -> bool:
    """Whether it may be one, whatever the other lines are."""
    return bool(re.match(_MARKED, line))


def without_remarks(lines: Sequence[str]) -> list[str]:
    are_numbers = _are_numbers(lines)
    return [
        line for line in lines if not (re.match(_ANY, line) if are_numbers else is_remark(line))
    ]


def _are_numbers(lines: Sequence[str]) -> bool:
    """Apart from some behind a mark."""
    plain = [line for line in lines if line.strip() and not re.match(_ANY, line)]
    if not all(re.fullmatch(r"[\d\s,;|]+", line) for line in plain):
        return False
    return len(plain) > sum(bool(re.match(_ANY, line)) and not is_remark(line) for line in lines)


class LineRemarks(NamedTuple):
    """Between lines of baskets."""

    skips: bool | None
    are_numbers: bool  # all items
    words: frozenset[str] | None  # of the first lines, unless some are hashtags
    reason: str = Reason.TITLE

    @staticmethod
    def among(lines: Sequence[str], skips: bool | None) -> "LineRemarks":
        has_tags = any(re.search(r"\S.*[\s,;|]#\w", line) for line in lines if "#" in line)
        words = (word for line in lines if "#" not in line for word in line.split())
        return LineRemarks(skips, _are_numbers(lines), None if has_tags else frozenset(words))

    def find(self, chunk: Chunk) -> Mask:
        if self.skips is False or not (marked := _marked(chunk)).any():
            return chunk.none()
        if self.are_numbers:
            return _settled(chunk, marked, chunk.matching(marked, _NO_ITEM), self.skips)
        found = chunk.matching(marked, _REMARK)
        if chunk.separator == SPACES and self.words:
            for at in np.flatnonzero(marked & (chunk.widths > 2)):
                found[at] |= self.words.isdisjoint(chunk.row(at))
        return _settled(chunk, found, chunk.none(), self.skips)


class TableRemarks:
    """Between the rows of a table, and below it."""

    reason = Reason.TITLE

    def __init__(self, body: Body, width: int, skips: bool | None) -> None:
        firsts = list(body.columns[0].elements()) if body.columns else []
        are_keys = 2 * sum(map(is_remark, firsts)) > len(firsts)  # such as "# 1001"
        self._body, self._width = body, width
        self._skips = False if are_keys and skips is None else skips
        self._prose = None  # what no cell in the first column has
        if len(firsts) > 1 and not any(" " in cell for cell in firsts):
            self._prose = r"^\D*$|\S +\S" if 0 in body.numeric else r"\S +\S.*(?:[\d:]| \S)|: "

    def find(self, chunk: Chunk) -> Mask:
        if self._skips is False:
            return chunk.none()
        marked = _marked(chunk)
        found = chunk.matching(marked, _REMARK)
        for at in np.flatnonzero(found & (chunk.widths == self._width)):
            found[at] = not self._body.has_figure(chunk.row(at))
        if self._prose:
            is_alone = chunk.matching(are_empty(chunk.column(1)), _ONLY_FIRST_CELL)
            firsts = pc.filter(chunk.first, is_alone)
            found[is_alone] |= as_mask(pc.match_substring_regex(firsts, self._prose))
        sure = chunk.matching(marked & (chunk.widths != self._width), _NO_ITEM)
        return _settled(chunk, found, sure, self._skips)


def _marked(chunk: Chunk) -> Mask:
    if not may_hold(chunk.first, "#%/"):
        return chunk.none()
    return as_mask(pc.match_substring_regex(chunk.first, _ANY))


def _settled(chunk: Chunk, found: Mask, sure: Mask, skips: bool | None) -> Mask:
    return sure | chunk.settled(found & ~sure, skips, "skip_remarks", "be a remark or data")
