"""Baskets as sets: repeats and missing items go, and what stays is counted."""

from typing import NamedTuple

import numpy as np

from sparkarm.kernels.core.ragged import Longs, Ragged, count_rows, row
from sparkarm.kernels.jit import kernel, read_only

MISSING = -1


class BasketSets(NamedTuple):
    baskets: Ragged
    item_hashes: Longs
    item_counts: Longs
    basket_hashes: Longs  # the wrapped sum of the items' hashes, so their order does not matter


def as_sets(baskets: Ragged, weights: Longs, item_hashes: Longs) -> BasketSets:
    """Reduce baskets of codes, which index `item_hashes` or are `MISSING`, to sets."""
    sets = BasketSets(
        baskets=Ragged.buffer(baskets.n_rows, len(baskets.values)),
        item_hashes=item_hashes,
        item_counts=np.zeros(len(item_hashes), np.int64),
        basket_hashes=np.zeros(baskets.n_rows, np.int64),
    )
    _drop_repeats(baskets, read_only(weights), np.full(len(item_hashes), -1, np.int64), sets)
    return sets._replace(baskets=sets.baskets.head(baskets.n_rows))


@kernel
def _drop_repeats(baskets: Ragged, weights: Longs, last_basket: Longs, out: BasketSets) -> None:
    end = 0
    for basket in range(count_rows(baskets)):
        basket_hash, weight = 0, weights[basket]
        for code in row(baskets, basket):
            at = np.uint32(code)
            if code != MISSING and last_basket[at] != basket:
                last_basket[at] = basket
                out.item_counts[at] += weight
                basket_hash += out.item_hashes[at]
                out.baskets.values[np.uintp(end)] = code
                end += 1
        out.baskets.offsets[basket + 1], out.basket_hashes[basket] = end, basket_hash
