"""Kernels that are compiled in a process of their own, while Spark makes its first queries."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sparkarm.kernels.jit import awaits_compiling

# Enough items for the kernels of sparse baskets. A thread would hold up each call to the JVM.
_SAMPLE = """
import pyarrow, sparkarm
baskets = pyarrow.table({"items": [[item, item + 1] for item in range(300)]})
sparkarm.mine(baskets, min_count=1).rules
"""


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """It leaves them in the cache on disk, where this process and the local workers find them."""
    if not awaits_compiling():
        yield
        return
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command, nowhere = [sys.executable, "-c", _SAMPLE], subprocess.DEVNULL
    with subprocess.Popen(command, env=environment, stdout=nowhere, stderr=nowhere) as process:
        try:
            yield
        finally:
            process.kill()
