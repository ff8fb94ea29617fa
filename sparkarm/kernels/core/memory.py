"""Arrays whose size follows the data. Beyond a budget they live in a temporary file.

The operating system writes such pages out when memory is short, where it would kill a worker that
held them on its heap.
"""

import mmap
import tempfile
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

ARRAY_BYTES = 96 << 20
_CLEARED_BYTES = 1 << 20


def allocate(length: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros, which take no memory until they are written."""
    n_bytes = length * np.dtype(dtype).itemsize
    if n_bytes <= min(_CLEARED_BYTES, ARRAY_BYTES):
        return np.zeros(length, dtype)
    if n_bytes <= ARRAY_BYTES:  # NumPy would clear all of it, if it reuses memory
        return np.frombuffer(mmap.mmap(-1, n_bytes, access=mmap.ACCESS_COPY), dtype)
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=int(length)))


class Spool:
    """An array that arrives in pieces, and is never held twice. `budget` counts elements."""

    def __init__(self, dtype: DTypeLike, budget: int) -> None:
        self._dtype, self._budget = np.dtype(dtype), budget
        self._bytes = bytearray()
        self._file: IO[bytes] | None = None
        self.length = 0

    def append(self, piece: NDArray[Any]) -> None:
        self._bytes += np.ascontiguousarray(piece, self._dtype).data
        self.length += len(piece)
        if self.length > self._budget:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._file.write(self._bytes)
            self._bytes = bytearray()

    def array(self) -> NDArray[Any]:
        if self._file is None:
            return np.frombuffer(self._bytes, self._dtype)
        with self._file as file:
            return np.asarray(np.memmap(file, self._dtype, "r+"))
