"""Delimited text as rows of cells. Plain lines are split at once, and `csv` reads the rest."""

import csv
import re
from collections import deque
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.errors import InputError, shown
from sparkarm.kernels.core.splitting import split_lines
from sparkarm.read.text.parts import Part, lines_in
from sparkarm.read.values.cells import SPACES, split_plain

MAX_CELL_LENGTH = 16 << 20

_WORTH_A_KERNEL = 1 << 20  # characters. For fewer, it is not even compiled
_STAND_IN = "\x1f"
_ROW = pa.list_(pa.string())


def split_rows(part: Part, separator: str) -> Iterator[pa.ListArray]:
    """A row may go on over several lines, and so into the next chunk."""
    unfinished = ""
    for chunk in part.chunks:
        rows, unfinished = _split(unfinished + chunk, separator, part.file)
        yield rows
    if unfinished and not part.is_sample:
        raise _not_closed(unfinished, part.file)


def _split(chunk: str, separator: str, file: str) -> tuple[pa.ListArray, str]:
    if '"' not in chunk:
        return _split_at_marks(chunk, separator), ""
    if len(separator) > 1:  # `csv` takes one character
        rows, rest = _split(chunk.replace(separator, _STAND_IN), _STAND_IN, file)
        cells = pc.replace_substring(rows.values, _STAND_IN, separator)
        return pa.ListArray.from_arrays(rows.offsets, cells), rest.replace(_STAND_IN, separator)
    if separator == SPACES:
        chunk = chunk.replace("\t", " ")
    data = chunk.encode()
    ends, quotes = (np.flatnonzero(np.frombuffer(data, np.uint8) == ord(mark)) for mark in '\n"')
    lines = pa.StringArray.from_buffers(
        len(ends), pa.py_buffer(np.append(0, ends + 1).astype(np.int32)), pa.py_buffer(data)
    )
    has_quote = np.flatnonzero(np.bincount(np.searchsorted(ends, quotes)))
    quoting = pc.ascii_rtrim(lines.take(has_quote), "\n").to_pylist()
    rows, n_lines = _parse(quoting, separator, file)
    if len(rows) == n_lines == len(quoting):
        places = np.arange(len(lines))
        places[has_quote] = len(lines) + np.arange(len(rows))
        return pa.concat_arrays([_split_at_marks(chunk, separator), rows]).take(places), ""
    whole = lines.to_pylist()
    rows, n_lines = _parse(whole, separator, file)
    _require_paired_quotes(whole[:n_lines], separator, file)
    return rows, "".join(whole[n_lines:])


def _split_at_marks(chunk: str, separator: str) -> pa.ListArray:
    if separator == SPACES or len(separator.encode()) > 1 or len(chunk) < _WORTH_A_KERNEL:
        return split_plain(lines_in(chunk), separator)
    text, cell_offsets, row_offsets = split_lines(chunk.encode(), ord(separator))
    buffers = map(pa.py_buffer, (cell_offsets, text))
    cells = pa.StringArray.from_buffers(len(cell_offsets) - 1, *buffers)
    return pa.ListArray.from_arrays(row_offsets, cells)


def _parse(lines: list[str], separator: str, file: str) -> tuple[pa.ListArray, int]:
    """The rows that end within these lines, and how many lines they take."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    # An empty line is an empty row, unless a quote that is still open swallows it.
    reader = csv.reader([*lines, ""], delimiter=separator, skipinitialspace=True)
    try:
        *rows, last = reader
    except csv.Error:
        raise _not_closed(next(line for line in lines if line.count('"') % 2), file) from None
    n_open = sum(cell.count("\n") for cell in last) or bool(last)
    return pa.array(rows, _ROW), len(lines) - n_open


def _require_paired_quotes(lines: list[str], separator: str, file: str) -> None:
    """Two stray quotes would otherwise make one cell of all the rows between them."""
    padding = re.compile(f'(?<=") +(?={re.escape(separator)}|$)')
    unpadded = (padding.sub("", line) for line in lines)
    reader = csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        deque(reader, maxlen=0)
    except csv.Error:
        raise _not_closed(lines[reader.line_num - 1], file) from None


def _not_closed(text: str, file: str) -> InputError:
    line, *_ = text.partition("\n")
    return InputError(
        f"{file} has a quote that is not closed, at or above the line {shown(line)}. "
        "Close it. Within quotes, a quote is written twice."
    )
