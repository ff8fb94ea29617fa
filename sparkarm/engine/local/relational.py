"""Sorting, joining and windows, within one batch."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from sparkarm.engine.arrays import as_numpy
from sparkarm.engine.local.spilling import one_batch
from sparkarm.engine.local.sql.evaluation import Rows, column_of
from sparkarm.engine.local.sql.ordering import codes, sort_key
from sparkarm.engine.local.sql.parser import Node, Term, Window
from sparkarm.engine.local.sql.windows import over


def sort(key: Sequence[Node], order: Sequence[Term], batch: pa.RecordBatch) -> pa.RecordBatch:
    """The keys themselves are in no order."""
    rows = Rows.of(batch)
    numbers = [codes(column_of(node, rows))[0] for node in key]
    numbers += [sort_key(column_of(node, rows), descends) for node, descends in order]
    return batch.take(np.lexsort(numbers[::-1]))


def first_rows(n: int, order: Sequence[Term], batches: Iterable[pa.RecordBatch]) -> pa.RecordBatch:
    """Of at least one batch."""
    held: list[pa.RecordBatch] = []
    for batch in batches:
        held.append(_candidates(n, order[0], batch))
        if sum(map(len, held)) > 4 * n:
            held = [sort([], order, one_batch(held))[:n]]
    return sort([], order, one_batch(held))[:n]


def _candidates(n: int, term: Term, batch: pa.RecordBatch) -> pa.RecordBatch:
    """Those that one term cannot tell from the first `n`."""
    if not 0 < n < len(batch):
        return batch
    key = sort_key(column_of(term.node, Rows.of(batch)), term.descends)
    return batch.filter(pa.array(key <= np.partition(key, n - 1)[n - 1]))


def join(left: pa.RecordBatch, right: pa.RecordBatch, on: str, how: str) -> pa.RecordBatch:
    """On the right, no key stands twice."""
    numbers, n_keys = codes(pa.concat_arrays([left[on], right[on]]))
    row_of_key = np.full(n_keys, -1)
    row_of_key[numbers[len(left) :]] = np.arange(len(right))
    rows = np.where(as_numpy(left[on].is_valid()), row_of_key[numbers[: len(left)]], -1)
    others = right.take(pa.array(rows, mask=rows < 0))
    columns = {on: left[on]} | {name: left[name] for name in left.schema.names}
    columns |= {name: others[name] for name in others.schema.names if name != on}
    joined = pa.RecordBatch.from_pydict(columns)
    return joined if how == "left" else joined.filter(pa.array(rows >= 0))


def with_window(window: Window, name: str, batch: pa.RecordBatch) -> pa.RecordBatch:
    columns = [*batch.columns, over(window, Rows.of(batch))]
    return pa.RecordBatch.from_arrays(columns, [*batch.schema.names, name])
