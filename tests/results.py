"""Results as plain Python values, and the baskets that property tests try."""

from pathlib import Path

from hypothesis import strategies as st

from tests.frames import records

FORMAT_1 = Path(__file__).parent / "data/format_1"


def nulls_first(row):
    return [(cell is not None, cell) for cell in row]


def rows(frame, *columns):
    """All rows, sorted, with arrays as tuples. Without names, of all columns."""
    return sorted((as_tuples(list(row)) for row in records(frame, *columns)), key=nulls_first)


def as_tuples(cell):
    return tuple(map(as_tuples, cell)) if isinstance(cell, list) else cell


def baskets_of(frame):
    return sorted(tuple(sorted(set(row.items))) for row in records(frame, "items"))


def words(text):
    return " ".join(text.split())


def counts(model):
    found = rows(model.itemsets, "items", "freq")
    assert len(dict(found)) == len(found) == model.n_itemsets
    return dict(found)


def sides(model):
    """The rules of items that are single letters or digits, as "ab>c"."""
    pairs = rows(model.rules, "antecedent", "consequent")
    return {">".join("".join(map(str, side)) for side in pair) for pair in pairs}


def dense_and_sparse_baskets(items, max_baskets=30):
    dice = st.randoms(use_true_random=True)
    return st.builds(random_baskets, dice, st.just(items), st.just(max_baskets))


def random_baskets(dice, items, max_baskets):
    """Sets of the items. Each item has a frequency of its own, and some imply others."""
    shares = {item: dice.choice([0.1, 0.3, 0.6, 0.9, 1]) for item in items}
    implied = {item: dice.choice(items) for item in items if dice.random() < 0.3}
    baskets = []
    for _ in range(dice.randint(1, max_baskets)):
        basket = [item for item in items if dice.random() < shares[item]]
        baskets.append(sorted({*basket, *(implied[item] for item in basket if item in implied)}))
    return baskets
