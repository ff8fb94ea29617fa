"""A Spark session behind the seam."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import to_arrow_schema

from sparkarm.engine.interface import Engine, File, Frame, Place, Source
from sparkarm.engine.locks import Confirm, locked, on_this_machine, tag_of
from sparkarm.engine.places import literal_glob, real_address
from sparkarm.engine.spark import platform
from sparkarm.engine.spark.catalog import Tables, has_table
from sparkarm.engine.spark.frame import SparkFrame
from sparkarm.engine.spark.inputs import as_part_of_result
from sparkarm.engine.spark.listing import list_files
from sparkarm.engine.spark.source import find_source
from sparkarm.engine.spark.storage import Location, is_reachable
from sparkarm.engine.spark.types import struct_type
from sparkarm.engine.types import BINARY, Schema


class SparkEngine(Engine):
    name = "spark"
    sql_error = PySparkException
    sql_refusal = "is not valid Spark SQL"

    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark

    def adopt(self, frame: DataFrame) -> Frame:
        return SparkFrame(self, frame)

    @property
    def identity(self) -> str:
        return platform.session_id(self._spark)

    @property
    def n_cores(self) -> int:
        return platform.count_cores(self._spark)

    def frame(self, table: pa.Table) -> Frame:
        return self.adopt(platform.frame_of_arrow(self._spark, table))

    def small_frame(self, batches: list[pa.RecordBatch], schema: Schema) -> Frame:
        """Spark 4 runs no Python on it."""
        types = struct_type(schema)
        table = pa.Table.from_batches(batches) if batches else to_arrow_schema(types).empty_table()
        if platform.is_spark_4():
            return self.adopt(self._spark.createDataFrame(table, types))
        if list(schema.values()) == [BINARY]:  # each block can then go to another task
            return self.adopt(self._spark.createDataFrame([*zip(table[0].to_pylist())], types))
        return self.frame(table)

    def row(self, *expressions: str) -> Frame:
        return self.adopt(self._spark.sql(f"SELECT {', '.join(expressions)}"))

    def cancelled_at(self, deadline: float) -> AbstractContextManager[None]:
        return platform.cancelled_at(deadline, self._spark)

    def find(self, path: str, format: str | None) -> Source:
        return find_source(self, self._spark, path, format)

    def moves_files(self, path: str) -> bool:
        return is_reachable(self._spark, path)

    def file(self, path: str) -> File:
        return Location.of(self._spark, path)

    def tables(self, name: str, to_write: Sequence[str] = ()) -> Place:
        return Tables.of(self._spark, name, tuple(to_write))

    def has_table(self, name: str) -> bool:
        return has_table(self._spark, name)

    def has_files(self, folder: str) -> bool:
        return bool(list_files(self._spark, literal_glob(folder), recursive=True))

    def read_file(self, path: str) -> bytes | None:
        if self.moves_files(path):
            file = self.file(path)
            return file.read_bytes() if file.exists() else None
        if not list_files(self._spark, pattern := literal_glob(path)):
            return None
        parts = self._spark.read.text(pattern, wholetext=True).take(2)
        return "".join(part.value for part in parts).encode()

    def read_result(self, path: str, table: str, is_table: bool) -> Frame:
        if is_table:
            return self.adopt(self._spark.table(f"{path}_{table}"))
        rows = self._spark.read.parquet(literal_glob(f"{path}/{table}"))
        as_part_of_result(rows, path)
        return self.adopt(rows)

    def lock_beside(self, path: str) -> AbstractContextManager[Confirm]:
        if not self.moves_files(path):  # then a lease could not be removed again
            return locked(on_this_machine(tag_of(real_address(path))))
        return super().lock_beside(path)
