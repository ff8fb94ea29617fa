"""What `mine_sequences` returns."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Generic, Unpack, cast

from sparkarm.engine.choice import for_user
from sparkarm.engine.interface import Frame
from sparkarm.failures import explained
from sparkarm.frames import ResultFrame
from sparkarm.mining.sequences.patterns import FrequentPatterns
from sparkarm.models import excerpts
from sparkarm.options import (
    FOR_SAVING,
    OutputOptions,
    RuleThresholds,
    SequenceOptions,
    keywords,
    reject_unknown,
    takes,
)
from sparkarm.store import saving
from sparkarm.store.manifest import Manifest, SequenceCounts


class SequenceModel(Generic[ResultFrame]):
    """The frequent patterns and rules of a set of sequences.

    The patterns are cached in a compact form. `patterns` and `rules` are listed
    from that cache, so an action on them neither reads the source nor mines again.
    """

    def __init__(
        self,
        patterns: FrequentPatterns,
        options: SequenceOptions,
        sources: Sequence[Frame | None],
    ) -> None:
        self._patterns, self._sources = patterns, sources
        self.options = options

    @property
    def patterns(self) -> ResultFrame:
        """One row for each frequent pattern: `sequence`, `freq` and `support`."""
        return cast(ResultFrame, for_user(self.pattern_frame))

    @property
    def rules(self) -> ResultFrame:
        """One row for each pattern of several steps, if it is confident enough.

        The `consequent` is its last step, and the `antecedent` all steps before that.
        """
        return cast(ResultFrame, for_user(self.rule_frame))

    @cached_property
    def pattern_frame(self) -> Frame:
        """`patterns`, for the pipeline."""
        return self._patterns.frame()

    @cached_property
    def rule_frame(self) -> Frame:
        return self._patterns.rules(self.options)

    @property
    def n_sequences(self) -> int:
        """The number of sequences, empty ones included."""
        return self._patterns.vocabulary.stats.n_baskets

    @property
    def min_count(self) -> int:
        """The count that the thresholds came to."""
        return max(int(self._patterns.vocabulary.segments.min_counts[0]), self.options.count_floor)

    @property
    def n_patterns(self) -> int:
        return len(self._patterns)

    @cached_property
    def n_rules(self) -> int:
        with explained():
            return self.rule_frame.count()

    @property
    def case_variants(self) -> list[list[str]]:
        """Up to five groups of items that shaping kept apart by their letter case alone."""
        return self._patterns.case_variants

    @property
    def hint(self) -> str | None:
        """What to try when the patterns can give no rule."""
        if any(report.n_with_prefix for report in self._patterns.reports):
            return None
        if self.n_patterns and self.options.max_length == 1:
            return "A rule needs two steps, but `max_length` is 1."
        nothing = "No step follows another" if self.n_patterns else "No item stands"
        wider = ", or raise `max_gap`" if self.n_patterns and self.options.max_gap else ""
        return (
            f"{nothing} in at least {self.min_count:,} of the {self.n_sequences:,} sequences. "
            f"Lower `min_support` or `min_count`{wider}."
        )

    @takes(RuleThresholds)
    def with_rules(self, **options: Unpack[keywords.SequenceRules]) -> "SequenceModel[ResultFrame]":
        """The same patterns with other rule thresholds, without mining again.

        An option that is not named keeps the value that it was given; `None` takes that back.
        """
        where = " of `with_rules`, which does not mine again"
        reject_unknown(options, RuleThresholds.names(), where)
        return SequenceModel(self._patterns, self.options.changed(options), self._sources)

    @takes(OutputOptions, FOR_SAVING)
    def save(self, path: str | os.PathLike[str], **options: Unpack[keywords.Saving]) -> None:
        """Write the patterns, the rules and a manifest, as `sparkarm sequences --output` does."""
        saving.save(self.contents, path, options)

    def contents(self) -> saving.Contents:
        """The frames and the manifest that `save` writes."""
        counts = SequenceCounts(self.n_sequences, self.min_count, self.n_patterns, self.n_rules)
        frames = {"patterns": self.pattern_frame, "rules": self.rule_frame}
        return saving.Contents(frames, Manifest.of(self.options, counts), self._sources)

    def unpersist(self) -> None:
        """Release the cache, which models from `with_rules` share.

        The frames stay usable, unless they are listed from files in the `work_dir`.
        """
        self._patterns.release()

    def _repr_html_(self) -> str:
        counts = {"sequences": self.n_sequences, "patterns": self.n_patterns}
        return excerpts.as_html(self, counts, has_order=True)

    def __repr__(self) -> str:
        return (
            f"SequenceModel(n_sequences={self.n_sequences}, min_count={self.min_count}, "
            f"n_patterns={self.n_patterns}, min_confidence={self.options.confidence_floor})"
        )
