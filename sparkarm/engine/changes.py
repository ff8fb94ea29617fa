"""A file that changes between being opened and being read is an error."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from sparkarm.engine.interface import Frame
from sparkarm.errors import InputError

Stamps = Mapping[str, list[int]]  # the size and times of each file


def stamps_of(files: Iterable[str]) -> dict[str, list[int]]:
    """Of files on this machine. Those that are gone have none."""
    stamps = {}
    for file in files:
        with suppress(OSError):
            status = Path(file).stat()
            # A copy can keep the time of modification, but not that of the change.
            stamps[file] = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return stamps


def changed_file(stamps: Stamps) -> str | None:
    now = stamps_of(stamps)
    return next((file for file, stamp in stamps.items() if now.get(file) != stamp), None)


def refuse_change(file: str | None) -> None:
    if file:
        raise InputError(
            f"{file} has changed since it was opened. Read it again, or read a copy of a "
            "file that is still being written."
        )


@contextmanager
def unchanged(*frames: Frame | None) -> Iterator[None]:
    """The block reads these frames, and must get the files that they were made from."""
    watches = [watch for frame in frames if frame and (watch := frame.watch_files())]

    def check() -> None:
        for watch in watches:
            refuse_change(watch())

    check()  # or a cache of the caller's would be filled from the wrong file, and then pass
    try:
        yield
    except Exception:
        check()  # which is then the true cause
        raise
    check()
