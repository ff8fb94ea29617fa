"""Mining by segment, and counting given rules in other baskets and in segments."""

from datetime import datetime
from random import Random

import pytest

import sparkarm
from sparkarm.mining.prepare import counting
from tests import oracle
from tests.frames import columns, dtypes, records, select, where
from tests.mining.test_properties import planned_as_large
from tests.results import nulls_first, random_baskets, rows

# Charig et al., 1986: open surgery does better on small stones and on large ones, yet worse in all.
STONES = [
    (size, [treatment, outcome], n)
    for size, treatment, cured, failed in [
        ("small", "open", 81, 6),
        ("small", "keyhole", 234, 36),
        ("large", "open", 192, 71),
        ("large", "keyhole", 55, 25),
    ]
    for outcome, n in [("cured", cured), ("failed", failed)]
]


@pytest.fixture
def shops(table):
    return lambda listed: table(listed, "shop string, items array<string>, n int")


class TestBy:
    @pytest.mark.core
    def test_a_segment_needs_five_baskets_for_an_itemset_unless_told_otherwise(self, shops):
        baskets = shops([("x", ["a"], 5), ("y", ["a"], 4), ("z", [], 100)])
        model = sparkarm.mine(baskets, by="shop", weight="n", min_support=0.1)
        assert columns(model.segments) == ["shop", "n_baskets", "min_count", "n_itemsets"]
        assert rows(model.segments) == [("x", 5, 5, 1), ("y", 4, 5, 0), ("z", 100, 10, 0)]
        assert (model.n_baskets, model.n_segments, model.min_count) == (109, 3, 5)

    def test_an_explosion_names_its_segment(self, shops):
        baskets = shops([("x", ["a"], 50), ("y", [*map(str, range(40))], 6), ("z", ["a"], 9)])
        with pytest.raises(sparkarm.TooManyResultsError, match='shop = "y", with 6 baskets'):
            sparkarm.mine(baskets, by="shop", weight="n", min_support=0.1)

    def test_keys_keep_their_names_and_types(self, table):
        noon, nan = datetime(2024, 3, 1, 12), float("nan")
        listed = [(noon, price, ["a", "b"]) for price in (0.0, -0.0, nan, None)]
        baskets = table(listed, "`a.b` timestamp, `by0` float, items array<string>")
        model = sparkarm.mine(baskets, by=["by0", "A.B"], min_count=2, consequent="b")
        assert dtypes(model.rules)[:2] == [("by0", "float"), ("a.b", "timestamp")]
        assert [rule[:5] for rule in rows(model.rules)] == [
            (price, noon, ("a",), ("b",), 2) for price in (None, 0.0)
        ]

    @pytest.mark.parametrize(
        ("column", "message"),
        [("1 AS Support", 'a column "support" of their own'), ("array(1) AS x", "is array<int>")],
    )
    def test_columns_that_cannot_be_keys(self, frame, column, message):
        baskets = select(frame([["a"]]), column, "items")
        with pytest.raises(sparkarm.InputError, match=message):
            sparkarm.mine(baskets, by=columns(baskets)[0], min_count=1)

    def test_too_many_segments_are_not_collected(self, shops, monkeypatch):
        monkeypatch.setattr(counting, "MAX_FREQUENT_ITEMS", 2)
        monkeypatch.setattr(counting, "EARLY_PARTITIONS", 0)
        with pytest.raises(sparkarm.TooManyResultsError, match="There are 3 segments"):
            sparkarm.mine(shops([(shop, ["a"], 1) for shop in "xyz"]), by="shop", min_support=1)


def recounted(rule, table):
    """`n_baskets`, the three counts and the measures of a rule, in the rows of `shops`."""
    asked = [(), rule[0] + rule[1], *rule]
    counts = [sum(n for _, basket, n in table if {*items} <= {*basket}) for items in asked]
    return counts[0], *rule, *counts[1:], *oracle.measures(*counts).values()


class TestEvaluate:
    @pytest.fixture
    def months(self):
        dice = Random(3)
        return [
            [(dice.choice(names), basket, dice.randint(1, 3)) for basket in baskets]
            for names, baskets in [
                (["x", "y", None], [[*"abcd"], *random_baskets(dice, [*"abcd"], 60)]),
                (["x", "z", None], [[], *random_baskets(dice, [*"bcde"], 200)]),
            ]
        ]

    @pytest.mark.core
    def test_in_all_baskets_and_in_each_segment(self, shops, months):
        may, june = months
        model = sparkarm.mine(shops(may), weight="n", min_count=1, min_confidence=0.3, num_groups=3)
        rules = [rule[:2] for rule in rows(model.rules)]
        assert rows(model.evaluate(shops(june))) == [recounted(rule, june)[1:] for rule in rules]

        with planned_as_large():
            found = model.evaluate(shops(june), by="shop", rules=where(model.rules, "lift > 1"))
        expected = [
            (shop, *recounted(rule[:2], [row for row in june if row[0] == shop]))
            for shop in ("x", "z", None)
            for rule in rows(where(model.rules, "lift > 1"))
        ]
        assert columns(found) == ["shop", "n_baskets", *columns(model.rules)]
        assert rows(found) == sorted(expected, key=nulls_first) != []
        model.unpersist()

    def test_the_rules_of_a_segment_are_counted_in_that_segment(self, shops, months):
        may, june = months
        model = sparkarm.mine(shops(may), weight="n", by="shop", min_count=2, max_length=2)
        expected = [
            (shop, *recounted((left, right), [row for row in june if row[0] == shop]))
            for shop, left, right, *_ in rows(model.rules)
        ]
        assert {row[0] for row in expected} == {"x", "y", None}
        assert rows(model.evaluate(shops(june))) == sorted(expected, key=nulls_first)
        with pytest.raises(sparkarm.OptionError, match="belongs to one segment of shop"):
            model.evaluate(shops(june), by=None)
        model.unpersist()

    def test_items_of_another_type_and_rules_of_another_model_are_refused(self, frame):
        model = sparkarm.mine(frame([["1", "2"]]), min_count=1)
        with pytest.raises(sparkarm.InputError, match="Cast them to array<string>"):
            model.evaluate(frame([[1, 2]], "int"))
        with pytest.raises(sparkarm.InputError, match="has an item that the model lacks"):
            model.evaluate(frame([["3"]]), rules=sparkarm.mine(frame([[*"13"]]), min_count=1).rules)


class TestSimpson:
    def test_the_kidney_stones_reverse(self, shops):
        rare = [("huge", ["open", "failed"], 1), ("tiny", ["keyhole", "cured"], 1)]
        options = {"weight": "n", "min_count": 10, "consequent": "cured", "simpson": "shop"}
        model = sparkarm.mine(shops(STONES + rare), **options)
        keyhole, opened = sorted(records(model.rules), key=lambda rule: rule.antecedent)
        assert (keyhole.freq, keyhole.antecedent_freq, keyhole.consequent_freq) == (290, 351, 563)
        assert keyhole.lift > 1 > keyhole.adjusted_lift
        assert keyhole.adjusted_lift == pytest.approx(290 / (270 * 315 / 357 + 80 * 247 / 343 + 1))
        assert opened.lift < 1 < opened.adjusted_lift
        for rule in (keyhole, opened):
            assert (rule.n_segments, rule.n_agreeing, rule.n_reversed, rule.reverses) == (
                2,
                0,
                2,
                True,
            )

        alike = shops([(shop, items, n) for shop in "xy" for _, items, n in STONES])
        checked = rows(model.evaluate(alike), "n_agreeing", "n_reversed", "reverses")
        assert checked == 2 * [(2, 0, False)]
        model.unpersist()

    def test_a_rule_that_vanishes_within_segments_does_not_reverse(self, shops):
        independent = [([*"ab"], 1), (["a"], 2), (["b"], 2), ([], 4)]
        table = [("x", *row) for row in independent] + [("y", [*"ab"], 7)]
        rules = sparkarm.mine(shops(table), weight="n", min_count=1, simpson="shop").rules
        found = rows(rules, "lift", "adjusted_lift", "reverses")
        assert [(lift > 1, *rest) for lift, *rest in found] == 2 * [(True, 1, False)]
