"""The options of a command, from its flags and its TOML file."""

import inspect
import re
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import Field, fields, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from sparkarm.columns import split_alias
from sparkarm.errors import OptionError
from sparkarm.options import (
    FOR_SEQUENCES,
    BasketOptions,
    MiningOptions,
    Options,
    OutputOptions,
    ProfileOptions,
    ReadOptions,
    RecommendOptions,
    ReportOptions,
    SequenceOptions,
    SessionOptions,
    parse_for_sequences,
    reject_unknown,
)
from sparkarm.options.kinds import PATH, SWITCH

Command = Callable[..., None]

_PANELS: dict[type[Options], str] = {
    ReadOptions: "Input",
    MiningOptions: "Mining",
    SequenceOptions: "Mining",
    OutputOptions: "Output",
    ReportOptions: "Output",
    RecommendOptions: "Recommending",
    ProfileOptions: "Profile",
    SessionOptions: "Engine",
}
_NAMES = list(dict.fromkeys(name for options in _PANELS for name in options.names()))


class Settings(NamedTuple):
    """What every command needs, and all that was given: one file may serve several commands."""

    input: str
    read: ReadOptions
    session: SessionOptions
    given: Mapping[str, Any]
    carried: Mapping[str, tuple[str, ...]]
    result: str  # the array that the input is shaped into: items or sequence


def gather_settings(
    config: Path | None, flags: Mapping[str, Any], result: str = "items"
) -> Settings:
    """Flags override the file."""
    given = _read_config(config) if config else {}
    given |= {name: value for name, value in flags.items() if value not in (None, [])}
    if not PATH.accepts(given.get("input")):
        raise OptionError('Name the input: as an argument, or as input = "..." in a `config` file.')
    if result == "sequence":
        _refuse_options_of_itemsets(given)
        read = parse_for_sequences({name: given[name] for name in FOR_SEQUENCES if name in given})
    else:
        read = ReadOptions.pick(given)
    carried = _carried_columns(BasketOptions.pick(given))
    kept = [*(read.keep or ()), *(name for names in carried.values() for name in names)]
    as_read: dict[str, Any] = {"items_column": None}  # the reader renames it
    for option, names in carried.items():
        aliases = [(split_alias(name) or (name, name))[1] for name in names]
        as_read[option] = aliases[0] if option == "weight" else aliases
    read = replace(read, keep=tuple(dict.fromkeys(kept)) or None)
    path, session = PATH.convert(given["input"]), SessionOptions.pick(given)
    return Settings(path, read, session, given | as_read, carried, result)


def _refuse_options_of_itemsets(given: Mapping[str, Any]) -> None:
    """A file may have them for `sparkarm mine`. To pass over them would change the result."""
    others = {*MiningOptions.names(), *ReadOptions.names(), *ReportOptions.names()}
    if names := others.difference(SequenceOptions.names(), FOR_SEQUENCES) & given.keys():
        raise OptionError(f"`{min(names)}` is for itemsets, and sequences have no such option.")


def _carried_columns(options: BasketOptions) -> dict[str, tuple[str, ...]]:
    """By option: the columns that mining needs, and that the reader therefore has to keep."""
    named = {
        "weight": options.weight and (options.weight,),
        "by": options.by,
        "simpson": options.simpson,
    }
    return {option: names for option, names in named.items() if names}


def with_flags_for(*sets: type[Options], but: Collection[str] = ()) -> Callable[[Command], Command]:
    """Show Typer a flag for each declared option, in place of the command's `**flags`."""
    flags: dict[str, inspect.Parameter] = {}
    for options in (*sets, SessionOptions):
        for declared in (each for each in fields(options) if each.name not in but):
            flags.setdefault(declared.name, _flag(declared, _PANELS[options]))

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        parameters = [*list(signature.parameters.values())[:-1], *flags.values()]
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return decorate


def as_flags(message: str) -> str:
    """The message with `min_support` spelled --min-support, and `header` false --no-header."""
    return re.sub(f"`({'|'.join(_NAMES)}|config)`( false)?", _spelled, message)


def _spelled(option: re.Match[str]) -> str:
    return ("--no-" if option[2] else "--") + option[1].replace("_", "-")


def _flag(declared: Field[Any], panel: str) -> inspect.Parameter:
    """A flag that is None when it is not given, so that the file's value stands."""
    kind, description = declared.metadata["kind"], declared.metadata["description"]
    if declared.default is not None and kind is not SWITCH:
        description += f" Default: {declared.default}."
    flag = typer.Option(help=description, rich_help_panel=panel, show_default=False)
    annotation = Annotated[(kind.flag or declared.type) | None, flag]  # type: ignore
    return inspect.Parameter(
        declared.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _read_config(path: Path) -> dict[str, Any]:
    try:
        given = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise OptionError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise OptionError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    reject_unknown(given, ["input", *_NAMES], f" in {path}")
    return given
