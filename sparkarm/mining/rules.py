"""Rules, made on the executors with no join per subset.

The *parent* of an itemset is the itemset less its suffix. Take all itemsets of one suffix: a subset
of one of them is again one of them, or the parent of one. So a group that knows the counts of its
itemsets and of their parents can make all their rules alone. Two shuffles get it the parents:

1. Each family goes to the group that holds its parents, which looks their counts up.
2. The family returns to its own group with those counts.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import types as T

from sparkarm import runtime
from sparkarm.errors import TooManyResultsError
from sparkarm.kernels.families import LENGTH_BOUND, Families, merged
from sparkarm.kernels.index import ItemsetIndex
from sparkarm.kernels.ragged import Ints, Longs
from sparkarm.kernels.rules import RuleLimits, count_rules, list_rules
from sparkarm.kernels.shards import members_by_group
from sparkarm.measures import with_measures
from sparkarm.mining import tasks
from sparkarm.mining.groups import Groups, plan_rule_groups
from sparkarm.mining.itemsets import FrequentItemsets
from sparkarm.mining.vocabulary import Vocabulary
from sparkarm.options import RuleOptions


class RuleSource:
    """Itemsets with their parents' counts, from which rules at any thresholds are one pass away."""

    def __init__(self, itemsets: FrequentItemsets, num_groups: int | None) -> None:
        self._itemsets = itemsets
        cores = runtime.count_cores(itemsets.grown.sparkSession)
        self._groups = plan_rule_groups(itemsets.by_suffix, cores, num_groups)
        self._counts: dict[RuleLimits, int] = {}

    def frame(self, options: RuleOptions) -> DataFrame:
        if self._most_possible(options) > options.max_results:
            self.count_confident(options)
        vocabulary = self._itemsets.vocabulary
        schema = vocabulary.schema("antecedent", "consequent")
        for count in ("freq", "antecedent_freq", "consequent_freq"):
            schema.add(count, T.LongType())
        rules = tasks.run(self._with_parents, _list_rules, schema, vocabulary, _limits(options))
        rules = with_measures(rules, vocabulary.reading.n_baskets)
        return rules if options.min_lift is None else rules.where(rules.lift >= options.min_lift)

    def count_confident(self, options: RuleOptions) -> int:
        """How many rules pass the confidence threshold. More than `max_results` is an error."""
        limits, cap = _limits(options), options.max_results
        if self._itemsets.n_certain_rules > cap:
            raise _too_many_rules(options)
        if limits not in self._counts:
            self._counts[limits] = self._count(limits, options)
        if self._counts[limits] > cap:
            raise _too_many_rules(options)
        return self._counts[limits]

    def release(self) -> None:
        if "_with_parents" in vars(self):
            runtime.release(self._with_parents)

    @cached_property
    def _with_parents(self) -> DataFrame:
        groups = self._groups
        asked = tasks.send(self._itemsets.families, _ask_for_parents, groups.number, groups)
        return runtime.cache(tasks.send(asked, _answer_with_parents, groups.number, groups))

    def _count(self, limits: RuleLimits, options: RuleOptions) -> int:
        n_ranks = len(self._itemsets.vocabulary)
        for group_cap in self._groups.caps_to_try(options.max_results):
            rows = tasks.run(self._with_parents, _count_rules, "n long", n_ranks, limits, group_cap)
            counts = [row.n for row in rows.collect()]
            if sum(counts) > options.max_results:
                raise _too_many_rules(options)
            if max(counts) <= group_cap:
                break
        return sum(counts)

    def _most_possible(self, options: RuleOptions) -> int:
        """A bound that often saves the pass that counts."""
        longest = self._itemsets.longest
        sizes = range(1, min(longest, _limits(options).max_consequent + 1))
        return len(self._itemsets) * sum(math.comb(longest, size) for size in sizes)


class _Parcel(NamedTuple):
    families: Families
    is_question: bool  # or else they are the recipient's own, from which it answers


class _Answer(NamedTuple):
    families: Families
    parent_counts: Longs


def _limits(options: RuleOptions) -> RuleLimits:
    max_consequent = min(options.max_consequent or LENGTH_BOUND, LENGTH_BOUND)
    return RuleLimits(options.confidence_floor, max_consequent)


def _too_many_rules(options: RuleOptions) -> TooManyResultsError:
    return TooManyResultsError(
        f"More than {options.max_results:,} rules have a confidence of at least "
        f"{options.confidence_floor:g}. Raise `min_confidence` or `min_support`, or set a lower "
        "`max_consequent` or `max_length`. If you do want that many, raise `max_results`."
    )


def _ask_for_parents(batches: tasks.Batches, groups: Groups) -> Iterator[tuple[int, _Parcel]]:
    for block in tasks.blocks_in(batches):
        for ranks, is_question in (block.suffixes, False), (block.parent_suffixes, True):
            for group, families in _by_group(block, ranks, groups):
                yield group, _Parcel(families, is_question)


def _answer_with_parents(batches: tasks.Batches, groups: Groups) -> Iterator[tuple[int, _Answer]]:
    for _, parcels in tasks.received(batches):
        own = [families for families, is_question in parcels if not is_question]
        index = ItemsetIndex(own, len(groups.of_rank))
        # Merged, or with many groups the answers would dwindle to a parcel for each itemset.
        for asked in merged(families for families, is_question in parcels if is_question):
            for group, families in _by_group(asked, asked.suffixes, groups):
                yield group, _Answer(families, index.look_up(families.parents()))


def _by_group(families: Families, ranks: Ints, groups: Groups) -> Iterator[tuple[int, Families]]:
    for group, rows in enumerate(members_by_group(groups.of_rank[ranks], groups.number)):
        if len(rows):
            yield group, families.take(rows)


def _indexes(batches: tasks.Batches, n_ranks: int) -> Iterator[ItemsetIndex]:
    for _, answers in tasks.received(batches):
        if answers:
            index = ItemsetIndex([answer.families for answer in answers], n_ranks)
            for families, parent_counts in answers:
                index.add_parents(families, parent_counts)
            yield index


def _count_rules(
    batches: tasks.Batches, n_ranks: int, limits: RuleLimits, cap: int
) -> tasks.Batches:
    total = 0
    for index in _indexes(batches, n_ranks):
        for count in count_rules(index, limits):
            total += count
            if total > cap:
                break
    yield pa.RecordBatch.from_pydict({"n": [total]})


def _list_rules(
    batches: tasks.Batches, vocabulary: Vocabulary, limits: RuleLimits
) -> tasks.Batches:
    for index in _indexes(batches, len(vocabulary)):
        for rules in list_rules(index, limits, vocabulary.code_of_rank):
            counts = rules._asdict()
            sides = {side: counts.pop(side) for side in ("antecedent", "consequent")}
            yield pa.RecordBatch.from_pydict(vocabulary.decode(**sides) | counts)
