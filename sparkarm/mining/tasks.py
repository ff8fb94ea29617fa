"""Python tasks, and the packed rows that pass between them.

A row carries a whole block of NumPy arrays in one binary cell, so that Spark handles a few rows for
each task and never one for each basket or itemset.
"""

import functools
import gc
import io
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

Batches = Iterator[pa.RecordBatch]

_ADDRESSED = "`group` int, parcel binary"


def run(
    frame: DataFrame, task: Callable[..., Batches], schema: StructType | str, *args: Any
) -> DataFrame:
    """The rows of `task(batches, *args)` for each partition."""
    return frame.mapInArrow(functools.partial(_run_task, task, args), schema)


def _run_task(task: Callable[..., Batches], args: tuple[Any, ...], batches: Batches) -> Batches:
    yield from task(batches, *args)
    _exempt_libraries_from_collection()


@functools.cache
def _exempt_libraries_from_collection() -> None:
    # A worker runs a full garbage collection after every task. With Numba and pandas loaded, that
    # takes longer than a small task itself.
    gc.collect()
    gc.freeze()


def packed(block: object | None) -> pa.Array:
    """A column of one cell."""
    if block is None:
        return pa.nulls(1, pa.binary())
    cell = io.BytesIO()
    _NarrowingPickler(cell, pickle.HIGHEST_PROTOCOL).dump(block)
    return pa.array([cell.getvalue()], pa.binary())


class _NarrowingPickler(pickle.Pickler):
    """Stores ranks and counts in as few bytes as they need: mostly a third of their full width."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.kind == "i" and value.min(initial=0) == 0:
            narrow = value.astype(np.min_scalar_type(value.max(initial=0)))
            return np.array, (narrow, value.dtype)
        return NotImplemented


def unpacked(cells: Iterable[pa.Scalar]) -> Iterator[Any]:
    return (pickle.loads(cell.as_buffer()) for cell in cells if cell.is_valid)


def blocks_in(batches: Batches) -> Iterator[Any]:
    """The blocks in a frame of one packed column."""
    for batch in batches:
        yield from unpacked(batch.column(0))


def send(
    frame: DataFrame, task: Callable[..., Iterator[tuple[int, Any]]], n_groups: int, *args: Any
) -> DataFrame:
    """Run a task that yields `(group, parcel)`, and give each group a partition of its own.

    The next task reads its input with `received`. Spark may run a task again for only some of the
    groups, so what goes to a group must not depend on the order of the task's input.
    """
    # One empty row for each group, so that a group to which nothing was sent still runs.
    roll_call = frame.sparkSession.range(0, n_groups, 1, 1).selectExpr("int(id)", "binary(NULL)")
    keys = ", ".join(map(str, partition_keys(n_groups)))
    return (
        run(frame, _address, _ADDRESSED, task, args)
        .union(roll_call)
        .repartition(n_groups, F.expr(f"array({keys})[`group`]"))
    )


def _address(
    batches: Batches, task: Callable[..., Iterator[tuple[int, Any]]], args: tuple[Any, ...]
) -> Batches:
    for group, parcel in task(batches, *args):
        columns = [pa.array([group], pa.int32()), packed(parcel)]
        yield pa.RecordBatch.from_arrays(columns, ["group", "parcel"])


def received(batches: Batches) -> Iterator[tuple[int, list[Any]]]:
    """Each group of a partition with its parcels: one, unless the platform hashes otherwise."""
    parcels: dict[int, list[Any]] = defaultdict(list)
    for batch in batches:
        for group, cell in zip(batch["group"].to_pylist(), batch["parcel"], strict=True):
            parcels[group] += unpacked([cell])
    while parcels:
        yield parcels.popitem()


def partition_keys(n_partitions: int) -> NDArray[np.intp]:
    """For each partition, an integer that Spark hashes to it.

    Plain group numbers would collide, and leave a third of the partitions empty.
    """
    candidates = np.arange(64 * n_partitions, dtype=np.uint32)
    _, keys = np.unique(_murmur3(candidates) % n_partitions, return_index=True)
    return keys


def _murmur3(keys: NDArray[np.uint32]) -> NDArray[np.int32]:
    """Spark's `hash` of an int: 32-bit MurmurHash3 with the seed 42."""

    def rotated(bits: Any, by: int) -> Any:
        return bits << by | bits >> (32 - by)

    word = np.uint32
    state = word(42) ^ rotated(keys * word(0xCC9E2D51), 15) * word(0x1B873593)
    state = (rotated(state, 13) * word(5) + word(0xE6546B64)) ^ word(4)
    state = (state ^ state >> 16) * word(0x85EBCA6B)
    state = (state ^ state >> 13) * word(0xC2B2AE35)
    hashes: NDArray[np.int32] = (state ^ state >> 16).view(np.int32)
    return hashes
