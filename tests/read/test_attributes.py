"""Items of the form column=value, and the ranges that numbers are cut into."""

import random
from bisect import bisect_right
from collections import Counter

import pytest

import sparkarm
from sparkarm import to_baskets
from tests.frames import select, size, where
from tests.results import baskets_of, counts


def as_csv(**columns):
    lines = [columns, *zip(*columns.values(), strict=True)]
    return "".join(";".join(map(str, line)) + "\n" for line in lines)


def test_equal_values_in_two_columns_are_different_items(table):
    frame = table([("x", "y"), ("y", "x")], "A string, B string")
    model = sparkarm.mine(to_baskets(frame, layout="attributes"), min_support=0.5, max_length=1)
    assert counts(model) == {("A=x",): 1, ("A=y",): 1, ("B=x",): 1, ("B=y",): 1}


def test_equal_frequency_is_exact_whatever_the_partitioning(session, table):
    dice = random.Random(0)
    values = [
        (dice.lognormvariate(0, 3), dice.gauss(0, 1e-6), dice.random() * 1e9) for _ in range(300)
    ]
    schema = "a double, b double, c double"
    one, other = table(values, schema), table(sorted(values, key=lambda row: row[1]), schema)
    models = [
        sparkarm.mine(to_baskets(each, bins=4), min_count=1, max_length=1)
        for each in ((one.coalesce(1), other.repartition(5)) if session else (one, other))
    ]
    assert models[0].edges == models[1].edges
    assert list(counts(models[1]).values()) == [75] * 12
    for column, edges in zip(zip(*values, strict=True), models[0].edges.values(), strict=True):
        assert Counter(bisect_right(edges, value) for value in column) == dict.fromkeys(
            range(4), 75
        )


def test_edges_are_round_and_ties_stay_together(session, file):
    content = as_csv(
        age=[18.5, 21, 37, 44, 58, 71],
        low=[0, 0, 0, 1, 2, 3],
        euro=["0,5", "1.200,5", "-3", "?", "7", "NA"],
        flag=[0, 1, 2, 2, 1, 0],
        zip=[10115, 20095, "01067", 80331, 50667, 60311],
    )
    baskets = sparkarm.read_baskets(session, file("a.csv", content), layout="attributes")
    edges = {"age": [30, 50], "low": [1, 2], "euro": [0, 1000], "flag": [], "zip": []}
    assert sparkarm.mine(baskets, min_count=9, max_length=1).edges == edges
    assert ("age=[30,50)", "flag=2", "low=[1,2)", "zip=80331") in baskets_of(baskets)


def test_equal_width_and_categorical(read):
    content = as_csv(kg=[0, 10, 3.33, 3.32], status=[200, 301, 404, 500])
    assert read(content, binning="width", categorical="status") == [
        ("kg=(-inf,3.33)", "status=200"),
        ("kg=(-inf,3.33)", "status=500"),
        ("kg=[3.33,6.67)", "status=404"),
        ("kg=[6.67,inf)", "status=301"),
    ]


def test_edges_come_from_the_rows_that_are_used_and_can_be_used_again(table):
    schema = "kg float, kind double"
    old = table([(kg, 1.0) for kg in (0.5, 0.6, 0.7, 0.8, 50.0, 60.0)], schema)
    baskets = to_baskets(old, bins=2, where="kg < 1")
    edges = sparkarm.mine(select(where(baskets, "true"), "items"), min_count=1).edges
    assert ("kg=[0.7,inf)", "kind=1") in baskets_of(baskets)
    new = table([(0.7, 1.0), (-9.0, 2.0), (None, 3.0), (float("nan"), 4.5)], schema)
    assert baskets_of(to_baskets(new, edges=edges)) == [
        ("kg=(-inf,0.7)", "kind=2"),
        ("kg=[0.7,inf)", "kind=1"),
        ("kind=3",),
        ("kind=4.5",),
    ]


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (["kg", 1, 9, 4, 7, 5], {}, 'holds numbers, but also "kg"'),
        (["1,234", "2,500", 7], {}, "`decimal`"),
        ([1, "heavy"], {"edges": ["x=5"]}, 'used as a number, but holds "heavy"'),
        ([1, 9], {"edges": ["y=5"]}, 'no column "y"'),
        ([1, 2, 3, 4], {}, "may hold ids"),
    ],
)
def test_a_doubtful_column_is_named(refusal, values, options, cause):
    content = as_csv(x=values, other=["a"] * len(values))
    assert cause in refusal(content, layout="attributes", **options)


def test_codes_that_look_like_exponents_are_words(read):
    assert read("id\nE1\nE2\nE3\nE77\n", layout="attributes") == [
        (f"id=E{n}",) for n in (1, 2, 3, 77)
    ]


@pytest.mark.classic
def test_too_many_results_of_zeros_and_ones_name_the_onehot_layout(session, file):
    header = "".join(f"@attribute {name} {{0,1}}\n" for name in "abcdef")
    path = file("sparse.arff", f"@relation r\n{header}@data\n{{0 1}}\n{{1 1}}\n{{0 1,2 1}}\n")
    baskets = sparkarm.read_baskets(session, path)
    with pytest.raises(sparkarm.TooManyResultsError, match=r"itemsets.*`layout` onehot"):
        sparkarm.mine(baskets, min_count=1, max_results=20)
    model = sparkarm.mine(baskets, min_count=1, max_results=200)
    with pytest.raises(sparkarm.TooManyResultsError, match=r'rules.*"a=0".*`layout` onehot'):
        size(model.rules)
    others = sparkarm.mine(select(baskets, "array('a=0', 'b=x', 'c=y') AS items"), min_count=1)
    with pytest.raises(sparkarm.TooManyResultsError, match=r"raise `max_results`\.$"):
        size(others.with_rules(max_results=7).rules)
