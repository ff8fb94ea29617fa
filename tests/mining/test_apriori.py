"""What Apriori alone promises. Its results are tested beside those of the other algorithms."""

from functools import partial

import pytest

import sparkarm
from sparkarm.kernels.apriori import levels
from sparkarm.mining.prepare import counting, totals
from tests import serverless
from tests.frames import size
from tests.results import counts

mine = partial(sparkarm.mine, algorithm="apriori")


@pytest.mark.classic
def test_no_basket_is_shuffled_and_the_counts_do_not_grow_with_the_baskets(spark, monkeypatch):
    def shuffled_bytes(n_baskets):
        draws = (f"pmod(xxhash64(id, {at}), 40)" for at in range(4))
        baskets = spark.range(0, n_baskets, 1, n_baskets // 50_000).selectExpr(
            f"array({', '.join(draws)}) AS items"
        )
        before = total()
        assert mine(baskets, min_support=0.002, max_length=2, num_groups=2).n_itemsets == 40 + 780
        return total() - before

    def total():
        context = spark.sparkContext._jsc.sc()
        context.listenerBus().waitUntilEmpty()
        return context.statusStore().executorSummary("driver").totalShuffleWrite()

    assert shuffled_bytes(100_000) == 0
    monkeypatch.setattr(totals, "COLLECTED_COUNTS", 0)
    monkeypatch.setattr(counting, "EARLY_PARTITIONS", 0)
    monkeypatch.setattr(counting, "_COUNTS_PER_TASK", 0)
    assert 1000 < shuffled_bytes(400_000) < 1.25 * shuffled_bytes(100_000)


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("MAX_JOINS", "join more than 5 candidates of 2 items"),
        ("MAX_HELD_ITEMS", "keep more than 5 items"),
        ("MAX_CANDIDATES", "count more than 5 candidates of 2 items"),
    ],
)
def test_more_than_the_driver_may_hold_is_an_error(frame, monkeypatch, limit, cause):
    monkeypatch.setattr(levels, limit, 5)
    with pytest.raises(sparkarm.TooManyResultsError, match=f"{cause}.*`algorithm` fpgrowth"):
        mine(frame([[*"abcd"]]), min_count=1)


@pytest.mark.classic
def test_3000_items_are_refused_at_once_and_make_one_closed_set(frame):
    baskets = frame(2 * [[*range(3000)]], "int")
    with pytest.raises(sparkarm.TooManyResultsError, match="`max_length`"):
        mine(baskets, min_count=2)
    assert counts(mine(baskets, min_count=2, kind="closed")) == {tuple(range(3000)): 2}


def test_max_results_holds(frame):
    with pytest.raises(sparkarm.TooManyResultsError, match="More than 14 itemsets"):
        mine(frame([[*"abcd"]]), min_count=1, max_results=14)


@pytest.mark.filterwarnings("ignore::sparkarm.errors.EmptyResultWarning")
def test_nothing_frequent_gives_empty_frames(frame):
    model = mine(frame([["a"], ["b"]]), min_count=2)
    assert (size(model.itemsets), size(model.rules), model.n_rules) == (0, 0, 0)


@pytest.mark.parametrize("early_partitions", [0, counting.EARLY_PARTITIONS])
def test_a_source_that_changes_between_passes_is_an_error(spark, monkeypatch, early_partitions):
    serverless.refuse_caching(spark, monkeypatch)
    monkeypatch.setattr(counting, "EARLY_PARTITIONS", early_partitions)
    draw = "int(double(reflect('java.lang.Math', 'random')) * 9)"
    with pytest.raises(sparkarm.InputError, match="changed between two readings"):
        mine(spark.range(200).selectExpr(f"array({draw}, 10) AS items"), min_count=1, num_groups=2)


def test_the_result_needs_neither_a_cache_nor_the_source(session, file):
    path = file("baskets.txt", "a b\na b\nc\n")
    model = mine(sparkarm.read_baskets(session, path), min_count=2)
    model.unpersist()
    path.unlink()
    assert size(model.rules) == 2
