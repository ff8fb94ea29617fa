"""From batches of lines, as bytes, to the text of each part of a file. Decoding is strict."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import as_mask
from sparkarm.errors import InputError
from sparkarm.kernels.core.runs import runs_of
from sparkarm.options.addresses import without_password

_CHUNK_BYTES = 4 << 20


class Part(NamedTuple):
    """Lines that follow each other in one file."""

    file: str  # for messages
    is_start: bool
    chunks: Iterable[str]  # whole lines, each with a \n at its end
    is_sample: bool = False  # so it may stop in the middle of a row
    uri: str = ""


class Decoding(NamedTuple):
    """Anyone can put any bytes into a log. There a bad byte is spelled out, as servers do it."""

    name: str
    encoding: str = "utf-8"
    is_log: bool = False

    def parts_of(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Part]:
        """The batches have each `line`, the `start` of its part, and perhaps its `file`."""
        for (start, *uris), pieces in groupby(_pieces(batches), itemgetter(0)):
            file = without_password(unquote(uris[0])) if uris else self.name
            chunks = self._decoded(map(itemgetter(1), pieces), file)
            yield Part(file, start == 0, chunks, uri="".join(uris))

    def _decoded(self, pieces: Iterable[pa.Buffer], file: str) -> Iterator[str]:
        errors = "backslashreplace" if self.is_log else "strict"
        decoder, rest = codecs.getincrementaldecoder(self.encoding)(errors), ""
        for run in runs_of(pieces, len, _CHUNK_BYTES):
            try:
                text = rest + decoder.decode(b"\n".join([*run, b""]))
            except UnicodeDecodeError as error:
                found = error.object[max(0, error.start - 30) : error.end + 30]
                raise self._wrong_encoding(file, found) from None
            except UnicodeError:  # UTF-16 without a byte-order mark
                raise self._wrong_encoding(file, run[0][:30].to_pybytes()) from None
            if not self.is_log and "\0" in text:
                raise self._has_nul(file, text[max(0, text.index("\0") - 30) :][:60].encode())
            end = text.rfind("\n") + 1
            yield _with_plain_line_ends(text[:end])
            rest = text[end:]
        if rest:
            yield _with_plain_line_ends(rest + "\n")

    def _wrong_encoding(self, file: str, found: bytes) -> InputError:
        return InputError(
            f"{file} is not {self.encoding.upper()} at {found!r}. Name its `encoding`, such as "
            "cp1252 or utf-16, or its `format` if it is not text."
        )

    def _has_nul(self, file: str, found: bytes) -> InputError:
        # In UTF-16 and UTF-32 they stand between the letters.
        if 8 * len(list(filter(None, found.split(b"\0")))) > len(found) + 8:
            return self._wrong_encoding(file, found)
        return InputError(
            f"{file} has a NUL character at {found!r}, as a damaged file or one that is not text "
            "does. Remove it, or name the file's `format`."
        )


def lines_in(chunk: str) -> pa.Array:
    return pc.split_pattern(pa.array([chunk]), "\n").values[:-1]


def _pieces(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[list[str], pa.Buffer]]:
    """The bytes of each run of lines, with what those lines have in common."""
    for batch in filter(len, batches):
        lines, *origin = batch.columns
        changes = [as_mask(pc.not_equal(each[1:], each[:-1])) for each in origin]
        firsts = [0, *np.flatnonzero(np.any(changes, axis=0)) + 1]
        runs = pa.ListArray.from_arrays([*firsts, len(batch)], lines.cast(pa.binary()))
        for first, data in zip(firsts, pc.binary_join(runs, b"\n"), strict=True):
            yield [column[first].as_py() for column in origin], data.as_buffer()


def _with_plain_line_ends(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\ufeff", "")
