"""A Spark DataFrame behind the seam."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property
from threading import Thread
from typing import Any, Literal, Self

import pyarrow as pa
from pyspark.sql import Column as SparkColumn
from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from sparkarm.engine.interface import ByColumns, Engine, FileFormat, Frame, Row, Task
from sparkarm.engine.places import Inputs, literal_glob
from sparkarm.engine.spark import partitioning, platform, snapshot, workers
from sparkarm.engine.spark.inputs import inputs_of
from sparkarm.engine.spark.storage import clear_folder
from sparkarm.engine.spark.types import from_spark, struct_type, to_spark
from sparkarm.engine.types import BINARY, Column, Schema, Type
from sparkarm.sql import Name

_MOST_ROWS = 2**31 - 1  # that Spark takes as a limit
_BLOCKS_IN_A_FILE = 8  # Parquet would hold hundreds of them in memory
_PACKED = {("block", BINARY), ("payload", BINARY)}
_SECONDS_FOR_METRICS = 10  # a platform that drops observed metrics never says so


class SparkFrame(Frame):
    def __init__(self, engine: Engine, frame: DataFrame, file_order: Sequence[str] = ()) -> None:
        """`file_order` is SQL that sorts the partitions of a scan."""
        self.engine, self._frame, self._file_order = engine, frame, file_order
        self._folder: str | None = None  # in which its rows are stored

    def _with(self, frame: DataFrame) -> Self:
        return type(self)(self.engine, frame)

    @property
    def native(self) -> DataFrame:
        return self._frame

    @cached_property
    def schema(self) -> list[Column]:
        return [
            Column(field.name, from_spark(field.dataType), field.metadata)
            for field in self._frame.schema
        ]

    @property
    def is_stream(self) -> bool:
        return self._frame.isStreaming

    def select(self, *expressions: str) -> Self:
        if any(isinstance(each, Name) for each in expressions):
            return self._with(self._frame.select(*map(_column, expressions)))
        return self._with(self._frame.selectExpr(*expressions))  # with fewer calls to the JVM

    def where(self, condition: str) -> Self:
        return self._with(self._frame.where(condition))

    def group(self, keys: Sequence[str], *aggregates: str) -> Self:
        return self._with(self._frame.groupBy(*map(_column, keys)).agg(*map(F.expr, aggregates)))

    def join(self, other: Self, on: str, how: Literal["inner", "left"]) -> Self:
        return self._with(self._frame.join(other.native, on, how))

    def union(self, other: Self) -> Self:
        return self._with(self._frame.union(other.native))

    def first(self, n: int, *order: str) -> Self:
        frame = self._frame.orderBy(*map(_sort_term, order)) if order else self._frame
        return self._with(frame.limit(min(n, _MOST_ROWS)))

    def renamed(self, *names: str) -> Self:
        return self._with(self._frame.toDF(*names))

    def drop(self, *names: str) -> Self:
        return self._with(self._frame.drop(*names))

    def noted(self, column: str, notes: Mapping[str, Any]) -> Self:
        return self._with(self._frame.withMetadata(column, dict(notes)))

    def run(self, task: Task, schema: Schema, *arguments: Any) -> Self:
        rows = self._frame
        if not platform.is_spark_4() and (cell := _PACKED.intersection(self.types.items())):
            rows = workers.padded(rows, cell.pop()[0])
            task, arguments = workers.run_unpadded, (task, *arguments)
        return self._with(rows.mapInArrow(workers.shipped(task, arguments), struct_type(schema)))

    def with_column(
        self, name: str, kind: Type, function: ByColumns, inputs: Sequence[str]
    ) -> Self:
        columns = list(map(_column, inputs))
        if hasattr(F, "arrow_udf"):  # from Spark 4.1. The other columns then stay in the JVM
            computed = F.arrow_udf(workers.shipped_function(function), to_spark(kind))(*columns)
            return self._with(self._frame.withColumn(name, computed))
        names, own = self.columns, [f"c{at}" for at in range(len(self.columns))]
        given = [f"input{at}" for at in range(len(inputs))]
        rows = self._frame.select("*", *columns).toDF(*own, *given)
        schema = StructType(rows.schema.fields[: len(own)]).add("new", to_spark(kind))
        task = workers.shipped(workers.add_column, (function, len(own)))
        return self._with(rows.mapInArrow(task, schema).toDF(*names, name))

    def by_group(self, n_groups: int) -> Self:
        keys = ", ".join(map(str, partitioning.partition_keys(n_groups)))
        return self._with(self._frame.repartition(n_groups, F.expr(f"array({keys})[`group`]")))

    def sorted_by_key(self, key: Sequence[str], order: Sequence[str]) -> Self:
        terms = list(map(_sort_term, [*key, *order]))
        if not key:
            return self._with(self._frame.repartition(1).sortWithinPartitions(*terms))
        columns = list(map(_column, key))
        frame = partitioning.in_fewer_tasks(self._frame.repartition(*columns))
        # Spark sorts by the first 8 bytes where it can, and those of addresses are much alike.
        return self._with(frame.sortWithinPartitions(F.xxhash64(*columns), *terms))

    def in_source_order(self) -> Self:
        order = [*self._file_order, "monotonically_increasing_id()"]
        own = [f"c{at}" for at in range(len(self.columns))]
        places = [f"place{at}" for at in range(len(order))]
        numbered = self.select("*", *order).renamed(*own, *places)
        return numbered.sorted_by_key([], places).select(*own).renamed(*self.columns)

    def coalesce(self, n_partitions: int) -> Self:
        return self._with(self._frame.coalesce(n_partitions))

    def in_fewer_tasks(self) -> Self:
        if not partitioning.has_shuffle(self._frame):
            return self
        return self._with(partitioning.in_fewer_tasks(self._frame))

    def collect(self) -> pa.Table:
        return platform.collect_arrow(self._frame)

    def rows(self, limit: int | None = None) -> list[Row]:
        rows = self._frame.collect() if limit is None else self._frame.take(min(limit, _MOST_ROWS))
        return list(map(tuple, rows))

    def count(self) -> int:
        return self._frame.count()

    def write(self, folder: str, format: FileFormat) -> None:
        writer = self._frame.write
        match format:
            case "parquet":
                writer.parquet(folder)
            case "jsonl":
                writer.json(folder, ignoreNullFields=False)
            case "csv":
                writer.csv(folder, header=True, escape='"', lineSep="\r\n")
            case "text":
                writer.text(folder, compression="none")

    def observed(self, *aggregates: str) -> tuple[Self, Callable[[], Mapping[str, Any] | None]]:
        observation = Observation()

        def metrics() -> Mapping[str, Any] | None:
            found: Future[dict[str, Any]] = Future()
            Thread(target=lambda: found.set_result(observation.get), daemon=True).start()
            with suppress(TimeoutError):
                told = found.result(_SECONDS_FOR_METRICS)
                return told if len(told) == len(aggregates) else None
            return None

        return self._with(self._frame.observe(observation, *map(F.expr, aggregates))), metrics

    def cache(self) -> bool:
        with suppress(Exception):  # each serverless platform refuses with an error of its own
            self._frame.persist()
            return True
        return False

    def stored(self, folder: str) -> Self:
        spark = self._frame.sparkSession
        try:
            self._frame.write.option("maxRecordsPerFile", _BLOCKS_IN_A_FILE).parquet(folder)
        except Exception:
            with suppress(Exception):
                clear_folder(spark, folder)
            raise
        stored = self._with(spark.read.schema(self._frame.schema).parquet(literal_glob(folder)))
        stored._folder = folder
        return stored

    def release(self) -> None:
        with suppress(Exception):
            if self._folder:
                clear_folder(self._frame.sparkSession, self._folder)
            else:
                self._frame.unpersist()

    def inputs(self) -> Inputs:
        return inputs_of(self._frame)

    def watch_files(self) -> Callable[[], str | None] | None:
        return snapshot.watch_files(self._frame)

    def watch_use(self, column: str) -> Callable[[], bool]:
        return platform.watch_use(self._frame, column)


def _column(expression: str) -> SparkColumn:
    """In the text of an expression, Spark would substitute `${name}`."""
    if isinstance(expression, Name):
        return F.col("`" + expression.replace("`", "``") + "`")
    return F.expr(expression)


def _sort_term(term: str) -> SparkColumn:
    if term.endswith(" DESC") and not isinstance(term, Name):
        return F.expr(term.removesuffix(" DESC")).desc()
    return _column(term)
