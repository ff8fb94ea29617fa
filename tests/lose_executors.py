"""A job for spark-submit, in which an executor dies in the middle of each kind of Python task."""

import os
import signal
from pathlib import Path

import psutil
from pyspark.sql import SparkSession

import sparkarm
from sparkarm.engine.spark.frame import SparkFrame
from sparkarm.mining.itemsets import groups

FOLDER = Path.cwd()


def dying_once(task):
    def run(batches, *arguments):
        name = (arguments[0] if task.__name__ == "_address" else task).__name__
        for batch in task(batches, *arguments):
            yield batch
            if (order := FOLDER / "to_die" / name).exists():
                order.unlink()
                parents = psutil.Process().parents()
                os.kill(next(p.pid for p in parents if p.name() == "java"), signal.SIGKILL)
                os._exit(1)

    return run


run_task = SparkFrame.run
SparkFrame.run = lambda frame, task, *rest: run_task(frame, dying_once(task), *rest)
groups.COPIED_ITEMS = groups.COPIED_FAMILIES = 0

spark = SparkSession.builder.getOrCreate()
baskets = spark.read.json(str(FOLDER / "baskets.json")).repartition(3, "items")
model = sparkarm.mine(baskets, min_count=2, num_groups=3)
model.rules.write.parquet(str(FOLDER / "rules"))
model.evaluate(baskets).write.parquet(str(FOLDER / "evaluated"))
