"""Kinds of itemsets, top k, targets and weights, beyond what the combinations show."""

from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

import sparkarm
from sparkarm.errors import EmptyResultWarning
from sparkarm.mining.itemsets.targets import matching
from sparkarm.mining.prepare import counting
from tests.frames import size
from tests.results import counts, sides

NOON = datetime(2024, 1, 2, 12)
LOG = [["status=500", "db"], ["status=503", "db", "app"], ["status=200", "app"], ["status=404"]] * 2


class TestKinds:
    def test_maximal_sets_have_rules_with_the_counts_of_their_unlisted_sides(self, frame):
        model = sparkarm.mine(frame([[*"ab"], [*"ac"], [*"c"]]), min_count=1, kind="maximal")
        assert counts(model) == {("a", "b"): 1, ("a", "c"): 1}
        assert sides(model) == {"a>b", "b>a", "a>c", "c>a"}

    def test_a_cap_defines_the_collection_first(self, frame):
        model = sparkarm.mine(frame(2 * [[*"abc"]]), min_count=1, kind="maximal", max_length=2)
        assert counts(model) == {("a", "b"): 2, ("a", "c"): 2, ("b", "c"): 2}

    def test_3000_items_make_one_closed_set_and_too_long_a_rule(self, frame):
        model = sparkarm.mine(frame(2 * [[*range(3000)]], "int"), min_count=2, kind="closed")
        assert counts(model) == {tuple(range(3000)): 2}
        with pytest.raises(sparkarm.TooManyResultsError, match=r"3,000 items.*`max_length`"):
            model.rules  # noqa: B018

    def test_the_countless_rules_of_a_closed_set_are_refused_without_being_counted(self, frame):
        baskets = frame(2 * [[*range(60)]], "int")
        model = sparkarm.mine(baskets, min_count=2, kind="closed", max_results=10**13)
        with pytest.raises(sparkarm.TooManyResultsError, match="10,000,000,000,000 rules"):
            model.rules  # noqa: B018
        assert model.with_rules(max_consequent=2).n_rules == 60 + 1770


class TestTopK:
    def test_ties_are_included_and_the_threshold_is_reported(self, frame):
        baskets = 3 * [[*"ab"]] + 2 * [[*"cd"], [*"ef"]] + [[*"gh"]] + 600 * [["i"]]
        model = sparkarm.mine(frame(baskets), top_k=2)
        assert counts(model) == {("a", "b"): 3, ("c", "d"): 2, ("e", "f"): 2}
        assert model.min_count == 2

    def test_countless_itemsets_below_the_threshold_do_no_harm(self, frame):
        baskets = frame([[*range(3000)], [0, 1], [*range(1, 3000, 2)][:2]], "int")
        assert counts(sparkarm.mine(baskets, top_k=2)) == {(0, 1): 2, (1, 3): 2}
        with pytest.raises(sparkarm.TooManyResultsError, match="a count of 1"):
            sparkarm.mine(baskets, top_k=3)


class TestTargets:
    @pytest.mark.parametrize(
        ("items", "literals", "patterns", "expected"),
        [
            (["a*", "ab", "A"], ["a*"], None, ["a*"]),
            (["a*", "ab", "A", "a\nb"], None, ["a*"], ["a*", "ab", "a\nb"]),
            (["a*", "ab", "a?"], None, [r"a\*", r"a\?"], ["a*", "a?"]),
            (["5%", "50", "a_", "ab"], None, ["5%", "a_"], ["5%", "a_"]),
            (["C:\\tmp", "C:tmp", "é", "[é]"], None, ["C:\\t*", "?"], ["C:\\tmp", "é"]),
            ([7, 70, 8], ["7", 8, 70.5, 2**70, "x"], None, [7, 8]),
            ([7, 70, 8], None, ["7*"], [7, 70]),
            (["a b.c", "a bxc", "a b.c\n"], None, ["a b.c"], ["a b.c"]),
            (["7", "007"], [7], None, ["7"]),
            ([1.0, 1.5], ["1.0"], None, [1.0]),
            ([True, False], ["true"], None, [True]),
            ([date(2024, 1, 2), date(2024, 1, 3)], ["2024-01-02"], None, [date(2024, 1, 2)]),
            ([NOON.astimezone(UTC)], [NOON], None, [NOON.astimezone(UTC)]),
            ([b"\xff", b"a", b"b"], [b"\xff", "a"], None, [b"\xff", b"a"]),
        ],
    )
    def test_what_matches(self, items, literals, patterns, expected):
        found = matching(pa.array(items), literals, patterns)
        assert [item for item, is_found in zip(items, found, strict=True) if is_found] == expected

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            (
                {"consequent": ["db", "App"]},
                '`consequent` "App" matches no item. Did you mean "app"',
            ),
            ({"antecedent": "status=5*"}, "use `antecedent_like`"),
            ({"consequent_like": ["status=5*", "status"]}, '"status" matches no item.*whole item'),
            ({"exclude": "zzz"}, '`exclude` "zzz" matches no item. The commonest are "app"'),
        ],
    )
    def test_a_target_that_matches_no_item_is_an_error(self, frame, options, message):
        with pytest.raises(sparkarm.InputError, match=message):
            sparkarm.mine(frame(LOG), min_count=1, **options)

    def test_a_rare_target_gives_a_hint_even_if_the_driver_never_sees_it(self, frame, monkeypatch):
        monkeypatch.setattr(counting, "EARLY_PARTITIONS", 0)
        with pytest.warns(EmptyResultWarning, match="two sides of a rule.*at least 3 of"):
            model = sparkarm.mine(frame(LOG), min_count=3, consequent="status=500")
        assert size(model.rules) == 0
        with pytest.raises(sparkarm.InputError, match='"status=501" matches no item'):
            sparkarm.mine(frame(LOG), min_count=3, consequent=["status=500", "status=501"])

    def test_an_explosion_away_from_the_target_is_never_mined(self, frame):
        baskets = frame(2 * [[*range(3, 3000)], [0, 1]] + [[1]], "int")
        assert counts(sparkarm.mine(baskets, min_count=2, consequent=0)) == {(0, 1): 2}


class TestWeights:
    def test_huge_weights_and_weights_in_text_are_exact(self, table):
        listed = [(["a", "b"], "400000000000001"), (["a"], " 7.0 "), (["c"], "0")]
        baskets = table(listed, "items array<string>, n string")
        model = sparkarm.mine(baskets, weight="n", min_count=1)
        n = 400000000000001
        assert (model.n_baskets, counts(model)) == (
            n + 7,
            {("a",): n + 7, ("b",): n, ("a", "b"): n},
        )

    @pytest.mark.parametrize(
        ("weight", "kind", "message"),
        [
            (None, "int", 'has the value "null"'),
            (-1, "int", 'has the value "-1"'),
            (0.5, "double", 'has the value "0.5"'),
            ("1.000", "string", 'has the value "1.000"'),
            (600000000000000, "long", "adds up to more than"),
            (NOON.date(), "date", "is date"),
        ],
    )
    def test_a_weight_that_is_no_count_is_an_error(self, table, weight, kind, message):
        baskets = table([(["a"], weight), (["b"], weight)], f"items array<string>, n {kind}")
        with pytest.raises(sparkarm.InputError, match=message):
            sparkarm.mine(baskets, weight="n", min_count=1)
