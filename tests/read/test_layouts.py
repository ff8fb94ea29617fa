"""`to_baskets`, on pandas DataFrames and on the frames of each engine."""

import datetime

import numpy as np
import pandas as pd
import pytest

import sparkarm
from sparkarm import to_baskets
from sparkarm.engine.choice import for_user, frame_of
from tests.frames import columns, dtypes
from tests.results import baskets_of, counts, rows

BASKETS = [("jam", "tea"), ("tea",)]
SALES = pd.DataFrame({"no": [1, 1, 2], "item": ["tea", "jam", "tea"], "n": [2, 1, 1]})


class TestPandas:
    @pytest.mark.parametrize(
        ("frame", "options"),
        [
            (SALES.astype({"item": "category"}).set_index("no"), {"basket": "no", "item": "item"}),
            (SALES.assign(no=[1, 1, "C2"]), {"basket": "no", "item": "item"}),
            (pd.DataFrame({"cart": [{"tea", "jam"}, frozenset(["tea"]), None]}), {}),
            (pd.DataFrame({"cart": [np.array(["tea ", "jam"]), ["tea", np.nan]]}), {}),
            (pd.DataFrame({"cart": ["tea;jam", "tea"]}, dtype="string"), {"layout": "list"}),
            (pd.DataFrame([["tea", "jam", np.nan], ["tea", None, np.nan]]), {"layout": "list"}),
            (pd.crosstab(SALES.no, SALES.item), {"layout": "onehot"}),
            (SALES.set_index(["no", "item"]).unstack(), {"layout": "onehot"}),
            (pd.crosstab(SALES.no, SALES.item).astype(pd.SparseDtype(bool, False)), {}),
            (
                pd.get_dummies(SALES.set_index("no").item, dtype="uint8"),
                {"layout": "onehot", "basket": "no"},
            ),
        ],
    )
    def test_frames_as_pandas_leaves_them(self, session, frame, options):
        assert baskets_of(to_baskets(frame, spark=session, **options)) == BASKETS

    def test_types_and_gaps_survive(self, session):
        days = pd.to_datetime(["2024-05-01", "2024-05-01", None])
        frame = pd.DataFrame({"day": days, "sku": pd.array([7, None, 8], "Int64")})
        found = rows(to_baskets(frame, spark=session, basket="day", item="sku"))
        assert found == [(datetime.datetime(2024, 5, 1), (7,))]

    def test_what_is_no_frame(self):
        with pytest.raises(sparkarm.InputError, match="Polars or Arrow frame, not a str"):
            to_baskets("sales.csv")


class TestFrames:
    def test_text_is_tidied_and_other_types_stay(self, table):
        sales = [("1\t", " e\u0301\u00a0x"), ("1", "é x"), ("2", "\u00a0"), (" ", "a")]
        frame = table(sales, "no string, item string")
        assert baskets_of(to_baskets(frame, basket="no", item="item")) == [(), ("é x",)]
        spread = table([(7, None, [8])], "a int, b int, c array<int>")
        assert rows(to_baskets(spread, columns=["a", "b", "c"])) == [((7, 8),)]

    def test_one_of_several_arrays_must_be_named(self, table):
        frame = table([([1], [2])], "seen array<int>, bought array<int>")
        assert rows(to_baskets(frame, items_column="bought")) == [((2,),)]
        with pytest.raises(sparkarm.InputError, match="`items_column`"):
            to_baskets(frame)

    def test_whole_baskets_beside_another_column(self, table):
        frame = table([("x", "a,b"), ("x", "b,c")], "shop string, cart string")
        with pytest.raises(sparkarm.InputError, match=r'"cart" .* several items each'):
            to_baskets(frame, layout="list")

    def test_case_is_kept_and_reported_or_folded(self, frame):
        baskets = frame([["Milk", "tea"], ["milk"], ["milk"]])
        model = sparkarm.mine(to_baskets(baskets), min_count=2)
        assert (counts(model), model.case_variants) == ({("milk",): 2}, [["Milk", "milk"]])
        model = sparkarm.mine(to_baskets(baskets, fold_case=True), min_count=2)
        assert (counts(model), model.case_variants) == ({("milk",): 3}, [])


class TestOnehot:
    def test_every_spelling_of_yes_and_no(self, table):
        yes = ["1", "1.0", "12", "0,5", " TRUE", "t", "Yes", "y", "x"]
        no = ["0", "0.0", "0,00", "-1", "0e5", "False", "F", "NO", "?", "", "NA", None]
        cells = [(word, "a") for word in yes] + [(word, "b") for word in no]
        frame = table(cells, "`it's` string, kind string")
        found = rows(to_baskets(frame, layout="onehot", keep="kind"))
        assert found == [("a", ("it's",))] * len(yes) + [("b", ())] * len(no)

    def test_columns_of_mixed_types_and_odd_names(self, table):
        schema = "`a.b` boolean, c double, `d\\` decimal(3, 1), e string"
        frame = table([(True, float("nan"), None, "y"), (None, 0.5, None, "n")], schema)
        frame = for_user(frame_of(frame, "test").renamed("a.b", "${c}", "d\\", "e"))
        assert baskets_of(to_baskets(frame, layout="onehot")) == [("${c}",), ("a.b", "e")]

    def test_another_word_is_an_error(self, refusal):
        assert '"tea" holds "maybe"' in refusal("tea,jam\nmaybe,1\n", layout="onehot")

    @pytest.mark.parametrize(
        ("name", "ids"),
        [
            ("n", [1, 2, 3]),
            ("", [0, 5]),
            ("CustomerID", [17, 17]),
            ("x", [90, 12, 55, 31]),
            ("week", [1, 2] * 10),
        ],
    )
    def test_a_column_of_ids_is_no_quantity(self, read, refusal, name, ids):
        content = f"{name},tea\n" + "".join(f"{each},1\n" for each in ids)
        assert "may hold ids" in refusal(content, layout="onehot")
        assert read(content, layout="onehot", ignore=name or "_c0") == [("tea",)] * len(ids)


class TestOtherColumns:
    @pytest.mark.parametrize(
        ("options", "item"),
        [
            ({"item": "sku"}, "tea"),
            ({"items_column": "sku"}, "tea"),
            ({"layout": "onehot", "ignore": "sku"}, "jam"),
            ({"layout": "attributes", "columns": "sku"}, "sku=tea"),
        ],
    )
    def test_key_and_kept_columns_pass_through_every_layout(self, table, options, item):
        sales = [(1, "x", "tea", 1), (1, None, "tea", 1), (2, "y", "tea", 1)]
        frame = table(sales, "no int, shop string, sku string, jam int")
        baskets = to_baskets(frame, basket="NO", keep="shop", **options)
        assert dtypes(baskets) == [("no", "int"), ("shop", "string"), ("items", "array<string>")]
        assert rows(baskets) == [(1, "x", (item,)), (2, "y", (item,))]

    def test_a_kept_column_that_varies_is_an_error_even_if_unused(self, table):
        frame = table(list(map(tuple, SALES.to_numpy())), "no bigint, item string, n bigint")
        with pytest.raises(sparkarm.InputError, match=r'"n" has several values .* "1: \[1, 2\]"'):
            sparkarm.mine(to_baskets(frame, basket="no", item="item", keep="n"), min_count=1)

    def test_an_expression_with_an_alias_is_a_column(self, session, file):
        path = file("a.csv", "at,n,price,tags\n2024-05-01 9:00,2,0.85,a/b\n2024-05-01 9:30,0,1,c\n")
        baskets = sparkarm.read_baskets(
            session,
            path,
            where="n > 0",
            basket="to_date(at) AS day",
            keep=["price / n AS `per unit`", "price > 0 AS paid"],
            items_column="split(tags, '/') AS parts",
        )
        assert columns(baskets) == ["day", "per unit", "paid", "items"]
        assert rows(baskets) == [(datetime.date(2024, 5, 1), 0.425, True, ("a", "b"))]

    def test_a_star_stands_for_the_other_columns(self, read):
        options = {"columns": ["*", "Label != '-' AS failed"], "ignore": "Label,x"}
        found = read("Label,x,level\n-,a,INFO\nE1,b,FATAL\n", layout="attributes", **options)
        assert found == [("failed=false", "level=INFO"), ("failed=true", "level=FATAL")]

    def test_no_other_column_may_be_called_items(self, refusal):
        assert "two columns named" in refusal("items,x\n1,a\n", basket="items", item="x")
