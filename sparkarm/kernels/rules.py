"""Rules from itemsets and an index of their subsets.

Moving an item from the antecedent to the consequent never raises confidence (Agrawal and Srikant,
"Fast Algorithms for Mining Association Rules"), so a consequent that fails is not extended.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sparkarm.kernels.families import (
    BATCH_ITEMS,
    BATCH_ROWS,
    LENGTH_BOUND,
    Families,
    Itemsets,
    list_members,
)
from sparkarm.kernels.index import Index, descend
from sparkarm.kernels.intrinsics import count_bits, lowest_bit
from sparkarm.kernels.jit import kernel, step
from sparkarm.kernels.ragged import Ints, Longs, Ragged, has_room, row, sort
from sparkarm.kernels.trie import ROOT

_POSITION_BITS = 6  # enough for LENGTH_BOUND


class RuleLimits(NamedTuple):
    min_confidence: float
    max_consequent: int


class Turn(NamedTuple):
    """Tasks that hold the same families take their members in turns."""

    first: int
    stride: int


class Workload(NamedTuple):
    """The itemsets of one task, and the counts of all their subsets."""

    blocks: Iterable[Families]
    turn: Turn
    counts: Index
    n_ranks: int


class Rules(NamedTuple):
    antecedent: Ragged
    consequent: Ragged
    freq: Longs
    antecedent_freq: Longs
    consequent_freq: Longs


class _Splits(NamedTuple):
    """Confident rules. Bit `p` of `consequent` stands for position `p` of the itemset's `_Path`."""

    itemset: Ints
    consequent: Longs
    antecedent_freq: Longs


class _Path(NamedTuple):
    """An itemset from its highest rank down. `nodes[p]` counts the items before position `p`."""

    ranks: Ints
    nodes: Ints


class _Cursor(NamedTuple):
    """The next consequent to try, and the positions that have not failed as one on their own."""

    itemset: int
    consequent: int = 1
    viable: int = -1


def count_rules(workload: Workload, limits: RuleLimits) -> Iterator[int]:
    """The number of rules, a batch at a time, so that the caller can stop early."""
    return (len(splits.itemset) for _, splits in _confident_splits(workload, limits))


def list_rules(workload: Workload, limits: RuleLimits, code_of_rank: Ints) -> Iterator[Rules]:
    """The rules, in bounded batches, with each side as ascending codes."""
    path, keys = _new_path(), np.empty(LENGTH_BOUND, np.int32)
    for itemsets, splits in _confident_splits(workload, limits):
        while n_splits := len(splits.itemset):
            out = Rules(
                antecedent=Ragged.buffer(n_splits, BATCH_ITEMS),
                consequent=Ragged.buffer(n_splits, BATCH_ITEMS),
                freq=itemsets.freq[splits.itemset],
                antecedent_freq=splits.antecedent_freq,
                consequent_freq=np.empty(n_splits, np.int64),
            )
            n = _spell(workload.counts, itemsets.items, splits, code_of_rank, path, keys, out)
            yield Rules(out.antecedent.head(n), out.consequent.head(n), *(c[:n] for c in out[2:]))
            splits = _Splits._make(column[n:] for column in splits)


def _new_path() -> _Path:
    return _Path(*np.empty((2, LENGTH_BOUND + 1), np.int32))


def _confident_splits(workload: Workload, limits: RuleLimits) -> Iterator[tuple[Itemsets, _Splits]]:
    blocks, turn, counts, n_ranks = workload
    path, ranks = _new_path(), np.arange(n_ranks, dtype=np.int32)
    for families in blocks:
        for itemsets in list_members(families, ranks):
            cursor = _Cursor(turn.first)
            while cursor.itemset < len(itemsets.freq):
                out = _Splits(np.empty(BATCH_ROWS, np.int32), *np.empty((2, BATCH_ROWS), np.int64))
                n, cursor = _find_splits(counts, itemsets, turn.stride, limits, cursor, path, out)
                yield itemsets, _Splits._make(column[:n] for column in out)


@kernel
def _find_splits(
    counts: Index,
    itemsets: Itemsets,
    stride: int,
    limits: RuleLimits,
    cursor: _Cursor,
    path: _Path,
    out: _Splits,
) -> tuple[int, _Cursor]:
    """Try each itemset's consequents in numeric order, in which a set's extensions follow it."""
    itemset, consequent, viable = cursor
    n_splits = 0
    while itemset < len(itemsets.freq):
        whole = (1 << _trace(counts, row(itemsets.items, itemset), path)) - 1
        while consequent < whole:
            if n_splits == len(out.itemset):
                return n_splits, _Cursor(itemset, consequent, viable)
            antecedent_freq = _subset_freq(counts, path, whole ^ consequent)
            confident = itemsets.freq[itemset] / antecedent_freq >= limits.min_confidence
            out.itemset[n_splits] = itemset
            out.consequent[n_splits] = consequent
            out.antecedent_freq[n_splits] = antecedent_freq
            n_splits += confident

            size = count_bits(consequent)
            if size == 1 and not confident:
                viable ^= consequent
            # Adding 1 extends the set by a lower bit. Adding its lowest bit skips all extensions.
            leap = 1 if confident and size < limits.max_consequent else consequent & -consequent
            consequent = (((consequent & viable) | ~viable) + leap) & viable
        itemset, consequent, viable = itemset + stride, 1, -1
    return n_splits, _Cursor(itemset, consequent, viable)


@kernel
def _spell(
    counts: Index,
    itemsets: Ragged,
    splits: _Splits,
    code_of_rank: Ints,
    path: _Path,
    keys: Ints,
    out: Rules,
) -> int:
    """Write both sides of as many splits as fit, and return their number."""
    n = length = 0
    while has_room(out.antecedent, n, LENGTH_BOUND) and has_room(out.consequent, n, LENGTH_BOUND):
        if n == 0 or splits.itemset[n] != splits.itemset[n - 1]:
            length = _trace(counts, row(itemsets, splits.itemset[n]), path)
            for position in range(length):
                keys[position] = code_of_rank[path.ranks[position]] << _POSITION_BITS | position
            sort(keys[:length])
        _put_side(out.antecedent, n, keys[:length], ~splits.consequent[n])
        _put_side(out.consequent, n, keys[:length], splits.consequent[n])
        out.consequent_freq[n] = _subset_freq(counts, path, splits.consequent[n])
        n += 1
    return n


@step
def _put_side(sides: Ragged, index: int, keys: Ints, positions: int) -> None:
    end = sides.offsets[index]
    for key in keys:
        sides.values[np.uintp(end)] = key >> _POSITION_BITS
        end += positions >> (key & (1 << _POSITION_BITS) - 1) & 1
    sides.offsets[index + 1] = end


@step
def _trace(counts: Index, ascending: Ints, path: _Path) -> int:
    """Fill in the path of an itemset, and return its length."""
    node = ROOT
    for position in range(len(ascending)):
        rank = ascending[len(ascending) - 1 - position]
        path.ranks[position], path.nodes[position] = rank, node
        node = descend(counts, node, rank)
    return len(ascending)


@step
def _subset_freq(counts: Index, path: _Path, positions: int) -> int:
    """The count of the items at these positions, which leave out at least one of the path."""
    shared = lowest_bit(~positions)  # up to the first gap
    node, rest = path.nodes[shared], positions & (positions + 1)
    while rest:
        node = descend(counts, node, path.ranks[lowest_bit(rest)])
        rest &= rest - 1
    return counts.freq[node]
