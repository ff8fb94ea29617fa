"""A table that is parsed from lines of text, on the executors."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pyarrow as pa

from sparkarm.columns import has_column
from sparkarm.engine.interface import Batches, Frame
from sparkarm.engine.partitions import partition_values
from sparkarm.engine.types import LONG, STRING, array_of
from sparkarm.errors import preview
from sparkarm.read.tables.gaps import Gaps
from sparkarm.read.tables.runs import merged_runs
from sparkarm.read.tables.table import Columns, Field, Gather, Request, Table
from sparkarm.read.text.lines import Lines
from sparkarm.read.text.parts import Decoding, Part
from sparkarm.read.values.strings import tidy


class Rows(NamedTuple):
    n_rows: int
    columns: Columns
    n_skipped: Mapping[str, int]  # rows besides these, by their reason


class Parser(Protocol):
    @property
    def fields(self) -> Sequence[Field]: ...

    def parse(self, part: Part, positions: Sequence[int]) -> Iterator[Rows]: ...


class _Reader(NamedTuple):
    """A parser, and after its columns those in the names of folders such as `day=1`."""

    parser: Parser
    n_parsed: int
    partitions: list[str]
    gaps: Gaps | None = None

    def rows(self, part: Part, positions: Sequence[int]) -> Iterator[Rows]:
        folders = partition_values(part.uri)
        values = [pa.scalar(folders.get(name.lower()), pa.string()) for name in self.partitions]
        wanted = {*positions, *(self.gaps.inputs if self.gaps else ())}
        settle = self.gaps.settler(part.file) if self.gaps else dict
        for rows in self.parser.parse(part, sorted(at for at in wanted if at < self.n_parsed)):
            constants = enumerate((pa.repeat(each, rows.n_rows) for each in values), self.n_parsed)
            yield rows._replace(columns=settle({**rows.columns, **dict(constants)}))


class TextTable(Table):
    def __init__(
        self,
        lines: Lines,
        parser: Parser,
        usual_layout: str | None = None,
        has_header: bool = False,
    ) -> None:
        self.engine, self.has_header = lines.frame.engine, has_header
        self.name, self.usual_layout, self._lines = lines.name, usual_layout, lines
        self.may_not_parse = lines.decoding.is_log
        self.fields = parsed = parser.fields
        folders = [name for name in lines.partition_columns if not has_column(name, self.names)]
        self.fields = [*parsed, *(Field(name, is_aside=True) for name in folders)]
        self._reader = _Reader(parser, len(parsed), folders)

    def read(self, positions: Iterable[int], gather: Gather | None = None) -> Frame:
        request, lines = self.request(positions, gather), self._lines
        return lines.frame.run(_read, request.schema, lines.decoding, self._reader, request)

    def read_runs(self, carried: Iterable[int], item: int) -> Frame | None:
        request, lines = self.request({*carried, item}, None), self._lines
        if not all(field.is_text for field in request.fields.values()):
            return None
        names = [f"c{at}" for at in carried]
        schema = dict.fromkeys(["skipped", *names], STRING) | {
            "items": array_of(STRING),
            "n_rows": LONG,
        }
        merge = partial(merged_runs, carried=names, item=f"c{item}")
        return lines.frame.run(_read_runs, schema, merge, lines.decoding, self._reader, request)

    def sample(self, positions: Sequence[int]) -> list[list[str]]:
        parsed = list(self._reader.rows(self._lines.sample, positions))
        columns = (pa.concat_arrays([rows.columns[at] for rows in parsed]) for at in positions)
        return [tidy(column.cast(pa.string())).fill_null("").to_pylist() for column in columns]

    def with_gaps(self, gaps: Gaps) -> Self:
        if gaps.filled:
            self._lines.keep_files_whole()
        table = copy(self)
        table._reader = self._reader._replace(gaps=gaps)
        return table

    def check_short_files(self) -> None:
        if not self.may_not_parse:
            for part in self._lines.short_files():
                deque(self._reader.rows(part, []), maxlen=0)

    def preview(self) -> str:
        return preview(self._lines.first_lines)


def _read_runs(
    batches: Batches, merge: Callable[[pa.RecordBatch], pa.RecordBatch], *arguments: Any
) -> Batches:
    return map(merge, filter(len, _read(batches, *arguments)))


def _read(batches: Batches, decoding: Decoding, reader: _Reader, request: Request) -> Batches:
    for part in decoding.parts_of(batches):
        for rows in reader.rows(part, request.inputs):
            used = request.answer(rows.columns, pa.nulls(rows.n_rows, pa.string()))
            yield used
            if n_skipped := sum(rows.n_skipped.values()):
                reasons = np.repeat(np.arange(len(rows.n_skipped)), list(rows.n_skipped.values()))
                reasons = pa.array(map(str, rows.n_skipped)).take(reasons)
                gaps = (pa.nulls(n_skipped, column.type) for column in used.columns[1:])
                yield pa.RecordBatch.from_arrays([reasons, *gaps], schema=used.schema)
