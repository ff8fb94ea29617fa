"""Which pairs may be frequent. In sparse baskets few are, so knowing them makes shards short."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from sparkarm.engine import tasks
from sparkarm.engine.hashing import mixed
from sparkarm.engine.interface import Batches, Frame
from sparkarm.kernels.core.ragged import Longs
from sparkarm.kernels.transactions.buckets import PairFilter, add_pairs
from sparkarm.mining.itemsets.constraints import Constraints
from sparkarm.mining.itemsets.groups import are_cheap_to_copy
from sparkarm.mining.itemsets.sharding import Ranking
from sparkarm.mining.prepare.totals import Subtotal, add_up

_MOST_BUCKETS = 1 << 23
_MOST_JOINED_ITEMS = 30_000
_FEW_CANDIDATES = 2_000_000
_SPARE = 3  # times as many buckets as the pairs could make frequent


def count_pairs(blocks: Frame, constraints: Constraints) -> PairFilter | None:
    """In one pass over the baskets. None if the threshold is so low that it would keep them all."""
    vocabulary, least = constraints.vocabulary, int(constraints.limits.floors.min())
    stats, n_items = vocabulary.stats, float(vocabulary.counts.sum())
    frequent_share = n_items * stats.n_rows / stats.n_baskets / stats.n_occurrences
    n_filled = n_items * stats.size_at_an_item * min(1, frequent_share) / 2 / least
    if n_filled > _MOST_BUCKETS:
        return None
    n_buckets = min(_MOST_BUCKETS, 1 << math.ceil(math.log2(1 + _SPARE * n_filled)))
    hashes = mixed(np.arange(len(vocabulary))).view(np.int64)
    count = partial(_count_in_blocks, Ranking.of(vocabulary), hashes, n_buckets)
    return PairFilter.of(
        add_up(blocks, count, n_buckets, blocks.engine.n_cores, stats), hashes, least
    )


def few_pairs_in(blocks: Frame, constraints: Constraints) -> PairFilter | None:
    """For large input in which only pairs are wanted, if the driver can hold their candidates.

    No tree would be grown from a shard, so they are better counted where the baskets are.
    """
    vocabulary = constraints.vocabulary
    if constraints.limits.max_length != 2 or not 1 < len(vocabulary) <= _MOST_JOINED_ITEMS:
        return None
    if are_cheap_to_copy(vocabulary.stats, blocks.engine.n_cores):
        return None
    pairs = count_pairs(blocks, constraints)
    n_candidates = pairs.is_frequent.mean() * len(vocabulary) ** 2 / 2 if pairs else math.inf
    return pairs if n_candidates <= _FEW_CANDIDATES else None


def _count_in_blocks(
    ranking: Ranking, hashes: Longs, n_buckets: int, batches: Batches
) -> Iterator[Subtotal]:
    buckets, fingerprint = np.zeros(n_buckets, np.int32), 0
    for block in tasks.blocks_in(batches):
        add_pairs(buckets, *ranking.shard(block), hashes)
        fingerprint += block.fingerprint
    yield Subtotal(buckets, fingerprint)
