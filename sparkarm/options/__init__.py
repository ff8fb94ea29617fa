"""Every option, declared, checked and described once: as keyword, flag and TOML key alike."""

from sparkarm.options.declaration import Options, reject_unknown, takes
from sparkarm.options.jobs import OutputOptions, ProfileOptions, SessionOptions
from sparkarm.options.mining import (
    FURTHER_MEASURES,
    MEASURES,
    TARGETS,
    BasketOptions,
    MiningOptions,
    RuleOptions,
    RuleThresholds,
    SequenceOptions,
    Thresholds,
)
from sparkarm.options.reading import (
    FOR_EVENTS,
    FOR_SEQUENCES,
    FOR_VISITS,
    LayoutOptions,
    ReadOptions,
    parse_for_sequences,
)

__all__ = [
    "FOR_EVENTS",
    "FOR_SEQUENCES",
    "FOR_VISITS",
    "FURTHER_MEASURES",
    "MEASURES",
    "TARGETS",
    "BasketOptions",
    "LayoutOptions",
    "MiningOptions",
    "Options",
    "OutputOptions",
    "ProfileOptions",
    "ReadOptions",
    "RuleOptions",
    "RuleThresholds",
    "SequenceOptions",
    "SessionOptions",
    "Thresholds",
    "parse_for_sequences",
    "reject_unknown",
    "takes",
]
