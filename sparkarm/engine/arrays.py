"""Small operations on Arrow arrays, for the readers and the in-process SQL alike."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def as_numpy(values: pa.Array, missing: Any = 0) -> NDArray[Any]:
    filled = values.fill_null(missing) if values.null_count else values
    return np.asarray(filled.to_numpy(zero_copy_only=False))


def as_mask(flags: pa.Array) -> Mask:
    return as_numpy(flags, False)


def n_true(flags: pa.Array) -> int:
    """The nulls are counted first, since Arrow 14 crashes where it has not done that yet."""
    return int(flags.true_count) if flags.null_count < len(flags) else 0


def each_distinct(compute: Callable[[Any], Any], values: pa.Array, kind: pa.DataType) -> pa.Array:
    """For what Arrow has no kernel for: Python, once for each distinct value."""
    encoded = pc.dictionary_encode(values)
    return pa.array(map(compute, encoded.dictionary.to_pylist()), kind).take(encoded.indices)


def rewritten(
    text: pa.Array, chosen: pa.Array, rewrite: Callable[[pa.Array], pa.Array]
) -> pa.Array:
    """The text with `rewrite` of the chosen rows in their place."""
    if not n_true(chosen):
        return text
    chosen = chosen.fill_null(False)
    return pc.replace_with_mask(text, chosen, rewrite(text.filter(chosen)))


def rewritten_in_python(
    text: pa.Array, chosen: pa.Array, rewrite: Callable[[str], str]
) -> pa.Array:
    return rewritten(text, chosen, lambda some: each_distinct(rewrite, some, text.type))


def offsets_of(text: pa.Array) -> NDArray[Any]:
    """Where in its buffer each string begins, and the last one ends."""
    if not len(text):
        return np.zeros(1, np.int32)
    kind = np.dtype(np.int64 if str(text.type).startswith("large") else np.int32)
    return np.frombuffer(text.buffers()[1], kind, len(text) + 1, kind.itemsize * text.offset)


def bytes_of(text: pa.Array) -> NDArray[np.uint8]:
    """Those of all its strings, without the rest of a buffer that it shares."""
    offsets = offsets_of(text)
    return np.frombuffer(text.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
