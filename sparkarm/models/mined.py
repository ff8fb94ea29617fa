"""What `mine` returns."""

from collections.abc import Sequence
from functools import cached_property

from sparkarm.engine.interface import Frame
from sparkarm.failures import explained
from sparkarm.mining.apply.evaluation import evaluate
from sparkarm.mining.itemsets.frequent import FrequentItemsets
from sparkarm.mining.prepare.counting import count_items
from sparkarm.mining.prepare.taxonomy import Taxonomy
from sparkarm.mining.prepare.vocabulary import Vocabulary
from sparkarm.mining.rules.generation import RuleSource
from sparkarm.models.model import Model
from sparkarm.options import MiningOptions
from sparkarm.read.origin import Origin


class MinedModel(Model):
    """The itemsets are kept in a compact form. `itemsets` and `rules` are listed
    from that, so an action on them neither reads the source nor mines again."""

    def __init__(
        self,
        itemsets: FrequentItemsets,
        options: MiningOptions,
        origin: Origin,
        rules: RuleSource | None = None,
        sources: Sequence[Frame | None] = (),
    ):
        self._itemsets, self._sources = itemsets, sources
        self._rules = rules or RuleSource(itemsets, options.num_groups)
        super().__init__(options, origin, self._rules.caches)

    @cached_property
    def itemset_frame(self) -> Frame:
        return self._itemsets.frame()

    @cached_property
    def rule_frame(self) -> Frame:
        with explained():
            if not (self.options.simpson and self._itemsets.baskets):
                return self._plain_rules
            # The tasks then notice if this is not the reading that was mined.
            item_counts = count_items(self._itemsets.baskets)._replace(stats=self._vocabulary.stats)
            return self._counted_once(evaluate(self._given(None), item_counts, self.options).rules)

    @cached_property
    def segment_frame(self) -> Frame:
        with explained():
            return self._itemsets.segments()

    @property
    def n_baskets(self) -> int:
        return self._vocabulary.stats.n_baskets

    @property
    def min_count(self) -> int:
        return max(int(self._vocabulary.segments.min_counts.min()), self.options.count_floor)

    @property
    def n_itemsets(self) -> int:
        return len(self._itemsets)

    @cached_property
    def n_rules(self) -> int:
        with explained():
            if self.options.min_lift is None and self.options.alpha is None:
                return self._rules.count(self.options).kept
            return self._plain_rules.count()

    @property
    def n_tests(self) -> dict[int, int] | None:
        with explained():
            return self._rules.tests(self.options).most_by_length() if self.options.alpha else None

    @property
    def top_items(self) -> list[tuple[str, int]]:
        return self._vocabulary.commonest()

    @property
    def case_variants(self) -> list[list[str]]:
        return self._itemsets.case_variants

    @property
    def hint(self) -> str | None:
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

    @property
    def sources(self) -> Sequence[Frame | None]:
        return self._sources

    def unpersist(self) -> None:
        super().unpersist()
        self._itemsets.grown.release()
        if self._itemsets.baskets:
            self._itemsets.baskets.frame.release()

    @property
    def _vocabulary(self) -> Vocabulary:
        return self._itemsets.vocabulary

    @property
    def _kept_taxonomy(self) -> Taxonomy | None:
        return self._itemsets.taxonomy

    @cached_property
    def _plain_rules(self) -> Frame:
        rules = self._rules.frame(self.options)
        return rules if self._itemsets.constraints.holds_all_subsets else self._counted_once(rules)

    def _counted_once(self, rules: Frame) -> Frame:
        """Rules that are counted in the baskets cost far more to make than to keep in-process."""
        return rules if rules.engine.is_lazy else self._caches.add(rules)

    def _with_options(self, options: MiningOptions) -> Model:
        return MinedModel(self._itemsets, options, self._origin, self._rules, self._sources)
