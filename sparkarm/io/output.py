"""The result folder, replaced whole or not at all.

A result is written to a staging folder inside the target, and then swapped in. The old manifest is
the first thing to leave and the new one the last to arrive, so a manifest means a complete result.
"""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from pyspark.sql import DataFrame, SparkSession

from sparkarm.errors import OutputError, SparkArmError
from sparkarm.failures import explained, root_cause
from sparkarm.io.manifest import Counts, Manifest, read_counts
from sparkarm.io.source import without_password
from sparkarm.io.storage import Location

MANIFEST = "manifest.json"
_TABLES = ("itemsets", "rules")
_STAGING = "_sparkarm_staging_"
_PREVIOUS = "_sparkarm_previous"


class ResultFolder:
    def __init__(self, spark: SparkSession, path: str, overwrite: bool, allow_empty: bool) -> None:
        self._name = without_password(path)
        self._overwrite = overwrite
        self._allow_empty = allow_empty
        with self._writing():
            self._folder = Location.of(spark, path)
            self._previous = self._folder / _PREVIOUS

    def check(self, input_files: Iterable[str]) -> None:
        """Refuse now, before any mining, what `write` could not or may not do."""
        with self._writing():
            if any(map(self._folder.holds, input_files)):
                raise OutputError(f"{self._name} holds the input. Choose another `output`.")
            self._replaceable_result()

    def write(self, itemsets: DataFrame, rules: DataFrame, manifest: Manifest) -> None:
        with self._writing():
            self._refuse_to_empty(self._replaceable_result(), manifest.counts)
            staging = self._folder / f"{_STAGING}{uuid.uuid4().hex}"
            try:
                # First, so that its absence shows if another run cleared the staging folder away.
                (staging / "pending.json").write_bytes(manifest.to_json())
                for name, frame in zip(_TABLES, (itemsets, rules), strict=True):
                    frame.write.parquet(str(staging / name))
                self._replaceable_result()  # writing took time
                self._swap_in(staging)
            finally:
                with suppress(Exception):  # what this leaves undone, the next run does
                    self._settle_swap()
                    staging.delete()

    def _replaceable_result(self) -> Counts | None:
        """The counts of the result that is there and may be replaced, if there is one."""
        if not self._folder.exists():
            return None
        if not self._folder.is_folder():
            raise OutputError(f"{self._name} is a file. `output` takes a folder.")
        self._settle_swap()
        names = {name for name in self._folder.names() if not name.startswith(_STAGING)}
        if not names:
            return None
        counts = read_counts((self._folder / MANIFEST).read_bytes()) if MANIFEST in names else None
        if counts is None:
            raise OutputError(
                f"{self._name} is not empty, and is not a result that this version of sparkarm "
                "knows. It is never replaced: choose another `output`."
            )
        if not self._overwrite:
            raise OutputError(f"{self._name} already holds a result. Replace it with `overwrite`.")
        return counts

    def _refuse_to_empty(self, old: Counts | None, new: Counts) -> None:
        if old is None or self._allow_empty:
            return
        sizes = ("rules", old.n_rules, new.n_rules), ("itemsets", old.n_itemsets, new.n_itemsets)
        for table, n_old, n_new in sizes:
            if n_old and not n_new:
                raise OutputError(
                    f"This run found no {table}, so the {n_old:,} in {self._name} were kept. "
                    "To replace them all the same, add `allow_empty`."
                )

    def _swap_in(self, staging: Location) -> None:
        self._previous.make_folder()
        for name in (MANIFEST, *_TABLES):
            if (self._folder / name).exists():
                (self._folder / name).move_to(self._previous / name)
        (self._previous / "emptied").write_bytes(b"")
        for name in _TABLES:
            (staging / name).move_to(self._folder / name)
        (staging / "pending.json").move_to(self._folder / MANIFEST)
        for name in self._folder.names():
            if name.startswith(_STAGING):  # ours, and those of runs that were killed
                with suppress(OSError):
                    (self._folder / name).delete()

    def _settle_swap(self) -> None:
        """End a swap at whatever step it stopped: keep a complete result, or bring the old back."""
        if not self._previous.exists():
            return
        if not (self._folder / MANIFEST).exists():
            if (self._previous / "emptied").exists():  # so the tables in the folder are new ones
                for name in _TABLES:
                    (self._folder / name).delete()
                (self._previous / "emptied").delete()
            for name in (*_TABLES, MANIFEST):
                if (self._previous / name).exists():
                    (self._previous / name).move_to(self._folder / name)
        self._previous.delete()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with explained():
                yield
        except SparkArmError:
            raise
        except Exception as error:
            cause = without_password(root_cause(error))
            raise OutputError(f"Cannot write to {self._name}: {cause}") from error
