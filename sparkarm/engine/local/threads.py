"""Partitions on threads. Arrow and the kernels release the GIL, so they use all cores."""

import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any, TypeVar

from sparkarm.engine.stopping import stop_signal

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKS = 0.1  # a wait cannot be interrupted on Windows
_SECONDS_TO_STOP = 0.3
_deadline: ContextVar[float] = ContextVar("deadline", default=float("inf"))

_Result = TypeVar("_Result")


def count_cores() -> int:
    return getattr(os, "process_cpu_count", os.cpu_count)() or 1


@contextmanager
def cancelled_at(deadline: float) -> Iterator[None]:
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


def run_all(jobs: Sequence[Callable[[], _Result]]) -> list[_Result]:
    """The caller's thread only waits, and so answers Ctrl-C at once.

    The error is that of the first job that fails, as far as the earlier ones end soon.
    """
    waiting, ended, stop = iter(list(enumerate(jobs))), SimpleQueue[Any](), Event()
    results: dict[int, _Result] = {}
    errors: dict[int, BaseException] = {}

    def work() -> None:
        stop_signal.set(stop)
        for at, job in waiting:
            if stop.is_set() or errors:
                return
            try:
                results[at] = job()
            except BaseException as error:
                errors[at] = error
            ended.put(at)

    threads = [Thread(target=work, daemon=True) for _ in range(min(count_cores(), len(jobs)))]
    try:
        for thread in threads:
            thread.start()
        for n_ended in range(len(jobs)):
            logger.debug("%s of %s tasks", n_ended, len(jobs))
            _wait_for_one(ended)
            if errors:
                _wait_for(threads)
                raise errors[min(errors)]
    finally:
        stop.set()
        _wait_for(threads)
    return [results[at] for at in range(len(jobs))]


def _wait_for_one(ended: SimpleQueue[Any]) -> None:
    while time.monotonic() < _deadline.get():
        try:
            ended.get(timeout=_SECONDS_BETWEEN_LOOKS)
        except Empty:
            continue
        return
    raise TimeoutError


def _wait_for(threads: list[Thread]) -> None:
    until = time.monotonic() + _SECONDS_TO_STOP
    for thread in filter(Thread.is_alive, threads):
        thread.join(max(0, until - time.monotonic()))
