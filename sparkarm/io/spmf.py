"""The text of the SPMF library: numbers between spaces, with remarks and perhaps item names."""

import re
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types as T

from sparkarm.baskets.cells import SPACES, split_plain
from sparkarm.baskets.table import Field, Reason
from sparkarm.baskets.text import as_mask, lists_of, members_of
from sparkarm.io.lines import Lines, Part, lines_in
from sparkarm.io.text_table import Rows, TextTable

_REMARK = r"^\s*[@#%]"
# Utilities follow a colon. In a sequence, -1 ends a step and -2 the whole; <3> is a time.
_NO_ITEM, _END_OF_STEP = r":.*|-2\b|<\d+>", r"-1\b"
_ITEM_NAME = r"^@ITEM=(?P<code>\d+)=(?P<name>.*)"


class _Baskets:
    fields = (Field("items", T.ArrayType(T.StringType())),)

    def parse(self, part: Part, positions: Sequence[int]) -> Iterator[Rows]:
        for lines in map(lines_in, part.chunks):
            is_remark = as_mask(pc.match_substring_regex(lines, _REMARK))
            is_blank = as_mask(pc.equal(pc.utf8_trim_whitespace(lines), ""))
            rows = pc.replace_substring_regex(
                pc.filter(lines, ~(is_remark | is_blank)), _NO_ITEM, ""
            )
            n_skipped = {str(Reason.TITLE): is_remark.sum(), Reason.BLANK: is_blank.sum()}
            yield Rows(len(rows), {0: self._split(rows)}, n_skipped)

    def _split(self, rows: pa.Array) -> pa.ListArray:
        return split_plain(pc.replace_substring_regex(rows, _END_OF_STEP, ""), SPACES)


class _Sequences(_Baskets):
    fields = (Field("sequence", T.ArrayType(T.ArrayType(T.StringType()))),)

    def _split(self, rows: pa.Array) -> pa.ListArray:
        steps, owners = members_of(pc.split_pattern_regex(rows, _END_OF_STEP))
        is_filled = as_mask(pc.not_equal(pc.utf8_trim_whitespace(steps), ""))
        items = split_plain(pc.filter(steps, is_filled), SPACES)
        return lists_of(items, owners[is_filled], len(rows))


class _Names:
    fields = (Field("code"), Field("name"))

    def parse(self, part: Part, positions: Sequence[int]) -> Iterator[Rows]:
        for lines in map(lines_in, part.chunks):
            pairs = pc.extract_regex(lines, _ITEM_NAME).drop_null()
            yield Rows(len(pairs), dict(enumerate(pairs.flatten())), {})


def is_spmf(lines: list[str]) -> bool:
    """Plain lines of numbers are SPMF too, but need nothing of this."""
    body = [line.strip() for line in lines if line.strip() and not re.match(_REMARK, line)]
    if not body:
        return any(re.match(_ITEM_NAME, line) for line in lines)
    return all(re.fullmatch(r"[-\d\s:.<>]+", line) for line in body) and (
        any(re.match(_REMARK, line) for line in lines)
        or all(line.endswith((" -1", " -2")) or line == "-2" for line in body)
        or all(re.fullmatch(r"[\d\s]+:[^:]+:[^:]+", line) for line in body)
    )


def spmf_tables(lines: Lines, are_sequences: bool) -> tuple[TextTable, TextTable | None]:
    """The baskets or sequences, and the names of their items if the file has any."""
    has_names = any(re.match(_ITEM_NAME, line) for line in lines.first_lines)
    parser = _Sequences() if are_sequences else _Baskets()
    return TextTable(lines, parser), TextTable(lines, _Names()) if has_names else None
