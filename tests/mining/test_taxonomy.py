import pandas as pd
import pytest

import sparkarm
from tests.frames import where
from tests.results import counts, rows

PRODUCTS = pd.DataFrame({"id": [1.0, 2.0, 3.0, None], "aisle": ["tea", " tea", "milk", "milk"]})


def test_products_meet_other_categories_but_never_their_own(frame):
    baskets = frame([[1, 3], [2, 3, 9], [1, None]], "int")
    model = sparkarm.mine(baskets, min_count=2, taxonomy=PRODUCTS, levels=["id", "aisle"])
    assert counts(model) == {
        **{("id=1",): 2, ("id=3",): 2, ("aisle=tea",): 3, ("aisle=milk",): 2},
        **{("aisle=tea", "id=3"): 2, ("aisle=milk", "aisle=tea"): 2},
    }
    later = where(model.evaluate(frame([[2, 3], [3]], "long")), "antecedent = array('id=3')")
    assert rows(later, "consequent", "confidence") == [(("aisle=tea",), 0.5)]


@pytest.mark.classic
def test_a_file_is_read_as_the_baskets_were(session, file):
    sales = file("sales.csv", "bill;name\n1;GRÜNER TEE\n1;Milch\n".encode("cp1252"))
    baskets = sparkarm.read_baskets(
        session, sales, basket="bill", item="name", fold_case=True, encoding="cp1252"
    )
    untidy = "Our range\n\nAisle;NAME\n Tea ;Grüner Tee\n;\n".encode("cp1252")
    options = {"taxonomy": file("range.csv", untidy), "levels": "aisle"}
    assert counts(sparkarm.mine(baskets, top_k=1, **options)).keys() == {
        ("NAME=grüner tee", "NAME=milch"),
        ("Aisle=tea", "NAME=milch"),
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"levels": "aisel"}, 'no column "aisel".*Did you mean `levels` aisle'),
        ({"levels": "id"}, "needs one of categories"),
        ({"levels": "id", "taxonomy_key": "aisle"}, 'No item stands in the column "aisle"'),
        ({"levels": "aisle", "across": "id"}, '`levels` has no column "id"'),
    ],
)
def test_columns_that_do_not_fit(frame, options, message):
    with pytest.raises(sparkarm.InputError, match=message):
        sparkarm.mine(frame([[1]], "int"), min_count=1, taxonomy=PRODUCTS, **options)
