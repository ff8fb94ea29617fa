"""Equal rows in Arrow tables. A null equals a null."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.kernels.core.ragged import Ints


def canonical(values: pa.Array) -> pa.Array:
    """NaN is missing, and -0.0 is 0.0, as it is to Spark."""
    if not pa.types.is_floating(values.type):
        return values
    return pc.if_else(pc.is_nan(values), None, pc.add(values, pa.scalar(0, values.type)))


def number_rows(table: pa.Table) -> Ints:
    """A number for each row, counted from 0 as distinct rows first appear."""
    numbers = np.zeros(len(table), np.int32)
    for column in table.columns:
        values = pc.dictionary_encode(column.combine_chunks(), null_encoding="encode")
        pairs = numbers.astype(np.int64) * len(values.dictionary) + values.indices.to_numpy()
        numbers = np.array(pc.dictionary_encode(pairs).indices)
    return numbers


def summed(table: pa.Table, name: str) -> pa.Table:
    """The distinct rows of the other columns, with the sums of one.

    Arrow's own grouping takes longer to load than this takes on the counts of a small file.
    """
    keys = table.drop_columns([name])
    numbers = number_rows(keys)
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))
    sums = np.zeros(len(firsts), np.int64)
    np.add.at(sums, numbers, table[name].to_numpy())
    return keys.take(firsts).append_column(name, pa.array(sums))


def find_rows(rows: pa.Table, among: pa.Table) -> Ints:
    """The position of each row among distinct ones, or -1. Only the columns of `among` count."""
    if not among.num_columns:
        return np.zeros(len(rows), np.int32)
    rows = rows.select(among.column_names)
    among = among.cast(rows.schema)  # time zones differ between the driver and a task
    if among.num_columns == 1:
        return np.array(pc.index_in(rows[0], among[0].combine_chunks()).fill_null(-1), np.int32)
    numbers = number_rows(pa.concat_tables([among, rows]))[len(among) :]
    return np.where(numbers < len(among), numbers, -1)
