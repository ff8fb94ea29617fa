"""The rules or the recommendations alone, as one file for a spreadsheet."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from pyspark.sql import DataFrame, SparkSession

from sparkarm.io.export import BYTE_ORDER_MARK
from sparkarm.io.manifest import Manifest
from sparkarm.io.output import Output
from sparkarm.io.storage import Location
from sparkarm.options import OutputOptions

_HEADERS = {
    "rules": "antecedent,consequent,freq,antecedent_freq,",
    "recommendations": "rank,item,score,antecedent,",
}


class SheetFile(Output):
    def __init__(self, spark: SparkSession, options: OutputOptions, tables: Sequence[str]) -> None:
        super().__init__(options, tables)
        [self._table] = _HEADERS.keys() & tables
        with self._writing():
            self._file = Location.of(spark, str(options.output))

    def check(self, input_files: Iterable[str]) -> None:
        with self._writing():
            self._refuse_to_hold(self._file, input_files)
            self._has_replaceable_rows()

    def write(self, frames: Mapping[str, DataFrame], manifest: Manifest) -> None:
        n_rows = manifest.counts.sizes[self._table]
        self._require_room(self._table, n_rows)
        with self._writing():
            if self._has_replaceable_rows() and not n_rows:
                self._refuse_to_empty(self._table)
            staging = self._file.beside(f"_sparkarm_staging_{uuid.uuid4().hex}")
            new, previous = staging / "new.csv", staging / "previous.csv"
            try:
                self._write_csv(frames[self._table], new, staging / "parts")
                self._has_replaceable_rows()  # writing took time
                if self._file.exists():
                    self._file.move_to(previous)
                new.move_to(self._file)
            finally:
                with suppress(Exception):
                    if previous.exists() and not self._file.exists():
                        previous.move_to(self._file)
                    staging.delete()

    def _has_replaceable_rows(self) -> bool:
        if not self._file.exists():
            return False
        start = b"" if self._file.is_folder() else self._file.read_bytes(limit=1000)
        header = BYTE_ORDER_MARK + _HEADERS[self._table]
        self._require_replaceable(is_ours=start.startswith(header.encode()))
        return bool(start.partition(b"\n")[2])
