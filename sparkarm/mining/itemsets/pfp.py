"""Parallel FP-Growth and Eclat: each group's itemsets grow in a task, from its own shard."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from sparkarm.engine import tasks
from sparkarm.engine.interface import Batches, Frame
from sparkarm.engine.serialize import deserialized
from sparkarm.kernels.fpgrowth import search
from sparkarm.kernels.fpgrowth.growth import grow_families
from sparkarm.kernels.fpgrowth.search import ALL, GENERATORS
from sparkarm.kernels.itemsets.families import Families
from sparkarm.kernels.transactions.buckets import PairFilter
from sparkarm.kernels.transactions.cutting import cut_shards
from sparkarm.kernels.transactions.shards import Shard, Share
from sparkarm.mining.itemsets.constraints import Constraints
from sparkarm.mining.itemsets.groups import Groups, are_cheap_to_copy, plan_mining_groups
from sparkarm.mining.itemsets.pairs import count_pairs
from sparkarm.mining.itemsets.reports import ItemsetReport
from sparkarm.mining.itemsets.sharding import Ranking, send_cuts, send_whole
from sparkarm.mining.prepare.packing import PackedBaskets
from sparkarm.options import MiningOptions


class Growth(NamedTuple):
    """What a task needs to know to grow the trees of a group."""

    constraints: Constraints
    groups: Groups
    as_eclat: bool

    @property
    def n_groups(self) -> int:
        return self.groups.number

    def grow(self, batches: Batches) -> Iterator[tuple[ItemsetReport, Iterator[Families]]]:
        constraints, groups, as_eclat = self
        vocabulary, limits = constraints.vocabulary, constraints.limits
        for group, cells in tasks.received(batches):
            shard = Ranking.of(vocabulary).join(deserialized(cells), merges=limits.kind != ALL)
            share = Share.of(groups.owners, group)
            blocks = grow_families(
                shard, share, vocabulary.counts, limits, constraints.ancestry, as_eclat
            )
            yield ItemsetReport(constraints, share), map(constraints.needed, blocks)


def plan_growth(
    baskets: PackedBaskets, constraints: Constraints, options: MiningOptions
) -> tuple[Frame, Growth]:
    """The shards, with a partition for each group, and what their tasks need."""
    cores = baskets.frame.engine.n_cores
    groups = plan_mining_groups(constraints, cores, options.num_groups)
    growth = Growth(constraints, groups, as_eclat=options.algorithm == "eclat")
    return shard_baskets(baskets, constraints, groups), growth


def shard_baskets(baskets: PackedBaskets, constraints: Constraints, groups: Groups) -> Frame:
    ranking, kind = Ranking.of(constraints.vocabulary), constraints.limits.kind
    # Whether an itemset is a generator depends on baskets that lack its suffix.
    if kind == GENERATORS or are_cheap_to_copy(ranking.stats, groups.number):
        return send_whole(baskets, ranking, groups.number)
    is_dense = len(constraints.vocabulary) <= search.DENSE_RANKS
    pairs = None if is_dense else count_pairs(baskets.blocks, constraints)
    cut = partial(cut_for_groups, groups, kind != ALL, pairs, is_dense)
    return send_cuts(baskets, ranking, groups.number, cut)


def cut_for_groups(
    groups: Groups, keeps_whole: bool, pairs: PairFilter | None, is_dense: bool, baskets: Shard
) -> Iterator[Shard]:
    """Only among few items are many baskets, or their prefixes, alike."""
    merged = Shard.merged if is_dense else lambda shard: shard
    return map(
        merged, cut_shards(merged(baskets), groups.owners, groups.number, keeps_whole, pairs)
    )
