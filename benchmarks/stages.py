"""The stages of a run, from Spark's event log."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple


class Stage(NamedTuple):
    task_seconds: list[float]
    shuffled_bytes: int


def logging_to(folder: Path) -> dict[str, str]:
    settings = {"enabled": "true", "compress": "false", "rolling.enabled": "false", "dir": folder}
    return {f"spark.eventLog.{key}": str(value) for key, value in settings.items()}


def read_stages(folder: Path, start: float, end: float) -> Iterator[Stage]:
    """Those that ran between two readings of `time.time()`, in a session that has stopped."""
    [log] = folder.glob("app-*")
    tasks: dict[int, list[Any]] = defaultdict(list)
    for event in map(json.loads, log.read_text().splitlines()):
        if "Task Metrics" in event and start <= event["Task Info"]["Launch Time"] / 1000 <= end:
            tasks[event["Stage ID"]].append(event["Task Metrics"])
    for metrics in tasks.values():
        yield Stage(
            [task["Executor Run Time"] / 1000 for task in metrics],
            sum(task["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in metrics),
        )
