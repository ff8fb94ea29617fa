"""Itemsets and rules in each output format."""

import json
import re

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sparkarm.columns import RESULT_COLUMNS
from sparkarm.io.storage import Location
from sparkarm.measures import FROM_FISHER
from sparkarm.sql import column_named, literal

MAX_SHEET_ROWS = 1_048_575  # what a spreadsheet holds below its header
BYTE_ORDER_MARK = "\ufeff"  # without it Excel does not take a file for UTF-8

# Where a spreadsheet parts cells at semicolons, it would start a formula in the middle of an item.
_FORMULA_START = r';(?=[\s"\\]*[-=+@])'
_SEMICOLON = r"\\u003b"
_LIKE_A_FORMULA = rf'^\s*[-=+@"]|[\x00-\x1f]|{_FORMULA_START}'
_NEEDS_QUOTES = rf'[,"{{}}\p{{Cntrl}}]|^\s|\s$|^$|{_FORMULA_START}'


def ordering(frame: DataFrame, measure: str) -> list[Column]:
    """The strongest rules, or the commonest itemsets, first. Ties have a fixed order."""
    by = [column_named(name) for name in _segment_columns(frame)]
    if "items" in frame.columns:
        return [F.desc("freq"), F.asc("items"), *by]
    strongest = F.asc(measure) if measure in FROM_FISHER else F.desc(measure)
    return [strongest, F.desc("freq"), F.asc("antecedent"), F.asc("consequent"), *by]


def readable(frame: DataFrame) -> DataFrame:
    """Each itemset as text such as {milk, "salt, fine"}, with JSON's quoting where it needs any.

    Where items have labels, those take the place of the codes. Segments and codes go last.
    """

    def text(column: str) -> Column:
        items = (
            f"transform(CAST({column} AS array<string>), item -> {_quoted('item', _NEEDS_QUOTES)})"
        )
        return F.expr(f"concat('{{', array_join({items}, ', '), '}}')")

    names, by = frame.columns, _segment_columns(frame)
    sides = [name for name in ("items", "antecedent", "consequent") if name in names]
    labelled = [side for side in sides if f"{side}_labels" in names]
    return frame.select(
        *(text(f"{side}_labels" if labelled else side).alias(side) for side in sides),
        *(name for name in names if name.removesuffix("_labels") not in sides and name not in by),
        *map(column_named, by),
        *(text(side).alias(f"{side}_codes") for side in labelled),
    )


def write_jsonl(frame: DataFrame, folder: Location) -> None:
    # JSON has no infinity.
    finite = {name: F.expr(f"nullif({name}, double('inf'))") for name in _unbounded(frame)}
    frame.withColumns(finite).write.json(str(folder), ignoreNullFields=False)


def write_csv(frame: DataFrame, file: Location, scratch: Location, measure: str) -> None:
    """One file, by way of the folder `scratch`."""
    rows = readable(frame.repartition(1).sortWithinPartitions(*ordering(frame, measure)))
    spelled = {
        name: F.expr(f"replace(string({name}), 'Infinity', 'inf')") for name in _unbounded(rows)
    }
    _as_plain_text(rows.withColumns(spelled)).write.csv(
        str(scratch), header=True, escape='"', lineSep="\r\n"
    )
    [part] = (name for name in scratch.names() if name.startswith("part-"))
    (scratch / part).move_to(file)
    file.forget_checksum()


def _segment_columns(frame: DataFrame) -> list[str]:
    return [name for name in frame.columns if name not in RESULT_COLUMNS]


def _unbounded(frame: DataFrame) -> list[str]:
    return [name for name in ("conviction", "odds_ratio") if name in frame.columns]


def _quoted(sql: str, when: str) -> str:
    as_json = f"substring(to_json(array({sql})), 2, length(to_json(array({sql}))) - 2)"
    harmless = f"regexp_replace({as_json}, {literal(_FORMULA_START)}, {literal(_SEMICOLON)})"
    return f"if({sql} RLIKE {literal(when)}, {harmless}, {sql})"


def _as_plain_text(rows: DataFrame) -> DataFrame:
    """No name or value of a segment is a formula, and the header has a byte-order mark."""
    by, cells, header = _segment_columns(rows), [], []
    for at, (name, kind) in enumerate(rows.dtypes):
        is_users_text = name in by and kind in ("string", "binary")
        cells.append(_quoted(f"string(c{at})", _LIKE_A_FORMULA) if is_users_text else f"c{at}")
        as_json = re.sub(_FORMULA_START, _SEMICOLON, json.dumps(name, ensure_ascii=False))
        header.append(as_json if re.search(_LIKE_A_FORMULA, name) else name)
    numbered = rows.toDF(*(f"c{at}" for at in range(len(header))))
    return numbered.selectExpr(*cells).toDF(BYTE_ORDER_MARK + header[0], *header[1:])
