"""Group-dependent shards, from Li et al., "PFP: Parallel FP-Growth for Query Recommendation"."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparkarm.kernels.jit import kernel
from sparkarm.kernels.ragged import Ints, Longs, Ragged
from sparkarm.kernels.trie import Trie, TrieBuilder


class Shard(NamedTuple):
    """Distinct basket prefixes in ascending ranks, and how many baskets each stands for."""

    prefixes: Ragged
    weights: Longs


def cut_shards(baskets: Ragged, group_of_rank: Ints, n_groups: int) -> Iterator[Shard]:
    """One shard for each group in turn: every basket up to its last item of that group.

    A prefix is a node in the trie of the baskets, so equal prefixes merge by themselves.
    """
    builder = TrieBuilder(len(baskets.values), baskets.n_rows)
    ends = builder.insert(baskets)
    weight = np.zeros(builder.n_nodes, np.int64)
    depth = np.empty(builder.n_nodes, np.int32)
    last_basket = np.full(n_groups, -1, np.int64)
    _weigh_cuts(builder.trie, ends, baskets.lengths, group_of_rank, last_basket, weight, depth)

    cuts = np.flatnonzero(weight)
    for members in members_by_group(group_of_rank[builder.trie.rank[cuts]], n_groups):
        nodes = cuts[members]
        yield Shard(builder.paths(nodes, depth[nodes]), weight[nodes])


def members_by_group(groups: Ints, n_groups: int) -> list[Longs]:
    """For each group, the ascending positions at which `groups` names it."""
    # NumPy's stable sort is a radix sort for keys of up to 16 bits.
    order = np.argsort(groups.astype(np.min_scalar_type(n_groups)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(groups, minlength=n_groups))[:-1])


@kernel
def _weigh_cuts(
    trie: Trie,
    ends: Ints,
    lengths: Longs,
    group_of_rank: Ints,
    last_basket: Longs,
    weight: Longs,
    depth: Ints,
) -> None:
    for basket in range(len(ends)):
        node = ends[basket]
        for length in range(lengths[basket], 0, -1):
            group = group_of_rank[trie.rank[node]]
            weight[node] += last_basket[group] != basket
            last_basket[group] = basket
            depth[node] = length
            node = trie.parent[node]
