"""Ids are often numbers in one source, and text or narrower numbers in another."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.interface import Frame
from sparkarm.engine.types import VOID, Type
from sparkarm.errors import InputError
from sparkarm.sql import Name

_UNSIGNED = pa.decimal128(20)  # what Spark has for unsigned 64-bit integers


def comparable_column(baskets: Frame, name: str, wanted: Type, option: str) -> Name:
    """The column, if it has the type that is wanted, or if both are ids."""
    column = baskets.find(name, option)
    kinds = [column.type, wanted]
    if column.type.element and wanted.element:
        kinds = [column.type.element, wanted.element]
    if column.type != wanted and not all(map(_is_id, kinds)):
        raise InputError(
            f'The column "{column.name}" is {column.type}. Cast it to {wanted}, which it is in '
            "the model."
        )
    return Name(column.name)


def _is_id(kind: Type) -> bool:
    return kind.is_text or kind.is_integer or kind == VOID or kind.name == "decimal(20,0)"


def as_ids(values: pa.Array, wanted: pa.DataType) -> pa.Array:
    """What is no id of that type becomes null, and so matches nothing."""
    is_whole = pa.types.is_integer(wanted) or wanted == _UNSIGNED
    if values.type == wanted or not (is_whole or wanted == pa.string()):
        return values
    text = pa.concat_arrays([values.cast(pa.string())])  # Arrow 14 garbles a slice in `if_else`
    if not is_whole:
        return text
    numbers = pc.if_else(pc.match_substring_regex(text, "^-?[0-9]{1,20}$"), text, None)
    numbers = numbers.cast(_UNSIGNED)
    if wanted == _UNSIGNED:
        return numbers
    limits = np.iinfo(wanted.to_pandas_dtype())
    low, high = (pa.scalar(int(limit), _UNSIGNED) for limit in (limits.min, limits.max))
    fits = pc.and_(pc.greater_equal(numbers, low), pc.less_equal(numbers, high))
    return pc.if_else(fits, numbers, None).cast(wanted)
