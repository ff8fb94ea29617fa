"""Whether two places in a file system overlap, under any of their names."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

_ADDRESS = re.compile(r"(?P<scheme>[a-z][a-z0-9+.-]+):(?://(?P<host>[^/]*))?(?P<path>/.*)?", re.I)
_GLOB_PART = re.compile(r"\\.|\[[^\]]+\]|.", re.DOTALL)
_WILDCARDS = {"*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")"}


class Inputs(NamedTuple):
    """What some frames read, which no output may overlap."""

    paths: set[str]  # of files, and of folders that are read whole
    patterns: set[str]  # the globs or paths that found them
    results: set[str]  # the folders of loaded models
    tables: set[str]

    @staticmethod
    def joined(parts: Iterable["Inputs"]) -> "Inputs":
        inputs = Inputs(set(), set(), set(), set())
        for part in parts:
            for own, other in zip(inputs, part, strict=True):
                own.update(other)
        return inputs

    @property
    def locations(self) -> set[str]:
        return self.paths | self.patterns | self.results


def real_address(address: str) -> str:
    return _spellings(address)[-1]


def _spellings(address: str) -> list[str]:
    """The address in full. A local one also without the links above it, and without any."""
    parts = _ADDRESS.fullmatch(address)
    if parts and parts["scheme"].lower() != "file":
        host = (parts["host"] or "").lower()
        return [posixpath.normpath(f"{parts['scheme'].lower()}:/{host}/{parts['path'] or ''}")]
    # On Windows an address has a slash before the drive.
    path = Path(re.sub(r"^/(?=\w:/)", "", parts["path"] or "/") if parts else address)
    real_folder = Path(os.path.realpath(path.parent))
    names = (path.absolute(), real_folder / path.name, os.path.realpath(path))
    return [Path(os.path.normcase(os.path.normpath(name))).as_posix() for name in names]


def lies_in(addresses: Iterable[str], places: Iterable[str]) -> bool:
    """Whether one of the addresses is one of the places, or is below it."""
    names = {name for place in places for name in _spellings(place)}
    return any(not names.isdisjoint(_upwards(address)) for address in addresses)


def literal_glob(path: str) -> str:
    """Keeps a name such as "sales [old].csv" from being taken for a glob."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)


def is_read_by(address: str, pattern: str) -> bool:
    """Whether Hadoop's glob matches the address, or a folder above it."""
    parts = _GLOB_PART.findall(pattern)
    wild = [at for at, part in enumerate(parts) if part in _WILDCARDS or part[0] == "["]
    if not wild:
        return lies_in([address], [_literal(parts)])
    start = max((at + 1 for at in range(wild[0]) if parts[at] == "/"), default=0)
    folders = (re.escape(name.rstrip("/")) for name in _spellings(_literal(parts[:start])))
    glob = re.compile(f"(?:{'|'.join(folders)})/{_as_regex(parts[start:]).rstrip('/')}")
    return any(map(glob.fullmatch, _upwards(address)))


def _upwards(address: str) -> Iterator[str]:
    for name in _spellings(address):
        yield from (name, *map(str, PurePosixPath(name).parents))


def _literal(parts: list[str]) -> str:
    return "".join(part[-1] for part in parts)


def _as_regex(parts: list[str]) -> str:
    regex, depth = "", 0
    for part in parts:
        if part in _WILDCARDS and (depth or part != "}"):
            regex += _WILDCARDS[part]
            depth += (part == "{") - (part == "}")
        elif part == "," and depth:
            regex += "|"
        elif part[0] == "[" and len(part) > 1:
            regex += re.sub(r"^\[!", "[^", part)
        else:
            regex += re.escape(part[-1])
    return regex + ")" * depth
