"""Apriori by count distribution: candidates go to the baskets, and only their counts come back.

From Agrawal and Shafer, "Parallel Mining of Association Rules".
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from sparkarm import stages
from sparkarm.engine import tasks
from sparkarm.engine.interface import Batches, Engine
from sparkarm.engine.serialize import deserialized
from sparkarm.errors import TooManyResultsError
from sparkarm.kernels.apriori.levels import Apriori
from sparkarm.kernels.apriori.projection import CandidateTree
from sparkarm.kernels.core.ragged import Longs, Ragged
from sparkarm.kernels.fpgrowth.search import DENSE_RANKS
from sparkarm.kernels.itemsets.families import Families
from sparkarm.kernels.transactions.buckets import PairFilter
from sparkarm.mining.itemsets.constraints import Constraints
from sparkarm.mining.itemsets.sharding import Ranking
from sparkarm.mining.prepare.advice import onehot_advice
from sparkarm.mining.prepare.counting import ItemCounts
from sparkarm.mining.prepare.packing import Passes, hashes_of
from sparkarm.mining.prepare.totals import Subtotal, add_up, total_of
from sparkarm.mining.prepare.vocabulary import Vocabulary
from sparkarm.options import MiningOptions

_PAIRS_IN_A_BASKET = 200  # up to this many, an average bucket is not frequent
_BUCKETS_WITHOUT_SUPPORT = 1 << 21
_MOST_BUCKETS = 1 << 23


def plan_passes(engine: Engine, options: MiningOptions) -> Passes | None:
    """None for the other algorithms."""
    if options.algorithm != "apriori":
        return None
    wanted: float = _BUCKETS_WITHOUT_SUPPORT
    if options.min_support:
        wanted = min(_PAIRS_IN_A_BASKET / options.min_support, _MOST_BUCKETS)
    n_tasks = options.num_groups or engine.n_cores
    return Passes(1 << math.ceil(math.log2(wanted)), n_tasks)


def grow_by_level(
    item_counts: ItemCounts, constraints: Constraints, pairs: PairFilter | None = None
) -> Iterator[Families]:
    """The families, on the driver. Each level takes one pass over the packed baskets.

    Without `pairs`, those were counted while the baskets were packed.
    """
    vocabulary, segments = constraints.vocabulary, constraints.vocabulary.segments
    if not len(vocabulary):
        return
    totals = _Totals(item_counts, vocabulary)
    hashes, least = hashes_of(vocabulary.items_by_rank), int(constraints.limits.floors.min())
    search = Apriori(
        Ragged.of_pairs(vocabulary.segment_of_rank, np.arange(len(vocabulary)), segments.number),
        vocabulary.counts,
        constraints.leads,
        constraints.limits,
        constraints.ancestry,
        pairs or PairFilter.of(totals.buckets(), hashes, least),
        totals.count,
    )
    try:
        yield from search.families()
    except TooManyResultsError as error:
        raise TooManyResultsError(f"{error}{onehot_advice(vocabulary)}") from None


class _Totals:
    """Counts in all baskets."""

    def __init__(self, item_counts: ItemCounts, vocabulary: Vocabulary) -> None:
        self._item_counts, self._vocabulary = item_counts, vocabulary
        baskets = item_counts.baskets
        self._n_buckets, self._n_tasks = baskets.passes or (0, baskets.frame.engine.n_cores)

    def buckets(self) -> Longs:
        baskets, stats = self._item_counts.baskets, self._item_counts.stats
        if self._item_counts.buckets is not None:
            return total_of(deserialized(self._item_counts.buckets), self._n_buckets, stats)
        cells = baskets.frame.select("buckets")
        return add_up(cells, tasks.blocks_in, self._n_buckets, self._n_tasks, stats)

    def count(self, tree: CandidateTree) -> Longs:
        stages.begin("mine", f"Counting {tree.n_candidates:,} candidates of {tree.length} items")
        count = partial(_count_in_blocks, self._vocabulary, tree)
        blocks, stats = self._item_counts.nearest.blocks, self._item_counts.stats
        return add_up(blocks, count, tree.n_candidates, self._n_tasks, stats)


def _count_in_blocks(
    vocabulary: Vocabulary, tree: CandidateTree, batches: Batches
) -> Iterator[Subtotal]:
    rank_if_used, used = np.full(len(vocabulary) + 1, -1, np.int32), tree.ranks_in_use()
    rank_if_used[used] = used
    ranking = Ranking(vocabulary.stats, lambda entries: rank_if_used[vocabulary.ranks_of(entries)])
    merges = np.count_nonzero(rank_if_used >= 0) <= DENSE_RANKS
    counts, fingerprint = np.zeros(tree.n_candidates, np.int64), 0
    for block in tasks.blocks_in(batches):
        baskets = ranking.shard(block)
        tree.count_in(baskets.merged() if merges else baskets, len(vocabulary), counts)
        fingerprint += block.fingerprint
    yield Subtotal(counts, fingerprint)
