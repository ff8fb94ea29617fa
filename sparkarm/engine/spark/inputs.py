"""All that a frame reads, which no output may overlap."""

from contextlib import suppress
from urllib.parse import unquote

from pyspark.sql import DataFrame, SparkSession

from sparkarm.engine.places import Inputs
from sparkarm.engine.spark import plans, platform
from sparkarm.engine.spark.snapshot import Snapshot
from sparkarm.engine.spark.storage import addresses_of

_RESULT = "sparkarm_result"


def inputs_of(frame: DataFrame) -> Inputs:
    inputs, spark = Inputs.joined([]), frame.sparkSession
    patterns = {snapshot.pattern for snapshot in Snapshot.all_in(frame)}
    for scan in plans.scans(frame):
        mounted = (addresses_of(spark, root) for root in scan.roots if root.startswith("viewfs:"))
        inputs.paths.update(scan.roots, scan.files, *mounted)
        patterns.update(scan.patterns)
        if scan.table:
            inputs.tables.add(_full_name(spark, scan.table))
    if platform.is_connect(spark):
        with suppress(Exception):  # files that are gone need no guard
            inputs.paths.update(map(unquote, frame.inputFiles()))
    inputs.patterns.update(*(addresses_of(spark, pattern) for pattern in patterns))
    inputs.results.update(*(addresses_of(spark, path) for path in plans.notes(frame, _RESULT)))
    return inputs


def as_part_of_result(table: DataFrame, folder: str) -> None:
    plans.leave_note(table, _RESULT, folder)


def _full_name(spark: SparkSession, name: str) -> str:
    with suppress(Exception):  # it was dropped
        table = spark.catalog.getTable(name)
        name = ".".join([table.catalog or "", *(table.namespace or ()), table.name])
    return name.lower()
