"""Kernels as plain Python, for debugging with `NUMBA_DISABLE_JIT=1`.

Numba computes in 64 bits whatever an array holds, and reads the fields of a record as attributes.
NumPy does neither, so a kernel gets views of its arrays that do.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

_NARROW = {np.uint8, np.int32, np.uint32}


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(*arguments: Any) -> Any:
        with np.errstate(over="ignore"):  # hashes and words of bits are meant to wrap
            return _for_caller(function(*map(_for_kernel, arguments)))

    return call


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return _widened(super().__getitem__(index))


class _Record(np.void):  # type: ignore[misc]  # as np.record does
    def __getattr__(self, field: str) -> Any:
        if field not in (self.dtype.fields or ()):
            raise AttributeError(field)
        return _widened(self[field])

    def __setattr__(self, field: str, value: Any) -> None:
        self[field] = value


def _widened(value: Any) -> Any:
    return np.int64(value) if type(value) in _NARROW else value


def _for_kernel(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view((_Record, value.dtype) if value.dtype.names else value.dtype, _Array)
    return _each(_for_kernel, value) if isinstance(value, tuple) else _widened(value)


def _for_caller(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return _each(_for_caller, value) if isinstance(value, tuple) else value


def _each(convert: Callable[[Any], Any], values: tuple[Any, ...]) -> Any:
    """Keeps the class of a named tuple."""
    return getattr(values, "_make", tuple)(map(convert, values))
