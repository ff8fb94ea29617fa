"""The columns that mining reads, checked and under names of its own."""

from typing import NamedTuple

from sparkarm.columns import RESULT_COLUMNS, split_names
from sparkarm.engine.interface import Frame
from sparkarm.engine.types import BINARY, BOOLEAN, STRING, Column, Schema, Type, refuse_collation
from sparkarm.errors import InputError
from sparkarm.failures import input_error
from sparkarm.mining.prepare.segments import key_schema
from sparkarm.options import BasketOptions
from sparkarm.sql import Name

MAX_BASKETS = 10**15  # a double holds each count up to here exactly

_VALUES = "strings, numbers, booleans, dates, timestamps or binary values"
_ONE_EACH = "with one row per basket"


class Source(NamedTuple):
    """`items`, perhaps a `weight`, and perhaps the keys of segments with their `key_hash`."""

    frame: Frame
    item_type: Type
    by: Schema


def select_source(baskets: Frame, options: BasketOptions, allows_steps: bool = False) -> Source:
    items = baskets.find(options.items_column or "items", "items_column")
    item_type, by = _item_type(items, allows_steps), _segment_columns(baskets, options)
    keys = key_schema(by)
    weight = baskets.find(options.weight, "weight") if options.weight else None
    others = {"items": items.name} | ({"weight": weight.name} if weight else {})
    frame = baskets.select(*map(Name, [*others.values(), *by])).renamed(*others, *keys)
    if weight:
        frame = frame.replacing({"weight": _checked_weight(weight)}).where("weight > 0")
    if keys:
        frame = frame.select(*others, *(f"{_key(at, kind)} AS {at}" for at, kind in keys.items()))
        frame = frame.select("*", f"bigint(hash({', '.join(keys)})) AS key_hash")
    return Source(frame, item_type, by)


def _is_value(kind: Type) -> bool:
    return kind.is_text or kind.is_number or kind.is_time or kind in (BOOLEAN, BINARY)


def _item_type(column: Column, allows_steps: bool) -> Type:
    items = column.type.element if allows_steps and column.type.has_steps else column.type
    if not (items and items.element and _is_value(items.element)):
        rows = "or of such arrays, with one row per sequence" if allows_steps else _ONE_EACH
        raise InputError(
            f'The column "{column.name}" is {column.type}. It must be an array of {_VALUES}, '
            f"{rows}."
        )
    refuse_collation(column.name, column.type)
    return items.element


def _segment_columns(baskets: Frame, options: BasketOptions) -> Schema:
    option, names = ("simpson", options.simpson) if options.simpson else ("by", options.by or ())
    parts = (part for name in names for part in split_names(name, baskets.columns))
    columns = [baskets.find(part, option) for part in parts]
    for column in columns:
        if not _is_value(column.type):
            raise InputError(
                f'The column "{column.name}" is {column.type}, but `{option}` takes {_VALUES}.'
            )
        refuse_collation(column.name, column.type)
        if option == "by" and column.name.lower() in RESULT_COLUMNS:
            raise InputError(
                f'The results have a column "{column.name.lower()}" of their own. Rename that of '
                f'`by`, as in "{column.name} AS other".'
            )
    return {column.name: column.type for column in columns}


def _key(name: str, kind: Type) -> str:
    """As among items, NaN is missing, and adding zero makes 0.0 of -0.0."""
    return f"CAST(nanvl({name}, NULL) + 0 AS {kind})" if kind.is_float else name


def _checked_weight(column: Column) -> str:
    wanted = f"`weight` takes whole numbers from 0 to {MAX_BASKETS:,}."
    if not (column.type.is_number or column.type.is_text):
        raise InputError(f'The column "{column.name}" is {column.type}. {wanted}')
    # In text, 1.200 is above a thousand to some and no whole number to the others.
    is_plain = "weight RLIKE '^ *[0-9]+([.]00?)? *$'" if column.type == STRING else "true"
    number = "try_cast(weight AS double)"
    is_sound = f"{is_plain} AND {number} BETWEEN 0 AND {MAX_BASKETS} AND {number} % 1 = 0"
    refusal = input_error(
        f'The column "{column.name}" has the value', "coalesce(string(weight), 'null')", wanted
    )
    return f"if({is_sound}, try_cast({number} AS long), {refusal})"
