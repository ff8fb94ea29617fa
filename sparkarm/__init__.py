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
    from sparkarm.api import mine
    from sparkarm.io.read import read_baskets, to_baskets
    from sparkarm.model import Model

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "Model",
    "OptionError",
    "SparkArmError",
    "TooFewBasketsError",
    "TooManyResultsError",
    "mine",
    "read_baskets",
    "to_baskets",
]

# Loaded on first use, so that --help and a kernel import do not wait for PySpark.
_HOME_OF = {
    "Model": "sparkarm.model",
    "mine": "sparkarm.api",
    "read_baskets": "sparkarm.io.read",
    "to_baskets": "sparkarm.io.read",
}


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'sparkarm' has no attribute {name!r}")
    return getattr(import_module(_HOME_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
