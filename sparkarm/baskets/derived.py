"""Tables with fewer rows or more columns than their source."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyspark.sql import DataFrame

from sparkarm.baskets.frame_table import FrameTable, answered, first_cells
from sparkarm.baskets.table import Field, Gather, Reason, Table
from sparkarm.baskets.text import trimmed
from sparkarm.sql import literal


class Formula(NamedTuple):
    """SQL over the columns `c0`, `c1` ... at these positions."""

    sql: str
    inputs: frozenset[int]


def filtered(table: Table, condition: Formula) -> Table:
    if isinstance(table, FrameTable) and not table.tidies:
        return table.reading_only(condition.sql)
    return _Filtered(table, condition)


class _Derived(Table):
    def __init__(self, source: Table) -> None:
        self._source = source
        self.name, self.fields, self.is_file = source.name, source.fields, source.is_file
        self.tidies, self.usual_layout = source.tidies, source.usual_layout

    def sample(self, positions: Sequence[int]) -> list[list[str]]:
        return self._source.sample(positions)

    def count_unread(self, n_read: int) -> int:
        return self._source.count_unread(n_read)


class _Filtered(_Derived):
    def __init__(self, source: Table, condition: Formula) -> None:
        super().__init__(source)
        self._condition = condition

    def read(self, positions: Iterable[int], gather: Gather | None = None) -> DataFrame:
        rows = self._source.read(self._condition.inputs.union(positions), gather)
        reason = f"coalesce(skipped, if({self._condition.sql}, NULL, {literal(Reason.WHERE)}))"
        return rows.selectExpr(f"{reason} AS skipped", *rows.columns[1:])


class Extended(_Derived):
    """A table with one more column, which is computed."""

    def __init__(self, source: Table, name: str, formula: Formula) -> None:
        super().__init__(source)
        self._at, self._formula = len(source.fields), formula
        computed = self._rows([self._at]).schema[-1].dataType
        self.fields = [*source.fields, Field(name, computed, is_aside=True)]
        if self.fields[-1].is_text:
            self._formula = formula._replace(sql=f"nullif({trimmed(formula.sql)}, '')")

    def read(self, positions: Iterable[int], gather: Gather | None = None) -> DataFrame:
        request = self.request(positions, gather)
        if self._at in (gather.positions if gather else ()):
            return answered(self._rows(request.inputs), request, self.tidies, "skipped")
        rows = self._rows(request.fields, gather)
        return rows.selectExpr(*request.schema.names)

    def sample(self, positions: Sequence[int]) -> list[list[str]]:
        if self._at not in positions:
            return super().sample(positions)
        return first_cells(self._rows(positions).where("skipped IS NULL"), positions)

    def _rows(self, positions: Iterable[int], gather: Gather | None = None) -> DataFrame:
        inputs = self._formula.inputs.union(positions) - {self._at}
        computed = f"if(skipped IS NULL, {self._formula.sql}, NULL) AS c{self._at}"
        return self._source.read(inputs, gather).selectExpr("*", computed)
