"""The state of the depth-first search of FP-Growth and Eclat, and where it starts."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sparkarm.kernels.core.intrinsics import LANES
from sparkarm.kernels.core.memory import allocate
from sparkarm.kernels.core.ragged import Ints, Longs, Records
from sparkarm.kernels.fpgrowth.bitsets import Bitsets
from sparkarm.kernels.fpgrowth.fptree import DROPPED, ITEM, NODE, Base, link_rows
from sparkarm.kernels.transactions.ancestry import NO_RANK
from sparkarm.kernels.transactions.shards import Shard

NODES_AT_ONCE = 1 << 22
# Baskets of a small vocabulary share enough prefixes to pay for a first tree.
DENSE_RANKS = 200
_DENSE_ITEMS = 1 << 24

LEVEL = np.dtype(
    [
        ("first", "i8"),  # the header table is `Forest.items[first:end]`
        ("next", "i8"),
        ("end", "i8"),
        ("n_optional", "i8"),  # the perfect extensions of the itemset above
        ("n_paths", "i8"),  # how much of the arena is taken, this level included
        ("n_nodes", "i8"),
        ("in_shard", "i8"),  # whether its nodes are those of the `Start`
        ("n_words", "i8"),  # of each bitset, or 0 for a tree
        ("most_sets", "i8"),  # of this level and all below it, if it is the first with bitsets
        ("is_open", "i8"),  # whether its current itemset is known not to be closed
        ("first_set", "i8"),  # item `i` has the bitset `i - first_set`
    ]
)
Level = Any  # a record of `LEVEL`

ALL, CLOSED, MAXIMAL, GENERATORS = range(4)
KINDS = {"all": ALL, "closed": CLOSED, "maximal": MAXIMAL, "generators": GENERATORS}


class Limits(NamedTuple):
    min_counts: Longs  # by suffix. They may be raised between two blocks
    frequent_counts: Longs  # by suffix, and no higher: a maximal set has no superset that common
    max_length: int
    kind: int = ALL

    @property
    def floors(self) -> Longs:
        """By suffix: the least count of an itemset that bears on the result."""
        return self.frequent_counts if self.kind == MAXIMAL else self.min_counts


class Start(NamedTuple):
    """The first header table, whose nodes point into the shard."""

    header: Records
    base: Base
    depth: int


class Search(NamedTuple):
    """Level `d` holds the last items of itemsets of length `d`. Level 0 has the empty itemset."""

    levels: Records
    required: Ints  # the family that is being grown
    optional: Ints
    tally: Longs  # by code; zero between items
    codes: Ints
    new_code: Ints  # by code; `DROPPED` between items
    bitsets: Bitsets
    tried: Longs  # by rank: the last closure test that tried it. Last, the current test

    @staticmethod
    def over(n_ranks: int, bitsets: Bitsets) -> "Search":
        return Search(
            levels=np.zeros(n_ranks + 2, LEVEL),
            required=np.zeros(n_ranks + LANES, np.int32),
            optional=np.zeros(n_ranks + LANES, np.int32),
            tally=np.zeros(n_ranks, np.int64),
            codes=np.zeros(n_ranks + 1, np.int32),
            new_code=np.full(n_ranks, DROPPED, np.int32),
            bitsets=bitsets,
            tried=np.zeros(n_ranks + 1, np.int64),
        )

    def starts(self, shard: Shard, counts: Longs) -> Iterator[Start]:
        """One search after the other, for the ranks that have a count."""
        if len(counts) <= DENSE_RANKS and len(shard.rows.values) <= _DENSE_ITEMS:
            yield self._start_at_the_empty_itemset(shard)
            return
        most_nodes = counts
        if shard.weights.max(initial=1) > 1:
            most_nodes = np.minimum(counts, shard.count_rows_by_rank(len(counts)))
        turns = np.cumsum(most_nodes) // NODES_AT_ONCE
        nodes = allocate(int(np.bincount(turns, most_nodes, 1).max()), NODE)
        for turn in np.unique(turns[counts > 0]):
            is_due = turns == turn
            yield self._start_at_single_items(shard, counts * is_due, most_nodes * is_due, nodes)

    def _start_at_the_empty_itemset(self, shard: Shard) -> Start:
        """Its header table has all ranks, and the rows of the shard are its pattern base."""
        n_ranks, rows = len(self.tally), shard.rows
        header, nodes = self._header(n_ranks + 1), allocate(rows.n_rows, NODE)
        header[["rank", "end_node"]][n_ranks] = NO_RANK, rows.n_rows
        nodes["weight"] = shard.weights
        nodes["start"], nodes["stop"] = rows.offsets[:-1], rows.offsets[1:]
        self._set_level(0, next=n_ranks, end=n_ranks + 1)
        return Start(header, Base(rows.values, nodes), depth=0)

    def _start_at_single_items(
        self, shard: Shard, counts: Longs, most_nodes: Longs, nodes: Records
    ) -> Start:
        header = self._header(len(counts))
        header["freq"] = counts
        header["first_node"] = header["end_node"] = np.cumsum(most_nodes) - most_nodes
        link_rows(shard.rows, shard.weights, counts > 0, header, nodes)
        self._set_level(0)
        self._set_level(1, end=len(counts))
        return Start(header, Base(shard.rows.values, nodes), depth=1)

    @staticmethod
    def _header(n_items: int) -> Records:
        header = np.zeros(n_items, ITEM)
        header["rank"] = np.arange(n_items)
        return header

    def _set_level(self, depth: int, **fields: int) -> None:
        fields["in_shard"] = True
        self.levels[depth] = tuple(fields.get(name, 0) for name in LEVEL.names or ())
