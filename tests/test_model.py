"""A model mines once, keeps to one reading of its source, and lets go of what it cached."""

import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

import sparkarm
from sparkarm.engine.choice import frame_of
from sparkarm.mining.itemsets import capped_results, groups
from tests import serverless
from tests.frames import size
from tests.results import counts, rows, sides

BASKETS = 2 * [["a", "b"]] + 3 * [["a"]] + 5 * [["c"]]


@pytest.fixture
def without_cache(monkeypatch, spark):
    serverless.refuse_caching(spark, monkeypatch)


@pytest.mark.cached
def test_the_source_is_not_needed_once_it_is_mined(session, file, tmp_path):
    path = file("baskets.txt", "a b\na b\nc\n")
    model = sparkarm.mine(sparkarm.read_baskets(session, path), min_count=1)
    path.unlink()
    assert size(model.rules) == 2
    if session:
        model.rules.show()
        model.rules.write.parquet(str(tmp_path / "rules"))
        assert pq.read_table(tmp_path / "rules").num_rows == 2
    assert sides(model.with_rules(min_lift=2)) == set()
    assert len(counts(model)) == 4


@pytest.mark.cached
def test_mining_a_changed_file_again_gives_the_new_result(session, file):
    path = file("baskets.txt", "a b\n")
    first = sparkarm.mine(sparkarm.read_baskets(session, path), min_count=1)
    path.write_text("a c\n")
    second = sparkarm.mine(sparkarm.read_baskets(session, path), min_count=1)
    assert (sides(first), sides(second)) == ({"a>b", "b>a"}, {"a>c", "c>a"})


def test_with_rules_keeps_what_was_given_and_leaves_the_model_alone(frame):
    model = sparkarm.mine(frame(BASKETS), min_count=1)
    assert sides(model.with_rules(min_lift=2)) == {"a>b", "b>a"}  # no confidence floor
    strict = model.with_rules(min_confidence=0.9).with_rules(min_lift=2)
    assert sides(strict) == {"b>a"}
    assert sides(strict.with_rules(min_confidence=None)) == {"a>b", "b>a"}
    assert sides(model) == {"b>a"}
    with pytest.raises(sparkarm.OptionError, match="does not mine again"):
        model.with_rules(min_support=0.1)


@pytest.mark.classic
@pytest.mark.only_spark
def test_nothing_stays_cached_after_unpersist_or_a_failure(spark, frame, monkeypatch):
    def persisted():
        return set(spark.sparkContext._jsc.getPersistentRDDs())

    monkeypatch.setattr(capped_results, "KEPT_BYTES", 0)
    spark.catalog.clearCache()
    checkpoints = persisted()  # of earlier tests, which only the JVM's collector frees
    baskets = frame(BASKETS).cache()
    model = sparkarm.mine(baskets, min_count=1)
    assert size(model.rules) == 1
    model.with_rules(min_confidence=0).unpersist()
    with pytest.raises(sparkarm.TooManyResultsError):
        sparkarm.mine(baskets, min_count=1, max_results=1)
    assert len(persisted() - checkpoints) == 1  # the caller's own
    assert sides(model) == {"b>a"}


@pytest.mark.only_spark
def test_the_callers_configuration_is_left_alone(spark, frame):
    before = rows(spark.sql("SET"))
    assert sides(sparkarm.mine(frame(BASKETS), min_count=1)) == {"b>a"}
    assert rows(spark.sql("SET")) == before


@pytest.mark.usefixtures("without_cache")
class TestWithoutCache:
    @pytest.mark.only_spark
    def test_the_order_of_rows_and_items_may_change_between_readings(self, frame):
        def shuffled(items):
            import random

            return random.SystemRandom().sample(items, len(items))

        column = F.udf(shuffled, "array<string>", useArrow=False).asNondeterministic()("items")
        baskets = frame(20 * BASKETS).select(column.alias("items")).repartition(3, "items")
        model = sparkarm.mine(baskets, min_count=1, num_groups=2)
        assert sides(model) == {"b>a"}
        model.unpersist()

    @pytest.mark.parametrize("copied_items", [0, groups.COPIED_ITEMS])
    def test_a_random_source_is_an_error(self, spark, monkeypatch, copied_items):
        monkeypatch.setattr(groups, "COPIED_ITEMS", copied_items)
        draw = "int(double(reflect('java.lang.Math', 'random')) * 9)"
        baskets = spark.range(200).selectExpr(f"array({draw}) AS items")
        with pytest.raises(sparkarm.InputError, match="changed between two readings"):
            sparkarm.mine(baskets, min_count=1, num_groups=2)

    @pytest.mark.filterwarnings("ignore:This platform caches nothing")
    @pytest.mark.parametrize("new_content", ["a d\nc b\n", "   \n   \n"])
    def test_a_later_change_is_an_error_too(self, spark, file, monkeypatch, new_content):
        monkeypatch.setattr(capped_results, "KEPT_BYTES", 0)
        path = file("baskets.txt", "a b\nc d\n")
        model = sparkarm.mine(sparkarm.read_baskets(spark, path), min_count=1)
        path.write_text(new_content)
        for use in (lambda: model.itemsets.collect(), lambda: model.rules.collect()):
            with pytest.raises(Exception, match="changed between two readings"):
                use()


def test_collecting_as_arrow_keeps_the_schema_of_no_rows(table):
    assert frame_of(table([], "id long"), "test").collect().schema.names == ["id"]
