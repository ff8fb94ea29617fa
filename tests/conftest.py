import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

import sparkarm
from sparkarm.cli.app import app
from sparkarm.failures import explained
from sparkarm.options import MiningOptions
from tests import serverless
from tests.frames import arrow_table
from tests.processes import PROJECT, QUICK_JVM
from tests.results import baskets_of

# Set before Spark starts, so that its Python workers inherit them.
os.environ["PYSPARK_PYTHON"] = sys.executable
os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
os.environ["SPARK_SUBMIT_OPTS"] = QUICK_JVM

ON_EVERY_SPARK = ("core", "only_spark", "platforms")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--connect", action="store_true", help="test the library as on serverless")
    parser.addoption("--algorithm", help="mine with this one wherever a test names none")


def engine_of(test):
    return hasattr(test, "callspec") and test.callspec.params.get("both_engines")


def is_local_but_needs_spark(test):
    return engine_of(test) == "local" and test.get_closest_marker("only_spark")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    items[:] = [test for test in items if not is_local_but_needs_spark(test)]
    for test in items:
        if "spark" in test.fixturenames:
            test.add_marker("spark")
        if engine_of(test) == "spark" and not any(map(test.get_closest_marker, ON_EVERY_SPARK)):
            test.add_marker("breadth")
    if config.getoption("connect"):
        items[:] = [
            test
            for test in items
            if test.get_closest_marker("spark") and not test.get_closest_marker("classic")
        ]


@pytest.fixture(scope="session", params=["local", pytest.param("spark", marks=pytest.mark.spark)])
def both_engines(request):
    return request.param


@pytest.fixture(scope="session")
def session(request, both_engines):
    """The first argument of the readers: None in-process, and otherwise the Spark session."""
    return request.getfixturevalue("spark") if both_engines == "spark" else None


@pytest.fixture(scope="session")
def spark(request, tmp_path_factory):
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.config(
        map={
            "spark.driver.memory": "2g",
            "spark.executorEnv.PYTHONPATH": str(PROJECT),
            "spark.python.daemon.module": "tests.warm_daemon",
            "spark.python.unix.domain.socket.enabled": "true",
            "spark.python.sql.dataFrameDebugging.enabled": "false",
            "spark.sql.ansi.enabled": "true",
            "spark.sql.artifact.isolation.enabled": "false",
            "spark.sql.codegen.cache.maxEntries": "2000",
            "spark.sql.shuffle.partitions": "3",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
    )
    connect = request.config.getoption("connect")
    session = (builder.remote if connect else builder.master)("local[2]").getOrCreate()
    yield session
    session.stop()


@pytest.fixture(autouse=True)
def platform(request, monkeypatch):
    """With --connect, caching and most configuration keys raise."""
    if request.config.getoption("connect"):
        spark = request.getfixturevalue("spark")
        serverless.refuse_configuration(spark, monkeypatch)
        if not request.node.get_closest_marker("cached"):
            serverless.refuse_caching(spark, monkeypatch)


@pytest.fixture(autouse=True)
def default_algorithm(request, monkeypatch):
    if algorithm := request.config.getoption("algorithm"):
        monkeypatch.setattr(MiningOptions.__dataclass_fields__["algorithm"], "default", algorithm)


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which are no part of the project."""
    folder = Path(os.environ.get("SPARKARM_DATA", "data")).resolve()
    if not (folder / "fimi").is_dir():
        pytest.skip(f"no public data in {folder}")
    return folder


@pytest.fixture(scope="session")
def table(session):
    """Makes a frame of the engine from rows and a schema such as "id int, item string"."""
    return session.createDataFrame if session else arrow_table


@pytest.fixture(scope="session")
def frame(table):
    """Makes a frame of baskets."""

    def make(baskets, item_type="string"):
        return table([(basket,) for basket in baskets], f"items array<{item_type}>")

    return make


@pytest.fixture
def file(tmp_path):
    """Writes text or bytes to a file, and returns its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(session, file):
    """Writes a file, and returns its baskets as sorted tuples."""

    def baskets(content, name="sales.csv", **options):
        return baskets_of(sparkarm.read_baskets(session, file(name, content), **options))

    return baskets


@pytest.fixture
def refusal(read):
    """Writes a file, and returns the message with which reading it fails."""

    def message(content, name="sales.csv", **options):
        with pytest.raises(sparkarm.SparkArmError) as raised, explained():
            read(content, name, **options)
        return str(raised.value)

    return message


@pytest.fixture
def configured(spark):
    """Sets Spark's configuration for one test."""
    before = {}

    def configure(key, value):
        before.setdefault(key, spark.conf.get(key, None))
        spark.conf.set(key, value)

    yield configure
    for key, value in before.items():
        spark.conf.unset(key) if value is None else spark.conf.set(key, value)


@pytest.fixture
def command(session):
    """Runs the command line in this process."""
    engine = ["--engine", "spark" if session else "local"]
    return lambda *arguments: CliRunner().invoke(app, [*map(str, arguments), *engine])


@pytest.fixture
def spark_settings(request, session):
    """As `configured`, for a test that also runs in-process, where it sets nothing."""
    return request.getfixturevalue("configured") if session else lambda key, value: None
