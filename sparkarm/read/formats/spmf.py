"""The text of the SPMF library: numbers between spaces, with remarks and perhaps item names."""

import re
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import as_mask
from sparkarm.engine.types import STRING, array_of
from sparkarm.errors import InputError, shown
from sparkarm.read.tables.table import Field, Reason
from sparkarm.read.tables.text_table import Rows, TextTable
from sparkarm.read.text.lines import Lines
from sparkarm.read.text.parts import Part, lines_in
from sparkarm.read.values.cells import SPACES, split_plain
from sparkarm.read.values.strings import lists_of, members_of

_REMARK = r"^\s*[@#%]"
# In a sequence, -1 ends a step and -2 the whole; <3> is a time. Utilities stand in brackets, and
# at the end of a line.
_ITEMS_END = r"(?:\s[A-Za-z]*Utility)?:.*|\s[#%].*"
_NO_ITEM, _END_OF_STEP = rf"{_ITEMS_END}|<\d+>|\[[-\d.]+\]|\([-\d.]+\)", r"(?:^|\s)-1\b"
_END = r"(?:^|\s)-2\s*$"
_NOT_SPMF = r"(?:^|\s)-2\b|[,;|\[\](){}]"
_WITH_UTILITIES = re.compile(r"[\d\s]+(?::[^:]+){2,3}|(?:\d+\[[-\d.]+\]\s*)+")
_ITEM_NAME = r"^@ITEM=(?P<code>\d+)=(?P<name>.*)"


class _Baskets:
    fields = (Field("items", array_of(STRING)),)

    def parse(self, part: Part, positions: Sequence[int]) -> Iterator[Rows]:
        for lines in map(lines_in, part.chunks):
            is_remark = as_mask(pc.match_substring_regex(lines, _REMARK))
            is_blank = as_mask(pc.equal(pc.utf8_trim_whitespace(lines), ""))
            lines = pc.filter(lines, ~(is_remark | is_blank))
            rows = pc.replace_substring_regex(lines, _NO_ITEM, "")
            rows = pc.replace_substring_regex(rows, _END, "")
            if (is_odd := as_mask(pc.match_substring_regex(rows, _NOT_SPMF))).any():
                raise InputError(
                    f"{part.file} is read as SPMF, with items between spaces and one sequence at "
                    f"most on a line, but has {shown(lines[is_odd.argmax()])}. Mend it, or name "
                    "the `format` that the input has."
                )
            n_skipped = {str(Reason.TITLE): int(is_remark.sum()), Reason.BLANK: int(is_blank.sum())}
            yield Rows(len(rows), {0: self._split(rows)}, n_skipped)

    def _split(self, rows: pa.Array) -> pa.ListArray:
        return split_plain(pc.replace_substring_regex(rows, _END_OF_STEP, ""), SPACES)


class _Sequences(_Baskets):
    fields = (Field("sequence", array_of(array_of(STRING))),)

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
    rows = [re.sub(_NO_ITEM, "", line).strip() for line in body]
    if rows and all(re.fullmatch(r"(?:[^,;|]* -1 +)?-2", row) for row in rows):
        return True
    return all(re.fullmatch(r"[-\d\s.]*", row) for row in rows) and (
        any(re.match("@[A-Z]" if rows else _ITEM_NAME, line) for line in lines)
        or (bool(rows) and all(row.endswith((" -1", " -2")) or row == "-2" for row in rows))
        or (any(" " in row for row in rows) and all(map(_WITH_UTILITIES.fullmatch, body)))
    )


def spmf_tables(lines: Lines, are_sequences: bool) -> tuple[TextTable, TextTable | None]:
    """The baskets or sequences, and the names of their items if the file has any."""
    has_names = any(re.match(_ITEM_NAME, line) for line in lines.first_lines)
    parser = _Sequences() if are_sequences else _Baskets()
    return TextTable(lines, parser), TextTable(lines, _Names()) if has_names else None
