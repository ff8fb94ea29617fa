"""Thresholds, groups and their placement."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyspark.sql import functions as F

from sparkarm.engine.choice import frame_of
from sparkarm.engine.serialize import deserialized, serialized
from sparkarm.engine.spark.partitioning import partition_keys
from sparkarm.engine.tasks import received
from sparkarm.mining.itemsets.constraints import find_constraints
from sparkarm.mining.itemsets.groups import (
    INDEXED_FAMILIES,
    are_cheap_to_copy,
    plan_mining_groups,
    plan_rule_groups,
)
from sparkarm.mining.prepare.counting import least_count
from sparkarm.mining.prepare.packing import pack_baskets
from sparkarm.mining.prepare.segments import Segments
from sparkarm.mining.prepare.vocabulary import InputStats, Vocabulary
from sparkarm.options import BasketOptions, MiningOptions


@given(st.integers(1, 10**12), st.floats(0, 1, exclude_min=True))
def test_the_least_count_passes_and_one_less_does_not(n, min_support):
    count = least_count(min_support, n)
    assert (count - 1) / n < min_support <= count / n


@pytest.mark.parametrize("n", [1, 2, 16, 333])
def test_spark_hashes_each_key_to_its_own_partition(spark, n):
    keys = spark.createDataFrame([(int(key),) for key in partition_keys(n)], "key int")
    assert [row[0] for row in keys.selectExpr(f"pmod(hash(key), {n})").collect()] == list(range(n))


def test_groups_that_share_a_partition_are_kept_apart():
    rows = [(7, "a"), (2, "b"), (7, None), (7, "c"), (2, "d")]
    batches = (pa.record_batch([[group], serialized(x)], ["group", "payload"]) for group, x in rows)
    found = {group: list(deserialized(cells)) for group, cells in received(batches)}
    assert found == {7: ["a", "c"], 2: ["b", "d"]}


def constraints(counts, n, min_count, **options):
    size, ranks = counts.sum() / n, np.arange(len(counts))
    stats = InputStats(n, n, 0, len(counts), counts.sum(), size, n * 2**size)
    segments = Segments({}, pa.table({}), np.array([n]), np.array([min_count]))
    vocabulary = Vocabulary(stats, segments, None, pa.array(ranks), 0 * ranks, counts, ranks)
    return find_constraints(vocabulary, MiningOptions(min_count=min_count, **options), None)


@pytest.mark.parametrize(
    ("n", "n_groups", "copies_all"), [(1000, 1, True), (10**6, 4, True), (10**8, 84, False)]
)
def test_tiny_input_takes_one_task_and_large_input_more_than_the_cores(n, n_groups, copies_all):
    wanted = constraints(np.full(1000, n // 100), n, n // 100)
    assert plan_mining_groups(wanted, cores=4, wanted=None).number == n_groups
    assert are_cheap_to_copy(wanted.vocabulary.stats, n_groups) == copies_all


def test_the_suffixes_of_dense_data_are_shared_among_groups():
    groups = plan_mining_groups(constraints(np.full(26, 9900), 10_000, 5000), cores=64, wanted=None)
    assert set(groups.owners.values) == set(range(64))
    assert groups.owners.lengths[0] == 1
    assert groups.owners.lengths[-1] > 64  # far more than it has second ranks


def test_a_target_is_the_only_suffix_and_all_groups_share_it():
    targeted = constraints(np.full(5000, 4000), 1_000_000, 100, consequent=7)
    groups = plan_mining_groups(targeted, cores=8, wanted=None)
    assert targeted.vocabulary.items_by_rank[-1].as_py() == 7
    assert groups.owners.lengths[:-1].sum() == 0
    assert set(groups.owners.values) == set(range(8))


def test_parts_share_the_families_and_fill_whole_waves_of_tasks():
    work = np.arange(1, 1001) * (9 * INDEXED_FAMILIES // 1_001_000)
    groups = plan_rule_groups(work, work, cores=4, wanted=None)
    loads = np.bincount(groups.part_of_rank, work)
    assert groups.number == len(loads) == 12
    assert loads.max() < 1.01 * loads.mean()


def test_a_part_with_most_itemsets_gets_most_groups():
    families = np.full(4, INDEXED_FAMILIES // 2)
    groups = plan_rule_groups(families * [1, 1, 1, 100], families, cores=4, wanted=None)
    assert [len(groups.of_part(part)) for part in groups.part_of_rank] == [1, 1, 1, 4]
    assert [groups.turn(group) for group in groups.of_part(3)] == [(turn, 4) for turn in range(4)]


@pytest.mark.classic
@pytest.mark.parametrize(("n_partitions", "n_tasks"), [(200, 4), (7, 7)])
def test_only_sparks_default_number_of_partitions_is_lowered(
    spark, configured, n_partitions, n_tasks
):
    configured("spark.sql.shuffle.partitions", n_partitions)
    configured("spark.sql.adaptive.enabled", "false")
    sales = spark.range(100).selectExpr("id % 30 AS receipt", "id")
    baskets = sales.groupBy("receipt").agg(F.collect_set("id").alias("items"))
    packed = pack_baskets(frame_of(baskets, "test"), BasketOptions())
    assert packed.frame.native.rdd.getNumPartitions() == n_tasks
