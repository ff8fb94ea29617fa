"""A file that changes after it was opened gives one version, or an error.

Only a Spark frame reads its files after the reader has returned.
"""

import os
import warnings

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sparkarm
from sparkarm import InputError
from sparkarm.mining.itemsets.frequent import mine_itemsets
from sparkarm.ml import FPGrowth
from tests.workbooks import workbook

CHANGED = "has changed since it was opened"
EVENTS = "user,time,page\n1,2024-01-01 10:00:00,a\n1,2024-01-01 10:00:01,b\n"


def parquet(items):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table({"items": [[item] for item in items]}), sink)
    return sink.getvalue().to_pybytes()


FORMATS = {
    "a.parquet": parquet,
    "a.jsonl": lambda items: "".join(f'{{"items": ["{item}"]}}\n' for item in items),
    "a.xlsx": lambda items: workbook(Sales=[["items"], *([item] for item in items)]),
    "é [1] 50%.csv": lambda items: "\n".join(["items", *items, ""]),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_that_grew_or_shrank_is_an_error(spark, file, name):
    path = file(name, FORMATS[name]("abc"))
    baskets = sparkarm.read_baskets(spark, path, items_column="items").where("size(items) > 0")
    for items in ("uvwxyz", "u"):
        file(name, FORMATS[name](items))
        with pytest.raises(InputError, match=CHANGED):
            sparkarm.mine(baskets, min_count=1)


@pytest.mark.only_spark
def test_every_reader_and_every_use_notices(spark, frame, file):
    model, path = sparkarm.mine(frame([["a", "b"]]), min_count=1), file("a.txt", "a b\n")
    baskets, sequences = sparkarm.read_baskets(spark, path), sparkarm.read_sequences(spark, path)
    events = sparkarm.read_events(spark, log := file("log.csv", EVENTS), time="time")
    visits = sparkarm.sessionize(events, key="user", time="time", item="page", idle="1h")
    labelled = sparkarm.to_baskets(frame([["a"]]), labels=file("names.csv", "code,name\na,Tea\n"))
    named = sparkarm.read_baskets(spark, file("b.txt", "a\n"), labels=path.with_name("names.csv"))
    file("new.txt", "b c\na b\n").replace(path)
    log.unlink()
    file("names.csv", "name,code\nTea,a\n")
    for use in (
        lambda: model.evaluate(baskets),
        lambda: model.recommend(baskets),
        lambda: sparkarm.mine(frame([["a"]]).union(baskets), min_count=1),
        lambda: sparkarm.mine_sequences(sequences, min_count=1),
        lambda: sparkarm.mine(named, min_count=1),
        lambda: sparkarm.mine(visits, min_count=1),
    ):
        with pytest.raises(InputError, match=CHANGED):
            use()
    with pytest.warns(UserWarning, match="names.csv has changed .* no labels"):
        assert "items_labels" not in sparkarm.mine(labelled, min_count=1).itemsets.columns


@pytest.mark.classic
def test_a_change_during_mining_is_noticed_though_size_and_time_stay(spark, file, monkeypatch):
    def rewrite_and_mine(*arguments):
        status = path.stat()
        path.write_text("c d\n")
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        return mine_itemsets(*arguments)

    path = file("a.txt", "a b\n")
    monkeypatch.setattr("sparkarm.api.mine_itemsets", rewrite_and_mine)
    with pytest.raises(InputError, match=CHANGED):
        sparkarm.mine(sparkarm.read_baskets(spark, path), min_count=1)


@pytest.mark.classic
def test_a_cache_that_is_still_empty_is_no_excuse(spark, file):
    baskets = sparkarm.read_baskets(spark, file("a.txt", "a b\n")).cache()
    file("a.txt", "cc dd ee\nff\n")
    with pytest.raises(InputError, match=CHANGED):
        sparkarm.mine(baskets, min_count=1)
    baskets.unpersist()


@pytest.mark.cached
def test_copies_and_a_folder_that_gained_a_file_stay_usable(spark, file, tmp_path):
    baskets = sparkarm.read_baskets(spark, file("data/a.txt", "a b\n").parent)
    file("data/b.txt", "a b\n")
    assert sparkarm.mine(baskets, min_count=1).n_itemsets == 3
    baskets.write.parquet(stored := str(tmp_path / "stored"))
    baskets.cache().count()
    file("data/a.txt", "c\n")
    for copy in (baskets.where("size(items) > 0"), spark.read.parquet(stored)):
        assert sparkarm.mine(copy, min_count=1).n_itemsets == 3
    baskets.unpersist()


@pytest.fixture
def too_large_for_the_driver(monkeypatch):
    monkeypatch.setattr("sparkarm.mining.itemsets.capped_results.KEPT_BYTES", 0)
    monkeypatch.setattr("sparkarm.mining.apply.recount.MOST_RULES", 0)
    warnings.filterwarnings("ignore", "This platform caches nothing")


def test_a_model_that_reads_again_names_the_change(spark, file, too_large_for_the_driver):
    baskets = sparkarm.read_baskets(spark, file("a.txt", "a b\nc d\n"))
    model = sparkarm.mine(baskets, min_count=1, alpha=0.5, correction="bh")
    model.unpersist()
    file("a.txt", "a d\nc b\n")
    with pytest.raises(InputError, match="changed"):
        model.recommender("lift")


@pytest.mark.classic
def test_mllibs_writer_names_the_change(spark, file, tmp_path, too_large_for_the_driver):
    fitted = FPGrowth().fit(sparkarm.read_baskets(spark, file("a.txt", "a b\nc d\n")))
    fitted.model.unpersist()
    file("a.txt", "a d\nc b\n")
    with pytest.raises(InputError, match="changed"):
        fitted.save(str(tmp_path / "model"))


@pytest.mark.classic
@pytest.mark.only_spark
def test_evaluate_keeps_a_cache_only_for_results_in_use(spark, frame, too_large_for_the_driver):
    def n_cached():
        return spark.sparkContext._jsc.getPersistentRDDs().size() - n_before

    baskets = frame([["a", "b"]])
    model = sparkarm.mine(baskets, min_count=1)
    kept = model.evaluate(baskets)
    n_before = spark.sparkContext._jsc.getPersistentRDDs().size()
    with pytest.raises(InputError):
        model.evaluate(frame([[1]], "int"))
    assert n_cached() == 0
    for _ in range(3):
        model.evaluate(baskets)
    assert (n_cached(), kept.count()) == (1, 2)
    model.unpersist()
    assert n_cached() < -1
