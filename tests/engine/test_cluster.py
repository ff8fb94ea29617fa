"""Jobs on two executor processes, which get the package or die on the way, and from afar."""

import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pyspark
import pytest

from tests import oracle
from tests.processes import PROJECT, QUICK_JVM, python_without_sparkarm, succeed

CONNECT_CLIENT = """
import sys
import pyspark, sparkarm
from pyspark.sql import SparkSession

spark = SparkSession.builder.remote(f"sc://127.0.0.1:{sys.argv[1]}").getOrCreate()
baskets = sparkarm.read_baskets(spark, "sales.csv")
small, large = (sparkarm.mine(baskets, min_count=2, num_groups=n) for n in (None, 2))
large.save("out")
rules = sparkarm.load(spark, "out").evaluate(baskets).collect()
print(pyspark.__version__, small.rules.count(), large.n_rules, sorted(r[0][0] for r in rules))
"""


@pytest.fixture
def submit(tmp_path):
    home = Path(pyspark.__file__).parent
    [scala] = home.glob("jars/scala-library-*.jar")
    (tmp_path / "spark").mkdir()  # its workers write below SPARK_HOME
    for name in ("bin", "jars", "python"):
        (tmp_path / "spark" / name).symlink_to(home / name)
    cluster = {
        "SPARK_HOME": tmp_path / "spark",
        "SPARK_SCALA_VERSION": scala.name.split("-")[2].rsplit(".", 2)[0],
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    command = ["spark-submit", "--master", "local-cluster[2,1,1024]"]
    command += ["--conf", f"spark.executor.extraJavaOptions={QUICK_JVM}"]
    command += ["--conf", "spark.ui.enabled=false"]
    return lambda *job, **variables: succeed(*command, *job, folder=tmp_path, **cluster | variables)


@pytest.mark.parametrize("way", ["--py-files", "--archives"])
def test_the_package_is_shipped_to_executors_that_can_write_nowhere(submit, tmp_path, file, way):
    package = tmp_path / "packages/sparkarm"
    shutil.copytree(PROJECT / "sparkarm", package, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions would not stop root. A file in the place of a folder stops everyone.
    for folder in {path.parent for path in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    variables = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], file("home", ""))

    archive = shutil.make_archive(tmp_path / "shipped", "zip", package.parent)
    shipping = [way, archive]
    if way == "--archives":
        shipping = [way, f"{archive}#libraries", "--conf", "spark.executorEnv.PYTHONPATH=libraries"]
        variables["PYSPARK_DRIVER_PYTHON"] = sys.executable
    python_without_sparkarm(tmp_path)

    sales = file("sales.csv", "tea,milk\ntea,milk\ntea\njam\n")
    job = PROJECT / "jobs/mine_rules.py", sales, "--min-count=2", "--num-groups=2"
    done = submit(*shipping, *job, PYSPARK_PYTHON=tmp_path / "env/bin/python", **variables)
    assert "{milk}" in done.stdout


def test_executors_that_die_while_shuffling_mining_counting_and_writing_change_nothing(
    submit, tmp_path, file
):
    dice = random.Random(0)
    baskets = [dice.sample(range(12), dice.randint(1, 6)) for _ in range(300)]
    file("baskets.json", "\n".join(json.dumps({"items": basket}) for basket in baskets))
    for task in ("_cut", "_grow_and_report", "_list_rules", "_count"):
        file(f"to_die/{task}", "")

    submit(PROJECT / "tests/lose_executors.py")

    assert not list((tmp_path / "to_die").iterdir())
    for result in ("rules", "evaluated"):
        rules = [list(rule.values()) for rule in pq.read_table(tmp_path / result).to_pylist()]
        found = sorted((tuple(left), tuple(right), *figures) for left, right, *figures in rules)
        assert found == oracle.rules(oracle.itemsets(baskets, min_count=2), len(baskets), 0.5)


def test_a_connect_client_of_spark_3_mines_saves_and_loads(tmp_path, file):
    """Against the server of this Spark, since no package has that of 3.5."""
    python = PROJECT / ".venv/oldest/bin/python"
    if not (python.parents[1] / "installed").exists():
        pytest.skip("needs the environment of make test-oldest")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.sql.shuffle.partitions": 2,
        "spark.ui.enabled": "false",
    }
    server = ["spark-submit", "--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    server += [part for pair in settings.items() for part in ("--conf", "{}={}".format(*pair))]
    variables = {"PYSPARK_PYTHON": str(python), "PYTHONPATH": str(PROJECT)}
    with subprocess.Popen(
        [*server, "--master", "local[2]", "spark-internal"],
        cwd=tmp_path,
        env=os.environ | variables | {"SPARK_HOME": str(Path(pyspark.__file__).parent)},
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            file("sales.csv", "tea,milk\ntea,milk\ntea\njam\n")
            client = "timeout", "150", python, "-c", CONNECT_CLIENT, str(port)
            done = succeed(*client, folder=tmp_path, **variables)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    assert re.fullmatch(r"3\.5\S+ 2 2 \['milk', 'tea'\]\n", done.stdout)
