"""The commands. An engine is loaded only once the options are known to be sound."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from sparkarm import __version__
from sparkarm.cli.display import print_error
from sparkarm.cli.loading import load_arrow_alone
from sparkarm.cli.settings import gather_settings, with_flags_for
from sparkarm.engine.spark.log import log_without_secrets
from sparkarm.errors import OptionError, SparkArmError, nearest
from sparkarm.options import (
    MEASURES,
    OF_ATTRIBUTES,
    MiningOptions,
    OutputOptions,
    ProfileOptions,
    ReadOptions,
    RecommendOptions,
    ReportOptions,
    SequenceOptions,
    SessionOptions,
)
from sparkarm.options.addresses import redacted
from sparkarm.options.kinds import PATH


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Typer's own errors repeat an unexpected argument, and may suggest an opposite flag."""
        arguments = list(ctx.args)
        try:
            return super().invoke(ctx)
        except Exception as error:
            if isinstance(message := getattr(error, "message", None), str):
                vars(error)["message"] = redacted(message, *arguments)
            if similar := getattr(error, "possibilities", None):
                vars(error)["possibilities"] = nearest(vars(error)["option_name"], similar)
            raise


app = typer.Typer(
    cls=_Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False
)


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
    """Exact, fast association rule mining, on Apache Spark or on this machine."""


Input = Annotated[
    str | None, typer.Argument(help="A file, a folder, a glob or a table.", show_default=False)
]
Result = Annotated[
    str, typer.Argument(help="The output of `sparkarm mine`, or a saved model.", show_default=False)
]
Config = Annotated[Path | None, typer.Option(help="A TOML file of options, which flags override.")]


@app.command()
@with_flags_for(ReadOptions, MiningOptions, OutputOptions, ReportOptions)
def mine(input: Input = None, config: Config = None, **flags: Any) -> None:
    """Find the frequent itemsets and association rules."""
    with _reporting_failure(verbose=False):
        settings = gather_settings(config, {"input": input, **flags})
        mining, output = MiningOptions.pick(settings.given), OutputOptions.pick(settings.given)
        page = ReportOptions.pick(settings.given).report
    with _job(settings.session.verbose, *settings.given.values()):
        from sparkarm.cli.mine import run_mining_job

        run_mining_job(settings, mining, output, page)


@app.command()
@with_flags_for(ReadOptions, SequenceOptions, OutputOptions, but=OF_ATTRIBUTES)
def sequences(input: Input = None, config: Config = None, **flags: Any) -> None:
    """Find the frequent paths through a log or through sequences, and what follows them."""
    with _reporting_failure(verbose=False):
        settings = gather_settings(config, {"input": input, **flags}, "sequence")
        mining, output = SequenceOptions.pick(settings.given), OutputOptions.pick(settings.given)
        if output.sort_by not in MEASURES:
            raise OptionError(f"For sequences, `sort_by` must be one of {', '.join(MEASURES)}.")
    with _job(settings.session.verbose, *settings.given.values()):
        from sparkarm.cli.mine import run_mining_job

        run_mining_job(settings, mining, output)


@app.command()
@with_flags_for(ReadOptions, ProfileOptions)
def profile(input: Input = None, config: Config = None, **flags: Any) -> None:
    """Describe the baskets, and count the itemsets at falling supports, to help choose one."""
    with _reporting_failure(verbose=False):
        settings = gather_settings(config, {"input": input, **flags})
        options = ProfileOptions.pick(settings.given)
    with _job(settings.session.verbose, *settings.given.values()):
        from sparkarm.cli.profile import run_profile

        run_profile(settings, options)


@app.command()
@with_flags_for(ReadOptions, RecommendOptions, OutputOptions, but=["sort_by"])
def recommend(result: Result, input: Input = None, config: Config = None, **flags: Any) -> None:
    """Recommend to each basket the best items that it lacks, by the rules of an earlier result."""
    with _reporting_failure(verbose=False):
        settings = gather_settings(config, {"input": input, **flags})
        options, output = RecommendOptions.pick(settings.given), OutputOptions.pick(settings.given)
    with _job(settings.session.verbose, result, *settings.given.values()):
        from sparkarm.cli.recommend import run_recommend

        run_recommend(settings, PATH.convert(result), options, output)


@app.command()
@with_flags_for(ReportOptions, OutputOptions, but=set(OutputOptions.names()) - {"overwrite"})
def report(result: Result, **flags: Any) -> None:
    """Write an earlier result as one page for a browser: report.html, unless --report names it."""
    with _reporting_failure(verbose=False):
        session, output = SessionOptions.pick(flags), OutputOptions.pick(flags)
        page = ReportOptions.pick(flags).report or "report.html"
    with _job(session.verbose, result, page):
        from sparkarm.cli.report import run_report

        run_report(PATH.convert(result), page, session, output)


@contextmanager
def _job(verbose: bool, *addresses: object) -> Iterator[None]:
    with _reporting_failure(verbose, *addresses):
        load_arrow_alone()
        yield


@contextmanager
def _reporting_failure(verbose: bool, *addresses: object) -> Iterator[None]:
    """One message and an exit code, in place of a traceback."""
    try:
        with log_without_secrets(addresses) if verbose else nullcontext():
            yield
    except Exception as error:
        if _was_interrupted(error):
            raise typer.Exit(130) from None
        if verbose:
            print(redacted(traceback.format_exc(), *addresses), end="", file=sys.stderr)
        if not isinstance(error, SparkArmError):
            from sparkarm.failures import root_cause

            error = SparkArmError(f"{root_cause(error)} (`verbose` shows more)")
        print_error(redacted(str(error), *addresses))
        raise typer.Exit(error.exit_code) from None


def _was_interrupted(error: BaseException | None) -> bool:
    """After Ctrl-C, PySpark's clean-up may fail with an error of its own."""
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or _was_interrupted(error.__context__)
    )
