import random
from itertools import product

import numpy as np
import pytest

from sparkarm.kernels.rules.fisher import log_p_values
from sparkarm.measures import measure_columns
from sparkarm.mining.rules import simpson
from sparkarm.options import FURTHER_MEASURES
from tests import oracle
from tests.frames import columns, records, select

COUNTS = "n long, freq long, antecedent_freq long, consequent_freq long"


def measures(table, n, *counts):
    [rule] = records(select(table([(n, *counts)], COUNTS), *measure_columns(f"{n}D")))
    return rule.asDict()


def with_measures(rules, further):
    return records(select(rules, *columns(rules), *measure_columns("double(n)", further)))


def test_the_worked_example(table):
    expected = {"support": 0.4, "confidence": 0.5, "lift": 5 / 6, "leverage": -0.08}
    assert measures(table, 5, 2, 4, 3) == expected | {"conviction": 0.8}


@pytest.mark.parametrize("scale", [1, 10**15 + 37])
def test_independent_sides_have_exact_measures_at_any_size(table, scale):
    rule = measures(table, 77 * scale, 15 * scale, 33 * scale, 35 * scale)
    assert (rule["lift"], rule["leverage"], rule["conviction"]) == (1, 0, 1)


def test_products_beyond_64_bits_do_not_overflow(table):
    counts = 9 * 10**12, 4 * 10**12, 5 * 10**12, 6 * 10**12
    assert measures(table, *counts) == pytest.approx(oracle.measures(*counts), rel=1e-14)


def test_every_measure_of_every_small_table_has_its_textbook_value(table):
    tables = [
        (both + left + right + neither, both, both + left, both + right)
        for both, left, right, neither in product([0, 1, 4], repeat=4)
    ][1:]
    log_p = log_p_values(*np.array(tables).T).tolist()
    listed = [(*counts, p) for counts, p in zip(tables, log_p, strict=True)]
    for rule in with_measures(table(listed, f"{COUNTS}, log_p double"), FURTHER_MEASURES):
        expected = oracle.measures(*rule[:4]) | oracle.further_measures(*rule[:4])
        assert {name: rule[name] for name in expected} == pytest.approx(expected)


def nearly_independent(dice, n):
    left, right = (dice.choice([dice.randrange(1, n), n - dice.randint(1, 9)]) for _ in "ac")
    both = left * right // n + dice.randint(-2, 2)
    return n, min(max(both, left + right - n, 0), left, right), left, right


def test_measures_keep_their_digits_in_any_number_of_baskets(table, monkeypatch):
    monkeypatch.setattr(oracle, "p_value", lambda *_: 0)  # its sum would never end
    dice, further = random.Random(0), FURTHER_MEASURES[:-2]
    tables = [
        nearly_independent(dice, 10**digits - 11) for digits in range(7, 16) for _ in range(30)
    ]
    for rule in with_measures(table(tables, COUNTS), further):
        expected = oracle.measures(*rule[:4]) | oracle.further_measures(*rule[:4])
        del expected["p_value"]
        assert {name: rule[name] for name in expected} == pytest.approx(expected, rel=1e-14, abs=0)


def test_a_segment_agrees_with_a_rule_by_however_little():
    big = 10**14 + 1
    # f n - a c is 1 in each segment.
    n, both = np.array([4 * big, 4 * big]), np.array([[big, big]])
    left, right = np.array([[2 * big + 1, 2 * big + 1]]), np.array([[2 * big - 1, 2 * big - 1]])
    assert simpson.compare(n, both, left, right)["n_agreeing"].tolist() == [2]
