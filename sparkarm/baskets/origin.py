"""What shaping has to tell mining. It travels in the metadata of the column `items`, so it
survives whatever the user does to the other columns and to the rows."""

import json
import uuid
from typing import NamedTuple

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructField

from sparkarm.options.kinds import Edges

_KEY = "sparkarm"


class Origin(NamedTuple):
    edges: Edges | None = None
    labels_view: str | None = None
    keeps_case: bool = False

    @staticmethod
    def recording(edges: Edges | None, names: DataFrame | None, keeps_case: bool) -> "Origin":
        """Metadata cannot hold a DataFrame, so the names wait in a temporary view."""
        if names is None:
            return Origin(edges, None, keeps_case)
        view = f"sparkarm_labels_{uuid.uuid4().hex}"
        names.createTempView(view)
        return Origin(edges, view, keeps_case)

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
