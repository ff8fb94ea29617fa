"""What a command shows on standard error while it runs."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


class _Stages(logging.Handler):
    """What sparkarm logs as information is the beginning of a stage."""

    def __init__(self, progress: "Progress") -> None:
        super().__init__()
        self._progress = progress

    def emit(self, record: logging.LogRecord) -> None:
        progress, stages = self._progress, self._progress.task_ids
        if record.levelno >= logging.WARNING:
            progress.console.print(record.getMessage(), soft_wrap=True, highlight=False)
        elif record.levelno == logging.INFO:
            for stage in stages:
                progress.update(stage, completed=1, detail="")
            progress.add_task(record.getMessage(), total=1, detail="")
        elif stages:
            progress.update(stages[-1], detail=record.getMessage())


@contextmanager
def showing_stages() -> Iterator[None]:
    """On a terminal, list the stages with their times, and the tasks that have ended."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (
        SpinnerColumn(finished_text="✓"),
        TextColumn("{task.description}"),
        TimeElapsedColumn(),
        TextColumn("{task.fields[detail]}", style="dim"),
    )
    with ExitStack() as stack:
        # A descriptor of its own, since standard error points elsewhere while Spark starts.
        terminal = stack.enter_context(os.fdopen(os.dup(2), "w", errors="replace"))
        progress = Progress(*columns, console=Console(file=terminal), transient=True)
        logger, stages = logging.getLogger("sparkarm"), _Stages(progress)
        logger.setLevel(logging.DEBUG)
        logger.addHandler(stages)
        stack.callback(logger.removeHandler, stages)
        with progress:
            yield
