"""Mining by code, and showing names."""

import pandas as pd
import pytest

import sparkarm
from tests.results import rows

SALES = "no,sku,name\n1,007,Tea\n2,007,tea (old)\n3,007,Tea\n1,7,\n1,8,Jam\n1,9,Jam\n"
LONG = {"basket": "no", "item": "sku"}


def labels(baskets):
    singles = sparkarm.mine(baskets, min_count=1, max_length=1).itemsets
    return dict(rows(singles.selectExpr("items[0]", "items_labels[0]")))


def test_the_commonest_name_wins_and_a_shared_one_shows_its_code(spark, file):
    baskets = sparkarm.read_baskets(spark, file("a.csv", SALES), **LONG, labels="Name")
    assert labels(baskets) == {"007": "Tea", "7": "7", "8": "Jam (8)", "9": "Jam (9)"}
    rules = sparkarm.mine(baskets, min_count=1).rules.where("antecedent = array('007', '7')")
    found = rows(rules.select("antecedent_labels", "consequent", "consequent_labels"))
    assert found[0] == (("Tea", "7"), ("8",), ("Jam (8)",))


def test_a_lookup_file_with_more_columns(spark, file):
    sales, products = file("a.csv", SALES), file("p.csv", "Stock\nkind;SKU;title\nx;7;Soap\n")
    with pytest.raises(sparkarm.InputError, match="`label_column`"):
        sparkarm.read_baskets(spark, sales, **LONG, labels=products)
    baskets = sparkarm.read_baskets(spark, sales, **LONG, labels=products, label_column="title")
    assert labels(baskets) == {"007": "007", "7": "Soap", "8": "8", "9": "9"}


@pytest.mark.parametrize(("items", "kind"), [([1, 2], "int"), (["1", "2"], "string")])
def test_a_lookup_frame_whose_codes_have_another_type(frame, items, kind):
    lookup = pd.DataFrame({"code": [1.0, 1.0, None], "name": ["b", "a", "c"]})
    baskets = sparkarm.to_baskets(frame([items], kind), labels=lookup)
    assert labels(baskets) == {items[0]: "a", items[1]: "2"}


def test_a_name_that_is_neither_column_nor_table(refusal):
    assert "Did you mean `labels` name?" in refusal(SALES, **LONG, labels="nme")
    assert "There is no file" in refusal(SALES, **LONG, labels="products.csv")
