"""What results mean, in small cases. Most are faults that some well-known miner has had."""

import math
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

import sparkarm
from sparkarm.errors import EmptyResultWarning
from sparkarm.mining.prepare import counting
from tests.frames import dtypes, select, size, where
from tests.mining.test_properties import planned_as_large
from tests.results import counts, rows, sides

A, AB, C = ["a"], ["a", "b"], ["c"]
RULES_SCHEMA = (
    "antecedent array<int>, consequent array<int>, freq bigint, antecedent_freq bigint, "
    "consequent_freq bigint, support double, confidence double, lift double, leverage double, "
    "conviction double"
)
TEN_BASKETS = [
    [1, 3],
    [2],
    [4],
    [2, 3, 4],
    [2, 3],
    [2, 3],
    [1, 2, 3, 4],
    [1, 3],
    [1, 2, 3],
    [1, 2, 3],
]


def test_support_is_compared_by_division(frame):
    model = sparkarm.mine(frame(7 * [AB] + 93 * [C]), min_support=0.07)
    assert model.min_count == 7
    assert counts(model) == {("a",): 7, ("b",): 7, ("a", "b"): 7, ("c",): 93}


def test_empty_baskets_count(frame):
    assert counts(sparkarm.mine(frame(21 * [A] + 282 * [[]]), min_support=21 / 303)) == {("a",): 21}


@pytest.mark.parametrize(
    ("baskets", "confidence"), [(4 * [AB] + [A, C], 0.8), (3 * [AB] + 2 * [A] + 142 * [C], 0.6)]
)
def test_a_rule_at_the_confidence_threshold_is_kept(frame, baskets, confidence):
    model = sparkarm.mine(frame(baskets), min_count=1, min_confidence=confidence)
    assert sides(model) == {"a>b", "b>a"}


def test_a_certain_rule_has_infinite_conviction(frame):
    model = sparkarm.mine(frame([AB, C]), min_count=1, min_confidence=1)
    assert rows(model.rules, "conviction") == [(math.inf,), (math.inf,)]


def test_repeats_collapse(frame):
    model = sparkarm.mine(frame([[1, 1, 2], [1, 2], [1, 1, 1, 2]], "int"), min_count=2)
    assert counts(model) == {(1,): 3, (2,): 3, (1, 2): 3}


def test_null_items_and_null_baskets_are_left_out(frame):
    model = sparkarm.mine(frame([["a", None], A, [], None]), min_count=1)
    assert rows(model.itemsets) == [(("a",), 2, 2 / 3)]


def test_nan_is_no_item_and_zero_has_one_sign(frame):
    model = sparkarm.mine(frame([[math.nan, 0.0], [-0.0, 0.0, math.nan]], "double"), min_count=1)
    assert counts(model) == {(0.0,): 2}


def test_both_sides_may_have_several_items(frame):
    baskets = frame(3 * [[1, 2, 3]] + [[1, 2], [2, 3]], "int")
    model = sparkarm.mine(baskets, min_support=0.4, min_confidence=0.8)
    assert sides(model) == {"1>2", "3>2", "2>1", "2>3", "13>2"}
    assert "1>23" in sides(model.with_rules(min_confidence=0.75))


@pytest.mark.parametrize("threshold", [{"min_count": 3}, {"min_support": 0.3}])
@pytest.mark.core
def test_the_worked_example(table, frame, threshold):
    model = sparkarm.mine(frame(TEN_BASKETS, "int"), **threshold)
    assert size(model.itemsets) == 8
    assert dtypes(model.rules) == dtypes(table([], RULES_SCHEMA))
    rule = where(model.rules, "antecedent = array(3) AND consequent = array(2)")
    assert rows(rule) == [((3,), (2,), 6, 8, 7, 0.6, 0.75, 15 / 14, 0.04, 1.2)]


@pytest.mark.parametrize(
    ("baskets", "threshold"),
    [
        (TEN_BASKETS, {"min_count": 11}),
        (TEN_BASKETS, {"min_count": 10**30}),
        ([[1], [2]], {"min_support": 0.9}),
        ([[], [None]], {"min_count": 1}),
    ],
)
def test_nothing_frequent_gives_empty_frames_and_a_hint(table, frame, baskets, threshold):
    with pytest.warns(EmptyResultWarning, match="Lower `min_support`"):
        model = sparkarm.mine(frame(baskets, "int"), **threshold)
    schemas = "items array<int>, freq bigint, support double", RULES_SCHEMA
    for result, schema in zip((model.itemsets, model.rules), schemas, strict=True):
        assert (rows(result), dtypes(result)) == ([], dtypes(table([], schema)))


@pytest.mark.parametrize(
    ("item_type", "low", "high"),
    [
        ("tinyint", -3, 2),
        ("float", -1.5, 0.25),
        ("decimal(5,2)", Decimal("9.50"), Decimal("10.25")),
        ("boolean", False, True),
        ("date", date(1, 12, 31), date(9999, 1, 1)),
        ("timestamp", datetime(1969, 1, 1), datetime(2024, 2, 29, 1, 2, 3, 4)),
        ("timestamp_ntz", datetime(1969, 1, 1), datetime(2024, 2, 29, 1, 2, 3, 4)),
        ("binary", b"\x00\x7f", b"\xff"),
    ],
)
def test_items_keep_their_type_and_ascend(frame, item_type, low, high):
    baskets = frame([[high, low], [high, None]], item_type)
    # Apriori also needs the driver to hash each type as the tasks do.
    model = sparkarm.mine(baskets, min_count=1, min_confidence=1, algorithm="apriori")
    assert dtypes(model.itemsets)[0] == dtypes(baskets)[0]
    assert rows(model.itemsets, "items", "freq") == [
        ((low,), 1),
        ((low, high), 1),
        ((high,), 2),
    ]
    assert rows(model.rules, "antecedent", "consequent") == [((low,), (high,))]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("spark.sql.adaptive.enabled", "false"),
        ("spark.sql.ansi.enabled", "false"),
        ("spark.sql.ansi.enforceReservedKeywords", "true"),
        ("spark.sql.caseSensitive", "true"),
        ("spark.sql.execution.arrow.maxRecordsPerBatch", "1"),
        ("spark.sql.execution.arrow.useLargeVarTypes", "true"),
        ("spark.sql.session.timeZone", "Asia/Kathmandu"),
    ],
)
@pytest.mark.only_spark
def test_the_sessions_settings_change_nothing(spark, frame, key, value):
    item_type, a, b = "string", "a", "b"
    if "timeZone" in key:
        item_type, a, b = "timestamp", datetime(2024, 1, 1), datetime(2024, 1, 2)
    before = spark.conf.get(key)
    spark.conf.set(key, value)
    try:
        baskets = frame([[a, b], None, [a], []], item_type)
        algorithm = "apriori" if "Types" in key or "timeZone" in key else None  # it hashes items
        model = sparkarm.mine(baskets, min_count=1, min_lift=1, algorithm=algorithm)
        assert rows(model.rules, "antecedent", "lift") == [((a,), 1.5), ((b,), 1.5)]
    finally:
        spark.conf.set(key, before)


def test_the_items_column_may_have_any_name(session, table):
    baskets, names = table([(1, AB)], "n int, a array<string>"), ["freq", "my.`${Cart}"]
    baskets = baskets.toDF(*names) if session else baskets.rename_columns(names)
    assert len(counts(sparkarm.mine(baskets, min_count=1, items_column="my.`${cart}"))) == 3


def test_input_larger_than_a_block_is_mined_whole(session):
    n = 1_500_000
    ids = session.range(0, n, 1, 1) if session else pa.table({"id": np.arange(n)})
    baskets = select(ids, "array(id % 2, 2 + id % 3, 10 + id) AS items")
    pairs = {(low, high): n // 6 for low in (0, 1) for high in (2, 3, 4)}
    singles = {(item,): n // (2 if item < 2 else 3) for item in range(5)}
    assert counts(sparkarm.mine(baskets, min_count=2)) == singles | pairs


@pytest.mark.only_spark
def test_input_in_one_partition_is_mined_by_several_tasks(frame):
    with planned_as_large():
        model = sparkarm.mine(frame([list(range(19))], "int").coalesce(1), min_count=1)
    sizes = model.itemsets.selectExpr("spark_partition_id() AS task").groupBy("task").count()
    assert max(n for _, n in sizes.collect()) < 0.6 * model.n_itemsets
    model.unpersist()


@pytest.mark.only_spark
def test_a_result_too_large_for_its_partitions_is_spread_over_more(frame):
    n = 2800
    model = sparkarm.mine(frame([list(range(n))], "int"), min_count=1, max_length=2, num_groups=1)
    totals = model.itemsets.selectExpr("spark_partition_id() AS part", "items").selectExpr(
        "count(*)", "sum(items[0])", "count(DISTINCT part)"
    )
    assert tuple(totals.first()) == (math.comb(n + 1, 2), math.comb(n + 1, 3), 2)
    model.unpersist()


class TestTooManyResults:
    def test_an_explosion_is_an_error_with_advice(self, frame):
        with pytest.raises(sparkarm.TooManyResultsError, match=r"100,000,000 .*`max_length`"):
            sparkarm.mine(frame(2 * [list(range(3000))], "int"), min_count=2)

    def test_the_advice_works(self, frame):
        model = sparkarm.mine(frame(2 * [list(range(3000))], "int"), min_count=2, max_length=2)
        assert model.n_itemsets == 3000 + math.comb(3000, 2)
        model.unpersist()

    @pytest.mark.parametrize("num_groups", [1, 3, 4])
    def test_the_cap_is_inclusive_and_holds_for_all_groups_together(self, frame, num_groups):
        baskets, options = frame([list("abcd")]), {"min_count": 1, "num_groups": num_groups}
        with pytest.raises(sparkarm.TooManyResultsError, match="More than 14 itemsets"):
            sparkarm.mine(baskets, max_results=14, **options)
        model = sparkarm.mine(baskets, max_results=15, **options)
        assert size(model.itemsets) == 15
        assert size(model.with_rules(max_results=50).rules) == 50
        with pytest.raises(sparkarm.TooManyResultsError, match="More than 49 rules"):
            _ = model.with_rules(max_results=49, min_lift=100, min_confidence=0.5).rules

    def test_an_explosion_of_rules_alone_is_refused_on_first_use(self, frame):
        model = sparkarm.mine(frame([list(range(26))], "int"), min_count=1)
        assert model.n_itemsets == 2**26 - 1
        with pytest.raises(sparkarm.TooManyResultsError, match="`max_consequent`"):
            _ = model.rules

    def test_too_large_a_vocabulary_is_not_collected(self, frame, monkeypatch):
        monkeypatch.setattr(counting, "MAX_FREQUENT_ITEMS", 2)
        monkeypatch.setattr(counting, "EARLY_PARTITIONS", 0)
        with pytest.raises(sparkarm.TooManyResultsError, match="3 frequent items"):
            sparkarm.mine(frame([AB, C]), min_count=1)


class TestBadInput:
    @pytest.mark.parametrize("baskets", [[], [None]])
    def test_no_basket(self, frame, baskets):
        with pytest.raises(sparkarm.TooFewBasketsError, match="no basket"):
            sparkarm.mine(frame(baskets), min_count=1)

    def test_fewer_baskets_than_min_baskets(self, frame):
        assert sparkarm.mine(frame([A, C]), min_count=1, min_baskets=2).n_baskets == 2
        with pytest.raises(sparkarm.TooFewBasketsError, match="has 2 baskets"):
            sparkarm.mine(frame([A, C]), min_count=1, min_baskets=3)

    @pytest.mark.parametrize(
        ("column", "message"),
        [
            ("array(1) AS item", "It has: item. Did you mean `items_column` item?"),
            ("'a,b' AS items", "is string. It must be an array"),
            ("array(array(1)) AS items", "is array<array<int>>"),
        ],
    )
    def test_a_column_that_holds_no_baskets(self, table, column, message):
        with pytest.raises(sparkarm.InputError) as raised:
            sparkarm.mine(select(table([(1,)], "id int"), column), min_count=1)
        assert message in str(raised.value)

    def test_a_string_that_holds_other_bytes_than_text(self, spark):
        with pytest.raises(sparkarm.InputError, match="not valid UTF-8"):
            sparkarm.mine(spark.sql("SELECT array(string(X'E9')) AS items"), min_count=1)

    def test_a_collation_that_would_merge_items(self, spark):
        if spark.version < "4":
            pytest.skip("collations came with Spark 4")
        baskets = spark.sql("SELECT array('a' COLLATE UTF8_LCASE) AS items")
        with pytest.raises(sparkarm.InputError, match="byte by byte"):
            sparkarm.mine(baskets, min_count=1)

    def test_a_stream(self, spark):
        with pytest.raises(sparkarm.InputError, match="is a stream"):
            sparkarm.mine(spark.readStream.format("rate").load(), min_count=1)


def test_a_partition_of_only_empty_baskets_whose_items_would_be_dates(frame):
    day = date(2024, 2, 29)
    assert counts(sparkarm.mine(frame([[day], []], "date"), min_count=1)) == {(day,): 1}
