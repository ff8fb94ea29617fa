"""The account of a table's rows: how many were used, and why the others were not."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from sparkarm.engine.interface import Frame
from sparkarm.errors import InputError, UnparsedWarning, shown
from sparkarm.options import LayoutOptions
from sparkarm.read.tables.table import Reason, Table, unparsed
from sparkarm.sql import literal

_EXAMPLES = [f"example{at}" for at in range(7)]


class RowCounts(NamedTuple):
    n_rows: int
    dropped: dict[str, int]  # by the name of the reason
    examples: list[str]  # of what did not parse

    def __str__(self) -> str:
        parts = [f"{self.n_rows - sum(self.dropped.values()):,} used"]
        parts += [f"{n:,} {Reason[name.upper()]}" for name, n in self.dropped.items()]
        return ", ".join(parts)

    @property
    def for_manifest(self) -> dict[str, Any]:
        """Without the examples, which are lines of the input."""
        return {"n_rows": self.n_rows, "dropped": self.dropped}

    @property
    def n_unparsed(self) -> int:
        return self.dropped.get("unparsed", 0)

    @property
    def unparsed(self) -> str:
        """The start of a sentence."""
        examples = "; ".join(map(shown, self.examples))
        return f"{self.n_unparsed:,} of {self.n_rows:,} rows did not parse, such as {examples}"


class _Watch(NamedTuple):
    frame: Frame
    metrics: dict[str, str]  # SQL, by name
    observed: Callable[[], Mapping[str, Any] | None]


class Tally:
    """Counts the rows while they are read for mining, so that it takes no pass of its own.

    Too many that do not parse are an error, once the counts are asked for.
    """

    def __init__(self, options: LayoutOptions) -> None:
        self._max_unparsed = options.unparsed_limit
        self._watches: list[_Watch] = []

    def watch(self, rows: Frame, table: Table, lacks: Mapping[Reason, str]) -> Frame:
        """A row counts for the reason that it was `skipped`, or else for the first that holds.

        One that is used may stand for several, as the column `n_rows` then tells.
        """
        self._table, n_rows = table, "n_rows" if "n_rows" in rows.columns else "1"
        cases = (f"if({holds}, {literal(reason)}, NULL)" for reason, holds in lacks.items())
        rows = rows.select("*", f"coalesce({', '.join(['skipped', *cases])}) AS reason")
        is_unparsed = f"coalesce(startswith(reason, {literal(unparsed(''))}), false)"
        tests = {each: f"reason = {literal(each)}" for each in Reason}
        tests[Reason.UNPARSED] = is_unparsed
        metrics = {each.name: f"count_if({test})" for each, test in tests.items()}
        # The least of each of a few buckets: a bounded set that does not depend on the order.
        for at, name in enumerate(_EXAMPLES if table.may_not_parse else ()):
            in_bucket = f"pmod(hash(reason), {len(_EXAMPLES)}) = {at}"
            metrics[name] = f"min(if({is_unparsed} AND {in_bucket}, reason, NULL))"
        return self._observe(rows, {"n_read": f"coalesce(sum({n_rows}), 0)"} | metrics).drop(
            "reason"
        )

    def watch_visits(self, visits: Frame) -> Frame:
        left_out = "coalesce(sum(if(sequence IS NULL, n_events, 0)), 0)"
        return self._observe(visits, {Reason.LONG_VISIT.name: left_out})

    def observed(self) -> RowCounts:
        """The counts of the first action on the baskets."""
        metrics: dict[str, Any] = {}
        for watch in self._watches:
            if (found := watch.observed()) is None:
                return self.counted()
            metrics |= found
        return self._account(metrics)

    def counted(self) -> RowCounts:
        """The counts from a pass of their own."""
        metrics: dict[str, Any] = {}
        for watch in self._watches:
            [values] = watch.frame.group([], *watch.metrics.values()).rows()
            metrics |= zip(watch.metrics, values, strict=True)
        return self._account(metrics)

    def _observe(self, frame: Frame, metrics: dict[str, str]) -> Frame:
        watched, observed = frame.observed(*(f"{sql} AS `{name}`" for name, sql in metrics.items()))
        self._watches.append(_Watch(frame, metrics, observed))
        return watched

    def _account(self, metrics: dict[str, Any]) -> RowCounts:
        n_read, n_unread = metrics["n_read"], self._table.count_unread(metrics["n_read"])
        dropped = {each: metrics[each.name] + n_unread * (each is Reason.WHERE) for each in Reason}
        by_name = {each.name.lower(): n for each, n in dropped.items() if n}
        examples = sorted(filter(None, map(metrics.get, _EXAMPLES)))
        examples = [example.removeprefix(unparsed("")) for example in examples]
        counts = RowCounts(n_read + n_unread, by_name, examples)
        if counts.n_unparsed / max(1, n_read - dropped[Reason.BLANK]) > self._max_unparsed:
            raise InputError(
                f"In {self._table.name}, {counts.unparsed}. That is more than `max_unparsed` "
                f"{self._max_unparsed:g} of them. Check `regex`, `time_format` and `encoding`, or "
                "allow more."
            )
        return counts


def check_parsing(table: Table, options: LayoutOptions) -> None:
    """A lazy frame cannot tell later of rows that it passes over, so this reads them all now."""
    if table.may_not_parse:
        tally = Tally(options)
        tally.watch(table.read([]), table, {})
        if (counts := tally.counted()).n_unparsed:
            message = f"In {table.name}, {counts.unparsed}. They are left out."
            warnings.warn(message, UnparsedWarning, stacklevel=2)
