"""The account of a table's rows: how many were used, and why the others were not."""

from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from typing import NamedTuple

from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as F

from sparkarm.baskets.table import Reason, Table
from sparkarm.sql import literal

_PATIENCE = 10  # seconds; a platform that drops observed metrics never says so


class RowCounts(NamedTuple):
    n_rows: int
    dropped: dict[str, int]  # by the name of the reason

    def __str__(self) -> str:
        parts = [f"{self.n_rows - sum(self.dropped.values()):,} used"]
        parts += [f"{n:,} {Reason[name.upper()]}" for name, n in self.dropped.items()]
        return ", ".join(parts)


class Tally:
    """Counts the rows while they are read for mining, so that it takes no pass of its own."""

    def watch(self, rows: DataFrame, table: Table, lacks: Mapping[Reason, str]) -> DataFrame:
        """A row counts for the reason that it was `skipped`, or else for the first that holds."""
        self._table, self._observation = table, Observation()
        cases = " ".join(f"WHEN {holds} THEN {literal(reason)}" for reason, holds in lacks.items())
        self._rows = rows.selectExpr("*", f"coalesce(skipped, CASE {cases} END) AS reason")
        counts = (f"count_if(reason = {literal(each)}) AS `{each.name}`" for each in Reason)
        self._metrics = list(map(F.expr, ["count(*) AS n_read", *counts]))
        return self._rows.observe(self._observation, *self._metrics).drop("reason")

    def observed(self) -> RowCounts:
        """The counts of the first action on the baskets."""
        metrics: Future[dict[str, int]] = Future()
        Thread(target=lambda: metrics.set_result(self._observation.get), daemon=True).start()
        with suppress(TimeoutError, KeyError):
            return self._account(metrics.result(_PATIENCE))
        return self.counted()

    def counted(self) -> RowCounts:
        """The counts from a pass of their own."""
        [metrics] = self._rows.agg(*self._metrics).collect()
        return self._account(metrics.asDict())

    def _account(self, metrics: dict[str, int]) -> RowCounts:
        n_unread = self._table.count_unread(metrics["n_read"])
        dropped = {each: metrics[each.name] + n_unread * (each is Reason.WHERE) for each in Reason}
        by_name = {each.name.lower(): n for each, n in dropped.items() if n}
        return RowCounts(metrics["n_read"] + n_unread, by_name)
