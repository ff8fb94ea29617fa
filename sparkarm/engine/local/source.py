"""The files behind a name, as they were when they were found."""

from collections.abc import Callable, Collection
from copy import copy
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from sparkarm.engine.changes import changed_file, refuse_change, stamps_of
from sparkarm.engine.formats import format_of, has_subfolders, is_table_name, no_file_at
from sparkarm.engine.interface import Batches, Engine, Frame, Source, TextFiles
from sparkarm.engine.local.columnar import ColumnarFiles, partition_type
from sparkarm.engine.local.frame import LocalFrame, Partition, Plan, empty_batch
from sparkarm.engine.local.listing import Listing
from sparkarm.engine.local.storage import USE_SPARK, path_of, uri_of
from sparkarm.engine.local.text import LocalText
from sparkarm.engine.partitions import partition_of
from sparkarm.engine.places import Inputs, literal_glob
from sparkarm.engine.types import Schema
from sparkarm.errors import InputError


class LocalSource(Source):
    def __init__(
        self,
        engine: Engine,
        path: str,
        format: str | None,
        result: str | None = None,
    ) -> None:
        """`result` is the folder of a saved result that it is a table of."""
        self.engine, self.path = engine, path
        self._place = place = path_of(path)
        listing = Listing.of(place)
        if format in ("table", "delta") or (format in (None, "parquet") and listing.is_delta_table):
            what = "table" if format == "table" else "Delta table"
            raise InputError(f"Only Spark reads the {what} {path}. {USE_SPARK}")
        if not listing.files:
            advice = f" Only Spark reads a table. {USE_SPARK}" * may_be_a_table(path)
            raise InputError(no_file_at(path) + advice)
        self._files, self._stamps = listing.files, stamps_of(map(str, listing.files))
        self._partition_columns = _partition_columns(listing, path)
        self.format = format or format_of(list(map(str, listing.files)), path)
        pattern = literal_glob(place.as_posix()) if listing.roots == [place] else place.as_posix()
        results = {str(path_of(result))} if result else set()
        self._inputs = Inputs(
            set(map(str, listing.roots + listing.files)), {pattern}, results, set()
        )

    @property
    def qualified(self) -> str:
        return f"file:{self._place.as_posix()}"

    @property
    def n_bytes(self) -> int:
        return sum(size for size, *_ in self._stamps.values())

    @cached_property
    def partition_types(self) -> Schema:
        return {name: partition_type(name, self._files) for name in self._partition_columns}

    @cached_property
    def partitions(self) -> Collection[str]:
        return set(map(self._partition_of, self._files)) if self._partition_columns else ()

    def only(self, partitions: Collection[str], where: Callable[[Frame], Frame]) -> Source:
        narrowed = copy(self)
        narrowed.partition_types, narrowed.partitions = self.partition_types, partitions
        narrowed._files = [file for file in self._files if self._partition_of(file) in partitions]
        chosen = set(map(str, narrowed._files))
        narrowed._stamps = {file: stamp for file, stamp in self._stamps.items() if file in chosen}
        return narrowed

    def _partition_of(self, file: Path) -> str:
        return partition_of(uri_of(file), self._partition_columns)

    def text(self, encoding: str) -> TextFiles:
        sizes = {Path(file): size for file, (size, *_) in self._stamps.items()}
        return LocalText(self._scan, sizes, encoding, self._partition_columns)

    def contents(self) -> Frame:
        def read(file: Path) -> Batches:
            yield pa.RecordBatch.from_pydict({"path": [str(file)], "content": [file.read_bytes()]})

        schema = pa.schema({"path": pa.string(), "content": pa.binary()})
        return self._scan(schema, [partial(read, file) for file in self._files])

    def rows(self) -> Frame:
        files = ColumnarFiles(self._files, self.format, self.partition_types)
        return self._frame(files.schema, files.partitions)  # type: ignore[arg-type]

    def watched(self, frame: Frame) -> Frame:
        return frame  # as all of this source's are

    def _scan(self, schema: pa.Schema, partitions: list[Callable[[], Batches]]) -> Frame:
        return self._frame(schema, lambda _: [*partitions])

    def _frame(self, schema: pa.Schema, plan: Plan) -> Frame:
        def checked(wanted: Collection[int]) -> list[Partition]:
            refuse_change(changed_file(self._stamps))
            return plan(wanted)

        empty = empty_batch(schema)
        return LocalFrame(self.engine, empty, checked, reads=self._inputs, stamps=self._stamps)


def may_be_a_table(name: str) -> bool:
    """A slip in the name of a file should not start Spark, to look for a table `csv`."""
    endings = "csv tsv txt dat log gz bz2 json jsonl parquet orc xlsx xls arff basket"
    return is_table_name(name) and Path(name).suffix[1:].lower() not in endings.split()


def _partition_columns(listing: Listing, name: str) -> list[str]:
    """Those in the names of folders such as `day=1`, which all files must have alike."""
    ways = listing.subfolders()
    columns, *others = {tuple(unquote(each.partition("=")[0]) for each in way) for way in ways}
    if others or not all("=" in folder for way in ways for folder in way):
        deepest = max(listing.files, key=lambda each: len(each.parts))
        raise InputError(has_subfolders(name, str(deepest)))
    return list(columns)
