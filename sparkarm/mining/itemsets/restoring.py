"""The way back from a frame of itemsets to what mining had, so that rules can be made again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine import tasks
from sparkarm.engine.caches import Caches
from sparkarm.engine.interface import Batches, Frame
from sparkarm.engine.types import Schema
from sparkarm.kernels.core.ragged import Ragged
from sparkarm.kernels.itemsets.families import Families
from sparkarm.measures import N_BASKETS_SQL
from sparkarm.mining.apply.encoded_rules import ranked
from sparkarm.mining.itemsets.capped_results import grow_capped
from sparkarm.mining.itemsets.constraints import Constraints, find_constraints
from sparkarm.mining.itemsets.frequent import FrequentItemsets, gather_itemsets, itemset_cap
from sparkarm.mining.itemsets.reports import ItemsetReport
from sparkarm.mining.prepare.counting import Threshold, vocabulary_of
from sparkarm.mining.prepare.segments import key_names
from sparkarm.mining.prepare.taxonomy import Taxonomy
from sparkarm.mining.prepare.vocabulary import InputStats, Vocabulary
from sparkarm.options import MiningOptions
from sparkarm.sql import Name


def vocabulary_in(itemsets: Frame, n_baskets: int, options: MiningOptions) -> Vocabulary:
    """The items that stand in these itemsets, each with the highest count among those."""
    names = itemsets.columns
    by = {name: itemsets.types[name] for name in names[: names.index("items")]}
    keys, has_labels = key_names(by), "items_labels" in names
    rows = _under_own_names(itemsets, by, names[len(by) :])
    labels = "items_labels" if has_labels else "array(string(NULL))"
    entries = rows.select(*keys, f"inline(arrays_zip(items, {labels})) AS (item, label)", "freq")
    if by:
        sizes = rows.select(*keys, "NULL", "NULL", f"bigint({N_BASKETS_SQL})")
        entries = entries.union(sizes)
    highest = entries.group([*keys, "item"], "max(freq) AS freq", "max(label) AS label")
    counted = highest.collect()

    item_type = entries.types["item"]
    stats = InputStats(n_baskets, n_baskets, 0, 0, 0, 0, 0)
    vocabulary = vocabulary_of(counted, stats, item_type, by, Threshold.of(options))
    if not has_labels:
        return vocabulary
    places = pc.index_in(vocabulary.items, counted["item"].combine_chunks())
    return replace(vocabulary, labels=counted["label"].combine_chunks().take(places))


def restore_itemsets(
    itemsets: Frame, vocabulary: Vocabulary, options: MiningOptions, taxonomy: Taxonomy | None
) -> FrequentItemsets:
    """From a collection that has all subsets of its itemsets."""
    rows = _under_own_names(itemsets, vocabulary.segments.by, ["items", "freq"])
    n_tasks = itemsets.engine.n_cores
    constraints = find_constraints(vocabulary, options, taxonomy)
    with Caches() as caches:
        search = _Restoring(constraints, n_tasks)
        restored = grow_capped(rows.coalesce(n_tasks), search, itemset_cap(options), caches)
        return replace(gather_itemsets(restored, constraints, options), taxonomy=taxonomy)


def _under_own_names(itemsets: Frame, by: Schema, others: Sequence[str]) -> Frame:
    return itemsets.select(*map(Name, by), *others).renamed(*key_names(by), *others)


class _Restoring(NamedTuple):
    """In place of a search: each partition reports the itemsets that it has."""

    constraints: Constraints
    n_groups: int

    def grow(self, batches: Batches) -> Iterator[tuple[ItemsetReport, Iterator[Families]]]:
        blocks = map(self._as_families, tasks.large_tables(batches))
        yield ItemsetReport(self.constraints), blocks

    def _as_families(self, itemsets: pa.Table) -> Families:
        """A family for each itemset, with its ranks in descending order."""
        required = ranked(itemsets, "items", self.constraints.vocabulary).reversed()
        nothing = np.zeros(len(itemsets), np.int32)
        return Families(required, Ragged.of_lengths(nothing), nothing, np.array(itemsets["freq"]))
