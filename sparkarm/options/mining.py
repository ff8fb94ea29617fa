"""The options of `mine` and `mine_sequences`."""

from dataclasses import dataclass
from typing import Any

from sparkarm.errors import OptionError
from sparkarm.options.declaration import Options, option
from sparkarm.options.kinds import (
    COUNT,
    ITEMS,
    LARGE_COUNT,
    NAMES,
    PATH,
    PATTERNS,
    PROBABILITY,
    RATIO,
    SHARE,
    SOME_ITEMS,
    SUPPORT,
    SWITCH,
    TABLE,
    TEXT,
    one_of,
    some_of,
)
from sparkarm.options.reading import ItemsColumn

DEFAULT_CONFIDENCE = 0.5
DEFAULT_SEGMENT_COUNT = 5

ALGORITHMS = ("fpgrowth", "eclat", "apriori")
MEASURES = ("support", "confidence", "lift", "leverage", "conviction")
FURTHER_MEASURES = (
    *("jaccard", "cosine", "kulczynski", "imbalance", "certainty", "odds_ratio", "phi"),
    *("chi_squared", "zhang", "p_value", "log_p_value"),
)
TARGETS = ("antecedent", "antecedent_like", "consequent", "consequent_like")

_NEEDS = {
    "correction": "alpha",
    "n_tests": "alpha",
    "taxonomy": "levels",
    "levels": "taxonomy",
    "taxonomy_key": "taxonomy",
    "across": "taxonomy",
}


@dataclass(frozen=True, kw_only=True)
class RuleThresholds(Options):
    min_confidence: float | None = option(
        SHARE,
        f"Keep rules at least this confident. Default: {DEFAULT_CONFIDENCE}, "
        "or no floor when a minimum lift is given.",
    )
    min_lift: float | None = option(RATIO, "Keep rules with at least this lift.")

    @property
    def confidence_floor(self) -> float:
        """The minimum confidence in force."""
        if self.min_confidence is not None:
            return self.min_confidence
        return DEFAULT_CONFIDENCE if self.min_lift is None else 0.0


@dataclass(frozen=True, kw_only=True)
class _Cap(Options):
    max_results: int = option(
        COUNT, "Stop with an error beyond this many rows of a result.", default=100_000_000
    )


@dataclass(frozen=True, kw_only=True)
class RuleOptions(_Cap, RuleThresholds):
    max_consequent: int | None = option(COUNT, "The most items in a consequent. Default: any.")
    measures: tuple[str, ...] | None = option(
        some_of(*MEASURES, *FURTHER_MEASURES), f"More columns: {', '.join(FURTHER_MEASURES)}."
    )
    non_redundant: bool | None = option(
        SWITCH, "Drop a rule when a part of its antecedent is at least as confident."
    )
    alpha: float | None = option(
        PROBABILITY, "Keep rules that pass Fisher's exact test at this level, such as 0.05."
    )
    correction: str | None = option(
        one_of("bonferroni", "bh", "none"),
        "How to allow for the many tests: bonferroni (the default), bh or none.",
    )
    n_tests: int | None = option(
        LARGE_COUNT, "The number of tests. Default: by all rules that the frequent items allow."
    )
    across: str | None = option(
        TEXT, "A level of the taxonomy. Drop the rules that stay inside one of its categories."
    )

    @property
    def further_measures(self) -> list[str]:
        return [name for name in self.measures or () if name in FURTHER_MEASURES]


@dataclass(frozen=True, kw_only=True)
class _Weighted(ItemsColumn):
    weight: str | None = option(TEXT, "A column that says how many times a row counts.")


@dataclass(frozen=True, kw_only=True)
class BasketOptions(_Weighted):
    """What the columns of the baskets are for."""

    by: tuple[str, ...] | None = option(
        NAMES, "The column, or columns, of segments that are each taken on their own."
    )
    simpson: tuple[str, ...] | None = option(
        NAMES, "The column, or columns, of segments. Flag the rules that reverse within them."
    )


@dataclass(frozen=True, kw_only=True)
class Thresholds(Options):
    """What is frequent, among baskets and among sequences."""

    min_support: float | None = option(
        SUPPORT, "Keep what stands in at least this share of the baskets or sequences."
    )
    min_count: int | None = option(
        COUNT,
        "Keep what stands in at least this many baskets or sequences. "
        f"Default in segments: {DEFAULT_SEGMENT_COUNT}.",
    )
    max_length: int | None = option(
        COUNT, "The most items in an itemset, pattern or rule. Default: any."
    )
    min_baskets: int | None = option(COUNT, "Fail on fewer baskets or sequences than this.")
    num_groups: int | None = option(
        COUNT, "How many groups of items, and so tasks, to mine. Default: by data and cores."
    )
    work_dir: str | None = option(
        PATH, "A folder for packed baskets and large results, where Spark may cache nothing."
    )

    @property
    def count_floor(self) -> int:
        """The minimum count in force."""
        return self.min_count or 1


@dataclass(frozen=True, kw_only=True)
class SequenceOptions(_Weighted, _Cap, RuleThresholds, Thresholds):
    max_gap: int | None = option(
        COUNT, "How many steps on the next step of a pattern may be: 1 is at once. Default: any."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_support is None and self.min_count is None:
            raise OptionError(
                "Give `min_support`, a share of the sequences such as 0.01, or `min_count`, a "
                "number of sequences."
            )


@dataclass(frozen=True, kw_only=True)
class _ItemsetOptions(Thresholds):
    algorithm: str | None = option(
        one_of(*ALGORITHMS),
        "fpgrowth (the default), eclat, or apriori, which shuffles no baskets. Results are equal.",
    )
    top_k: int | None = option(
        COUNT, "Keep this many of the commonest itemsets of two or more items, and ties."
    )
    kind: str | None = option(
        one_of("all", "closed", "maximal", "generators"),
        "Which frequent itemsets to keep: all (the default), closed, maximal or generators.",
    )
    antecedent: tuple[Any, ...] | None = option(SOME_ITEMS, "The items allowed in an antecedent.")
    consequent: tuple[Any, ...] | None = option(SOME_ITEMS, "The items allowed in a consequent.")
    antecedent_like: tuple[str, ...] | None = option(
        PATTERNS, "Patterns for the items allowed in an antecedent, with * and ?."
    )
    consequent_like: tuple[str, ...] | None = option(
        PATTERNS, "Patterns for the items allowed in a consequent, such as status=5*."
    )
    exclude: tuple[Any, ...] | None = option(ITEMS, "Items to leave out.")
    taxonomy: Any = option(TABLE, "A table of products, whose categories become items too.")
    levels: tuple[str, ...] | None = option(NAMES, "The taxonomy's columns of categories.")
    taxonomy_key: str | None = option(
        TEXT, "The taxonomy's column of items. Default: the one named as the input's, or the first."
    )


@dataclass(frozen=True, kw_only=True)
class MiningOptions(BasketOptions, RuleOptions, _ItemsetOptions):
    def __post_init__(self) -> None:
        super().__post_init__()
        given = self.given()
        for name, needed in _NEEDS.items():
            if name in given and needed not in given:
                raise OptionError(f"`{name}` needs `{needed}` as well.")
        if self.min_support is None and self.min_count is None:
            self._require_threshold()
        for name in ("top_k", *TARGETS):
            if name in given and self.max_length == 1:
                raise OptionError(f"`{name}` is for two or more items, but `max_length` is 1.")
        if self.n_tests and self.correction == "none":
            raise OptionError("`n_tests` is what a correction uses, but `correction` is none.")
        if self.by and self.simpson:
            raise OptionError(
                "`simpson` compares a rule across segments, but with `by` each rule belongs to "
                "one. Give one of the two."
            )

    def _require_threshold(self) -> None:
        if self.top_k is None:
            raise OptionError(
                "Give `min_support`, a share of the baskets such as 0.01, or `min_count`, a "
                "number of baskets, or `top_k`, a number of itemsets."
            )
        if self.kind == "maximal":
            raise OptionError(
                "Which itemsets are maximal depends on the threshold, so `top_k` cannot find one. "
                "Give `min_support` or `min_count` too, or choose `kind` closed."
            )

    @property
    def count_floor(self) -> int:
        return self.min_count or (DEFAULT_SEGMENT_COUNT if self.by else 1)

    @property
    def has_targets(self) -> bool:
        return any(getattr(self, name) for name in TARGETS)

    @property
    def lists_all_simpler_rules(self) -> bool:
        """Whether a rule with fewer items is listed too, if it is at least as confident."""
        others = self.top_k, self.simpson, self.min_lift, self.alpha, self.across
        return self.kind not in ("closed", "maximal") and not (self.has_targets or any(others))
