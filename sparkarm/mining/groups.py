"""Which suffix items are handled together, in one task."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparkarm.kernels.ragged import Ints, Longs
from sparkarm.mining.vocabulary import Vocabulary

# What one task should hold at most. An item of a shard takes about 25 bytes there, an itemset 70.
SHARD_ITEMS = 16_000_000
INDEXED_ITEMSETS = 4_000_000
_ITEMSETS_WORTH_A_TASK = 5_000


class Groups(NamedTuple):
    number: int
    of_rank: Ints
    n_waves: int  # how many tasks each core runs in turn

    def ranks(self, group: int) -> Longs:
        return np.flatnonzero(self.of_rank == group)

    def caps_to_try(self, cap: int) -> list[int]:
        """Where each group should stop counting: first at a share of the cap, then at all of it.

        In an explosion the shares add up to more than the cap, in the time that one task needs to
        reach it. Only when a group passes its share and the total holds is a second try needed.
        """
        return sorted({cap // self.n_waves, cap})


def plan_mining_groups(vocabulary: Vocabulary, cores: int, wanted: int | None) -> Groups:
    """Groups with equal shares of the basket prefixes, estimated as if items were independent."""
    prefix_items = vocabulary.counts * (np.cumsum(vocabulary.counts) / vocabulary.reading.n_baskets)
    # However the groups are cut, none gets more than all the baskets.
    fits_whole = vocabulary.counts.sum() <= SHARD_ITEMS
    needed = 1 if fits_whole else prefix_items.sum() / SHARD_ITEMS
    return _deal(prefix_items, wanted or _full_waves(needed, cores), cores)


def plan_rule_groups(itemsets_by_rank: Longs, cores: int, wanted: int | None) -> Groups:
    """Groups with equal shares of the itemsets."""
    n_itemsets = itemsets_by_rank.sum()
    needed = _full_waves(n_itemsets / INDEXED_ITEMSETS, cores)
    worthwhile = math.ceil(n_itemsets / _ITEMSETS_WORTH_A_TASK)
    return _deal(itemsets_by_rank.astype(np.float64), wanted or min(needed, worthwhile), cores)


def _full_waves(n_tasks: float, cores: int) -> int:
    return cores * max(1, math.ceil(n_tasks / cores))


def _deal(work: NDArray[np.float64], n_groups: int, cores: int) -> Groups:
    """Deal the ranks out by falling work, to and fro, so that no group always gets the larger."""
    n_groups = max(1, min(n_groups, len(work)))
    turn = np.arange(len(work)) % (2 * n_groups)
    of_rank = np.empty(len(work), np.int32)
    of_rank[np.argsort(-work, kind="stable")] = np.minimum(turn, 2 * n_groups - 1 - turn)
    return Groups(n_groups, of_rank, math.ceil(n_groups / cores))
