"""What `mine` returns."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from pyspark.sql import DataFrame

from sparkarm import runtime
from sparkarm.failures import explained
from sparkarm.mining.counting import take_stock
from sparkarm.mining.evaluation import evaluate
from sparkarm.mining.given import GivenRules, count_given
from sparkarm.mining.itemsets import FrequentItemsets
from sparkarm.mining.packing import pack_baskets
from sparkarm.mining.rules import RuleSource
from sparkarm.mining.source import require_batch_frame
from sparkarm.options import BasketOptions, MiningOptions, RuleOptions, reject_unknown, takes
from sparkarm.options.kinds import Edges


class Model:
    """The frequent itemsets and rules of a set of baskets.

    The itemsets are cached on the executors in a compact form. `itemsets` and `rules` are listed
    from that cache, so an action on them neither reads the source nor mines again.
    """

    def __init__(
        self,
        itemsets: FrequentItemsets,
        rules: RuleSource,
        options: MiningOptions,
        edges: Edges | None,
    ):
        self._itemsets = itemsets
        self._rules = rules
        self.options = options
        self.edges = edges  # where numeric attributes were cut, for `to_baskets` on new data

    @cached_property
    def itemsets(self) -> DataFrame:
        """One row for each frequent itemset: `items`, `freq` and `support`."""
        return self._itemsets.frame()

    @cached_property
    def rules(self) -> DataFrame:
        """One row for each rule: its two sides, three counts and its measures.

        Raises `TooManyResultsError` if more than `max_results` rules are confident enough.
        """
        with explained():
            if not self.options.simpson:
                return self._mined_rules
            # The tasks then notice if this is not the reading that was mined.
            reading = self._itemsets.vocabulary.reading
            stock = take_stock(self._itemsets.baskets)._replace(reading=reading)
            return evaluate(self._given(None), stock, self.options)

    @cached_property
    def segments(self) -> DataFrame:
        """One row for each segment: its key, `n_baskets`, `min_count` and `n_itemsets`."""
        return self._itemsets.segments()

    @property
    def n_baskets(self) -> int:
        """The number of baskets in all segments, empty ones included."""
        return self._itemsets.vocabulary.reading.n_baskets

    @property
    def n_segments(self) -> int:
        return self._itemsets.vocabulary.segments.number

    @property
    def min_count(self) -> int:
        """The count that the thresholds came to: with `by`, the least of any segment."""
        lowest = int(self._itemsets.vocabulary.segments.min_counts.min())
        return max(lowest, self.options.count_floor)

    @property
    def n_itemsets(self) -> int:
        """The number of frequent itemsets, which is known without listing them."""
        return len(self._itemsets)

    @cached_property
    def n_rules(self) -> int:
        """The number of rules. Without `min_lift` and `alpha` they are counted unlisted."""
        with explained():
            if self.options.min_lift is None and self.options.alpha is None:
                return self._rules.count(self.options).kept
            return self._mined_rules.count()

    @property
    def n_tests(self) -> dict[int, int] | None:
        """With `alpha`: for each length of a rule, the number that its p-value is multiplied by.

        With `by`, it is the greatest of any segment.
        """
        return self._rules.tests(self.options).most_by_length() if self.options.alpha else None

    @property
    def case_variants(self) -> list[list[str]]:
        """Up to five groups of items that shaping kept apart by their letter case alone."""
        return self._itemsets.case_variants

    @property
    def hint(self) -> str | None:
        """What to try when the itemsets can give no rule."""
        options = self.options
        if self.n_itemsets and self._itemsets.longest > 1:
            return None
        if self.n_itemsets and options.max_length == 1:
            return "A rule needs two items, but `max_length` is 1."
        if options.has_targets:
            nothing = "No items for the two sides of a rule stand together"
        elif self.n_itemsets or options.top_k:
            nothing = "No two items stand together"
        else:
            nothing = "No item stands"
        if options.kind == "generators":
            nothing += " as a generator"
        enough = f"at least {self.min_count:,} of the {self.n_baskets:,} baskets"
        if options.by:
            enough = f"enough baskets of any of the {self.n_segments:,} segments"
        return f"{nothing} in {enough}. Lower `min_support` or `min_count`."

    @takes(RuleOptions)
    def with_rules(self, **options: Any) -> "Model":
        """The same itemsets with other rule options, without mining again.

        An option that is not named keeps the value that it was given; `None` takes that back.
        """
        reject_unknown(options, RuleOptions.names(), " of `with_rules`, which does not mine again")
        return Model(self._itemsets, self._rules, replace(self.options, **options), self.edges)

    @takes(BasketOptions)
    def evaluate(
        self, baskets: DataFrame, *, rules: DataFrame | None = None, **options: Any
    ) -> DataFrame:
        """The rules with their counts and measures in other baskets, however rare they are there.

        `rules` takes some rows of `model.rules`, in place of all. With `by`, a model without
        segments gives a row for each rule in each segment. An option that is not named keeps the
        value that `mine` was given; `None` takes that back.
        """
        reject_unknown(options, BasketOptions.names(), " of `evaluate`")
        if options.keys() & {"by", "simpson"}:
            options = {"by": None, "simpson": None} | options
        checked = replace(self.options, **options)
        for frame in (baskets, rules) if rules is not None else (baskets,):
            require_batch_frame(frame, "evaluate")
        with explained():
            packed = pack_baskets(baskets, checked, self._itemsets.taxonomy)
            self._rules.caches.add(packed.frame)
            return evaluate(self._given(rules), take_stock(packed), checked)

    def unpersist(self) -> None:
        """Release the cache, which models from `with_rules` share. The frames stay usable."""
        self._rules.caches.release()
        runtime.release(self._itemsets.grown)
        runtime.release(self._itemsets.baskets.frame)

    @cached_property
    def _mined_rules(self) -> DataFrame:
        return self._rules.frame(self.options)

    def _given(self, rules: DataFrame | None) -> GivenRules:
        measures, vocabulary = self.options.further_measures, self._itemsets.vocabulary
        frame = self._mined_rules if rules is None else rules
        number = self.n_rules if rules is None else count_given(rules, vocabulary)
        return GivenRules(frame, number, vocabulary, measures, self.options.num_groups)

    def __repr__(self) -> str:
        return (
            f"Model(n_baskets={self.n_baskets}, min_count={self.min_count}, "
            f"n_itemsets={self.n_itemsets}, min_confidence={self.options.confidence_floor})"
        )
