"""The rules alone, as one file for a spreadsheet."""

import uuid
from collections.abc import Iterable
from contextlib import suppress

from pyspark.sql import DataFrame, SparkSession

from sparkarm.io.export import BYTE_ORDER_MARK
from sparkarm.io.manifest import Manifest
from sparkarm.io.output import Output
from sparkarm.io.storage import Location
from sparkarm.options import OutputOptions

_START = f"{BYTE_ORDER_MARK}antecedent,consequent,freq,antecedent_freq,".encode()


class RulesFile(Output):
    def __init__(self, spark: SparkSession, options: OutputOptions, found: str) -> None:
        super().__init__(options, found)
        with self._writing():
            self._file = Location.of(spark, str(options.output))

    def check(self, input_files: Iterable[str]) -> None:
        with self._writing():
            self._refuse_to_hold(self._file, input_files)
            self._has_replaceable_rules()

    def write(self, found: DataFrame, rules: DataFrame, manifest: Manifest) -> None:
        n_rules = manifest.counts.n_rules
        self._require_room("rules", n_rules)
        with self._writing():
            if self._has_replaceable_rules() and not n_rules:
                self._refuse_to_empty("rules")
            staging = self._file.beside(f"_sparkarm_staging_{uuid.uuid4().hex}")
            new, previous = staging / "new.csv", staging / "previous.csv"
            try:
                self._write_csv(rules, new, staging / "parts")
                self._has_replaceable_rules()  # writing took time
                if self._file.exists():
                    self._file.move_to(previous)
                new.move_to(self._file)
            finally:
                with suppress(Exception):
                    if previous.exists() and not self._file.exists():
                        previous.move_to(self._file)
                    staging.delete()

    def _has_replaceable_rules(self) -> bool:
        if not self._file.exists():
            return False
        start = b"" if self._file.is_folder() else self._file.read_bytes(limit=1000)
        self._require_replaceable(is_ours=start.startswith(_START))
        return bool(start.partition(b"\n")[2])
