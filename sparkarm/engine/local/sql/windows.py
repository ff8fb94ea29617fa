"""Window functions, over a batch that has all rows of its keys."""

from functools import partial

import numpy as np
import pyarrow as pa

from sparkarm.engine.arrays import as_numpy
from sparkarm.engine.local.sql.aggregates import (
    REDUCERS,
    addends,
    argument_of,
    in_plain_terms,
    totals,
)
from sparkarm.engine.local.sql.casts import LONG
from sparkarm.engine.local.sql.evaluation import Rows, column_of
from sparkarm.engine.local.sql.ordering import Groups, codes, sort_key
from sparkarm.engine.local.sql.parser import Window
from sparkarm.engine.local.sql.values import SqlError, owners, scattered


def over(window: Window, rows: Rows) -> pa.Array:
    key = [codes(column_of(node, rows))[0] for node in window.key]
    order = [sort_key(column_of(node, rows), descends) for node, descends in window.order]
    places = np.lexsort([np.arange(rows.n_rows), *order[::-1], *key])
    groups, ties = (
        Groups.of_runs([pa.array(each[places]) for each in keys], rows.n_rows).offsets
        for keys in (key, key + order)
    )
    return scattered([_in_order(window, rows.taken(places), groups, ties)], [places])


def _in_order(window: Window, rows: Rows, groups: np.ndarray, ties: np.ndarray) -> pa.Array:
    """`groups` and `ties` are the offsets of equal keys, and of rows that are level within them."""
    call, at = in_plain_terms(window.call), np.arange(rows.n_rows)
    group, tie = owners(groups), owners(ties)
    start, end = groups[group], groups[group + 1]
    if not window.order and call.name in REDUCERS:
        return REDUCERS[call.name][0](argument_of(call, rows), groups).take(group)
    numbers = {"row_number": at - start, "rank": ties[tie] - start, "dense_rank": tie - tie[start]}
    if window.order and call.name in numbers and not call.args:
        return pa.array(numbers[call.name] + 1, pa.int32())
    if window.order and call.name in ("lag", "lead") and len(call.args) == 1:
        other = at + (1 if call.name == "lead" else -1)
        picks = pa.array(other, mask=(other < start) | (other >= end))
        return column_of(call.args[0], rows).take(picks)
    if call.name in ("sum", "count_if"):
        values = argument_of(call, rows)
        values = values.fill_null(False).cast(LONG) if call.name == "count_if" else addends(values)
        total = totals(partial(_running, groups=groups), as_numpy(values))
        n_values = _running(as_numpy(values.is_valid()), groups)
        last = ties[tie + 1] - 1
        return pa.array(total[last], mask=n_values[last] == 0)
    raise SqlError(f"{window.call.name} is unknown over such a window")


def _running(numbers: np.ndarray, groups: np.ndarray) -> np.ndarray:
    if numbers.dtype.kind == "f":  # which would lose digits to the groups before theirs
        return np.concatenate(list(map(np.cumsum, np.split(numbers, groups[1:-1]))))
    sums = np.append(0, np.cumsum(numbers))
    return np.asarray(sums[1:] - sums[groups[:-1]].repeat(np.diff(groups)))
