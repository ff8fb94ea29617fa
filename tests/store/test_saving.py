"""`save` and `load`, and a model as pandas and in a notebook."""

import json
import math
import shutil

import pandas as pd
import pytest

import sparkarm
from sparkarm.engine.spark.storage import Location
from tests import oracle
from tests.frames import dtypes, records, select, where
from tests.results import FORMAT_1, rows

pytestmark = pytest.mark.platforms

SHOP = [["tea", "milk"], ["tea", "milk", "jam"], ["tea", "jam"], ["tea", "milk"], ["soap"]]


@pytest.fixture
def model(frame):
    return sparkarm.mine(frame(SHOP), min_count=1, min_confidence=0.7)


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "model")


def expected_rules(min_confidence):
    return oracle.rules(oracle.itemsets(SHOP, min_count=1), len(SHOP), min_confidence)


def assert_comes_back(session, frame, model, place, output_format):
    model.save(place, output_format=output_format)
    loaded = sparkarm.load(session, place)
    assert (repr(loaded), loaded.top_items[0]) == (repr(model), ("tea", 4))
    assert dtypes(loaded.itemsets) == dtypes(model.itemsets)
    assert rows(loaded.itemsets) == rows(model.itemsets)
    assert rows(loaded.rules) == expected_rules(0.7)
    [[[best]]] = records(loaded.recommend(frame([["jam"]])), "recommendations")
    assert best.item == "tea"
    with pytest.raises(sparkarm.OutputError):
        model.save(place, output_format=output_format)


def test_a_loaded_model_is_the_saved_one(session, frame, model, tmp_path):
    assert_comes_back(session, frame, model, tmp_path / "my [1] model", "parquet")


@pytest.mark.only_spark
def test_a_model_from_tables_is_the_saved_one(session, frame, model):
    assert_comes_back(session, frame, model, "saved_shop", "table")


def test_a_result_of_format_1_opens_whole(session, frame):
    loaded = sparkarm.load(session, FORMAT_1)
    assert (loaded.n_baskets, loaded.min_count, loaded.n_itemsets) == (5, 1, 8)
    assert loaded.top_items == [("tea", 4), ("milk", 3), ("jam", 2), ("soap", 1)]
    assert rows(loaded.rules) == rows(loaded.evaluate(frame(SHOP))) == expected_rules(0.7)
    assert rows(loaded.with_rules(min_confidence=0).rules) == expected_rules(0)


@pytest.mark.classic
def test_segments_labels_and_a_taxonomy_come_back(session, tmp_path):
    sales = pd.DataFrame(
        [(at % 2, at, item, item.upper()) for at, basket in enumerate(SHOP * 2) for item in basket],
        columns=["shop", "id", "product", "name"],
    )
    baskets = sparkarm.to_baskets(
        sales, spark=session, basket="id", item="product", keep="shop", labels="name"
    )
    aisles = pd.DataFrame({"product": ["tea", "milk", "jam"], "aisle": ["drink", "drink", "food"]})
    model = sparkarm.mine(baskets, min_count=2, by="shop", taxonomy=aisles, levels="aisle")
    model.save(tmp_path / "model")
    loaded = sparkarm.load(session, tmp_path / "model")
    for use in (
        lambda each: each.segments,
        lambda each: each.with_rules(min_confidence=0.1, across="aisle").rules,
        lambda each: select(each.recommend(baskets), "id", "recommendations"),
    ):
        assert rows(use(loaded)) == rows(use(model)) != []


@pytest.mark.classic
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "format version 2, which is newer"),
        ({"n_rules": 9}, "incomplete or was changed"),
        ({"output_format": "csv"}, "keeps no types"),
        ({"format": "other"}, "damaged, or is not sparkarm's"),
        ("manifest.json", "has no manifest"),
        ("rules", "is incomplete: cannot read its rules"),
    ],
)
def test_a_newer_or_incomplete_result_is_refused(session, stored, change, cause):
    manifest = stored / "manifest.json"
    if isinstance(change, str):
        (stored / change).rename(stored / "gone")
    else:
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(sparkarm.InputError, match=cause):
        sparkarm.load(session, stored)


@pytest.mark.classic
def test_a_loaded_model_does_not_replace_itself_or_guess_counts(session, frame, stored):
    with pytest.raises(sparkarm.OutputError, match="holds the input"):
        sparkarm.load(session, stored).save(stored, overwrite=True)
    sparkarm.mine(frame(SHOP), min_count=1, kind="closed").save(stored, overwrite=True)
    with pytest.raises(sparkarm.OptionError, match="With `kind` closed"):
        sparkarm.load(session, stored).with_rules(min_confidence=0.1)


@pytest.mark.classic
def test_the_output_of_the_command_takes_baskets_as_the_reader_gives_them(session, command, file):
    carts = file("carts.csv", 'id,cart\n1,"tea,milk"\n2,"tea,milk"\n3,tea\n')
    out = carts.with_name("out")
    command("mine", carts, "--items-column=cart", "--min-count=2", "--top=0", "--output", out)
    best = sparkarm.load(session, out).recommend(
        sparkarm.read_baskets(session, carts, items_column="cart")
    )
    assert rows(select(best, "recommendations.item")) == [((),), ((),), (("milk",),)]


def test_pandas_frames_have_the_shape_of_mlxtends(model):
    rules = model.rules_to_pandas(where(model.rules, "antecedent = array('milk')"))
    assert rules.iloc[0, :9].to_dict() == {
        **{"antecedents": frozenset(["milk"]), "consequents": frozenset(["tea"])},
        **{"antecedent support": 0.6, "consequent support": 0.8, "support": 0.6, "confidence": 1},
        **{"lift": 1.25, "leverage": 0.12, "conviction": math.inf},
    }
    itemsets = model.itemsets_to_pandas(max_rows=8)
    assert itemsets[itemsets["itemsets"] == {"milk", "tea"}]["support"].tolist() == [0.6]
    with pytest.raises(sparkarm.TooManyResultsError, match="more than 7 itemsets"):
        model.itemsets_to_pandas(max_rows=7)


def test_a_notebook_shows_a_summary_in_which_names_stay_text(frame):
    model = sparkarm.mine(frame([["<b>", "tea"]] * 2), min_count=2)
    assert "<b>2</b> rules" in model._repr_html_()
    assert "{&lt;b&gt;}" in model._repr_html_()
    assert "More than 1 rules" in model.with_rules(max_results=1)._repr_html_()


@pytest.mark.classic
@pytest.mark.only_spark
def test_a_name_of_both_a_folder_and_tables_is_refused(spark, model, monkeypatch, tmp_path):
    model.save(tmp_path / "twice")
    model.save("twice", output_format="table")
    beside = Location.of
    monkeypatch.setattr(Location, "of", lambda spark, path: beside(spark, f"{tmp_path}/{path}"))
    with pytest.raises(sparkarm.InputError, match=r"Write \./twice for the folder"):
        sparkarm.load(spark, "twice")
    assert sparkarm.load(spark, "default.twice").n_rules == model.n_rules
