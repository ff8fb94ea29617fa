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
)
from sparkarm.options.reading import LayoutOptions, ReadOptions

__all__ = [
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
    "SessionOptions",
    "reject_unknown",
    "takes",
]
