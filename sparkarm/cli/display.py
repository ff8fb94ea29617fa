"""What a command prints. Results go to standard output, and errors to standard error."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sparkarm.cli.settings import as_flags
from sparkarm.errors import shown
from sparkarm.options.kinds import Edges, plain_number

if TYPE_CHECKING:  # an error is printed without loading Arrow
    from sparkarm.read.tally import RowCounts

_LOG_WIDTH = 160  # for a pipe or a log file, which has no width of its own
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def print_counts(engine: str, *counts: tuple[str, int, str]) -> None:
    """Each a name, a number and a remark."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column()
    grid.add_column(justify="right", style="bold")
    grid.add_column(style="dim")
    for name, number, remark in counts:
        grid.add_row(name, f"{number:,}", _plain(as_flags(remark)))
    grid.add_row("Engine", engine, "")
    _console().print(grid)


def print_table(
    title: str, texts: Sequence[str], figures: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for name in texts:
        table.add_column(_plain(name), overflow="fold")
    for name in figures:
        table.add_column(name, justify="right", no_wrap=True)
    for row in rows:
        table.add_row(
            *(_plain(f"{cell:,}" if isinstance(cell, int) else str(cell)) for cell in row)
        )
    _console().print(_plain(f"\n{title}"), table, sep="\n")


def print_input_notes(
    rows: "RowCounts", edges: Edges | None, case_variants: list[list[str]]
) -> None:
    if rows.n_unparsed:
        print_note(f"{rows.unparsed}.")
    cut = [
        f"{name}={','.join(map(plain_number, cuts))}"
        for name, cuts in (edges or {}).items()
        if cuts
    ]
    if cut:
        print_note(f"Numbers were cut at the `edges` {'; '.join(cut)}.")
    if case_variants:
        examples = "; ".join(" and ".join(map(shown, group)) for group in case_variants)
        print_note(
            f"Some items differ only in letter case and were kept apart, such as {examples}. "
            "To merge them, add `fold_case`."
        )


def print_note(message: str) -> None:
    _console().print(Text("\n") + _plain(as_flags(message)), soft_wrap=True)


def print_error(message: str) -> None:
    line = Text.assemble(("Error: ", "bold red"), _plain(as_flags(message)))
    Console(stderr=True).print(line, soft_wrap=True)


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else _LOG_WIDTH)


def _plain(text: str) -> Text:
    """Text in which neither Rich's markup nor a terminal's control codes act."""
    visible = _CONTROL_CHARACTERS.sub(lambda found: repr(found[0])[1:-1], text)
    encoding = sys.stdout.encoding or "utf-8"
    return Text(visible.encode(encoding, "backslashreplace").decode(encoding))
