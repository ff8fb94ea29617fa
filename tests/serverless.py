"""What Databricks serverless refuses, as its documentation lists it."""

import inspect

ALLOWED_KEYS = {
    "spark.sql.ansi.enabled",
    "spark.sql.files.maxPartitionBytes",
    "spark.sql.legacy.timeParserPolicy",
    "spark.sql.session.timeZone",
    "spark.sql.shuffle.partitions",
}


def refuse_caching(spark, monkeypatch):
    def refuse(*_):
        raise RuntimeError("PERSIST TABLE is not supported on serverless compute")

    for method in ("cache", "persist", "unpersist", "checkpoint", "localCheckpoint"):
        monkeypatch.setattr(type(spark.range(1)), method, refuse)


def refuse_configuration(spark, monkeypatch):
    """Only to sparkarm: tests and PySpark itself still have their way."""

    def guarded(method):
        def call(conf, key, *rest):
            caller = inspect.currentframe().f_back.f_globals["__name__"]
            if caller.startswith("sparkarm") and key not in ALLOWED_KEYS:
                raise RuntimeError(f"[CONFIG_NOT_AVAILABLE] Configuration {key} is not available")
            return method(conf, key, *rest)

        return call

    kind = type(spark.conf)
    for name in ("get", "set", "unset"):
        monkeypatch.setattr(kind, name, guarded(getattr(kind, name)))
