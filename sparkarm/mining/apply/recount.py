"""Given rules, counted in a set of baskets: as a whole, or in each of its segments.

The rules go to the baskets. Only if they are too many for the driver are they dealt to tasks, each
of which gets all baskets.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sparkarm.engine import tasks
from sparkarm.engine.interface import Batches, Frame, Task
from sparkarm.engine.kept import Kept, handed_over
from sparkarm.engine.serialize import SerializedBlocks, serialized
from sparkarm.engine.types import BINARY, Schema
from sparkarm.kernels.core.ragged import Ints, Longs, Ragged
from sparkarm.kernels.core.trie import distinct_rows
from sparkarm.kernels.itemsets.families import BATCH_ROWS
from sparkarm.measures import N_BASKETS_KEY
from sparkarm.mining.apply.encoded_rules import (
    GivenRules,
    RankedRules,
    collect_rules,
    deal_rules,
    select_sides,
)
from sparkarm.mining.itemsets.given import Counting
from sparkarm.mining.itemsets.groups import count_recounting_groups
from sparkarm.mining.itemsets.sharding import Ranking, whole_baskets
from sparkarm.mining.prepare.counting import ItemCounts
from sparkarm.mining.prepare.matching import find_rows
from sparkarm.mining.prepare.segments import Segments
from sparkarm.mining.prepare.vocabulary import Vocabulary
from sparkarm.mining.rules import simpson
from sparkarm.mining.rules.rule_rows import COUNTS, RuleRows

MOST_RULES = 1_000_000
_MOST_COUNTS = 8_000_000  # of rules times segments
_COUNTS_AT_ONCE = 8 * BATCH_ROWS


class _Counted(NamedTuple):
    sides: RankedRules
    counts: Longs  # for each of `COUNTS`: a row for each rule, and a column for each segment


def fit_the_driver(rules: GivenRules, n_segments: int) -> bool:
    """Then they are counted at once, and the result has no more need of the baskets."""
    return rules.number <= MOST_RULES and rules.number * n_segments <= _MOST_COUNTS


def recount(rules: GivenRules, item_counts: ItemCounts, segments: Segments) -> Frame:
    """A row for each rule, in its own segment if the model has any."""
    vocabulary, own = rules.vocabulary, rules.vocabulary.segments
    if own.by:
        sizes = np.append(segments.n_baskets, 0)[find_rows(own.keys, segments.keys)]
        segments = own._replace(n_baskets=sizes)
    rows = RuleRows(vocabulary, segments, rules.measures)
    counting = Counting(Ranking(item_counts.stats, vocabulary.ranks_of), len(vocabulary))
    counted = _listed(rules, item_counts, counting, _in_own_segments, rows.schema(), rows)
    return _with_size(rows.measured(counted), segments)


def recount_in_segments(rules: GivenRules, item_counts: ItemCounts, segments: Segments) -> Frame:
    """A row for each rule in each segment."""
    rows = RuleRows(rules.vocabulary, segments, rules.measures)
    counting = _by_segment(rules.vocabulary, item_counts, segments)
    counted = _listed(rules, item_counts, counting, _in_each_segment, rows.schema(), rows)
    return _with_size(rows.measured(counted), segments)


def compare_with_segments(rules: GivenRules, item_counts: ItemCounts, segments: Segments) -> Frame:
    """A row for each rule in all baskets, and how the segments bear it out."""
    n_baskets = segments.n_baskets.sum(keepdims=True)
    pooled = rules.vocabulary.segments._replace(n_baskets=n_baskets)
    rows = RuleRows(rules.vocabulary, pooled, rules.measures)
    counting = _by_segment(rules.vocabulary, item_counts, segments)
    arguments = rows.schema(**simpson.COLUMNS), rows, segments.n_baskets
    compared = rows.measured(_listed(rules, item_counts, counting, _compared, *arguments))
    first = (name for name in compared.columns if name not in simpson.COLUMNS)
    return _with_size(compared.select(*first, *simpson.COLUMNS), pooled)


def _with_size(rules: Frame, segments: Segments) -> Frame:
    """No measure tells the number of baskets where a side of a rule never occurs."""
    if segments.by:
        return segments.named(rules, keeps_size=True)
    return rules.noted("support", {N_BASKETS_KEY: int(segments.n_baskets[0])})


def _by_segment(vocabulary: Vocabulary, item_counts: ItemCounts, segments: Segments) -> Counting:
    ranking = Ranking(item_counts.stats, partial(_ranks_with_segments, vocabulary, segments))
    return Counting(ranking, len(vocabulary), segments.number)


def _ranks_with_segments(vocabulary: Vocabulary, segments: Segments, entries: pa.Table) -> Ints:
    marks = len(vocabulary) + find_rows(entries, segments.keys)
    return np.where(entries["item"].is_null().to_numpy(), marks, vocabulary.ranks_of(entries))


def _listed(
    rules: GivenRules,
    item_counts: ItemCounts,
    counting: Counting,
    task: Task,
    schema: Schema,
    *arguments: Any,
) -> Frame:
    """The rows that a task makes of the counted rules."""
    if not fit_the_driver(rules, counting.n_columns):
        return _counted_by_rule(rules, item_counts, counting).run(task, schema, *arguments)
    sides = collect_rules(rules)
    counts = _counts_of(sides, partial(counting.in_all, item_counts.nearest.blocks))
    pieces = (_Counted(sides.take(rows), counts[:, rows]) for rows in _pieces(sides, counting))
    counted = Kept.of(map(serialized, pieces), rules.frame.engine)
    return counted.listed(counts[0].size, task, schema, *arguments)


def _counts_of(sides: RankedRules, count: Callable[[Ragged], Longs]) -> Longs:
    itemsets, places = distinct_rows(Ragged.joined([sides.itemsets, *sides]))
    return count(itemsets)[places.reshape(len(COUNTS), -1)]


def _pieces(sides: RankedRules, counting: Counting) -> list[Longs]:
    n_rules = sides.consequent.n_rows
    n_pieces = min(n_rules, math.ceil(n_rules * counting.n_columns / _COUNTS_AT_ONCE))
    return np.array_split(np.arange(n_rules), n_pieces) if n_rules else []


def _counted_by_rule(rules: GivenRules, item_counts: ItemCounts, counting: Counting) -> Frame:
    vocabulary, engine = rules.vocabulary, rules.frame.engine
    n_groups = rules.num_groups or count_recounting_groups(
        rules.number, item_counts.stats, engine.n_cores
    )
    blocks = handed_over(item_counts.nearest.blocks, engine)
    baskets = whole_baskets(blocks, counting.ranking, n_groups)
    given = select_sides(rules.frame, vocabulary)
    dealt = tasks.send(given, deal_rules, n_groups, vocabulary, n_groups, to_all=baskets)
    return dealt.run(_count_own_rules, {"block": BINARY}, counting)


def _count_own_rules(batches: Batches, counting: Counting) -> Batches:
    for _, cells in tasks.received(batches):
        stored = SerializedBlocks()
        count = counting.counter(counting.ranking.join(stored.taking(RankedRules, cells), True))
        for payload in stored:
            for sides in map(payload.take, _pieces(payload, counting)):
                counted = _Counted(sides, _counts_of(sides, count))
                yield pa.RecordBatch.from_pydict({"block": serialized(counted)})


def _in_own_segments(batches: Batches, rows: RuleRows) -> Batches:
    for sides, counts in tasks.blocks_in(batches):
        rules = sides.as_rules(rows.vocabulary, *counts[:, :, 0])
        yield rows.batch(rules, rows.vocabulary.segments_of(rules.consequent))


def _in_each_segment(batches: Batches, rows: RuleRows) -> Batches:
    for sides, counts in tasks.blocks_in(batches):
        places, segments = np.indices(counts[0].shape).reshape(2, -1)
        rules = sides.take(places).as_rules(rows.vocabulary, *counts.reshape(len(COUNTS), -1))
        yield rows.batch(rules, segments.astype(np.int32))


def _compared(batches: Batches, rows: RuleRows, n_baskets: Longs) -> Batches:
    for sides, counts in tasks.blocks_in(batches):
        rules = sides.as_rules(rows.vocabulary, *counts.sum(axis=2))
        segments = np.zeros(len(rules.freq), np.int32)
        yield rows.batch(rules, segments, **simpson.compare(n_baskets, *counts))
