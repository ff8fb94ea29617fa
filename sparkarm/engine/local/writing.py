"""Partitions as files, which are as Spark would write them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import rewritten
from sparkarm.engine.interface import Batches, FileFormat
from sparkarm.engine.local.sql.casts import BLANKS
from sparkarm.engine.local.sql.spelling import as_cell, as_json, joined
from sparkarm.kernels.core.runs import runs_of

_ENDINGS = {"parquet": "snappy.parquet", "jsonl": "json", "csv": "csv", "text": "txt"}
_ROW_GROUP_BYTES = 16 << 20
_ROWS_AT_ONCE = 1 << 16


@contextmanager
def into(
    folder: str, format: FileFormat, empty: pa.RecordBatch
) -> Iterator[Callable[[Batches, int], None]]:
    """A way to write each partition. Those without rows make no file, unless all are so."""

    def write(batches: Batches, number: int) -> None:
        if (first := next(filter(len, batches), None)) is not None:
            write_file(chain([first], batches), number)

    def write_file(batches: Batches, number: int) -> None:
        file = Path(folder, f"part-{number:05}.{_ENDINGS[format]}")
        if format == "parquet":
            _write_parquet(file, batches, empty.schema)
        else:
            _write_lines(file, batches, format, empty.schema.names)

    Path(folder).mkdir(parents=True)
    yield write
    if not any(Path(folder).iterdir()):
        write_file(iter([]), 0)
    Path(folder, "_SUCCESS").touch()


def _write_parquet(file: Path, batches: Batches, schema: pa.Schema) -> None:
    import pyarrow.parquet as pq

    with pa.OSFile(str(file), "wb") as sink, pq.ParquetWriter(sink, schema) as writer:
        for run in runs_of(batches, lambda batch: batch.nbytes, _ROW_GROUP_BYTES):
            writer.write_table(pa.Table.from_batches(run, schema))


def _write_lines(file: Path, batches: Batches, format: FileFormat, names: list[str]) -> None:
    def put(lines: pa.Array) -> None:
        ended = joined(lines, "\r\n" if format == "csv" else "\n")
        sink.write(
            pc.binary_join(pa.ListArray.from_arrays([0, len(ended)], ended), "")[0].as_buffer()
        )

    with file.open("wb") as sink:
        if format == "csv":
            put(_csv_lines([pa.array([name]) for name in names]))
        for batch in batches:
            for start in range(0, len(batch), _ROWS_AT_ONCE):
                columns = batch[start : start + _ROWS_AT_ONCE].columns
                if format == "jsonl":
                    put(as_json(pa.StructArray.from_arrays(columns, names)))
                else:
                    put(_csv_lines(columns) if format == "csv" else columns[0])


def _csv_lines(columns: list[pa.Array]) -> pa.Array:
    """Arrow's own writer puts all text in quotes, or none."""

    def quoted(text: pa.Array) -> pa.Array:
        return joined('"', pc.replace_substring(text, '"', '""'), '"')

    def cells(values: pa.Array) -> pa.Array:
        text = as_cell(values)
        if values.type == pa.string():
            text = pc.ascii_trim(text, BLANKS)
            text = rewritten(text, pc.match_substring_regex(text, '^$|[,"\r\n]'), quoted)
        return text.fill_null("")

    return pc.binary_join_element_wise(*map(cells, columns), ",")
