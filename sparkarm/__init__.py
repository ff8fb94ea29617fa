"""Exact, fast association rule mining, on Apache Spark or in this process."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sparkarm.errors import (
    InputError,
    OptionError,
    OutputError,
    SparkArmError,
    TooFewBasketsError,
    TooManyResultsError,
)

if TYPE_CHECKING:
    from sparkarm.api import load, mine, mine_sequences, profile
    from sparkarm.mining.profile import Profile
    from sparkarm.models.model import Model
    from sparkarm.models.sequences import SequenceModel
    from sparkarm.readers import read_baskets, read_events, read_sequences, sessionize, to_baskets
    from sparkarm.report.plots import plot_items, plot_lift, plot_network, plot_rules, write_report

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "Model",
    "OptionError",
    "OutputError",
    "Profile",
    "SequenceModel",
    "SparkArmError",
    "TooFewBasketsError",
    "TooManyResultsError",
    "load",
    "mine",
    "mine_sequences",
    "plot_items",
    "plot_lift",
    "plot_network",
    "plot_rules",
    "profile",
    "read_baskets",
    "read_events",
    "read_sequences",
    "sessionize",
    "to_baskets",
    "write_report",
]

# Loaded on first use, so that --help and a kernel import do not wait for Arrow.
_NAMES_IN = {
    "api": ["load", "mine", "mine_sequences", "profile"],
    "mining.profile": ["Profile"],
    "readers": ["read_baskets", "read_events", "read_sequences", "sessionize", "to_baskets"],
    "models.model": ["Model"],
    "models.sequences": ["SequenceModel"],
    "report.plots": ["plot_items", "plot_lift", "plot_network", "plot_rules", "write_report"],
}


def __getattr__(name: str) -> Any:
    if name == "ml":
        return import_module("sparkarm.ml")
    for module, names in _NAMES_IN.items():
        if name in names:
            return getattr(import_module(f"sparkarm.{module}"), name)
    raise AttributeError(f"module 'sparkarm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
