"""The commands. PySpark is imported only once the options are known to be sound."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from sparkarm import __version__
from sparkarm.cli.display import print_error
from sparkarm.cli.settings import gather_settings, with_flags_for
from sparkarm.errors import OptionError, SparkArmError
from sparkarm.options import (
    FOR_SEQUENCES,
    MEASURES,
    MiningOptions,
    OutputOptions,
    ProfileOptions,
    SequenceOptions,
)

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"sparkarm {__version__}")
        raise typer.Exit


@app.callback()
def sparkarm(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Exact, fast association rule mining on Apache Spark."""


Input = Annotated[
    str | None, typer.Argument(help="A file, a folder, a glob or a table.", show_default=False)
]
Config = Annotated[Path | None, typer.Option(help="A TOML file of options, which flags override.")]


@app.command()
@with_flags_for(MiningOptions, OutputOptions)
def mine(input: Input = None, config: Config = None, **flags: Any) -> None:
    """Find the frequent itemsets and association rules."""
    with _reporting_failure(verbose=False):
        settings = gather_settings(config, {"input": input, **flags})
        mining, output = MiningOptions.pick(settings.given), OutputOptions.pick(settings.given)
    with _reporting_failure(settings.session.verbose):
        from sparkarm.cli.mine import run_mining_job

        run_mining_job(settings, mining, output)


@app.command()
@with_flags_for(SequenceOptions, OutputOptions, reading=FOR_SEQUENCES)
def sequences(input: Input = None, config: Config = None, **flags: Any) -> None:
    """Find the frequent paths through a log or through sequences, and what follows them."""
    with _reporting_failure(verbose=False):
        settings = gather_settings(config, {"input": input, **flags}, "sequence")
        mining, output = SequenceOptions.pick(settings.given), OutputOptions.pick(settings.given)
        if output.sort_by not in MEASURES:
            raise OptionError(f"For sequences, `sort_by` must be one of {', '.join(MEASURES)}.")
    with _reporting_failure(settings.session.verbose):
        from sparkarm.cli.mine import run_mining_job

        run_mining_job(settings, mining, output)


@app.command()
@with_flags_for(ProfileOptions)
def profile(input: Input = None, config: Config = None, **flags: Any) -> None:
    """Describe the baskets, and count the itemsets at falling supports, to help choose one."""
    with _reporting_failure(verbose=False):
        settings = gather_settings(config, {"input": input, **flags})
        options = ProfileOptions.pick(settings.given)
    with _reporting_failure(settings.session.verbose):
        from sparkarm.cli.profile import run_profile

        run_profile(settings, options)


@contextmanager
def _reporting_failure(verbose: bool) -> Iterator[None]:
    """One message and an exit code, in place of a traceback."""
    try:
        yield
    except Exception as error:
        if _was_interrupted(error):
            raise typer.Exit(130) from None
        if verbose:
            traceback.print_exc()
        if not isinstance(error, SparkArmError):
            from sparkarm.failures import root_cause

            error = SparkArmError(f"{root_cause(error)} (`verbose` shows more)")
        print_error(str(error))
        raise typer.Exit(error.exit_code) from None


def _was_interrupted(error: BaseException | None) -> bool:
    """After Ctrl-C, PySpark's clean-up may fail with an error of its own."""
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or _was_interrupted(error.__context__)
    )
