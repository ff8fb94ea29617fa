"""What goes in decides the engine, and the kind of frame that comes out."""

import gc
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from typer.testing import CliRunner

import sparkarm
from sparkarm.cli import engines
from sparkarm.cli.app import app
from sparkarm.options import OutputOptions, ReadOptions, SessionOptions
from sparkarm.read import origin
from tests.frames import dtypes
from tests.results import baskets_of, counts, rows, sides, words

BASKETS = [["a", "b"], ["a"], ["a", "b", "c"], []]
COUNTS = {("a",): 3, ("b",): 2, ("a", "b"): 2}
SALES = {"no": [1, 1, 2, 2, 3], "sku": [7, 8, 7, 8, 7], "name": ["tea", "jam"] * 2 + ["tea"]}
FRAMES = {pd.DataFrame: pd.DataFrame, pl.DataFrame: pl.DataFrame, pa.Table: pa.table}
ALL_KINDS = pytest.mark.parametrize("kind", FRAMES, ids=lambda kind: kind.__module__)


@pytest.mark.parametrize(
    ("baskets", "kind"),
    [
        (BASKETS, pd.DataFrame),
        (tuple(map(tuple, BASKETS)), pd.DataFrame),
        (list(map(set, BASKETS)), pd.DataFrame),
        (list(map(frozenset, BASKETS)), pd.DataFrame),
        (pd.Series(BASKETS, index=[9, 9, 3, 1]), pd.DataFrame),
        (pd.Series([pd.array(each, "string") for each in BASKETS]), pd.DataFrame),
        (pd.DataFrame({"Items": BASKETS, "other": [object()] * 4}), pd.DataFrame),
        (pl.Series(BASKETS), pl.DataFrame),
        (pl.DataFrame({"items": BASKETS}), pl.DataFrame),
        (pl.DataFrame({"items": BASKETS}).cast(pl.List(pl.Categorical)).lazy(), pl.DataFrame),
        (pa.array(BASKETS, pa.large_list(pa.large_string())), pa.Table),
        (pa.table({"items": [["z"], *BASKETS]})[1:], pa.Table),
        (pa.RecordBatch.from_pydict({"items": BASKETS}), pa.Table),
    ],
    ids=lambda value: getattr(value, "__name__", type(value).__name__),
)
def test_baskets_in_memory_give_frames_of_their_kind(baskets, kind):
    model = sparkarm.mine(baskets, min_support=0.5)
    assert (model.n_baskets, counts(model), sides(model)) == (4, COUNTS, {"a>b", "b>a"})
    paths = sparkarm.mine_sequences(baskets, min_count=3, items_column="items")
    results = model.itemsets, model.rules, model.segments, paths.patterns, paths.rules
    used = model.evaluate(baskets), model.recommend(baskets)
    assert {type(frame) for frame in (*results, *used)} == {kind}


@ALL_KINDS
def test_a_model_answers_in_the_kind_of_the_baskets_that_it_is_given(kind):
    model, carts = sparkarm.mine(BASKETS, min_count=2), FRAMES[kind]({"items": [["b"], ["c"]]})
    some = model.rules[model.rules.confidence == 1]
    evaluated, recommended = model.evaluate(carts, rules=some), model.recommend(carts, rules=some)
    assert type(evaluated) is type(recommended) is kind
    assert rows(evaluated, "antecedent", "freq", "antecedent_freq") == [(("b",), 0, 1)]
    assert [len(best) for _, best in rows(recommended)] == [1, 0]


@ALL_KINDS
def test_shaped_frames_keep_their_labels_while_they_exist(kind, monkeypatch):
    monkeypatch.setattr(origin, "_LATEST_NAMES", 1)
    monkeypatch.setattr(origin, "_names", {})

    def shaped():
        return sparkarm.to_baskets(FRAMES[kind](SALES), basket="no", item="sku", labels="name")

    baskets = shaped()
    for _ in range(3):
        shaped()
        gc.collect()
    assert type(baskets) is kind
    assert len(origin._names) == 2
    model = sparkarm.mine(baskets, min_count=3)
    assert rows(model.itemsets, "items", "items_labels") == [((7,), ("tea",))]


def test_baskets_from_a_file_outlive_it_and_can_be_filtered(file):
    path = file("sales.csv", pd.DataFrame(SALES).to_csv(index=False))
    baskets = sparkarm.read_baskets(path, basket="no", item="sku", labels="name")
    path.unlink()
    model = sparkarm.mine(baskets[baskets.no != "3"], min_count=2)
    assert rows(model.rules, "antecedent_labels") == [(("jam",),), (("tea",),)]


def test_pandas_frames_are_ordinary_ones(tmp_path):
    rules = sparkarm.mine(BASKETS, min_count=2).rules.sort_values("confidence")
    assert rules.antecedent.tolist() == [["a"], ["b"]]
    assert rules.consequent.map(lambda items: "a" in items).tolist() == [False, True]
    if pd.__version__ >= "2.2":
        assert rules.explode("antecedent").antecedent.tolist() == ["a", "b"]
    rules.loc[rules.index[0], "freq"] = 0
    rules.to_parquet(tmp_path / "rules.parquet", index=False)
    assert rows(pl.read_parquet(tmp_path / "rules.parquet")) == rows(rules)


def test_no_key_is_rounded_on_its_way_through_pandas():
    table = pa.table(
        {"shop": [2**60 + 1, None], "price": [Decimal("1.50")] * 2, "items": [[1], [2]]}
    )
    baskets = table.to_pandas(types_mapper=pd.ArrowDtype)
    model = sparkarm.mine(baskets, by=["shop", "price"], min_count=1)
    assert rows(model.segments, "shop") == [(None,), (2**60 + 1,)]
    assert dtypes(model.segments)[:2] == [("shop", "bigint"), ("price", "decimal(3,2)")]


@pytest.mark.parametrize(
    ("baskets", "cause"),
    [
        ("sales.csv", "not a builtins.str. Use sparkarm.read_baskets"),
        (["tea", "milk"], "is string. It must be an array"),
        ([["tea"], "milk"], "lists beside single values"),
        (["milk", ["tea"]], "lists beside single values"),
        ([], "is string|no basket"),
        (pd.DataFrame({"tea": [True]}), 'no column "items"'),
    ],
)
def test_what_is_no_baskets(baskets, cause):
    with pytest.raises(sparkarm.InputError, match=cause):
        sparkarm.mine(baskets, min_count=1)


def test_a_loaded_model_outlives_the_next_run_on_its_folder(tmp_path):
    sparkarm.mine(BASKETS, min_count=2).save(tmp_path / "out")
    model = sparkarm.load(tmp_path / "out")
    sparkarm.mine([["x", "y"]], min_count=1).save(tmp_path / "out", overwrite=True)
    assert (counts(model), sides(model)) == (COUNTS, {"a>b", "b>a"})


def test_profile_is_a_function(frame):
    profile = sparkarm.profile(frame(BASKETS), top=2)
    assert profile[:4] == (4, 3, {0: 1, 1: 1, 2: 1, 3: 1}, [("a", 3), ("b", 2)])
    assert [(level.min_count, level.n_itemsets) for level in profile.levels] == [(3, 1), (2, 3)]


@pytest.mark.core
def test_models_and_frames_cross_between_the_engines(spark, tmp_path):
    on_spark = sparkarm.to_baskets(pd.DataFrame({"items": BASKETS}), spark=spark)
    assert baskets_of(on_spark) == sorted(map(tuple, BASKETS))
    models = {
        "local": sparkarm.mine(BASKETS, min_count=2),
        "spark": sparkarm.mine(on_spark, min_count=2),
    }
    expected = rows(models["local"].rules)
    assert rows(models["local"].evaluate(on_spark)) == expected
    assert rows(models["spark"].evaluate(BASKETS)) == expected
    assert rows(models["local"].recommend(on_spark)) == rows(models["spark"].recommend(BASKETS))
    for (name, model), session in zip(models.items(), (spark, None), strict=True):
        model.save(tmp_path / name)
        assert rows(sparkarm.load(session, tmp_path / name).rules) == expected


class TestTheEngineOfACommand:
    @pytest.fixture(autouse=True)
    def folder(self, file, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        monkeypatch.delenv("PYSPARK_GATEWAY_PORT", raising=False)
        monkeypatch.delenv("SPARK_REMOTE", raising=False)
        file("sales.csv", "tea,jam\ntea\n")
        file("lake/_delta_log/0.json", "{}")
        file("lake/part-0.parquet", "PAR1")

    @pytest.mark.parametrize(
        ("input", "given", "cause"),
        [
            ("sales.csv", {"labels": "name", "output": "out"}, None),
            ("s*.csv", {}, None),
            ("misspelt.csv", {}, None),
            ("shop.sales", {}, "shop.sales"),
            ("lake", {}, "The Delta table lake"),
            ("s3a://me:secret@shop/sales.csv", {}, "s3a://shop/sales.csv"),
            ("sales.csv", {"output": "hdfs://nn/out"}, "hdfs://nn/out"),
            ("sales.csv", {"taxonomy": "shop.products"}, "shop.products"),
            ("sales.csv", {"output": "out", "output_format": "table"}, "A table"),
            ("sales.csv", {"master": "yarn"}, "`master`"),
        ],
    )
    def test_auto_takes_spark_only_for_what_needs_it(self, input, given, cause):
        session, wanted = SessionOptions.pick(given), OutputOptions.pick(given)
        assert engines._needs_spark(session, [input], wanted, ReadOptions(), given) == cause

    def test_the_summary_names_it(self):
        run = CliRunner().invoke(app, ["mine", "sales.csv", "--min-count=1", "--output=out"])
        assert "Engine local" in words(run.stdout)
        assert sparkarm.load("out").n_rules == 2

    @pytest.mark.parametrize(
        ("arguments", "cause"),
        [
            ("lake", "Only Spark reads the Delta table lake"),
            ("shop.sales", "Only Spark reads a table"),
            ("gs://shop/sales.csv", "Only Spark reaches gs://shop/sales.csv"),
            ("sales.csv --output=shop.out --output-format=table", "Only Spark has tables"),
        ],
    )
    def test_local_refuses_what_needs_spark(self, arguments, cause):
        command = ["mine", *arguments.split(), "--min-count=1", "--engine=local"]
        message = words(CliRunner().invoke(app, command).stderr)
        assert cause in message
        assert "--engine spark" in message
