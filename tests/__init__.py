import os

# Before Numba is loaded, and before Spark starts, so that its Python workers inherit it.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
