"""32-bit MurmurHash3, as Spark has it. The steps also run on whole arrays, without Numba."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparkarm.kernels.jit import kernel, read_only, step

SEED = 42
Hashes = NDArray[np.uint64]  # of 32 bits each

_LOW = np.uint64(0xFFFFFFFF)


def hash_words(seeds: Hashes, words: NDArray[np.uint32]) -> Hashes:
    """With a row of words for each seed."""
    for column in words.T:
        seeds = _mixed(seeds, column.astype(np.uint64))
    return _finished(seeds, 4 * words.shape[1])


def hash_bytes(seeds: Hashes, data: NDArray[np.uint8], offsets: NDArray[np.int32]) -> Hashes:
    hashes = seeds.copy()
    _hash_bytes(read_only(data), read_only(offsets), hashes)
    return hashes


@kernel
def _hash_bytes(data: NDArray[np.uint8], offsets: NDArray[np.int32], hashes: Hashes) -> None:
    for index in range(len(hashes)):
        state, at, end = hashes[index], offsets[index], offsets[index + 1]
        while at < end:
            word = np.uint64(data[np.uintp(at)])
            if at + 4 <= end:
                for place in range(1, 4):
                    word |= np.uint64(data[np.uintp(at + place)]) << np.uint64(8 * place)
                at += 3
            elif word > 127:  # Spark takes each of the last bytes for a signed word
                word |= np.uint64(0xFFFFFF00)
            state, at = _mixed(state, word), at + 1
        hashes[index] = _finished(state, end - offsets[index])


@step
def _mixed(state: Any, word: Any) -> Any:
    word = word * np.uint64(0xCC9E2D51) & _LOW
    word = (word << np.uint64(15) | word >> np.uint64(17)) & _LOW
    state = state ^ word * np.uint64(0x1B873593) & _LOW
    state = (state << np.uint64(13) | state >> np.uint64(19)) & _LOW
    return state * np.uint64(5) + np.uint64(0xE6546B64) & _LOW


@step
def _finished(state: Any, length: Any) -> Any:
    state = state ^ np.uint64(length)
    state = (state ^ state >> np.uint64(16)) * np.uint64(0x85EBCA6B) & _LOW
    state = (state ^ state >> np.uint64(13)) * np.uint64(0xC2B2AE35) & _LOW
    return state ^ state >> np.uint64(16)
