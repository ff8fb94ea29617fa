"""Rules, made on the executors with no join per subset.

A rule needs the counts of subsets of its itemset. Mostly each task simply gets all families. When
they are too many, they are cut into parts by suffix. The *parent* of an itemset is the itemset less
its suffix, and a subset of an itemset either has the same suffix or is the parent of one that has.
So a part needs only its own families and the counts of their parents, which takes two shuffles:

1. Each part gets its own families, and the parents that other parts ask it for.
2. It sends them the entries of its index that hold those parents' counts.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import types as T

from sparkarm import runtime
from sparkarm.errors import TooManyResultsError
from sparkarm.kernels.families import LENGTH_BOUND, Families
from sparkarm.kernels.index import Entries, Index
from sparkarm.kernels.rules import RuleLimits, Workload, count_rules, list_rules
from sparkarm.measures import with_measures
from sparkarm.mining import tasks
from sparkarm.mining.groups import RuleGroups, count_up_to, plan_rule_groups
from sparkarm.mining.itemsets import FrequentItemsets
from sparkarm.mining.parcels import Shelf, unpacked
from sparkarm.mining.vocabulary import Vocabulary
from sparkarm.options import RuleOptions


class RuleSource:
    """Families in the hands of tasks, from which rules at any thresholds are one pass away."""

    def __init__(self, itemsets: FrequentItemsets, num_groups: int | None) -> None:
        self._itemsets = itemsets
        self._cores = runtime.count_cores(itemsets.grown.sparkSession)
        self._groups = plan_rule_groups(
            itemsets.by_suffix, itemsets.families_by_suffix, self._cores, num_groups
        )
        self._counts: dict[RuleLimits, int] = {}

    def frame(self, options: RuleOptions) -> DataFrame:
        if self._most_possible(options) > options.max_results:
            self.count_confident(options)
        vocabulary = self._itemsets.vocabulary
        schema = vocabulary.schema("antecedent", "consequent")
        for count in ("freq", "antecedent_freq", "consequent_freq"):
            schema.add(count, T.LongType())
        arguments = self._groups, vocabulary, _limits(options)
        rules = tasks.run(self._parcels, _list_rules, schema, *arguments)
        rules = with_measures(rules, vocabulary.reading.n_baskets)
        return rules if options.min_lift is None else rules.where(rules.lift >= options.min_lift)

    def count_confident(self, options: RuleOptions) -> int:
        """How many rules pass the confidence threshold. More than `max_results` is an error."""
        limits, cap = _limits(options), options.max_results

        def count(group_cap: int) -> list[int]:
            rows = tasks.run(self._parcels, _count_rules, "n long", self._groups, limits, group_cap)
            return [row.n for row in rows.collect()]

        n_rules = self._counts.get(limits, self._itemsets.n_certain_rules)
        if limits not in self._counts and n_rules <= cap:
            n_rules = int(count_up_to(cap, self._groups.number, self._cores, count))
        if n_rules > cap:
            raise _too_many_rules(options)
        self._counts[limits] = n_rules
        return n_rules

    def release(self) -> None:
        if "_parcels" in vars(self):
            runtime.release(self._parcels)

    @cached_property
    def _parcels(self) -> DataFrame:
        groups, grown = self._groups, self._itemsets.grown
        if groups.n_parts == 1:
            return tasks.send_to_all(grown, "families", groups.number)
        asked = tasks.send(self._itemsets.families, _ask_for_parents, groups.n_parts, groups)
        return runtime.cache(tasks.send(asked, _answer_with_entries, groups.number, groups))

    def _most_possible(self, options: RuleOptions) -> int:
        """A bound that often saves the pass that counts."""
        longest = self._itemsets.longest
        sizes = range(1, min(longest, _limits(options).max_consequent + 1))
        return len(self._itemsets) * sum(math.comb(longest, size) for size in sizes)


class _Question(NamedTuple):
    asker: int
    parents: Families


def _limits(options: RuleOptions) -> RuleLimits:
    max_consequent = min(options.max_consequent or LENGTH_BOUND, LENGTH_BOUND)
    return RuleLimits(options.confidence_floor, max_consequent)


def _too_many_rules(options: RuleOptions) -> TooManyResultsError:
    return TooManyResultsError(
        f"More than {options.max_results:,} rules have a confidence of at least "
        f"{options.confidence_floor:g}. Raise `min_confidence` or `min_support`, or set a lower "
        "`max_consequent` or `max_length`. If you do want that many, raise `max_results`."
    )


def _ask_for_parents(
    batches: tasks.Batches, groups: RuleGroups
) -> Iterator[tuple[int, Families | _Question]]:
    for block in tasks.blocks_in(batches):
        for part, families in _by_part(block, groups):
            yield part, families
            for holder, parents in _by_part(families.parents(), groups):
                if holder != part:
                    yield holder, _Question(part, parents)


def _by_part(families: Families, groups: RuleGroups) -> Iterator[tuple[int, Families]]:
    parts = groups.part_of_rank[families.suffixes]
    by_part = np.split(np.argsort(parts, kind="stable"), np.cumsum(np.bincount(parts))[:-1])
    for part, rows in enumerate(by_part):
        if len(rows):
            yield part, families.take(rows)


def _answer_with_entries(
    batches: tasks.Batches, groups: RuleGroups
) -> Iterator[tuple[int, Families | Entries]]:
    for part, cells in tasks.received(batches):
        own = Shelf()
        questions: dict[int, Shelf] = defaultdict(Shelf)
        for parcel in unpacked(cells):
            if isinstance(parcel, _Question):
                questions[parcel.asker].add(parcel.parents)
            else:
                own.add(parcel)
                yield from ((group, parcel) for group in groups.of_part(part))
        index = Index.of(own)
        for asker, parents in questions.items():
            entries = index.entries_for(parents, len(groups.part_of_rank))
            yield from ((group, entries) for group in groups.of_part(asker))


def _workloads(batches: tasks.Batches, groups: RuleGroups) -> Iterator[Workload]:
    for group, cells in tasks.received(batches):
        shelf = Shelf(cells)
        own = (block for block in shelf if isinstance(block, Families))
        yield Workload(own, groups.turn(group), Index.of(shelf), len(groups.part_of_rank))


def _count_rules(
    batches: tasks.Batches, groups: RuleGroups, limits: RuleLimits, cap: int
) -> tasks.Batches:
    total = 0
    for workload in _workloads(batches, groups):
        for count in count_rules(workload, limits):
            total += count
            if total > cap:
                break
    yield pa.RecordBatch.from_pydict({"n": [total]})


def _list_rules(
    batches: tasks.Batches, groups: RuleGroups, vocabulary: Vocabulary, limits: RuleLimits
) -> tasks.Batches:
    for workload in _workloads(batches, groups):
        for rules in list_rules(workload, limits, vocabulary.code_of_rank):
            counts = rules._asdict()
            sides = {side: counts.pop(side) for side in ("antecedent", "consequent")}
            yield pa.RecordBatch.from_pydict(vocabulary.decode(**sides) | counts)
