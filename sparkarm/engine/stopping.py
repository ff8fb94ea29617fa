"""How a task in this process learns that nobody waits for it any more."""

from contextvars import ContextVar
from threading import Event

stop_signal: ContextVar[Event | None] = ContextVar("stop_signal", default=None)


class StoppedError(Exception):
    """Ends a task. Nobody sees it."""


def stop_if_asked() -> None:
    """For a loop that may go on for long without a batch. Spark kills its workers instead."""
    if (signal := stop_signal.get()) and signal.is_set():
        raise StoppedError
