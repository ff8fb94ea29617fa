"""Rules, made on the executors with no join per subset."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkarm.engine.caches import Caches
from sparkarm.engine.interface import Batches, Frame
from sparkarm.engine.kept import HANDED_ROWS, Kept, handed_over, handed_over_if_few
from sparkarm.engine.stopping import stop_if_asked
from sparkarm.engine.types import LONG
from sparkarm.errors import TooManyResultsError
from sparkarm.kernels.itemsets.families import LENGTH_BOUND
from sparkarm.kernels.rules.generation import (
    RuleLimits,
    count_evident_rules,
    count_rules,
    list_rules,
)
from sparkarm.mining.itemsets.frequent import FrequentItemsets, fullest_segment
from sparkarm.mining.itemsets.groups import RuleGroups, count_up_to, plan_rule_groups
from sparkarm.mining.itemsets.sharding import Ranking, whole_baskets
from sparkarm.mining.prepare.advice import onehot_advice
from sparkarm.mining.rules.rule_rows import RuleRows, with_min_lift
from sparkarm.mining.rules.significance import SCORED, SignificanceFilter, Tests, count_discoveries
from sparkarm.mining.rules.workloads import Assignment, count_subsets, deliver, workloads_in
from sparkarm.options import MiningOptions

_MOST_RULES = 1 << 62
IN_PROCESS_ITEMSETS = 200_000


class RuleCounts(NamedTuple):
    confident: int
    kept: int  # of those, once the redundant ones are gone


class _Delivery(NamedTuple):
    payloads: Frame
    groups: RuleGroups


class RuleSource:
    """Families in the hands of tasks, from which rules at any thresholds are one pass away."""

    def __init__(self, itemsets: FrequentItemsets, num_groups: int | None) -> None:
        self._itemsets, self._num_groups = itemsets, num_groups
        self.caches = Caches()  # of all models that share these itemsets
        self._counts: dict[tuple[RuleLimits, str | None], RuleCounts] = {}

    def frame(self, options: MiningOptions) -> Frame:
        if self._most_possible(options) > options.max_results:
            self.count(options)
        rules = self._listed(options, self._significance(options))
        return self._itemsets.vocabulary.segments.named(
            rules.drop(*SCORED) if options.alpha else rules
        )

    def count(self, options: MiningOptions) -> RuleCounts:
        """Before `min_lift` and `alpha`. More than `max_results` confident rules is an error."""
        limits, cap = _limits(options), min(options.max_results, _MOST_RULES)
        payloads, groups = self._in_process or self._on_engine
        assignment = self._assignment(options, groups)

        def attempt(group_cap: int) -> tuple[list[int], int]:
            schema = {"confident": LONG, "kept": LONG}
            rows = payloads.run(_count_rules, schema, assignment, limits, group_cap, cap).rows()
            return [confident for confident, _ in rows], sum(kept for _, kept in rows)

        counts = self._counts.get((limits, options.across))
        if counts is None and self._itemsets.n_certain_rules <= cap:
            n_confident, n_kept = count_up_to(cap, groups.number, payloads.engine.n_cores, attempt)
            counts = RuleCounts(int(n_confident), n_kept)
        if counts is None or counts.confident > cap:
            raise self._too_many_rules(options)
        self._counts[limits, options.across] = counts
        return counts

    def tests(self, options: MiningOptions) -> Tests:
        return Tests.of(
            self._itemsets.constraints, options, min(self._itemsets.longest, LENGTH_BOUND)
        )

    def _most_possible(self, options: MiningOptions) -> int:
        """A bound that often saves the pass that counts."""
        longest = self._itemsets.longest
        sizes = range(1, min(longest, _limits(options).max_consequent + 1))
        return len(self._itemsets) * sum(math.comb(longest, size) for size in sizes)

    @cached_property
    def _subsets(self) -> Kept | None:
        holds_them = self._itemsets.constraints.holds_all_subsets
        return None if holds_them else count_subsets(self._itemsets)

    @cached_property
    def _baskets(self) -> Frame | None:
        """Their blocks, if the tasks count in them."""
        if self._itemsets.constraints.holds_all_subsets or self._subsets:
            return None
        assert self._itemsets.baskets
        return self._itemsets.baskets.blocks

    @cached_property
    def _on_engine(self) -> _Delivery:
        return self._delivery(self._itemsets.grown.blocks)

    @cached_property
    def _in_process(self) -> _Delivery | None:
        """Instead of on Spark, where that is sooner done."""
        grown = self._itemsets.grown
        is_worth_it = grown.engine.is_lazy and not self._num_groups
        if not (is_worth_it and grown.in_process and len(self._itemsets) <= IN_PROCESS_ITEMSETS):
            return None
        if self._baskets and self._baskets.engine.is_lazy:
            return None
        return self._delivery(grown.in_process)

    def _delivery(self, families: Frame) -> _Delivery:
        itemsets, engine = self._itemsets, families.engine
        if itemsets.longest > LENGTH_BOUND:
            raise TooManyResultsError(
                f"An itemset has {itemsets.longest:,} items, and rules are made of at most "
                f"{LENGTH_BOUND}. Raise `min_support` or `min_count`, or set a `max_length`."
                f"{onehot_advice(itemsets.vocabulary)}"
            )
        groups = plan_rule_groups(
            itemsets.by_suffix,
            itemsets.families_by_suffix,
            engine.n_cores,
            self._num_groups,
            rows_to_count_in=itemsets.vocabulary.stats.n_rows if self._baskets else 0,
        )
        beside = None
        if self._subsets:
            beside = self._subsets.blocks if engine.is_lazy else self._subsets.in_process
        elif self._baskets:
            ranking = Ranking.of(itemsets.vocabulary)
            beside = whole_baskets(handed_over(self._baskets, engine), ranking, groups.number)
        return _Delivery(deliver(families, beside, groups, self.caches), groups)

    def _assignment(self, options: MiningOptions, groups: RuleGroups) -> Assignment:
        constraints, taxonomy = self._itemsets.constraints, self._itemsets.taxonomy
        categories = None
        if taxonomy and options.across:
            categories = taxonomy.categories(constraints.vocabulary.items_by_rank, options.across)
        return Assignment(constraints, groups, categories, bool(self._baskets))

    def _listed(self, options: MiningOptions, significance: SignificanceFilter | None) -> Frame:
        vocabulary, limits = self._itemsets.vocabulary, _limits(options)
        rows = RuleRows(vocabulary, vocabulary.segments, options.further_measures)
        schema = rows.schema(**SCORED) if significance else rows.schema()

        def listed(delivery: _Delivery) -> Frame:
            assignment = self._assignment(options, delivery.groups)
            return delivery.payloads.run(
                _list_rules, schema, assignment, limits, rows, significance
            )

        counts, few = self._counts.get((limits, options.across)), None
        if self._in_process and not (counts and counts.kept > HANDED_ROWS):
            few = handed_over_if_few(listed(self._in_process), schema, self._itemsets.grown.engine)
        return with_min_lift(rows.measured(few or listed(self._on_engine)), options.min_lift)

    def _significance(self, options: MiningOptions) -> SignificanceFilter | None:
        if options.alpha is None:
            return None
        tests, alpha = self.tests(options), options.alpha
        if options.correction != "bh":
            return SignificanceFilter.of(tests, alpha, 1)
        most = max(1, min(self._most_possible(options), options.max_results, _MOST_RULES))
        scored = self._listed(options, SignificanceFilter.of(tests, alpha, most))
        return SignificanceFilter.of(
            tests, alpha, count_discoveries(scored, alpha, len(tests.row_of_segment))
        )

    def _too_many_rules(self, options: MiningOptions) -> TooManyResultsError:
        where = fullest_segment(self._itemsets.vocabulary, self._itemsets.by_suffix)
        return TooManyResultsError(
            f"More than {options.max_results:,} rules have a confidence of at least "
            f"{options.confidence_floor:g}.{where} Raise `min_confidence` or `min_support`, or set "
            "a lower `max_consequent` or `max_length`. If you do want that many, raise "
            f"`max_results`.{onehot_advice(self._itemsets.vocabulary)}"
        )


def _limits(options: MiningOptions) -> RuleLimits:
    max_consequent = min(options.max_consequent or LENGTH_BOUND, LENGTH_BOUND)
    return RuleLimits(options.confidence_floor, max_consequent, bool(options.non_redundant))


def _count_rules(
    batches: Batches, assignment: Assignment, limits: RuleLimits, cap: int, max_results: int
) -> Batches:
    """Stops beyond `cap` rules of its own, or once all tasks together must pass `max_results`."""
    constraints, n_confident, n_kept = assignment.constraints, 0, 0
    for workload in workloads_in(batches, assignment):
        n_evident = 0
        for itemsets in workload.batches:
            if not constraints.has_targets:
                n_evident += count_evident_rules(itemsets, constraints.vocabulary.counts, limits)
            if n_evident > max_results:
                n_confident = max_results + 1
            counts = count_rules(workload._replace(batches=[itemsets]), limits)
            while n_confident <= cap and (count := next(counts, None)):
                stop_if_asked()
                n_confident, n_kept = n_confident + count[0], n_kept + count[1]
            if n_confident > cap:
                break
    yield pa.RecordBatch.from_pydict({"confident": [n_confident], "kept": [n_kept]})


def _list_rules(
    batches: Batches,
    assignment: Assignment,
    limits: RuleLimits,
    rows: RuleRows,
    significance: SignificanceFilter | None,
) -> Batches:
    for workload in workloads_in(batches, assignment):
        for rules in list_rules(workload, limits, rows.vocabulary.code_of_rank):
            segments = rows.vocabulary.segments_of(rules.consequent)
            if significance is None:
                yield rows.batch(rules, segments)
                continue
            lengths = rules.antecedent.lengths + rules.consequent.lengths
            passes, scores = significance.passing(
                rows.log_p_values(rules, segments), segments, lengths
            )
            kept, segments = rules.take(np.flatnonzero(passes)), segments[passes]
            yield rows.batch(kept, segments, segment=segments, score=scores[passes])
