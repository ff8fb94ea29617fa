"""Batches that wait for a later step: in memory, and beyond a budget in a temporary file."""

import math
import mmap
import tempfile
import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from threading import Lock
from typing import IO

import numpy as np
import pyarrow as pa

from sparkarm.engine.local.sql.ordering import stable_order
from sparkarm.engine.local.sql.values import Indices
from sparkarm.engine.local.threads import count_cores
from sparkarm.kernels.core.runs import runs_of

MEMORY_BYTES = 512 << 20  # of one store
PARTITION_BYTES = 24 << 20
SMALL_BYTES = 1 << 20  # which are not worth a second thread
N_BUCKETS = 4096

Kept = Callable[[], pa.RecordBatch]


class Store:
    def __init__(self) -> None:
        self._lock, self.n_bytes = Lock(), 0
        self._file: IO[bytes] | None = None
        self._mapped = pa.py_buffer(b"")

    def keep(self, batch: pa.RecordBatch) -> Kept:
        with self._lock:
            self.n_bytes += batch.nbytes
            if self.n_bytes <= MEMORY_BYTES:
                return lambda: batch
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            start = self._file.tell()
            size = self._file.write(batch.serialize())
        return partial(self._read, start, size, batch.schema)

    def _read(self, start: int, size: int, schema: pa.Schema) -> pa.RecordBatch:
        """The operating system loads only the pages that are used, and may drop them again."""
        with self._lock:
            if self._file and start + size > len(self._mapped):
                self._file.flush()
                pages = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
                self._mapped = pa.py_buffer(pages)
        return pa.ipc.read_record_batch(self._mapped.slice(start, size), schema)


class Shuffle:
    """Each batch is kept in the order of its rows' buckets, so that some buckets are one slice."""

    def __init__(self, buckets_of: Callable[[pa.RecordBatch], Indices], n_buckets: int) -> None:
        self._buckets_of, self._n_buckets, self._store = buckets_of, n_buckets, Store()
        self._pieces: dict[int, list[tuple[Kept, Indices]]] = {}

    def add(self, partition: int, batches: Iterable[pa.RecordBatch]) -> None:
        pieces = self._pieces[partition] = []
        runs = runs_of(filter(len, batches), lambda batch: batch.nbytes, SMALL_BYTES)
        for batch in map(one_batch, runs):
            buckets = self._buckets_of(batch)
            if (buckets[1:] < buckets[:-1]).any():
                batch = batch.take(stable_order(buckets))
            offsets = np.append(0, np.cumsum(np.bincount(buckets, minlength=self._n_buckets)))
            pieces.append((self._store.keep(batch), offsets))

    def even_ranges(self) -> list[tuple[int, int]]:
        """Of buckets, for partitions that fit into memory and keep all cores at work."""
        n_bytes, cores = self._store.n_bytes, count_cores()
        wanted = (
            cores * math.ceil(n_bytes / PARTITION_BYTES / cores) if n_bytes > SMALL_BYTES else 1
        )
        n_ranges = min(wanted, self._n_buckets)
        return list(pairwise(self._n_buckets * at // n_ranges for at in range(n_ranges + 1)))

    def batches(self, first: int, end: int) -> list[pa.RecordBatch]:
        """In the order of the input, whichever thread was first."""
        return [
            kept()[offsets[first] : offsets[end]]
            for _, pieces in sorted(self._pieces.items())
            for kept, offsets in pieces
            if offsets[end] > offsets[first]
        ]


def one_batch(batches: Sequence[pa.RecordBatch]) -> pa.RecordBatch:
    if len(batches) == 1:
        return batches[0]
    by_column = zip(*(batch.columns for batch in batches), strict=True)
    return pa.RecordBatch.from_arrays([*map(pa.concat_arrays, by_column)], schema=batches[0].schema)
