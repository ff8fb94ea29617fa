"""The counts of itemsets, to be looked up by their items."""

from collections.abc import Sequence

import numpy as np

from sparkarm.kernels.families import Families, census, list_members
from sparkarm.kernels.ragged import Ints, Longs
from sparkarm.kernels.trie import TrieBuilder


class ItemsetIndex:
    """A trie of the members of some families, in ascending ranks, with a count for each node.

    The families must hold all frequent itemsets of their suffixes. Then every other node is the
    parent of a member, and once the parents' counts are set, every subset of a member has a count.
    """

    def __init__(self, blocks: Sequence[Families], n_ranks: int) -> None:
        n_members = int(sum(census(families).itemsets.sum() for families in blocks))
        self.builder = TrieBuilder(max_nodes=2 * n_members, max_paths=n_members)
        self.freq = np.zeros(len(self.builder.trie.parent), np.int64)
        self.members = np.empty(n_members, np.int32)
        self._ranks = np.arange(n_ranks, dtype=np.int32)
        end = 0
        for families in blocks:
            for items, freq in list_members(families, self._ranks):
                nodes = self.builder.insert(items)
                self.freq[nodes] = freq
                self.members[end : end + len(nodes)] = nodes
                end += len(nodes)

    def look_up(self, families: Families) -> Longs:
        """The count of each member of these families, which the index must already hold."""
        batches = list_members(families, self._ranks)
        return np.concatenate([self.freq[self.builder.insert(items)] for items, _ in batches])

    def set_parent_counts(self, counts: Longs) -> None:
        """Record the count of each member's parent, given in the order of the members."""
        parents: Ints = self.builder.trie.parent[self.members]
        self.freq[parents] = counts
