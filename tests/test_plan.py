"""Thresholds, groups and their placement."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkarm.mining.groups import INDEXED_ITEMSETS, plan_rule_groups
from sparkarm.mining.tasks import partition_keys
from sparkarm.mining.vocabulary import least_count


@given(st.integers(1, 10**12), st.floats(0, 1, exclude_min=True))
def test_the_least_count_passes_and_one_less_does_not(n, min_support):
    count = least_count(min_support, n)
    assert (count - 1) / n < min_support <= count / n


@pytest.mark.parametrize("n", [1, 2, 16, 333])
def test_spark_hashes_each_key_to_its_own_partition(spark, n):
    keys = spark.createDataFrame([(int(key),) for key in partition_keys(n)], "key int")
    assert [row[0] for row in keys.selectExpr(f"pmod(hash(key), {n})").collect()] == list(range(n))


def test_groups_share_the_work_and_fill_whole_waves_of_tasks():
    work = np.arange(1, 1001) * (9 * INDEXED_ITEMSETS // 500_500)
    groups = plan_rule_groups(work, cores=4, wanted=None)
    loads = np.bincount(groups.of_rank, work)
    assert groups.number == len(loads) == 12
    assert loads.max() < 1.01 * loads.mean()
