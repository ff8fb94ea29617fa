"""Spark's `hash` of Arrow arrays, and a mixer for sums of hashes."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import offsets_of
from sparkarm.engine.arrow_types import spark_like
from sparkarm.kernels.core.murmur import SEED, Hashes, hash_bytes, hash_words


def spark_hash(columns: Sequence[pa.Array]) -> np.ndarray:
    hashes = np.full(len(columns[0]), SEED, np.uint64)
    for column in columns:
        hashes = _folded(hashes, column)
    return hashes.astype(np.int32)


def mixed(numbers: np.ndarray) -> np.ndarray:
    """64 bits, each of which depends on all of the number's: the last step of SplitMix64."""
    bits = numbers.astype(np.int64).view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ bits >> np.uint64(31))


def _folded(seeds: Hashes, values: pa.Array) -> Hashes:
    """A null leaves the hash as it is."""
    if values.null_count == len(values):
        return seeds
    if values.null_count:
        hashes, is_valid = seeds.copy(), values.is_valid().to_numpy(zero_copy_only=False)
        hashes[is_valid] = _folded(seeds[is_valid], values.drop_null())
        return hashes
    kind = values.type
    if pa.types.is_struct(kind):
        for member in values.flatten():
            seeds = _folded(seeds, member)
        return seeds
    if pa.types.is_list(kind):
        hashes, lengths = seeds.copy(), pc.list_value_length(values).to_numpy()
        starts, inner = np.cumsum(lengths) - lengths, values.flatten()
        for place in range(lengths.max()):
            rows = np.flatnonzero(lengths > place)
            hashes[rows] = _folded(hashes[rows], inner.take(starts[rows] + place))
        return hashes
    if pa.types.is_decimal(kind):
        whole = values.view(pa.decimal128(kind.precision))
        if kind.precision <= 18:
            return _folded(seeds, whole.cast(pa.int64()))
        return _folded(seeds, pa.array(map(_as_java_bytes, map(int, whole.to_pylist()))))
    if spark_like(kind) in (pa.string(), pa.binary()):
        data = np.frombuffer(values.buffers()[2] or b"", np.uint8)
        return hash_bytes(seeds, data, offsets_of(values))
    if pa.types.is_floating(kind):
        # The two zeros have one hash, and so have all NaN.
        nan, zero = pa.scalar(np.nan, kind), pa.scalar(0, kind)
        values = pc.if_else(pc.is_nan(values), nan, pc.add(values, zero))
    elif kind.bit_width < 32:
        values = values.cast(pa.int32())
    words = values.view(pa.int64() if values.type.bit_width == 64 else pa.int32()).to_numpy()
    return hash_words(seeds, words.view(np.uint32).reshape(len(values), -1))


def _as_java_bytes(number: int) -> bytes:
    return number.to_bytes((number + (number < 0)).bit_length() // 8 + 1, signed=True)
