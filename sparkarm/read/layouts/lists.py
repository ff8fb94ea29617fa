"""The layouts whose cells name items: long, and list in all its forms."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import as_mask
from sparkarm.engine.types import Type
from sparkarm.errors import InputError
from sparkarm.options import LayoutOptions
from sparkarm.read.layouts.items import RowItems
from sparkarm.read.layouts.roles import Roles
from sparkarm.read.tables.table import Gather, Table
from sparkarm.read.values.cells import hold_baskets, is_list, split_cells
from sparkarm.read.values.quantities import refuse_quantities, without_quantities
from sparkarm.read.values.separators import Guess, find_separator
from sparkarm.read.values.strings import lists_of, may_hold, members_of, tidy


def long_items(roles: Roles, options: LayoutOptions) -> RowItems:
    [at] = roles.items
    if roles.table.fields[at].type.is_array:
        return list_items(roles, options)
    return RowItems(f"c{at}", [at])


def list_items(roles: Roles, options: LayoutOptions) -> RowItems:
    table, positions, separator = roles.table, roles.items, options.item_separator
    types = [table.fields[at].type for at in positions]
    item_types = {each.element or each for each in types}
    is_as_stored = next(iter(item_types)).kind not in ("string", "struct", "map")
    if len(item_types) == 1 and is_as_stored:
        return RowItems(_concatenated(positions, types), positions)
    if nested := [each for each in item_types if each.is_nested]:
        raise InputError(
            f"An item cannot be a {nested[0]}. Name the `columns`, or a nested one "
            "such as lines.sku with `items_column`."
        )

    texts = [at for at in positions if table.fields[at].is_text]
    guess = None
    if texts and not separator:
        if len(positions) == 1:
            guess = _separator_within(table, texts[0])
            separator = guess.separator
        else:
            _refuse_whole_baskets(table, texts)
    # Only people and their tools write quantities, and only into text.
    is_typed = table.is_file and table.tidies and (bool(texts) or table.usual_layout == "list")
    quantities = options.quantities if is_typed else bool(options.quantities)
    to_items = partial(_checked_items, separator, guess, quantities, table.name)
    return RowItems.of(Gather(positions, to_items), {})


def _checked_items(
    separator: str | None,
    guess: Guess | None,
    quantities: bool | None,
    source: str,
    columns: list[pa.Array],
) -> pa.ListArray:
    baskets = items_in(columns, separator)
    if guess and may_hold(baskets.values, guess.marks):
        is_plain = ~as_mask(pc.match_substring_regex(columns[0], r"^\s*[\[({]"))
        guess.verify(baskets if is_plain.all() else pc.filter(baskets, is_plain), source)
    if quantities is None:
        refuse_quantities(baskets.values, source)
    elif quantities:
        items, owners = members_of(baskets)
        baskets = _null_as(baskets, lists_of(without_quantities(items), owners, len(baskets)))
    return baskets


def _concatenated(positions: list[int], types: list[Type]) -> str:
    if len(types) == 1 and types[0].is_array:
        return f"c{positions[0]}"
    arrays = (
        f"coalesce(c{at}, array())" if kind.is_array else f"array(c{at})"
        for at, kind in zip(positions, types, strict=True)
    )
    return f"array_compact(concat({', '.join(arrays)}))"


def _separator_within(table: Table, at: int) -> Guess:
    cells = pa.array(table.first_values(at), pa.string())
    delimited = pc.filter(cells, pc.invert(is_list(cells))).to_pylist()
    source = f'the column "{table.fields[at].name}"'
    separator = find_separator(delimited, source, "item_separator", prefers_spaces=False)
    return Guess.of(
        separator, "item_separator", items_in([pa.array(delimited, pa.string())], separator)
    )


def _refuse_whole_baskets(table: Table, positions: list[int]) -> None:
    for at, cells in zip(positions, table.sample(positions), strict=True):
        values = list(filter(None, cells))
        if 2 * len(values) > len(cells) and hold_baskets(values):
            raise InputError(whole_baskets_message(table.name, table.fields[at].name))


def whole_baskets_message(source: str, column: str) -> str:
    return (
        f'The cells in the column "{column}" of {source} may hold several items each. If they are '
        "whole baskets, name the column with `items_column`. Otherwise give an `item_separator`: "
        "the right one, or one that no item has."
    )


def items_in(columns: list[pa.Array], separator: str | None = None) -> pa.ListArray:
    n_rows = len(columns[0])
    parts = [
        members_of(column) if pa.types.is_list(column.type) else (column, np.arange(n_rows))
        for column in columns
    ]
    items = tidy(pa.concat_arrays([cells.cast(pa.string()) for cells, _ in parts]))
    owners = np.concatenate([owners for _, owners in parts])
    if separator:
        items, cells = split_cells(items, separator)
        items, owners = tidy(items), owners[cells]
    baskets = lists_of(items, owners, n_rows)
    return baskets if len(columns) > 1 else _null_as(columns[0], baskets)


def _null_as(column: pa.Array, baskets: pa.ListArray) -> pa.ListArray:
    if not column.null_count:
        return baskets
    is_null = pa.array(as_mask(column.is_null()))
    return pa.ListArray.from_arrays(baskets.offsets, baskets.values, mask=is_null)
