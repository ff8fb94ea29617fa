"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import as_mask
from sparkarm.errors import InputError, preview, shown
from sparkarm.read.tables.table import Field, Reason
from sparkarm.read.tables.text_table import Rows, TextTable
from sparkarm.read.text.lines import Lines
from sparkarm.read.text.parts import Part, lines_in
from sparkarm.read.values.cells import QUOTED, tokens, unquoted
from sparkarm.read.values.strings import tidy_name

_TOKEN = rf"""[\s,]+|%.*|({QUOTED}|[{{}}"']|[^\s,{{}}%]+)"""
_DATA = r"(?i)^\s*@data\s*(?:%.*)?$"
_NO_ROW = rf"^%|(?i)^@(?:relation|attribute)\s+[^\s,]|{_DATA}"
_MISSING = pa.array(["?"])
_CELLS_AT_ONCE = 16_000_000


class _Arff(NamedTuple):
    fields: list[Field]
    omitted: list[str | None]  # what a sparse row means by leaving an attribute out

    def parse(self, part: Part, positions: Sequence[int]) -> Iterator[Rows]:
        expected, declared, is_top = list(zip(*self, strict=True)), [], part.is_start
        for chunk in part.chunks:
            lines = pc.utf8_trim_whitespace(lines_in(chunk))
            if is_top:
                ends = np.flatnonzero(as_mask(pc.match_substring_regex(lines, _DATA)))
                n_heading, is_top = ends[0] + 1 if len(ends) else len(lines), not len(ends)
                heading, lines = lines[:n_heading], lines[n_heading:]
                declared += _declarations(heading)
                if not pc.all(
                    pc.match_substring_regex(heading, "^(?:[@%]|$)"), min_count=0
                ).as_py():
                    raise InputError(f"{part.file} has rows above a line @data, so it is not ARFF.")
            is_blank = as_mask(pc.equal(lines, ""))
            is_heading = as_mask(pc.match_substring_regex(lines, _NO_ROW))
            declared += _declarations(pc.filter(lines, is_heading))
            lines = pc.filter(lines, ~(is_blank | is_heading))
            # Joined files declare them again, and a part of a file may begin among them.
            repeated = expected * (len(declared) // len(expected) + 1)
            is_cut = part.is_start and (not declared or len(declared) % len(expected))
            if len(lines) and (is_cut or declared != repeated[len(repeated) - len(declared) :]):
                raise InputError(f"The attributes of {part.file} differ from the first ones read.")
            n_skipped = {
                str(Reason.BLANK): int(is_blank.sum()),
                Reason.TITLE: int(is_heading.sum()),
            }
            step = max(1, _CELLS_AT_ONCE // len(self.fields))
            for start in range(0, max(1, len(lines)), step):
                some = lines[start : start + step]
                yield Rows(len(some), self._columns(some, positions, part.file), n_skipped)
                n_skipped = {}

    def _columns(self, lines: pa.Array, positions: Sequence[int], file: str) -> dict[int, pa.Array]:
        found, owners = tokens(lines, _TOKEN)
        lengths = np.bincount(owners, minlength=len(lines))
        places = np.arange(len(found)) - (np.cumsum(lengths) - lengths)[owners]
        is_sparse = as_mask(pc.starts_with(lines, "{"))
        # A sparse row is a brace, pairs of an index and a value, and a brace.
        is_end = is_sparse[owners] & ((places == 0) | (places == lengths[owners] - 1))
        is_index = is_sparse[owners] & (places % 2 == 1) & ~is_end
        is_value = ~(is_end | is_index)

        width, indices = len(self.fields), pc.filter(found, is_index)
        is_mark = as_mask(pc.is_in(found, pa.array(list("{}\"'"))))
        is_index_ok = as_mask(pc.match_substring_regex(indices, r"^\d{1,9}$"))
        is_wrong = np.where(is_sparse, lengths % 2 == 1, lengths != width)
        is_wrong[owners[is_mark != is_end]] = True
        is_wrong[owners[is_index][~is_index_ok]] = True
        if not is_wrong.any():
            places[np.flatnonzero(is_index) + 1] = indices.cast(pa.int64()).to_numpy()
            is_wrong[owners[is_value & (places >= width)]] = True
        if is_wrong.any():
            raise InputError(
                f"The row {shown(lines[is_wrong.argmax()])} does not fit the {width} attributes of "
                f"{file}. A value with spaces needs quotes, and a row cannot have a weight."
            )

        values = pa.concat_arrays([pa.array(self.omitted, pa.string()), unquoted(found, _MISSING)])
        picks = np.repeat(np.arange(width, dtype=np.int32)[:, None], len(lines), axis=1)
        picks[places[is_value], owners[is_value]] = width + np.flatnonzero(is_value)
        return {at: values.take(picks[at]) for at in positions}


def arff_table(lines: Lines) -> TextTable:
    while not any(re.match(_DATA, line) for line in lines.first_lines):
        if not lines.take_more():
            raise InputError(
                f"{lines.name} has no line @data in its first {len(lines.first_lines):,} lines, so "
                f"it is not ARFF. {preview(lines.first_lines)}"
            )
    heading = takewhile(lambda line: not re.match(_DATA, line), lines.first_lines)
    declared = _declarations(pa.array(heading, pa.string()))
    if not declared:
        raise InputError(f"{lines.name} declares no @attribute.")
    fields, omitted = zip(*declared, strict=True)
    return TextTable(lines, _Arff(list(fields), list(omitted)), usual_layout="attributes")


def _declarations(lines: pa.Array) -> list[tuple[Field, str | None]]:
    lines = pc.filter(lines, pc.match_substring_regex(lines, r"(?i)^\s*@attribute\s"))
    found, owners = tokens(lines, _TOKEN)
    words = np.array(unquoted(found, pa.array([], pa.string())).to_pylist(), object)
    by_line = np.split(words, np.flatnonzero(np.diff(owners)) + 1) if len(words) else []
    return [_declaration(*line[1:]) for line in by_line]


def _declaration(
    name: str = "", kind: str = "", first: str = "", *_: str
) -> tuple[Field, str | None]:
    if kind == "{":
        return Field(tidy_name(name), is_category=True), first
    if kind.lower() in ("numeric", "real", "integer"):
        return Field(tidy_name(name)), "0"
    if kind.lower() in ("string", "date"):
        return Field(tidy_name(name), is_category=True), None
    raise InputError(
        f"The attribute {shown(name)} has the type {shown(kind)}, which cannot be read. "
        "A name with spaces needs quotes."
    )
