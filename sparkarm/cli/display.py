"""What a command prints. Results go to standard output, progress and errors to standard error."""

import json
import logging
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from sparkarm.cli.settings import as_flags
from sparkarm.io.manifest import Counts
from sparkarm.options import MEASURES, MiningOptions

_LOG_WIDTH = 160  # for a pipe or a log file, which has no width of its own
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _Stages(logging.Handler):
    """Shows each message that sparkarm logs as a stage, which lasts until the next."""

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self._progress = progress

    def emit(self, record: logging.LogRecord) -> None:
        for task in self._progress.task_ids:
            self._progress.update(task, completed=1)
        self._progress.add_task(record.getMessage(), total=1)


@contextmanager
def showing_stages() -> Iterator[None]:
    """On a terminal, list the stages with their times while they run."""
    if not sys.stderr.isatty():
        yield
        return
    columns = (
        SpinnerColumn(finished_text="✓"),
        TextColumn("{task.description}"),
        TimeElapsedColumn(),
    )
    # A descriptor of its own, since standard error points elsewhere while Spark starts.
    with os.fdopen(os.dup(2), "w", errors="replace") as terminal:
        progress = Progress(*columns, console=Console(file=terminal), transient=True)
        logger, stages = logging.getLogger("sparkarm"), _Stages(progress)
        logger.setLevel(logging.INFO)
        logger.addHandler(stages)
        try:
            with progress:
                yield
        finally:
            logger.removeHandler(stages)


def print_counts(counts: Counts, options: MiningOptions) -> None:
    itemset_limits = _in_force(options, "min_support", "max_length")
    rule_limits = [f"min_confidence {options.confidence_floor}"]
    rule_limits += _in_force(options, "min_lift", "max_consequent")
    grid = Table.grid(padding=(0, 2))
    grid.add_column()
    grid.add_column(justify="right", style="bold")
    grid.add_column(style="dim")
    grid.add_row("Baskets", f"{counts.n_baskets:,}")
    itemset_limits.append(f"min_count {counts.min_count}")
    grid.add_row("Itemsets", f"{counts.n_itemsets:,}", ", ".join(itemset_limits))
    grid.add_row("Rules", f"{counts.n_rules:,}", ", ".join(rule_limits))
    _console().print(grid)


def print_rules(rules: Sequence[Mapping[str, Any]], sort_by: str) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for side in ("antecedent", "consequent"):
        table.add_column(side, overflow="fold")
    for measure in MEASURES:
        table.add_column(measure, justify="right", no_wrap=True)
    for rule in rules:
        sides = (_itemset(rule[side]) for side in ("antecedent", "consequent"))
        table.add_row(*sides, *(f"{rule[measure]:.4g}" for measure in MEASURES))
    _console().print(f"\nTop rules by {sort_by}", table, sep="\n")


def print_note(message: str) -> None:
    _console().print(Text("\n") + _plain(as_flags(message)), soft_wrap=True)


def print_error(message: str) -> None:
    line = Text.assemble(("Error: ", "bold red"), _plain(as_flags(message)))
    Console(stderr=True).print(line, soft_wrap=True)


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else _LOG_WIDTH)


def _in_force(options: MiningOptions, *names: str) -> list[str]:
    return [f"{name} {value}" for name in names if (value := getattr(options, name)) is not None]


def _itemset(items: Sequence[Any]) -> Text:
    names = (
        json.dumps(name, ensure_ascii=False) if "," in name else name for name in map(str, items)
    )
    return _plain("{" + ", ".join(names) + "}")


def _plain(text: str) -> Text:
    """Text in which neither Rich's markup nor a terminal's control codes act."""
    visible = _CONTROL_CHARACTERS.sub(lambda found: repr(found[0])[1:-1], text)
    encoding = sys.stdout.encoding or "utf-8"
    return Text(visible.encode(encoding, "backslashreplace").decode(encoding))
