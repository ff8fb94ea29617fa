"""Group-dependent shards, from Li et al., "PFP: Parallel FP-Growth for Query Recommendation"."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparkarm.errors import InputError
from sparkarm.kernels.jit import kernel, step
from sparkarm.kernels.memory import Spool
from sparkarm.kernels.ragged import Ints, Longs, Ragged, count_rows, put_row, row
from sparkarm.kernels.trie import Trie, TrieBuilder

# What a task holds of its shard in memory: 4 bytes for each item, and 16 for each row.
SHARD_ITEMS = 64_000_000
SHARD_ROWS = 12_000_000


class Shard(NamedTuple):
    """Baskets or their prefixes in ascending ranks, and how many baskets each row stands for."""

    rows: Ragged
    weights: Longs

    @staticmethod
    def of_baskets(baskets: Ragged) -> "Shard":
        return Shard(baskets, np.ones(baskets.n_rows, np.int64))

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
                raise InputError("One task got more than 2 billion items. Raise `num_groups`.")
        return Shard(Ragged(offsets.array(), values.array()), weights.array())


class Share(NamedTuple):
    """One group's part of the itemsets.

    Row `r` of `owners` names the groups that share the suffix `r`: mostly one. Several take turns
    by the second highest rank of an itemset, and by the third too if there are more owners than
    second ranks.
    """

    owners: Ragged
    group: int
    suffixes: NDArray[np.bool_]  # by rank: whether the group is among its owners

    @staticmethod
    def of(owners: Ragged, group: int) -> "Share":
        suffixes = np.zeros(owners.n_rows, np.bool_)
        suffixes[np.repeat(np.arange(owners.n_rows), owners.lengths)[owners.values == group]] = True
        return Share(owners, group, suffixes)


@step
def turn_of(suffix: int, second: Any, third: Any, n_owners: int) -> Any:
    """Which owner has the itemsets with these highest ranks."""
    return (second + (n_owners > suffix) * suffix * third) % n_owners


@step
def claim(share: Share, required: Ints, length: int) -> tuple[bool, bool]:
    """Whether the group has this itemset of up to three items, and may have any that begin so."""
    suffix, owners = required[0], row(share.owners, required[0])
    if len(owners) == 1:
        return share.suffixes[suffix], share.suffixes[suffix]
    turn = turn_of(suffix, required[min(1, length - 1)], required[length - 1], len(owners))
    is_own = owners[turn] == share.group
    is_dealt_later = length == 1 or (length == 2 and len(owners) > suffix)
    return is_own, share.suffixes[suffix] if is_dealt_later else is_own


def cut_shards(baskets: Ragged, owners: Ragged, n_groups: int) -> Iterator[Shard]:
    """One shard for each group in turn: every basket up to its last item of that group.

    A prefix is a node in the trie of the baskets, so equal prefixes merge by themselves.
    """
    builder = TrieBuilder(len(baskets.values), baskets.n_rows)
    ends = builder.insert(baskets)
    prefixes = _Prefixes(*np.empty((2, builder.n_nodes), np.int32))
    cuts = _room_for_cuts(baskets, owners, n_groups)
    next_cut, last_basket = cuts.offsets[:-1].copy(), np.full(n_groups, -1, np.int64)
    _find_cuts(baskets, builder.trie, ends, owners, last_basket, prefixes, cuts.values, next_cut)

    weight = np.zeros(builder.n_nodes, np.int64)
    for first, end in zip(cuts.offsets[:-1], next_cut, strict=True):
        out = Shard.of_baskets(Ragged.buffer(end - first, len(baskets.values)))
        n_rows = _copy_prefixes(baskets.values, prefixes, cuts.values[first:end], weight, out)
        yield Shard(out.rows.head(n_rows), out.weights[:n_rows])


def _room_for_cuts(baskets: Ragged, owners: Ragged, n_groups: int) -> Ragged:
    """A group cuts each basket at most once, and only at an item of its own."""
    by_owner = np.bincount(baskets.values, minlength=owners.n_rows).repeat(owners.lengths)
    by_group = np.bincount(owners.values, by_owner, n_groups).astype(np.int64)
    return Ragged.of_lengths(np.minimum(by_group, baskets.n_rows))


class _Prefixes(NamedTuple):
    """By node: a slice of the baskets that spells its path."""

    start: Ints
    stop: Ints


@kernel
def _find_cuts(
    baskets: Ragged,
    trie: Trie,
    ends: Ints,
    owners: Ragged,
    last_basket: Longs,
    prefixes: _Prefixes,
    cuts: Ints,
    next_cut: Longs,
) -> None:
    """List for each group the nodes at which baskets are cut."""
    for basket in range(count_rows(baskets)):
        node, start = ends[basket], baskets.offsets[basket]
        for stop in range(baskets.offsets[basket + 1], start, -1):
            prefixes.start[node], prefixes.stop[node] = start, stop
            for group in row(owners, trie.rank[node]):
                if last_basket[group] != basket:
                    last_basket[group] = basket
                    cuts[next_cut[group]] = node
                    next_cut[group] += 1
            node = trie.parent[node]


@kernel
def _copy_prefixes(
    values: Ints, prefixes: _Prefixes, nodes: Ints, weight: Longs, out: Shard
) -> int:
    """One row for each distinct node. `weight` is all zeros before and after."""
    for node in nodes:
        weight[node] += 1
    n_rows = 0
    for node in nodes:
        if weight[node]:
            put_row(out.rows, n_rows, values[prefixes.start[node] : prefixes.stop[node]])
            out.weights[n_rows], weight[node] = weight[node], 0
            n_rows += 1
    return n_rows
