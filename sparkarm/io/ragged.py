"""What the first lines say about text with a basket on each line. Doubt is an error."""

import re
from collections import Counter

import pyarrow as pa

from sparkarm.baskets.cells import SEPARATORS, SPACES, find_separator, hold_baskets, is_list
from sparkarm.baskets.lists import whole_baskets_message
from sparkarm.baskets.roles import WHICH_LAYOUT
from sparkarm.baskets.row_ids import count_up, row_ids_message
from sparkarm.baskets.text import PADDING, as_mask
from sparkarm.columns import find_column, has_column
from sparkarm.io.delimited import Delimited, Row
from sparkarm.io.dialect import NO_SEPARATOR, WHICH_HEADER, Top, find_named_header
from sparkarm.options import ReadOptions

_COLUMN_NAME = re.compile(
    r"(?i)(?:item|product|article|basket|transaction|column|col|unnamed:)(?:s|\(s\))?[ _]?\d*"
)


def find_ragged(top: Top, options: ReadOptions, is_csv: bool) -> Delimited:
    named = None if options.header is False else find_named_header(top, options.named_columns)
    if named and options.header is None and _is_a_basket(top, named):
        named = None
    separator = named.separator if named else _find_separator(top, options, is_csv)
    raw = top.rows(separator)
    if not raw:
        raise top.doubt(f"{top.source} has only empty cells.")
    rows = [[cell.strip(PADDING) for cell in row] for row in raw]
    if not options.layout and separator != SPACES and _is_table(rows):
        raise top.doubt(
            f"{top.source} has as many cells in each row, as a table does. {WHICH_LAYOUT}"
        )

    header = named.header if named else _find_header(top, raw, rows, options)
    body = rows[raw.index(header) + 1 :] if header else rows
    dialect = Delimited(separator, max(map(len, rows)), header, top.n_skipped(separator))
    not_items = _not_items(dialect.names, options)
    item_columns = [at for at in range(dialect.width) if at not in not_items]
    if body and all(len(row) == dialect.width for row in body):
        listing = [at for at in item_columns if hold_baskets([row[at] for row in body])]
        if listing and len(item_columns) == 1:
            return dialect
        if listing and not (options.item_separator or options.separator) and all(map(all, body)):
            raise top.doubt(whole_baskets_message(top.source, dialect.names[listing[0]]))
    if not options.columns and 0 in item_columns and _has_ids(body):
        raise top.doubt(row_ids_message(top.source, dialect.names[0]))
    return dialect._replace(not_items=not_items)


def _is_a_basket(top: Top, named: Delimited) -> bool:
    """As when `ignore` names an item, which some row then seems to have as a column."""
    others = (row for row in top.rows(named.separator) if row != named.header)
    items = {cell for row in others for cell in row if cell.strip()}
    return not items.isdisjoint(named.header or ())


def _find_separator(top: Top, options: ReadOptions, is_csv: bool) -> str:
    if 2 * as_mask(is_list(pa.array(map(str.strip, top.filled)))).sum() > len(top.filled):
        return NO_SEPARATOR
    if top.separator:
        return top.separator
    lines = top.filled
    if options.item_separator:
        lines = [line.replace(options.item_separator, "0") for line in lines]
        if not any(mark in line for mark in SEPARATORS for line in lines):
            return ","
    return find_separator(lines, top.source, "separator", prefers_spaces=not is_csv)


def _find_header(top: Top, raw: list[Row], rows: list[Row], options: ReadOptions) -> Row | None:
    is_likely = _starts_with_header(rows)
    if options.header is None and is_likely:
        raise top.doubt(
            f"{top.source} starts with what may be a header or a title, or a basket. {WHICH_HEADER}"
        )
    is_nameless = not top.filled[0].strip(PADDING + SEPARATORS + '"') and not is_likely
    return raw[0] if options.header and not is_nameless else None


def _not_items(names: list[str], options: ReadOptions) -> frozenset[int]:
    """Names that match no column are left for later, as they may be expressions or lists."""
    given = (*(options.basket or ()), *(options.keep or ()), *(options.ignore or ()))
    parts = (part for name in given for part in ([name] if name in names else name.split(",")))
    return frozenset(
        find_column(part, names, "The file", "ignore") for part in parts if has_column(part, names)
    )


def _is_table(rows: list[Row]) -> bool:
    if len(rows) < 2:
        return False
    width = len(rows[-1])
    n_titles = next(at for at, row in enumerate(rows) if len(row) >= width)
    body = rows[n_titles:]
    is_rectangle = width > 1 and len(body) > 2 * n_titles and all(len(row) == width for row in body)
    # A spreadsheet fills short baskets up with empty cells, on the right only.
    sizes = {sum(map(bool, row)) for row in body}
    is_padded = len(sizes) > 2 and all(all(row[: sum(map(bool, row))]) for row in body)
    return is_rectangle and not is_padded


def _starts_with_header(rows: list[Row]) -> bool:
    first, *others = ([cell for cell in row if cell] for row in rows)
    n_rows_with = Counter(cell for row in (first, *others) for cell in set(row))
    shares_an_item = [any(n_rows_with[cell] > 1 for cell in row) for row in (first, *others)]
    if not others or shares_an_item[0]:
        return False
    are_digits = [all(map(str.isdigit, row)) for row in (first, *others)]
    if sum(are_digits[1:]) >= 0.9 * len(others):
        return not are_digits[0]
    are_lists = as_mask(is_list(pa.array([row[-1] for row in (first, *others)])))
    is_named = any(map(_COLUMN_NAME.fullmatch, first)) and not any(
        _COLUMN_NAME.fullmatch(cell) for row in others for cell in row
    )
    return bool(
        is_named
        or (are_lists[-1] and not are_lists[0])
        or (are_digits[0] and count_up(first))
        or (len(others) >= 4 and 10 * sum(shares_an_item) >= 7 * len(others))
    )


def _has_ids(rows: list[Row]) -> bool:
    """Whether the first cells count up, or never recur although the other cells do."""
    firsts, others = [row[0] for row in rows], [cell for row in rows for cell in row[1:] if cell]
    if not others:
        return False
    are_apart = set(firsts).isdisjoint(others)
    if count_up(firsts):
        return are_apart or len(rows) >= 5
    return are_apart and len(set(firsts)) == len(rows) >= 5 and 2 * len(set(others)) <= len(others)
