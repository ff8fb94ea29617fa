"""Itemsets and rules in each output format."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sparkarm.io.storage import Location
from sparkarm.sql import literal

MAX_SHEET_ROWS = 1_048_575  # what a spreadsheet holds below its header
BYTE_ORDER_MARK = "\ufeff"  # without it Excel does not take a file for UTF-8

# Where a spreadsheet parts cells at semicolons, it would start a formula in the middle of an item.
_FORMULA_START = r';(?=[\s"\\]*[-=+@])'
_SEMICOLON = r"\\u003b"
_NEEDS_QUOTES = rf'[,"{{}}\p{{Cntrl}}]|^\s|\s$|^$|{_FORMULA_START}'


def ordering(frame: DataFrame, measure: str) -> list[Column]:
    """The strongest rules, or the commonest itemsets, first. Ties have a fixed order."""
    if "items" in frame.columns:
        return [F.desc("freq"), F.asc("items")]
    return [F.desc(measure), F.desc("freq"), F.asc("antecedent"), F.asc("consequent")]


def readable(frame: DataFrame) -> DataFrame:
    """Each itemset as text such as {milk, "salt, fine"}, with JSON's quoting where it needs any.

    Where items have labels, those take the place of the codes, and the codes go last.
    """
    as_json = "substring(to_json(array(item)), 2, length(to_json(array(item))) - 2)"
    harmless = f"regexp_replace({as_json}, {literal(_FORMULA_START)}, {literal(_SEMICOLON)})"
    item = f"if(item RLIKE {literal(_NEEDS_QUOTES)}, {harmless}, item)"

    def text(column: str) -> str:
        items = f"transform(CAST({column} AS array<string>), item -> {item})"
        return f"concat('{{', array_join({items}, ', '), '}}')"

    names = frame.columns
    sides = [name for name in ("items", "antecedent", "consequent") if name in names]
    labelled = [side for side in sides if f"{side}_labels" in names]
    return frame.selectExpr(
        *(f"{text(f'{side}_labels' if labelled else side)} AS {side}" for side in sides),
        *(name for name in names if name.removesuffix("_labels") not in sides),
        *(f"{text(side)} AS {side}_codes" for side in labelled),
    )


def write_jsonl(frame: DataFrame, folder: Location) -> None:
    if "conviction" in frame.columns:  # JSON has no infinity
        frame = frame.withColumn("conviction", F.expr("nullif(conviction, double('inf'))"))
    frame.write.json(str(folder), ignoreNullFields=False)


def write_csv(frame: DataFrame, file: Location, scratch: Location, measure: str) -> None:
    """One file, by way of the folder `scratch`."""
    rows = readable(frame.repartition(1).sortWithinPartitions(*ordering(frame, measure)))
    if "conviction" in rows.columns:
        rows = rows.withColumn(
            "conviction", F.expr("replace(string(conviction), 'Infinity', 'inf')")
        )
    first = rows.columns[0]
    rows.withColumnRenamed(first, BYTE_ORDER_MARK + first).write.csv(
        str(scratch), header=True, escape='"', lineSep="\r\n"
    )
    [part] = (name for name in scratch.names() if name.startswith("part-"))
    (scratch / part).move_to(file)
    file.forget_checksum()
