"""The library's doors to the mining pipeline."""

import warnings
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from sparkarm.baskets.origin import Origin
from sparkarm.baskets.taxonomy import taxonomy_in
from sparkarm.columns import find_field
from sparkarm.errors import EmptyResultWarning
from sparkarm.failures import explained
from sparkarm.io.read import open_lookup
from sparkarm.mining.itemsets import mine_itemsets
from sparkarm.mining.labels import ItemFacts
from sparkarm.mining.rules import RuleSource
from sparkarm.mining.sequences.patterns import mine_patterns
from sparkarm.mining.source import require_batch_frame
from sparkarm.model import Model
from sparkarm.options import MiningOptions, SequenceOptions, takes
from sparkarm.sequence_model import SequenceModel


@takes(MiningOptions)
def mine(baskets: DataFrame, **options: Any) -> Model:
    """Find the frequent itemsets and association rules of a DataFrame with one row per basket.

    Give `min_support`, `min_count`, `top_k` or several of them. All thresholds are inclusive. The
    itemsets are mined at once, and the rules when `model.rules` is first used.
    """
    checked = MiningOptions.parse(options)
    require_batch_frame(baskets, "mine")
    with explained():
        origin = Origin.of(
            find_field(baskets, checked.items_column or "items", "The DataFrame", "items_column")
        )
        itemsets = mine_itemsets(
            baskets, checked, _item_facts(baskets.sparkSession, checked, origin)
        )
    model = Model(itemsets, RuleSource(itemsets, checked.num_groups), checked, origin.edges)
    if model.n_itemsets == 0:
        warnings.warn(str(model.hint), EmptyResultWarning, stacklevel=2)
    return model


@takes(SequenceOptions)
def mine_sequences(sequences: DataFrame, **options: Any) -> SequenceModel:
    """Find the frequent patterns of a DataFrame with one row per sequence, and what follows them.

    The column `sequence` is an array of items, or of steps that are arrays of items. A sequence
    counts once, however often it repeats a pattern. Give `min_support`, `min_count` or both.
    """
    checked = SequenceOptions.parse(options)
    require_batch_frame(sequences, "mine_sequences")
    with explained():
        name = checked.items_column or "sequence"
        column = find_field(sequences, name, "The DataFrame", "items_column")
        origin = Origin.of(column)
        facts = ItemFacts(None, origin.names(sequences.sparkSession), origin.keeps_case)
        model = SequenceModel(mine_patterns(sequences, column, checked, facts), checked)
    if model.n_patterns == 0:
        warnings.warn(str(model.hint), EmptyResultWarning, stacklevel=2)
    return model


def _item_facts(spark: SparkSession, options: MiningOptions, origin: Origin) -> ItemFacts:
    taxonomy = None
    if options.taxonomy is not None:
        columns = [*(options.levels or ()), options.taxonomy_key]
        table = open_lookup(spark, options.taxonomy, "taxonomy", columns, origin.encoding)
        taxonomy = taxonomy_in(table, options, origin)
        if options.across:
            taxonomy.find_level(options.across)  # before any mining
    return ItemFacts(taxonomy, origin.names(spark), origin.keeps_case)
