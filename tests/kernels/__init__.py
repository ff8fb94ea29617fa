import numba
from hypothesis import settings


def examples(n):
    """Fewer with NUMBA_DISABLE_JIT=1, since plain Python is slow."""
    return settings(max_examples=n // 8 if numba.config.DISABLE_JIT else n)
