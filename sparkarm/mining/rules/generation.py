"""Rules, made on the executors with no join per subset."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkarm.engine.caches import Caches
from sparkarm.engine.interface import Batches, Frame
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
from sparkarm.mining.itemsets.groups import count_up_to, plan_rule_groups
from sparkarm.mining.prepare.advice import onehot_advice
from sparkarm.mining.rules.rule_rows import RuleRows, with_min_lift
from sparkarm.mining.rules.significance import SCORED, SignificanceFilter, Tests, count_discoveries
from sparkarm.mining.rules.workloads import Assignment, deliver, workloads_in
from sparkarm.options import MiningOptions

_MOST_RULES = 1 << 62


class RuleCounts(NamedTuple):
    confident: int
    kept: int  # of those, once the redundant ones are gone


class RuleSource:
    """Families in the hands of tasks, from which rules at any thresholds are one pass away."""

    def __init__(self, itemsets: FrequentItemsets, num_groups: int | None) -> None:
        self._itemsets = itemsets
        self._cores = itemsets.grown.engine.n_cores
        constraints, rows = itemsets.constraints, itemsets.vocabulary.stats.n_rows
        self._groups = plan_rule_groups(
            itemsets.by_suffix,
            itemsets.families_by_suffix,
            self._cores,
            num_groups,
            rows_to_count_in=0 if constraints.holds_all_subsets else rows,
        )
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
        limits, assignment = _limits(options), self._assignment(options)
        cap = min(options.max_results, _MOST_RULES)

        def attempt(group_cap: int) -> tuple[list[int], int]:
            schema = {"confident": LONG, "kept": LONG}
            rows = self._payloads.run(
                _count_rules, schema, assignment, limits, group_cap, cap
            ).rows()
            return [confident for confident, _ in rows], sum(kept for _, kept in rows)

        counts = self._counts.get((limits, options.across))
        if counts is None and self._itemsets.n_certain_rules <= cap:
            n_confident, n_kept = count_up_to(cap, self._groups.number, self._cores, attempt)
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
    def _payloads(self) -> Frame:
        if (longest := self._itemsets.longest) > LENGTH_BOUND:
            raise TooManyResultsError(
                f"An itemset has {longest:,} items, and rules are made of at most {LENGTH_BOUND}. "
                "Raise `min_support` or `min_count`, or set a `max_length`."
                f"{onehot_advice(self._itemsets.vocabulary)}"
            )
        return deliver(self._itemsets, self._groups, self.caches)

    def _assignment(self, options: MiningOptions) -> Assignment:
        constraints, taxonomy, categories = (
            self._itemsets.constraints,
            self._itemsets.taxonomy,
            None,
        )
        if taxonomy and options.across:
            categories = taxonomy.categories(constraints.vocabulary.items_by_rank, options.across)
        return Assignment(constraints, self._groups, categories)

    def _listed(self, options: MiningOptions, significance: SignificanceFilter | None) -> Frame:
        vocabulary = self._itemsets.vocabulary
        rows = RuleRows(vocabulary, vocabulary.segments, options.further_measures)
        schema = rows.schema(**SCORED) if significance else rows.schema()
        arguments = self._assignment(options), _limits(options), rows, significance
        rules = rows.measured(self._payloads.run(_list_rules, schema, *arguments))
        return with_min_lift(rules, options.min_lift)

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
