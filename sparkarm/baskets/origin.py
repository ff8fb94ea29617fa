"""What shaping has to tell mining. It travels in the metadata of the columns `items` and
`sequence`, so it survives whatever the user does to the other columns and to the rows."""

import json
import uuid
from typing import Any, NamedTuple

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructField

from sparkarm.options import LayoutOptions
from sparkarm.options.kinds import Edges

_KEY = "sparkarm"
_FORMING_VISITS = ("key", "item", "idle", "window")


class Origin(NamedTuple):
    edges: Edges | None = None
    labels_view: str | None = None
    keeps_case: bool = False  # both are false for baskets that were not shaped here
    folds_case: bool = False
    encoding: str | None = None
    item_column: str | None = None
    visits: dict[str, Any] | None = None  # the options that formed them, with their defaults

    @staticmethod
    def recording(edges: Edges | None, names: DataFrame | None, options: LayoutOptions) -> "Origin":
        """Metadata cannot hold a DataFrame, so the names wait in a temporary view."""
        view, folds_case = None, bool(options.fold_case)
        if names is not None:
            view = f"sparkarm_labels_{uuid.uuid4().hex}"
            names.createTempView(view)
        given = options.given()
        visits = {name: value for name, value in given.items() if name in _FORMING_VISITS}
        of_items = not folds_case, folds_case, given.get("encoding"), options.item
        return Origin(edges, view, *of_items, visits if options.layout == "visits" else None)

    @staticmethod
    def of(items: StructField) -> "Origin":
        return Origin(**json.loads(items.metadata.get(_KEY, "{}")))

    def attached_to(self, baskets: DataFrame, *columns: str) -> DataFrame:
        for column in columns:
            baskets = baskets.withMetadata(column, {_KEY: json.dumps(self._asdict())})
        return baskets

    def names(self, spark: SparkSession) -> DataFrame | None:
        """None also for baskets that were stored, and read back in another session."""
        if self.labels_view and spark.catalog.tableExists(self.labels_view):
            return spark.table(self.labels_view)
        return None
