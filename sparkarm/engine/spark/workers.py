"""What runs in Spark's Python workers around a task."""

import functools
import gc
import io
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from zipimport import zipimporter

import numpy as np
import pyarrow as pa
from pyspark.cloudpickle import CloudPickler
from pyspark.sql import DataFrame, SparkSession

from sparkarm.engine.interface import Batches, ByColumns, Task
from sparkarm.engine.serialize import reduced
from sparkarm.kernels.core.ragged import Ragged

_BYTES_FOR_A_ROW = 4096  # of a batch, which has 10,000 rows by default


def shipped(task: Task, arguments: tuple[Any, ...]) -> Callable[[Any], Batches]:
    """What `mapInArrow` takes."""
    return functools.partial(_run_task, _pickled((task, arguments)))


def shipped_function(function: ByColumns) -> ByColumns:
    """What `arrow_udf` takes."""
    pickled = _pickled(function)
    loaded: list[ByColumns] = []

    def compute(*columns: pa.Array) -> pa.Array:
        if not loaded:
            loaded.append(pickle.loads(pickled))
            _exempt_libraries_from_collection()
        return loaded[0](*columns)

    return compute


class _Pickler(CloudPickler):
    def reducer_override(self, value: Any) -> Any:
        way = reduced(value)
        return super().reducer_override(value) if way is NotImplemented else way  # type: ignore[no-untyped-call]


def _pickled(value: object) -> bytes:
    file = io.BytesIO()
    _Pickler(file, pickle.HIGHEST_PROTOCOL).dump(value)  # type: ignore[no-untyped-call]
    return file.getvalue()


def _run_task(pickled: bytes, batches: Batches) -> Batches:
    task, arguments = pickle.loads(pickled)
    yield from task(batches, *arguments)
    _exempt_libraries_from_collection()
    _forget_zip_importers()


def padded(rows: DataFrame, cell: str) -> DataFrame:
    """Spark 3.5 ends a batch only by its number of rows, so empty rows follow a large cell."""
    n_empty = f"int(coalesce(length({cell}), 0) div {_BYTES_FOR_A_ROW})"
    own = "array(struct(*, true AS is_own))"
    return rows.selectExpr(f"inline(concat({own}, array_repeat(NULL, {n_empty})))")


def run_unpadded(batches: Batches, task: Task, *arguments: Any) -> Batches:
    def unpadded(batch: pa.RecordBatch) -> pa.RecordBatch:
        *columns, is_own = batch.columns
        return pa.RecordBatch.from_arrays(columns, batch.schema.names[:-1]).filter(is_own)

    return task(filter(len, map(unpadded, batches)), *arguments)


def add_column(batches: Batches, function: ByColumns, n_kept: int) -> Batches:
    for batch in batches:
        columns = [*batch.columns[:n_kept], function(*batch.columns[n_kept:])]
        yield pa.RecordBatch.from_arrays(columns, [*batch.schema.names[:n_kept], "new"])


@functools.cache
def _exempt_libraries_from_collection() -> None:
    # A worker runs a full garbage collection after every task. With Numba and pandas loaded, that
    # takes longer than a small task itself.
    gc.collect()
    gc.freeze()


def _forget_zip_importers() -> None:
    # Before each task a worker has all importers refresh, and up to Python 3.12 that reads the
    # whole directory of pyspark.zip for each of its packages. An import makes them anew.
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimporter):
            del sys.path_importer_cache[path]


def start_workers(spark: SparkSession) -> None:
    """Have two workers load Numba, which takes seconds, while the driver does something else."""
    with suppress(Exception):  # the first real job fails in the same way, and says why
        spark.range(0, 2, 1, 2).mapInArrow(shipped(_call_a_kernel, ()), "id long").collect()


def _call_a_kernel(batches: Batches) -> Batches:
    Ragged.buffer(0, 0).recoded(np.zeros(0, np.int32))
    return batches
