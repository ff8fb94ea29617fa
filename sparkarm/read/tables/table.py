"""Rows and columns from any source, in the form that layouts are made from.

A table hands over only the columns that are asked for. It can also gather many columns into one
array of items on the way, so that a wide table never has to become wide rows in the engine.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import pyarrow as pa

from sparkarm.columns import find_column
from sparkarm.engine.interface import Engine, Frame
from sparkarm.engine.types import STRING, Schema, Type, array_of
from sparkarm.errors import SHOWN_LENGTH, preview
from sparkarm.read.tables.gaps import Gaps
from sparkarm.read.values.strings import tidy

SAMPLE_ROWS = 2000

Columns = Mapping[int, pa.Array]  # by position


class Reason(StrEnum):
    """Why a row gives no item."""

    TITLE = "with a title, a remark or another header"
    TOTALS = "of totals"
    BLANK = "blank"
    UNPARSED = "that did not parse"
    WHERE = "left out by `where`"
    NO_KEY = "without a basket key"
    NO_TIME = "without a time"
    NO_ITEM = "without an item"
    NO_BASKET = "with a null basket"
    LONG_VISIT = "in visits beyond `max_events`"


def unparsed(text: str) -> str:
    """This reason comes with the text that did not parse."""
    return f"{Reason.UNPARSED}: {text[:SHOWN_LENGTH]}"


class Field(NamedTuple):
    name: str
    type: Type = STRING
    is_aside: bool = False  # it makes items only if an option names it
    is_category: bool = False  # its values are never cut into ranges

    @property
    def is_text(self) -> bool:
        return self.type.is_text


class Gather(NamedTuple):
    """Makes one array of text items out of the untouched cells at these positions."""

    positions: Sequence[int]
    to_items: Callable[[list[pa.Array]], pa.ListArray]


class Request(NamedTuple):
    """What a task takes from a table: some columns as they are, and perhaps items."""

    fields: dict[int, Field]
    gather: Gather | None

    @property
    def inputs(self) -> list[int]:
        return sorted({*self.fields, *(self.gather.positions if self.gather else ())})

    @property
    def schema(self) -> Schema:
        columns = {f"c{at}": STRING if f.is_text else f.type for at, f in self.fields.items()}
        return {"skipped": STRING} | columns | ({"items": array_of(STRING)} if self.gather else {})

    def answer(self, columns: Columns, skipped: pa.Array) -> pa.RecordBatch:
        arrays = [
            tidy(columns[at]) if field.is_text else columns[at] for at, field in self.fields.items()
        ]
        if self.gather:
            arrays.append(self.gather.to_items([columns[at] for at in self.gather.positions]))
        return pa.RecordBatch.from_arrays([skipped, *arrays], list(self.schema))


class Table(ABC):
    engine: Engine
    name: str  # for messages
    fields: Sequence[Field]
    is_file = True
    tidies = True  # or else `read` leaves text as it is, where it has nothing to gather
    usual_layout: str | None = None  # of its format
    may_not_parse = False
    has_header = False  # its first row was taken for the names of the columns
    time_at: int | None = None  # the column of the events' times, once it is known
    time_zone = "UTC"

    @abstractmethod
    def read(self, positions: Iterable[int], gather: Gather | None = None) -> Frame:
        """The columns `c0`, `c1` ... with their text tidied, and `items` if they are gathered.

        The column `skipped` is null, or the reason why the row is not to be used.
        """

    @abstractmethod
    def sample(self, positions: Sequence[int]) -> list[list[str]]:
        """The first cells of these columns, as tidy text. A null is empty."""

    def read_runs(self, carried: Iterable[int], item: int) -> Frame | None:
        """As `read`, with the `items` and the `n_rows` of adjacent rows that carry the same.

        None if the table cannot do that while it is read.
        """
        return None

    def with_gaps(self, gaps: Gaps) -> "Table":
        """The table with these columns filled down, or checked while they are read."""
        raise NotImplementedError

    def check_short_files(self) -> None:
        """Raise at once what reading would, as far as that takes no job."""
        return

    def count_unread(self, n_read: int) -> int:
        """How many rows `where` has kept from being read at all."""
        return 0

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def find(self, name: str, option: str) -> int:
        return find_column(name, self.names, self.name, option)

    def request(self, positions: Iterable[int], gather: Gather | None) -> Request:
        return Request({at: self.fields[at] for at in sorted(positions)}, gather)

    def first_values(self, at: int) -> list[str]:
        """The first cells of a column that are not blank."""
        return list(filter(None, self.sample([at])[0]))

    def preview(self) -> str:
        columns = self.sample(range(min(len(self.fields), 8)))
        return preview(map(" | ".join, [self.names[:8], *zip(*columns, strict=True)]))
