"""Items that differ only in letter case, which a user may not have meant to keep apart."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.types import STRING
from sparkarm.mining.prepare.counting import ItemCounts, count_frame
from sparkarm.mining.prepare.matching import number_rows, summed

_EXAMPLES = 5


def find_case_variants(item_counts: ItemCounts) -> list[list[str]]:
    """The commonest few groups of them, frequent or not."""
    if item_counts.baskets.item_type != STRING:
        return []
    # Spark's first lower() is slow, so it only narrows down what is too much for the driver.
    counts = _collect_likely(item_counts) if item_counts.counts is None else item_counts.counts
    counts = summed(counts.select(["item", "freq"]), "freq").drop_null()
    lower = pc.utf8_lower(counts["item"])
    groups = summed(pa.table({"lower": lower, "freq": counts["freq"]}), "freq")
    groups = groups.filter(pa.array(np.bincount(number_rows(pa.table({"lower": lower}))) > 1))
    commonest = groups.sort_by([("freq", "descending"), ("lower", "ascending")])[:_EXAMPLES]
    spellings = (counts["item"].filter(pc.equal(lower, each)) for each in commonest["lower"])
    return [sorted(items.to_pylist())[:_EXAMPLES] for items in spellings]


def _collect_likely(item_counts: ItemCounts) -> pa.Table:
    counts = count_frame(item_counts.baskets.pooled(), item_counts.stats)
    spellings = "collect_list(struct(item, freq)) AS items"
    groups = counts.group(["lower(item) AS lower"], spellings, "sum(freq) AS freq")
    commonest = groups.where("size(items) > 1").first(_EXAMPLES, "freq DESC", "lower")
    return commonest.select("inline(items)").collect()
