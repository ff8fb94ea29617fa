"""Numba on NumPy arrays. Nothing here imports Spark.

Items are *ranks*: 0 is the most frequent item. The *suffix* of an itemset is its highest rank.

Compiled code never allocates or recurses. The Python function beside each kernel makes its arrays,
and a kernel whose output is unbounded stops when its buffer is full and is called again.

Inner loops cast an index to an unsigned type, or else Numba would test it for being negative.
"""
