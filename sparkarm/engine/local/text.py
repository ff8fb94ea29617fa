"""Text files as bytes. To save splitting and joining them, a `line` may hold many lines."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from sparkarm.engine.formats import extends_ascii
from sparkarm.engine.interface import Batches, Frame, TextFiles
from sparkarm.engine.local.storage import USE_SPARK, uri_of
from sparkarm.engine.local.threads import count_cores, run_all
from sparkarm.errors import InputError
from sparkarm.kernels.core.runs import runs_of

PART_BYTES = 64 << 20
SMALL_PART_BYTES = 4 << 20  # as on Spark, a smaller file is never split
_BLOCK_BYTES = 4 << 20
_SAMPLE_BLOCK_BYTES = 128 << 10
_CODECS = {".gz": "gzip", ".deflate": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_ONLY_IN_HADOOP = (".lz4", ".snappy")
_LINE_END = re.compile(rb"\n|\r(?=[^\n])")

Scan = Callable[[pa.Schema, list[Callable[[], Batches]]], Frame]


class _Part(NamedTuple):
    """The lines that begin in a range of bytes."""

    file: Path
    start: int
    end: float

    def blocks(self, splits_at_return: bool, size: int) -> Iterator[bytes]:
        """Whole lines, with their ends."""
        try:
            with self._opened() as stream:
                left, held = self._seek(stream), list[bytes | memoryview]()
                while data := stream.read(int(min(size, left))):
                    left -= len(data)
                    cut = data.rfind(b"\n") + 1 or splits_at_return * (data.rfind(b"\r", 0, -1) + 1)
                    if cut:
                        yield b"".join([*held, memoryview(data)[:cut]])
                        held = []
                    held.append(data[cut:])
                yield from filter(None, [b"".join(held)])
        except OSError as error:
            raise InputError(f"Cannot read {self.file}: {error.strerror or error}") from error

    def _opened(self) -> BinaryIO:
        if self.file.suffix in _ONLY_IN_HADOOP:
            raise InputError(f"Only Spark unpacks {self.file}. {USE_SPARK}")
        stream: BinaryIO = self.file.open("rb")
        codec = _CODECS.get(self.file.suffix)
        return pa.CompressedInputStream(stream, codec) if codec else stream

    def _seek(self, stream: BinaryIO) -> float:
        """To the first line, and return the number of bytes up to the end of the last."""
        if self.file.suffix in _CODECS:
            return math.inf
        end = _next_line(stream, self.end)
        return end - stream.seek(int(_next_line(stream, self.start)))


class LocalText(TextFiles):
    def __init__(
        self, scan: Scan, sizes: dict[Path, int], encoding: str, partition_columns: Sequence[str]
    ) -> None:
        self._scan, self._sizes, self.partition_columns = scan, sizes, partition_columns
        self._splits_at_return = extends_ascii(encoding)
        self._names = ["line", "start", "file"][: 3 if len(sizes) > 1 or partition_columns else 2]
        total, cores = sum(sizes.values()), count_cores()
        n_parts = cores * max(1, math.ceil(total / cores / PART_BYTES))
        self._part_bytes = max(SMALL_PART_BYTES, math.ceil(total / n_parts))
        self._parts = [part for file in sizes for part in self._split(file)]
        self.lines = self._frame(self._parts, self._runs_of_lines)

    @property
    def first_lines(self) -> Frame:
        return self._frame(self._whole_files, self._single_lines)

    def keep_whole(self) -> None:
        self._parts = self._whole_files
        self.lines = self._frame(self._parts, self._runs_of_lines)

    def keep_quotes_whole(self) -> None:
        if len(self._parts) > len(self._sizes):
            looks = [partial(_ends_a_line_in_quotes, part) for part in self._parts]
            if any(run_all(looks)):
                self.keep_whole()

    @property
    def _whole_files(self) -> list[_Part]:
        """Spark, too, begins with the largest."""
        return [
            _Part(file, 0, math.inf) for file in sorted(self._sizes, key=lambda f: -self._sizes[f])
        ]

    def _split(self, file: Path) -> list[_Part]:
        if file.suffix in _CODECS:
            return [_Part(file, 0, math.inf)]
        starts = range(0, self._sizes[file], self._part_bytes)
        return [_Part(file, start, start + self._part_bytes) for start in starts]

    def _frame(self, parts: list[_Part], lines_of: Callable[[_Part], Iterator[pa.Array]]) -> Frame:
        def batches(run: list[_Part]) -> Batches:
            for part in run:
                origin = [part.start, uri_of(part.file)][: len(self._names) - 1]
                for lines in lines_of(part):
                    columns = [lines, *(pa.repeat(each, len(lines)) for each in origin)]
                    yield pa.RecordBatch.from_arrays(columns, self._names)

        def size_of(part: _Part) -> int:
            return int(min(self._sizes[part.file] - part.start, self._part_bytes))

        schema = pa.schema(zip(self._names, [pa.binary(), pa.int64(), pa.string()], strict=False))
        runs = runs_of(parts, size_of, self._part_bytes)
        return self._scan(schema, [partial(batches, run) for run in runs])

    def _runs_of_lines(self, part: _Part) -> Iterator[pa.Array]:
        for block in part.blocks(self._splits_at_return, _BLOCK_BYTES):
            offsets = np.array([0, len(block) - block.endswith(b"\n")], np.int32)
            yield pa.Array.from_buffers(
                pa.binary(), 1, [None, *map(pa.py_buffer, (offsets, block))]
            )

    def _single_lines(self, part: _Part) -> Iterator[pa.Array]:
        for block in part.blocks(self._splits_at_return, _SAMPLE_BLOCK_BYTES):
            if self._splits_at_return:
                yield pa.array(block.splitlines(), pa.binary())
            else:
                yield pa.array(block.removesuffix(b"\n").split(b"\n"), pa.binary())


def _next_line(stream: BinaryIO, position: float) -> float:
    """Where the first line begins that does not begin before this position."""
    if position in (0, math.inf):
        return position
    at = stream.seek(int(position) - 1)
    while len(data := stream.read(_SAMPLE_BLOCK_BYTES)) > 1:
        if found := _LINE_END.search(data):
            return at + found.end()
        at = stream.seek(at + len(data) - 1)
    return at + len(data)


def _ends_a_line_in_quotes(part: _Part) -> bool:
    for block in part.blocks(splits_at_return=True, size=_BLOCK_BYTES):
        if b'"' in block:
            data = np.frombuffer(block, np.uint8)
            quotes = np.flatnonzero(data == ord('"'))
            ends = np.flatnonzero(data == ord("\n" if b"\n" in block else "\r"))
            if len(quotes) % 2 or (np.searchsorted(quotes, ends) % 2).any():
                return True
    return False
