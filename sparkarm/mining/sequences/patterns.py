"""The frequent patterns of a set of sequences, mined once and kept in blocks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from sparkarm import stages
from sparkarm.engine import tasks
from sparkarm.engine.caches import Caches
from sparkarm.engine.interface import Batches, Frame
from sparkarm.engine.kept import Kept
from sparkarm.engine.types import LONG, Column, Schema, array_of
from sparkarm.errors import TooManyResultsError
from sparkarm.kernels.core.ragged import Ragged
from sparkarm.kernels.sequences.prefixspan import Patterns
from sparkarm.kernels.sequences.steps import Steps, without_last_steps
from sparkarm.measures import measure_columns, support_sql
from sparkarm.mining.prepare.counting import Threshold, count_items, frequent_items
from sparkarm.mining.prepare.labels import ItemFacts, with_labels
from sparkarm.mining.prepare.variants import find_case_variants
from sparkarm.mining.prepare.vocabulary import Vocabulary
from sparkarm.mining.rules.rule_rows import COUNTS, SIDES, with_min_lift
from sparkarm.mining.sequences.packing import pack_sequences
from sparkarm.mining.sequences.search import (
    MAX_PATTERN_LENGTH,
    PatternReport,
    search_patterns,
)
from sparkarm.options import RuleThresholds, SequenceOptions

Lister = Callable[[Patterns], pa.RecordBatch]


@dataclass(frozen=True)
class Spelling:
    """Patterns as the input had its sequences: arrays of items, or arrays of steps."""

    vocabulary: Vocabulary  # whose ranks are its codes
    has_steps: bool

    def schema(self, pattern: str, *steps: str) -> Schema:
        return {
            name: array_of(kind) if self.has_steps and name.startswith(pattern) else kind
            for name, kind in self.vocabulary.schema(pattern, *steps).items()
        }

    def decode(self, name: str, tokens: Ragged) -> dict[str, pa.ListArray]:
        if not self.has_steps:
            return self.vocabulary.decode(**{name: Ragged(tokens.offsets, tokens.values >> 1)})
        offsets, items = Steps.of(tokens)
        return {
            column: pa.ListArray.from_arrays(offsets.astype(np.int32), steps)
            for column, steps in self.vocabulary.decode(**{name: items}).items()
        }


@dataclass(frozen=True)
class FrequentPatterns:
    spelling: Spelling
    grown: Kept
    reports: list[PatternReport]
    case_variants: list[list[str]]

    def __len__(self) -> int:
        return int(sum(report.n_results for report in self.reports))

    @property
    def vocabulary(self) -> Vocabulary:
        return self.spelling.vocabulary

    def frame(self) -> Frame:
        schema = self.spelling.schema("sequence") | {"freq": LONG}
        listed = self._listed(partial(_pattern_rows, self.spelling), schema)
        return listed.select("*", f"{support_sql(self.vocabulary.segments.n_sql)} AS support")

    def rules(self, options: RuleThresholds) -> Frame:
        schema = self.spelling.schema(*SIDES) | dict.fromkeys(COUNTS, LONG)
        arguments = self.spelling, options.confidence_floor, list(schema)
        rules = self._listed(partial(_rule_rows, *arguments), schema)
        if any(report.has_joins for report in self.reports):
            # The count of a step of several items was found by some other group.
            steps = self.frame().where("size(sequence) = 1")
            steps = steps.select("sequence[0] AS consequent", "freq AS consequent_freq")
            rules = rules.drop("consequent_freq").join(steps, "consequent", "inner").select(*schema)
        rules = rules.select("*", *measure_columns(self.vocabulary.segments.n_sql))
        return with_min_lift(rules, options.min_lift)

    def release(self) -> None:
        self.grown.release()

    def _listed(self, as_rows: Lister, schema: Schema) -> Frame:
        return self.grown.listed(len(self), _list, schema, as_rows)


def mine_patterns(
    sequences: Frame, column: Column, options: SequenceOptions, facts: ItemFacts
) -> FrequentPatterns:
    packed = pack_sequences(sequences, column.name, options.weight)
    with Caches(options.work_dir) as caches:
        stages.begin("read", "Reading sequences and counting items")
        packed = packed.cached(caches)
        item_counts = count_items(packed, options.min_baskets, fetches_small=not options.num_groups)
        vocabulary = with_labels(frequent_items(item_counts, Threshold.of(options)), facts)
        vocabulary = vocabulary.reranked(np.argsort(vocabulary.code_of_rank))
        variants = find_case_variants(item_counts) if facts.keep_case else []

        stages.begin("mine", f"Growing the patterns of {len(vocabulary):,} frequent items")
        grown, reports, _ = search_patterns(item_counts, vocabulary, options, caches)
    spelling = Spelling(vocabulary, column.type.has_steps)
    patterns = FrequentPatterns(spelling, grown, reports, variants)
    if refusal := _refusal(patterns, options.max_results):
        patterns.release()
        raise TooManyResultsError(refusal)
    return patterns


def _refusal(patterns: FrequentPatterns, cap: int) -> str | None:
    [min_count] = patterns.vocabulary.segments.min_counts
    if max(len(patterns), *(report.n_implied for report in patterns.reports)) > cap:
        return (
            f"More than {cap:,} patterns reach a count of {min_count:,}. Raise `min_support` or "
            "`min_count`, or set a lower `max_length` or `max_gap`. If you do want that many, "
            "raise `max_results`."
        )
    if any(report.longest > MAX_PATTERN_LENGTH for report in patterns.reports):
        return (
            f"A pattern of more than {MAX_PATTERN_LENGTH:,} items, which is the limit, reaches a "
            f"count of {min_count:,}. Set a `max_length`, or raise `min_support` or `min_count`."
        )
    return None


def _list(batches: Batches, as_rows: Lister) -> Batches:
    return map(as_rows, tasks.blocks_in(batches))


def _pattern_rows(spelling: Spelling, patterns: Patterns) -> pa.RecordBatch:
    columns = spelling.decode("sequence", patterns.tokens) | {"freq": patterns.freq}
    return pa.RecordBatch.from_pydict(columns)


def _rule_rows(
    spelling: Spelling, min_confidence: float, names: list[str], patterns: Patterns
) -> pa.RecordBatch:
    vocabulary, longer = spelling.vocabulary, np.flatnonzero(patterns.prefix_freq)
    confidence = patterns.freq[longer] / patterns.prefix_freq[longer]
    tokens, freq, prefix_freq = patterns.take(longer[confidence >= min_confidence])
    prefix, step = without_last_steps(tokens)
    counts = freq, prefix_freq, vocabulary.counts[step.first_values]
    columns = spelling.decode("antecedent", prefix) | vocabulary.decode(consequent=step)
    columns |= dict(zip(COUNTS, counts, strict=True))
    return pa.RecordBatch.from_pydict({name: columns[name] for name in names})
