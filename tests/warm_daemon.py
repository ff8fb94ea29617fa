"""Spark's daemon, with the libraries loaded once. Each test of an error costs it a worker."""

import gc

import numba
from pyspark import daemon

import sparkarm.api  # noqa: F401

if __name__ == "__main__":
    numba.njit(lambda: 0)()  # loads the compiler
    gc.freeze()
    daemon.manager()
