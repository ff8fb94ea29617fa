from itertools import product

import numpy as np
import pytest

from sparkarm.kernels.fisher import log_p_values
from sparkarm.measures import with_measures
from sparkarm.options import FURTHER_MEASURES
from tests import oracle


def measures(spark, n, *counts):
    rules = spark.createDataFrame([counts], "freq long, antecedent_freq long, consequent_freq long")
    return with_measures(rules, f"{n}D").drop(*rules.columns).first().asDict()


def test_the_worked_example(spark):
    expected = {"support": 0.4, "confidence": 0.5, "lift": 5 / 6, "leverage": -0.08}
    assert measures(spark, 5, 2, 4, 3) == expected | {"conviction": 0.8}


@pytest.mark.parametrize("scale", [1, 10**15 + 37])
def test_independent_sides_have_exact_measures_at_any_size(spark, scale):
    rule = measures(spark, 77 * scale, 15 * scale, 33 * scale, 35 * scale)
    assert (rule["lift"], rule["leverage"], rule["conviction"]) == (1, 0, 1)


def test_products_beyond_64_bits_do_not_overflow(spark):
    counts = 9 * 10**12, 4 * 10**12, 5 * 10**12, 6 * 10**12
    assert measures(spark, *counts) == pytest.approx(oracle.measures(*counts), rel=1e-14)


def test_every_measure_of_every_small_table_has_its_textbook_value(spark):
    tables = [
        (both + left + right + neither, both, both + left, both + right)
        for both, left, right, neither in product([0, 1, 4], repeat=4)
    ][1:]
    log_p = log_p_values(*np.array(tables).T).tolist()
    rules = spark.createDataFrame(
        [(*table, p) for table, p in zip(tables, log_p, strict=True)],
        ["n", "freq", "antecedent_freq", "consequent_freq", "log_p"],
    )
    for rule in with_measures(rules, "double(n)", FURTHER_MEASURES).collect():
        expected = oracle.measures(*rule[:4]) | oracle.further_measures(*rule[:4])
        assert {name: rule[name] for name in expected} == pytest.approx(expected)
