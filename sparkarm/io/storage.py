"""Files and folders as Spark sees them, through its own Hadoop file systems."""

import os
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from pyspark.sql import SparkSession

from sparkarm import runtime
from sparkarm.errors import OutputError


@dataclass(frozen=True)
class Location:
    """A fully qualified path. One without a scheme is on Spark's default file system."""

    _jvm: Any
    _files: Any
    _path: Any

    @staticmethod
    def of(spark: SparkSession, path: str) -> "Location":
        if runtime.is_connect(spark):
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

    def beside(self, name: str) -> "Location":
        return Location(self._jvm, self._files, self._path.getParent()) / name

    def exists(self) -> bool:
        return bool(self._files.exists(self._path))

    def is_folder(self) -> bool:
        return bool(self._files.isDirectory(self._path))

    def names(self) -> set[str]:
        """What the folder holds."""
        return {entry.getPath().getName() for entry in self._files.listStatus(self._path)}

    def holds(self, file_uri: str) -> bool:
        return not _spellings(str(self)).isdisjoint(
            spelling[:at]
            for spelling in _spellings(unquote(file_uri))
            for at, character in enumerate(spelling + "/")
            if character == "/"
        )

    def make_folder(self) -> None:
        _require(self._files.mkdirs(self._path), f"create {self}")

    def delete(self) -> None:
        _require(self._files.delete(self._path, True) or not self.exists(), f"delete {self}")

    def move_to(self, target: "Location") -> None:
        # Onto an existing folder, Hadoop would move the source into it.
        moved = not target.exists() and self._files.rename(self._path, target._path)
        _require(moved, f"move {self} to {target}")

    def read_bytes(self, limit: int = 1 << 30) -> bytes:
        """Of a file, or of the parts of a folder, which is how Spark itself writes one."""
        if self.is_folder():
            parts = sorted(name for name in self.names() if name.startswith("part-"))
            return b"".join((self / part).read_bytes(limit) for part in parts)
        self._files.setVerifyChecksum(False)  # a local file may have been edited by hand
        size = min(limit, self._files.getFileStatus(self._path).getLen())
        stream = self._files.open(self._path)
        try:
            return bytes(self._jvm.org.apache.commons.io.IOUtils.toByteArray(stream, size))
        finally:
            stream.close()
            self._files.setVerifyChecksum(True)

    def forget_checksum(self) -> None:
        """Hadoop keeps a hidden file beside a local one, and would refuse it once it is edited."""
        self.beside(f".{self._path.getName()}.crc").delete()

    def write_bytes(self, data: bytes) -> None:
        stream = self._files.create(self._path)
        try:
            stream.write(data)
        finally:
            stream.close()


def _spellings(location: str) -> set[str]:
    """A local path also as it is without symbolic links."""
    if not location.startswith("file:"):
        return {location.rstrip("/")}
    path = "/" + location.removeprefix("file:").lstrip("/")
    return {path.rstrip("/"), os.path.realpath(path).rstrip("/")}


def _require(done: bool, action: str) -> None:
    if not done:
        raise OSError(f"The file system refused to {action}")
