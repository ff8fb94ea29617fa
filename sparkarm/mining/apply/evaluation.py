"""A model's rules in baskets that it was not mined from, or in the segments of its own."""

from typing import NamedTuple

from sparkarm.engine.interface import Frame
from sparkarm.errors import InputError, OptionError, TooManyResultsError
from sparkarm.mining.apply.encoded_rules import GivenRules
from sparkarm.mining.apply.recount import (
    compare_with_segments,
    fit_the_driver,
    recount,
    recount_in_segments,
)
from sparkarm.mining.prepare.counting import ItemCounts, count_segments
from sparkarm.mining.prepare.packing import PackedBaskets
from sparkarm.mining.prepare.segments import Segments
from sparkarm.options import MiningOptions


class Evaluation(NamedTuple):
    rules: Frame
    needs_baskets: bool  # at each action


def evaluate(rules: GivenRules, item_counts: ItemCounts, options: MiningOptions) -> Evaluation:
    _require_alike(rules, item_counts.baskets, options)
    segments = count_segments(item_counts)
    needs_baskets = not fit_the_driver(rules, segments.number)
    return Evaluation(_counted(rules, item_counts, segments, options), needs_baskets)


def _counted(
    rules: GivenRules, item_counts: ItemCounts, segments: Segments, options: MiningOptions
) -> Frame:
    if options.simpson:
        return compare_with_segments(rules, item_counts, segments)
    if rules.vocabulary.segments.by or not segments.by:
        return recount(rules, item_counts, segments)
    if rules.number * segments.number > options.max_results:
        raise TooManyResultsError(
            f"{rules.number:,} rules in {segments.number:,} segments are more than "
            f"{options.max_results:,} rows. Give fewer `rules`, or raise `max_results`."
        )
    return recount_in_segments(rules, item_counts, segments)


def _require_alike(rules: GivenRules, baskets: PackedBaskets, options: MiningOptions) -> None:
    ours, theirs = rules.vocabulary.item_type, baskets.item_type
    if ours != theirs:
        raise InputError(
            f"The items of the model are {ours}, and these are {theirs}. "
            f"Cast them to array<{ours}>."
        )
    by = rules.vocabulary.segments.by
    if by and (options.simpson or len(by) != len(baskets.by)):
        raise OptionError(
            f"Each rule belongs to one segment of {', '.join(by)}, and is counted in that "
            "alone. `by` has to name the same segments, and `simpson` has none to compare."
        )
    for own, (name, kind) in zip(by.values(), baskets.by.items(), strict=False):
        if own != kind:
            raise InputError(
                f'The column "{name}" is {kind}. Cast it to {own}, which it is in the model.'
            )
