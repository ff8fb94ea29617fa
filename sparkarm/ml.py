"""Stand-ins for `pyspark.ml.fpm.FPGrowth` and its model. Only the import has to change."""

import warnings
from contextlib import AbstractContextManager
from typing import Any, Self, cast

from sparkarm.engine.choice import require_spark

require_spark("sparkarm.ml")

from pyspark import keyword_only
from pyspark.ml import Estimator, Model
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasPredictionCol
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
    MLReadable,
    MLReader,
    MLWritable,
    MLWriter,
)
from pyspark.sql import DataFrame, SparkSession

from sparkarm.api import mine
from sparkarm.engine.changes import unchanged
from sparkarm.engine.choice import engine_of, for_user, frame_of
from sparkarm.engine.locks import Confirm
from sparkarm.engine.spark import platform
from sparkarm.engine.spark.inputs import as_part_of_result
from sparkarm.engine.spark.storage import addresses_of, clear_folder
from sparkarm.errors import EmptyResultWarning, OptionError
from sparkarm.failures import explained
from sparkarm.mining.itemsets.restoring import restore_itemsets, vocabulary_in
from sparkarm.models import model as models
from sparkarm.models.mined import MinedModel
from sparkarm.options import MiningOptions
from sparkarm.read.origin import Origin
from sparkarm.store.guard import Target, guarded, inputs_of

__all__ = ["FPGrowth", "FPGrowthModel"]


def _param(name: str, meaning: str, converter: Any) -> Param[Any]:
    return Param(Params._dummy(), name, meaning, converter)


class _FPGrowthParams(HasPredictionCol):
    itemsCol = _param("itemsCol", "The column of the baskets.", TypeConverters.toString)
    minSupport = _param("minSupport", "The least support of an itemset.", TypeConverters.toFloat)
    minConfidence = _param("minConfidence", "The least confidence.", TypeConverters.toFloat)
    numPartitions = _param("numPartitions", "The number of tasks that mine.", TypeConverters.toInt)

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(itemsCol="items", minSupport=0.3, minConfidence=0.8)

    def getItemsCol(self) -> str:
        return str(self.getOrDefault(self.itemsCol))

    def getMinSupport(self) -> float:
        return self._share(self.minSupport)

    def getMinConfidence(self) -> float:
        return self._share(self.minConfidence)

    def getNumPartitions(self) -> int:
        return int(self.getOrDefault(self.numPartitions))

    def setItemsCol(self, value: str) -> Self:
        return self._set(itemsCol=value)

    def setMinConfidence(self, value: float) -> Self:
        return self._set(minConfidence=value)

    def setPredictionCol(self, value: str) -> Self:
        return self._set(predictionCol=value)

    def _share(self, param: Param[float]) -> float:
        if not 0 <= (value := self.getOrDefault(param)) <= 1:
            raise OptionError(f"{param.name} must be from 0 to 1, not {value}.")
        return value


class FPGrowthModel(Model, _FPGrowthParams, MLWritable, MLReadable["FPGrowthModel"]):
    """Frequent itemsets, and the rules that follow from them at the current `minConfidence`."""

    def __init__(self, model: models.Model[DataFrame]) -> None:
        super().__init__()
        self._model = model

    @property
    def model(self) -> models.Model[DataFrame]:
        """The model of sparkarm behind this one, for `recommend`, plots and all measures."""
        if self._model.options.min_confidence != self.getMinConfidence():
            self._model = self._model.with_rules(min_confidence=self.getMinConfidence())
        return self._model

    @property
    def freqItemsets(self) -> DataFrame:
        """`items` and `freq`."""
        return self._model.itemsets.select("items", "freq")

    @property
    def associationRules(self) -> DataFrame:
        """`antecedent`, a `consequent` of one item, `confidence`, `lift` and `support`."""
        return self.model.rules.select("antecedent", "consequent", "confidence", "lift", "support")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        baskets = frame_of(dataset, "transform", allows_stream=True)
        with explained(), unchanged(baskets):
            recommender = self.model.recommender("confidence")
            predicted = recommender.add_items(baskets, self.getItemsCol(), self.getPredictionCol())
            return cast(DataFrame, for_user(predicted))

    def write(self) -> MLWriter:
        return _ModelWriter(self)

    @classmethod
    def read(cls) -> "_ModelReader":
        return _ModelReader()


class FPGrowth(
    Estimator[FPGrowthModel],
    _FPGrowthParams,
    DefaultParamsWritable,
    DefaultParamsReadable["FPGrowth"],
):
    """Takes the parameters of MLlib's estimator, with the same defaults."""

    _input_kwargs: dict[str, Any]

    @keyword_only
    def __init__(
        self,
        *,
        minSupport: float = 0.3,
        minConfidence: float = 0.8,
        itemsCol: str = "items",
        predictionCol: str = "prediction",
        numPartitions: int | None = None,
    ) -> None:
        super().__init__()
        self.setParams(**self._input_kwargs)

    def setParams(self, **params: Any) -> Self:
        """Takes the keywords of the constructor."""
        return self._set(**{name: value for name, value in params.items() if value is not None})

    def setMinSupport(self, value: float) -> Self:
        return self._set(minSupport=value)

    def setNumPartitions(self, value: int) -> Self:
        return self._set(numPartitions=value)

    def _fit(self, dataset: DataFrame) -> FPGrowthModel:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", EmptyResultWarning)
            model = mine(
                dataset,
                items_column=self.getItemsCol(),
                min_support=self.getMinSupport() or None,
                num_groups=self.getNumPartitions() if self.isSet(self.numPartitions) else None,
                **_as_in_mllib(self.getMinConfidence()),
            )
        return self._copyValues(FPGrowthModel(model)._resetUid(self.uid))


def _as_in_mllib(min_confidence: float) -> dict[str, Any]:
    return {"min_count": 1, "max_consequent": 1, "min_confidence": min_confidence}


class _ModelFolder(Target):
    option = "path"

    def __init__(self, spark: SparkSession, path: str) -> None:
        super().__init__(path)
        self._spark, self.addresses = spark, addresses_of(spark, path)
        self.contents = ["/data/part-00000.snappy.parquet", "/metadata/part-00000"]

    def lock(self) -> AbstractContextManager[Confirm]:
        return engine_of(self._spark).lock_beside(self._address)

    def check(self) -> None:
        """What may be replaced is for MLlib to say."""


class _ModelWriter(MLWriter):
    """In MLlib's layout: `metadata`, and the itemsets as Parquet in `data`."""

    def __init__(self, instance: FPGrowthModel) -> None:
        super().__init__()
        self._instance = instance

    def save(self, path: str) -> None:
        """With `overwrite`, the whole folder is deleted first, as in MLlib."""
        with explained(path):
            folder = _ModelFolder(self.sparkSession, str(path))
            with guarded(inputs_of(*self._instance._model.sources), folder):
                if self.shouldOverwrite:  # MLlib's own way needs a JVM
                    clear_folder(self.sparkSession, str(path))
                self.saveImpl(path)

    def saveImpl(self, path: str) -> None:
        model, session = self._instance, platform.for_ml_metadata(self.sparkSession)
        model.freqItemsets.write.parquet(f"{path}/data")
        n_baskets = {"numTrainingRecords": model._model.n_baskets}
        DefaultParamsWriter.saveMetadata(model, path, session, n_baskets)


class _ModelReader(MLReader[FPGrowthModel]):
    """Reads the models that MLlib saved, too."""

    def load(self, path: str) -> FPGrowthModel:
        with explained(path):
            return self._load(path)

    def _load(self, path: str) -> FPGrowthModel:
        spark = self.sparkSession
        metadata = DefaultParamsReader.loadMetadata(path, platform.for_ml_metadata(spark))
        if not metadata["class"].endswith(".FPGrowthModel"):
            raise OptionError(f"{path} holds a {metadata['class']}, and not an FPGrowthModel.")
        itemsets, options = spark.read.parquet(f"{path}/data"), MiningOptions(**_as_in_mllib(1))
        as_part_of_result(itemsets, path)
        frame = frame_of(itemsets, "load")
        vocabulary = vocabulary_in(frame, metadata["numTrainingRecords"], options)
        restored = restore_itemsets(frame, vocabulary, options, None)
        model = FPGrowthModel(MinedModel(restored, options, Origin(), sources=[frame]))
        model._resetUid(metadata["uid"])
        DefaultParamsReader.getAndSetParams(model, metadata)
        return model
