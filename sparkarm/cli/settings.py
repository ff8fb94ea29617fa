"""The options of a command, from its flags and its TOML file."""

import inspect
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from sparkarm.errors import OptionError
from sparkarm.options import (
    NAMES,
    PATH,
    SWITCH,
    MiningOptions,
    Options,
    OutputOptions,
    ReadOptions,
    SessionOptions,
    reject_unknown,
)

_PANELS: dict[type[Options], str] = {
    ReadOptions: "Input",
    MiningOptions: "Mining",
    OutputOptions: "Output",
    SessionOptions: "Spark",
}
_NAMES = list(dict.fromkeys(name for options in _PANELS for name in options.names()))


class Settings(NamedTuple):
    input: str
    read: ReadOptions
    mining: MiningOptions
    output: OutputOptions
    session: SessionOptions


def gather_settings(config: Path | None, flags: Mapping[str, Any]) -> Settings:
    """Flags override the file."""
    given = _read_config(config) if config else {}
    given |= {name: value for name, value in flags.items() if value not in (None, [])}
    if not PATH.accepts(given.get("input")):
        raise OptionError('Name the input: as an argument, or as input = "..." in a `config` file.')
    return Settings(
        input=PATH.convert(given["input"]),
        read=ReadOptions.pick(given),
        mining=MiningOptions.pick(given | {"items_column": None}),  # the reader renames it
        output=OutputOptions.pick(given),
        session=SessionOptions.pick(given),
    )


def with_option_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a flag for each declared option, in place of the command's `**flags`."""
    flags: dict[str, inspect.Parameter] = {}
    for options, panel in _PANELS.items():
        for declared in fields(options):
            flags.setdefault(declared.name, _flag(declared, panel))
    signature = inspect.signature(command)
    parameters = [*list(signature.parameters.values())[:-1], *flags.values()]
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def as_flags(message: str) -> str:
    """The message with `min_support` spelled --min-support."""
    return re.sub(f"`({'|'.join(_NAMES)}|config)`", lambda name: _spelled(name[1]), message)


def _spelled(name: str) -> str:
    return "--" + name.replace("_", "-")


def _flag(declared: Field[Any], panel: str) -> inspect.Parameter:
    """A flag that is None when it is not given, so that the file's value stands."""
    kind, description = declared.metadata["kind"], declared.metadata["description"]
    if declared.default is not None and kind is not SWITCH:
        description += f" Default: {declared.default}."
    flag = typer.Option(help=description, rich_help_panel=panel, show_default=False)
    annotation = Annotated[list[str] | None if kind is NAMES else declared.type | None, flag]  # type: ignore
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
