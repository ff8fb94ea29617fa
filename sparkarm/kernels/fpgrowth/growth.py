"""FP-Growth, from Han, Pei and Yin, "Mining Frequent Patterns without Candidate Generation".

The search keeps one *level* for each item of the itemset that is being grown: the items that may
follow it, with their conditional FP-tree. Once a tree would be small, bitsets stand in for it and
for all the trees below it. Every level keeps the global order of ranks.

Zaki's Eclat is the same search with bitsets at any size: it reads the baskets of a suffix once, to
count its pairs and fill the bitsets, and builds no tree.

A single path needs no case of its own: all items above a node of it are perfect extensions.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparkarm.kernels.core.ragged import Longs, Ragged, has_room, put_beginning, sort
from sparkarm.kernels.fpgrowth import bitsets, fptree
from sparkarm.kernels.fpgrowth.bitsets import Bitsets
from sparkarm.kernels.fpgrowth.closed_maximal import can_prune, listed_freq
from sparkarm.kernels.fpgrowth.fptree import DROPPED, Base, Forest
from sparkarm.kernels.fpgrowth.search import ALL, CLOSED, MAXIMAL, Level, Limits, Search
from sparkarm.kernels.itemsets.families import BLOCK_FAMILIES, Families
from sparkarm.kernels.jit import kernel, step
from sparkarm.kernels.transactions.ancestry import Ancestry, are_related
from sparkarm.kernels.transactions.shards import Shard, Share, claim
from sparkarm.kernels.transactions.vertical import Vertical

BLOCK_ITEMS = 1 << 19
SPARE_ARENA = 1 << 16

_NO_FREQ = -1
_SPARSE = 5  # a path has fewer than one in so many of the items of its tree


class _Extension(NamedTuple):
    """Fills `below` with the items that may follow the next one of `level`."""

    level: Level
    below: Level
    min_count: int
    perfect: int  # the count at which an item becomes optional instead
    room: int  # for further items


def grow_families(
    shard: Shard,
    share: Share,
    item_counts: Longs,
    limits: Limits,
    ancestry: Ancestry | None = None,
    as_eclat: bool = False,
) -> Iterator[Families]:
    """A group's share of the frequent itemsets, in bounded blocks.

    Neither the order of the families nor the ends of the blocks depend on the order of the shard.
    Closed and maximal sets need its baskets whole, and generators need all baskets.
    """
    sets = Bitsets.for_all(shard.weights) if as_eclat else Bitsets.for_small_trees()
    search = Search.over(len(item_counts), sets)
    vertical = None if limits.kind == ALL else Vertical.of(shard, len(item_counts))
    out, n_families = _block(search, limits), 0
    forest = Forest.of_size(2 * len(item_counts) + 2 + SPARE_ARENA)
    for header, in_shard, depth in search.starts(shard, item_counts * share.suffixes):
        forest.items[: len(header)] = header
        while depth >= 0:
            depth, n_families, needed = _grow(
                in_shard,
                forest,
                search,
                depth,
                share,
                limits,
                vertical,
                ancestry,
                out,
                n_families,
            )
            if needed:
                forest, search = _with_room(forest, search, depth, needed)
            elif depth >= 0:
                yield out.head(n_families)
                out, n_families = _block(search, limits), 0
    if n_families:
        yield out.head(n_families)


def _with_room(forest: Forest, search: Search, depth: int, size: int) -> tuple[Forest, Search]:
    level, below = search.levels[depth : depth + 2]
    if size > len(forest.paths):
        forest = forest.moved(2 * size, level["n_paths"], level["n_nodes"], level["end"])
    n_words = below["most_sets"] * below["n_words"]
    return forest, search._replace(bitsets=search.bitsets.with_room(n_words))


def _block(search: Search, limits: Limits) -> Families:
    return Families(
        required=Ragged.buffer(BLOCK_FAMILIES, BLOCK_ITEMS + len(search.required)),
        optional=Ragged.buffer(BLOCK_FAMILIES, BLOCK_ITEMS + len(search.optional)),
        room=np.empty(BLOCK_FAMILIES, np.int32),
        freq=np.empty(BLOCK_FAMILIES, np.int64),
        are_full=limits.kind in (CLOSED, MAXIMAL),
    )


@kernel
def _grow(
    in_shard: Base,
    forest: Forest,
    search: Search,
    depth: int,
    share: Share,
    limits: Limits,
    vertical: Vertical | None,
    ancestry: Ancestry | None,
    out: Families,
    n_families: int,
) -> tuple[int, int, int]:
    """Search until nothing is left, `out` is full, or an arena is too small.

    Returns the depth at which to go on, the number of families, and the size that the forest needs.
    The code for an argument that is None is not compiled.
    """
    while depth >= 0:
        level, below = search.levels[np.uintp(depth)], search.levels[np.uintp(depth + 1)]
        if level.next == level.end:
            depth -= 1
            continue
        if not (
            has_room(out.required, n_families, len(search.required))
            and has_room(out.optional, n_families, len(search.optional))
        ):
            break
        item, is_listed, min_count = forest.items[np.uintp(level.next)], depth > 3, 1
        if depth:
            search.required[np.uintp(depth - 1)] = item.rank
            min_count = limits.min_counts[np.uint32(search.required[0])]
        is_fruitful = depth == 0 or item.freq >= min_count
        if is_fruitful and 0 < depth <= 3:
            is_listed, is_fruitful = claim(share, search.required, depth)
        if vertical is not None and is_fruitful and depth:
            is_fruitful = not can_prune(vertical, ancestry, forest.items, search, depth, limits)
        if not is_fruitful:
            level.next += 1
            continue

        room = limits.max_length - depth
        below.first = below.next = below.end = level.end
        below.n_optional = level.n_optional
        if room and level.next > level.first:
            # A single item takes no optional ones, so that each family knows its two highest ranks.
            # Nor are there any in a taxonomy, where they might be related to each other.
            takes_optional = depth > (limits.kind == ALL) and ancestry is None
            perfect = item.freq if takes_optional else _NO_FREQ
            extension = _Extension(level, below, min_count, perfect, room)
            if level.n_words:
                _extend_by_bitsets(forest, search, extension, ancestry)
            else:
                paths = in_shard.paths if level.in_shard else forest.paths
                nodes = in_shard.nodes if level.in_shard else forest.nodes
                base = Base(paths, nodes[item.first_node : item.end_node])
                needed = _extend_by_paths(base, forest, search, extension, ancestry)
                if needed:
                    return depth, n_families, needed

        freq = item.freq
        if vertical is not None and depth:
            freq = listed_freq(vertical, ancestry, forest.items, search, depth, limits)
        if is_listed and freq:
            put_beginning(out.required, n_families, search.required, depth)
            put_beginning(out.optional, n_families, search.optional, below.n_optional * (room > 0))
            out.room[np.uintp(n_families)] = min(room, below.n_optional)
            out.freq[np.uintp(n_families)] = freq
            n_families += 1
        level.next += 1
        depth += below.end > below.first
    return depth, n_families, 0


@step
def _extend_by_bitsets(
    forest: Forest, search: Search, extension: _Extension, ancestry: Ancestry | None
) -> None:
    level, below, min_count, perfect, _ = extension
    n_words, first_set, current = level.n_words, level.first_set, level.next
    end, n_optional = below.end, below.n_optional
    for sibling in range(level.first, current):
        freq = bitsets.intersect(
            search.bitsets, n_words, current - first_set, sibling - first_set, end - first_set
        )
        # The item is written to both lists and counted in at most one, to avoid a branch.
        rank, item = forest.items[np.uintp(sibling)].rank, forest.items[np.uintp(end)]
        freq *= not are_related(ancestry, forest.items[np.uintp(current)].rank, rank)
        item.rank, item.freq, search.optional[np.uintp(n_optional)] = rank, freq, rank
        n_optional += freq == perfect
        end += (freq >= min_count) & (freq != perfect)
    below.n_words, below.first_set = n_words, first_set
    below.end, below.n_optional = end, n_optional


@step
def _extend_by_paths(
    base: Base, forest: Forest, search: Search, extension: _Extension, ancestry: Ancestry | None
) -> int:
    """Returns 0, or the size that the forest would need."""
    level, below = extension.level, extension.below
    n_seen, base_size = fptree.tally_codes(
        base, level.next - level.first, search.tally, search.codes
    )
    frequent = search.codes[: _keep_frequent(search, n_seen, extension.min_count)]
    for code in frequent:
        freq, search.tally[code] = search.tally[code], 0
        rank = forest.items[level.first + code].rank
        if are_related(ancestry, forest.items[level.next].rank, rank):
            continue
        if freq == extension.perfect:
            search.optional[below.n_optional] = rank
            below.n_optional += 1
        else:
            search.new_code[code] = below.end - below.first
            forest.items[below.end].rank, forest.items[below.end].freq = rank, freq
            below.end += 1

    # The tallies are the counts of the next level; only the level after that needs the paths.
    needed = 0
    if below.end - below.first > 1 and extension.room > 1:
        needed = _project(base, base_size, forest, search, extension)
    for code in frequent:
        search.new_code[code] = DROPPED
    return needed


@step
def _keep_frequent(search: Search, n_seen: int, min_count: int) -> int:
    """Keep the frequent codes, sorted, and clear the others' tallies. Returns their number."""
    n_frequent = 0
    for code in search.codes[:n_seen]:
        is_frequent = search.tally[np.uint32(code)] >= min_count
        search.tally[np.uint32(code)] *= is_frequent
        search.codes[np.uintp(n_frequent)] = code
        n_frequent += is_frequent
    sort(search.codes[:n_frequent])
    return n_frequent


@step
def _project(
    base: Base, base_size: int, forest: Forest, search: Search, extension: _Extension
) -> int:
    """Give the items of `below` their bitsets or their tree, or return the size that it takes."""
    level, below = extension.level, extension.below
    n_items = below.end - below.first
    most_sets = n_items * (n_items + 1) // 2 + 2
    if search.bitsets.replace_all_trees:  # no more levels than a path has items
        longest = 0
        for node in base.nodes:
            longest = max(longest, int(np.int64(node.stop - node.start)))
        most_sets = min(most_sets, n_items * min(longest + 1, extension.room) + 2)
    below.most_sets = most_sets
    n_occurrences = 0.0
    for item in forest.items[below.first : below.end]:
        n_occurrences += item.freq
    is_sparse = _SPARSE * n_occurrences < float(n_items) * forest.items[level.next].freq
    below.n_words = bitsets.lay_out(base, base_size, most_sets, is_sparse, search.bitsets)
    needed = max(level.n_paths, level.n_nodes, below.end + len(search.tally)) + 2
    needed += most_sets if below.n_words else max(base_size, len(base.nodes))
    if needed > len(forest.paths) or most_sets * below.n_words > len(search.bitsets.words):
        return needed
    below.in_shard, below.first_set = False, below.first - 1
    if below.n_words:
        bitsets.fill(base, search.new_code, n_items, search.bitsets, below.n_words)
    else:
        header = forest.items[below.first : below.end]
        below.n_paths, below.n_nodes = fptree.build_tree(
            base, search.new_code, forest, header, level.n_paths, level.n_nodes
        )
    return 0
