"""A result and its manifest, in a folder or as tables, replaced whole or not at all.

A result is written to a staging folder inside the target, and then swapped in. The old manifest is
the first thing to leave and the new one the last to arrive, so a manifest means a complete result.
"""

import uuid
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any

from sparkarm.engine.interface import Engine, Frame, Place
from sparkarm.engine.locks import LOCK, Confirm
from sparkarm.engine.places import Inputs
from sparkarm.errors import OutputError
from sparkarm.options import OutputOptions
from sparkarm.store.export import write_jsonl
from sparkarm.store.manifest import MANIFEST, Manifest, read_manifest
from sparkarm.store.output import Output

_STAGING = "_sparkarm_staging_"
_PREVIOUS = "_sparkarm_previous"
_BEGUN = "begun"
_ARRIVING = "arriving"  # a note in that folder, of the entries that are now new ones


class ResultFolder(Output):
    def __init__(self, engine: Engine, options: OutputOptions, tables: Sequence[str]) -> None:
        super().__init__(options, tables)
        self._format = options.output_format or "parquet"
        self._entries = _entries(tables, self._format)
        with self.writing():
            path, is_table = str(options.output), self._format == "table"
            self._folder: Place = engine.tables(path, tables) if is_table else engine.file(path)
            self._previous = self._folder / _PREVIOUS
            self.addresses = self._folder.addresses

    def holds(self, inputs: Inputs) -> bool:
        return self._folder.holds(inputs)

    def lock(self) -> AbstractContextManager[Confirm]:
        if not self._folder.is_folder() and self._folder.exists():
            raise OutputError(f"{self.name} is a file. `output` takes a folder.")
        return self._folder.lock(LOCK)

    def check(self) -> None:
        self._replaceable_result()

    def write(self, frames: Mapping[str, Frame], manifest: Manifest) -> None:
        with self.writing():
            old = self._replaceable_result()
            for table, n_rows in manifest.counts.sizes.items():
                if old and old.counts.sizes.get(table) and not n_rows:
                    self._refuse_to_empty(table)
                if self._format == "csv":
                    self._require_room(table, n_rows)
            staging = self._folder / f"{_STAGING}{uuid.uuid4().hex}"
            try:
                # First, so that its absence shows if another run cleared the staging folder away.
                (staging / _BEGUN).write_bytes(b"")
                for name, table in zip(self._entries, self._tables, strict=True):
                    self._export(frames[table], staging, name)
                (staging / "pending.json").write_bytes(manifest.to_json())
                if not (staging / _BEGUN).exists():
                    raise OSError("another job has removed what was written so far")
                self._confirm()
                self._swap_in(staging, self._replaceable_result())  # writing took time
            finally:
                with suppress(Exception):  # what this leaves undone, the next run does
                    staging.delete()

    def _export(self, frame: Frame, staging: Any, name: str) -> None:
        if self._format == "csv":
            self._write_csv(frame, staging / name, staging / f"{name}_parts")
        elif self._format == "jsonl":
            write_jsonl(frame, staging / name)
        else:
            (staging / name).write_rows(frame)

    def _replaceable_result(self) -> Manifest | None:
        """The result that is there and may be replaced, if there is one."""
        if not self._folder.exists():
            return None
        self._settle_swap()
        names = {name for name in self._folder.names() if not name.startswith((_STAGING, LOCK))}
        if not names:
            return None
        old = read_manifest((self._folder / MANIFEST).read_bytes()) if MANIFEST in names else None
        ours = _entries(old.tables, old.output_format) if old else []
        is_alike = old and ("rules" in old.tables) == ("rules" in self._tables)
        self._require_replaceable(bool(is_alike and names.intersection(self._entries) <= set(ours)))
        return old

    def _swap_in(self, staging: Any, old: Manifest | None) -> None:
        try:
            self._previous.make_folder()
            for name in (MANIFEST, *_entries(old.tables, old.output_format)) if old else ():
                if (entry := self._folder / name).exists():
                    leave = entry.set_aside if name in self._entries else entry.move_to
                    leave(self._previous / name)
            (self._previous / _ARRIVING).write_bytes(" ".join(self._entries).encode())
            for name in self._entries:
                (staging / name).move_to(self._folder / name)
            (staging / "pending.json").move_to(self._folder / MANIFEST)
        finally:
            with suppress(Exception):
                self._settle_swap()
        for name in self._folder.names():
            if name.startswith(_STAGING):  # ours, and those of runs that were killed
                with suppress(OSError):
                    (self._folder / name).delete()

    def _settle_swap(self) -> None:
        """End a swap at whatever step it stopped: keep a complete result, or bring the old back."""
        if not self._previous.exists():
            return
        if not (self._folder / MANIFEST).exists():
            if (note := self._previous / _ARRIVING).exists():
                for name in note.read_bytes().decode().split():
                    if not ((self._folder / name).is_atomic and (self._previous / name).exists()):
                        (self._folder / name).delete()
                note.delete()
            for name in sorted(self._previous.names(), key=MANIFEST.__eq__):  # that comes last
                (self._previous / name).move_back(self._folder / name)
        self._previous.delete()


def _entries(tables: Sequence[str], output_format: str) -> list[str]:
    return [table + ".csv" * (output_format == "csv") for table in tables]
