"""The frequent itemsets of a set of baskets, mined once and kept in their compact form."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa

from sparkarm import stages
from sparkarm.engine import tasks
from sparkarm.engine.caches import Caches
from sparkarm.engine.interface import Batches, Frame
from sparkarm.engine.kept import Kept
from sparkarm.engine.types import LONG
from sparkarm.errors import TooManyResultsError
from sparkarm.kernels.core.ragged import Floats, Longs
from sparkarm.kernels.fpgrowth.search import ALL
from sparkarm.kernels.itemsets.families import MAX_ITEMSETS, list_members
from sparkarm.kernels.itemsets.selection import selected
from sparkarm.measures import support_sql
from sparkarm.mining.itemsets.apriori import grow_by_level, plan_passes
from sparkarm.mining.itemsets.capped_results import CappedResults, cap_on_driver, grow_nearest
from sparkarm.mining.itemsets.constraints import Constraints, find_constraints
from sparkarm.mining.itemsets.pairs import few_pairs_in
from sparkarm.mining.itemsets.pfp import plan_growth
from sparkarm.mining.itemsets.reports import ItemsetReport
from sparkarm.mining.itemsets.targets import require_matches
from sparkarm.mining.itemsets.top_k import falling_thresholds, top_vocabulary
from sparkarm.mining.prepare.advice import onehot_advice
from sparkarm.mining.prepare.counting import ItemCounts, count_items, frequent_items
from sparkarm.mining.prepare.labels import ItemFacts, with_labels
from sparkarm.mining.prepare.packing import PackedBaskets, pack_baskets
from sparkarm.mining.prepare.taxonomy import Taxonomy
from sparkarm.mining.prepare.variants import find_case_variants
from sparkarm.mining.prepare.vocabulary import Vocabulary
from sparkarm.options import MiningOptions


@dataclass(frozen=True)
class FrequentItemsets:
    constraints: Constraints
    grown: Kept
    by_suffix: Longs  # how many itemsets end in each rank
    families_by_suffix: Longs
    n_certain_rules: int  # there are at least this many rules, at any confidence
    longest: int
    baskets: PackedBaskets | None = None  # if rules are counted in them
    taxonomy: Taxonomy | None = None
    case_variants: list[list[str]] = field(default_factory=list)

    def __len__(self) -> int:
        return int(self.by_suffix.sum())

    @property
    def vocabulary(self) -> Vocabulary:
        return self.constraints.vocabulary

    def frame(self) -> Frame:
        segments = self.vocabulary.segments
        schema = segments.schema | self.vocabulary.schema("items") | {"freq": LONG}
        listed = self.grown.listed(len(self), _list_itemsets, schema, self.constraints)
        return segments.named(listed.select("*", f"{support_sql(segments.n_sql)} AS support"))

    def segments(self) -> Frame:
        n_itemsets = _by_segment(self.vocabulary, self.by_suffix).astype(np.int64)
        return self.vocabulary.segments.frame(self.grown.engine, n_itemsets)


def mine_itemsets(baskets: Frame, options: MiningOptions, facts: ItemFacts) -> FrequentItemsets:
    taxonomy = facts.taxonomy
    packed = pack_baskets(baskets, options, taxonomy, plan_passes(baskets.engine, options))
    with Caches(options.work_dir) as caches:
        stages.begin("read", "Reading baskets and counting items")
        packed = packed.cached(caches)
        item_counts = count_items(
            packed.pooled() if options.simpson else packed,
            options.min_baskets,
            fetches_small=not options.num_groups,
        )
        levels = (
            frequent_items(item_counts, threshold) for threshold in falling_thresholds(options)
        )
        vocabulary = next(levels)
        require_matches(item_counts, vocabulary, options, taxonomy)
        if options.top_k:
            vocabulary = top_vocabulary(item_counts, chain([vocabulary], levels), options, taxonomy)
        constraints = find_constraints(with_labels(vocabulary, facts), options, taxonomy)
        variants = find_case_variants(item_counts) if facts.keep_case else []

        n_items = len(constraints.vocabulary)
        stages.begin("mine", f"Growing the itemsets of {n_items:,} frequent items")
        itemsets = grow_itemsets(item_counts, constraints, options, caches)
        if options.simpson or not constraints.holds_all_subsets:
            kept = packed._replace(frame=item_counts.nearest.frame)
            caches.keep(kept.frame)
            itemsets = replace(itemsets, baskets=kept)
        return replace(itemsets, taxonomy=taxonomy, case_variants=variants)


def grow_itemsets(
    item_counts: ItemCounts,
    constraints: Constraints,
    options: MiningOptions,
    caches: Caches,
    keep: bool = True,
) -> FrequentItemsets:
    """Itemsets that are not kept can be counted, but not listed."""
    cap, is_apriori, pairs = itemset_cap(options), options.algorithm == "apriori", None
    if not (is_apriori or options.num_groups or item_counts.in_process):
        pairs = few_pairs_in(item_counts.baskets.blocks, constraints)
    if is_apriori or pairs:
        blocks = map(constraints.needed, grow_by_level(item_counts, constraints, pairs))
        engine = item_counts.baskets.frame.engine
        found = cap_on_driver(engine, ItemsetReport(constraints), blocks, cap)
    else:
        plan = partial(plan_growth, constraints=constraints, options=options)
        found = grow_nearest(item_counts, plan, cap, caches, keep)
    return gather_itemsets(found, constraints, options)


def itemset_cap(options: MiningOptions) -> int:
    return min(options.max_results, MAX_ITEMSETS)


def gather_itemsets(
    found: CappedResults[ItemsetReport], constraints: Constraints, options: MiningOptions
) -> FrequentItemsets:
    grown, reports, is_within_cap = found
    if not is_within_cap:
        raise _too_many_itemsets(itemset_cap(options), constraints, reports)
    by_suffix, families_by_suffix = _add_up(reports, constraints).astype(np.int64)
    return FrequentItemsets(
        constraints,
        grown,
        by_suffix,
        families_by_suffix,
        n_certain_rules=int(sum(report.n_certain_rules for report in reports)),
        longest=max(report.longest for report in reports),
    )


def fullest_segment(vocabulary: Vocabulary, by_suffix: Floats | Longs) -> str:
    """A sentence that names the segment with the most itemsets, if there are segments."""
    if not vocabulary.segments.by:
        return ""
    fullest = vocabulary.segments.describe(int(_by_segment(vocabulary, by_suffix).argmax()))
    return f" The segment with the most itemsets is {fullest}."


def _by_segment(vocabulary: Vocabulary, by_suffix: Floats | Longs) -> Floats:
    sums = np.bincount(vocabulary.segment_of_rank, by_suffix, vocabulary.segments.number)
    return sums.astype(np.float64)


def _add_up(reports: list[ItemsetReport], constraints: Constraints) -> Floats:
    """The itemsets and the families, by suffix."""
    totals = np.zeros((2, len(constraints.vocabulary)))
    for report in reports:
        totals[:, report.suffixes] += report.itemsets_by_suffix, report.families_by_suffix
    return totals


def _too_many_itemsets(
    cap: int, constraints: Constraints, reports: list[ItemsetReport]
) -> TooManyResultsError:
    segments = constraints.vocabulary.segments
    threshold = "their threshold" if segments.by else f"a count of {segments.min_counts[0]:,}"
    fullest = fullest_segment(constraints.vocabulary, _add_up(reports, constraints)[0])
    fewer = ", or `kind` closed" * (constraints.limits.kind == ALL)
    return TooManyResultsError(
        f"More than {cap:,} itemsets reach {threshold}."
        f"{fullest} Raise `min_support` or "
        f"`min_count`, or set a lower `max_length`{fewer}. If you do want that many, raise "
        f"`max_results`.{onehot_advice(constraints.vocabulary)}"
    )


def _list_itemsets(batches: Batches, constraints: Constraints) -> Batches:
    vocabulary = constraints.vocabulary
    if constraints.partners is not None:
        is_partner = np.zeros(len(vocabulary.items), np.bool_)
        is_partner[vocabulary.code_of_rank] = constraints.partners
    for families in tasks.blocks_in(batches):
        for members in list_members(families, vocabulary.code_of_rank):
            items, freq = members if constraints.partners is None else selected(members, is_partner)
            place = vocabulary.segments.decode(vocabulary.segments_of(items))
            yield pa.RecordBatch.from_pydict(
                place | vocabulary.decode(items=items) | {"freq": freq}
            )
