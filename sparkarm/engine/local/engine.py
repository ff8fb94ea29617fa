"""This process behind the seam."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import pairwise
from typing import Any

import pyarrow as pa

from sparkarm.engine.arrow_types import conformed, spark_like, to_arrow
from sparkarm.engine.containers import PANDAS, Container, Provenance
from sparkarm.engine.interface import Engine, File, Frame, Place, Source
from sparkarm.engine.local import spilling, threads
from sparkarm.engine.local.frame import LocalFrame, Partition, empty_batch
from sparkarm.engine.local.source import LocalSource
from sparkarm.engine.local.sql.values import SqlError
from sparkarm.engine.local.storage import USE_SPARK, LocalFile, path_of
from sparkarm.engine.types import Schema
from sparkarm.errors import OutputError

_BATCH_BYTES = 8 << 20
_KEPT_RESULT_BYTES = 64 << 20


class LocalEngine(Engine):
    name = "local"
    sql_error = SqlError
    sql_refusal = "is not valid Spark SQL, or needs `engine` spark"
    container: Container

    def __init__(self, container: Container = PANDAS) -> None:
        self.container = container

    @property
    def identity(self) -> str:
        return self.name

    @property
    def n_cores(self) -> int:
        return threads.count_cores()

    def frame(self, table: pa.Table, provenance: Provenance | None = None) -> Frame:
        schema = pa.schema((field.name, spark_like(field.type)) for field in table.schema)
        n_bytes = table.nbytes
        n_partitions = max(1, min(self.n_cores, n_bytes // spilling.SMALL_BYTES))
        step = max(1, math.floor(_BATCH_BYTES * len(table) / max(1, n_bytes)))

        def partition(start: int, end: int) -> Partition:
            return lambda: (
                pa.RecordBatch.from_arrays(
                    [*map(conformed, each.columns, schema.types)], schema=schema
                )
                for each in table[start:end].to_batches(step)
            )

        def plan(_: Any) -> list[Partition]:
            bounds = (len(table) * at // n_partitions for at in range(n_partitions + 1))
            return [partition(*pair) for pair in pairwise(bounds)]

        noted, reads = provenance.read() if provenance else ({}, None)
        notes = {at: noted.get(name, {}) for at, name in enumerate(schema.names)}
        return LocalFrame(self, empty_batch(schema), plan, (), notes, reads)

    def small_frame(self, batches: list[pa.RecordBatch], schema: Schema) -> Frame:
        fields = pa.schema({name: to_arrow(kind) for name, kind in schema.items()})
        return self.frame(pa.Table.from_batches(batches, None if batches else fields).cast(fields))

    def row(self, *expressions: str) -> Frame:
        return self.frame(pa.table({"": pa.nulls(1)})).select(*expressions)

    def cancelled_at(self, deadline: float) -> AbstractContextManager[None]:
        return threads.cancelled_at(deadline)

    def find(self, path: str, format: str | None) -> Source:
        return LocalSource(self, path, format)

    def moves_files(self, path: str) -> bool:
        return True

    def file(self, path: str) -> File:
        return LocalFile.of(path)

    def tables(self, name: str, to_write: Sequence[str] = ()) -> Place:
        raise OutputError(f"Only Spark has tables such as {name}. {USE_SPARK}")

    def has_table(self, name: str) -> bool:
        return False

    def has_files(self, folder: str) -> bool:
        return any(entry.is_file() for entry in path_of(folder).rglob("*"))

    def read_file(self, path: str) -> bytes | None:
        file = LocalFile(path_of(path))
        return file.read_bytes() if file.exists() else None

    def read_result(self, path: str, table: str, is_table: bool) -> Frame:
        """Unless it is large, it is kept, so that a model outlives the next run on its folder."""
        source = LocalSource(self, f"{path}/{table}", "parquet", path)
        rows = source.rows()
        if source.n_bytes <= _KEPT_RESULT_BYTES:
            rows.cache()
        return rows
