"""The slow and obvious twin of the product: every subset is counted, in exact fractions."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations


def subsets(items, longest):
    for length in range(1, min(len(items), longest or len(items)) + 1):
        yield from combinations(items, length)


def itemsets(baskets, min_support=None, min_count=None, max_length=None):
    """Sorted tuples of items, with their counts."""
    sets = [sorted(set(basket) - {None}) for basket in baskets if basket is not None]
    counts = Counter(subset for items in sets for subset in subsets(items, max_length))
    return {
        items: freq
        for items, freq in counts.items()
        if freq >= (min_count or 1) and freq / len(sets) >= (min_support or 0)
    }


def rules(counts, n, min_confidence=0, min_lift=None, max_consequent=None):
    """Rows in the order of the columns of `model.rules`."""
    found = []
    for items, freq in counts.items():
        for consequent in subsets(items, max_consequent):
            antecedent = tuple(item for item in items if item not in consequent)
            if antecedent:
                sides = counts[antecedent], counts[consequent]
                rule = measures(n, freq, *sides)
                if rule["confidence"] >= min_confidence and rule["lift"] >= (min_lift or 0):
                    found.append((antecedent, consequent, freq, *sides, *rule.values()))
    return sorted(found)


def measures(n, freq, antecedent_freq, consequent_freq):
    both, left, right = (Fraction(count, n) for count in (freq, antecedent_freq, consequent_freq))
    confidence = both / left
    return {
        "support": float(both),
        "confidence": float(confidence),
        "lift": float(confidence / right),
        "leverage": float(both - left * right),
        "conviction": math.inf if confidence == 1 else float((1 - right) / (1 - confidence)),
    }
