"""Figures for public data, computed independently with pyfim and exact fractions."""

import json
import shlex
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import sparkarm
from tests.frames import records, select, size, where
from tests.processes import PROJECT

COMMANDS = {
    Path(words[2]).name: words[1:]
    for line in (PROJECT / "docs/data.md").read_text().splitlines()
    if line.startswith("sparkarm") and (words := shlex.split(line))
}
SHOP = 7501, 23, 1443, 96186, 1364, 1347

# baskets, min_count, itemsets, sum of freq, rules, rules with one-item consequents
FIGURES = {
    "groceries.csv": (9835, 10, 13492, 339547, 5829, 5668),
    "Market_Basket_Optimisation.csv": SHOP,
    "mbo_blank_header_rowids.csv": SHOP,
    "mbo_quoted_cell.csv": SHOP,
    "Groceries_dataset.csv.gz": (14963, 15, 750, 57419, 131, 131),
    "online_retail.csv.gz": (16649, 167, 971, 288456, 267, 258),
    "onehot_TRUE_FALSE.csv": (999, 100, 169, 31752, 97, 97),
    "supermarket.arff.gz": (4627, 694, 2073, 1894956, 16, 16),
    "pima.dat": (768, 20, 1803, 308117, 6803, 3976),
    "retail.dat.gz": (88162, 89, 7589, 1859296, 6192, 5731),
    "T10I4D100K.dat.gz": (100000, 100, 27532, 6659711, 160171, 58548),
    "mushroom.dat": (8124, 2438, 2735, 8192060, 24408, 8030),
    "chess.dat": (3196, 2557, 8227, 22118301, 145035, 36776),
    "connect.dat.gz": (67557, 64180, 2201, 143115921, 20070, 7843),
    # Only the number of baskets is known of these.
    "BMS2.txt.gz": (77512,),
    "iris.arff": (150,),
    "sparse.arff": (2,),
    "vote.arff": (435,),
    "weather.numeric.arff": (14,),
    "journey_transactions.parquet": (155848,),
    "journey_products.parquet": (92331,),
    "Cosmetics_title_sheet.xlsx": (1000,),
    "plants_latin1.data.gz": (34781,),
    "python_list_cell.csv": (11,),
    "semicolon_true_false.csv": (10,),
}


def values(frame, expression):
    return [value for (value,) in records(select(frame, f"{expression} AS value"))]


def written(folder, column):
    return pq.read_table(folder, columns=[column])[column].to_pylist()


def sums(freqs, consequent_lengths):
    return len(freqs), sum(freqs), len(consequent_lengths), consequent_lengths.count(1)


def sums_of(model):
    return sums(values(model.itemsets, "freq"), values(model.rules, "size(consequent)"))


def read_once(session, path):
    baskets = sparkarm.read_baskets(session, path)
    return baskets.localCheckpoint() if session else baskets


@pytest.mark.classic
@pytest.mark.parametrize("name", FIGURES)
def test_the_documented_command(data, command, tmp_path, name):
    words = (word.replace("data/", f"{data}/") for word in COMMANDS[name])
    run = command(*words, "--top", 0, "--output", tmp_path)
    assert run.exit_code == 0, run.stderr
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert (manifest["n_baskets"], manifest["n_rules"] > 0) == (FIGURES[name][0], True)
    if len(FIGURES[name]) > 1:
        freqs = written(tmp_path / "itemsets", "freq")
        lengths = list(map(len, written(tmp_path / "rules", "consequent")))
        assert (manifest["min_count"], *sums(freqs, lengths)) == FIGURES[name][1:]


@pytest.mark.classic
@pytest.mark.parametrize(
    ("name", "min_support", "min_confidence", "figures"),
    [
        ("fimi/retail.dat.gz", 0.0001, 0.9, (9, 240852, 5779263, 1081935, 177698)),
        ("arff/supermarket.arff.gz", 0.15, 0.9, (695, 2066, 1890098, 16, 16)),
        ("arff/supermarket.arff.gz", 0.4, 0.7, (1851, 34, 77054, 10, 10)),
    ],
)
def test_other_thresholds(session, data, name, min_support, min_confidence, figures):
    baskets = sparkarm.read_baskets(session, data / name)
    model = sparkarm.mine(baskets, min_support=min_support, min_confidence=min_confidence)
    assert (model.min_count, *sums_of(model)) == figures
    assert model.with_rules(max_consequent=1).n_rules == figures[-1]
    assert model.with_rules(min_confidence=0.9).n_rules == (figures[-2] if min_support < 0.4 else 0)
    model.unpersist()


@pytest.mark.classic
@pytest.mark.parametrize(
    ("name", "figures"),
    [("BMS1_gazelle_spmf.dat.gz", (3991, 489206)), ("FIFA.dat.gz", (10219, 39509231))],
)
def test_the_documented_command_for_sequences(data, command, tmp_path, name, figures):
    words = (word.replace("data/", f"{data}/") for word in COMMANDS[name])
    assert command(*words, "--top", 0, "--output", tmp_path).exit_code == 0
    freqs = written(tmp_path / "patterns", "freq")
    assert (len(freqs), sum(freqs)) == figures


@pytest.mark.classic
def test_the_contiguous_paths_of_fifa(session, data):
    clicks = sparkarm.read_sequences(session, data / "events/FIFA.dat.gz")
    model = sparkarm.mine_sequences(clicks, min_support=0.01, max_gap=1, max_length=3)
    assert Counter(values(model.patterns, "size(sequence)")) == {1: 398, 2: 358, 3: 60}


def test_the_visits_of_the_access_log(session, data):
    visits = sparkarm.sessionize(sparkarm.read_events(session, data / "events/access.log.gz"))
    n_events, clients = values(visits, "n_events"), values(visits, "client")
    assert (sum(n_events), len({*clients} - {None}), len(clients)) == (10000, 1753, 3052)


def test_wekas_run_on_the_supermarket(session, data):
    baskets = sparkarm.read_baskets(session, data / "arff/supermarket.arff.gz")
    model = sparkarm.mine(baskets, min_count=694, min_confidence=0.9)
    by_length = Counter(values(model.itemsets, "size(items)"))
    assert by_length == dict(enumerate([44, 380, 910, 633, 105, 1], 1))
    first = max(records(model.rules), key=lambda rule: rule.confidence)
    assert first.antecedent == ["biscuits=t", "frozen foods=t", "fruit=t", "total=high"]
    assert first[1:5] == (["bread and cake=t"], 723, 788, 3330)
    assert first[-4:] == pytest.approx((0.917513, 1.274874, 0.033690, 3.398234), abs=1e-6)


@pytest.mark.classic
def test_the_jumbo_bags_of_online_retail(data, command):
    flags = (
        "--config",
        PROJECT / "conf/online_retail.toml",
        "--min-support",
        0.03,
        "--min-lift",
        1.5,
    )
    run = command("mine", data / "baskets/online_retail.csv.gz", *flags, "--min-confidence", 0)
    printed = " ".join(run.stdout.split())
    assert printed.startswith("Rows 541,909 354,345 used, 187,564 left out by --where")
    assert ("Itemsets 89 " in printed, "Rules 2 " in printed) == (True, True)
    assert "{JUMBO BAG PINK POLKADOT} {JUMBO BAG RED RETROSPOT}" in printed
    assert printed.count(" 7.17 ") == 2


def test_88_million_itemsets_are_counted_without_being_listed(session, data):
    baskets = sparkarm.read_baskets(session, data / "fimi/connect.dat.gz")
    model = sparkarm.mine(baskets, min_support=0.5)
    assert (model.min_count, model.n_itemsets) == (33779, 88316367)
    model.unpersist()


@pytest.mark.classic
@pytest.mark.parametrize(
    ("name", "min_count", "figures"),
    [
        ("baskets/groceries.csv", 10, (13464, 7794, 13464)),
        ("fimi/pima.dat", 20, (1489, 72, 1497)),
        ("fimi/retail.dat.gz", 9, (189077, 75200, 191265)),
        ("fimi/T10I4D100K.dat.gz", 100, (26806, 4054, 26852)),
        ("fimi/mushroom.dat", 2438, (427, 63, 557)),
        ("fimi/mushroom.dat", 1, (238709, 8124)),
        ("fimi/chess.dat", 2557, (5083, 226, 5083)),
        ("fimi/connect.dat.gz", 33779, (130101, 3758)),
    ],
)
def test_closed_sets_maximal_sets_and_generators(session, data, name, min_count, figures):
    baskets = read_once(session, data / name)
    for kind, n_itemsets in zip(["closed", "maximal", "generators"], figures, strict=False):
        model = sparkarm.mine(baskets, min_count=min_count, kind=kind)
        assert model.n_itemsets == n_itemsets
        model.unpersist()


@pytest.mark.classic
@pytest.mark.parametrize(
    ("name", "min_count", "min_confidence", "figures"),
    [
        ("baskets/groceries.csv", 10, 0.5, FIGURES["groceries.csv"][2:]),
        ("fimi/retail.dat.gz", 89, 0.5, FIGURES["retail.dat.gz"][2:]),
        ("fimi/mushroom.dat", 2438, 0.9, FIGURES["mushroom.dat"][2:]),
    ],
)
def test_the_other_algorithms(session, data, name, min_count, min_confidence, figures):
    """With --algorithm, all tests of this file use one of them."""
    baskets = read_once(session, data / name)
    for algorithm in ("eclat", "apriori"):
        model = sparkarm.mine(
            baskets, algorithm=algorithm, min_count=min_count, min_confidence=min_confidence
        )
        assert sums_of(model) == figures
        model.unpersist()


def test_the_rules_of_groceries_and_all_measures_of_one(session, data):
    expected = {
        **{"support": 0.001220132181, "confidence": 0.6315789474, "lift": 18.99565427},
        **{"leverage": 0.001155900006, "conviction": 2.624039509, "jaccard": 0.03592814371},
        **{"cosine": 0.1522406289, "kulczynski": 0.3341380975, "imbalance": 0.9221556886},
        **{"certainty": 0.6189081770, "odds_ratio": 51.70612245, "phi": 0.1468271796},
        **{"chi_squared": 212.0251002, "p_value": 6.116444666e-14},
    }
    baskets = sparkarm.read_baskets(session, data / "baskets/groceries.csv")
    model = sparkarm.mine(baskets, min_support=0.001, max_consequent=1, measures=[*expected])
    assert size(where(model.rules, "consequent = array('whole milk')")) == 2679
    assert model.with_rules(non_redundant=True).n_rules == 5096
    assert model.with_rules(alpha=0.05, n_tests=5668).n_rules == 2481
    [rule] = records(where(model.rules, "antecedent = array('Instant food products', 'soda')"))
    assert (rule.consequent, rule.freq) == (["hamburger meat"], 12)
    assert rule[5:] == pytest.approx(tuple(expected.values()), rel=1e-9, abs=0)
