"""Text with a basket on each line: space-separated, or CSV whose rows differ in length.

Spark's CSV reader needs a fixed width, so the lines are split in Spark SQL.
"""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sparkarm.baskets.layouts import PADDING, trimmed
from sparkarm.failures import input_error
from sparkarm.io.dialect import SPACES, find_separator, require_plain_baskets
from sparkarm.io.source import NOT_TEXT, NOT_TEXT_ADVICE, Source

_QUOTED = '"(?:[^"]++|"")*+"'


def read_lines(source: Source, separator: str | None, layout_is_given: bool) -> DataFrame:
    sample = source.first_lines()
    separator = separator or find_separator(sample, source.name, source.format == "csv")
    if not layout_is_given:
        require_plain_baskets(sample, separator, source.name)

    line = F.col("value")
    between = PADDING if separator == SPACES else separator
    not_text = input_error(f"{source.name} is not UTF-8 in the line", line, NOT_TEXT_ADVICE)
    items = (
        F.when(~line.rlike(f'["{NOT_TEXT}]'), _split(line, between))
        .when(line.rlike(f"[{NOT_TEXT}]"), not_text)
        .otherwise(_split_quoted(line, between, source.name))
    )
    has_item = line.rlike(f'[^"{_escaped(PADDING + separator)}]')
    lines = source.spark.read.text(source.pattern).where(has_item)
    return lines.select(F.array_remove(items, "").alias("items"))


def _split(line: Column, between: str) -> Column:
    padding = f"[{_escaped(PADDING)}]*"
    return F.split(trimmed(line), f"{padding}[{_escaped(between)}]{padding}")


def _split_quoted(line: Column, between: str, source: str) -> Column:
    padding = f"[{_escaped(PADDING.replace(between, ''))}\\x00]*+"
    cell = f"{padding}{_QUOTED}{padding}(?![^{_escaped(between)}])|[^{_escaped(between)}]+"
    unclosed = input_error(
        f"{source} has a quote that is not closed in the line",
        line,
        "A basket must stand on one line.",
    )

    def item(text: Column) -> Column:
        unquoted = F.regexp_replace(F.regexp_replace(text, '^"|"$', ""), '""', '"')
        return (
            F.when(text.rlike(f"^{_QUOTED}$"), trimmed(unquoted))
            .when(text.rlike('^"(?:[^"]++|"")*+$'), unclosed)
            .otherwise(text)
        )

    return F.transform(F.transform(F.regexp_extract_all(line, F.lit(cell), 0), trimmed), item)


def _escaped(characters: str) -> str:
    """For use in a Java character class."""
    return "".join(f"\\x{{{ord(character):x}}}" for character in characters)
