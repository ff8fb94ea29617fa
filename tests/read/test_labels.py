"""Mining by code, and showing names."""

import gc
import time

import pandas as pd
import pytest
from pyspark.sql import types as T

import sparkarm
from sparkarm.engine.choice import engine_of
from sparkarm.engine.spark import platform
from sparkarm.engine.types import STRING, Column
from sparkarm.read import origin
from tests.frames import select, where
from tests.results import rows

pytestmark = pytest.mark.platforms

SALES = "no,sku,name\n1,007,Tea\n2,007,tea (old)\n3,007,Tea\n1,7,\n1,8,Jam\n1,9,Jam\n"
LONG = {"basket": "no", "item": "sku"}


def labels(baskets):
    singles = sparkarm.mine(baskets, min_count=1, max_length=1).itemsets
    return dict(rows(select(singles, "items[0]", "items_labels[0]")))


def test_the_commonest_name_wins_and_a_shared_one_shows_its_code(session, file):
    baskets = sparkarm.read_baskets(session, file("a.csv", SALES), **LONG, labels="Name")
    assert labels(baskets) == {"007": "Tea", "7": "7", "8": "Jam (8)", "9": "Jam (9)"}
    rules = where(sparkarm.mine(baskets, min_count=1).rules, "antecedent = array('007', '7')")
    found = rows(rules, "antecedent_labels", "consequent", "consequent_labels")
    assert found[0] == (("Tea", "7"), ("8",), ("Jam (8)",))


def test_a_lookup_file_with_more_columns(session, file):
    sales, products = file("a.csv", SALES), file("p.csv", "Stock\nkind;SKU;title\nx;7;Soap\n")
    with pytest.raises(sparkarm.InputError, match="`label_column`"):
        sparkarm.read_baskets(session, sales, **LONG, labels=products)
    baskets = sparkarm.read_baskets(session, sales, **LONG, labels=products, label_column="title")
    assert labels(baskets) == {"007": "007", "7": "Soap", "8": "8", "9": "9"}


@pytest.mark.parametrize(("items", "kind"), [([1, 2], "int"), (["1", "2"], "string")])
def test_a_lookup_frame_whose_codes_have_another_type(frame, items, kind):
    lookup = pd.DataFrame({"code": [1.0, 1.0, None], "name": ["b", "a", "c"]})
    baskets = sparkarm.to_baskets(frame([items], kind), labels=lookup)
    assert labels(baskets) == {items[0]: "a", items[1]: "2"}


def test_a_name_that_is_neither_column_nor_table(refusal):
    assert "Did you mean `labels` name?" in refusal(SALES, **LONG, labels="nme")
    assert "There is no file" in refusal(SALES, **LONG, labels="products.csv")


def test_labels_leave_nothing_in_the_catalog_and_serve_each_use(spark, file, tmp_path):
    before = rows(spark.sql("SHOW VIEWS"))
    baskets = sparkarm.read_baskets(spark, file("a.csv", SALES), **LONG, labels="Name")
    sparkarm.mine(baskets, min_count=1, max_length=1).unpersist()
    assert rows(spark.sql("SHOW VIEWS")) == before
    baskets.write.parquet(str(tmp_path / "stored"))
    assert labels(spark.read.parquet(str(tmp_path / "stored")))["007"] == "Tea"


@pytest.mark.only_spark
def test_labels_are_released_with_the_last_frame_that_has_them(spark, frame, monkeypatch):
    def labelled():
        return sparkarm.to_baskets(frame([["7"]]), labels=lookup).where("true").select("items")

    def names_of(field):
        return origin.Origin.of(Column(field.name, STRING, field.metadata)).names(engine_of(spark))

    monkeypatch.setattr(origin, "_LATEST_NAMES", 1)
    lookup = spark.sql("SELECT '7' AS code, 'Soap' AS name")
    kept, dropped = labelled(), T.StructField.fromJson(labelled().schema["items"].jsonValue())
    for _ in range(20):  # Py4J tells the JVM of released objects in its own time
        gc.collect()
        if not platform.is_connect(spark):
            spark._jvm.System.gc()
        labelled()
        if names_of(dropped) is None:
            break
        time.sleep(0.2)
    assert names_of(dropped) is None
    assert labels(kept) == {"7": "Soap"}


@pytest.mark.parametrize("noted", ["a remark", "[1]", 7, '{"keeps_case": true, "newer": 1}'])
@pytest.mark.only_spark
def test_unknown_metadata_is_passed_over(frame, noted):
    baskets = frame([["tea"]]).withMetadata("items", {"sparkarm": noted})
    assert sparkarm.mine(baskets, min_count=1).n_itemsets == 1
