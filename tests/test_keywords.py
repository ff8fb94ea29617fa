"""Editors and mypy know the options of every public function."""

import inspect
import re
import runpy
from typing import get_args

import pytest

import sparkarm
from tests.processes import PROJECT

PROGRAM = """\
from datetime import timedelta
from pyspark.sql import SparkSession
import sparkarm

def job(spark: SparkSession) -> None:
    baskets = sparkarm.read_baskets(spark, "a.csv", basket=["a", "b"], item="c", edges={"a": [1]})
    sparkarm.sessionize(baskets, key="user", idle=timedelta(hours=1))
    model = sparkarm.mine(baskets, min_support=0.1, by="store", consequent=7, min_lift=None)
    sparkarm.mine(baskets, min_suport=0.1)
    model.recommend(baskets, k="three")
    model.save("out", top=3)
    model.rules.orderBy("lift").show()
    model.rules.orderBy("lift").show(lines=5)
    sparkarm.profile([["tea"]], time_limt=1)
    sparkarm.read_baskets("a.csv", baskett="a")
"""


def test_the_keywords_are_those_of_the_declarations():
    script = runpy.run_path(str(PROJECT / "scripts/write_keywords.py"))
    assert script["TARGET"].read_text() == script["source"](), "run: make keywords"


def test_every_function_with_options_names_them():
    public = [getattr(sparkarm, name) for name in sparkarm.__all__]
    methods = [vars(model).values() for model in (sparkarm.Model, sparkarm.SequenceModel)]
    functions = map(inspect.unwrap, filter(inspect.isfunction, [*public, *methods[0], *methods[1]]))
    with_options = [each for each in functions if each.__code__.co_flags & inspect.CO_VARKEYWORDS]
    assert len(with_options) > 15
    for function in with_options:
        [typed] = get_args(function.__annotations__["options"])
        shown = inspect.signature(function).parameters.keys() - function.__annotations__.keys()
        assert typed.__annotations__.keys() == shown - {"self"}, function.__name__


def test_mypy_rejects_a_misspelt_option(file, monkeypatch):
    api = pytest.importorskip("mypy.api")
    monkeypatch.chdir(PROJECT)
    report, _, _ = api.run([str(file("job.py", PROGRAM))])
    lines = set(map(int, re.findall(r"job.py:(\d+): error", report)))
    assert lines == {9, 10, 11, 13, 14, 15}, report
    assert 'Unexpected keyword argument "min_suport"' in report
