"""Warm calls in this process."""

import time
from collections.abc import Callable
from statistics import median


def timed(count: Callable[[], int], repeats: int) -> tuple[int, float]:
    """The count, and the median time after a run that warms up."""
    n_itemsets, times = count(), []
    for _ in range(repeats):
        start = time.perf_counter()
        count()
        times.append(time.perf_counter() - start)
    return n_itemsets, median(times)


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{int(seconds < 0.1)}f} ms"
