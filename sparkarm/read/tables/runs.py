"""Adjacent rows of one basket as one row, so that the engine has a tenth of them to group."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import as_numpy
from sparkarm.kernels.core.ragged import Ragged


def has_runs(keys: list[list[str]]) -> bool:
    """Whether most of the first rows continue the basket above them."""
    rows = list(zip(*keys, strict=True))
    return 2 * sum(map(tuple.__eq__, rows, rows[1:])) > len(rows)


def merged_runs(rows: pa.RecordBatch, carried: list[str], item: str) -> pa.RecordBatch:
    """`skipped`, the carried columns, distinct `items` and `n_rows`.

    A row that lacks an item or one of those columns stands alone.
    """
    has_item = as_numpy(rows[item].is_valid())
    is_first = np.ones(len(rows), np.bool_)
    is_first[1:] = ~(has_item[1:] & has_item[:-1])
    for column in map(rows.column, carried):
        is_first[1:] |= as_numpy(pc.not_equal(column[1:], column[:-1]), True)
    firsts = np.flatnonzero(is_first)
    n_rows = np.diff(firsts, append=len(rows))

    items = rows[item].drop_null().dictionary_encode()
    run_of_item = np.arange(len(firsts)).repeat(n_rows * has_item[firsts])
    offsets, codes = Ragged.of_pairs(run_of_item, items.indices.to_numpy(), len(firsts))
    lists = pa.ListArray.from_arrays(
        offsets.astype(np.int32), items.dictionary.take(codes), mask=pa.array(~has_item[firsts])
    )
    columns = {name: rows[name].take(firsts) for name in ("skipped", *carried)}
    return pa.RecordBatch.from_pydict(columns | {"items": lists, "n_rows": n_rows})
