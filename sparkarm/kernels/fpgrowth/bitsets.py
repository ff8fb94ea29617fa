"""Vertical bitsets, from Zaki, "Scalable Algorithms for Association Mining".

An item is the set of the paths that hold it. Paths have weights, so each 64-bit word has one too:
a weight is written in base 4, and a path gets a bit among the words of weight `4**place` for each
unit of its digit in that place.
"""

from typing import NamedTuple

import numpy as np

from sparkarm.kernels.core.intrinsics import count_bits
from sparkarm.kernels.core.memory import allocate
from sparkarm.kernels.core.ragged import Ints, Longs
from sparkarm.kernels.fpgrowth.fptree import Base, path_at
from sparkarm.kernels.jit import step

ARENA_WORDS = 1 << 20
MOST_WORDS = 64  # in a set. With more paths, merging them in a tree is faster,
MOST_SPARSE_WORDS = 1 << 16  # unless each has so few of the items that they would hardly merge
_SPARSE_ARENA_WORDS = 1 << 23
_WORDS_FOR_AN_ITEM = 32  # intersecting them takes as long as one item of a path takes in a tree

DIGIT_BITS = 2
_DIGIT = (1 << DIGIT_BITS) - 1
_PLACES = 64 // DIGIT_BITS


class Bitsets(NamedTuple):
    """Set `s` is the `n_words` words from `words[s * n_words]`."""

    words: Longs
    shifts: Longs  # by word: its weight is 2**shift
    next_bit: Longs  # by place
    replace_all_trees: bool  # at any size, which turns FP-Growth into Eclat
    most_words: int  # of a set that replaces a tree of dense paths

    @staticmethod
    def for_small_trees() -> "Bitsets":
        return Bitsets._empty(MOST_SPARSE_WORDS, replace_all_trees=False)

    @staticmethod
    def for_all(weights: Longs) -> "Bitsets":
        """Wide enough for all rows of a shard."""
        n_bits = int(np.minimum(weights, _DIGIT * _PLACES).sum())
        return Bitsets._empty(n_bits // 64 + _PLACES, replace_all_trees=True)

    @staticmethod
    def _empty(most_words: int, replace_all_trees: bool) -> "Bitsets":
        lengths = ARENA_WORDS, most_words, _PLACES
        words, shifts, next_bit = (np.empty(length, np.int64) for length in lengths)
        return Bitsets(words, shifts, next_bit, replace_all_trees, MOST_WORDS)

    def with_room(self, n_words: int) -> "Bitsets":
        """Bitsets with enough room. The words are not copied, so no set may be in use."""
        is_short = n_words > len(self.words)
        return self._replace(words=allocate(2 * n_words, np.int64)) if is_short else self


@step
def lay_out(base: Base, base_size: int, most_sets: int, is_sparse: bool, bitsets: Bitsets) -> int:
    """Share a set's words out among the places. Returns their number, or 0 if a tree is better."""
    most_words = len(bitsets.shifts)
    if not bitsets.replace_all_trees:
        arena = _SPARSE_ARENA_WORDS if is_sparse else ARENA_WORDS
        budget = min(arena, _WORDS_FOR_AN_ITEM * base_size)
        most_words = min(most_words if is_sparse else bitsets.most_words, budget // most_sets)
    if len(base.nodes) > 64 * most_words:
        return 0
    n_places = 0
    for node in base.nodes:
        weight, place = node.weight, 0
        while weight:
            if place == n_places:
                bitsets.next_bit[place], n_places = 0, n_places + 1
            bitsets.next_bit[np.uintp(place)] += weight & _DIGIT
            weight, place = weight >> DIGIT_BITS, place + 1
    n_words = 0
    for place in range(n_places):
        end = n_words + (bitsets.next_bit[place] + 63 >> 6)
        if end > most_words:
            return 0
        for word in range(n_words, end):
            bitsets.shifts[word] = place * DIGIT_BITS
        bitsets.next_bit[place], n_words = n_words * 64, end
    return n_words


@step
def fill(base: Base, new_code: Ints, n_sets: int, bitsets: Bitsets, n_words: int) -> None:
    """Make set `new_code[code] + 1` of each code. Set 0 takes the codes that are dropped."""
    words = bitsets.words
    for word in range((n_sets + 1) * n_words):
        words[word] = 0
    for index in range(len(base.nodes)):
        node = path_at(base, index)
        weight, place = node.weight, 0
        while weight:
            n_bits = weight & _DIGIT
            while n_bits:
                bit = bitsets.next_bit[np.uintp(place)]
                n_taken = min(n_bits, 64 - (bit & 63))
                mask = (1 << n_taken) - 1 << (bit & 63)
                for position in range(node.start, node.stop):
                    code = new_code[np.uint32(base.paths[position])]
                    words[np.uintp((code + 1) * n_words + (bit >> 6))] |= mask
                bitsets.next_bit[np.uintp(place)], n_bits = bit + n_taken, n_bits - n_taken
            weight, place = weight >> DIGIT_BITS, place + 1


@step
def intersect(bitsets: Bitsets, n_words: int, left: int, right: int, result: int) -> int:
    """Make set `result` of the paths in both sets, and return their weight."""
    words, weight, word = bitsets.words, 0, 0
    while word < n_words:
        both = words[np.uintp(left * n_words + word)] & words[np.uintp(right * n_words + word)]
        words[np.uintp(result * n_words + word)] = both
        weight += count_bits(both) << bitsets.shifts[np.uintp(word)]
        word += 1
    return weight
