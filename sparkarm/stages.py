"""The stages of a job. Each is logged as it begins, and lasts until the next."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise

logger = logging.getLogger(__name__)

_beginnings: ContextVar[list[tuple[str, float]] | None] = ContextVar("beginnings", default=None)


def begin(stage: str, message: str) -> None:
    logger.info(message)
    if (beginnings := _beginnings.get()) is not None:
        beginnings.append((stage, time.monotonic()))


@contextmanager
def timed() -> Iterator[None]:
    token = _beginnings.set([("start", time.monotonic())])
    try:
        yield
    finally:
        _beginnings.reset(token)


def seconds() -> dict[str, float] | None:
    """What each stage has taken so far, if the job is timed."""
    if (beginnings := _beginnings.get()) is None:
        return None
    taken: dict[str, float] = defaultdict(float)
    for (stage, start), (_, end) in pairwise([*beginnings, ("", time.monotonic())]):
        taken[stage] += end - start
    return {stage: round(each, 2) for stage, each in taken.items()}
