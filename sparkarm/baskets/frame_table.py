"""A Spark DataFrame as a table."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Self

from pyspark.sql import DataFrame
from pyspark.sql import types as T

from sparkarm.baskets.table import SAMPLE_ROWS, Field, Gather, Request, Table
from sparkarm.baskets.text import tidy_name
from sparkarm.mining import tasks


class FrameTable(Table):
    """Sending each row through Python costs as much as all the rest, so that is only done for text
    that people may have typed, which is asked for with `tidies`."""

    def __init__(
        self, frame: DataFrame, name: str, is_file: bool, tidies: bool = False, n_aside: int = 0
    ) -> None:
        self.name, self.is_file, self.tidies = name, is_file, tidies
        schema = frame.schema
        self.fields = [
            Field(field.name, field.dataType, is_aside=at >= len(schema) - n_aside)
            for at, field in enumerate(schema)
        ]
        self._all_rows = self._rows = frame.toDF(*(f"c{at}" for at in range(len(schema))))

    def read(self, positions: Iterable[int], gather: Gather | None = None) -> DataFrame:
        return answered(self._rows, self.request(positions, gather), self.tidies, "string(NULL)")

    def sample(self, positions: Sequence[int]) -> list[list[str]]:
        return first_cells(self._rows, positions)

    def reading_only(self, condition: str) -> Self:
        """The condition goes down to the source, which can then skip whole files."""
        narrowed = copy(self)
        narrowed._rows = self._rows.where(condition)
        return narrowed

    def count_unread(self, n_read: int) -> int:
        return 0 if self._rows is self._all_rows else self._all_rows.count() - n_read


def answered(rows: DataFrame, request: Request, tidies: bool, skipped: str) -> DataFrame:
    """The request, from a frame with the columns `c0`, `c1` ..."""
    fields = request.fields

    def cell(at: int) -> str:
        if at in fields and isinstance(fields[at].type, T.FloatType | T.DoubleType):
            return f"if(isnan(c{at}), NULL, c{at}) AS c{at}"  # which is how pandas stores a gap
        return f"c{at}"

    rows = rows.selectExpr(f"{skipped} AS skipped", *map(cell, request.inputs))
    if request.gather or (tidies and any(field.is_text for field in fields.values())):
        return tasks.run(rows, _answer, request.schema, request)
    return rows


def first_cells(rows: DataFrame, positions: Sequence[int]) -> list[list[str]]:
    if not positions:
        return []
    first = rows.selectExpr(*(f"string(c{at})" for at in positions)).take(SAMPLE_ROWS)
    return [[tidy_name(row[at] or "") for row in first] for at in range(len(positions))]


def _answer(batches: tasks.Batches, request: Request) -> tasks.Batches:
    inputs = request.inputs
    for batch in batches:
        skipped, *columns = batch.columns
        yield request.answer(dict(zip(inputs, columns, strict=True)), skipped)
