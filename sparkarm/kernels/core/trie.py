"""A prefix tree in arrays. Shards, FP-trees and the itemset index for rules are all built on it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparkarm.errors import InputError
from sparkarm.kernels.core.memory import allocate
from sparkarm.kernels.core.ragged import Ints, Longs, Ragged, count_rows, put_row, row
from sparkarm.kernels.jit import kernel, step

ROOT = 0
NO_NODE = 0  # the first root is nobody's child, so zeroed memory reads as empty


class Trie(NamedTuple):
    """Node `n` stands for the path of `parent[n]` followed by `rank[n]`.

    Nodes are numbered as they are made, so a child comes after its parent, and the new nodes of one
    path stand side by side. `branches` is an open-addressed hash table of the other children, those
    that do not directly follow their parent: at most one for each inserted path.
    """

    parent: Ints
    rank: Ints
    branches: Ints

    @staticmethod
    def of_size(max_nodes: int, max_paths: int) -> "Trie":
        if max_nodes >= np.iinfo(np.int32).max:
            raise InputError("One task got more than a billion items. Raise `num_groups`.")
        lengths = max_nodes + 1, max_nodes + 1, table_size(max_paths)
        return Trie._make(allocate(length, np.int32) for length in lengths)

    def paths(self, ends: Longs, lengths: NDArray[Any]) -> Ragged:
        """The paths, of known lengths, that end at these nodes."""
        paths = Ragged.of_lengths(lengths)
        _read_paths(self, ends, paths)
        return paths


class TrieBuilder:
    """A trie that Python code fills, batch by batch, within the bounds that it was given."""

    def __init__(self, max_nodes: int, max_paths: int) -> None:
        self.trie = Trie.of_size(max_nodes, max_paths)
        self.n_nodes = 1

    def insert(self, paths: Ragged) -> Ints:
        """Add the paths that are new, and return the node at which each path ends."""
        ends = np.empty(paths.n_rows, np.int32)
        self.n_nodes = _insert_all(self.trie, self.n_nodes, paths, ends)
        return ends


def distinct_rows(rows: Ragged) -> tuple[Ragged, Longs]:
    """Each row once, and where to find each of the given rows among them."""
    builder = TrieBuilder(len(rows.values), rows.n_rows)
    ends = builder.insert(rows)
    distinct, places = Ragged.buffer(rows.n_rows, len(rows.values)), np.empty(len(ends), np.int64)
    n_rows = _keep_firsts(rows, ends, allocate(builder.n_nodes, np.int32), distinct, places)
    return distinct.head(n_rows), places


@step
def table_size(n_paths: int) -> int:
    """A power of two that keeps the table of branches at most half full."""
    size = 2
    while size < 2 * n_paths:
        size *= 2
    return size


@step
def _slot(trie: Trie, node: int, rank: int) -> int:
    """Where the table holds this child of `node`, or the free slot where it belongs."""
    mask = len(trie.branches) - 1
    # Neighbouring nodes and ranks share a tile of 16 by 8 slots, and so a few cache lines.
    mixed = (node >> 4) * 0x61C88647 + (rank >> 3) * 0x3243F6A9
    slot = ((mixed ^ (mixed >> 23)) + (node & 15) * 8 + (rank & 7)) & mask
    while True:
        found = trie.branches[np.uintp(slot)]
        at = np.uint32(found)
        if found == NO_NODE or (trie.parent[at] == node and trie.rank[at] == rank):
            return slot
        slot = (slot + 131) & mask  # past the tile, by an odd step that reaches every slot


@step
def child(trie: Trie, n_nodes: int, node: int, rank: int) -> int:
    """The child of `node` that has this rank, or `NO_NODE`."""
    following = np.uint32(node + 1)
    if following < n_nodes and trie.parent[following] == node and trie.rank[following] == rank:
        return node + 1
    return trie.branches[np.uintp(_slot(trie, node, rank))]


@step
def insert(trie: Trie, n_nodes: int, root: int, path: Ints) -> tuple[int, int]:
    """Add a path below `root`. Returns its last node and the new number of nodes."""
    node, shared = root, 0
    while shared < len(path):
        found = child(trie, n_nodes, node, path[shared])
        if found == NO_NODE:
            break
        node, shared = found, shared + 1
    for rank in path[shared:]:
        if node != n_nodes - 1:
            trie.branches[_slot(trie, node, rank)] = n_nodes
        trie.parent[np.uintp(n_nodes)] = node
        trie.rank[np.uintp(n_nodes)] = rank
        node, n_nodes = n_nodes, n_nodes + 1
    return node, n_nodes


@kernel
def _insert_all(trie: Trie, n_nodes: int, paths: Ragged, ends: Ints) -> int:
    for index in range(count_rows(paths)):
        ends[index], n_nodes = insert(trie, n_nodes, ROOT, row(paths, index))
    return n_nodes


@kernel
def _keep_firsts(rows: Ragged, ends: Ints, number: Ints, out: Ragged, places: Longs) -> int:
    """`number` counts the distinct rows from 1, by the node at which they end."""
    n_rows = 0
    for index in range(len(ends)):
        end = np.uint32(ends[index])
        if not number[end]:
            put_row(out, n_rows, row(rows, index))
            number[end] = n_rows = n_rows + 1
        places[index] = number[end] - 1
    return n_rows


@kernel
def _read_paths(trie: Trie, ends: Longs, out: Ragged) -> None:
    for index in range(len(ends)):
        node = ends[index]
        for position in range(out.offsets[index + 1] - 1, out.offsets[index] - 1, -1):
            out.values[position] = trie.rank[node]
            node = trie.parent[node]
