"""Sequences become blocks of tokens, which are counted as baskets are."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.hashing import mixed
from sparkarm.engine.interface import Frame
from sparkarm.kernels.core.ragged import Longs, Ragged
from sparkarm.kernels.sequences.steps import Steps
from sparkarm.kernels.transactions.baskets import BasketSets, as_sets
from sparkarm.mining.prepare.packing import PackedBaskets, encode, hashes_of, pack
from sparkarm.mining.prepare.source import select_source
from sparkarm.options import BasketOptions


def pack_sequences(sequences: Frame, column: str, weight: str | None) -> PackedBaskets:
    options = BasketOptions(items_column=column, weight=weight)
    packed = pack(select_source(sequences, options, allows_steps=True), _as_tokens)
    return packed._replace(row="sequence")


def _as_tokens(rows: pa.Table, weights: Longs) -> tuple[pa.Table, BasketSets]:
    """An item counts once for each sequence, and a sequence's hash depends on its order."""
    sequences = rows["items"]
    if pa.types.is_list(sequences.type.value_type):
        items, by_step = encode(pc.list_flatten(sequences))
        offsets = np.append(0, np.cumsum(pc.list_value_length(sequences), dtype=np.int64))
    else:
        items, (offsets, codes) = encode(sequences)
        by_step = Ragged.of_singles(codes)
    hashes = hashes_of(items)
    steps = as_sets(by_step, np.zeros(by_step.n_rows, np.int64), hashes)
    tokens = Steps(offsets, steps.baskets).tokens()
    counts = as_sets(Ragged(tokens.offsets, steps.baskets.values), weights, hashes).item_counts

    places = np.arange(by_step.n_rows) - offsets[:-1].repeat(np.diff(offsets))
    placed = mixed(steps.basket_hashes + places).view(np.int64)
    sequence_hashes = Ragged(offsets, by_step.values).sum_by_row(placed)
    return pa.table({"item": items}), BasketSets(tokens, hashes, counts, sequence_hashes)
