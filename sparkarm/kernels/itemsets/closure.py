"""All subsets of some itemsets."""

import numpy as np

from sparkarm.kernels.core.ragged import Ints, Ragged
from sparkarm.kernels.core.trie import distinct_rows

_REPEATS = 8  # how often the subsets of one length may be made, as a multiple of the limit


def all_subsets(itemsets: Ragged, most: int) -> Ragged | None:
    """Each once, the itemsets included, in the order of their items. None beyond about `most`."""
    lengths = itemsets.lengths
    longest = int(lengths.max(initial=0))
    if 1 << longest > most:
        return None
    levels, longer = [Ragged.buffer(0, 0)], np.zeros((0, longest + 1), np.int32)
    for length in range(longest, 0, -1):
        if longer.size > _REPEATS * most:
            return None
        given = itemsets.take(np.flatnonzero(lengths == length)).values.reshape(-1, length)
        shortened = (np.delete(longer, position, axis=1) for position in range(length + 1))
        level, _ = distinct_rows(_as_rows(np.concatenate([given, *shortened])))
        levels.append(level)
        if sum(each.n_rows for each in levels) > most:
            return None
        longer = level.values.reshape(-1, length)
    return Ragged.joined(levels)


def _as_rows(table: Ints) -> Ragged:
    return Ragged(np.arange(len(table) + 1) * table.shape[1], table.ravel())
