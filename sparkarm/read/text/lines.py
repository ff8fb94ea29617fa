"""The lines of text files, and a sample of the first ones."""

import re
from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa

from sparkarm.engine.formats import extends_ascii
from sparkarm.engine.interface import Frame, Source
from sparkarm.errors import TooFewBasketsError
from sparkarm.read.tables.table import SAMPLE_ROWS
from sparkarm.read.text.parts import Decoding, Part
from sparkarm.read.values.strings import PADDING

MAX_SAMPLE_LINES = 500_000

_OPEN_CELL = re.compile(r'(?m)(?:^|[,;\t|] *)"[^"]*\Z')


class Lines:
    """`frame` has each `line`, the `start` of its part of a file, and if need be the `file`."""

    def __init__(
        self,
        frame: Frame,
        decoding: Decoding,
        partitions: Sequence[str] = (),
        shows_a_log: Callable[[list[str]], bool] | None = None,
    ) -> None:
        self.name, self.frame, self.partition_columns = decoding.name, frame, partitions
        self.decoding = decoding._replace(is_log=shows_a_log is not None)
        self._take_sample(SAMPLE_ROWS)
        if shows_a_log and not shows_a_log(self.first_lines):
            self.decoding = decoding
            self._decode_sample(SAMPLE_ROWS)

    def _take_sample(self, n_lines: int) -> None:
        """Fetch the first lines of one of the files, or of several short ones."""
        first = self._first_lines().replacing({"line": "binary(line)"})
        names = first.columns
        rows = [dict(zip(names, row, strict=True)) for row in first.rows(n_lines)]
        self._first_rows = pa.RecordBatch.from_pylist(rows)
        self._n_asked = n_lines
        self._decode_sample(n_lines)

    def _first_lines(self) -> Frame:
        return self.frame

    def take_more(self) -> bool:
        """False if the sample is as long as it may be."""
        if has_more := self._n_asked < MAX_SAMPLE_LINES:
            self._take_sample(min(16 * self._n_asked, MAX_SAMPLE_LINES))
        return has_more

    def short_files(self) -> Iterator[Part]:
        """The files that end within the sample."""
        parts = self.decoding.parts_of([self._first_rows])
        held = [part._replace(chunks=list(part.chunks), is_sample=True) for part in parts]
        return iter(held if len(self._first_rows) < self._n_asked else held[:-1])

    def keep_files_whole(self) -> None:
        """Have one task read each file, for rows that depend on the lines above them."""

    def keep_quotes_whole(self) -> None:
        """Neither the sample nor a task's part of a file is to end in a cell of many lines."""
        while self._ends_in_an_early_cell() and self.take_more():
            pass

    def _ends_in_an_early_cell(self) -> bool:
        start, rest = ("\n".join(some) for some in (self.first_lines[:100], self.first_lines[100:]))
        return '"' not in rest and start.count('"') % 2 == 1 and bool(_OPEN_CELL.search(start))

    def _decode_sample(self, n_lines: int) -> None:
        for part in self.decoding.parts_of([self._first_rows]):
            if (text := "".join(part.chunks)).strip(PADDING):
                self.first_lines = text.split("\n", n_lines)[:-1]
                chunk = "\n".join([*self.first_lines, ""])
                self.sample = part._replace(chunks=[chunk], is_sample=True)
                return
        raise TooFewBasketsError(f"{self.name} is empty.")


class FileLines(Lines):
    def __init__(
        self,
        source: Source,
        encoding: str | None,
        shows_a_log: Callable[[list[str]], bool] | None = None,
    ) -> None:
        encoding = encoding or "utf-8"
        self._files = source.text(encoding)
        decoding = Decoding(source.name, encoding)
        super().__init__(self._files.lines, decoding, self._files.partition_columns, shows_a_log)
        if not extends_ascii(encoding):
            self.keep_files_whole()

    def _first_lines(self) -> Frame:
        return self._files.first_lines

    def keep_files_whole(self) -> None:
        self._files.keep_whole()
        self.frame = self._files.lines

    def keep_quotes_whole(self) -> None:
        self._files.keep_quotes_whole()
        self.frame = self._files.lines
        super().keep_quotes_whole()
