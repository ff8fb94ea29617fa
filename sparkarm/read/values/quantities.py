"""Items with a quantity, as in `tea=2`, which is how Orange writes baskets."""

import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import as_mask
from sparkarm.errors import InputError, shown
from sparkarm.read.values.strings import may_hold

_COUNTED = r"^(?P<item>[^=]*[^=\s])\s*=\s*(?P<quantity>-?\d+(?:\.\d+)?)$"


def without_quantities(items: pa.Array) -> pa.Array:
    """As in a one-hot table, an item is absent unless its quantity is above 0."""
    parts = pc.extract_regex(items, _COUNTED)
    names, quantities = parts.flatten()
    names = pc.if_else(pc.greater(quantities.cast(pa.float64()), 0), names, None)
    return pc.if_else(parts.is_valid(), names, items)


def refuse_quantities(items: pa.Array, source: str) -> None:
    """Items such as `rooms=2` are no doubt: their names do not stand alone too."""
    if not may_hold(items, "="):
        return
    items = items.unique()
    parts = pc.extract_regex(items, _COUNTED)
    names = parts.flatten()[0].drop_null().unique()
    n_alone = as_mask(pc.is_in(names, items)).sum()
    if len(names) and (2 * n_alone >= len(names) or ".basket" in source.lower()):
        raise InputError(
            f"In {source}, {shown(pc.filter(items, parts.is_valid())[0])} could be an item and its "
            "quantity, or one item. Say which with `quantities` or `quantities` false."
        )
