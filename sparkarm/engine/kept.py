"""What was computed once and is listed from, and how rows get from this process to Spark."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import pyarrow as pa

from sparkarm.engine.interface import Batches, Engine, Frame, Task
from sparkarm.engine.local.engine import LocalEngine
from sparkarm.engine.serialize import serialized
from sparkarm.engine.types import Schema

# Java takes in so many rows sooner than a Python task would start to list them.
HANDED_ROWS = 5_000
_HANDED_BYTES = 16 << 20


class Kept:
    """Serialized blocks for an engine: in its cache, or in this process, which needs none."""

    def __init__(self, cached: Frame, engine: Engine | None = None) -> None:
        """`cached` has the column `block`."""
        self._cached, self.engine = cached, engine or cached.engine

    @staticmethod
    def of(cells: Iterable[pa.Array], engine: Engine) -> "Kept":
        """With a row even if there is no block, so that a task runs."""
        table = pa.table({"block": pa.concat_arrays([*cells, serialized(None)])})
        return Kept((LocalEngine() if engine.is_lazy else engine).frame(table), engine)

    @property
    def in_process(self) -> Frame | None:
        return None if self._cached.engine.is_lazy else self._cached.select("block")

    @cached_property
    def blocks(self) -> Frame:
        """On the engine."""
        return handed_over(self._cached.select("block"), self.engine)

    def listed(self, most_rows: int, task: Task, schema: Schema, *arguments: Any) -> Frame:
        """As `blocks.run`, for a task that yields at most so many rows."""
        if self.in_process and most_rows <= HANDED_ROWS:
            rows = self.in_process.run(task, schema, *arguments)
            if few := handed_over_if_few(rows, schema, self.engine):
                return few
        return self.blocks.run(task, schema, *arguments)

    def release(self) -> None:
        self._cached.release()


def handed_over(blocks: Frame, engine: Engine) -> Frame:
    """Blocks of this process become part of Spark's plan. Others stay as they are."""
    if blocks.engine.is_lazy or not engine.is_lazy:
        return blocks
    return engine.small_frame(blocks.collect().to_batches(), blocks.types)


def handed_over_if_few(rows: Frame, schema: Schema, engine: Engine) -> Frame | None:
    if not engine.is_lazy:
        return rows
    try:
        return engine.small_frame(rows.run(_while_few, schema, []).collect().to_batches(), schema)
    except _TooManyRowsError:
        return None


class _TooManyRowsError(Exception):
    pass


def _while_few(batches: Batches, of_all_threads: list[tuple[int, int]]) -> Batches:
    for batch in batches:
        of_all_threads.append((len(batch), batch.nbytes))
        n_rows, n_bytes = map(sum, zip(*list(of_all_threads), strict=True))
        if n_rows > HANDED_ROWS or n_bytes > _HANDED_BYTES:
            raise _TooManyRowsError
        yield batch
