"""Exact, fast association rule mining on Apache Spark."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sparkarm.errors import (
    InputError,
    OptionError,
    SparkArmError,
    TooFewBasketsError,
    TooManyResultsError,
)

if TYPE_CHECKING:
    from sparkarm.api import mine, mine_sequences
    from sparkarm.io.read import read_baskets, read_events, read_sequences, sessionize, to_baskets
    from sparkarm.model import Model
    from sparkarm.sequence_model import SequenceModel

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "Model",
    "OptionError",
    "SequenceModel",
    "SparkArmError",
    "TooFewBasketsError",
    "TooManyResultsError",
    "mine",
    "mine_sequences",
    "read_baskets",
    "read_events",
    "read_sequences",
    "sessionize",
    "to_baskets",
]

# Loaded on first use, so that --help and a kernel import do not wait for PySpark.
_HOME_OF = {
    "Model": "sparkarm.model",
    "SequenceModel": "sparkarm.sequence_model",
    "mine": "sparkarm.api",
    "mine_sequences": "sparkarm.api",
    "read_baskets": "sparkarm.io.read",
    "read_events": "sparkarm.io.read",
    "read_sequences": "sparkarm.io.read",
    "sessionize": "sparkarm.io.read",
    "to_baskets": "sparkarm.io.read",
}


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'sparkarm' has no attribute {name!r}")
    return getattr(import_module(_HOME_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
