"""`mine_sequences`, and the files and the command that lead to it."""

import json
import random
from contextlib import nullcontext
from datetime import date

import pyarrow.parquet as pq
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import sparkarm
from sparkarm.mining.itemsets import capped_results
from tests import sequence_oracle
from tests.frames import columns, dtypes, size, where
from tests.mining.test_properties import partitioned, planned_as_large
from tests.results import as_tuples, rows, words

VISITS = [
    *2 * ["Home Products Cart Checkout"],
    "Home Products Detail Cart Checkout",
    "Home Search Products Cart",
    "Home Blog Products Detail",
]


@pytest.fixture
def sequences(table):
    def make(listed, kind="array<string>"):
        return table([(each,) for each in listed], f"sequence {kind}")

    return make


def paths(model):
    return {">".join(pattern): freq for pattern, freq, _ in rows(model.patterns)}


def test_five_visits_with_and_without_gaps(table, sequences):
    visits = sequences(map(str.split, VISITS))
    model = sparkarm.mine_sequences(visits, min_count=2, max_gap=1, min_confidence=0.7)
    wanted = {"Home>Products": 3, "Products>Cart": 3, "Cart>Checkout": 3, "Home>Products>Cart": 2}
    assert wanted.items() <= paths(model).items()
    expected = table(
        [(["Cart"], ["Checkout"], 3, 4, 3, 0.6, 0.75, 1.25, 0.12, 1.6)],
        "antecedent array<string>, consequent array<string>, freq long, antecedent_freq long, "
        "consequent_freq long, support double, confidence double, lift double, leverage double, "
        "conviction double",
    )
    found = where(model.rules, "freq = 3")
    assert (rows(found), dtypes(found)) == (rows(expected), dtypes(expected))
    assert model.with_rules(min_confidence=0.6).n_rules == 6

    with_gaps = paths(sparkarm.mine_sequences(visits, min_support=0.8))
    assert (with_gaps["Home>Products"], with_gaps["Home>Cart"]) == (5, 4)


@pytest.mark.filterwarnings("ignore::sparkarm.errors.EmptyResultWarning")
@pytest.mark.parametrize("has_steps", [False, True], ids=["items", "steps"])
@pytest.mark.parametrize(
    "plan",
    [nullcontext, pytest.param(planned_as_large, marks=pytest.mark.core)],
    ids=["small", "large"],
)
@settings(max_examples=3, phases=[Phase.generate])  # shrinking would take a Spark job a step
@given(dice=st.randoms(use_true_random=True))
def test_patterns_and_rules_equal_brute_force(table, plan, has_steps, dice):
    tidy = sequence_oracle.random_sequences(dice, ["10", "9", "a", "é", "🥑"], has_steps)
    weights = [dice.choice([1, 1, 4]) for _ in tidy]
    limits = {"min_count": dice.choice([1, 3, 6]), "max_length": dice.choice([None, 2, 4])}
    limits["max_gap"] = dice.choice([None, 1, 2])
    for_rules = {"min_confidence": dice.choice([0, 0.5]), "min_lift": dice.choice([None, 0.8])}

    listed = [[[*step, None] if has_steps else step[0] for step in each] for each in tidy]
    for each in listed:
        each.insert(dice.randint(0, len(each)), dice.choice([None, []]) if has_steps else None)
    kind = "array<array<string>>" if has_steps else "array<string>"
    frame = table([*zip(listed, weights, strict=True), (None, 1)], f"s {kind}, n int")
    with plan():
        model = sparkarm.mine_sequences(
            partitioned(frame, dice.choice([1, 3])),
            items_column="s",
            weight="n",
            num_groups=dice.choice([None, 2, 3]),
            **limits | for_rules,
        )

    def spelled(pattern):
        return pattern if has_steps else tuple(item for (item,) in pattern)

    n, counts = sum(weights), sequence_oracle.patterns(tidy, weights=weights, **limits)
    assert (model.n_sequences, model.n_patterns) == (n, len(counts))
    assert rows(model.patterns) == sorted(
        (spelled(p), freq, freq / n) for p, freq in counts.items()
    )
    expected = sequence_oracle.rules(counts, n, **for_rules)
    assert rows(model.rules) == sorted((spelled(prefix), *rest) for prefix, *rest in expected)
    model.unpersist()


def test_items_keep_their_type_and_a_repeat_counts_once(sequences):
    day = date(2024, 2, 29)
    model = sparkarm.mine_sequences(sequences([[day] * 3, []], "array<date>"), min_count=1)
    assert rows(model.patterns) == [((day,) * n, 1, 0.5) for n in (1, 2, 3)]


@pytest.mark.classic
@pytest.mark.only_spark
def test_a_result_too_large_for_its_partitions_is_spread(sequences, monkeypatch):
    monkeypatch.setattr(capped_results, "PARTITION_BYTES", 500)
    model = sparkarm.mine_sequences(sequences([list("abcde")]), min_count=1, num_groups=1)
    assert model.patterns.rdd.getNumPartitions() > 1
    assert len(paths(model)) == 31


@pytest.mark.classic
def test_saved_patterns_are_plain_parquet(session, sequences, tmp_path):
    model = sparkarm.mine_sequences(sequences([["b", "a"]]), min_count=1)
    model.save(tmp_path / "out")
    saved = pq.read_table(tmp_path / "out/patterns").to_pylist()
    assert sorted(as_tuples([*row.values()]) for row in saved) == rows(model.patterns)
    with pytest.raises(sparkarm.InputError, match="holds rules and patterns"):
        sparkarm.load(session, tmp_path / "out")


def test_nothing_frequent_gives_empty_frames_and_a_hint(sequences):
    with pytest.warns(UserWarning, match="No item stands in at least 2 of the 2 sequences"):
        model = sparkarm.mine_sequences(sequences([["a"], ["b"]]), min_support=0.9)
    assert (size(model.patterns), size(model.rules), len(columns(model.rules))) == (0, 0, 10)


@pytest.mark.parametrize(
    ("listed", "options", "cause"),
    [
        pytest.param(
            2 * [range(3000)], {}, "More than 100,000,000 patterns", marks=pytest.mark.compiled
        ),
        (2 * [range(8)], {"max_results": 35, "max_gap": 1}, "More than 35 patterns"),
        pytest.param(2 * [[7] * 3000], {}, "more than 1,000 items", marks=pytest.mark.compiled),
    ],
)
def test_an_explosion_is_refused(sequences, listed, options, cause):
    frame = sequences(map(list, listed), "array<int>")
    with pytest.raises(sparkarm.TooManyResultsError, match=f"{cause}.*`max_length`"):
        sparkarm.mine_sequences(frame, min_count=2, **options)


def test_one_endless_sequence_counts_once(sequences):
    dice = random.Random(0)
    short = [dice.choices(range(6), k=5) for _ in range(40)]
    bot = [at % 5 for at in range(300_001)]
    model = sparkarm.mine_sequences(sequences([*short, bot], "array<int>"), min_count=3)
    counts = sequence_oracle.patterns([[[item] for item in each] for each in short])
    counts = {sum(pattern, ()): n + ((5,) not in pattern) for pattern, n in counts.items()}
    frequent = {pattern: n for pattern, n in counts.items() if n > 2}
    assert dict(rows(model.patterns, "sequence", "freq")) == frequent


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Give `min_support`"),
        ({"min_count": 1, "max_gap": 0}, "`max_gap` must be"),
        ({"min_count": 1, "maxgap": 1}, 'Did you mean "max_gap"'),
    ],
)
def test_bad_options_are_named_before_spark_is_touched(options, cause):
    with pytest.raises(sparkarm.OptionError, match=cause):
        sparkarm.mine_sequences(None, **options)


def test_a_column_of_another_shape_is_refused(sequences):
    with pytest.raises(sparkarm.InputError, match=r"is string.*one row per sequence"):
        sparkarm.mine_sequences(sequences(["a"], "string"), min_count=1)


@pytest.mark.classic
@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.txt", "b a b\n\nc\n", {}),
        ("a.csv", "b;a;b\r\nc;;\r\n", {"layout": "list"}),
        ("a.txt", "b > a > b\nc\n", {}),
        ("a.csv", 'id,path\n1,"b,a,b"\n1,c\n', {"items_column": "path", "basket": "id"}),
        ("a.jsonl", '{"sequence": ["b", "a", "b"], "tags": ["x"]}\n{"sequence": ["c"]}', {}),
    ],
)
def test_a_sequence_in_each_line_keeps_its_order_and_repeats(session, file, name, content, options):
    read = sparkarm.read_sequences(session, file(name, content), **options)
    assert rows(read, "sequence") == [(("b", "a", "b"),), (("c",),)]


@pytest.mark.classic
def test_the_command_on_spmf_sequences_with_names(command, file, tmp_path):
    text = "@ITEM=1=tea\n@ITEM=2==milk\n@ITEM=-1=|\n<0> 1 -1 <5> 2 1 -1 -2\n1 -1 1 2 -1 3 -1 -2\n"
    out = tmp_path / "out"
    run = command("mine", file("a.txt", text), "--min-count=2", "--top=0", "--output", out)
    assert run.exit_code == 0
    flags = "--min-count=2", "--output", out, "--output-format=csv", "--overwrite"
    printed = words(command("sequences", tmp_path / "a.txt", *flags).stdout)
    assert "Sequences 2 Patterns 6 min_count 2 Rules 3" in printed
    assert "{tea} > {tea, =milk} 2 1" in printed
    names = {path.name for path in out.iterdir() if not path.name.startswith(".")}
    assert names == {"patterns.csv", "rules.csv", "manifest.json"}
    assert '"{tea} > {tea, =milk}",2,1.0,"{1} > {1, 2}"' in (out / "patterns.csv").read_text()
    manifest = json.loads((out / "manifest.json").read_text())
    assert (manifest["n_sequences"], manifest["n_patterns"], manifest["n_rules"]) == (2, 6, 3)


@pytest.mark.classic
def test_the_command_refuses_what_sequences_do_not_have(command, file):
    config = file("job.toml", "input = 'a.txt'\nmin_count = 1\nexclude = ['a']")
    assert "--exclude is for itemsets" in command("sequences", "--config", config).stderr
    run = command("sequences", file("a.csv", "a,b\n1,0\n"), "--min-count=1", "--layout=onehot")
    assert (run.exit_code, "has no order" in run.stderr) == (3, True)
