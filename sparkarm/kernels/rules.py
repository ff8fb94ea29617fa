"""Rules from an index of itemsets.

Moving an item from the antecedent to the consequent never raises confidence (Agrawal and Srikant,
"Fast Algorithms for Mining Association Rules"), so a consequent that fails is not extended.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparkarm.kernels.families import BATCH_ITEMS, BATCH_ROWS, LENGTH_BOUND
from sparkarm.kernels.index import ItemsetIndex
from sparkarm.kernels.jit import kernel, step, view
from sparkarm.kernels.ragged import Ints, Longs, Ragged, has_room, sort
from sparkarm.kernels.trie import ROOT, Trie, child

_POSITION_BITS = 6  # enough for LENGTH_BOUND


class RuleLimits(NamedTuple):
    min_confidence: float
    max_consequent: int


class Rules(NamedTuple):
    antecedent: Ragged
    consequent: Ragged
    freq: Longs
    antecedent_freq: Longs
    consequent_freq: Longs


class _Lattice(NamedTuple):
    """What compiled code needs of an `ItemsetIndex`."""

    trie: Trie
    n_nodes: int
    freq: Longs
    members: Ints


class _Splits(NamedTuple):
    """Confident rules. Bit `p` of `consequent` stands for position `p` of the itemset's path."""

    itemset: Ints
    consequent: Longs
    antecedent_freq: Longs


class _Cursor(NamedTuple):
    """The next consequent to try, and the positions that have not failed as one on their own."""

    member: int = 0
    consequent: int = 1
    viable: int = -1


def count_rules(index: ItemsetIndex, limits: RuleLimits) -> Iterator[int]:
    """The number of rules, a batch at a time, so that the caller can stop early."""
    return (len(splits.itemset) for splits in _confident_splits(_lattice(index), limits))


def list_rules(index: ItemsetIndex, limits: RuleLimits, code_of_rank: Ints) -> Iterator[Rules]:
    """The rules, in bounded batches, with each side as ascending codes."""
    lattice, codes = _lattice(index), index.by_trie_rank(code_of_rank)
    nodes, keys = np.empty((2, LENGTH_BOUND), np.int32)
    for splits in _confident_splits(lattice, limits):
        while n_splits := len(splits.itemset):
            sides = Ragged.buffer(n_splits, BATCH_ITEMS), Ragged.buffer(n_splits, BATCH_ITEMS)
            consequent_freq = np.empty(n_splits, np.int64)
            n = _spell(lattice, splits, codes, nodes, keys, *sides, consequent_freq)
            yield Rules(
                antecedent=sides[0].head(n),
                consequent=sides[1].head(n),
                freq=index.freq[splits.itemset[:n]],
                antecedent_freq=splits.antecedent_freq[:n],
                consequent_freq=consequent_freq[:n],
            )
            splits = _Splits._make(column[n:] for column in splits)


def _lattice(index: ItemsetIndex) -> _Lattice:
    return _Lattice(index.builder.trie, index.builder.n_nodes, index.freq, index.members)


def _confident_splits(lattice: _Lattice, limits: RuleLimits) -> Iterator[_Splits]:
    nodes = np.empty(LENGTH_BOUND, np.int32)
    cursor = _Cursor()
    while cursor.member < len(lattice.members):
        out = _Splits(np.empty(BATCH_ROWS, np.int32), *np.empty((2, BATCH_ROWS), np.int64))
        n_splits, cursor = _find_splits(lattice, limits, cursor, nodes, out)
        yield _Splits._make(column[:n_splits] for column in out)


@kernel
def _find_splits(
    lattice: _Lattice, limits: RuleLimits, cursor: _Cursor, nodes: Ints, out: _Splits
) -> tuple[int, _Cursor]:
    """Try each member's consequents in numeric order, in which a set's extensions follow it."""
    member, consequent, viable = cursor
    n_splits = 0
    while member < len(lattice.members):
        itemset = lattice.members[member]
        path = _path(lattice.trie, itemset, nodes)
        whole = (1 << len(path)) - 1
        while consequent < whole:
            if n_splits == len(out.itemset):
                return n_splits, _Cursor(member, consequent, viable)
            antecedent_freq = _subset_freq(lattice, path, whole ^ consequent)
            confident = lattice.freq[itemset] / antecedent_freq >= limits.min_confidence
            out.itemset[n_splits] = itemset
            out.consequent[n_splits] = consequent
            out.antecedent_freq[n_splits] = antecedent_freq
            n_splits += confident

            size = _count_bits(consequent)
            if size == 1 and not confident:
                viable ^= consequent
            # Adding 1 extends the set by a lower bit. Adding its lowest bit skips all extensions.
            stride = 1 if confident and size < limits.max_consequent else consequent & -consequent
            consequent = (((consequent & viable) | ~viable) + stride) & viable
        member, consequent, viable = member + 1, 1, -1
    return n_splits, _Cursor(member, consequent, viable)


@kernel
def _spell(
    lattice: _Lattice,
    splits: _Splits,
    codes: Ints,
    nodes: Ints,
    keys: Ints,
    antecedents: Ragged,
    consequents: Ragged,
    consequent_freq: Longs,
) -> int:
    """Write both sides of as many splits as fit, and return their number."""
    path = nodes[:0]
    n = 0
    while has_room(antecedents, n, LENGTH_BOUND) and has_room(consequents, n, LENGTH_BOUND):
        if n == 0 or splits.itemset[n] != splits.itemset[n - 1]:
            path = _path(lattice.trie, splits.itemset[n], nodes)
            for position in range(len(path)):
                code = codes[lattice.trie.rank[path[position]]]
                keys[position] = code << _POSITION_BITS | position
            sort(keys[: len(path)])
        _put_side(antecedents, n, keys[: len(path)], ~splits.consequent[n])
        _put_side(consequents, n, keys[: len(path)], splits.consequent[n])
        consequent_freq[n] = _subset_freq(lattice, path, splits.consequent[n])
        n += 1
    return n


@step
def _put_side(sides: Ragged, index: int, keys: Ints, positions: int) -> None:
    end = sides.offsets[index]
    for key in keys:
        sides.values[end] = key >> _POSITION_BITS
        end += positions >> (key & (1 << _POSITION_BITS) - 1) & 1
    sides.offsets[index + 1] = end


@view
def _path(trie: Trie, node: int, buffer: Ints) -> Ints:
    """The nodes from below the root down to `node`."""
    start = len(buffer)
    while node != ROOT:
        start -= 1
        buffer[start] = node
        node = trie.parent[node]
    return buffer[start:]


@step
def _subset_freq(lattice: _Lattice, path: Ints, positions: int) -> int:
    """The count of the items at these positions, which leave out at least one of the path."""
    node, position = ROOT, 0
    while positions >> position & 1:  # up to the first gap, the subset's path is the itemset's
        node, position = path[position], position + 1
    while positions >> position:
        if positions >> position & 1:
            node = child(lattice.trie, lattice.n_nodes, node, lattice.trie.rank[path[position]])
        position += 1
    return lattice.freq[node]


@step
def _count_bits(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & bits - 1, count + 1
    return count
