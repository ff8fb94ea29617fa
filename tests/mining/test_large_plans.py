"""The plans for large input, on baskets that are sparse enough for each of their steps."""

import random
import warnings
from contextlib import nullcontext

import pytest
from pyspark.sql import functions as F

import sparkarm
from sparkarm.engine import kept
from sparkarm.engine.spark.frame import SparkFrame
from sparkarm.mining.apply import recount
from sparkarm.mining.itemsets import capped_results, pfp
from sparkarm.mining.rules import workloads
from tests import oracle, serverless
from tests.frames import size
from tests.mining.test_properties import partitioned, planned_as_large
from tests.results import counts, rows


def sparse_baskets(seed):
    """Of 400 items, of which most are frequent and few pairs are."""
    dice = random.Random(seed)
    bundles = [dice.sample(range(400), dice.randint(2, 4)) for _ in range(40)]
    return [
        sorted({*dice.sample(range(400), dice.randint(0, 3)), *dice.choice([[], *bundles])})
        for _ in range(900)
    ]


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"num_groups": 3}, marks=pytest.mark.core),
        {"num_groups": 2, "kind": "closed"},
        {"num_groups": 2, "kind": "maximal", "algorithm": "eclat"},
        pytest.param({"max_length": 2}, marks=pytest.mark.platforms),
    ],
    ids=str,
)
def test_shards_without_the_items_of_rare_pairs_give_the_same(frame, monkeypatch, options):
    baskets, filters, count_pairs = sparse_baskets(0), [], pfp.count_pairs
    monkeypatch.setattr(
        pfp, "count_pairs", lambda *given: filters.append(count_pairs(*given)) or filters[-1]
    )
    with planned_as_large():
        model = sparkarm.mine(partitioned(frame(baskets, "int"), 3), min_count=3, **options)
        found = counts(model), rows(model.rules)
    everything = oracle.itemsets(baskets, min_count=3, max_length=options.get("max_length"))
    expected = oracle.of_kind(everything, options.get("kind"), len(baskets))
    assert found[0] == expected
    rules = oracle.rules(everything, len(baskets), 0.5)
    assert found[1] == [rule for rule in rules if tuple(sorted(rule[0] + rule[1])) in expected]
    assert all(each.is_frequent.mean() < 0.2 for each in filters)
    assert len(filters) == ("num_groups" in options)  # pairs alone need no shards
    model.unpersist()


@pytest.mark.parametrize(
    "uses", ["closed", pytest.param("simpson", marks=pytest.mark.platforms), "by"]
)
def test_counts_are_the_same_whether_rules_or_baskets_travel(table, monkeypatch, uses):
    def counted():
        with planned_as_large():
            chosen = {"closed": {"kind": "closed"}, "simpson": {"simpson": "store"}, "by": {}}[uses]
            model = sparkarm.mine(sales, min_count=9, **chosen)
            return rows(model.evaluate(sales, by="store") if uses == "by" else model.rules)

    numbered = [(at % 3, basket) for at, basket in enumerate(sparse_baskets(1))]
    sales = partitioned(table(numbered, "store int, items array<int>"), 3)
    in_partitions = counted()
    monkeypatch.setattr(workloads, "MOST_SUBSETS", 0)
    monkeypatch.setattr(recount, "MOST_RULES", 0)
    assert in_partitions == counted()
    assert len(in_partitions) > 100


@pytest.mark.only_spark
def test_small_input_takes_one_job_and_a_large_result_goes_back_to_spark(frame, monkeypatch):
    def on_executors(**limits):
        with monkeypatch.context() as patch:
            for name, limit in limits.items():
                patch.setattr(kept if name == "HANDED_ROWS" else capped_results, name, limit)
            tasks.clear()
            model = sparkarm.mine(baskets, min_count=3)
            assert counts(model) == oracle.itemsets(sparse_baskets(2), min_count=3)
            assert size(model.rules) == model.n_rules
            model.unpersist()
        return {task.__name__ for task in tasks}

    baskets, tasks, run = frame(sparse_baskets(2), "int"), [], SparkFrame.run
    monkeypatch.setattr(
        SparkFrame, "run", lambda rows, task, *rest: tasks.append(task) or run(rows, task, *rest)
    )
    warnings.filterwarnings("ignore", "This platform caches nothing")
    assert on_executors() == {"_pack"}
    assert on_executors(HANDED_ROWS=9) == {"_pack", "_list_itemsets", "_list_rules"}
    assert "_grow_and_report" in on_executors(KEPT_BYTES=9)


class TestWithoutCache:
    @pytest.fixture
    def readings(self, spark, monkeypatch, tmp_path):
        """Baskets, and a way to the number of times that they have been read."""

        def noted(batches):
            with log.open("a") as file:
                file.write("x")
            yield from batches

        serverless.refuse_caching(spark, monkeypatch)
        log, numbered = tmp_path / "readings", list(enumerate(sparse_baskets(3)))
        sales = spark.createDataFrame(numbered, "id int, items array<int>").coalesce(1)
        sales = sales.mapInArrow(noted, sales.schema).withColumn("store", F.expr("id % 2"))
        return sales, lambda: len(log.read_text())

    @staticmethod
    def actions(model, tmp_path):
        yield model.rules.count()
        yield len(model.itemsets.collect())
        yield model.rules.where("lift > 1").write.parquet(str(tmp_path / "rules"))
        yield len(model.rules_to_pandas())
        yield model.with_rules(min_confidence=0.9).n_rules

    @pytest.mark.parametrize(
        ("options", "is_large", "by_mine", "by_rules"),
        [
            ({"kind": "closed", "simpson": "store"}, False, 1, 0),
            ({}, True, 4, 0),
            ({"kind": "closed"}, True, 4, 1),
            ({"kind": "closed", "work_dir": "work"}, True, 1, 0),
        ],
        ids=str,
    )
    def test_actions_read_the_source_no_more(
        self, readings, tmp_path, options, is_large, by_mine, by_rules
    ):
        (sales, n_readings), work_dir = readings, tmp_path / "work"
        options = options | ({"work_dir": work_dir} if "work_dir" in options else {})
        with planned_as_large() if is_large else nullcontext():
            model = sparkarm.mine(sales, min_count=3, **options)
            assert n_readings() == by_mine
            after = [n_readings() for _ in self.actions(model, tmp_path)]
        assert after == 5 * [by_mine + by_rules]
        model.unpersist()
        assert not list(work_dir.rglob("*.parquet"))

    def test_a_large_result_needs_a_work_dir(self, readings, tmp_path, monkeypatch):
        monkeypatch.setattr(capped_results, "KEPT_BYTES", 9)
        sales, n_readings = readings
        with pytest.warns(UserWarning, match="each action mines again. Give a `work_dir`"):
            expected = counts(sparkarm.mine(sales, min_count=3))
        before = n_readings()
        model = sparkarm.mine(sales, min_count=3, work_dir=tmp_path / "my [1] work")
        assert (counts(model), counts(model), n_readings()) == (expected, expected, before + 1)
        assert len(list(tmp_path.glob("my*/*/*.parquet"))) in (1, 2)  # the baskets are gone
        model.unpersist()
        assert not list(tmp_path.glob("my*/*/*.parquet"))


def test_a_work_dir_inside_the_input_is_refused(session, file):
    folder = file("sales/a.txt", "a b\n").parent
    with pytest.raises(sparkarm.OptionError, match="`work_dir` lies inside the input"):
        sparkarm.mine(sparkarm.read_baskets(session, folder), min_count=1, work_dir=folder / "work")
