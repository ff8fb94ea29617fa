"""`recommend`, its kernel and its command."""

import json
import random
from datetime import date

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import sparkarm
from sparkarm.kernels.core.ragged import Ragged
from sparkarm.kernels.rules.recommend import SuggestionIndex, Suggestions
from tests import oracle
from tests.frames import columns, records, select, where
from tests.mining.test_properties import partitioned
from tests.results import as_tuples, dense_and_sparse_baskets, random_baskets, rows, words

SHOP = [["tea", "milk"], ["tea", "milk", "jam"], ["tea", "jam"], ["tea", "milk"], ["soap"]]


def ragged(lists):
    made = Ragged.of_lengths(np.array(list(map(len, lists)), int))
    made.values[:] = [value for each in lists for value in each]
    return made


def recommended(frame, *keys):
    found = records(frame, *keys, "recommendations")
    return sorted((*row[:-1], [as_tuples(list(best)) for best in row[-1]]) for row in found)


@settings(max_examples=300)
@given(dice=st.randoms(use_true_random=True))
def test_the_index_equals_brute_force(dice):
    n_items = dice.choice([8, 66])  # beyond 62 they share a bit
    items, code = range(8), np.array(dice.sample(range(n_items), n_items), np.int32)
    rules = [
        (sorted(dice.sample(items, dice.randint(1, 4))), dice.sample(items, 2), dice.randint(0, 3))
        for _ in range(dice.choice([1, 5, 80]))
    ]
    parts = [
        Suggestions.of(ragged(left), ragged(right), np.array(scores, float)).best()
        for part in (rules[::2], rules[1::2])
        if part
        for left, right, scores in [zip(*part, strict=True)]
    ]
    index = SuggestionIndex.of(Suggestions.joined(parts), code)
    baskets, k = random_baskets(dice, items, 10), dice.choice([1, 2, 3, 99])
    offsets, suggestions = index.best_for(ragged(baskets), k)

    antecedents = index.antecedents_of(suggestions).recoded(code)
    sides = map(tuple, np.split(antecedents.values, antecedents.offsets[1:-1]))
    found = list(
        zip(code[index.items.values[suggestions]], index.score[suggestions], sides, strict=False)
    )
    coded = [(tuple(sorted(code[left])), code[right], score) for left, right, score in rules]
    for at, basket in enumerate(baskets):
        assert found[offsets[at] : offsets[at + 1]] == oracle.recommend(coded, code[basket], k)


@pytest.mark.filterwarnings("ignore::sparkarm.errors.EmptyResultWarning")
@settings(max_examples=5, phases=[Phase.generate])  # shrinking would take a Spark job a step
@given(data=st.data())
@pytest.mark.core
def test_recommendations_equal_brute_force(table, frame, data):
    dice, items = data.draw(st.randoms(use_true_random=True)), ["10", "9", "Z", "a", "é", "🥑"]
    baskets = data.draw(dense_and_sparse_baskets(items))
    metric, k = dice.choice(["confidence", "lift", "conviction"]), dice.choice([1, 2, 9])
    model = sparkarm.mine(frame(baskets), min_count=2, min_confidence=0.3)
    new = [*random_baskets(dice, [*items, "new"], 20), [], ["a", None, "a"], None]
    carts = table(list(enumerate(new)), "id int, cart array<string>")

    found = model.recommend(partitioned(carts, 3), items_column="cart", k=k, metric=metric)
    rules = rows(model.rules, "antecedent", "consequent", metric)
    expected = [(at, oracle.recommend(rules, cart or [], k)) for at, cart in enumerate(new)]
    assert recommended(found, "id") == expected


@pytest.mark.parametrize("is_loaded", [True, False])
def test_of_many_rules_only_those_that_can_win_are_indexed(
    session, table, frame, tmp_path, monkeypatch, is_loaded
):
    monkeypatch.setattr("sparkarm.models.model._ITEMSETS_WORTH_PRUNING", 0)
    baskets = random_baskets(random.Random(5), [*"abcdefg"], 60)
    model = sparkarm.mine(frame(baskets), min_count=2, min_confidence=0.3)
    rules = rows(model.rules, "antecedent", "consequent", "confidence")
    if is_loaded:
        model.save(tmp_path / "model")
        model = sparkarm.load(session, tmp_path / "model")
    new = list(map(list, oracle.subsets("abcdefg")))
    carts = table(list(enumerate(new)), "id int, items array<string>")
    expected = [(at, oracle.recommend(rules, cart, 5)) for at, cart in enumerate(new)]
    assert recommended(model.recommend(carts), "id") == expected
    assert len(model.recommender("confidence").suggestions.score) < len(rules) / 4


def test_the_columns_stay_and_ids_of_another_type_match(table, frame):
    model = sparkarm.mine(frame([[1, 2], [1, 2], [3]], "int"), min_count=2)
    schema = "`a.b` map<string, date>, items array<string>"
    carts = table([({"on": date(2024, 1, 2)}, ["1", "x", "9" * 12])], schema)
    found = model.recommend(carts)
    assert columns(found) == [*columns(carts), "recommendations"]
    assert records(found, *columns(carts)) == records(carts)
    assert recommended(found) == [([(2, 1.0, (1,))],)]
    assert recommended(model.recommend(carts, rules=where(model.rules, "false"))) == [([],)]


def test_segments_labels_and_p_values(table):
    sales = [
        (shop, at, code, f"#{code}")
        for shop, codes in [("n", "ab"), ("s", "ac")]
        for at in range(2)
        for code in codes
    ]
    lines = table(sales, "shop string, receipt int, code string, name string")
    baskets = sparkarm.to_baskets(lines, basket=["shop", "receipt"], item="code", labels="name")
    model = sparkarm.mine(baskets, min_count=2, by="shop", measures="p_value")
    carts = table([(shop, ["a"]) for shop in "nsw"], "shop string, items array<string>")
    assert recommended(model.recommend(carts, metric="p_value"), "shop") == [
        ("n", [("b", 1.0, ("a",), ("#a",), "#b")]),
        ("s", [("c", 1.0, ("a",), ("#a",), "#c")]),
        ("w", []),
    ]
    with pytest.raises(sparkarm.InputError, match='belongs to one "shop"'):
        model.recommend(select(carts, "items"))


@pytest.mark.only_spark
def test_a_stream_gets_its_recommendations(spark, frame, file, tmp_path):
    model = sparkarm.mine(frame(SHOP), min_count=2)
    folder = file("carts/a.json", '{"items": ["milk"]}').parent
    stream = spark.readStream.schema("items array<string>").json(str(folder))
    writer = model.recommend(stream, k=1).writeStream.trigger(availableNow=True)
    query = writer.start(str(tmp_path / "out"), "parquet", checkpointLocation=str(tmp_path / "at"))
    query.awaitTermination()
    assert recommended(spark.read.parquet(str(tmp_path / "out"))) == [([("tea", 1.0, ("milk",))],)]


@pytest.mark.classic
def test_what_cannot_be_recommended_is_refused(frame):
    baskets = frame(SHOP)
    model = sparkarm.mine(baskets, min_count=2)
    for carts, options, cause in [
        (baskets, {"k": 0}, "`k` must be"),
        (baskets, {"metric": "phi"}, "Add it to `measures`"),
        (frame([[1.5]], "double"), {}, "Cast it to array<string>"),
        (model.recommend(baskets), {}, 'already has a column "recommendations"'),
    ]:
        with pytest.raises(sparkarm.SparkArmError, match=cause):
            model.recommend(carts, **options)


@pytest.mark.classic
def test_the_command_shapes_new_baskets_as_the_old_ones_were(command, file, tmp_path):
    dice, out = random.Random(0), tmp_path / "model"
    lines = (f"{at},{'ns'[at % 2]},{item}\n" for at in range(9) for item in ("Tea", "=milk"))
    sales = file("sales.csv", "".join(["id,shop,product\n", *dice.sample(list(lines), 18)]))
    layout = "--basket=id", "--item=product"
    by = "--by", "upper(shop) AS area"
    assert not command(
        "mine", sales, *layout, *by, "--min-count=2", "--fold-case", "--output", out
    ).exit_code

    carts = file("carts.csv", "id,shop,product\n-7,n,TEA\n8,w,tea\n")
    run = command("recommend", out, carts, *layout, "--output", tmp_path / "best.csv")
    assert "Baskets 2 1 with a recommendation Recommendations 1" in words(run.stdout)
    assert (tmp_path / "best.csv").read_text("utf-8-sig").splitlines() == [
        "rank,item,score,antecedent,items,id,area",
        '1,"""=milk""",1.0,{tea},{tea},"""-7""",N',
    ]
    command("recommend", out, carts, *layout, "--top=0", "--output", tmp_path / "best")
    assert pq.read_table(tmp_path / "best/recommendations").num_rows == 2
    assert json.loads((tmp_path / "best/manifest.json").read_text())["n_recommendations"] == 1
    run = command("recommend", out, carts, *layout, "--overwrite", "--output", out)
    assert (run.exit_code, (out / "rules").exists()) == (6, True)
