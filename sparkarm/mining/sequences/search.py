"""PrefixSpan in parallel: each group has the patterns that begin with its items."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from sparkarm.engine import tasks
from sparkarm.engine.caches import Caches
from sparkarm.engine.interface import Batches, Frame
from sparkarm.engine.serialize import deserialized
from sparkarm.kernels.core.ragged import Ints
from sparkarm.kernels.sequences.prefixspan import (
    ANY_GAP,
    NOBODY,
    SHARED,
    PatternLimits,
    Patterns,
    PatternShare,
    grow_patterns,
)
from sparkarm.kernels.sequences.steps import from_first, has_joins, recoded
from sparkarm.kernels.transactions.shards import Shard
from sparkarm.mining.itemsets.capped_results import CappedResults, grow_nearest
from sparkarm.mining.itemsets.groups import are_cheap_to_copy, plan_pattern_groups
from sparkarm.mining.itemsets.sharding import Ranking, send_cuts, send_whole
from sparkarm.mining.prepare.counting import ItemCounts
from sparkarm.mining.prepare.packing import PackedBaskets
from sparkarm.mining.prepare.vocabulary import Vocabulary
from sparkarm.options import SequenceOptions

MAX_PATTERN_LENGTH = 1000


@dataclass
class PatternReport:
    """What one group found, up to where it stopped."""

    group: int
    has_gaps: bool
    n_results: float = 0
    n_with_prefix: int = 0
    longest: int = 0
    has_joins: bool = False
    n_implied: float = 0  # there are at least this many patterns in all groups

    def add(self, patterns: Patterns) -> None:
        tokens = patterns.tokens
        longest = tokens.take(tokens.lengths.argmax(0, keepdims=True)).values
        self.n_results += tokens.n_rows
        self.n_with_prefix += int(np.count_nonzero(patterns.prefix_freq))
        self.longest = max(self.longest, len(longest))
        self.has_joins |= has_joins(tokens)
        if self.has_gaps:  # then each choice among the items of a pattern is one too
            self.n_implied = max(self.n_implied, 2.0 ** len(np.unique(longest >> 1)) - 1)


class PatternSearch(NamedTuple):
    ranking: Ranking
    owner: Ints  # by code, and then for the filler of empty steps
    n_groups: int
    limits: PatternLimits
    max_results: int

    def grow(self, batches: Batches) -> Iterator[tuple[PatternReport, Iterator[Patterns]]]:
        for group, cells in tasks.received(batches):
            shard = self.ranking.join(deserialized(cells), merges=False)
            report = PatternReport(group, self.limits.max_gap == ANY_GAP)
            share = PatternShare(self.owner, group, self.n_groups)
            yield report, self._while_in_bounds(grow_patterns(shard, share, self.limits), report)

    def cut(self, sequences: Shard) -> Iterator[Shard]:
        for group in range(self.n_groups):
            yield from_first(sequences, np.isin(self.owner, [group, SHARED])).merged()

    def _while_in_bounds(
        self, blocks: Iterator[Patterns], report: PatternReport
    ) -> Iterator[Patterns]:
        for patterns in blocks:
            yield patterns
            if report.longest > MAX_PATTERN_LENGTH or report.n_implied > self.max_results:
                return


def search_patterns(
    item_counts: ItemCounts, vocabulary: Vocabulary, options: SequenceOptions, caches: Caches
) -> CappedResults[PatternReport]:
    def plan(sequences: PackedBaskets) -> tuple[Frame, PatternSearch]:
        search = plan_search(vocabulary, options, sequences.frame.engine.n_cores)
        return shard_sequences(sequences, search), search

    return grow_nearest(item_counts, plan, options.max_results, caches)


def plan_search(vocabulary: Vocabulary, options: SequenceOptions, cores: int) -> PatternSearch:
    limits = PatternLimits(
        int(vocabulary.segments.min_counts[0]),
        min(options.max_length or ANY_GAP, MAX_PATTERN_LENGTH + 1),
        min(options.max_gap or ANY_GAP, ANY_GAP),
    )
    # Rare items are left out, but a step that had only those still makes a gap.
    filler = None if limits.max_gap == ANY_GAP else len(vocabulary)
    ranking = Ranking(vocabulary.stats, vocabulary.ranks_of, partial(recoded, filler=filler))
    n_groups, owner = plan_pattern_groups(vocabulary, limits.max_gap, cores, options.num_groups)
    owner = np.append(owner, np.int32(NOBODY))
    return PatternSearch(ranking, owner, n_groups, limits, options.max_results)


def shard_sequences(sequences: PackedBaskets, search: PatternSearch) -> Frame:
    """With a partition for each group."""
    if are_cheap_to_copy(search.ranking.stats, search.n_groups):
        return send_whole(sequences, search.ranking, search.n_groups)
    return send_cuts(sequences, search.ranking, search.n_groups, search.cut)
