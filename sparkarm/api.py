"""The library's door to the mining pipeline."""

import warnings
from typing import Any

from pyspark.sql import DataFrame

from sparkarm import runtime
from sparkarm.baskets.origin import Origin
from sparkarm.columns import find_field
from sparkarm.errors import EmptyResultWarning, InputError
from sparkarm.failures import explained
from sparkarm.mining.itemsets import mine_itemsets
from sparkarm.mining.rules import RuleSource
from sparkarm.model import Model
from sparkarm.options import MiningOptions, takes


@takes(MiningOptions)
def mine(baskets: DataFrame, **options: Any) -> Model:
    """Find the frequent itemsets and association rules of a DataFrame with one row per basket.

    Give `min_support`, `min_count` or both. All thresholds are inclusive. The itemsets are mined
    at once, and the rules when `model.rules` is first used.
    """
    checked = MiningOptions.parse(options)
    _require_batch_frame(baskets)
    with explained():
        origin = Origin.of(
            find_field(baskets, checked.items_column or "items", "The DataFrame", "items_column")
        )
        itemsets = mine_itemsets(
            baskets, checked, origin.names(baskets.sparkSession), origin.keeps_case
        )
    model = Model(itemsets, RuleSource(itemsets, checked.num_groups), checked, origin.edges)
    if model.n_itemsets == 0:
        warnings.warn(str(model.hint), EmptyResultWarning, stacklevel=2)
    return model


def _require_batch_frame(baskets: Any) -> None:
    if not runtime.is_spark_frame(baskets):
        kind = f"{type(baskets).__module__}.{type(baskets).__name__}"
        raise InputError(
            f"mine() takes a Spark DataFrame, not a {kind}. Use sparkarm.read_baskets() for a "
            "file, or sparkarm.to_baskets() for a pandas frame."
        )
    if baskets.isStreaming:
        raise InputError("mine() needs all baskets at once, and this DataFrame is a stream.")
