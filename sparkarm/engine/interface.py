"""The seam: all that the pipeline asks of an engine.

The steps of the pipeline are *tasks*, functions from Arrow batches to Arrow batches, and they are
joined by a few relational operations. Expressions are text in Spark's dialect of SQL.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Self

import pyarrow as pa

from sparkarm.columns import find_column
from sparkarm.engine.containers import Container
from sparkarm.engine.locks import LOCK, Confirm, tag_of
from sparkarm.engine.places import Inputs, lies_in
from sparkarm.engine.types import Column, Schema, Type
from sparkarm.options.addresses import without_password
from sparkarm.sql import Name

Batches = Iterator[pa.RecordBatch]
Task = Callable[..., Batches]
ByColumns = Callable[..., pa.Array]
Row = tuple[Any, ...]
FileFormat = Literal["parquet", "jsonl", "csv", "text"]


class Frame(ABC):
    """Rows in partitions. Nothing is computed before one of the actions.

    Wherever SQL is taken, a `Name` stands for a column, whatever characters it has.
    """

    engine: "Engine"

    @property
    @abstractmethod
    def native(self) -> Any:
        """The frame as the user gets it."""

    @property
    @abstractmethod
    def schema(self) -> list[Column]: ...

    @property
    @abstractmethod
    def is_stream(self) -> bool: ...

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.schema]

    @property
    def types(self) -> Schema:
        return {column.name: column.type for column in self.schema}

    def find(self, name: str, option: str, source: str = "The DataFrame") -> Column:
        """The one column that `name`, the value of `option`, stands for."""
        return self.schema[find_column(name, self.columns, source, option)]

    # Relational operations

    @abstractmethod
    def select(self, *expressions: str) -> Self: ...

    @abstractmethod
    def where(self, condition: str) -> Self: ...

    @abstractmethod
    def group(self, keys: Sequence[str], *aggregates: str) -> Self:
        """The keys, and then the aggregates."""

    @abstractmethod
    def join(self, other: Self, on: str, how: Literal["inner", "left"]) -> Self:
        """With few rows, no two of which are alike in `on`. That column comes first, and once."""

    @abstractmethod
    def union(self, other: Self) -> Self:
        """By the positions of the columns."""

    @abstractmethod
    def first(self, n: int, *order: str) -> Self:
        """A term of `order` may end in DESC. Without one, any `n` rows will do."""

    @abstractmethod
    def renamed(self, *names: str) -> Self: ...

    @abstractmethod
    def drop(self, *names: str) -> Self:
        """Without those of the columns that it has."""

    @abstractmethod
    def noted(self, column: str, notes: Mapping[str, Any]) -> Self: ...

    def replacing(self, expressions: Mapping[str, str]) -> Self:
        """With other values in some of its columns."""
        if not expressions:
            return self
        names = self.columns
        return self.select(*(expressions.get(name, Name(name)) for name in names)).renamed(*names)

    # Tasks, and the partitions that they get

    @abstractmethod
    def run(self, task: Task, schema: Schema, *arguments: Any) -> Self:
        """The rows of `task(batches, *arguments)` for each partition."""

    @abstractmethod
    def with_column(
        self, name: str, kind: Type, function: ByColumns, inputs: Sequence[str]
    ) -> Self:
        """The frame, which may be a stream, with one more column that Python computes."""

    @abstractmethod
    def by_group(self, n_groups: int) -> Self:
        """A partition for each value of the column `group`, which counts from 0."""

    @abstractmethod
    def sorted_by_key(self, key: Sequence[str], order: Sequence[str]) -> Self:
        """The rows of each key side by side, in this order. Without a key, in one partition."""

    @abstractmethod
    def in_source_order(self) -> Self:
        """In one partition, as the rows stand in their files."""

    @abstractmethod
    def coalesce(self, n_partitions: int) -> Self:
        """In at most so many partitions."""

    def in_fewer_tasks(self) -> Self:
        """A hint that a task comes next, for which needless partitions cost time."""
        return self

    # Actions

    @abstractmethod
    def collect(self) -> pa.Table: ...

    @abstractmethod
    def rows(self, limit: int | None = None) -> list[Row]:
        """For a few rows. With `limit`, no more of the input is read than it takes."""

    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def write(self, folder: str, format: FileFormat) -> None:
        """As files whose names begin with "part-", in a new folder."""

    @abstractmethod
    def observed(self, *aggregates: str) -> tuple[Self, Callable[[], Mapping[str, Any] | None]]:
        """The same rows, and a way to their aggregates in the first action, if those are told."""

    @abstractmethod
    def cache(self) -> bool:
        """Keep the rows of the next action, and tell whether that is allowed."""

    def stored(self, folder: str) -> Self:
        """Where `cache` is not allowed: the same rows from files, until they are released."""
        return self

    @abstractmethod
    def release(self) -> None: ...

    # Where the rows come from

    @abstractmethod
    def inputs(self) -> Inputs:
        """All that the frame was made from, even if it is cached."""

    @abstractmethod
    def watch_files(self) -> Callable[[], str | None] | None:
        """A way to the name of a file that has changed since it was opened as a `Source`.

        None if the next action reads no such files.
        """

    @abstractmethod
    def watch_use(self, column: str) -> Callable[[], bool]:
        """A test of whether this frame, or one that was made from it, still has the column."""


class TextFiles(ABC):
    """`lines` has each `line` as bytes, the `start` of its part of a file, and perhaps the `file`.

    A `line` may also be several. Large files are split between lines, unless they are kept whole.
    """

    lines: Frame
    partition_columns: Sequence[str]  # from folders such as `day=1`

    @property
    def first_lines(self) -> Frame:
        """From the start of each file, with a row for each line."""
        return self.lines.where("start = 0")

    @abstractmethod
    def keep_whole(self) -> None: ...

    @abstractmethod
    def keep_quotes_whole(self) -> None:
        """Keep the files whole if a line ends inside quotes."""


class Source(ABC):
    """The files or the table behind a name, as they were when they were found."""

    engine: "Engine"
    path: str  # as it was given
    format: str

    @property
    def name(self) -> str:
        """For messages."""
        return without_password(self.path)

    @property
    @abstractmethod
    def qualified(self) -> str:
        """For the manifest: a path also with its file system and its folder."""

    @property
    @abstractmethod
    def partition_types(self) -> Schema:
        """The columns in the names of its folders, as they would be beside typed columns."""

    @property
    @abstractmethod
    def partitions(self) -> Collection[str]:
        """Those that have files, by names such as `day=1/hour=2`."""

    @abstractmethod
    def only(self, partitions: Collection[str], where: Callable[[Frame], Frame]) -> "Source":
        """With no other partitions. A table, whose files are its own, leaves that to `where`."""

    @abstractmethod
    def text(self, encoding: str) -> TextFiles: ...

    @abstractmethod
    def contents(self) -> Frame:
        """The `path` and the `content` of each file."""

    @abstractmethod
    def rows(self) -> Frame:
        """Of a table, or of files that have typed columns."""

    @abstractmethod
    def watched(self, frame: Frame) -> Frame:
        """A frame that was made from this source, for `Frame.watch_files`."""


class Place(ABC):
    """A file or a folder. Tables whose names begin alike stand for the files of a folder."""

    @abstractmethod
    def __truediv__(self, name: str) -> Self: ...

    @property
    @abstractmethod
    def addresses(self) -> set[str]:
        """In full. Tables have none."""

    def holds(self, inputs: Inputs) -> bool:
        return lies_in(inputs.locations, self.addresses)

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def is_folder(self) -> bool: ...

    @abstractmethod
    def names(self) -> set[str]:
        """What the folder holds."""

    @abstractmethod
    def lock(self, name: str) -> AbstractContextManager[Confirm]:
        """A lock of this name in the folder."""

    @abstractmethod
    def make_folder(self) -> None: ...

    @abstractmethod
    def move_to(self, target: Self) -> None: ...

    def move_back(self, target: Self) -> None:
        """Even if a move between the two was cut short."""
        self.move_to(target)

    @property
    def is_atomic(self) -> bool:
        """Whether it exists, and `move_to` can replace it in one step."""
        return False

    def set_aside(self, backup: Self) -> None:
        """Before it is replaced. What `is_atomic` stays in its place as well."""
        self.move_to(backup)

    @abstractmethod
    def delete(self) -> None: ...

    @abstractmethod
    def read_bytes(self, limit: int = 1 << 30) -> bytes: ...

    @abstractmethod
    def write_bytes(self, data: bytes) -> None: ...

    @abstractmethod
    def write_rows(self, frame: Frame) -> None:
        """With their types."""


class File(Place):
    """A place in a file system."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def parent(self) -> Self: ...

    def move_back(self, target: Self) -> None:
        """An object store moves a folder file by file, so each is whole in one place at least."""
        if not target.exists():
            self.move_to(target)
            return
        for name in self.names() if self.is_folder() else ():
            (self / name).move_back(target / name)
        self.delete()

    def read_bytes(self, limit: int = 1 << 30) -> bytes:
        """Of a file, or of the parts of a folder, which is how Spark itself writes one."""
        if not self.is_folder():
            return self._first_bytes(limit)
        parts = sorted(name for name in self.names() if name.startswith("part-"))
        return b"".join((self / part).read_bytes(limit) for part in parts)

    @abstractmethod
    def _first_bytes(self, limit: int) -> bytes: ...

    def write_rows(self, frame: Frame) -> None:
        frame.write(str(self), "parquet")

    def allow_editing(self) -> None:
        """For a file that people may open and save."""


class Engine(ABC):
    name: str
    sql_error: type[Exception]  # what it raises for an expression that it cannot take
    sql_refusal: str  # what that means
    container: Container | None = None  # in which users get their rows

    @property
    def is_lazy(self) -> bool:
        """Whether users get frames that are yet to be computed, and each action starts a job."""
        return self.container is None

    @property
    @abstractmethod
    def identity(self) -> str:
        """Frames can be used together if their engines have the same."""

    @property
    @abstractmethod
    def n_cores(self) -> int:
        """How many tasks can run at once."""

    @abstractmethod
    def frame(self, table: pa.Table) -> Frame: ...

    @abstractmethod
    def small_frame(self, batches: list[pa.RecordBatch], schema: Schema) -> Frame: ...

    @abstractmethod
    def row(self, *expressions: str) -> Frame:
        """A frame of one row."""

    @abstractmethod
    def cancelled_at(self, deadline: float) -> AbstractContextManager[None]:
        """Actions that still run at this `time.monotonic()` end in a `TimeoutError`."""

    @abstractmethod
    def find(self, path: str, format: str | None) -> Source:
        """A name is that of a table only if no file has it."""

    # Stored results

    @abstractmethod
    def moves_files(self, path: str) -> bool:
        """Or else `file` fails, and results are only ever written to new folders."""

    @abstractmethod
    def file(self, path: str) -> File: ...

    @abstractmethod
    def tables(self, name: str, to_write: Sequence[str] = ()) -> Place: ...

    @abstractmethod
    def has_table(self, name: str) -> bool: ...

    @abstractmethod
    def has_files(self, folder: str) -> bool: ...

    @abstractmethod
    def read_file(self, path: str) -> bytes | None:
        """Of a small file, or None if there is none."""

    @abstractmethod
    def read_result(self, path: str, table: str, is_table: bool) -> Frame: ...

    def lock_beside(self, path: str) -> AbstractContextManager[Confirm]:
        """For a file or folder that is replaced as a whole."""
        file = self.file(path)
        return file.parent.lock(f"{LOCK}_{tag_of(file.name)}")
