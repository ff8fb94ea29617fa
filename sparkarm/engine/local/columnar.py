"""Parquet and ORC files, with their schemas merged and the columns of their folders."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from sparkarm.engine.arrow_types import INSTANT, conformed, from_arrow, spark_like, to_arrow
from sparkarm.engine.interface import Batches
from sparkarm.engine.local.sql.casts import DATE, DOUBLE, INT, LONG, TEXT, cast
from sparkarm.engine.local.storage import uri_of
from sparkarm.engine.local.threads import count_cores
from sparkarm.engine.partitions import merged_by_their_type, partition_values
from sparkarm.engine.types import STRING, Schema, Type
from sparkarm.errors import InputError
from sparkarm.kernels.core.runs import runs_of

_PARTITION_ROWS = 4_000_000
_BATCH_CELLS = 1 << 22
_MOST_BATCH_ROWS = 1 << 17
_SPELLINGS = {INT: r"[-+]?\d+", LONG: r"[-+]?\d+", DOUBLE: r".*\d.*", DATE: r"\d{4}-\d\d-\d\d"}


class _Piece(NamedTuple):
    """A row group or a stripe."""

    file: Path
    number: int
    n_rows: int
    names: dict[str, str]  # of the file's columns, by their lower case


class ColumnarFiles:
    def __init__(self, files: Sequence[Path], format: str, partition_types: Schema) -> None:
        self._describe, self._read = _WAYS[format]
        self._pieces: list[_Piece] = []
        fields: dict[str, pa.Field] = {}
        for file in files:
            with _reading(file):
                schema, sizes = self._describe(file)
            names = {name.lower(): name for name in schema.names}
            if len(names) < len(schema):
                raise InputError(f"Cannot read {file}: two columns have one name. Rename one.")
            self._pieces += [_Piece(file, at, size, names) for at, size in enumerate(sizes)]
            for field in schema:
                _merge(fields, pa.field(field.name, spark_like(field.type)), file)
        self._values = {}
        for name, kind in partition_types.items():
            values = cast(_spelled(name, files), to_arrow(kind))
            self._values[name.lower()] = dict(zip(files, values, strict=True))
            fields[name.lower()] = pa.field(name, self._values[name.lower()][files[0]].type)
        self.schema = pa.schema(fields.values())

    def partitions(self, wanted: Collection[int]) -> list[Callable[[], Batches]]:
        n_rows = sum(piece.n_rows for piece in self._pieces)
        enough = min(_PARTITION_ROWS, max(1, n_rows // count_cores()))
        runs = runs_of(self._pieces, lambda piece: piece.n_rows, enough)
        return [partial(self._batches, run, wanted) for run in runs]

    def _batches(self, pieces: list[_Piece], wanted: Collection[int]) -> Batches:
        keys = {self.schema[at].name.lower() for at in wanted} - self._values.keys()
        n_rows = min(_MOST_BATCH_ROWS, max(1, _BATCH_CELLS // max(1, len(keys))))
        for piece in pieces:
            with _reading(piece.file):
                names = [name for key, name in piece.names.items() if key in keys]
                for batch in self._read(piece, names, n_rows):
                    columns = [
                        self._column(batch, piece, field) if at in wanted else pa.nulls(len(batch))
                        for at, field in enumerate(self.schema)
                    ]
                    yield pa.RecordBatch.from_arrays(columns, self.schema.names)

    def _column(self, batch: pa.RecordBatch, piece: _Piece, field: pa.Field) -> pa.Array:
        if (key := field.name.lower()) in self._values:
            return pa.repeat(self._values[key][piece.file], len(batch))
        if key not in piece.names:
            return pa.nulls(len(batch), field.type)
        return conformed(batch[piece.names[key]], field.type)


def _merge(fields: dict[str, pa.Field], field: pa.Field, file: Path) -> None:
    known = fields.setdefault(field.name.lower(), field)
    if pa.types.is_null(known.type):
        fields[field.name.lower()] = known.with_type(field.type)
    elif field.type not in (known.type, pa.null()):
        raise InputError(
            f'Cannot read {file}: its column "{field.name}" is {from_arrow(field.type)}, and in '
            f"another file {from_arrow(known.type)}."
        )


def partition_type(name: str, files: Sequence[Path]) -> Type:
    """As Spark infers it from the names of the folders."""
    text = _spelled(name, files)
    for kind, spelling in _SPELLINGS.items():
        fits = all(re.fullmatch(spelling, each) for each in text.drop_null().unique().to_pylist())
        if fits and cast(text, kind, is_strict=False).null_count == text.null_count:
            is_lossy = merged_by_their_type({name: from_arrow(kind)}, list(map(uri_of, files)))
            return STRING if is_lossy else from_arrow(kind)
    return STRING


def _spelled(name: str, files: Sequence[Path]) -> pa.Array:
    return pa.array([partition_values(uri_of(file))[name.lower()] for file in files], TEXT)


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {file}: {error}") from error


def _parquet(file: Path) -> "pa.parquet.ParquetFile":
    import pyarrow.parquet as pq

    return pq.ParquetFile(pa.OSFile(str(file)), coerce_int96_timestamp_unit="us")


def _describe_parquet(file: Path) -> tuple[pa.Schema, list[int]]:
    """Spark writes its instants as INT96, which Arrow takes for times without a zone."""
    parquet = _parquet(file)
    leaves = iter(parquet.schema)

    def zoned(kind: pa.DataType) -> pa.DataType:
        if not kind.num_fields:
            return INSTANT if next(leaves).physical_type == "INT96" else kind
        inner = [
            kind.field(at).with_type(zoned(kind.field(at).type)) for at in range(kind.num_fields)
        ]
        if pa.types.is_struct(kind):
            return pa.struct(inner)
        return kind if pa.types.is_map(kind) else pa.list_(inner[0])

    schema = pa.schema(field.with_type(zoned(field.type)) for field in parquet.schema_arrow)
    return schema, [parquet.metadata.row_group(at).num_rows for at in range(parquet.num_row_groups)]


def _read_parquet(piece: _Piece, names: list[str], n_rows: int) -> Batches:
    yield from _parquet(piece.file).iter_batches(n_rows, [piece.number], names)


def _describe_orc(file: Path) -> tuple[pa.Schema, list[int]]:
    from pyarrow import orc

    opened = orc.ORCFile(pa.OSFile(str(file)))
    return opened.schema, [opened.nrows // max(1, opened.nstripes)] * opened.nstripes


def _read_orc(piece: _Piece, names: list[str], n_rows: int) -> Batches:
    from pyarrow import orc

    columns = names or list(piece.names.values())[:1]
    stripe = orc.ORCFile(pa.OSFile(str(piece.file))).read_stripe(piece.number, columns)
    return (stripe[start : start + n_rows] for start in range(0, len(stripe), n_rows))


_WAYS = {"parquet": (_describe_parquet, _read_parquet), "orc": (_describe_orc, _read_orc)}
