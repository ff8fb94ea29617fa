"""The correction for many tests, on data whose truth is known."""

import math

import numpy as np
import pytest

import sparkarm
from benchmarks.shuffles import PLANTED, shuffled_groceries
from tests.results import rows


def test_the_number_of_tests_is_that_of_all_possible_rules_over_their_share_of_alpha(frame):
    model = sparkarm.mine(frame([[*"abc"], [*"d"]]), min_count=1, alpha=0.05)
    assert model.n_tests == {2: 12 * 2, 3: 24 * 4}
    assert model.with_rules(max_consequent=1).n_tests == {2: 12 * 2, 3: 12 * 4}
    assert model.with_rules(alpha=None).n_tests is None


def test_p_values_and_numbers_of_tests_may_leave_the_range_of_a_double(table):
    baskets = table([(["a", "b"], 1000), ([], 1000)], "items array<string>, n int")
    model = sparkarm.mine(
        baskets, weight="n", min_count=1, alpha=0.05, measures="p_value,log_p_value"
    )
    log_p = -math.log(math.comb(2000, 1000))  # of about 1e-600
    assert rows(model.rules, "p_value", "log_p_value") == 2 * [(0, pytest.approx(log_p))]
    assert [model.with_rules(n_tests=10**power).n_rules for power in (598, 600)] == [2, 0]


@pytest.mark.classic
def test_shuffled_groceries_give_no_rules_but_those_that_were_planted(session, data, monkeypatch):
    if not session:
        monkeypatch.setattr("benchmarks.shuffles.frame_of_arrow", lambda _, table: table)
    options = {"by": "shuffle", "min_support": 0.001, "min_confidence": 0.1, "alpha": 0.05}
    chance = sparkarm.mine(shuffled_groceries(session, data, np.random.default_rng(0)), **options)
    assert chance.n_segments == 20
    assert len({*rows(chance.rules, "shuffle")}) <= 3

    planted = shuffled_groceries(session, data, np.random.default_rng(1), PLANTED)
    found = rows(sparkarm.mine(planted, **options).rules, "shuffle", "antecedent", "consequent")
    assert {(at, left, (right,)) for at in range(20) for left, right, _ in PLANTED} <= {*found}
