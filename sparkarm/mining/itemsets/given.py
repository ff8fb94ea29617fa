"""The counts of given itemsets. Each partition counts in its own baskets, and the counts add up."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from sparkarm.engine import tasks
from sparkarm.engine.interface import Batches, Frame
from sparkarm.engine.stopping import stop_if_asked
from sparkarm.kernels.core.ragged import Longs, Ragged
from sparkarm.kernels.core.runs import runs_of
from sparkarm.kernels.fpgrowth.search import DENSE_RANKS
from sparkarm.kernels.transactions.shards import Shard
from sparkarm.kernels.transactions.vertical import Vertical
from sparkarm.mining.itemsets.sharding import Ranking
from sparkarm.mining.prepare.totals import Subtotal, add_up

_ITEMS_AT_ONCE = 1 << 20  # whose covers stay in the processor's cache


class Counting(NamedTuple):
    """With segments, the last rank of each basket is `n_ranks` plus the number of its own."""

    ranking: Ranking
    n_ranks: int
    n_segments: int = 0

    @property
    def n_columns(self) -> int:
        return self.n_segments or 1

    def in_all(self, blocks: Frame, itemsets: Ragged) -> Longs:
        """A row for each itemset, and a column for each segment."""
        count, length = partial(self._in_blocks, itemsets), itemsets.n_rows * self.n_columns
        counts = add_up(blocks, count, length, blocks.engine.n_cores, self.ranking.stats)
        return counts.reshape(-1, self.n_columns)

    def counter(self, baskets: Shard) -> Callable[[Ragged], Longs]:
        """As `in_all`, for these baskets."""
        vertical = Vertical.of(baskets, self.n_ranks + self.n_segments)
        if not self.n_segments:
            return lambda itemsets: vertical.count_each(itemsets)[:, None]
        segments = baskets.rows.values[baskets.rows.offsets[1:] - 1] - np.int32(self.n_ranks)
        return lambda itemsets: vertical.count_by_segment(itemsets, segments, self.n_segments)

    def _in_blocks(self, itemsets: Ragged, batches: Batches) -> Iterator[Subtotal]:
        blocks = tasks.blocks_in(batches)
        for run in runs_of(blocks, lambda block: len(block.baskets.values), _ITEMS_AT_ONCE):
            stop_if_asked()
            baskets = Shard.join(map(self.ranking.shard, run))
            count = self.counter(baskets.merged() if self.n_ranks <= DENSE_RANKS else baskets)
            yield Subtotal(count(itemsets).ravel(), sum(block.fingerprint for block in run))
