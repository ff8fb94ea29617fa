"""The one reading of the source: baskets become blocks of integer codes, with their counts."""

import uuid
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
from sparkarm.mining.parcels import packed
from sparkarm.sql import column_named

BLOCK_BYTES = 16 << 20
EARLY_BYTES = 2 << 20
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
    """One row for each `block`, with its `items`, their `counts`, and figures that add up.

    Fingerprints add up to a figure that depends on the baskets alone, not on their order. A block
    `is_early` while the items and counts of its task have taken at most `EARLY_BYTES`.
    """

    frame: DataFrame
    item_type: T.DataType

    @property
    def blocks(self) -> DataFrame:
        return self.frame.selectExpr("block")


def pack_baskets(baskets: DataFrame, items_column: str) -> PackedBaskets:
    column, item_type = _find_items(baskets, items_column)
    schema = (
        T.StructType()
        .add("block", T.BinaryType())
        .add("items", T.ArrayType(item_type))
        .add("counts", T.ArrayType(T.LongType()))
        .add("n_baskets", T.LongType())
        .add("n_occurrences", T.LongType())
        .add("n_pairs", T.DoubleType())
        .add("n_subsets", T.DoubleType())
        .add("fingerprint", T.LongType())
        .add("is_early", T.BooleanType())
    )
    # Spark finds cached data by plan. The token keeps another model's reading from being reused.
    token = uuid.uuid4()
    frame = tasks.run(baskets.select(column_named(column).alias("items")), _pack, schema, token)
    return PackedBaskets(frame, item_type)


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
    n_bytes = 0
    for run in runs_of(chunks, lambda chunk: chunk.nbytes, BLOCK_BYTES):
        items, codes = encode(pa.chunked_array(run))
        sets = as_sets(codes, hash_array(items.to_numpy(False), categorize=False).view(np.int64))
        fingerprint = int(hash_array(sets.basket_hashes).sum()) % FINGERPRINT_MODULUS
        n_bytes += items.nbytes + sets.item_counts.nbytes
        sizes = sets.baskets.lengths.astype(np.float64)
        columns = {
            "block": packed(Block(sets.baskets, items, fingerprint)),
            "items": pa.ListArray.from_arrays([0, len(items)], items),
            "counts": pa.ListArray.from_arrays([0, len(items)], sets.item_counts),
            "n_baskets": [codes.n_rows],
            "n_occurrences": [len(sets.baskets.values)],
            "n_pairs": [np.square(sizes).sum()],
            "n_subsets": [np.exp2(np.minimum(sizes, 64)).sum()],
            "fingerprint": [fingerprint],
            "is_early": [n_bytes <= EARLY_BYTES],
        }
        yield pa.RecordBatch.from_pydict(columns)


def encode(baskets: pa.ChunkedArray) -> tuple[pa.Array, Ragged]:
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
