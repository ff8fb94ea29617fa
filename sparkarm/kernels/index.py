"""The counts of itemsets, to be looked up by their items."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from sparkarm.kernels.families import Families, census, list_members
from sparkarm.kernels.ragged import Ints, Longs
from sparkarm.kernels.trie import TrieBuilder


class ItemsetIndex:
    """A trie of the members of some families, with room for their parents, and a count per node.

    Paths run from the highest rank to the lowest, with the ranks numbered backwards. That is the
    order in which families are grown, so that neighbouring members touch neighbouring memory.

    Given all frequent itemsets of some suffixes and their parents, it has every subset of each.
    """

    def __init__(self, blocks: Sequence[Families], n_ranks: int) -> None:
        n_members = int(sum(census(families).itemsets.sum() for families in blocks))
        self.builder = TrieBuilder(max_nodes=2 * n_members, max_paths=2 * n_members)
        self.freq = np.zeros(len(self.builder.trie.parent), np.int64)
        self.members = np.empty(n_members, np.int32)
        self._backwards = np.arange(n_ranks - 1, -1, -1, dtype=np.int32)
        end = 0
        for nodes, freq in self._nodes(blocks):
            self.freq[nodes] = freq
            self.members[end : end + len(nodes)] = nodes
            end += len(nodes)

    def look_up(self, families: Families) -> Longs:
        """The count of each member of these families, which the index must already hold."""
        return np.concatenate([self.freq[nodes] for nodes, _ in self._nodes([families])])

    def add_parents(self, families: Families, counts: Longs) -> None:
        """Record the count of each member's parent, given in the order of the members."""
        nodes = np.concatenate([nodes for nodes, _ in self._nodes([families.parents()])])
        self.freq[nodes] = counts

    def by_trie_rank(self, by_rank: Ints) -> Ints:
        """A table by rank, to be indexed by the trie's backward ranks."""
        return by_rank[self._backwards]

    def _nodes(self, blocks: Iterable[Families]) -> Iterator[tuple[Ints, Longs]]:
        for families in blocks:
            for items, freq in list_members(families, self._backwards):
                yield self.builder.insert(items), freq
