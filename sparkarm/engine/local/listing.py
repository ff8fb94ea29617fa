"""The files that a path or a glob stands for, which are those that Spark would read."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sparkarm.engine.formats import MARKER
from sparkarm.errors import InputError

_BRACES = re.compile(r"(?<!\\)\{([^{}]*)\}")


class Listing(NamedTuple):
    roots: list[Path]  # the files and folders that the name matches
    files: list[Path]

    @staticmethod
    def of(path: Path) -> "Listing":
        """A name is a glob only if no file has it."""
        matches = (match for each in _expanded(str(path)) for match in glob.glob(each))  # noqa: PTH207
        roots = [path] if os.path.lexists(path) else sorted(set(map(Path, matches)))
        roots = [root for root in roots if root == path or not _is_hidden(root)]
        try:
            files = [path] if path.is_file() else [f for root in roots for f in _files_in(root)]
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
        # A file such as _june.csv is data among others of its ending, and else a job's note.
        endings = {file.suffix for file in files if not file.name.startswith("_")}
        return Listing(roots, [file for file in files if not endings or file.suffix in endings])

    def subfolders(self) -> set[tuple[str, ...]]:
        """The ways from a root down to a file."""
        roots = set(self.roots)
        return {
            file.relative_to(next(at for at in (file, *file.parents) if at in roots)).parts[:-1]
            for file in {file.parent: file for file in self.files}.values()
        }

    @property
    def is_delta_table(self) -> bool:
        return any(any(root.glob("_delta_log/*.json")) for root in self.roots if root.is_dir())


def _files_in(place: Path) -> Iterator[Path]:
    if place.is_dir():
        for entry in sorted(place.iterdir()):
            yield from () if _is_hidden(entry) else _files_in(entry)
    elif place.is_file() and place.stat().st_size:
        yield place


def _is_hidden(place: Path) -> bool:
    if place.name.startswith("_") and "=" not in place.name:
        return place.is_dir() or bool(re.match(MARKER, place.name))
    return place.name.startswith(".") or place.name.endswith("._COPYING_")


def _expanded(pattern: str) -> Iterator[str]:
    """Hadoop's globs, as Python's."""
    if not (braces := _BRACES.search(pattern)):
        plain = re.sub(r"\\(.)", lambda mark: glob.escape(mark[1]), pattern)
        yield (plain if os.sep == "/" else pattern).replace("[^", "[!")
        return
    for choice in braces[1].split(","):
        yield from _expanded(pattern[: braces.start()] + choice + pattern[braces.end() :])
