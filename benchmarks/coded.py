"""The steps before mining, on one thread and without Spark, for the benchmarks of the kernels."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sparkarm.kernels.core.ragged import Longs, Ragged
from sparkarm.kernels.fpgrowth.growth import grow_families
from sparkarm.kernels.fpgrowth.search import KINDS, Limits
from sparkarm.kernels.itemsets.families import census
from sparkarm.kernels.transactions.baskets import as_sets
from sparkarm.kernels.transactions.shards import Shard, Share
from sparkarm.mining.prepare.counting import least_count
from sparkarm.mining.prepare.packing import encode


class Coded(NamedTuple):
    baskets: Ragged
    n_items: int


class Ranked(NamedTuple):
    baskets: Ragged
    counts: Longs
    min_count: int


def read_coded(path: Path) -> Coded:
    baskets: pa.ChunkedArray = pq.read_table(path)["items"]
    items, codes = encode(baskets)
    return Coded(codes, len(items))


def count_and_rank(coded: Coded, min_support: float) -> Ranked:
    weights = np.ones(coded.baskets.n_rows, np.int64)
    sets = as_sets(coded.baskets, weights, np.zeros(coded.n_items, np.int64))
    min_count = least_count(min_support, coded.baskets.n_rows)
    by_count = np.argsort(-sets.item_counts, kind="stable")
    frequent = by_count[: np.count_nonzero(sets.item_counts >= min_count)]
    rank_of_code = np.full(coded.n_items, -1, np.int32)
    rank_of_code[frequent] = np.arange(len(frequent))
    return Ranked(sets.baskets.recoded(rank_of_code), sets.item_counts[frequent], min_count)


def count_itemsets(ranked: Ranked, shard: Shard, share: Share, kind: str = "all") -> int:
    n_ranks = len(ranked.counts)
    min_counts = np.full(n_ranks, ranked.min_count)
    limits = Limits(min_counts, min_counts, n_ranks + 1, KINDS[kind])
    shard = shard if kind == "all" else shard.merged()
    blocks = grow_families(shard, share, ranked.counts, limits)
    return int(sum(census(families).itemsets.sum() for families in blocks))
