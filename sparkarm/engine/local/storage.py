"""Files and folders of this machine."""

import re
import shutil
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from sparkarm.engine.interface import File
from sparkarm.engine.locks import Confirm, locked
from sparkarm.errors import InputError, OutputError, SparkArmError
from sparkarm.options.addresses import without_password

USE_SPARK = "Give `engine` spark, or in Python a Spark session."


def is_remote(address: str) -> bool:
    return bool(re.match(r"(?i)(?!file:)[a-z][a-z0-9+.-]+:/", address))


def path_of(address: str, error: type[SparkArmError] = InputError) -> Path:
    if is_remote(address):
        raise error(f"Only Spark reaches {without_password(address)}. {USE_SPARK}")
    return Path(
        re.sub(r"(?i)^file:(?://(?:localhost)?(?=/))?(?:/(?=\w:/))?", "", address)
    ).absolute()


def uri_of(path: Path) -> str:
    """`Path.as_uri` would load all of urllib."""
    return f"file://{quote(path.as_posix(), errors='surrogateescape')}"


@dataclass(frozen=True)
class LocalFile(File):
    """Hadoop keeps a checksum beside each file that Spark writes, which must go where that goes."""

    _path: Path

    @staticmethod
    def of(address: str) -> "LocalFile":
        return LocalFile(path_of(address, OutputError))

    def __str__(self) -> str:
        return str(self._path)

    def __truediv__(self, name: str) -> "LocalFile":
        return LocalFile(self._path / name)

    @property
    def name(self) -> str:
        return self._path.name

    @property
    def parent(self) -> "LocalFile":
        return LocalFile(self._path.parent)

    @property
    def addresses(self) -> set[str]:
        return {str(self)}

    def exists(self) -> bool:
        return self._path.exists()

    def is_folder(self) -> bool:
        return self._path.is_dir()

    def names(self) -> set[str]:
        return {entry.name for entry in self._path.iterdir() if not entry.match(".*.crc")}

    def lock(self, name: str) -> AbstractContextManager[Confirm]:
        return locked(self._path / name)

    def make_folder(self) -> None:
        self._path.mkdir(parents=True, exist_ok=True)

    def delete(self) -> None:
        if self._path.is_dir() and not self._path.is_symlink():
            shutil.rmtree(self._path)
        else:
            self._path.unlink(missing_ok=True)
            self._checksum.unlink(missing_ok=True)

    def move_to(self, target: "LocalFile") -> None:
        if target.exists():
            raise OSError(f"{target} is in the way of {self}")
        self._path.rename(target._path)
        target._checksum.unlink(missing_ok=True)
        if self._checksum.exists():
            self._checksum.rename(target._checksum)

    def _first_bytes(self, limit: int) -> bytes:
        with self._path.open("rb") as opened:
            return opened.read(min(limit, self._path.stat().st_size))

    def write_bytes(self, data: bytes) -> None:
        self.parent.make_folder()
        self._path.write_bytes(data)

    @property
    def _checksum(self) -> Path:
        return self._path.with_name(f".{self.name}.crc")
