"""Data in memory as users hold it, in pandas, Polars, Arrow or lists, to an Arrow table and back.

A library is loaded only if the user has loaded it, or gets a frame of it.
"""

import json
import sys
import weakref
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, Self

import pyarrow as pa

from sparkarm.engine.arrow_types import conformed, spark_like
from sparkarm.engine.places import Inputs
from sparkarm.errors import InputError

Notes = Mapping[str, Any]

_KEY = "sparkarm"
_CONVERSION_ERRORS = (
    pa.ArrowInvalid,
    pa.ArrowTypeError,
    pa.ArrowNotImplementedError,
    OverflowError,
)


class Provenance(str):
    """As JSON: the notes of a frame's columns, and the files that it was made from."""

    @staticmethod
    def of(notes: Mapping[str, Notes], inputs: Inputs) -> "Provenance":
        return Provenance(json.dumps([notes, list(map(sorted, inputs))]))

    def read(self) -> tuple[Mapping[str, Notes], Inputs | None]:
        with suppress(ValueError, TypeError):
            notes, inputs = json.loads(self)
            return dict(notes), Inputs(*map(set, inputs))
        return {}, None

    def __deepcopy__(self, _: object) -> Self:
        """pandas copies `attrs` to each derived frame, and they all keep this one alive."""
        return self


_alive = weakref.WeakValueDictionary[int, Provenance]()
_by_frame: dict[int, Provenance] = {}  # by `id`, since Polars has no place for it


def is_noted_somewhere(notes: Notes) -> bool:
    """Whether a user still has a frame with such a column."""
    return any(json.dumps(notes) in provenance for provenance in list(_alive.values()))


class Container(NamedTuple):
    of_table: Callable[[pa.Table, Provenance], Any]

    def wrap(self, table: pa.Table, provenance: Provenance) -> Any:
        frame = self.of_table(table, provenance)
        _alive[id(provenance)] = _by_frame[id(frame)] = provenance
        weakref.finalize(frame, _by_frame.pop, id(frame), None)
        return frame


def _as_pandas(table: pa.Table, provenance: Provenance) -> Any:
    """Lists stay in Arrow, and so does what NumPy would round: decimals, and integers with gaps."""
    import pandas as pd

    def series(column: pa.ChunkedArray) -> Any:
        kind, has_gaps = column.type, bool(column.null_count)
        is_exact = pa.types.is_integer(kind) or pa.types.is_boolean(kind)
        if pa.types.is_nested(kind) or pa.types.is_decimal(kind) or (is_exact and has_gaps):
            return pd.arrays.ArrowExtensionArray(column)
        if pa.types.is_floating(kind) or is_exact:
            return column.to_numpy().copy() if column.num_chunks == 1 else column.to_numpy()
        return column.to_pandas()

    frame = pd.DataFrame(dict(enumerate(map(series, table.columns))), copy=False)
    frame.columns, frame.attrs[_KEY] = table.column_names, provenance
    return frame


def _as_polars(table: pa.Table, _: Provenance) -> Any:
    return sys.modules["polars"].from_arrow(table, rechunk=False)


PANDAS, POLARS = Container(_as_pandas), Container(_as_polars)
ARROW = Container(lambda table, provenance: table.replace_schema_metadata({_KEY: str(provenance)}))


class Held(NamedTuple):
    table: pa.Table
    container: Container  # for the results
    provenance: Provenance | None = None
    n_aside: int = 0  # the last columns, which were the levels of an index


def unwrap(value: Any, name: str) -> Held | None:
    """A single column is given this `name`. None for what is no frame, column or list."""
    if _is_of(value, "pandas", "DataFrame"):
        return _of_pandas(value)
    if _is_of(value, "pandas", "Series") or isinstance(value, list | tuple):
        return Held(pa.table({name: _to_arrow(value)}), PANDAS)
    if _is_of(value, "polars", "DataFrame", "LazyFrame"):
        frame = value.collect() if hasattr(value, "collect") else value
        return Held(_in_our_types(frame.to_arrow()), POLARS, _by_frame.get(id(value)))
    if _is_of(value, "polars", "Series"):
        return Held(_in_our_types(pa.table({name: value.to_arrow()})), POLARS)
    if isinstance(value, pa.Array | pa.ChunkedArray):
        return Held(_in_our_types(pa.table({name: value})), ARROW)
    if isinstance(value, pa.Table | pa.RecordBatch):
        table = value if isinstance(value, pa.Table) else pa.Table.from_batches([value])
        noted = (table.schema.metadata or {}).get(_KEY.encode(), b"")
        return Held(_in_our_types(table), ARROW, Provenance(noted.decode(errors="replace")))
    return None


def _is_of(value: Any, library: str, *kinds: str) -> bool:
    module = sys.modules.get(library)
    return bool(module) and isinstance(value, tuple(getattr(module, kind) for kind in kinds))


def _of_pandas(frame: Any) -> Held:
    levels = [level for level in frame.index.names if level and level not in frame.columns]
    columns = [frame.iloc[:, at] for at in range(frame.shape[1])]
    columns += [frame.index.get_level_values(level).to_series() for level in levels]
    # `unstack` leaves names such as ("Quantity", "milk").
    names = [str(name[-1] if isinstance(name, tuple) else name) for name in (*frame, *levels)]
    table = pa.table(list(map(_to_arrow, columns)), names=names)
    return Held(table, PANDAS, Provenance(frame.attrs.get(_KEY, "")), len(levels))


def _to_arrow(cells: Any) -> pa.ChunkedArray:
    """Arrow takes no frozenset, and no numbers beside text, as with 536365 and "C536379"."""
    cells = cells.sparse.to_dense() if hasattr(cells, "sparse") else cells
    for convert in (None, _as_list, _as_text):
        with suppress(*_CONVERSION_ERRORS):
            values = pa.array(list(map(convert, cells)) if convert else cells, from_pandas=True)
            break
    else:
        name = f'The column "{cells.name}"' if hasattr(cells, "name") else "The list"
        raise InputError(f"{name} has lists beside single values. Make a list of each, or of none.")
    is_chunked = isinstance(values, pa.ChunkedArray)
    return _in_our_type(values if is_chunked else pa.chunked_array([values]))


def _as_list(cell: Any) -> Any:
    return list(cell) if isinstance(cell, Iterable) and not isinstance(cell, str | bytes) else cell


def _as_text(cell: Any) -> Any:
    import pandas as pd

    if isinstance(cell := _as_list(cell), list):
        return list(map(_as_text, cell))
    return None if pd.isna(cell) else str(cell)


def _in_our_types(table: pa.Table) -> pa.Table:
    return pa.table(list(map(_in_our_type, table.columns)), names=table.column_names)


def _in_our_type(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Unsigned integers become decimals only from 2**63 on, and nulls without a type are text."""

    def as_type(kind: pa.DataType) -> pa.ChunkedArray:
        return pa.chunked_array([conformed(chunk, kind) for chunk in column.chunks], kind)

    def narrowed(kind: pa.DataType, own: pa.DataType) -> pa.DataType:
        if pa.types.is_list(kind):
            return pa.list_(narrowed(kind.value_type, own.value_type))
        return pa.int64() if own == pa.uint64() else pa.string() if own == pa.null() else kind

    kind = spark_like(column.type)
    try:
        return as_type(narrowed(kind, column.type))
    except pa.ArrowInvalid:
        return as_type(kind)
