"""The one reading of the source: baskets become blocks of integer codes, with their counts."""

import uuid
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.caches import Caches
from sparkarm.engine.hashing import mixed, spark_hash
from sparkarm.engine.interface import Batches, Frame
from sparkarm.engine.serialize import serialized
from sparkarm.engine.types import BINARY, DOUBLE, LONG, STRING, Schema, Type, array_of
from sparkarm.errors import InputError
from sparkarm.kernels.core.ragged import Ints, Longs, Ragged
from sparkarm.kernels.core.runs import runs_of
from sparkarm.kernels.transactions.baskets import MISSING, BasketSets, as_sets
from sparkarm.kernels.transactions.buckets import add_pairs
from sparkarm.mining.prepare.matching import canonical, number_rows
from sparkarm.mining.prepare.segments import key_names, key_schema
from sparkarm.mining.prepare.source import MAX_BASKETS, Source, select_source
from sparkarm.mining.prepare.taxonomy import Taxonomy
from sparkarm.mining.prepare.totals import Subtotal
from sparkarm.mining.prepare.vocabulary import FINGERPRINT_MODULUS
from sparkarm.options import BasketOptions

BLOCK_BYTES = 16 << 20

_FIGURES = {
    "n_baskets": LONG,
    "n_rows": LONG,
    "n_occurrences": LONG,
    "n_pairs": DOUBLE,
    "n_subsets": DOUBLE,
    "fingerprint": LONG,
}
FIGURES = list(_FIGURES)

Coder = Callable[[pa.Table, Longs], tuple[pa.Table, BasketSets]]  # from rows and their weights


class Block(NamedTuple):
    """Baskets as sets of codes, which index `entries`.

    An entry is an `item`, with the keys of its segment if there are any. Then each basket also has
    the entry whose item is null, which counts the baskets of the segment.
    """

    baskets: Ragged
    weights: Longs | None
    entries: pa.Table
    fingerprint: int


class Passes(NamedTuple):
    """How Apriori counts. With a fixed number of tasks, more baskets make no more counts."""

    n_buckets: int
    n_tasks: int


class PackedBaskets(NamedTuple):
    """One row for each `block`, with arrays of its entries and their `freq`, and `FIGURES`.

    The figures add up: fingerprints to one that depends on the baskets alone, not on their order.
    `n_bytes` is the size of the arrays, and `n_block_bytes` that of the blocks, in this and the
    earlier rows of the same task. For Apriori, the last row of a task has in `buckets` how
    often the pairs of all its baskets fell into each.
    """

    frame: Frame
    item_type: Type
    by: Schema
    passes: Passes | None = None
    row: str = "basket"  # what a row of the source is called

    @property
    def blocks(self) -> Frame:
        return self.frame.select("block")

    @property
    def entry_columns(self) -> list[str]:
        return [*key_names(self.by), "item"]

    def cached(self, caches: Caches) -> "PackedBaskets":
        return self._replace(frame=caches.add(self.frame))

    def pooled(self) -> "PackedBaskets":
        """The same blocks, with their segments taken as one."""
        return self._replace(by={})


def pack_baskets(
    baskets: Frame,
    options: BasketOptions,
    taxonomy: Taxonomy | None = None,
    passes: Passes | None = None,
) -> PackedBaskets:
    source = select_source(baskets, options)
    if taxonomy and source.item_type == BINARY:
        raise InputError("With a `taxonomy` items become text, but these are binary. Use hex().")
    source = source._replace(item_type=STRING) if taxonomy else source
    coder = partial(_as_entries, keys=key_names(source.by), taxonomy=taxonomy)
    return pack(source, coder, passes)


def pack(source: Source, coder: Coder, passes: Passes | None = None) -> PackedBaskets:
    item_type, n_buckets = source.item_type, passes.n_buckets if passes else 0
    keys = key_names(source.by)
    counts = key_schema(source.by) | {"item": item_type, "freq": LONG}
    schema = {"block": BINARY} | {name: array_of(kind) for name, kind in counts.items()}
    schema |= _FIGURES | {"n_bytes": LONG, "n_block_bytes": LONG, "buckets": BINARY}
    rows = source.frame.in_fewer_tasks()
    # Spark finds cached data by plan. The token keeps another model's reading from being reused.
    frame = rows.run(_pack, schema, keys, coder, n_buckets, uuid.uuid4())
    return PackedBaskets(frame, item_type, source.by, passes)


def _pack(
    batches: Batches, keys: list[str], coder: Coder, n_buckets: int, _token: uuid.UUID
) -> Batches:
    buckets, totals = np.zeros(n_buckets, np.int32), Counter[str]()
    last_row: dict[str, Any] = {}
    for run in runs_of(map(_without_null_baskets, batches), lambda rows: rows.nbytes, BLOCK_BYTES):
        if last_row:
            yield pa.RecordBatch.from_pydict(last_row)
        rows = pa.Table.from_batches(run)
        given = np.array(rows["weight"]) if "weight" in rows.column_names else None
        weights = np.ones(len(rows), np.int64) if given is None else given
        entries, sets = coder(rows, weights)
        if n_buckets:
            add_pairs(buckets, sets.baskets, weights, sets.item_hashes)

        figures = _figures(sets, weights, has_marks=bool(keys))
        counted = entries.append_column("freq", pa.array(sets.item_counts))
        block = serialized(Block(sets.baskets, given, entries, figures["fingerprint"]))
        totals.update(
            n_bytes=counted.nbytes, n_block_bytes=block.nbytes, fingerprint=figures["fingerprint"]
        )
        last_row = {
            "block": block,
            **{name: _as_one_cell(counted[name]) for name in counted.column_names},
            **{name: [figure] for name, figure in figures.items()},
            **{name: [totals[name]] for name in ("n_bytes", "n_block_bytes")},
            "buckets": serialized(None),
        }
    if last_row:
        if n_buckets:
            last_row["buckets"] = serialized(Subtotal(buckets, totals["fingerprint"]))
            last_row["n_bytes"] = [totals["n_bytes"] + last_row["buckets"].nbytes]
        yield pa.RecordBatch.from_pydict(last_row)


def _figures(sets: BasketSets, weights: Longs, has_marks: bool) -> dict[str, Any]:
    sizes = sets.baskets.lengths.astype(np.float64) - has_marks
    hashes = mixed(sets.basket_hashes) * weights.view(np.uint64)
    return {
        "n_baskets": int(min(weights.sum(dtype=np.float64), MAX_BASKETS + 1)),
        "n_rows": len(weights),
        "n_occurrences": int(sizes.sum()),
        "n_pairs": np.square(sizes).sum(),
        "n_subsets": (np.exp2(np.minimum(sizes, 64)) * weights).sum(),
        "fingerprint": int(hashes.sum()) % FINGERPRINT_MODULUS,
    }


def _without_null_baskets(rows: pa.RecordBatch) -> pa.RecordBatch:
    return rows.filter(rows["items"].is_valid()) if rows["items"].null_count else rows


def _as_one_cell(column: pa.ChunkedArray) -> pa.ListArray:
    return pa.ListArray.from_arrays([0, len(column)], column.combine_chunks())


def _as_entries(
    rows: pa.Table, weights: Longs, keys: list[str], taxonomy: Taxonomy | None
) -> tuple[pa.Table, BasketSets]:
    items, codes = encode(rows["items"])
    if taxonomy:
        items, codes = taxonomy.extend(items, codes)
    hashes = hashes_of(items)
    if not keys:
        return pa.table({"item": items}), as_sets(codes, weights, hashes)
    marked = codes.followed_by(Ragged.of_singles(np.full(codes.n_rows, MISSING)))
    codes, row_of, item_of = _pair_with_segments(rows.select(keys), marked)
    is_mark = item_of == MISSING
    entries = rows.select(keys).take(row_of)
    entries = entries.append_column("item", items.take(pa.array(item_of, mask=is_mark)))
    hashes = np.where(is_mark, rows["key_hash"].to_numpy()[row_of], np.append(hashes, 0)[item_of])
    return entries, as_sets(codes, weights, hashes)


def hashes_of(items: pa.Array) -> Longs:
    hashes: Longs = mixed(spark_hash([items])).view(np.int64)
    return hashes


def encode(baskets: pa.ChunkedArray) -> tuple[pa.Array, Ragged]:
    """The distinct items, and the baskets as codes for them."""
    values = canonical(pc.list_flatten(baskets))
    if len(values):
        encoded = values.dictionary_encode().combine_chunks()
    else:  # which leaves no chunk of codes, and Arrow cannot make one up for every type
        encoded = values.combine_chunks().dictionary_encode()
    try:
        encoded.dictionary.validate(full=True)
    except pa.ArrowInvalid:
        raise InputError("An item is not valid UTF-8. Read the source in its encoding.") from None
    codes = Ragged.of_lengths(pc.list_value_length(baskets).fill_null(0).to_numpy())
    codes.values[:] = encoded.indices.fill_null(MISSING).to_numpy()
    return encoded.dictionary, codes


def _pair_with_segments(keys: pa.Table, codes: Ragged) -> tuple[Ragged, Longs, Ints]:
    """Codes for the pairs of a segment and an item; for each a row of its segment, and its item."""
    segments = number_rows(keys).astype(np.int64)
    _, first_rows = np.unique(segments, return_index=True)
    pairs = pc.dictionary_encode(segments.repeat(codes.lengths) << 32 | codes.values - MISSING)
    distinct = pairs.dictionary.to_numpy()
    paired = codes._replace(values=np.array(pairs.indices))
    return paired, first_rows[distinct >> 32], distinct.astype(np.int32) + MISSING
