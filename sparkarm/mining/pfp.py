"""Parallel FP-Growth: each group's trees grow in a task, from its shard of the baskets."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from pyspark.sql import DataFrame

from sparkarm import runtime
from sparkarm.kernels.families import Families, census
from sparkarm.kernels.fpgrowth import grow_families
from sparkarm.kernels.search import ALL
from sparkarm.kernels.selection import count_selected
from sparkarm.kernels.shards import Share
from sparkarm.mining import tasks
from sparkarm.mining.groups import Groups, plan_mining_groups
from sparkarm.mining.packing import PackedBaskets
from sparkarm.mining.parcels import unpacked
from sparkarm.mining.scope import Scope
from sparkarm.mining.sharding import Ranking, shard_baskets


class ItemsetReport:
    """What one group found, up to where it stopped."""

    def __init__(self, share: Share, scope: Scope) -> None:
        self._partners, self._has_targets = scope.partners, scope.has_targets
        self.group, self.suffixes = share.group, np.flatnonzero(share.suffixes)
        self.itemsets_by_suffix, self.families_by_suffix = np.zeros((2, len(self.suffixes)))
        self.n_results = self.n_certain_rules = 0.0
        self.longest = 0

    def add(self, families: Families) -> None:
        counts, places = census(families), np.searchsorted(self.suffixes, families.suffixes)
        if self._partners is not None:
            counts = counts._replace(itemsets=count_selected(families, self._partners))
        self.itemsets_by_suffix += np.bincount(places, counts.itemsets, len(self.suffixes))
        self.families_by_suffix += np.bincount(places, minlength=len(self.suffixes))
        self.n_results += counts.itemsets.sum()
        self.n_certain_rules += 0 if self._has_targets else counts.certain_rules.sum()
        self.longest = max(self.longest, families.longest)

    def __getstate__(self) -> dict[str, Any]:
        """Without the flags of all items, which every group would send to the driver."""
        return vars(self) | {"_partners": None}


class Growth(NamedTuple):
    """What a task needs to know to grow the trees of a group."""

    scope: Scope
    groups: Groups

    @property
    def n_groups(self) -> int:
        return self.groups.number

    def grow(self, batches: tasks.Batches) -> Iterator[tuple[ItemsetReport, Iterator[Families]]]:
        scope, groups = self
        vocabulary, limits = scope.vocabulary, scope.limits
        for group, cells in tasks.received(batches):
            shard = Ranking.of(vocabulary).join(unpacked(cells), merges=limits.kind != ALL)
            share = Share.of(groups.owners, group)
            blocks = grow_families(shard, share, vocabulary.counts, limits, scope.kinship)
            yield ItemsetReport(share, scope), (_needed(families, scope) for families in blocks)


def plan_growth(
    baskets: PackedBaskets, scope: Scope, num_groups: int | None
) -> tuple[DataFrame, Growth]:
    """The shards, with a partition for each group, and what their tasks need."""
    groups = plan_mining_groups(scope, runtime.count_cores(baskets.frame.sparkSession), num_groups)
    return shard_baskets(baskets, scope, groups), Growth(scope, groups)


def _needed(families: Families, scope: Scope) -> Families:
    """A family without a listed member stays if rules look up its count."""
    if scope.partners is None or scope.holds_all_subsets:
        return families
    return families.take(np.flatnonzero(count_selected(families, scope.partners)))
