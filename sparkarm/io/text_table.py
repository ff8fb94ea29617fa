"""A table that is parsed from lines of text, on the executors."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from sparkarm.baskets.table import Columns, Field, Gather, Request, Table
from sparkarm.baskets.text import tidy
from sparkarm.columns import has_column
from sparkarm.errors import preview
from sparkarm.io.lines import Lines, Part, parts_of
from sparkarm.mining import tasks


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
    partitions: list[int]

    def rows(self, part: Part, positions: Sequence[int]) -> Iterator[Rows]:
        for rows in self.parser.parse(part, [at for at in positions if at < self.n_parsed]):
            values = (pa.scalar(part.partition_values[at], pa.string()) for at in self.partitions)
            constants = enumerate(
                (pa.repeat(value, rows.n_rows) for value in values), self.n_parsed
            )
            yield rows._replace(columns={**rows.columns, **dict(constants)})


class TextTable(Table):
    def __init__(self, lines: Lines, parser: Parser, usual_layout: str | None = None) -> None:
        self.name, self.usual_layout, self._lines = lines.name, usual_layout, lines
        self.may_not_parse = lines.is_log
        self.fields = parsed = parser.fields
        folders = {
            at: Field(name, is_aside=True)
            for at, name in enumerate(lines.partition_columns)
            if not has_column(name, self.names)
        }
        self.fields = [*parsed, *folders.values()]
        self._reader = _Reader(parser, len(parsed), list(folders))

    def read(self, positions: Iterable[int], gather: Gather | None = None) -> DataFrame:
        request, lines = self.request(positions, gather), self._lines
        arguments = lines.name, lines.encoding, lines.is_log, self._reader, request
        return tasks.run(lines.frame, _read, request.schema, *arguments)

    def sample(self, positions: Sequence[int]) -> list[list[str]]:
        parsed = list(self._reader.rows(self._lines.sample, positions))
        columns = (pa.concat_arrays([rows.columns[at] for rows in parsed]) for at in positions)
        return [tidy(column.cast(pa.string())).fill_null("").to_pylist() for column in columns]

    def preview(self) -> str:
        return preview(self._lines.first_lines)


def _read(
    batches: tasks.Batches,
    name: str,
    encoding: str,
    is_log: bool,
    reader: _Reader,
    request: Request,
) -> tasks.Batches:
    for part in parts_of(batches, name, encoding, is_log):
        for rows in reader.rows(part, request.inputs):
            used = request.answer(rows.columns, pa.nulls(rows.n_rows, pa.string()))
            yield used
            if n_skipped := sum(rows.n_skipped.values()):
                reasons = np.repeat(np.arange(len(rows.n_skipped)), list(rows.n_skipped.values()))
                reasons = pa.array(map(str, rows.n_skipped)).take(reasons)
                gaps = (pa.nulls(n_skipped, column.type) for column in used.columns[1:])
                yield pa.RecordBatch.from_arrays([reasons, *gaps], schema=used.schema)
