"""Every option, declared, checked and described once: as keyword, flag and TOML key alike."""

import inspect
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from textwrap import fill
from typing import Any, NamedTuple, Self, TypeVar

from sparkarm.errors import OptionError, did_you_mean

DEFAULT_CONFIDENCE = 0.5
MEASURES = ("support", "confidence", "lift", "leverage", "conviction")


class Kind(NamedTuple):
    """The values that an option takes."""

    wanted: str
    accepts: Callable[[Any], bool]
    convert: Callable[[Any], Any]


def _number(wanted: str, base: type, within: Callable[[Any], bool]) -> Kind:
    return Kind(
        wanted,
        lambda value: isinstance(value, base) and not isinstance(value, bool) and within(value),
        int if base is Integral else float,
    )


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and value != ""


def _names(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def one_of(*choices: str) -> Kind:
    return Kind("one of " + ", ".join(choices), lambda value: value in choices, str)


COUNT = _number("a whole number, 1 or more", Integral, lambda value: value >= 1)
SIZE = _number("a whole number, 0 or more", Integral, lambda value: value >= 0)
SUPPORT = _number("a share above 0 and at most 1 (0.01 is 1%)", Real, lambda value: 0 < value <= 1)
SHARE = _number("a share from 0 to 1", Real, lambda value: 0 <= value <= 1)
RATIO = _number("a number, 0 or more", Real, lambda value: 0 <= value < math.inf)
SWITCH = Kind("true or false", lambda value: isinstance(value, bool), bool)
TEXT = Kind("text that is not empty", _is_text, str)
PATH = Kind(
    "a path", lambda value: _is_text(value) or isinstance(value, os.PathLike), os.path.expanduser
)
NAMES = Kind(
    "a column name or a list of them",
    lambda value: bool(_names(value)) and all(map(_is_text, _names(value))),
    _names,
)
SEPARATOR = Kind(
    r"one character, or \t for a tab",
    lambda value: value == r"\t" or (_is_text(value) and len(value) == 1 and value not in '"\r\n'),
    lambda value: value.replace(r"\t", "\t"),
)


def option(kind: Kind, description: str, default: Any = None) -> Any:
    return field(default=default, metadata={"kind": kind, "description": description})


@dataclass(frozen=True, kw_only=True)
class Options:
    """A set of options, checked on construction. `None` stands for "not given"."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            value, kind = getattr(self, declared.name), declared.metadata["kind"]
            if value is not None and not kind.accepts(value):
                raise OptionError(f"`{declared.name}` must be {kind.wanted}, not {value!r}.")
            value = declared.default if value is None else kind.convert(value)
            object.__setattr__(self, declared.name, value)

    @classmethod
    def names(cls) -> list[str]:
        return [declared.name for declared in fields(cls)]

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        reject_unknown(given, cls.names())
        return cls(**given)

    @classmethod
    def pick(cls, given: Mapping[str, Any]) -> Self:
        """The options of this set, out of a mapping that holds others too."""
        return cls(**{name: given[name] for name in cls.names() if name in given})


def reject_unknown(given: Mapping[str, Any], known: list[str], where: str = "") -> None:
    for name in given:
        if name not in known:
            advice = did_you_mean(name, known) or f" There are: {', '.join(known)}."
            raise OptionError(f'Unknown option "{name}"{where}.{advice}')


@dataclass(frozen=True, kw_only=True)
class _ItemsColumn(Options):
    items_column: str | None = option(TEXT, "The array column of baskets. Default: items.")


@dataclass(frozen=True, kw_only=True)
class ReadOptions(_ItemsColumn):
    basket: tuple[str, ...] | None = option(
        NAMES, "In a table with one row per item: the column, or columns, that name the basket."
    )
    item: str | None = option(TEXT, "In a table with one row per item: the column of the item.")
    layout: str | None = option(
        one_of("list", "long"),
        "list: one row per basket. long: one row per item. Default: by the options and the file.",
    )
    format: str | None = option(
        one_of("parquet", "csv", "text"), "parquet, csv or text. Default: by the file names."
    )
    separator: str | None = option(
        SEPARATOR, "The character between fields or items. Default: by the first lines."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.is_long and not (self.basket and self.item):
            raise OptionError("A table with one row per item needs both `basket` and `item`.")
        if self.is_long and (self.layout == "list" or self.items_column):
            raise OptionError(
                "`basket` and `item` are for one row per item, but `items_column` and `layout` "
                '"list" are for one row per basket. Give one kind only.'
            )

    @property
    def is_long(self) -> bool:
        return bool(self.layout == "long" or self.basket or self.item)


@dataclass(frozen=True, kw_only=True)
class RuleOptions(Options):
    min_confidence: float | None = option(
        SHARE,
        f"Keep rules at least this confident. Default: {DEFAULT_CONFIDENCE}, "
        "or no floor when a minimum lift is given.",
    )
    min_lift: float | None = option(RATIO, "Keep rules with at least this lift.")
    max_consequent: int | None = option(COUNT, "The most items in a consequent. Default: any.")
    max_results: int = option(
        COUNT, "Stop with an error beyond this many itemsets, or rules.", default=100_000_000
    )

    @property
    def confidence_floor(self) -> float:
        """The minimum confidence in force."""
        if self.min_confidence is not None:
            return self.min_confidence
        return DEFAULT_CONFIDENCE if self.min_lift is None else 0.0


@dataclass(frozen=True, kw_only=True)
class _ItemsetOptions(Options):
    min_support: float | None = option(
        SUPPORT, "Keep itemsets that stand in at least this share of the baskets."
    )
    min_count: int | None = option(COUNT, "Keep itemsets that stand in at least this many baskets.")
    max_length: int | None = option(COUNT, "The most items in an itemset or rule. Default: any.")
    min_baskets: int | None = option(COUNT, "Fail on input with fewer baskets than this.")
    num_groups: int | None = option(
        COUNT, "How many groups of items, and so tasks, to mine. Default: by data and cores."
    )


@dataclass(frozen=True, kw_only=True)
class MiningOptions(_ItemsColumn, RuleOptions, _ItemsetOptions):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_support is None and self.min_count is None:
            raise OptionError(
                "Give `min_support`, a share of the baskets such as 0.01, "
                "or `min_count`, a number of baskets."
            )


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    output: str | None = option(PATH, "The folder to write itemsets, rules and a manifest to.")
    overwrite: bool = option(SWITCH, "Replace an earlier result in that folder.", default=False)
    allow_empty: bool = option(
        SWITCH, "Let an empty result replace one that is not empty.", default=False
    )
    top: int = option(SIZE, "How many rules to print.", default=10)
    sort_by: str = option(
        one_of(*MEASURES), "The measure that picks the rules to print.", default="lift"
    )


@dataclass(frozen=True, kw_only=True)
class SessionOptions(Options):
    master: str | None = option(
        TEXT, "The Spark master. Default: as submitted or configured, else all local cores."
    )
    verbose: bool = option(SWITCH, "Show Spark's log, and tracebacks.", default=False)


Function = TypeVar("Function", bound=Callable[..., Any])


def takes(options: type[Options]) -> Callable[[Function], Function]:
    """Spell out a function's `**options` in its signature and docstring, for help()."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        parameters = list(signature.parameters.values())[:-1]
        parameters += inspect.signature(options).parameters.values()
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        entries = [f"{each.name}: {each.metadata['description']}" for each in fields(options)]
        lines = [
            fill(entry, 96, initial_indent=" " * 4, subsequent_indent=" " * 8) for entry in entries
        ]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Options:", *lines])
        return function

    return decorate
