"""The one reading of the source: baskets become blocks of integer codes, with their counts."""

import uuid
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pandas.util import hash_array
from pyspark.sql import DataFrame
from pyspark.sql import types as T

from sparkarm.columns import find_field
from sparkarm.errors import InputError
from sparkarm.kernels.baskets import MISSING, as_sets
from sparkarm.kernels.ragged import Ragged
from sparkarm.kernels.runs import runs_of
from sparkarm.mining import tasks
from sparkarm.sql import column_named

BLOCK_BYTES = 16 << 20
FINGERPRINT_MODULUS = 1 << 63

_ITEM_TYPES = (
    T.StringType,
    T.NumericType,
    T.BooleanType,
    T.DateType,
    T.TimestampType,
    T.TimestampNTZType,
    T.BinaryType,
)


class Block(NamedTuple):
    """Baskets as sets of codes, which index `items`."""

    baskets: Ragged
    items: pa.Array
    fingerprint: int


class PackedBaskets(NamedTuple):
    """One row for each `Block`, with the `counts` of its items and its size.

    Fingerprints add up to a figure that depends on the baskets alone, not on their order.
    """

    frame: DataFrame
    item_type: T.DataType

    @property
    def blocks(self) -> DataFrame:
        """The columns that `read_blocks` takes."""
        return self.frame.selectExpr("codes", "items", "fingerprint")


def pack_baskets(baskets: DataFrame, items_column: str) -> PackedBaskets:
    column, item_type = _find_items(baskets, items_column)
    schema = (
        T.StructType()
        .add("codes", T.BinaryType())
        .add("items", T.ArrayType(item_type))
        .add("counts", T.ArrayType(T.LongType()))
        .add("n_baskets", T.LongType())
        .add("n_occurrences", T.LongType())
        .add("fingerprint", T.LongType())
    )
    # Spark finds cached data by plan. The token keeps another model's reading from being reused.
    token = uuid.uuid4()
    frame = tasks.run(baskets.select(column_named(column).alias("items")), _pack, schema, token)
    return PackedBaskets(frame, item_type)


def read_blocks(batches: tasks.Batches) -> Iterator[Block]:
    for batch in batches:
        cells = tasks.unpacked(batch["codes"]), batch["items"], batch["fingerprint"]
        for baskets, items, fingerprint in zip(*cells, strict=True):
            yield Block(baskets, items.values, fingerprint.as_py())


def _find_items(baskets: DataFrame, name: str) -> tuple[str, T.DataType]:
    field = find_field(baskets, name, "The DataFrame", "items_column")
    kind = field.dataType
    if not isinstance(kind, T.ArrayType) or not isinstance(kind.elementType, _ITEM_TYPES):
        raise InputError(
            f'The column "{name}" is {kind.simpleString()}. It must be an array of strings, '
            "numbers, booleans, dates, timestamps or binary values, with one row per basket."
        )
    if isinstance(kind.elementType, T.StringType) and kind.elementType != T.StringType():
        raise InputError(
            f'The column "{name}" is {kind.simpleString()}, but items are compared byte by byte. '
            "Cast it to array<string>, after lower() if letter case is not to matter."
        )
    return field.name, kind.elementType


def _pack(batches: tasks.Batches, _token: uuid.UUID) -> tasks.Batches:
    chunks = (batch.column(0).drop_null() for batch in batches)
    for run in runs_of(chunks, lambda chunk: chunk.nbytes, BLOCK_BYTES):
        items, codes = _encode(pa.chunked_array(run))
        sets = as_sets(codes, hash_array(items.to_numpy(False), categorize=False).view(np.int64))
        fingerprint = int(hash_array(sets.basket_hashes).sum()) % FINGERPRINT_MODULUS
        columns = {
            "codes": tasks.packed(sets.baskets),
            "items": pa.ListArray.from_arrays([0, len(items)], items),
            "counts": pa.ListArray.from_arrays([0, len(items)], sets.item_counts),
            "n_baskets": [codes.n_rows],
            "n_occurrences": [len(sets.baskets.values)],
            "fingerprint": [fingerprint],
        }
        yield pa.RecordBatch.from_pydict(columns)


def _encode(baskets: pa.ChunkedArray) -> tuple[pa.Array, Ragged]:
    """The distinct items, and the baskets as codes for them."""
    values = pc.list_flatten(baskets)
    if pa.types.is_floating(values.type):
        zero = pa.scalar(0, values.type)  # added so that -0.0 is 0.0, as it is to Spark
        values = pc.if_else(pc.is_nan(values), None, pc.add(values, zero))
    encoded = values.dictionary_encode().combine_chunks()
    try:
        encoded.dictionary.validate(full=True)
    except pa.ArrowInvalid:
        raise InputError("An item is not valid UTF-8. Read the source in its encoding.") from None
    codes = Ragged.of_lengths(pc.list_value_length(baskets).to_numpy())
    codes.values[:] = encoded.indices.fill_null(MISSING).to_numpy()
    return encoded.dictionary, codes
