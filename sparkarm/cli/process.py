"""The command as a process of its own, which spends most of a small job on starting and ending."""

import gc


def main() -> None:
    # Loading libraries makes many objects and no garbage.
    gc.set_threshold(1_000_000)
    from sparkarm.cli.app import app

    try:
        app(prog_name="sparkarm")
    finally:
        gc.freeze()  # or Python would look through them all once more
