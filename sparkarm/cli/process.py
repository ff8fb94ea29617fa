"""The command as a process of its own, which spends most of a small job on starting and ending."""

import gc
import sys


def main() -> None:
    # Loading libraries makes many objects and no garbage.
    gc.set_threshold(1_000_000)
    from sparkarm.cli.app import app

    # Typer would build the checks of every command's flags.
    wanted = [c for c in app.registered_commands if [c.callback.__name__] == sys.argv[1:2]]  # type: ignore[union-attr]
    app.registered_commands = wanted or app.registered_commands
    try:
        app(prog_name="sparkarm")
    finally:
        gc.freeze()  # or Python would look through them all once more
