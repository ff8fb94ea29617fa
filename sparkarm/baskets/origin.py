"""What shaping has to tell mining. It travels in the metadata of the column `items`, so it
survives whatever the user does to the other columns and to the rows."""

import json
import uuid
from typing import NamedTuple

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructField

from sparkarm.options import LayoutOptions
from sparkarm.options.kinds import Edges

_KEY = "sparkarm"


class Origin(NamedTuple):
    edges: Edges | None = None
    labels_view: str | None = None
    keeps_case: bool = False  # both are false for baskets that were not shaped here
    folds_case: bool = False
    encoding: str | None = None
    item_column: str | None = None

    @staticmethod
    def recording(edges: Edges | None, names: DataFrame | None, options: LayoutOptions) -> "Origin":
        """Metadata cannot hold a DataFrame, so the names wait in a temporary view."""
        view, folds_case = None, bool(options.fold_case)
        if names is not None:
            view = f"sparkarm_labels_{uuid.uuid4().hex}"
            names.createTempView(view)
        encoding = options.given().get("encoding")
        return Origin(edges, view, not folds_case, folds_case, encoding, options.item)

    @staticmethod
    def of(items: StructField) -> "Origin":
        return Origin(**json.loads(items.metadata.get(_KEY, "{}")))

    def attached_to(self, baskets: DataFrame) -> DataFrame:
        return baskets.withMetadata("items", {_KEY: json.dumps(self._asdict())})

    def names(self, spark: SparkSession) -> DataFrame | None:
        """None also for baskets that were stored, and read back in another session."""
        if self.labels_view and spark.catalog.tableExists(self.labels_view):
            return spark.table(self.labels_view)
        return None
