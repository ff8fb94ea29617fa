"""What can be done with itemsets and rules, whether they were mined or loaded."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, Unpack, cast

from sparkarm.engine.caches import Caches
from sparkarm.engine.changes import unchanged
from sparkarm.engine.choice import for_user, frame_of, moved
from sparkarm.engine.interface import Frame
from sparkarm.errors import InputError
from sparkarm.failures import explained
from sparkarm.frames import AnyFrame, ResultFrame
from sparkarm.mining.apply.encoded_rules import GivenRules, count_given
from sparkarm.mining.apply.evaluation import evaluate
from sparkarm.mining.apply.recommendation import Recommender
from sparkarm.mining.prepare.counting import count_items
from sparkarm.mining.prepare.packing import pack_baskets
from sparkarm.mining.prepare.taxonomy import Taxonomy
from sparkarm.mining.prepare.vocabulary import Vocabulary
from sparkarm.models import excerpts, mlxtend
from sparkarm.options import (
    FOR_SAVING,
    BasketOptions,
    MiningOptions,
    OutputOptions,
    PandasOptions,
    RecommendOptions,
    RuleOptions,
    keywords,
    reject_unknown,
    takes,
)
from sparkarm.read.origin import Origin
from sparkarm.store import saving
from sparkarm.store.manifest import Counts, Manifest

if TYPE_CHECKING:
    import pandas as pd

_ITEMSETS_WORTH_PRUNING = 100_000


class Model(ABC, Generic[ResultFrame]):
    """The frequent itemsets and rules of a set of baskets, from `mine` or `load`."""

    def __init__(self, options: MiningOptions, origin: Origin, caches: Caches) -> None:
        self.options = options
        self._origin = origin
        self.edges = origin.edges  # where numeric attributes were cut, for `to_baskets` on new data
        self._caches = caches
        self._recommenders: dict[str, Recommender] = {}

    @property
    def itemsets(self) -> ResultFrame:
        """One row for each frequent itemset: `items`, `freq` and `support`."""
        return cast(ResultFrame, for_user(self.itemset_frame))

    @property
    def rules(self) -> ResultFrame:
        """One row for each rule: its two sides, three counts and its measures.

        Raises `TooManyResultsError` if more than `max_results` rules are confident enough.
        """
        return cast(ResultFrame, for_user(self.rule_frame))

    @property
    def segments(self) -> ResultFrame:
        """One row for each segment: its key, `n_baskets`, `min_count` and `n_itemsets`."""
        return cast(ResultFrame, for_user(self.segment_frame))

    @property
    @abstractmethod
    def n_baskets(self) -> int:
        """The number of baskets in all segments, empty ones included."""

    @property
    @abstractmethod
    def min_count(self) -> int:
        """The count that the thresholds came to: with `by`, the least of any segment."""

    @property
    @abstractmethod
    def n_itemsets(self) -> int:
        """The number of frequent itemsets, which is known without listing them."""

    @property
    @abstractmethod
    def n_rules(self) -> int:
        """The number of rules. Without `min_lift` and `alpha` they are counted unlisted."""

    @property
    @abstractmethod
    def n_tests(self) -> dict[int, int] | None:
        """With `alpha`: for each length of a rule, the number that its p-value is multiplied by.

        With `by`, it is the greatest of any segment.
        """

    @property
    @abstractmethod
    def top_items(self) -> list[tuple[str, int]]:
        """The names and counts of the commonest frequent items, up to 100."""

    @property
    @abstractmethod
    def hint(self) -> str | None:
        """What to try when the itemsets can give no rule."""

    @property
    def n_segments(self) -> int:
        with explained():
            return self._vocabulary.segments.number

    @property
    def sources(self) -> Sequence[Frame | None]:
        """The frames that the model was made from, whose files no output may overlap."""
        return [self.itemset_frame, self.rule_frame]

    @property
    def case_variants(self) -> list[list[str]]:
        """Up to five groups of items that shaping kept apart by their letter case alone."""
        return []

    @takes(RuleOptions)
    def with_rules(self, **options: Unpack[keywords.Rules]) -> "Model[ResultFrame]":
        """The same itemsets with other rule options, without mining again.

        An option that is not named keeps the value that it was given; `None` takes that back.
        """
        reject_unknown(options, RuleOptions.names(), " of `with_rules`, which does not mine again")
        with explained():
            return self._with_options(self.options.changed(options))

    @takes(BasketOptions)
    def evaluate(
        self,
        baskets: Any,
        *,
        rules: AnyFrame | None = None,
        **options: Unpack[keywords.Evaluating],
    ) -> Any:
        """The rules with their counts and measures in other baskets, however rare they are there.

        The baskets are as for `mine`, and decide the engine and the kind of the result.
        `rules` takes some rows of `model.rules`, in place of all. With `by`, a model without
        segments gives a row for each rule in each segment. An option that is not named keeps the
        value that `mine` was given; `None` takes that back.
        """
        reject_unknown(options, BasketOptions.names(), " of `evaluate`")
        if options.keys() & {"by", "simpson"}:
            options = {"by": None, "simpson": None} | options
        checked = self.options.changed(options)
        frame = frame_of(baskets, "evaluate", column=checked.items_column)
        chosen = _some(rules, "evaluate")
        with explained(), Caches() as caches:
            with unchanged(frame):
                packed = pack_baskets(frame, checked, self._taxonomy).cached(caches)
                item_counts = count_items(packed, fetches_small=not checked.num_groups)
                given = self._given(chosen)
                given = given._replace(frame=moved(given.frame, frame.engine))
                counted, needs_baskets = evaluate(given, item_counts, checked)
                evaluated = for_user(counted)
            if frame.engine.is_lazy and needs_baskets:
                caches.keep(packed.frame)
                self._caches.keep_for(packed.frame, evaluated)
        return evaluated

    @takes(RecommendOptions)
    def recommend(
        self,
        baskets: Any,
        *,
        rules: AnyFrame | None = None,
        **options: Unpack[keywords.Recommending],
    ) -> Any:
        """The baskets, which may be a stream, with the array `recommendations`.

        It has the best `k` items that rules suggest and a basket lacks: each `item` with its
        `score` and the `antecedent` behind it. Ties go by item. `rules` takes some rows of
        `model.rules`.
        """
        checked = RecommendOptions.parse(options)
        column = checked.items_column or self.options.items_column or "items"
        frame = frame_of(baskets, "recommend", allows_stream=True, column=column)
        with explained(), unchanged(frame):
            recommender = self.recommender(checked.metric, _some(rules, "recommend"))
            return for_user(recommender.add_recommendations(frame, column, checked.k))

    @explained()
    def recommender(self, metric: str, rules: Frame | None = None) -> Recommender:
        """The index behind `recommend`. That of all rules is built once for each metric."""
        if rules is not None:
            return Recommender.of(self._given(rules), metric, self._taxonomy)
        if metric not in self._recommenders:
            self._recommenders[metric] = Recommender.of(
                self._deciding(metric), metric, self._taxonomy
            )
        return self._recommenders[metric]

    @takes(OutputOptions, FOR_SAVING)
    def save(self, path: str | os.PathLike[str], **options: Unpack[keywords.Saving]) -> None:
        """Write the itemsets, the rules and a manifest, as `sparkarm mine --output` does."""
        saving.save(self.contents, path, options)

    @explained()
    def contents(self) -> saving.Contents:
        """The frames and the manifest that `save` writes."""
        frames = {"itemsets": self.itemset_frame, "rules": self.rule_frame}
        if taxonomy := self._kept_taxonomy:
            frames["taxonomy"] = self.itemset_frame.engine.frame(taxonomy.as_table())
        return saving.Contents(frames, self._manifest(), self.sources)

    @takes(PandasOptions)
    def itemsets_to_pandas(
        self, itemsets: AnyFrame | None = None, **options: Unpack[keywords.ToPandas]
    ) -> "pd.DataFrame":
        """The itemsets, or some rows of them, as mlxtend has them: `support` and `itemsets`."""
        max_rows = PandasOptions.parse(options).max_rows
        with explained():
            return mlxtend.itemsets(
                _some(itemsets, "itemsets_to_pandas") or self.itemset_frame, max_rows
            )

    @takes(PandasOptions)
    def rules_to_pandas(
        self, rules: AnyFrame | None = None, **options: Unpack[keywords.ToPandas]
    ) -> "pd.DataFrame":
        """The rules, or some rows of them, as mlxtend has them: with frozensets as their sides."""
        max_rows = PandasOptions.parse(options).max_rows
        with explained():
            return mlxtend.rules(_some(rules, "rules_to_pandas") or self.rule_frame, max_rows)

    def unpersist(self) -> None:
        """Release the cache, which models from `with_rules` share.

        The frames stay usable, unless they are listed from files in the `work_dir`.
        """
        self._caches.release()
        self._recommenders.clear()

    @property
    @abstractmethod
    def itemset_frame(self) -> Frame:
        """`itemsets`, for the pipeline."""

    @property
    @abstractmethod
    def rule_frame(self) -> Frame: ...

    @property
    @abstractmethod
    def segment_frame(self) -> Frame: ...

    @property
    @abstractmethod
    def _vocabulary(self) -> Vocabulary: ...

    @property
    @abstractmethod
    def _kept_taxonomy(self) -> Taxonomy | None: ...

    @abstractmethod
    def _with_options(self, options: MiningOptions) -> "Model": ...

    @property
    def _plain_rules(self) -> Frame:
        """The rules, without what `simpson` adds if that costs time."""
        return self.rule_frame

    @property
    def _taxonomy(self) -> Taxonomy | None:
        if self.options.taxonomy is not None and self._kept_taxonomy is None:
            raise InputError("This result was written without its `taxonomy`. Mine it again.")
        return self._kept_taxonomy

    def _given(self, rules: Frame | None) -> GivenRules:
        measures, vocabulary = self.options.further_measures, self._vocabulary
        frame = self._plain_rules if rules is None else rules
        number = self.n_rules if rules is None else count_given(rules, vocabulary)
        return GivenRules(frame, number, vocabulary, measures, self.options.num_groups)

    def _deciding(self, metric: str) -> GivenRules:
        """Of many rules, only those that can be the most confident one for an item."""
        model, options = self, self.options
        is_large = self.n_itemsets > _ITEMSETS_WORTH_PRUNING
        if metric == "confidence" and is_large and options.lists_all_simpler_rules:
            model = self._with_options(replace(options, max_consequent=1, non_redundant=True))
        return model._given(None)

    def _manifest(self) -> Manifest:
        counts = Counts(self.n_baskets, self.min_count, self.n_itemsets, self.n_rules)
        manifest = Manifest.of(self.options, counts)
        return manifest._replace(
            options={
                **manifest.options,
                **({"fold_case": True} if self._origin.folds_case else {}),
            },
            edges=self.edges,
            n_tests=self.n_tests,
            top_items=self.top_items,
            has_taxonomy=self._kept_taxonomy is not None,
        )

    def _repr_html_(self) -> str:
        counts = {"baskets": self.n_baskets, "itemsets": self.n_itemsets}
        return excerpts.as_html(self, counts)

    def __repr__(self) -> str:
        return (
            f"Model(n_baskets={self.n_baskets}, min_count={self.min_count}, "
            f"n_itemsets={self.n_itemsets}, min_confidence={self.options.confidence_floor})"
        )


def _some(rows: Any, function: str) -> Frame | None:
    """The rows of a result that a user has chosen, if any."""
    return None if rows is None else frame_of(rows, function)
