"""A user's DataFrame as a table."""

from typing import Any

from sparkarm.engine.choice import frame_of, is_spark_frame, moved
from sparkarm.engine.containers import unwrap
from sparkarm.engine.interface import Engine
from sparkarm.engine.local.engine import LocalEngine
from sparkarm.errors import InputError
from sparkarm.read.tables.frame_table import FrameTable
from sparkarm.read.tables.table import Table


def table_of(frame: Any, name: str, engine: Engine | None = None) -> Table:
    """Without an engine, on its own."""
    if held := unwrap(frame, "items"):
        names = held.table.column_names
        arrow = held.table.rename_columns([f"c{at}" for at in range(len(names))])
        rows = (engine or LocalEngine(held.container)).frame(arrow).renamed(*names)
        return FrameTable(
            rows, name, is_file=False, tidies=True, n_aside=held.n_aside, on_driver=arrow
        )
    if not is_spark_frame(frame):
        raise InputError(
            f"{name} must be a Spark, pandas, Polars or Arrow frame, not a {type(frame).__name__}. "
            "For a file or a table, use sparkarm.read_baskets()."
        )
    rows = frame_of(frame, name, allows_stream=True)
    if rows.is_stream:
        raise InputError(f"{name} is a stream, but baskets are made from all rows at once.")
    return FrameTable(moved(rows, engine or rows.engine), name, is_file=False)
