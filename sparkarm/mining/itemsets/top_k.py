"""The threshold that `top_k` comes to.

Trial runs mine at falling supports until one finds k itemsets. A trial keeps only a histogram of
its highest counts, and raises its threshold as that fills up, so too low a support costs little.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np
import pyarrow as pa

from sparkarm import stages
from sparkarm.engine.interface import Batches
from sparkarm.engine.stopping import stop_if_asked
from sparkarm.engine.types import LONG
from sparkarm.kernels.core.ragged import Longs
from sparkarm.kernels.itemsets.families import MAX_ITEMSETS, Families
from sparkarm.kernels.itemsets.selection import count_selected
from sparkarm.mining.itemsets.apriori import grow_by_level
from sparkarm.mining.itemsets.constraints import Constraints, find_constraints
from sparkarm.mining.itemsets.pfp import Growth, plan_growth
from sparkarm.mining.prepare.counting import ItemCounts, Threshold
from sparkarm.mining.prepare.taxonomy import Taxonomy
from sparkarm.mining.prepare.vocabulary import Vocabulary
from sparkarm.options import MiningOptions

_STEP = 16
_TALLY = ["segment", "freq", "n"]


def falling_thresholds(options: MiningOptions) -> Iterator[Threshold]:
    """The first is the one to mine at, unless `top_k` has to find it."""
    floor = Threshold.of(options)
    # Maximal sets depend on all items that are frequent at the floor.
    is_searched = options.top_k and options.kind != "maximal"
    for level in count(1):
        yield floor._replace(
            min_support=max(floor.min_support, _STEP**-level if is_searched else 0)
        )


def top_vocabulary(
    item_counts: ItemCounts,
    levels: Iterator[Vocabulary],
    options: MiningOptions,
    taxonomy: Taxonomy | None,
) -> Vocabulary:
    """Its threshold in each segment is the k-th highest count, or else the lowest allowed."""
    floor, found = Threshold.of(options), np.zeros(1, np.int64)
    while True:
        vocabulary = next(levels)
        n_baskets, tried = vocabulary.segments.n_baskets, vocabulary.segments.min_counts
        still_open = vocabulary.with_min_counts(np.where(found, n_baskets + 1, tried))
        stages.begin("mine", f"Looking for the top itemsets among {len(vocabulary):,} items")
        kth_counts = _kth_counts(
            item_counts, find_constraints(still_open, options, taxonomy), options
        )
        at_floor = np.where(tried == floor.counts(n_baskets), tried, 0)
        found = np.where(found, found, np.maximum(kth_counts, at_floor))
        if found.all():
            return vocabulary.with_min_counts(found)


def _kth_counts(item_counts: ItemCounts, constraints: Constraints, options: MiningOptions) -> Longs:
    """By segment, or 0 where there are fewer than k itemsets."""
    counts = np.zeros(constraints.vocabulary.segments.number, np.int64)
    if len(constraints.vocabulary) < 2 or not constraints.suffixes.any():
        return counts
    k = min(options.top_k or 1, options.max_results + 1, MAX_ITEMSETS + 1)
    if options.algorithm == "apriori":
        blocks = grow_by_level(item_counts, constraints)
        return _highest(_tally(blocks, constraints, k), k, len(counts))[1]
    shards, growth = plan_growth(item_counts.nearest, constraints, options)
    at_least = "sum(double(n)) OVER (PARTITION BY segment ORDER BY freq DESC) AS n"
    found = (
        shards.run(_highest_counts, dict.fromkeys(_TALLY, LONG), growth, k)
        .select("segment", "freq", at_least)
        .where(f"n >= {k}")
        .group(["segment"], "max(freq)")
    ).collect()
    counts[found[0].to_numpy()] = found[1].to_numpy()
    return counts


def _highest_counts(batches: Batches, growth: Growth, k: int) -> Batches:
    # Threads share their arguments, and a search must not see its thresholds change under it.
    limits = growth.constraints.limits
    limits = limits._replace(min_counts=limits.min_counts.copy())
    growth = growth._replace(constraints=growth.constraints._replace(limits=limits))
    blocks = (families for _, blocks in growth.grow(batches) for families in blocks)
    tally = _tally(blocks, growth.constraints, k)
    yield pa.RecordBatch.from_pydict(dict(zip(_TALLY, tally, strict=True)))


def _tally(blocks: Iterator[Families], constraints: Constraints, k: int) -> Longs:
    """The highest counts in the blocks. It raises the thresholds of the search that makes them."""
    assert constraints.partners is not None
    segment_of, min_counts = constraints.vocabulary.segment_of_rank, constraints.limits.min_counts
    tally = np.zeros((len(_TALLY), 0), np.int64)
    for families in blocks:
        stop_if_asked()
        n = np.minimum(count_selected(families, constraints.partners), k)
        new = np.array([segment_of[families.suffixes], families.freq, n], np.int64)
        tally, kth = _highest(np.hstack([tally, new]), k, constraints.vocabulary.segments.number)
        # Ties with the k-th count would change nothing, and may be countless.
        np.maximum(min_counts, kth[segment_of] + 1, out=min_counts)
    return tally


def _highest(tally: Longs, k: int, n_segments: int) -> tuple[Longs, Longs]:
    """The counts down to the k-th of each segment, and by segment that count, or 0."""
    segment, freq, n = tally[:, np.lexsort((-tally[1], tally[0]))]
    firsts = np.flatnonzero(np.diff(segment, prepend=-1) | np.diff(freq, prepend=-1))
    # As doubles, which do not overflow.
    n = np.minimum(np.add.reduceat(n.astype(np.float64), firsts), k) if len(n) else n
    segment, freq, before = segment[firsts], freq[firsts], np.cumsum(n) - n
    before -= before[np.searchsorted(segment, segment)]
    is_kth, kth = (before < k) & (before + n >= k), np.zeros(n_segments, np.int64)
    kth[segment[is_kth]] = freq[is_kth]
    return np.array([segment, freq, n], np.int64)[:, before < k], kth
