"""The files of a source as they were when it was opened, so that a change is an error.

Spark lists files when a frame is made, and reads as many bytes as it listed whenever the frame is
used. Of a file that was replaced in between, that would be a part, under the old file's header.
"""

import json
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from pyspark.sql import DataFrame, SparkSession

from sparkarm.engine.changes import Stamps, stamps_of
from sparkarm.engine.spark import plans, platform
from sparkarm.engine.spark.storage import local_path
from sparkarm.options.addresses import without_password

_KEY = "sparkarm_snapshot"


class Snapshot(NamedTuple):
    pattern: str
    stamps: Stamps

    @staticmethod
    def of(spark: SparkSession, pattern: str, files: Collection[str]) -> "Snapshot":
        return Snapshot(pattern, _stamps(spark, pattern, files))

    @staticmethod
    def all_in(frame: DataFrame, unless_cached: bool = False) -> list["Snapshot"]:
        return [Snapshot(*json.loads(note)) for note in plans.notes(frame, _KEY, unless_cached)]

    def only(self, files: Collection[str]) -> "Snapshot":
        return self._replace(
            stamps={file: self.stamps[file] for file in self.stamps.keys() & files}
        )

    def attach_to(self, frame: DataFrame) -> None:
        plans.leave_note(frame, _KEY, json.dumps(self))

    def changed_files(self, spark: SparkSession) -> list[str]:
        """A file that has come since is no change."""
        now = _stamps(spark, self.pattern, self.stamps)
        return [file for file, stamp in self.stamps.items() if now.get(file) != stamp]


def watch_files(frame: DataFrame) -> Callable[[], str | None] | None:
    snapshots = _to_be_read(frame)
    return partial(_first_change, frame, snapshots) if snapshots else None


def _to_be_read(frame: DataFrame) -> list[Snapshot]:
    snapshots = Snapshot.all_in(frame, unless_cached=True)
    if snapshots and platform.is_connect(frame.sparkSession):
        with suppress(Exception):  # as when the files are gone
            if not frame.inputFiles():  # its only sign of a cache
                return []
    return snapshots


def _first_change(frame: DataFrame, snapshots: list[Snapshot]) -> str | None:
    changed = (file for each in snapshots for file in each.changed_files(frame.sparkSession))
    return next((without_password(unquote(file)) for file in changed), None)


def _stamps(spark: SparkSession, pattern: str, files: Collection[str]) -> Stamps:
    """Files that are gone have none."""
    if not files:
        return {}
    paths = {file: path for file in files if (path := local_path(file))}
    if platform.is_connect(spark) or len(paths) < len(files):
        return _stamps_by_spark(spark, pattern)
    found = stamps_of(map(str, paths.values()))
    return {file: found[str(path)] for file, path in paths.items() if str(path) in found}


def _stamps_by_spark(spark: SparkSession, pattern: str) -> Stamps:
    try:
        files = spark.read.load(pattern, "binaryFile", recursiveFileLookup=True)
        columns = "_metadata.file_path", "length", "unix_millis(modificationTime)"
        return {file: stamp for file, *stamp in files.selectExpr(*columns).collect()}
    except Exception as error:
        if "PATH_NOT_FOUND" in str(error):
            return {}
        raise
