"""What `mine` returns."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from pyspark.sql import DataFrame

from sparkarm import runtime
from sparkarm.failures import explained
from sparkarm.mining.itemsets import FrequentItemsets
from sparkarm.mining.rules import RuleSource
from sparkarm.options import MiningOptions, RuleOptions, reject_unknown, takes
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
        """One row for each rule: its two sides, three counts and five measures.

        Raises `TooManyResultsError` if more than `max_results` rules are confident enough.
        """
        with explained():
            return self._rules.frame(self.options)

    @property
    def n_baskets(self) -> int:
        """The number of baskets, empty ones included: the denominator of `support`."""
        return self._itemsets.vocabulary.reading.n_baskets

    @property
    def min_count(self) -> int:
        """The number of baskets that `min_support` and `min_count` came to."""
        return self._itemsets.vocabulary.min_count

    @property
    def n_itemsets(self) -> int:
        """The number of frequent itemsets, which is known without listing them."""
        return len(self._itemsets)

    @cached_property
    def n_rules(self) -> int:
        """The number of rules. Without `min_lift` they are counted without being listed."""
        with explained():
            if self.options.min_lift is None:
                return self._rules.count_confident(self.options)
            return self.rules.count()

    @property
    def case_variants(self) -> list[list[str]]:
        """Up to five groups of items that shaping kept apart by their letter case alone."""
        return self._itemsets.case_variants

    @property
    def hint(self) -> str | None:
        """What to try when the itemsets can give no rule."""
        if self.n_itemsets == 0:
            nothing = "No item stands"
        elif self.options.max_length == 1:
            return "A rule needs two items, but `max_length` is 1."
        elif self._itemsets.longest == 1:
            nothing = "No two items stand together"
        else:
            return None
        return (
            f"{nothing} in at least {self.min_count:,} of the {self.n_baskets:,} baskets. "
            "Lower `min_support` or `min_count`."
        )

    @takes(RuleOptions)
    def with_rules(self, **options: Any) -> "Model":
        """The same itemsets with other rule options, without mining again.

        An option that is not named keeps the value that it was given; `None` takes that back.
        """
        reject_unknown(options, RuleOptions.names(), " of `with_rules`, which does not mine again")
        return Model(self._itemsets, self._rules, replace(self.options, **options), self.edges)

    def unpersist(self) -> None:
        """Release the cache, which models from `with_rules` share. The frames stay usable."""
        self._rules.release()
        runtime.release(self._itemsets.grown)

    def __repr__(self) -> str:
        return (
            f"Model(n_baskets={self.n_baskets}, min_count={self.min_count}, "
            f"n_itemsets={self.n_itemsets}, min_confidence={self.options.confidence_floor})"
        )
