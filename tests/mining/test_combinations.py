"""The options that narrow a result equal brute force: each for certain, among others by chance."""

import os
from collections import defaultdict
from contextlib import nullcontext
from random import Random

import pandas as pd
import pytest

import sparkarm
from sparkarm.options import ALGORITHMS
from tests import narrowing_oracle
from tests.mining.test_properties import planned_as_large, untidy
from tests.results import nulls_first, random_baskets, rows

PRODUCTS = list("abcdef")
# "e" is in two aisles, "d" in none, the aisle "y" in two departments, and "f" is not listed.
TAXONOMY = pd.DataFrame(
    {"product": [*"abcdeeg"], "aisle": [*"xxy", None, *"yzw"], "department": [*"DDDDEEE"]}
)
LINEAGES = defaultdict(list)
for product, aisle, department in TAXONOMY.itertuples(index=False):
    aisle_item = f"aisle={aisle}" if pd.notna(aisle) else None
    LINEAGES[f"product={product}"].append([f"department={department}", aisle_item])

CERTAIN = [
    "closed weight",
    "maximal top_k",
    "generators by",
    "consequent non_redundant bonferroni",
    "antecedent consequent_like exclude closed",
    "top_k by weight bh",
    "taxonomy across",
    "taxonomy closed antecedent_like n_tests",
]
FEATURES = sorted({feature for features in CERTAIN for feature in features.split()})
N_CASES = int(os.environ.get("SPARKARM_CASES", len(CERTAIN)))


def options_for(features, items, dice):
    patterns = [f"*{dice.choice(items)[-1]}", "ais?e=*" if "taxonomy" in features else "a"]
    choices = {
        **{kind: {"kind": kind} for kind in ("closed", "maximal", "generators")},
        "antecedent": {"antecedent": dice.sample(items, dice.randint(1, 5))},
        "consequent": {"consequent": dice.sample(items, dice.randint(1, 3))},
        "antecedent_like": {"antecedent_like": patterns},
        "consequent_like": {"consequent_like": patterns[: dice.randint(1, 2)]},
        "exclude": {"exclude": [dice.choice(items)]},
        "top_k": {"top_k": dice.choice([1, 4, 15, 1000])},
        "weight": {"weight": "n"},
        "by": {"by": dice.choice([["shop"], ["shop", "late"]])},
        "non_redundant": {"non_redundant": True},
        "bonferroni": {"alpha": 0.5},
        "bh": {"alpha": 0.4, "correction": "bh"},
        "n_tests": {"alpha": 0.3, "n_tests": 3},
        "taxonomy": {"taxonomy": TAXONOMY, "levels": ["aisle", "department"]},
        "across": {"across": dice.choice(["aisle", "department"])}
        if "taxonomy" in features
        else {},
    }
    options = dice.choice([{"min_support": 0.2}, {"min_count": 1}, {"min_count": 3}])
    options |= dice.choice([{}, {}, {"max_length": 2}, {"max_length": 3}])
    options |= dice.choice([{}, {}, {"max_consequent": 1}, {"min_lift": 1.01}])
    options |= {"min_confidence": dice.choice([0, 0.5, 0.8])}
    for feature in features:
        options |= choices[feature]
    if "top_k" in options and options.get("kind") != "maximal":
        options.pop("min_support", None)
    return options


@pytest.mark.filterwarnings("ignore::sparkarm.errors.EmptyResultWarning")
@pytest.mark.parametrize("seed", range(N_CASES))
def test_combinations_equal_brute_force(table, seed):
    dice = Random(seed)
    features = dice.sample(FEATURES, dice.randint(0, 3)) + CERTAIN[seed % len(CERTAIN)].split()
    baskets = [PRODUCTS, *random_baskets(dice, PRODUCTS, 120)]
    lineages = LINEAGES if "taxonomy" in features else {}
    extended = [narrowing_oracle.with_categories(each, lineages) for each in baskets]
    extended = extended if lineages else baskets
    options = options_for(features, sorted({*extended[0]}), dice)
    weights = [1, *dice.choices([0, 1, 2, 9] if "weight" in options else [1], k=len(baskets) - 1)]
    keys = [(dice.choice(["n", "n", "s", None]), dice.random() < 0.3) for _ in baskets]
    listed = [
        (*key, n, basket)
        for key, n, basket in zip(keys, weights, untidy(baskets, dice), strict=False)
    ]
    source = table(
        [*listed, ("w", True, 4, None)], "shop string, late boolean, n int, items array<string>"
    )

    with dice.choice([nullcontext, planned_as_large])():
        num_groups = dice.choice([None, 2, 3])
        models = [
            sparkarm.mine(source, algorithm=algorithm, num_groups=num_groups, **options)
            for algorithm in ALGORITHMS
        ]
        model = models[seed % len(models)]
        found = [rows(frame) for frame in (model.segments, model.itemsets, model.rules)]

    by_segment = defaultdict(list)
    for key, basket, weight in zip(keys, extended, weights, strict=True):
        by_segment[key[: len(options.get("by", []))]] += [(basket, weight)] * (weight > 0)
    segments, itemsets, rules = [], [], []
    for key, members in filter(lambda segment: segment[1], by_segment.items()):
        n, min_count, listed, ruled = narrowing_oracle.mine(
            *zip(*members, strict=True), lineages, options
        )
        segments.append((*key, n, min_count, len(listed)))
        itemsets += [(*key, items, freq, freq / n) for items, freq in listed.items()]
        rules += [(*key, *rule) for rule in ruled]
    assert found == [sorted(each, key=nulls_first) for each in (segments, itemsets, rules)], options
    assert (model.n_itemsets, model.n_rules) == (len(itemsets), len(rules))
    for each in models:
        assert each is model or rows(each.itemsets) == found[1], each.options
        each.unpersist()
