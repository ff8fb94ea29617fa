"""What the first lines say about text with a basket on each line. Doubt is an error."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.columns import columns_named
from sparkarm.engine.arrays import as_mask
from sparkarm.errors import InputError, shown
from sparkarm.options import ReadOptions
from sparkarm.read.layouts.lists import whole_baskets_message
from sparkarm.read.layouts.roles import WHICH_LAYOUT
from sparkarm.read.layouts.row_ids import count_up, row_ids_message
from sparkarm.read.text.chunk import Chunk, Row
from sparkarm.read.text.contents import refuse_a_log, refuse_other_contents
from sparkarm.read.text.delimited import Delimited
from sparkarm.read.text.dialect import (
    NO_SEPARATOR,
    WHICH_HEADER,
    Top,
    find_named_header,
    with_row_filters,
)
from sparkarm.read.text.remarks import without_remarks
from sparkarm.read.values.cells import SEPARATORS, SPACES, hold_baskets, is_list
from sparkarm.read.values.separators import Guess, find_separator
from sparkarm.read.values.strings import PADDING

_NAME = r"(?:item|product|article|basket|transaction|column|col|unnamed:)(?:s|\(s\))?[ _]?\d*"
_COLUMN_NAME = re.compile(_NAME, re.IGNORECASE)

_CLOCK = re.compile(r"[-\d/.]{8,10}[ T]\d\d?:\d\d.*")
_MOST_LEADING = 3  # columns of ids before the items


def find_ragged(top: Top, options: ReadOptions, is_csv: bool) -> Delimited:
    checks: list[Callable[[Chunk], None]] = []
    if not (options.format or options.separator or options.named_columns):
        refuse_a_log(top.filled, top.source)
        checks.append(refuse_other_contents)
    named = None if options.header is False else find_named_header(top, options.named_columns)
    if named and options.header is None and _is_a_basket(top, named):
        named = None
    separator = named.separator if named else _find_separator(top, options, is_csv)
    raw = top.rows(separator)
    if options.skip_remarks is not False and not (named or options.header):
        plain = set(without_remarks([" ".join(row) for row in raw]))
        raw = [row for row in raw if " ".join(row) in plain] or raw
    if not raw:
        raise top.doubt(f"{top.source} has only empty cells.")
    rows = [[cell.strip(PADDING) for cell in row] for row in raw]
    if not options.layout and separator != SPACES and (table := _as_a_table(rows)):
        raise top.doubt(f"{top.source} has {table}, as a table does. {WHICH_LAYOUT}")

    header = named.header if named else _find_header(top, raw, rows, options)
    body = rows[raw.index(header) + 1 :] if header else rows
    dialect = Delimited(separator, max(map(len, rows)), header, top.n_skipped(separator))
    not_items = _not_items(dialect.names, options)
    if not _has_whole_baskets(top, dialect, body, not_items, options):
        if not options.columns:
            _refuse_ids(top, dialect.names, body, not_items)
        dialect = dialect._replace(not_items=not_items)
        if separator != NO_SEPARATOR and not top.separator:
            first = pa.array(body, pa.list_(pa.string()))
            guess = Guess.of(separator, "separator", first, but=options.item_separator or "")
            checks.append(partial(_verify_separator, guess))
    if options.header is None and not header and not any(map(_names_columns, body)):
        are_digits = all(cell.isdigit() for row in body for cell in row if cell)
        checks.append(partial(_refuse_headers, are_digits))
    return with_row_filters(dialect, top, options)._replace(checks=checks)


def _has_whole_baskets(
    top: Top, dialect: Delimited, body: list[Row], not_items: frozenset[int], options: ReadOptions
) -> bool:
    """Whether one column has them."""
    if not body or any(len(row) != dialect.width for row in body):
        return False
    item_columns = [at for at in range(dialect.width) if at not in not_items]
    listing = [at for at in item_columns if hold_baskets([row[at] for row in body])]
    if listing and len(item_columns) == 1:
        return True
    if listing and not (options.item_separator or options.separator) and all(map(all, body)):
        raise top.doubt(whole_baskets_message(top.source, dialect.names[listing[0]]))
    return False


def _refuse_ids(top: Top, names: list[str], body: list[Row], not_items: frozenset[int]) -> None:
    for at in sorted(set(range(_MOST_LEADING)) - not_items, reverse=True):
        if _counts_the_rest(body, at):
            cspade = " For the sequences of cSPADE, give `format` cspade." * (at == 2)
            raise top.doubt(
                f'The column "{names[at]}" of {top.source} counts the items after it. Leave it '
                f"out, with any before it, by `ignore` {','.join(names[: at + 1])}. If they are "
                f"items, give `columns` '*'.{cspade}"
            )
    if 0 not in not_items and _has_ids(body):
        raise top.doubt(row_ids_message(top.source, names[0]))


def _counts_the_rest(rows: list[Row], at: int) -> bool:
    sizes = [sum(map(bool, row)) - at - 1 for row in rows]
    if not all(row[at:][:1] == [str(size)] for row, size in zip(rows, sizes, strict=True)):
        return False
    if at == 2 and all(row[0].isdigit() and row[1].isdigit() for row in rows):
        return len(rows) > 2 or len(set(sizes)) > 1
    are_numbers = all(row[at + 1 :][:1] and row[at + 1].isdigit() for row in rows)
    return len(set(sizes)) > 1 and len(rows) > (4 if are_numbers else 2)  # or it may be chance


def _verify_separator(guess: Guess, chunk: Chunk) -> None:
    guess.verify(chunk.rows, chunk.file, chunk.is_top)


def _refuse_headers(are_digits: bool, chunk: Chunk) -> None:
    """In a later file, or in the middle of files that were joined."""
    is_named = as_mask(pc.match_substring_regex(chunk.first, f"(?i)^{_NAME}$"))
    found = chunk.matching(is_named, rf"(?i)^(?:\s*{_NAME}){{2,}}\s*$")
    if chunk.is_top and len(chunk):
        first = chunk.row(0)
        found[0] |= _names_columns(first) or (are_digits and not re.search(r"\d", "".join(first)))
    if found.any():
        raise InputError(
            f"{chunk.file} has the row {chunk.shown(found)}, which may be a header or a title, but "
            "the first lines of the input have none. Remove it. If it is a basket, give `header` "
            "false."
        )


def _names_columns(row: Row) -> bool:
    return any(map(_COLUMN_NAME.fullmatch, row))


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
    return frozenset(at for part in parts for at in columns_named(part, names))


def _as_a_table(rows: list[Row]) -> str | None:
    """What the rows have in common, if they may be a table's."""
    if len(rows) < 2:
        return None
    width = len(rows[-1])
    n_titles = next(at for at, row in enumerate(rows) if len(row) >= width)
    body = rows[n_titles:]
    is_rectangle = width > 1 and len(body) > 2 * n_titles and all(len(row) == width for row in body)
    # A spreadsheet fills short baskets up with empty cells, on the right only.
    sizes = {sum(map(bool, row)) for row in body}
    is_padded = len(sizes) > 2 and all(all(row[: sum(map(bool, row))]) for row in body)
    below = f" from {shown(','.join(body[0]))} on" * bool(n_titles)
    return f"{width} cells in each row{below}" if is_rectangle and not is_padded else None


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
    is_named = _names_columns(first) and not any(map(_names_columns, others))
    return bool(
        is_named
        or (are_lists[-1] and not are_lists[0])
        or (are_digits[0] and count_up(first))
        or (len(others) >= 4 and 10 * sum(shares_an_item) >= 7 * len(others))
    )


def _has_ids(rows: list[Row]) -> bool:
    """Whether the first cells are times, count up, or never recur although the other cells do."""
    firsts, others = [row[0] for row in rows], [cell for row in rows for cell in row[1:] if cell]
    if not others:
        return False
    if all(map(_CLOCK.fullmatch, firsts)):
        return True
    are_apart = set(firsts).isdisjoint(others)
    if count_up(firsts):
        return are_apart or len(rows) >= 5
    return are_apart and len(set(firsts)) == len(rows) >= 5 and 2 * len(set(others)) <= len(others)
