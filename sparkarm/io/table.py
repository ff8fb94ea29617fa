"""CSV with a header."""

import operator
from collections.abc import Sequence
from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from sparkarm.baskets.layouts import trimmed
from sparkarm.columns import find_column
from sparkarm.errors import InputError
from sparkarm.failures import input_error
from sparkarm.io.dialect import Header, Row, any_of, find_header
from sparkarm.io.source import NOT_TEXT, NOT_TEXT_ADVICE, Source

_MALFORMED = "_sparkarm_malformed_row"


def read_table(
    source: Source, basket: Sequence[str], item: str, separator: str | None
) -> DataFrame:
    """The columns of the basket key and the item, as text."""
    header = find_header(source.first_lines(), [*basket, item], separator)
    positions = {find_column(name, header.names, source.name, "basket") for name in basket}
    positions.add(find_column(item, header.names, source.name, "item"))

    rows = _read_cells(source, header)
    cells = {at: F.col(f"c{at}") for at in sorted(positions)}
    is_heading = reduce(operator.or_, (_has(row, cells) for row in [*header.titles, header.names]))
    keep = F.when(is_heading, False).otherwise(_checked(source, header, list(cells.values())))
    return rows.where(keep).select(*(cell.alias(header.names[at]) for at, cell in cells.items()))


def _read_cells(source: Source, header: Header) -> DataFrame:
    """Columns `c0`, `c1` ..., and the raw text of each row that has another number of fields."""
    # Several files are read by position, so Spark must check that their headers are the same.
    check_headers = source.n_files > 1
    if check_headers and header.titles:
        raise InputError(
            f"The files of {source.name} have lines above their header, which is allowed only in "
            "a single file. Remove those lines."
        )
    numbered = [f"c{at}" for at in range(len(header.names))]
    names = [*(header.names if check_headers else numbered), _MALFORMED]
    rows = source.spark.read.csv(
        source.pattern,
        schema=T.StructType([T.StructField(name, T.StringType()) for name in names]),
        sep=header.separator.replace("\\", "\\\\"),
        header=check_headers,
        enforceSchema=False,
        multiLine=True,  # or a quoted line break would cut its row in two
        lineSep=_line_end(source, header),
        escape='"',
        ignoreLeadingWhiteSpace=True,
        ignoreTrailingWhiteSpace=True,
        columnNameOfCorruptRecord=_MALFORMED,
    )
    partition_columns = rows.columns[len(names) :]
    return rows.drop(*partition_columns).toDF(*numbered, _MALFORMED)


def _line_end(source: Source, header: Header) -> str:
    """Left to itself, the parser misses each \\n in a file whose first line ends in \\r\\n."""
    fields = source.spark.read.text(source.pattern, lineSep=header.separator)
    first = fields.take(sum(map(len, [*header.titles, header.names])) + 1)
    return "\n" if any("\n" in field[0] for field in first) else "\r"


def _has(row: Row, cells: dict[int, Column]) -> Column:
    """Whether the cells are those of this row."""
    padded = row + [""] * (max(cells) + 1)
    same = (trimmed(F.coalesce(cell, F.lit(""))) == padded[at] for at, cell in cells.items())
    return reduce(operator.and_, same)


def _checked(source: Source, header: Header, cells: list[Column]) -> Column:
    """True, or an error for a row that would be misread."""
    width = len(header.names)
    raw, last, used = F.col(_MALFORMED), F.col(f"c{width - 1}"), F.concat_ws(" ", *cells)
    separator = any_of(header.separator)
    is_malformed = raw.rlike(f'[^\\s"{separator}]')
    # An open quote in the last field swallows the rows below, and leaves the width as it is.
    field = f"[^\\n{separator}]*+"
    holds_a_row = last.contains("\n") & last.rlike(
        f"(?m)\\n(?:{field}{separator}){{{width - 1}}}{field}$"
    )
    return (
        F.when(
            is_malformed,
            input_error(
                f"{source.name} has {width} columns, but not in the row",
                raw,
                "Mend or remove it. A field that holds the separator needs quotes.",
            ),
        )
        .when(
            holds_a_row,
            input_error(f"{source.name} has a quote that is not closed at", last, "Close it."),
        )
        .when(
            used.rlike(f"[{any_of(NOT_TEXT)}]"),
            input_error(f"{source.name} is not UTF-8 in", used, NOT_TEXT_ADVICE),
        )
        .otherwise(True)
    )
