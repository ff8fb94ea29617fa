"""FP-Growth, from Han, Pei and Yin, "Mining Frequent Patterns without Candidate Generation".

All trees keep the global order of ranks, and stand one after the other in one arena: first the tree
of the shard, then one conditional tree for each item of the itemset that is being grown.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sparkarm.kernels.families import Families
from sparkarm.kernels.jit import kernel, step
from sparkarm.kernels.ragged import Ints, Longs, Ragged, has_room, put_row, sort
from sparkarm.kernels.shards import Shard
from sparkarm.kernels.trie import NO_NODE, ROOT, Trie, TrieBuilder, insert, table_size

BLOCK_FAMILIES = 1 << 16
BLOCK_ITEMS = 1 << 19


class Forest(NamedTuple):
    """The arena of FP-trees. `link` chains the nodes of one tree that have the same rank."""

    trie: Trie
    weight: Longs
    link: Ints


class Pending(NamedTuple):
    """The header tables of all live trees, as one stack of items that are still to be grown.

    The lowest rank is on top, and its conditional tree has only lower ranks yet. So no rank stands
    twice, and the stack is never longer than the vocabulary.
    """

    freq: Longs
    rank: Ints
    first_node: Ints
    root: Ints  # the item's tree is the nodes from `root` up to `end`
    end: Ints
    n_required: Ints  # how much of `Scratch.required` and `Scratch.optional` that tree stands for
    n_optional: Ints


class Scratch(NamedTuple):
    """Arrays as long as the vocabulary."""

    tally: Longs  # by rank; zero between items
    required: Ints  # the family that is being grown
    optional: Ints
    first_node: Ints  # by rank; `NO_NODE` between items
    ranks: Ints
    path: Ints


class Limits(NamedTuple):
    min_count: int
    max_length: int


def grow_families(
    shards: Sequence[Shard], suffixes: Longs, item_counts: Longs, limits: Limits
) -> Iterator[Families]:
    """The frequent itemsets that end in these ascending suffixes, in bounded blocks."""
    n_ranks = len(item_counts)
    scratch = Scratch(np.zeros(n_ranks, np.int64), *np.zeros((5, n_ranks), np.int32))
    forest, n_nodes = _plant(shards, scratch)

    pending = Pending(np.zeros(n_ranks, np.int64), *np.zeros((6, n_ranks), np.int32))
    n_pending = len(suffixes)
    pending.rank[:n_pending] = suffixes[::-1]
    pending.freq[:n_pending] = item_counts[suffixes[::-1]]
    pending.first_node[:n_pending] = scratch.first_node[suffixes[::-1]]
    pending.end[:n_pending] = n_nodes
    scratch.first_node[:] = NO_NODE

    while n_pending:
        out = Families(
            required=Ragged.buffer(BLOCK_FAMILIES, BLOCK_ITEMS + n_ranks),
            optional=Ragged.buffer(BLOCK_FAMILIES, BLOCK_ITEMS + n_ranks),
            room=np.empty(BLOCK_FAMILIES, np.int32),
            freq=np.empty(BLOCK_FAMILIES, np.int64),
        )
        # Blocks end only where `out` is full, so a retried task cuts the same ones.
        n_families = 0
        while n_pending and _takes_a_family(out, n_families, n_ranks):
            if not _takes_a_tree(forest, pending, n_pending - 1):
                forest = _doubled(forest)
            n_pending, n_families = _grow(
                forest, pending, n_pending, scratch, limits, out, n_families
            )
        yield out.head(n_families)


def _plant(shards: Sequence[Shard], scratch: Scratch) -> tuple[Forest, int]:
    """The FP-tree of a group's shards, in an arena with room for a second tree of its size."""
    max_nodes = 2 * sum(len(shard.prefixes.values) for shard in shards) + 1
    builder = TrieBuilder(max_nodes, sum(len(shard.weights) for shard in shards))
    capacity = len(builder.trie.parent)
    forest = Forest(builder.trie, np.zeros(capacity, np.int64), np.zeros(capacity, np.int32))
    for shard in shards:
        forest.weight[builder.insert(shard.prefixes)] += shard.weights  # distinct within a shard
    _finish_first_tree(forest, builder.n_nodes, scratch.first_node)
    return forest, builder.n_nodes


def _doubled(forest: Forest) -> Forest:
    trie, size = forest.trie, 2 * len(forest.link)
    return Forest(
        Trie(np.resize(trie.parent, size), np.resize(trie.rank, size), trie.branches),
        np.resize(forest.weight, size),
        np.resize(forest.link, size),
    )


@kernel
def _finish_first_tree(forest: Forest, end: int, first_node: Ints) -> None:
    _finish_tree(forest, ROOT, end, first_node)


@kernel
def _grow(
    forest: Forest,
    pending: Pending,
    n_pending: int,
    scratch: Scratch,
    limits: Limits,
    out: Families,
    n_families: int,
) -> tuple[int, int]:
    """Make a family of each pending item, until none is left or `out` or the arena is full."""
    while (
        n_pending
        and _takes_a_family(out, n_families, len(pending.rank))
        and _takes_a_tree(forest, pending, n_pending - 1)
    ):
        n_pending -= 1
        freq = pending.freq[n_pending]
        root, end = pending.root[n_pending], pending.end[n_pending]
        length, n_optional = pending.n_required[n_pending] + 1, pending.n_optional[n_pending]
        scratch.required[length - 1] = pending.rank[n_pending]
        room = limits.max_length - length
        first = pending.first_node[n_pending] if room else NO_NODE

        n_seen, n_paths = _tally_prefix_paths(forest, root, first, scratch)
        # A single item takes no optional ones, so that each family knows its two highest ranks.
        perfect = freq if length > 1 else -1
        n_frequent, n_optional = _sift(scratch, n_seen, limits.min_count, perfect, n_optional)

        put_row(out.required, n_families, scratch.required[:length])
        put_row(out.optional, n_families, scratch.optional[: n_optional if room else 0])
        out.room[n_families] = min(room, n_optional)
        out.freq[n_families] = freq
        n_families += 1

        # The tallies are the counts of the next level; only the level after that needs a tree.
        new_end = end
        if n_frequent > 1 and room > 1:
            new_end = _build_conditional_tree(forest, root, first, n_paths, end, scratch)
        for index in range(n_frequent - 1, -1, -1):
            rank = scratch.ranks[index]
            pending.rank[n_pending] = rank
            pending.freq[n_pending], scratch.tally[rank] = scratch.tally[rank], 0
            pending.first_node[n_pending] = scratch.first_node[rank]
            scratch.first_node[rank] = NO_NODE
            pending.root[n_pending], pending.end[n_pending] = end, new_end
            pending.n_required[n_pending], pending.n_optional[n_pending] = length, n_optional
            n_pending += 1
    return n_pending, n_families


@step
def _takes_a_family(out: Families, n_families: int, n_ranks: int) -> bool:
    required, optional = out.required, out.optional
    return has_room(required, n_families, n_ranks) and has_room(optional, n_families, n_ranks)


@step
def _takes_a_tree(forest: Forest, pending: Pending, top: int) -> bool:
    tree_size = pending.end[top] - pending.root[top]  # its conditional trees are never larger
    return tree_size <= len(forest.link) - pending.end[top]


@step
def _tally_prefix_paths(forest: Forest, root: int, first: int, scratch: Scratch) -> tuple[int, int]:
    """Count the ranks above a chain of nodes, and list them in `scratch.ranks`.

    Returns the number of ranks and the number of paths.
    """
    n_seen = n_paths = 0
    node = first
    while node != NO_NODE:
        weight = forest.weight[node]
        ancestor = forest.trie.parent[node]
        while ancestor != root:
            rank = forest.trie.rank[ancestor]
            scratch.ranks[n_seen] = rank
            n_seen += scratch.tally[rank] == 0
            scratch.tally[rank] += weight
            ancestor = forest.trie.parent[ancestor]
        n_paths += 1
        node = forest.link[node]
    return n_seen, n_paths


@step
def _sift(
    scratch: Scratch, n_seen: int, min_count: int, perfect: int, n_optional: int
) -> tuple[int, int]:
    """Make the ranks whose tally is `perfect` optional, and keep the other frequent ones, sorted.

    Only those that are kept still have a tally. Returns their number, and that of the optional.
    """
    n_frequent = 0
    for index in range(n_seen):
        rank = scratch.ranks[index]
        if scratch.tally[rank] == perfect:
            scratch.optional[n_optional] = rank
            n_optional += 1
            scratch.tally[rank] = 0
        elif scratch.tally[rank] >= min_count:
            scratch.ranks[n_frequent] = rank
            n_frequent += 1
        else:
            scratch.tally[rank] = 0
    sort(scratch.ranks[:n_frequent])
    return n_frequent, n_optional


@step
def _build_conditional_tree(
    forest: Forest, root: int, first: int, n_paths: int, new_root: int, scratch: Scratch
) -> int:
    """Insert the tallied ranks above a chain of nodes below `new_root`. Returns the tree's end."""
    branches = forest.trie.branches[: table_size(n_paths)]
    for slot in range(len(branches)):
        branches[slot] = NO_NODE
    trie = Trie(forest.trie.parent, forest.trie.rank, branches)
    end = new_root + 1
    node = first
    while node != NO_NODE:
        start = len(scratch.path)
        ancestor = trie.parent[node]
        while ancestor != root:
            rank = trie.rank[ancestor]
            scratch.path[start - 1] = rank
            start -= scratch.tally[rank] != 0
            ancestor = trie.parent[ancestor]
        last, new_end = insert(trie, end, new_root, scratch.path[start:])
        for new_node in range(end, new_end):
            forest.weight[new_node] = 0
        forest.weight[last] += forest.weight[node]
        end = new_end
        node = forest.link[node]
    _finish_tree(forest, new_root, end, scratch.first_node)
    return end


@step
def _finish_tree(forest: Forest, root: int, end: int, first_node: Ints) -> None:
    """Carry the weights from the ends of paths up to the root, and chain the nodes by rank."""
    for node in range(end - 1, root, -1):
        forest.weight[forest.trie.parent[node]] += forest.weight[node]
        rank = forest.trie.rank[node]
        forest.link[node] = first_node[rank]
        first_node[rank] = node
