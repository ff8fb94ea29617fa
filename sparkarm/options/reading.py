"""The options that say how input is read, and shaped into baskets or sequences."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sparkarm.errors import OptionError
from sparkarm.options.declaration import Options, option, reject_unknown
from sparkarm.options.kinds import (
    BINS,
    COUNT,
    EDGES,
    ENCODING,
    IDLE,
    LABELS,
    NAMES,
    PARTITIONS,
    PATH,
    SEPARATOR,
    SHARE,
    SIZE,
    SWITCH,
    TEXT,
    WINDOW,
    ZONE,
    Edges,
    one_of,
)

DEFAULT_BINS = 3
DEFAULT_UNPARSED = 0.01
FORMATS = (
    *("csv", "text", "access_log", "spmf", "cspade", "arff", "xlsx", "jsonl"),
    *("parquet", "orc", "delta", "table"),
)

_OF_FILES = ("format", "regex", "separator", "encoding", "sheet", "header", "skip_rows")
_OF_ROWS = ("skip_totals", "skip_headers", "skip_remarks")
_OF_EVENTS = ("time", "time_format", "time_zone", "day_first", "decimal", "where", "max_unparsed")
_OF_VISITS = ("key", "idle", "window", "together", "max_events")
OF_ATTRIBUTES = ("bins", "binning", "edges", "edges_from", "categorical")

# An option that has a meaning in only one layout also chooses it.
_LAYOUT_OF = {
    "item": "long",
    "items_column": "list",
    "item_separator": "list",
    **dict.fromkeys(OF_ATTRIBUTES, "attributes"),
    **dict.fromkeys(_OF_VISITS, "visits"),
}


@dataclass(frozen=True, kw_only=True)
class ItemsColumn(Options):
    items_column: str | None = option(
        TEXT, "The column that holds whole baskets or sequences. Default: items, or sequence."
    )


@dataclass(frozen=True, kw_only=True)
class LayoutOptions(ItemsColumn):
    layout: str | None = option(
        one_of("list", "long", "onehot", "attributes", "visits"),
        "list: a row names the items of a basket. long: a row for each item. onehot: a column for "
        "each item. attributes: items are column=value. visits: a row for each event. Default: by "
        "options, schema and format.",
    )
    basket: tuple[str, ...] | None = option(NAMES, "The column, or columns, that name the basket.")
    item: str | None = option(
        TEXT, "In a table with one row per item or event: the column of the item."
    )
    item_separator: str | None = option(
        TEXT, "What stands between the items within one cell. Default: by the first rows."
    )
    columns: tuple[str, ...] | None = option(
        NAMES, "The columns to make items of. Default, and what * stands for: all that are left."
    )
    ignore: tuple[str, ...] | None = option(NAMES, "Columns to make no items of.")
    keep: tuple[str, ...] | None = option(NAMES, "Columns to carry along with each basket.")
    where: str | None = option(TEXT, "A Spark SQL condition that picks the rows to use.")
    fill_down: tuple[str, ...] | None = option(
        NAMES,
        "Columns that are filled on a basket's first row only, and hold for its other rows too. "
        "With none, no empty cell is taken for such a one.",
    )
    quantities: bool | None = option(
        SWITCH, "Whether a number after an item, as in tea=2, is its quantity, and so left out."
    )
    fold_case: bool | None = option(SWITCH, "Put items in lower case, so that Milk is milk.")
    labels: Any = option(LABELS, "The names of the items: a column, or a lookup table.")
    label_column: str | None = option(TEXT, "The column of names in a lookup table.")
    bins: int | None = option(
        BINS, f"How many ranges to cut a numeric attribute into. Default: {DEFAULT_BINS}."
    )
    binning: str | None = option(
        one_of("frequency", "width"), "Ranges of equal frequency (the default) or equal width."
    )
    edges: Edges | None = option(EDGES, "Where to cut a numeric attribute, as age=18,40,65.")
    categorical: tuple[str, ...] | None = option(NAMES, "Numeric attributes to leave uncut.")
    decimal: str | None = option(
        one_of(".", ","), "The decimal mark of numbers in text. Default: by the first rows."
    )
    day_first: bool | None = option(
        SWITCH, "Whether 01/02/2024 is the first of February. Default: by the other dates."
    )
    key: tuple[str, ...] | None = option(
        NAMES, "The column, or columns, that say whose event it is. In an access log: client."
    )
    time: str | None = option(TEXT, "The column of an event's time. Default: time or timestamp.")
    time_format: str | None = option(
        TEXT,
        "A pattern such as %d.%m.%Y %H:%M, or epoch_s, epoch_ms, epoch_us or epoch_ns. "
        "Default: by the first rows.",
    )
    time_zone: str | None = option(
        ZONE, "The zone of times that name none, of windows and of conditions. Default: UTC."
    )
    idle: str | None = option(
        IDLE, "A longer pause ends a visit: such as 30m, or never. In an access log: 30m."
    )
    window: str | None = option(WINDOW, "In place of idle: a visit for each window, such as 1h.")
    together: bool | None = option(
        SWITCH, "Make one step of the events at one instant. Default: a step each, by their items."
    )
    max_events: int | None = option(COUNT, "Leave out visits with more events, such as a bot's.")
    max_unparsed: float | None = option(
        SHARE, f"The share of lines, or times, that may not parse. Default: {DEFAULT_UNPARSED}."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        causes = {_LAYOUT_OF[name]: f"`{name}`" for name in self.given() if name in _LAYOUT_OF}
        causes |= {self.layout: f"`layout` {self.layout}"} if self.layout else {}
        if self.item and ("visits" in causes or (self.time and not self.basket)):
            causes.setdefault("visits", causes.pop("long"))
        if len(causes) > 1:
            uses = (f"{cause} is for the {layout} layout" for layout, cause in causes.items())
            raise OptionError(f"{', but '.join(uses)}. Give the options of one layout only.")
        object.__setattr__(self, "layout", next(iter(causes), None))
        if self.layout == "long" and not (self.basket and self.item):
            raise OptionError("A table with one row per item needs both `basket` and `item`.")
        if self.layout == "visits" and self.basket:
            raise OptionError("Events have no `basket`. Say whose they are with `key`.")
        if self.idle and self.window:
            raise OptionError("`idle` and `window` both say when a visit ends. Give one.")
        if self.columns and (self.item or self.items_column):
            other = "item" if self.item else "items_column"
            raise OptionError(f"`columns` and `{other}` both say where the items are. Give one.")
        if self.label_column and self.labels is None:
            raise OptionError("`label_column` is a column of the lookup table that `labels` names.")

    @property
    def zone(self) -> str:
        """The time zone in force."""
        return self.time_zone or "UTC"

    @property
    def unparsed_limit(self) -> float:
        return DEFAULT_UNPARSED if self.max_unparsed is None else self.max_unparsed

    @property
    def named_columns(self) -> list[str]:
        """All that the options call a column."""
        single = [name for name in (self.item, self.items_column, self.time) if name]
        several = self.basket, self.key, self.columns, self.ignore, self.keep, self.categorical
        return single + [name for names in several for name in names or () if name != "*"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions(LayoutOptions):
    format: str | None = option(
        one_of(*FORMATS), f"One of {', '.join(FORMATS)}. Default: by the file names."
    )
    regex: str | None = option(
        TEXT, r"For any other log: a regular expression, whose groups (?P<name>\S+) are columns."
    )
    separator: str | None = option(
        SEPARATOR, "What stands between the cells of a row. Default: by the first lines."
    )
    encoding: str | None = option(ENCODING, "The encoding of text, such as cp1252. Default: UTF-8.")
    sheet: str | None = option(
        TEXT, "The sheet of a workbook. Default: the only one with the named columns."
    )
    header: bool | None = option(
        SWITCH, "Whether a row names the columns. Without one they are _c0, _c1 and so on."
    )
    skip_rows: int | None = option(SIZE, "How many lines of titles stand at the top of each file.")
    skip_totals: bool | None = option(
        SWITCH, "Whether rows that seem to hold totals are to be passed over."
    )
    skip_headers: bool | None = option(
        SWITCH,
        "Whether rows that seem to repeat the header, or to give types or units, "
        "are to be passed over.",
    )
    skip_remarks: bool | None = option(
        SWITCH, "Whether lines that seem to be remarks, as after # or %, are to be passed over."
    )
    expect_partitions: tuple[str, ...] | None = option(
        PARTITIONS, "Fail unless these are read, such as day=2024-03-01 or day=today-7..today-1."
    )
    edges_from: str | None = option(PATH, "An earlier output, whose edges are to be used again.")


# Which of them each door takes.
FOR_EVENTS = [*_OF_FILES, *_OF_ROWS, *_OF_EVENTS, "fill_down", "expect_partitions"]
FOR_VISITS = ["item", *_OF_VISITS, *_OF_EVENTS, "keep", "fold_case", "labels", "label_column"]
FOR_VISITS += ["fill_down"]
FOR_SEQUENCES = [name for name in ReadOptions.names() if name not in OF_ATTRIBUTES]


def parse_for_sequences(given: Mapping[str, Any]) -> ReadOptions:
    """Among sequences, only events have an `item` of their own."""
    reject_unknown(given, FOR_SEQUENCES, " for sequences")
    are_events = given.get("item") and not given.get("layout")
    return ReadOptions(**{**given, "layout": "visits"} if are_events else given)
