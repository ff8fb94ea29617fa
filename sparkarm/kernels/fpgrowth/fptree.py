"""FP-trees whose prefix paths are slices of one array, so that reading one chases no pointers.

A path that adds nodes to a tree is written out whole. Each new node records the part of it that
stands above the node, and a weight. The nodes of one item then stand side by side, where they are
that item's conditional pattern base. Paths hold *codes*: positions in the tree's header table.
"""

from typing import Any, NamedTuple

import numpy as np

from sparkarm.kernels.core.intrinsics import prefetch
from sparkarm.kernels.core.memory import allocate
from sparkarm.kernels.core.ragged import Flags, Ints, Longs, Ragged, Records, count_rows
from sparkarm.kernels.core.trie import NO_NODE, ROOT, Trie, insert, table_size
from sparkarm.kernels.jit import kernel, step, view

NODE = np.dtype([("weight", "i8"), ("start", "u4"), ("stop", "u4")])
# An entry of a header table. Its nodes are `nodes[first_node:end_node]`.
ITEM = np.dtype([("freq", "i8"), ("first_node", "u4"), ("end_node", "u4"), ("rank", "i8")])

DROPPED = -1
_PREFETCH_DISTANCE = 12


class Forest(NamedTuple):
    """The arena in which all live trees stand, one after the other."""

    paths: Ints
    nodes: Records
    items: Records
    trie: Trie  # finds the shared prefixes of the one tree that is being built
    new_nodes: Records  # the nodes of that tree, in the order of the trie

    @staticmethod
    def of_size(size: int) -> "Forest":
        return Forest(
            allocate(size, np.int32),
            allocate(size, NODE),
            allocate(size, ITEM),
            Trie.of_size(size, size),
            allocate(size, NODE),
        )

    def moved(self, size: int, n_paths: int, n_nodes: int, n_items: int) -> "Forest":
        """A larger arena that begins as this one does."""
        larger = Forest.of_size(size)
        larger.paths[:n_paths] = self.paths[:n_paths]
        larger.nodes[:n_nodes] = self.nodes[:n_nodes]
        larger.items[:n_items] = self.items[:n_items]
        return larger


class Base(NamedTuple):
    """A conditional pattern base: weighted slices of `paths`."""

    paths: Ints
    nodes: Records


@view
def path_at(base: Base, index: int) -> Any:
    """A node. The path of a later one is fetched meanwhile, since paths lie far apart."""
    ahead = min(index + _PREFETCH_DISTANCE, len(base.nodes) - 1)
    prefetch(base.paths, base.nodes[np.uintp(ahead)].start)
    return base.nodes[index]


@step
def add_to_tally(base: Base, tally: Longs, seen: Ints | None) -> tuple[int, int]:
    """Add the weights up by code, and list in `seen` the codes that had none.

    Returns their number, and the total length of the paths.
    """
    n_seen = size = 0
    for index in range(len(base.nodes)):
        node = path_at(base, index)
        weight = node.weight
        size += node.stop - node.start
        for position in range(node.start, node.stop):
            code = np.uint32(base.paths[position])
            if seen is not None:
                seen[np.uintp(n_seen)] = code
                n_seen += tally[code] == 0
            tally[code] += weight
    return n_seen, size


@step
def tally_codes(base: Base, n_codes: int, tally: Longs, seen: Ints) -> tuple[int, int]:
    """As `add_to_tally`, but `seen` lists all codes unless the base is tiny, which is cheaper."""
    if n_codes > 4 * len(base.nodes) + 16:
        return add_to_tally(base, tally, seen)
    for each in range(n_codes):
        seen[each] = each
    return n_codes, add_to_tally(base, tally, None)[1]


@step
def build_tree(
    base: Base, new_code: Ints, forest: Forest, header: Records, n_paths: int, n_nodes: int
) -> tuple[int, int]:
    """Put a base's tree behind `n_paths` and `n_nodes` of the arena. Returns their new ends."""
    branches = forest.trie.branches[: table_size(len(base.nodes))]
    for slot in range(len(branches)):
        branches[slot] = NO_NODE
    trie, new_nodes = Trie(forest.trie.parent, forest.trie.rank, branches), forest.new_nodes

    n_new_nodes = 1
    for index in range(len(base.nodes)):
        node, stop = path_at(base, index), n_paths
        for position in range(node.start, node.stop):
            code = new_code[np.uint32(base.paths[position])]
            forest.paths[np.uintp(stop)] = code
            stop += code != DROPPED
        if stop - n_paths < 2:  # the header has the counts of single items already
            continue
        last, end = insert(trie, n_new_nodes, ROOT, forest.paths[n_paths:stop])
        for new in range(n_new_nodes, end):
            new_node = new_nodes[np.uintp(new)]
            new_node.weight, new_node.start, new_node.stop = 0, n_paths, stop - (end - new)
        new_nodes[np.uintp(last)].weight += node.weight
        if end > n_new_nodes:
            n_paths, n_new_nodes = stop, end
    return n_paths, _link_by_item(forest, n_new_nodes, header, n_nodes)


@step
def _link_by_item(forest: Forest, n_new_nodes: int, header: Records, n_nodes: int) -> int:
    """Carry the weights from the ends of paths up to the root, and sort the nodes by item."""
    trie, new_nodes = forest.trie, forest.new_nodes
    for item in header:
        item.end_node = 0
    for code in trie.rank[1:n_new_nodes]:
        header[np.uint32(code)].end_node += 1
    for item in header:
        item.first_node, item.end_node, n_nodes = n_nodes, n_nodes, n_nodes + item.end_node
    for index in range(n_new_nodes - 1, ROOT, -1):
        at = np.uintp(index)
        new_node, item = new_nodes[at], header[np.uint32(trie.rank[at])]
        new_nodes[np.uint32(trie.parent[at])].weight += new_node.weight
        forest.nodes[item.end_node] = new_node
        item.end_node += new_node.start < new_node.stop  # a child of the root has no prefix path
    return n_nodes


@kernel
def link_rows(
    rows: Ragged, weights: Longs, is_wanted: Flags, header: Records, nodes: Records
) -> None:
    """Give the wanted ranks a node in each of their rows: a tree that shares no prefix."""
    for index in range(count_rows(rows)):
        start = rows.offsets[index]
        for stop in range(start + 1, rows.offsets[index + 1]):
            rank = np.uint32(rows.values[np.uintp(stop)])
            if is_wanted[rank]:
                item = header[rank]
                node = nodes[item.end_node]
                node.weight, node.start, node.stop = weights[index], start, stop
                item.end_node += 1
