"""What a set of baskets is like, and what different supports would find in it."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkarm import stages
from sparkarm.engine import tasks
from sparkarm.engine.caches import Caches
from sparkarm.engine.interface import Batches, Engine, Frame
from sparkarm.engine.types import LONG
from sparkarm.errors import TooManyResultsError
from sparkarm.mining.itemsets.constraints import find_constraints
from sparkarm.mining.itemsets.frequent import grow_itemsets
from sparkarm.mining.prepare.counting import (
    ItemCounts,
    Threshold,
    count_frame,
    count_items,
    frequent_items,
    least_count,
)
from sparkarm.mining.prepare.labels import labels_of
from sparkarm.mining.prepare.packing import PackedBaskets, pack_baskets
from sparkarm.mining.prepare.variants import find_case_variants
from sparkarm.options import BasketOptions, MiningOptions, ProfileOptions

_SUPPORTS = (
    0.9,
    0.7,
    *(float(f"{digit}e-{place}") for place in range(1, 10) for digit in (5, 2, 1)),
)


class SupportLevel(NamedTuple):
    """What mining at one support finds: frequent items, itemsets, and the size of the longest."""

    min_support: float
    min_count: int
    n_items: int | None = None
    n_itemsets: int | None = None
    longest: int | None = None
    stopped_by: str | None = None  # why it has no counts


class Profile(NamedTuple):
    """`top_items` have their counts, and `levels` fall as far as they could be counted."""

    n_baskets: int
    n_items: int
    baskets_by_size: dict[int, int]
    top_items: list[tuple[str, int]]
    case_variants: list[list[str]]
    levels: list[SupportLevel]


def profile_baskets(baskets: Frame, names: Frame | None, options: ProfileOptions) -> Profile:
    packed = pack_baskets(baskets, BasketOptions(items_column=options.items_column))
    with Caches() as caches:
        stages.begin("read", "Reading baskets and counting items")
        item_counts = count_items(packed.cached(caches), fetches_small=True)
        packed, stats = item_counts.nearest, item_counts.stats
        counts = caches.add(count_frame(packed, stats))
        top = counts.first(options.top or 1, "freq DESC", "item").collect()
        items, freqs = top["item"].combine_chunks(), top["freq"].to_pylist()
        shown = (items if names is None else labels_of(items, names)).to_pylist()
        return Profile(
            stats.n_baskets,
            counts.count(),
            _count_sizes(packed),
            list(zip(map(str, shown), freqs, strict=True))[: options.top],
            find_case_variants(item_counts),
            list(_descend(item_counts, max(freqs, default=0), options)),
        )


def _count_sizes(packed: PackedBaskets) -> dict[int, int]:
    by_block = packed.blocks.run(_sizes, {"size": LONG, "n": LONG})
    return dict(sorted(by_block.group(["size"], "sum(n)").rows()))


def _sizes(batches: Batches) -> Batches:
    for block in tasks.blocks_in(batches):
        sizes, counts = np.unique(block.baskets.lengths, return_counts=True)
        yield pa.RecordBatch.from_pydict({"size": sizes, "n": counts})


@contextmanager
def _cancelled_at(deadline: float, engines: set[Engine]) -> Iterator[None]:
    with ExitStack() as stack:
        for engine in engines:
            stack.enter_context(engine.cancelled_at(deadline))
        yield


def _descend(
    item_counts: ItemCounts, highest_count: int, options: ProfileOptions
) -> Iterator[SupportLevel]:
    """From the first support that any item reaches, down to where counting has to stop."""
    on_engine, nearest = item_counts.baskets.frame.engine, item_counts.nearest.frame.engine
    deadline = time.monotonic() + options.time_limit
    supports = {
        least_count(each, item_counts.stats.n_baskets): each for each in reversed(_SUPPORTS)
    }
    for min_count, min_support in reversed(supports.items()):
        if not min(2, highest_count) <= min_count <= highest_count:
            continue
        stages.begin("mine", f"Counting the itemsets at a support of {min_support}")
        mining = MiningOptions(min_count=min_count, max_length=options.max_length)
        try:
            with _cancelled_at(deadline, {on_engine, nearest}), Caches() as caches:
                vocabulary = frequent_items(item_counts, Threshold.of(mining))
                constraints = find_constraints(vocabulary, mining, None)
                itemsets = grow_itemsets(item_counts, constraints, mining, caches, keep=False)
        except TimeoutError:
            yield SupportLevel(min_support, min_count, stopped_by="not counted within `time_limit`")
            return
        except TooManyResultsError:
            yield SupportLevel(min_support, min_count, stopped_by="more than `max_results` allows")
            return
        yield SupportLevel(min_support, min_count, len(vocabulary), len(itemsets), itemsets.longest)
