"""Arrays whose size follows the data. Beyond a budget they live in a temporary file.

The operating system writes such pages out when memory is short, where it would kill a worker that
held them on its heap.
"""

import mmap
import tempfile
from contextlib import suppress
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

ARRAY_BYTES = 96 << 20
_CLEARED_BYTES = 1 << 20
_LEAP = 8
_HUGE_BYTES = 8 << 20  # from where a fault for each small page takes longer than filling it


def allocate(length: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros, which take no memory until they are written."""
    n_bytes = length * np.dtype(dtype).itemsize
    if n_bytes <= min(_CLEARED_BYTES, ARRAY_BYTES):
        return np.zeros(length, dtype)
    if n_bytes <= ARRAY_BYTES:  # NumPy would clear all of it, if it reuses memory
        pages = mmap.mmap(-1, n_bytes, access=mmap.ACCESS_COPY)
        if n_bytes >= _HUGE_BYTES:
            with suppress(AttributeError, OSError):  # only Linux has huge pages
                pages.madvise(mmap.MADV_HUGEPAGE)
        return np.frombuffer(pages, dtype)
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=int(length)))


class Spool:
    """An array that arrives in pieces. `budget` counts the elements that may stay in memory."""

    def __init__(self, dtype: DTypeLike, budget: int) -> None:
        self._budget, self._held = budget, np.empty(0, dtype)
        self._file: IO[bytes] | None = None
        self.length = 0

    def append(self, piece: NDArray[Any]) -> None:
        start, end, dtype = self.length, self.length + len(piece), self._held.dtype
        self.length = end
        if end > self._budget:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                self._file.write(self._held[:start].data)
                self._held = np.empty(0, dtype)
            self._file.write(np.ascontiguousarray(piece, dtype).data)
            return
        if end > len(self._held):  # room takes no memory until it is written
            larger = np.empty(self._budget if _LEAP**2 * end > self._budget else _LEAP * end, dtype)
            larger[:start] = self._held[:start]
            self._held = larger
        self._held[start:end] = piece

    def array(self) -> NDArray[Any]:
        if self._file is None:
            return self._held[: self.length]
        with self._file as file:
            return np.asarray(np.memmap(file, self._held.dtype, "r+"))
