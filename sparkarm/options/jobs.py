"""The options that commands have, and `save`."""

from dataclasses import dataclass

from sparkarm.errors import OptionError
from sparkarm.options.declaration import Options, option
from sparkarm.options.kinds import COUNT, PATH, RATIO, SIZE, SWITCH, TEXT, one_of
from sparkarm.options.mining import FURTHER_MEASURES, MEASURES
from sparkarm.options.reading import ItemsColumn

FOR_SAVING = ["output_format", "overwrite", "allow_empty"]


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    output: str | None = option(
        PATH,
        "Where to write the result and a manifest: a folder, or how the names of tables begin. "
        "A name that ends in .csv is one file of rules, or of recommendations.",
    )
    output_format: str | None = option(
        one_of("parquet", "jsonl", "csv", "table"),
        "parquet, jsonl, csv (for spreadsheets) or table (in the catalog). Default: parquet.",
    )
    overwrite: bool = option(SWITCH, "Replace an earlier result there.", default=False)
    allow_empty: bool = option(
        SWITCH, "Let an empty result replace one that is not empty.", default=False
    )
    top: int = option(SIZE, "How many rows to print.", default=10)
    sort_by: str = option(
        one_of(*MEASURES, *FURTHER_MEASURES),
        "The measure that orders printed rules, and a CSV file.",
        default="lift",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.output_format and not self.output:
            raise OptionError("`output_format` needs an `output` to write to.")

    @property
    def keeps_types(self) -> bool:
        return self.output_format in (None, "parquet", "table") and not self.is_one_file

    @property
    def is_one_file(self) -> bool:
        return self.output_format in (None, "csv") and str(self.output).lower().endswith(".csv")


@dataclass(frozen=True, kw_only=True)
class ProfileOptions(ItemsColumn):
    top: int = option(SIZE, "How many of the commonest items to show.", default=10)
    time_limit: float = option(
        RATIO, "Seconds to spend on counting itemsets, once the input is read.", default=30
    )
    max_length: int | None = option(COUNT, "The most items in an itemset. Default: any.")


@dataclass(frozen=True, kw_only=True)
class SessionOptions(Options):
    engine: str = option(
        one_of("auto", "local", "spark"),
        "local runs in this process, without Java. auto takes it for files on this machine, and "
        "spark for a table, Delta, a remote address or a master.",
        default="auto",
    )
    master: str | None = option(
        TEXT, "The Spark master. Default: as submitted or configured, else all local cores."
    )
    verbose: bool = option(SWITCH, "Show Spark's log, and tracebacks.", default=False)
