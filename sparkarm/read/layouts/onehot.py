"""The layout with a column for each item."""

import re
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa

from sparkarm.engine.arrays import Mask
from sparkarm.engine.types import BOOLEAN, VOID
from sparkarm.errors import InputError, shown
from sparkarm.options import LayoutOptions
from sparkarm.read.layouts.items import RowItems
from sparkarm.read.layouts.roles import Roles
from sparkarm.read.tables.table import Gather
from sparkarm.read.values import numbers
from sparkarm.read.values.strings import lists_of, tidy_name
from sparkarm.sql import literal

_PRESENT = {"true", "t", "yes", "y", "x"}
_ABSENT = {"false", "f", "no", "n", *numbers.MISSING}
_ABOVE_ZERO = re.compile(r"[^-\u2212eE]*[1-9]")
_ADVICE = "If that column is no item, name it with `basket`, `keep` or `ignore`."


def onehot_items(roles: Roles, _options: LayoutOptions) -> RowItems:
    texts, typed = {}, {}
    for at in roles.items:
        name, kind = tidy_name(roles.table.fields[at].name), roles.table.fields[at].type
        if kind.is_text:
            texts[at] = name
        elif kind == BOOLEAN:
            typed[at] = f"if(c{at}, {literal(name)}, NULL)"
        elif kind.is_number or kind == VOID:
            typed[at] = f"if(c{at} > 0, {literal(name)}, NULL)"
        else:
            raise InputError(f'The one-hot column "{name}" is a {kind}. {_ADVICE}')
    return RowItems.of(Gather(list(texts), partial(_items_in, names=list(texts.values()))), typed)


def _items_in(columns: list[pa.Array], names: list[str]) -> pa.ListArray:
    rows = [np.flatnonzero(_presence(*pair)) for pair in zip(columns, names, strict=True)]
    items = pa.array(names).take(np.repeat(np.arange(len(names)), list(map(len, rows))))
    return lists_of(items, np.concatenate(rows), len(columns[0]))


def _presence(cells: pa.Array, name: str) -> Mask:
    encoded = cells.dictionary_encode(null_encoding="encode")
    words = encoded.dictionary.to_pylist()
    meanings = list(map(_is_present, words))
    if None in meanings:
        raise InputError(
            f"The one-hot column {shown(name)} holds {shown(words[meanings.index(None)])}, which "
            f"is no number and no word such as true, t, yes, false or no. {_ADVICE}"
        )
    presence: Mask = np.array(meanings, bool)[encoded.indices.to_numpy()]
    return presence


@lru_cache(maxsize=1 << 16)
def _is_present(cell: str | None) -> bool | None:
    word = tidy_name(cell or "").lower()
    if word in _PRESENT or word in _ABSENT:
        return word in _PRESENT
    return bool(_ABOVE_ZERO.match(word)) if numbers.is_number(word) else None
