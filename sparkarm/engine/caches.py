"""Who releases a cached frame, and when."""

import uuid
import weakref
from typing import Any, Self

from sparkarm.engine.interface import Frame


class Caches:
    """Frames that are cached until `release` or the end of a `with` block, unless kept.

    Where the platform caches nothing, they are stored in the `work_dir`, which does not keep
    their partitions.
    """

    def __init__(self, work_dir: str | None = None) -> None:
        self._work_dir = work_dir
        self.are_refused = False  # then each action on a frame computes it again
        self._frames: list[Frame] = []
        self._users: list[tuple[Frame, weakref.ref[Any]]] = []

    def add(self, frame: Frame) -> Frame:
        if not frame.cache():
            if self._work_dir:
                frame = frame.stored(f"{self._work_dir.rstrip('/')}/sparkarm_{uuid.uuid4().hex}")
            else:
                self.are_refused = True
        self._frames.append(frame)
        return frame

    def keep(self, frame: Frame) -> None:
        self._frames = [other for other in self._frames if other is not frame]

    def keep_for(self, frame: Frame, user: object) -> None:
        """Take over a cached frame for as long as `user` exists, and at least until the next."""
        for earlier, its_user in self._users:
            if its_user() is None:
                earlier.release()
        self._users = [
            *(each for each in self._users if each[1]() is not None),
            (frame, weakref.ref(user)),
        ]

    def release(self) -> None:
        while self._users:
            self._users.pop()[0].release()
        while self._frames:
            self._frames.pop().release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
