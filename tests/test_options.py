import inspect
import math

import numpy as np
import pytest

import sparkarm
from sparkarm.options import MiningOptions, ReadOptions

BAD = {
    "min_support": [0, 1.1, math.nan, "0.1", True],
    "min_count": [0, 2.5],
    "min_confidence": [-0.1, 1.1],
    "min_lift": [-1, math.nan],
    "max_length": [0],
    "max_consequent": [0],
    "num_groups": [0],
    "max_results": [0],
    "items_column": ["", 3],
}


@pytest.mark.parametrize(("name", "value"), [(name, bad) for name in BAD for bad in BAD[name]])
def test_a_bad_value_is_named_before_spark_is_touched(name, value):
    with pytest.raises(sparkarm.OptionError, match=f"`{name}` must be"):
        sparkarm.mine(None, **{"min_count": 1, name: value})


def test_support_has_no_default():
    with pytest.raises(sparkarm.SparkArmError, match=r"Give `min_support`.*or `min_count`"):
        sparkarm.mine(None)


def test_an_unknown_option_gets_a_suggestion():
    with pytest.raises(sparkarm.OptionError, match='Did you mean "min_support"'):
        sparkarm.mine(None, minSupport=0.1)


def test_numpy_numbers_become_plain_ones():
    options = MiningOptions(min_count=np.int32(3), min_support=np.float64(0.5))
    assert (type(options.min_count), type(options.min_support)) == (int, float)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"item": "name"}, "both `basket` and `item`"),
        ({"layout": "long"}, "both `basket` and `item`"),
        ({"basket": "id", "item": "name", "layout": "list"}, "`item` is for the long layout, but"),
        ({"items_column": "cart", "bins": 4}, "`bins` is for the attributes layout"),
        ({"items_column": "cart", "columns": "a"}, "`columns` and `items_column`"),
        ({"label_column": "name"}, "`labels`"),
        ({"edges": "age=40,18"}, "`edges` must be rising"),
        ({"edges": {"age": "18"}}, "`edges` must be rising"),
        ({"edges": [18, 40]}, "`edges` must be rising"),
        ({"encoding": "zip"}, "`encoding` must be"),
    ],
)
def test_reading_options_that_are_wrong_or_do_not_fit_together(options, cause):
    with pytest.raises(sparkarm.OptionError, match=cause):
        ReadOptions(**options)


def test_help_shows_each_option_as_a_keyword():
    parameters = inspect.signature(sparkarm.mine).parameters
    assert list(parameters) == ["baskets", *MiningOptions.names()]
    assert parameters["max_results"].default == 100_000_000
    assert "min_lift: Keep rules" in sparkarm.mine.__doc__
