"""Powers and logarithms. As between two machines, the last bit may differ from Spark's."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import as_numpy
from sparkarm.engine.local.sql.casts import DOUBLE, implicit
from sparkarm.engine.local.sql.signatures import typed
from sparkarm.engine.local.sql.values import FUNCTIONS, Value, as_arrays, function, only_where


def _positive(numbers: pa.Array) -> pa.Array:
    """Others have no logarithm, and give null."""
    return only_where(pc.invert(pc.less_equal(numbers, 0)), numbers)


_ln = typed("ln", DOUBLE)(lambda numbers: pc.ln(_positive(numbers)))
typed("log2", DOUBLE)(lambda numbers: pc.divide(_ln(numbers), math.log(2)))
typed("log10", DOUBLE)(lambda numbers: pc.log10(_positive(numbers)))
typed("exp", DOUBLE)(lambda numbers: pc.exp(numbers))


@function("log")
def _logarithm(*values: Value) -> Value:
    """With two arguments, the first is the base."""
    if len(values) == 1:
        return FUNCTIONS["ln"](*values)
    base, number = map(FUNCTIONS["ln"], as_arrays(values))
    with np.errstate(all="ignore"):  # a base of 1 gives infinity
        ratios = pa.array(as_numpy(number) / as_numpy(base))
    return only_where(pc.and_(base.is_valid(), number.is_valid()), ratios)


@function("pow", "power")
def _power(base: Value, exponent: Value) -> Value:
    """In Java, 1 to an infinite or unknown power is NaN."""
    base, exponent = as_arrays([implicit(base, DOUBLE), implicit(exponent, DOUBLE)])
    is_open = pc.and_(pc.equal(pc.abs(base), 1), pc.invert(pc.is_finite(exponent)))
    return pc.if_else(is_open, math.nan, pc.power(base, exponent))
