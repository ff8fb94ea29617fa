"""Logs as tables: access logs, and any lines that a regular expression describes."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import Mask, as_mask, offsets_of
from sparkarm.engine.types import INT, LONG, TIMESTAMP
from sparkarm.errors import OptionError, shown
from sparkarm.kernels.sequences.access_log import TEXTS, parse_requests
from sparkarm.read.tables.table import Columns, Field, Reason, unparsed
from sparkarm.read.tables.text_table import Rows
from sparkarm.read.text.parts import Part, lines_in
from sparkarm.read.values.strings import PADDING

_ACCESS_LINE = re.compile(r' \[\d\d/\w{3}/\d{4}:[\d:]{8} [-+]\d{4}\] "(?:[^"]|-")')
_EXAMPLES_IN_A_CHUNK = 10
# An escape, a class of characters, or the opening of a group that captures.
_REGEX_PART = re.compile(
    r"(?s)\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|(?P<named>\(\?<(?=\w))|(?P<unnamed>\((?!\?))"
)


class _Log(ABC):
    def parse(self, part: Part, positions: Sequence[int]) -> Iterator[Rows]:
        for lines in map(lines_in, part.chunks):
            is_parsed, columns = self._parse_lines(lines, positions)
            others = pc.utf8_trim(pc.filter(lines, ~is_parsed), PADDING)
            faulty = pc.filter(others, pc.not_equal(others, ""))
            n_skipped: Counter[str] = Counter({Reason.BLANK: len(others) - len(faulty)})
            n_skipped.update(map(unparsed, faulty[:_EXAMPLES_IN_A_CHUNK].to_pylist()))
            if rest := faulty[_EXAMPLES_IN_A_CHUNK:]:
                n_skipped[unparsed(rest[0].as_py())] += len(rest)
            yield Rows(int(is_parsed.sum()), columns, n_skipped)

    @abstractmethod
    def _parse_lines(self, lines: pa.Array, positions: Sequence[int]) -> tuple[Mask, Columns]:
        """Which lines parse, and the columns of those."""


class AccessLog(_Log):
    fields = (
        Field("client"),
        Field("time", TIMESTAMP),
        *map(Field, ("method", "path", "query")),
        Field("status", INT, is_category=True),
        Field("bytes", LONG),
        *map(Field, ("referrer", "agent")),
    )

    def _parse_lines(self, lines: pa.Array, positions: Sequence[int]) -> tuple[Mask, Columns]:
        bounds, data = offsets_of(lines), lines.buffers()[2]
        requests, times = parse_requests(np.frombuffer(data, np.uint8), bounds)
        parsed = np.flatnonzero(requests.is_parsed)
        numbers = {"time": times, "status": requests.status, "bytes": requests.n_bytes}

        def column(name: str) -> pa.Array:
            if name in numbers:
                values = pa.array(numbers[name]).take(parsed)
                return values.cast(pa.timestamp("us", "UTC")) if name == "time" else values
            # With the spans as offsets, every other string is a field, and the rest lies between.
            spans = np.append(requests.spans[TEXTS.index(name)], bounds[-1:])
            pieces = pa.StringArray.from_buffers(len(spans) - 1, pa.py_buffer(spans), data)
            return pieces.take(2 * parsed)

        return requests.is_parsed, {at: column(self.fields[at].name) for at in positions}


class RegexLog(_Log):
    """Arrow's RE2 takes time in proportion to a line's length, whatever the expression."""

    def __init__(self, regex: str) -> None:
        self._regex = _REGEX_PART.sub(_for_arrow, regex)
        try:
            groups = pc.extract_regex(pa.array([""]), self._regex).type
        except pa.ArrowInvalid as error:
            raise OptionError(
                f"`regex` {shown(regex)} cannot be used: {error}. It takes the syntax of RE2, "
                "which neither looks around nor refers back."
            ) from None
        self.fields = [Field(group.name) for group in groups]
        if not self.fields:
            raise OptionError(r"`regex` needs a named group for each column, as (?P<time>\S+).")

    def _parse_lines(self, lines: pa.Array, positions: Sequence[int]) -> tuple[Mask, Columns]:
        groups = pc.extract_regex(lines, self._regex)
        is_parsed = as_mask(groups.is_valid()) & as_mask(pc.not_equal(lines, ""))
        return is_parsed, {at: pc.filter(groups.field(at), is_parsed) for at in positions}


def _for_arrow(part: re.Match[str]) -> str:
    """It knows only Python's spelling of a name, and no group that captures without one."""
    return "(?P<" if part["named"] else "(?:" if part["unnamed"] else part[0]


def shows_access_log(lines: list[str]) -> bool:
    return any(map(_ACCESS_LINE.search, lines))
