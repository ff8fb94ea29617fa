"""Text with a basket on each line: space-separated, or CSV whose rows differ in length.

Spark's CSV reader needs a fixed width, so the lines are split in Spark SQL. No lambda is used
for that: a single one would keep Spark from compiling the whole stage.
"""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sparkarm.baskets.layouts import PADDING, trimmed
from sparkarm.failures import input_error
from sparkarm.io.dialect import SPACES, any_of, find_separator, require_plain_baskets
from sparkarm.io.source import NOT_TEXT, NOT_TEXT_ADVICE, Source

_END_OF_CELL = "\ufffd"  # a line that has it is refused before it is split


def read_lines(source: Source, separator: str | None, layout_is_given: bool) -> DataFrame:
    sample = source.first_lines()
    separator = separator or find_separator(sample, source.name, source.format == "csv")
    if not layout_is_given:
        require_plain_baskets(sample, separator, source.name)

    line = F.col("value")
    between = PADDING if separator == SPACES else separator
    not_text = input_error(f"{source.name} is not UTF-8 in the line", line, NOT_TEXT_ADVICE)
    items = (
        F.when(_is_plain(line, separator), F.split(F.trim(line), _literal(separator)))
        .when(line.rlike(f"[{any_of(NOT_TEXT)}]"), not_text)
        .when(line.contains('"'), _split_quoted(line, between, source.name))
        .otherwise(_split_padded(line, between))
    )
    has_item = line.rlike(f'[^"{any_of(PADDING + separator)}]')
    lines = source.spark.read.text(source.pattern).where(has_item)
    return lines.select(F.array_remove(items, "").alias("items"))


def _is_plain(line: Column, separator: str) -> Column:
    """Whether Java may split the line without a regular expression, which is much faster."""
    tab = "\t" if separator == "\t" else ""
    plain = ~line.rlike(f"[^ -~{tab}]") & ~line.contains('"')
    if separator == SPACES:
        return plain
    return plain & ~line.contains(f" {separator}") & ~line.contains(f"{separator} ")


def _literal(character: str) -> str:
    return character if character.isalnum() else f"\\{character}"


def _split_padded(line: Column, between: str) -> Column:
    padding = f"[{any_of(PADDING)}]*"
    return F.split(trimmed(line), f"{padding}[{any_of(between)}]{padding}")


def _split_quoted(line: Column, between: str, source: str) -> Column:
    padding = f"[{any_of(PADDING)}&&[^{any_of(between)}]]*+"
    end = f"(?:[{any_of(between)}]|\\z)"
    cell = f'{padding}(?:"((?:[^"]++|"")*+)"{padding}{end}|([^{any_of(between)}]*+){end})'
    cells = F.regexp_replace(line, cell, f"$1$2{_END_OF_CELL}")
    is_unclosed = cells.rlike(f'(?:^|{_END_OF_CELL})"(?:[^"{_END_OF_CELL}]++|"")*+{_END_OF_CELL}')
    unclosed = input_error(
        f"{source} has a quote that is not closed in the line",
        line,
        "A basket must stand on one line.",
    )
    unescaped = F.replace(cells, F.lit('""'), F.lit('"'))
    return F.when(is_unclosed, unclosed).otherwise(_split_padded(unescaped, _END_OF_CELL))
