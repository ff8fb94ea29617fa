"""Files and folders as Spark sees them, through its own Hadoop file systems."""

from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import url2pathname

from pyspark.sql import SparkSession

from sparkarm.engine.interface import File
from sparkarm.engine.local.storage import LocalFile
from sparkarm.engine.locks import Board, Confirm, leased, locked
from sparkarm.engine.spark import platform
from sparkarm.errors import OutputError


@dataclass(frozen=True)
class Location(File):
    """A fully qualified path. One without a scheme is on Spark's default file system."""

    _jvm: Any
    _files: Any
    _path: Any

    @staticmethod
    def of(spark: SparkSession, path: str) -> "Location":
        if platform.is_connect(spark):
            raise OutputError(
                "Spark Connect cannot move the files of a result. Use spark-submit, or the "
                "`output_format` parquet or table."
            )
        session: Any = spark
        hadoop_path = session._jvm.org.apache.hadoop.fs.Path(path)
        files = hadoop_path.getFileSystem(session._jsparkSession.sessionState().newHadoopConf())
        return Location(session._jvm, files, files.makeQualified(hadoop_path))

    def __str__(self) -> str:
        return str(self._path.toString())

    def __truediv__(self, name: str) -> "Location":
        child = self._jvm.org.apache.hadoop.fs.Path(self._path, name)
        return Location(self._jvm, self._files, child)

    @property
    def name(self) -> str:
        return str(self._path.getName())

    @property
    def parent(self) -> "Location":
        return Location(self._jvm, self._files, self._path.getParent())

    def exists(self) -> bool:
        return bool(self._files.exists(self._path))

    def is_folder(self) -> bool:
        return bool(self._files.isDirectory(self._path))

    def names(self) -> set[str]:
        """Without Hadoop's checksums."""
        if folder := self._local:  # which saves two calls to the JVM for each
            return LocalFile(folder).names()
        return {entry.getPath().getName() for entry in self._files.listStatus(self._path)}

    @property
    def addresses(self) -> set[str]:
        return {str(self), str(self._resolved)}

    def lock(self, name: str) -> AbstractContextManager[Confirm]:
        if folder := self._local:
            return locked(folder / name)
        board = Board(
            self.names, lambda new: (self / new).make_folder(), lambda old: (self / old).delete()
        )
        return leased(board, name)

    def make_folder(self) -> None:
        _require(self._files.mkdirs(self._path), f"create {self}")

    def delete(self) -> None:
        _require(self._files.delete(self._path, True) or not self.exists(), f"delete {self}")

    def move_to(self, target: "Location") -> None:
        # Onto an existing folder, Hadoop would move the source into it.
        moved = not target.exists() and self._files.rename(self._path, target._path)
        _require(moved, f"move {self} to {target}")

    def _first_bytes(self, limit: int) -> bytes:
        if file := self._local:  # past Hadoop's checksum, since it may have been edited by hand
            return LocalFile(file).read_bytes(limit)
        size = min(limit, self._files.getFileStatus(self._path).getLen())
        stream = self._files.open(self._path)
        try:
            return bytes(self._jvm.org.apache.commons.io.IOUtils.toByteArray(stream, size))
        finally:
            stream.close()

    def allow_editing(self) -> None:
        """Hadoop keeps a hidden file beside a local one, and would refuse it once it is edited."""
        (self.parent / f".{self.name}.crc").delete()

    def write_bytes(self, data: bytes) -> None:
        stream = self._files.create(self._path)
        try:
            stream.write(data)
        finally:
            stream.close()

    @property
    def _resolved(self) -> "Location":
        """Where Hadoop's table of mounts leads."""
        if self._path.toUri().getScheme() != "viewfs" or self._path.isRoot():
            return self
        if not self.exists():
            return self.parent._resolved / self.name
        path = self._files.resolvePath(self._path)
        return Location(self._jvm, path.getFileSystem(self._files.getConf()), path)

    @property
    def _local(self) -> Path | None:
        return local_path(self._resolved._path.toUri().toString())


def local_path(uri: str) -> Path | None:
    if not uri.startswith("file:"):
        return None
    return Path(url2pathname("/" + uri.removeprefix("file:").lstrip("/")))


def _require(done: bool, action: str) -> None:
    if not done:
        raise OSError(f"The file system refused to {action}")


def clear_folder(spark: SparkSession, folder: str) -> None:
    """Where only Spark's writers reach it, an empty folder stays."""
    if is_reachable(spark, folder):
        Location.of(spark, folder).delete()
    else:  # without a row there is no partition, and so no file
        nothing = spark.range(0).selectExpr("id", "id AS part")
        nothing.write.partitionBy("part").parquet(folder, mode="overwrite")


def is_reachable(spark: SparkSession, path: str) -> bool:
    """Hadoop's own calls lack the credentials of Unity Catalog, and Spark Connect has none."""
    with suppress(Exception):
        Location.of(spark, path).exists()
        return True
    return False


def addresses_of(spark: SparkSession, path: str) -> set[str]:
    """Only Hadoop tells what a path without a scheme stands for, or one among its mounts."""
    with suppress(Exception):
        return Location.of(spark, path).addresses
    return {path}
