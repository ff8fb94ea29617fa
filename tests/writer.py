"""A second process, which saves a model to each place that it is told, and says how that went.

Its arguments are a saved model and the engine, which is Spark unless it is "local".
"""

import sys
from threading import Event

from pyspark.sql import SparkSession

import sparkarm

BUSY = "Another job is writing"


def save(model, place):
    try:
        model.save(place, overwrite=True)
    except sparkarm.OutputError as error:
        return str(error)
    return "saved"


def file_class(model):
    """That of the files of the model's engine."""
    return type(model.rule_frame.engine.file("."))


def stall_in_the_swap(model):
    move = file_class(model).move_to

    def move_and_stall(source, target):
        move(source, target)
        print("stalled", flush=True)
        Event().wait()

    file_class(model).move_to = move_and_stall


if __name__ == "__main__":
    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", False)
    session = None if sys.argv[2:] == ["local"] else builder.getOrCreate()
    model = sparkarm.load(session, sys.argv[1])
    print("ready", flush=True)
    for line in sys.stdin:
        if line == "stall\n":
            stall_in_the_swap(model)
        else:
            print(save(model, line.strip()), flush=True)
