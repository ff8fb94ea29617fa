"""How kernels are compiled and cached."""

import hashlib
import logging
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler import Compiler
from numba.extending import overload, register_jitable
from numpy.typing import NDArray

from sparkarm.kernels.interpreted import interpreted

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime, arrays carry no reference counts, which would dominate inner loops.
_FLAGS = {"_nrt": False, "error_model": "numpy"}

# Empty when the package is imported from an archive, where Numba's disk cache is not dependable.
_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_BUILD = hashlib.sha256(
    b"".join(source.read_bytes() for source in _SOURCES) + bytes(bool(numba.config.BOUNDSCHECK))
).hexdigest()[:12]


@cache
def _say_once() -> None:
    if "pyspark" not in sys.modules:  # executors compile each time, and nobody reads their log
        logging.getLogger(__name__).warning("sparkarm compiles its kernels. It does so only once.")


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first load its whole compiler, which takes longer than a small job."""
        with self._guard_against_spurious_io_errors():
            if compiled := self._load_overload(signature, context):
                return compiled
        _say_once()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk only means compiling again
            self._save_overload(signature, compiled)


_caches: list[_Cache] = []


class _StepCompiler(Compiler):  # type: ignore[misc]
    """A step only ever runs inlined, so its own optimised machine code would be made in vain."""

    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx = self.state.targetctx.subtarget()
        context.get_executable = lambda *_: [].copy  # any new builtin: it serves only as a key
        library = self.state.library = context.codegen().create_library("step")
        library._optimize_final_module = lambda: None
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        return super().compile_extra(function)


_OF_STEPS = {"forceinline": True, "pipeline_class": _StepCompiler, **_FLAGS}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk where that is possible."""
    if numba.config.DISABLE_JIT:
        return cast(Function, interpreted(function))
    # Numba names cache files after the function and watches only its own file. With the digest in
    # the name, a change to a step in another file makes a new entry.
    function.__qualname__ += f"_{_BUILD}"
    compiled = numba.njit(no_cfunc_wrapper=True, nogil=True, **_FLAGS)(function)
    if _SOURCES:
        with suppress(RuntimeError):  # no folder is writable: compile in each process
            compiled._cache = _Cache(function)
            _caches.append(compiled._cache)
    return cast(Function, compiled)


def awaits_compiling() -> bool:
    """Whether there is a cache on disk, and the search is not in it yet."""
    folders = (Path(each.cache_path) for each in _caches)
    return bool(_caches) and not any(any(at.glob(f"growth.*{_BUILD}*.nbc")) for at in set(folders))


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """For an input that may come from Arrow. A writable one would have its own compiled kernel."""
    array = array.view()
    array.flags.writeable = False
    return array


def step(function: Function) -> Function:
    """Mark a function that kernels call. It is compiled into each of them."""
    return cast(Function, register_jitable(**_OF_STEPS)(function))


def by_type(steps: Mapping[type, Callable[..., int]]) -> Callable[[Any, Any, Any], int]:
    """One step of three arguments out of several, chosen by the named tuple that comes first."""

    def call(first: Any, second: Any, third: Any) -> Any:
        return steps[type(first)](first, second, third)

    @overload(call, jit_options=_OF_STEPS, strict=False)
    def choose(first: Any, second: Any, third: Any) -> Any:
        return steps[first.instance_class]

    return call


def view(function: Function) -> Function:
    """Mark a step that returns a slice. Without reference counts, only inlined code can."""
    return cast(Function, numba.njit(inline="always")(function))
