"""How baskets reach the tasks that need them: cut into shards, or whole."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa

from sparkarm.engine import tasks
from sparkarm.engine.interface import Batches, Frame
from sparkarm.engine.serialize import serialized
from sparkarm.engine.types import BINARY
from sparkarm.kernels.core.ragged import Ints, Ragged
from sparkarm.kernels.transactions.shards import Shard
from sparkarm.mining.itemsets.groups import are_cheap_to_copy
from sparkarm.mining.prepare.packing import Block, PackedBaskets
from sparkarm.mining.prepare.vocabulary import InputStats, Vocabulary

Cutter = Callable[[Shard], Iterator[Shard]]  # gives a shard for each group in turn


class Cut(NamedTuple):
    """What a task needs of one block."""

    shard: Shard
    fingerprint: int


class Ranking(NamedTuple):
    """Turns blocks into rows of ranks, and checks that they are the blocks that were counted."""

    stats: InputStats
    ranks_of: Callable[[pa.Table], Ints]
    recoded: Callable[[Ragged, Ints], Ragged] = Ragged.recoded

    @staticmethod
    def of(vocabulary: Vocabulary) -> "Ranking":
        return Ranking(vocabulary.stats, vocabulary.ranks_of)

    def shard(self, block: Block) -> Shard:
        rows = self.recoded(block.baskets, self.ranks_of(block.entries))
        return Shard.of_baskets(rows, block.weights)

    def join(self, payloads: Iterable[Block | Cut], merges: bool) -> Shard:
        """One shard out of a payload from each block of the reading."""
        return Shard.join(self._checked(payloads, merges))

    def _checked(self, payloads: Iterable[Block | Cut], merges: bool) -> Iterator[Shard]:
        fingerprint = 0
        for payload in payloads:
            fingerprint += payload.fingerprint
            if isinstance(payload, Cut):
                yield payload.shard
            else:
                yield self.shard(payload).merged() if merges else self.shard(payload)
        self.stats.require(fingerprint)


def send_whole(baskets: PackedBaskets, ranking: Ranking, n_groups: int) -> Frame:
    return tasks.send_to_all(whole_baskets(baskets.blocks, ranking, n_groups), "block", n_groups)


def send_cuts(baskets: PackedBaskets, ranking: Ranking, n_groups: int, cut: Cutter) -> Frame:
    return tasks.send(baskets.blocks, _cut, n_groups, ranking, cut)


def whole_baskets(blocks: Frame, ranking: Ranking, n_copies: int) -> Frame:
    """All baskets, as `block`. Large input is ranked and merged once, before it is copied."""
    if not are_cheap_to_copy(ranking.stats, n_copies):
        blocks = blocks.run(_merge, {"block": BINARY}, ranking)
    # A source that is read again may have become empty, which the tasks must notice.
    return tasks.with_a_row(blocks)


def _merge(batches: Batches, ranking: Ranking) -> Batches:
    for block in tasks.blocks_in(batches):
        cut = Cut(ranking.shard(block).merged(), block.fingerprint)
        yield pa.RecordBatch.from_pydict({"block": serialized(cut)})


def _cut(batches: Batches, ranking: Ranking, cut: Cutter) -> Iterator[tuple[int, Cut]]:
    for block in tasks.blocks_in(batches):
        for group, shard in enumerate(cut(ranking.shard(block))):
            yield group, Cut(shard, block.fingerprint)
