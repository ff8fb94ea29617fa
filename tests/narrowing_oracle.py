"""Brute force for the options that narrow a result, applied one after the other to one segment."""

from collections import Counter
from fnmatch import fnmatchcase
from fractions import Fraction
from itertools import combinations, count
from typing import NamedTuple

from tests import oracle


class Expected(NamedTuple):
    n_baskets: int
    min_count: int
    itemsets: dict
    rules: list


def with_categories(basket, lineages):
    """`lineages` has for each listed product its rows of categories, from the top down."""
    products = [f"product={item}" for item in basket]
    above = [node for product in products for row in lineages.get(product, []) for node in row]
    return [*products, *filter(None, above)]


def mine(baskets, weights, lineages, options):
    n, least = sum(weights), options.get("min_count") or (5 if options.get("by") else 1)
    floor = next(freq for freq in count(least) if freq / n >= options.get("min_support", 0))
    counts = oracle.itemsets(baskets, weights=weights)
    items = {item for basket in baskets for item in basket} - {*options.get("exclude", [])}
    sides = {side: allowed(items, side, options) for side in ("antecedent", "consequent")}
    related = {
        pair
        for product, rows in lineages.items()
        for row in rows
        for pair in combinations(sorted(filter(None, [product, *row])), 2)
    }
    collection = {
        itemset: freq
        for itemset, freq in counts.items()
        if freq >= floor
        and len(itemset) <= options.get("max_length", len(itemset))
        and {*itemset} <= sides["antecedent"] | sides["consequent"]
        and not related & {*combinations(itemset, 2)}
    }
    listed = oracle.of_kind(collection, options.get("kind"), n)
    if any(name.startswith((*sides, "top_k")) for name in options):
        listed = {each: freq for each, freq in listed.items() if any(oracle.splits(each, **sides))}
    if len(listed) >= options.get("top_k", len(listed) + 1):
        floor = sorted(listed.values())[-options["top_k"]]
        listed = {itemset: freq for itemset, freq in listed.items() if freq >= floor}

    names = {"min_confidence", "min_lift", "max_consequent", "non_redundant"} & options.keys()
    rules = oracle.rules(counts, n, listed=listed, **sides, **{at: options[at] for at in names})
    if "across" in options:
        rules = [rule for rule in rules if not is_inside(rule, lineages, options["across"])]
    if "alpha" in options:
        highest = n - (options.get("kind") == "generators")
        frequent = sorted(item for item in items if floor <= counts[item,] <= highest)
        rules = significant(rules, n, count_tests(frequent, sides, options), options)
    return Expected(n, floor, listed, rules)


def allowed(items, side, options):
    literals, patterns = options.get(side, []), options.get(f"{side}_like", [])
    if not literals and not patterns:
        return items | {None}  # never empty, which would allow all
    fitting = {item for item in items for pattern in patterns if fnmatchcase(item, pattern)}
    return fitting | items & {*literals} | {None}


def is_inside(rule, lineages, level):
    def categories(item):
        paths = ([*row, product] for product, rows in lineages.items() for row in rows)
        above = (node for path in paths if item in path for node in path[: path.index(item) + 1])
        return {node for node in above if node and node.startswith(f"{level}=")}

    return bool(set.intersection(*map(categories, rule[0] + rule[1])))


def count_tests(items, sides, options):
    """By length: the rules that could be formed, divided by that length's share of alpha."""
    possible = Counter(
        len(itemset)
        for itemset in oracle.subsets(items, options.get("max_length"))
        for _ in oracle.splits(itemset, options.get("max_consequent"), **sides)
    )
    last = options.get("max_length", 100)
    if "n_tests" in options or options.get("correction") == "none":
        return dict.fromkeys(possible, options.get("n_tests", 1))
    return {length: n * 2 ** (min(length, last - 1) - 1) for length, n in possible.items()}


def significant(rules, n, n_tests, options):
    alpha = Fraction(str(options["alpha"]))
    scores = [oracle.p_value(n, *rule[2:5]) * n_tests[len(rule[0] + rule[1])] for rule in rules]
    if options.get("correction") == "bh":
        alpha *= max([1, *(k for k, score in enumerate(sorted(scores), 1) if score <= k * alpha)])
    return [rule for rule, score in zip(rules, scores, strict=True) if score <= alpha]
