"""The frequent items, which the driver holds and every task is given."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.types import STRING, Schema, Type, array_of
from sparkarm.errors import InputError
from sparkarm.kernels.core.ragged import Flags, Ints, Longs, Ragged
from sparkarm.mining.prepare.matching import find_rows, summed
from sparkarm.mining.prepare.segments import Segments

FINGERPRINT_MODULUS = 1 << 63
_TOP_ITEMS = 100


class InputStats(NamedTuple):
    """What one pass over the baskets found."""

    n_baskets: int
    n_rows: int  # which stand for those baskets, by their weights
    fingerprint: int
    n_counts: int  # item counts of single blocks, which are still to be added up
    n_occurrences: int
    size_at_an_item: float  # the mean size of the row in which an item stands
    n_subsets: float  # of all baskets together

    def require(self, fingerprint: int) -> None:
        """The sum of the fingerprints of all blocks in a later pass has to be the same."""
        if fingerprint % FINGERPRINT_MODULUS != self.fingerprint:
            raise InputError(
                "The baskets changed between two readings. Mine again, from a source that stays "
                "the same: write a frame that is random or still growing to a table first."
            )


@dataclass(frozen=True)
class Vocabulary:
    """Frequent items have two numberings: *codes* ascend by value, *ranks* descend by count.

    An item has a code and a rank for each segment in which it is frequent. So no itemset spans two
    segments, and the kernels need not know of them. Both numberings go segment by segment.
    """

    stats: InputStats
    segments: Segments
    item_type: Type
    items: pa.Array  # by code
    segment_of_code: Ints
    counts: Longs  # by rank
    code_of_rank: Ints
    labels: pa.Array | None = None  # by code

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def segment_of_rank(self) -> Ints:
        return self.segment_of_code[self.code_of_rank]

    @property
    def items_by_rank(self) -> pa.Array:
        return self.items.take(self.code_of_rank)

    @property
    def min_counts(self) -> Longs:
        """By rank."""
        return self.segments.min_counts[self.segment_of_rank]

    @property
    def is_frequent(self) -> Flags:
        """By rank. `top_k` raises the thresholds above the counts of some items."""
        return self.counts >= self.min_counts

    def commonest(self) -> list[tuple[str, int]]:
        """Names and counts. An item's counts in the segments where it is frequent add up."""
        names = (self.items if self.labels is None else self.labels).take(self.code_of_rank)
        totals = summed(pa.table({"name": names, "n": self.counts}), "n")
        top = totals.sort_by([("n", "descending"), ("name", "ascending")])[:_TOP_ITEMS]
        return list(zip(map(str, top["name"].to_pylist()), top["n"].to_pylist(), strict=True))

    def reranked(self, ranks: Longs) -> "Vocabulary":
        """Only these ranks, in this order."""
        return replace(self, counts=self.counts[ranks], code_of_rank=self.code_of_rank[ranks])

    def with_min_counts(self, min_counts: Longs) -> "Vocabulary":
        return replace(self, segments=self.segments._replace(min_counts=min_counts))

    def ranks_of(self, entries: pa.Table) -> Ints:
        """The rank of each entry of a block, or -1 if it has none."""
        keys, segments = self.segments.keys, self.segment_of_rank
        by_rank = {name: keys[name].take(segments) for name in keys.column_names}
        return find_rows(entries, pa.table(by_rank | {"item": self.items_by_rank}))

    def schema(self, *itemsets: str) -> Schema:
        types = {"": self.item_type} | ({} if self.labels is None else {"_labels": STRING})
        return {name + end: array_of(kind) for end, kind in types.items() for name in itemsets}

    def decode(self, **itemsets: Ragged) -> dict[str, pa.ListArray]:
        """The columns of `schema`, from codes."""
        spellings = {"": self.items} | ({} if self.labels is None else {"_labels": self.labels})
        return {
            name + suffix: pa.ListArray.from_arrays(
                codes.offsets.astype(np.int32), pc.take(values, codes.values, boundscheck=False)
            )
            for suffix, values in spellings.items()
            for name, codes in itemsets.items()
        }

    def segments_of(self, itemsets: Ragged) -> Ints:
        """From codes."""
        if self.segments.number == 1:
            return np.zeros(itemsets.n_rows, np.int32)
        return self.segment_of_code[itemsets.first_values]
