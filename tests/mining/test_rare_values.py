"""Rules that never occur, NaN, -0.0 and unsigned numbers, on their way through a model."""

from math import nan

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sparkarm
from tests import oracle
from tests.frames import records, select, where
from tests.results import baskets_of, counts, rows

pytestmark = pytest.mark.platforms

HUGE = 2**64 - 1


def test_rules_that_never_occur_have_their_measures_in_pandas(frame):
    model = sparkarm.mine(frame([["a", "b"], ["a", "c"], ["c", "d"]]), min_count=1)
    later = frame([["a"], ["a"], ["b"], [], []])
    evaluated = model.evaluate(later)
    by_segment = model.evaluate(select(later, "items", "1 AS store"), by="store")
    for rules in (evaluated, where(evaluated, "consequent_freq = 0"), by_segment):
        found = model.rules_to_pandas(rules).replace({nan: None}).to_dict("records")
        assert len(found) >= 3
        for rule in found:
            both, left, right = (rule[side + "freq"] for side in ("", "antecedent_", "consequent_"))
            further = oracle.further_measures(5, both, left, right)
            expected = oracle.measures(5, both, left, right) | {"zhangs_metric": further["zhang"]}
            expected |= {name: further[name] for name in ("jaccard", "certainty", "kulczynski")}
            expected |= {"antecedent support": left / 5, "consequent support": right / 5}
            assert {name: rule[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("by", [None, "store"])
def test_a_loaded_model_knows_what_top_k_came_to(session, table, tmp_path, by):
    listed = [("north", ["a", "b", "c"])] * 4 + [("north", ["a", "b"]), ("north", ["d", "e"])] * 2
    baskets = table([*listed, *[("south", ["a", "d"])] * 3], "store string, items array<string>")
    sparkarm.mine(baskets, top_k=2, min_count=1, by=by).save(tmp_path / "top")
    expected = [("north", 8, 4, 4), ("south", 3, 1, 1)] if by else [(11, 4, 4)]
    assert rows(sparkarm.load(session, tmp_path / "top").segments) == expected


def test_nan_is_missing_and_zero_has_no_sign(table):
    def baskets(*listed):
        return table(
            [(at, *row) for at, row in enumerate(listed)],
            "id int, size double, items array<double>",
        )

    mined = baskets((nan, [-0.0, 1.0, nan]), (-0.0, [0.0, 2.0]))
    model = sparkarm.mine(mined, min_count=1, by="size", antecedent=-0.0, exclude=nan)
    new = baskets((nan, [-0.0, nan]), (None, [0.0]), (-0.0, [-0.0]), (0.0, [0.0]))
    suggested = sorted(records(model.recommend(new), "id", "recommendations"))
    assert [[each.item for each in best] for _, best in suggested] == [[1], [1], [2], [2]]
    evaluated = rows(model.evaluate(new), "size", "n_baskets", "antecedent_freq")
    assert evaluated == [(None, 2, 2), (0, 2, 2)]
    with pytest.raises(sparkarm.InputError, match="NaN is a missing value"):
        sparkarm.mine(mined, min_count=1, consequent=nan)


def test_unsigned_numbers_stay_exact(session, frame, tmp_path):
    ids, expected = np.array([HUGE, HUGE - 1, 7], np.uint64), [(7,), (HUGE - 1, HUGE)]
    long = pd.DataFrame({"order": ids[[0, 0, 1]], "item": ids})
    for kind in ("uint64", "UInt64", "category"):
        baskets = sparkarm.to_baskets(long.astype(kind), spark=session, basket="order", item="item")
        assert baskets_of(baskets) == expected
    as_arrays = pd.DataFrame({"items": [ids[:2], ids[2:]]})
    assert baskets_of(sparkarm.to_baskets(as_arrays, spark=session)) == expected
    as_lists = pd.DataFrame({"items": [ids[:2].tolist(), [7]]})
    as_text = [(str(HUGE - 1), str(HUGE)), ("7",)]
    assert baskets_of(sparkarm.to_baskets(as_lists, spark=session)) == as_text

    pq.write_table(pa.Table.from_pandas(long), path := tmp_path / "sales.parquet")
    baskets = sparkarm.read_baskets(session, path, basket="order", item="item")
    model = sparkarm.mine(baskets, min_count=1, consequent=HUGE)
    assert counts(model) == {(HUGE - 1, HUGE): 1}
    [suggested] = records(model.recommend(frame([[str(HUGE - 1)]])))
    assert suggested.recommendations[0].item == HUGE
