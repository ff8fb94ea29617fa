"""Blocks of NumPy arrays as binary cells, so that Spark handles a few rows for each task."""

import io
import pickle
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def serialized(block: object | None) -> pa.Array:
    """A column of one cell."""
    if block is None:
        return pa.nulls(1, pa.binary())
    cell = io.BytesIO()
    _Pickler(cell, pickle.HIGHEST_PROTOCOL).dump(block)
    data = pa.py_buffer(cell.getbuffer())
    return pa.Array.from_buffers(pa.binary(), 1, [None, _offsets_around(data), data])


def deserialized(cells: Iterable[pa.Scalar]) -> Iterator[Any]:
    """The blocks in these cells. Null cells have none."""
    return (pickle.loads(cell.as_buffer()) for cell in cells if cell.is_valid)


class SerializedBlocks:
    """Blocks that stay serialized, at a third of their size, and can be gone through many times."""

    def __init__(self, cells: Iterable[pa.Scalar] = ()) -> None:
        self._cells = list(cells)

    @property
    def n_bytes(self) -> int:
        return sum(len(cell.as_buffer()) for cell in self._cells if cell.is_valid)

    def add(self, block: object) -> None:
        self._cells += serialized(block)

    def taking(self, kind: type, cells: Iterable[pa.Scalar]) -> Iterator[Any]:
        """Keep the blocks of one kind, and yield the others."""
        for block in deserialized(cells):
            if isinstance(block, kind):
                self.add(block)
            else:
                yield block

    def __iter__(self) -> Iterator[Any]:
        return deserialized(self._cells)


def reduced(value: Any) -> Any:
    """How a pickler is to store NumPy's values: NumPy 1 cannot load the pickles of NumPy 2.

    Ranks and counts take as few bytes as they need.
    """
    if not isinstance(value, np.ndarray | np.generic):
        return NotImplemented
    stored = np.ascontiguousarray(value).reshape(-1)
    if stored.dtype.kind == "i":  # without their sign, negative numbers are too large to narrow
        highest = stored.view(f"u{stored.itemsize}").max(initial=0)
        stored = stored.astype(np.min_scalar_type(highest), copy=False)
    data = pickle.PickleBuffer(stored.view(np.uint8))
    return _restored, (data, stored.dtype, value.dtype, value.shape)


def _restored(data: bytes, stored: Any, dtype: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    return np.frombuffer(data, stored).astype(dtype).reshape(shape)[()]


class _Pickler(pickle.Pickler):
    reducer_override = staticmethod(reduced)


def _offsets_around(data: pa.Buffer) -> pa.Buffer:
    return pa.array([0, len(data)], pa.int32()).buffers()[1]
