"""What the report says in sentences, for a reader who does not code."""

from collections.abc import Sequence
from typing import Any

from sparkarm.models.model import Model
from sparkarm.options import TARGETS
from sparkarm.options.kinds import plain_number

MEANINGS = {
    "baskets": "How many baskets have all items of the rule.",
    "support": "The share of all baskets that have all items of the rule: how common it is.",
    "confidence": "Of the baskets with the items on the left, the share that has those on the "
    "right too: how often the rule is right.",
    "lift": "How many times more often the two sides stand together than if they were unrelated. "
    "At 1 there is no link, and below 1 they avoid each other.",
    "leverage": "The support, less what it would be if the two sides were unrelated: how large a "
    "share of all baskets the link accounts for.",
    "conviction": "How many times more often the rule would be wrong if the two sides were "
    "unrelated. It is ∞ for a rule that is never wrong.",
}
_SHOWN_OPTIONS = (
    *("min_support", "min_lift", "max_length", "max_consequent", "kind", "top_k", *TARGETS),
    *("exclude", "non_redundant", "alpha", "correction", "by", "weight", "levels", "across"),
)
_OPTION_LENGTH = 200


def in_words(rule: Any) -> str:
    """One row of the rules."""
    n_baskets, among = round(rule.freq / rule.support), rule.segment and f" with {rule.segment}"
    return (
        f"Of the {rule.antecedent_freq:,} baskets{among} that have {_listed(rule.antecedent)}, "
        f"{rule.freq:,} also have {_listed(rule.consequent)}. That is {_percent(rule.confidence)}, "
        f"against {_percent(rule.consequent_freq / n_baskets)} of all {n_baskets:,} baskets"
        f"{among}: {_three_digits(rule.lift)} times as often."
    )


def thresholds(model: Model) -> str:
    given, floor = model.options.given(), model.options.confidence_floor
    others = "; ".join(
        f"{name.replace('_', ' ')} {_spelled(given[name])}".removesuffix(" True")
        for name in _SHOWN_OPTIONS
        if given.get(name, False) is not False
    )
    return (
        f"A rule is listed if at least {model.min_count:,} baskets have all its items"
        f"{f', and it is right at least {_percent(floor)} of the time' if floor else ''}."
        f"{f' Further settings: {others}.' if others else ''}"
    )


def left_out(n_shown: int, n_rules: int, n_of_each: int) -> str:
    if n_shown == n_rules:
        return ""
    return (
        f"This page holds {n_shown:,} of the {n_rules:,} rules, and leaves out "
        f"{n_rules - n_shown:,}. It has the top {n_of_each:,} by each of lift, confidence and "
        f"support, and a random sample of {n_of_each:,}. The table, its search and the two plots "
        "above it cover only those. The distribution of lift counts all rules."
    )


def _listed(names: Sequence[str]) -> str:
    *others, last = (f"“{name}”" for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def _percent(share: float) -> str:
    """Only all is 100%."""
    return f"{_three_digits(100 * share if share == 1 else min(99.9, 100 * share))}%"


def _three_digits(number: float) -> str:
    return plain_number(float(f"{number:.3g}"))


def _spelled(value: Any) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
    return text[:_OPTION_LENGTH]
