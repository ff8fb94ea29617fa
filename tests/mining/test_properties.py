"""Every itemset, rule and measure equals that of brute force."""

from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import sparkarm
from sparkarm.engine import kept
from sparkarm.mining.itemsets import groups
from sparkarm.mining.prepare import counting, totals
from sparkarm.mining.rules import generation
from sparkarm.options import ALGORITHMS
from tests import oracle
from tests.results import dense_and_sparse_baskets, rows

ITEMS = {
    "string": ["", " a", "10", "9", "Z", "a", "é", "\uff5e", "🥑"],
    "long": [-(2**63), -1, 0, 1, 9, 10, 2**53 + 1, 2**63 - 1],
}
GROUPS = [None, 1, 2, 3, 5, 12]


def untidy(baskets, dice):
    """The same baskets in any order, with repeats, null items and null baskets."""
    extended = [basket + dice.choices([*basket, None], k=dice.randint(0, 2)) for basket in baskets]
    return [dice.sample(basket, len(basket)) for basket in extended] + [None] * dice.randint(0, 2)


def partitioned(frame, n):
    """Only Spark has partitions."""
    return frame if isinstance(frame, pa.Table) else frame.repartition(n)


@contextmanager
def planned_as_large():
    """Counts are added up by the engine, baskets are cut into shards, and families into parts.

    On Spark, the executors mine and list.
    """
    with (
        patch.multiple(counting, EARLY_PARTITIONS=0, IN_PROCESS_ITEMS=0),
        patch.object(kept, "HANDED_ROWS", 0),
        patch.object(generation, "IN_PROCESS_ITEMSETS", 0),
        patch.multiple(groups, COPIED_ITEMS=0, COPIED_FAMILIES=0),
        patch.object(totals, "COLLECTED_COUNTS", 0),
    ):
        yield


@pytest.mark.filterwarnings("ignore::sparkarm.errors.EmptyResultWarning")
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    ("plan", "group_counts"),
    [
        pytest.param(nullcontext, GROUPS, id="small"),
        pytest.param(planned_as_large, GROUPS, id="large"),
        pytest.param(planned_as_large, [3, 5], id="several groups", marks=pytest.mark.core),
    ],
)
@settings(max_examples=3, phases=[Phase.generate])  # shrinking would take a Spark job a step
@given(data=st.data())
def test_results_equal_brute_force_for_any_groups_and_partitions(
    frame, plan, group_counts, algorithm, data
):
    dice = data.draw(st.randoms(use_true_random=True))
    item_type = dice.choice([*ITEMS])
    baskets = data.draw(dense_and_sparse_baskets(ITEMS[item_type]))
    for_itemsets = {
        **dice.choice(
            [{"min_support": 0.3}, {"min_count": 1}, {"min_support": 0.1, "min_count": 3}]
        ),
        "max_length": dice.choice([None, None, None, 1, 2, 3, 4]),
    }
    for_rules = {
        "min_confidence": dice.choice([0, 0.3, 0.6, 2 / 3, 1]),
        "min_lift": dice.choice([None, None, 1, 1.2]),
        "max_consequent": dice.choice([None, None, 1, 2]),
    }
    source = partitioned(frame(untidy(baskets, dice), item_type), dice.choice([1, 2, 5]))
    num_groups = dice.choice(group_counts)

    with plan():
        model = sparkarm.mine(
            source, algorithm=algorithm, num_groups=num_groups, **for_itemsets, **for_rules
        )
        itemsets, rules = model.itemsets, model.rules

    n, counts = len(baskets), oracle.itemsets(baskets, **for_itemsets)
    assert model.n_baskets == n
    assert rows(itemsets) == sorted((items, freq, freq / n) for items, freq in counts.items())
    expected = oracle.rules(counts, n, **for_rules)
    assert rows(rules) == expected
    assert model.n_rules == len(expected)
    model.unpersist()
