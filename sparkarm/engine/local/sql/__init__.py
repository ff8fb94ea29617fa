"""Spark SQL's expressions, computed by Arrow's kernels as Spark 4 computes them in ANSI mode.

What is not known here is refused with a `SqlError`, and never approximated.
"""
