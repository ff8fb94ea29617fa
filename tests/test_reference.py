"""Figures for public data, computed independently with pyfim and exact fractions."""

import pytest

import sparkarm

TRIPS = {"basket": ["Member_number", "Date"], "item": "itemDescription"}

# file, min_support or min_count, min_confidence,
# (baskets, min_count, itemsets, sum of freq, rules, rules with one-item consequents)
FIGURES = [
    ("baskets/groceries.csv", 0.001, 0.5, (9835, 10, 13492, 339547, 5829, 5668)),
    ("baskets/Market_Basket_Optimisation.csv", 0.003, 0.2, (7501, 23, 1443, 96186, 1364, 1347)),
    ("baskets/Groceries_dataset.csv.gz", 0.001, 0.1, (14963, 15, 750, 57419, 131, 131)),
    ("fimi/pima.dat", 20, 0.9, (768, 20, 1803, 308117, 6803, 3976)),
    ("fimi/retail.dat.gz", 0.001, 0.5, (88162, 89, 7589, 1859296, 6192, 5731)),
    ("fimi/retail.dat.gz", 0.0001, 0.9, (88162, 9, 240852, 5779263, 1081935, 177698)),
    ("fimi/T10I4D100K.dat.gz", 0.001, 0.9, (100000, 100, 27532, 6659711, 160171, 58548)),
    ("fimi/mushroom.dat", 0.3, 0.9, (8124, 2438, 2735, 8192060, 24408, 8030)),
    ("fimi/chess.dat", 0.8, 0.95, (3196, 2557, 8227, 22118301, 145035, 36776)),
    ("fimi/connect.dat.gz", 0.95, 0.99, (67557, 64180, 2201, 143115921, 20070, 7843)),
]


@pytest.mark.parametrize(("name", "threshold", "min_confidence", "figures"), FIGURES)
def test_counts(spark, data, name, threshold, min_confidence, figures):
    baskets = sparkarm.read_baskets(spark, data / name, **(TRIPS if "dataset" in name else {}))
    support = {"min_support" if threshold < 1 else "min_count": threshold}
    model = sparkarm.mine(baskets, min_confidence=min_confidence, **support)
    itemsets = model.itemsets.selectExpr("count(*)", "sum(freq)").first()
    rules = model.rules.selectExpr("count(*)", "count_if(size(consequent) = 1)").first()
    assert (model.n_baskets, model.min_count, *itemsets, *rules) == figures
    assert model.with_rules(max_consequent=1).n_rules == figures[-1]
    model.unpersist()


def test_88_million_itemsets_are_counted_without_being_listed(spark, data):
    baskets = sparkarm.read_baskets(spark, data / "fimi/connect.dat.gz")
    model = sparkarm.mine(baskets, min_support=0.5)
    assert (model.min_count, model.n_itemsets) == (33779, 88316367)
    model.unpersist()


def test_the_measures_of_a_groceries_rule(spark, data):
    baskets = sparkarm.read_baskets(spark, data / "baskets/groceries.csv")
    rules = sparkarm.mine(baskets, min_support=0.001, max_consequent=1).rules
    assert rules.where("consequent = array('whole milk')").count() == 2679
    [rule] = rules.where("antecedent = array('Instant food products', 'soda')").collect()
    assert (rule.consequent, rule.freq) == (["hamburger meat"], 12)
    expected = 0.001220132181, 0.6315789474, 18.99565427, 0.001155900006, 2.624039509
    assert rule[-5:] == pytest.approx(expected, rel=1e-9)
