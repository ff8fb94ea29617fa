"""The same programs give the same results with MLlib's FPGrowth and with ours."""

import random

import pytest
from pyspark.ml import Pipeline, PipelineModel, fpm
from pyspark.ml.feature import Tokenizer
from pyspark.ml.linalg import Vectors

import sparkarm
from sparkarm import ml
from tests.results import random_baskets

pytestmark = pytest.mark.only_spark

BASKETS = random_baskets(random.Random(5), list("abcdefg"), 40)
LINES = [(at, " ".join(basket)) for at, basket in enumerate(BASKETS) if basket]


def plain(frame):
    """With sets for arrays, whose order MLlib leaves open."""

    def cell(value):
        return sorted(value) if isinstance(value, list) else round(value, 12)

    kinds = [(field.name, field.dataType.simpleString()) for field in frame.schema]
    return kinds, sorted([cell(value) for value in row] for row in frame.collect())


def tuned_program(module, spark, _folder):
    rows = [(at, basket, Vectors.dense([at])) for at, basket in enumerate([*BASKETS, None])]
    baskets = spark.createDataFrame(rows, ["id", "cart", "features"])
    estimator = module.FPGrowth(itemsCol="cart", minConfidence=0.9).setMinSupport(0.11)
    model = estimator.setNumPartitions(2).fit(baskets)
    yield plain(model.freqItemsets)
    yield plain(model.associationRules)
    model.setMinConfidence(0.45).setPredictionCol("next")
    yield plain(model.transform(baskets).select("id", "next"))
    yield plain(model.associationRules)  # only now does MLlib know of the change
    yield plain(model.transform(baskets, {model.minConfidence: 1.0}).select("id", "next"))
    yield model.transform(baskets).where("id = 3").first().features
    yield model.getMinConfidence(), model.getMinSupport(), model.uid == estimator.uid
    yield {param.name: value for param, value in module.FPGrowth().extractParamMap().items()}


def saved_pipeline(module, spark, folder):
    lines = spark.createDataFrame(LINES, "id int, line string")
    stages = [Tokenizer(inputCol="line", outputCol="items"), module.FPGrowth(minSupport=0.21)]
    Pipeline(stages=stages).save(f"{folder}/pipeline")
    Pipeline.load(f"{folder}/pipeline").fit(lines).write().overwrite().save(f"{folder}/model")
    fitted = PipelineModel.load(f"{folder}/model")
    yield plain(fitted.transform(lines).select("id", "prediction"))
    fitted.stages[-1].setMinConfidence(0.3).transform(fitted.stages[0].transform(lines))
    yield plain(fitted.stages[-1].associationRules)


@pytest.mark.classic
@pytest.mark.parametrize("program", [tuned_program, saved_pipeline])
def test_a_program_runs_after_changing_its_import(spark, tmp_path, program):
    ours, theirs = (list(program(each, spark, tmp_path / each.__name__)) for each in (ml, fpm))
    assert ours == theirs
    assert len(ours[1][1]) > 5


@pytest.mark.classic
@pytest.mark.parametrize("min_support", [0.21, 1.0])
def test_a_model_that_mllib_saved_loads(frame, tmp_path, min_support):
    theirs = fpm.FPGrowth(minSupport=min_support).fit(frame([*BASKETS, []]))
    theirs.save(str(tmp_path / "model"))
    ours = ml.FPGrowthModel.load(str(tmp_path / "model"))
    assert plain(ours.associationRules) == plain(theirs.associationRules)


def test_thresholds_are_exact_and_repeats_are_accepted(frame):
    baskets = frame([["a", "b", "a"]] * 7 + [["c"]] * 93)
    model = ml.FPGrowth(minSupport=0.07).fit(baskets)
    assert model.freqItemsets.count() == 4
    assert model.transform(frame([["a"]])).first().prediction == ["b"]
    assert (
        ml.FPGrowth(minSupport=0)
        .fit(frame([["a", "b"], ["a"]]))
        .setMinConfidence(0.5)
        .associationRules.count()
        == 2
    )
    with pytest.raises(sparkarm.OptionError, match="minSupport must be from 0 to 1"):
        ml.FPGrowth(minSupport=2).fit(baskets)
