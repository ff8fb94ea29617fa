"""The options of `to_baskets` and `read_baskets`."""

from dataclasses import dataclass
from typing import Any

from sparkarm.errors import OptionError
from sparkarm.options.declaration import Options, option
from sparkarm.options.kinds import (
    BINS,
    EDGES,
    ENCODING,
    LABELS,
    NAMES,
    PATH,
    SEPARATOR,
    SIZE,
    SWITCH,
    TEXT,
    Edges,
    one_of,
)

DEFAULT_BINS = 3
FORMATS = ("csv", "text", "spmf", "arff", "xlsx", "jsonl", "parquet", "orc", "delta", "table")

# An option that has a meaning in only one layout also chooses it.
_LAYOUT_OF = {
    "item": "long",
    "items_column": "list",
    "item_separator": "list",
    **dict.fromkeys(["bins", "binning", "edges", "edges_from", "categorical"], "attributes"),
}


@dataclass(frozen=True, kw_only=True)
class ItemsColumn(Options):
    items_column: str | None = option(TEXT, "The column that holds whole baskets. Default: items.")


@dataclass(frozen=True, kw_only=True)
class LayoutOptions(ItemsColumn):
    layout: str | None = option(
        one_of("list", "long", "onehot", "attributes"),
        "list: a row names the items of a basket. long: a row for each item. onehot: a column for "
        "each item. attributes: items are column=value. Default: by options, schema and format.",
    )
    basket: tuple[str, ...] | None = option(NAMES, "The column, or columns, that name the basket.")
    item: str | None = option(TEXT, "In a table with one row per item: the column of the item.")
    item_separator: str | None = option(
        TEXT, "What stands between the items within one cell. Default: by the first rows."
    )
    columns: tuple[str, ...] | None = option(
        NAMES, "The columns to make items of. Default, and what * stands for: all that are left."
    )
    ignore: tuple[str, ...] | None = option(NAMES, "Columns to make no items of.")
    keep: tuple[str, ...] | None = option(NAMES, "Columns to carry along with each basket.")
    where: str | None = option(TEXT, "A Spark SQL condition that picks the rows to use.")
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

    def __post_init__(self) -> None:
        super().__post_init__()
        causes = {_LAYOUT_OF[name]: f"`{name}`" for name in self.given() if name in _LAYOUT_OF}
        causes |= {self.layout: f"`layout` {self.layout}"} if self.layout else {}
        if len(causes) > 1:
            uses = (f"{cause} is for the {layout} layout" for layout, cause in causes.items())
            raise OptionError(f"{', but '.join(uses)}. Give the options of one layout only.")
        object.__setattr__(self, "layout", next(iter(causes), None))
        if self.layout == "long" and not (self.basket and self.item):
            raise OptionError("A table with one row per item needs both `basket` and `item`.")
        if self.columns and (self.item or self.items_column):
            other = "item" if self.item else "items_column"
            raise OptionError(f"`columns` and `{other}` both say where the items are. Give one.")
        if self.label_column and self.labels is None:
            raise OptionError("`label_column` is a column of the lookup table that `labels` names.")

    @property
    def named_columns(self) -> list[str]:
        """All that the options call a column."""
        single = [name for name in (self.item, self.items_column) if name]
        several = self.basket, self.columns, self.ignore, self.keep, self.categorical
        return single + [name for names in several for name in names or () if name != "*"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions(LayoutOptions):
    format: str | None = option(
        one_of(*FORMATS), f"One of {', '.join(FORMATS)}. Default: by the file names."
    )
    separator: str | None = option(
        SEPARATOR, "The character between the cells of a row. Default: by the first lines."
    )
    encoding: str | None = option(ENCODING, "The encoding of text, such as cp1252. Default: UTF-8.")
    sheet: str | None = option(TEXT, "The sheet of a workbook. Default: the only one.")
    header: bool | None = option(
        SWITCH, "Whether a row names the columns. Without one they are _c0, _c1 and so on."
    )
    skip_rows: int | None = option(SIZE, "How many lines of titles stand at the top of each file.")
    skip_totals: bool | None = option(
        SWITCH, "Whether a row of numbers that begins with Total is to be passed over."
    )
    edges_from: str | None = option(PATH, "An earlier output, whose edges are to be used again.")
