"""The options of `mine`."""

from dataclasses import dataclass

from sparkarm.errors import OptionError
from sparkarm.options.declaration import Options, option
from sparkarm.options.kinds import COUNT, RATIO, SHARE, SUPPORT
from sparkarm.options.reading import ItemsColumn

DEFAULT_CONFIDENCE = 0.5


@dataclass(frozen=True, kw_only=True)
class RuleOptions(Options):
    min_confidence: float | None = option(
        SHARE,
        f"Keep rules at least this confident. Default: {DEFAULT_CONFIDENCE}, "
        "or no floor when a minimum lift is given.",
    )
    min_lift: float | None = option(RATIO, "Keep rules with at least this lift.")
    max_consequent: int | None = option(COUNT, "The most items in a consequent. Default: any.")
    max_results: int = option(
        COUNT, "Stop with an error beyond this many itemsets, or rules.", default=100_000_000
    )

    @property
    def confidence_floor(self) -> float:
        """The minimum confidence in force."""
        if self.min_confidence is not None:
            return self.min_confidence
        return DEFAULT_CONFIDENCE if self.min_lift is None else 0.0


@dataclass(frozen=True, kw_only=True)
class _ItemsetOptions(Options):
    min_support: float | None = option(
        SUPPORT, "Keep itemsets that stand in at least this share of the baskets."
    )
    min_count: int | None = option(COUNT, "Keep itemsets that stand in at least this many baskets.")
    max_length: int | None = option(COUNT, "The most items in an itemset or rule. Default: any.")
    min_baskets: int | None = option(COUNT, "Fail on input with fewer baskets than this.")
    num_groups: int | None = option(
        COUNT, "How many groups of items, and so tasks, to mine. Default: by data and cores."
    )


@dataclass(frozen=True, kw_only=True)
class MiningOptions(ItemsColumn, RuleOptions, _ItemsetOptions):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_support is None and self.min_count is None:
            raise OptionError(
                "Give `min_support`, a share of the baskets such as 0.01, "
                "or `min_count`, a number of baskets."
            )
