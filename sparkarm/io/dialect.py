"""What the first lines of a text file say about the rest. Doubt is an error."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sparkarm.baskets.layouts import PADDING
from sparkarm.columns import folded
from sparkarm.errors import InputError

SEPARATORS = ",;\t|"
SPACES = " "  # any run of white space
_MAX_TITLE_ROWS = 30

Row = list[str]


class Header(NamedTuple):
    separator: str
    titles: list[Row]  # the rows above it
    names: Row


def find_header(lines: list[str], wanted: Sequence[str], separator: str | None) -> Header:
    """The first row that has the most of the wanted names, or failing that the most cells."""
    names = set(map(folded, wanted))
    candidates = []
    for candidate in separator or SEPARATORS + SPACES:
        rows = _rows(lines[:_MAX_TITLE_ROWS], candidate)
        candidates += [Header(candidate, rows[:at], row) for at, row in enumerate(rows)]

    def fitness(header: Header) -> tuple[int, int]:
        n_found = len(names.intersection(map(folded, header.names)))
        if header.separator == SPACES and not separator:  # any prose splits at spaces
            return (n_found if n_found == len(names) == len(header.names) else 0), 0
        return n_found, len(header.names)

    return max(candidates, key=fitness)


def find_separator(lines: list[str], source: str, is_csv: bool) -> str:
    """What stands between the items of a file with a basket on each line."""
    bare = [re.sub(r'"[^"]*"', "0", line).strip(PADDING) for line in lines]
    if all(re.fullmatch(r"[\d\s]*", line) for line in lines) and any(" " in line for line in bare):
        return SPACES
    n_lines = Counter({mark: sum(mark in line for line in bare) for mark in SEPARATORS})
    (best, n_best), (second, n_second) = n_lines.most_common(2)
    n_spaced = sum(" " in line for line in bare)
    if n_best == 0 and not (is_csv and n_spaced):
        return "," if is_csv else SPACES
    if n_best == 0 or (not is_csv and n_spaced > 2 * n_best):
        second = SPACES
    elif 10 * n_second < n_best:
        return best
    raise InputError(
        f"The items of {source} could be separated by {best!r} or by {second!r}. "
        f"Say which with `separator`. It begins:\n{_preview(lines)}"
    )


def require_plain_baskets(lines: list[str], separator: str, source: str) -> None:
    """Refuse lines that may well be a table, or have a header or row numbers."""
    rows = [row for row in _rows(lines, separator) if any(row)]
    if separator != SPACES and _is_table(rows):
        doubt = "has the same number of fields in each row, as a table does."
    elif _starts_with_header(rows):
        doubt = "starts with what may be a header or a title. If it is a title, remove it."
    elif _is_numbered(rows):
        doubt = "has what may be row numbers in its first column. If they are, remove them."
    else:
        return
    raise InputError(
        f"{source} {doubt} If it has one row per item, name its columns with `basket` and `item`. "
        "If every row is a basket and holds nothing but items, say so with `layout` list. "
        f"It begins:\n{_preview(lines)}"
    )


def any_of(characters: str) -> str:
    """The characters as they must stand between the brackets of a Java regular expression."""
    return "".join(f"\\x{{{ord(character):x}}}" for character in characters)


def _rows(lines: list[str], separator: str) -> list[Row]:
    if separator == SPACES:
        lines = [" ".join(line.split()) for line in lines]
    # Line by line, so that a stray quote spoils only its own row.
    readers = (
        csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True)
        for line in lines
    )
    return [[cell.strip(PADDING) for cell in next(reader, [])] for reader in readers]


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
    if len(rows) < 5 or all(cell.isdigit() for cell in rows[0] if cell):
        return False
    n_rows_with = Counter(cell for row in rows for cell in set(row) if cell)
    shares_an_item = [any(n_rows_with[cell] > 1 for cell in row) for row in rows]
    return not shares_an_item[0] and sum(shares_an_item) >= 0.9 * (len(rows) - 1)


def _is_numbered(rows: list[Row]) -> bool:
    firsts = [row[0] for row in rows]
    counting_from = ([str(start + at) for at in range(len(rows))] for start in (0, 1))
    return len(rows) >= 5 and firsts in counting_from and all(len(row) > 1 for row in rows)


def _preview(lines: list[str]) -> str:
    return "\n".join(f"  {line[:76]}{'...' if len(line) > 76 else ''}" for line in lines[:3])
