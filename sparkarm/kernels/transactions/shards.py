"""The baskets that a group mines, and its share of the itemsets."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from sparkarm.errors import InputError
from sparkarm.kernels.core.memory import Spool
from sparkarm.kernels.core.ragged import (
    Flags,
    Ints,
    Longs,
    Ragged,
    row,
)
from sparkarm.kernels.core.trie import distinct_rows
from sparkarm.kernels.jit import kernel, step

# What a task holds of its shard in memory: 4 bytes for each item, and 16 for each row.
SHARD_ITEMS = 64_000_000
SHARD_ROWS = 12_000_000


class Shard(NamedTuple):
    """Baskets or their prefixes in ascending ranks, and how many baskets each row stands for."""

    rows: Ragged
    weights: Longs

    @staticmethod
    def of_baskets(baskets: Ragged, weights: Longs | None = None) -> "Shard":
        return Shard(baskets, np.ones(baskets.n_rows, np.int64) if weights is None else weights)

    def merged(self) -> "Shard":
        """The shard with equal rows merged, and their weights added up."""
        rows, places = distinct_rows(self.rows)
        return Shard(rows, np.bincount(places, self.weights, rows.n_rows).astype(np.int64))

    def count_rows_by_rank(self, n_ranks: int) -> Longs:
        counts = np.zeros(n_ranks, np.int64)
        _count_values(self.rows.values, counts)
        return counts

    @staticmethod
    def join(parts: Iterable["Shard"]) -> "Shard":
        values = Spool(np.int32, SHARD_ITEMS)
        offsets, weights = Spool(np.int64, SHARD_ROWS), Spool(np.int64, SHARD_ROWS)
        offsets.append(np.zeros(1))
        for part in parts:
            offsets.append(part.rows.offsets[1:] + values.length)
            values.append(part.rows.values)
            weights.append(part.weights)
            if values.length >= np.iinfo(np.int32).max:
                raise InputError(
                    "One task got more than 2 billion items. Raise `num_groups`, or, where each "
                    "task needs all baskets, `min_support`."
                )
        return Shard(Ragged(offsets.array(), values.array()), weights.array())


@kernel
def _count_values(values: Ints, counts: Longs) -> None:
    for value in values:
        counts[np.uint32(value)] += 1


class Share(NamedTuple):
    """One group's part of the itemsets.

    Row `r` of `owners` names the groups that share the suffix `r`: mostly one. Several take turns
    by the second highest rank of an itemset, and by the third too if there are more owners than
    second ranks.
    """

    owners: Ragged
    group: int
    suffixes: Flags  # by rank: whether the group is among its owners

    @staticmethod
    def of(owners: Ragged, group: int) -> "Share":
        suffixes = np.zeros(owners.n_rows, np.bool_)
        suffixes[owners.row_of_value[owners.values == group]] = True
        return Share(owners, group, suffixes)


@step
def turn_of(suffix: int, second: Any, third: Any, n_owners: int) -> Any:
    """Which owner has the itemsets with these highest ranks."""
    return (second + (n_owners > suffix) * suffix * third) % n_owners


@step
def claim(share: Share, required: Ints, length: int) -> tuple[bool, bool]:
    """Whether the group owns this itemset of up to three items, and may own its extensions."""
    suffix, owners = required[0], row(share.owners, required[0])
    if len(owners) <= 1:
        return share.suffixes[suffix], share.suffixes[suffix]
    turn = turn_of(suffix, required[min(1, length - 1)], required[length - 1], len(owners))
    is_own = owners[turn] == share.group
    is_dealt_later = length == 1 or (length == 2 and len(owners) > suffix)
    return is_own, share.suffixes[suffix] if is_dealt_later else is_own
