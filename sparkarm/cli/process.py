"""The command as a process of its own, which spends most of a small job on starting and ending."""

import gc
import os
import sys

_INTERRUPTED = 130


def main() -> None:
    # Loading libraries makes many objects and no garbage.
    gc.set_threshold(1_000_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start threads that no job uses
    from sparkarm.cli.app import app

    # Typer would build the checks of every command's flags.
    wanted = [c for c in app.registered_commands if [c.callback.__name__] == sys.argv[1:2]]  # type: ignore[union-attr]
    app.registered_commands = wanted or app.registered_commands
    try:
        app(prog_name="sparkarm")
    except SystemExit as end:
        if end.code == _INTERRUPTED:  # a thread may still be in a kernel, or compile one
            sys.stdout.flush()
            os._exit(_INTERRUPTED)
        raise
    finally:
        gc.freeze()  # or Python would look through them all once more
