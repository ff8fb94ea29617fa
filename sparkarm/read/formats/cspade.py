"""The text of cSPADE and arulesSequences: an id, a time, a number of items, and those."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import as_mask
from sparkarm.errors import InputError
from sparkarm.options import ReadOptions
from sparkarm.read.tables.table import Field
from sparkarm.read.tables.text_table import Rows, TextTable
from sparkarm.read.text.chunk import Chunk
from sparkarm.read.text.delimited import Delimited
from sparkarm.read.text.lines import Lines
from sparkarm.read.text.parts import Part
from sparkarm.read.values.cells import SPACES

_N_LEADING = 3


def _require_sizes(chunk: Chunk) -> None:
    sizes = pa.array(chunk.widths - _N_LEADING).cast(pa.string())
    if (
        is_wrong := ~as_mask(pc.equal(chunk.column(2), sizes)) | (chunk.widths == _N_LEADING)
    ).any():
        raise InputError(
            f"The row {chunk.shown(is_wrong)} of {chunk.file} is not an id, a time, a number of "
            "items and so many items, as the `format` cspade has it."
        )


class _Events:
    """A row for each item."""

    fields = (Field("id"), Field("time"), Field("item"))
    _lines = Delimited(SPACES, _N_LEADING, None, 0, frozenset(range(3)), checks=[_require_sizes])

    def parse(self, part: Part, positions: Sequence[int]) -> Iterator[Rows]:
        for rows in self._lines.parse(part, [0, 1, _N_LEADING]):
            steps = rows.columns[_N_LEADING]
            owners = np.asarray(pc.list_parent_indices(steps))
            columns = {at: rows.columns[at].take(owners) for at in (0, 1)} | {2: steps.flatten()}
            yield Rows(len(owners), columns, rows.n_skipped)


def cspade_table(lines: Lines) -> TextTable:
    return TextTable(lines, _Events())


def as_visits(options: ReadOptions) -> ReadOptions:
    """The options that make a sequence of each id."""
    idle = options.idle or (None if options.window else "never")
    return replace(
        options, key=("id",), item="item", idle=idle, together=True, time_format="epoch_s"
    )
