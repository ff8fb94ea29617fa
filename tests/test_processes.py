"""The product as users start it: installed outside the checkout, and under spark-submit."""

import json
import random
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.processes import PROJECT, python_without_sparkarm, run, succeed

PIP = sys.executable, "-m", "pip"
SALES = "tea,milk\ntea,milk\ntea\njam\n"
IN_HIVE = """
from pyspark.sql import SparkSession
import sparkarm
from sparkarm.cli.app import app

spark = SparkSession.builder.getOrCreate()
for items in ("'tea', 'milk'", "'tea', 'milk', 'jam'"):
    spark.sql(f"SELECT array({items}) AS items").write.parquet("sales", mode="overwrite")
    output = "--output=spark_catalog.default.shop", "--output-format=table", "--overwrite"
    limits = "--min-count=1", "--max-length=2"
    app(["mine", "sales", *limits, *output, "--engine=spark"], standalone_mode=False)
tables = sorted(table.name for table in spark.catalog.listTables())
print(tables, sparkarm.load(spark, "default.shop").n_rules)
"""
WATCHED_RUN = """
import sys
from sparkarm.cli.app import app

events, watched = [], ("subprocess.", "os.fork", "os.exec", "os.posix_spawn", "socket.__new__")
sys.addaudithook(lambda event, _: event.startswith(watched) and events.append(event))
command = "mine sales.csv --basket=no --item=item --min-count=1 --output=out"
app(command.split(), standalone_mode=False)
print(events, sorted({"pandas", "plotly", "pyspark", "sqlglot"} & set(sys.modules)))
"""
TELLING_RUN = """
import logging, signal
from sparkarm.cli.process import main

signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background has none
logging.basicConfig(level=logging.INFO)
main()
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the project as it stands."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(PROJECT / "sparkarm", folder / "sparkarm")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(PROJECT / name, folder)
    git = "git", "-c", "user.name=test", "-c", "user.email=test@example.org"
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=test"]):
        succeed(*git, *arguments, folder=folder)
    return folder


def install(package, folder):
    """Into a new environment. Returns the folder of the installed package."""
    site = python_without_sparkarm(folder, also_without=("pyspark", "py4j"))
    succeed(*PIP, "--python", "env/bin/python", "install", "--no-deps", package, folder=folder)
    return site / "sparkarm"


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """The package, as installed from a wheel."""
    folder = tmp_path_factory.mktemp("wheel")
    succeed(*PIP, "wheel", "--no-deps", repository, folder=folder)
    return install(*folder.glob("*.whl"), folder)


def test_a_wheel_and_a_git_url_install_the_same_files(repository, wheel, tmp_path):
    def files_in(package):
        found = (path for path in package.rglob("*.*") if "__pycache__" not in path.parts)
        return {path.relative_to(package): path.read_bytes() for path in found}

    from_git = install(f"git+{repository.as_uri()}", tmp_path)
    assert files_in(from_git) == files_in(wheel) == files_in(PROJECT / "sparkarm")
    assert "sequences" in succeed("env/bin/sparkarm", "--help", folder=tmp_path).stdout


def test_every_command_runs_without_spark_or_java(wheel):
    folder = wheel.parents[4]
    (folder / "sales.csv").write_text(SALES)

    def sparkarm(command, runner=succeed):
        return runner("env/bin/sparkarm", *command.split(), folder=folder, PATH="")

    first = sparkarm("mine sales.csv --min-count=2 --output=out")
    assert first.stderr == "sparkarm compiles its kernels. It does so only once.\n"
    assert list(wheel.glob("kernels/*/__pycache__/*.nbi"))  # this copy ran
    assert sparkarm("mine sales.csv --min-count=2 --output=out --overwrite").stderr == ""
    assert "Commonest items" in sparkarm("profile sales.csv --max-length=1").stdout
    sparkarm("sequences sales.csv --min-count=2 --output=paths")
    sparkarm("recommend out sales.csv --output=best.csv")
    sparkarm("report out")
    assert json.loads((folder / "out/manifest.json").read_text())["n_rules"] == 2
    assert json.loads((folder / "paths/manifest.json").read_text())["n_patterns"] == 3
    assert "milk" in (folder / "best.csv").read_text()
    assert "“milk”".encode("unicode_escape") in (folder / "report.html").read_bytes()

    for needs_spark in ("sales.csv --engine=spark", "s3a://shop/sales.csv", "sales --format=table"):
        refused = sparkarm(f"mine {needs_spark} --min-count=2", run)
        assert refused.returncode == 1
        assert "sparkarm[spark]" in refused.stderr
    no_mllib = run("env/bin/python", "-c", "import sparkarm.ml", folder=folder)
    assert "sparkarm[spark]" in no_mllib.stderr


def test_a_local_run_starts_no_process_opens_no_socket_and_loads_no_pandas(tmp_path, file):
    file("sales.csv", "no,item\n1,tea\n1,milk\n2,tea\n")
    done = succeed(sys.executable, "-c", WATCHED_RUN, folder=tmp_path)
    assert done.stdout.endswith("[] []\n")


def test_ctrl_c_ends_a_local_run_and_leaves_no_output(tmp_path, file):
    dice = random.Random(0)
    lines = (" ".join(map(str, dice.sample(range(90), 45))) for _ in range(3000))
    file("dense.dat", "\n".join(lines))
    command = ["mine", "dense.dat", "--min-count=2", f"--max-results={10**14}", "--output=out"]
    with subprocess.Popen(
        [sys.executable, "-c", TELLING_RUN, *command],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        assert any("Growing" in line for line in process.stderr)
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130  # the search would take years
        assert "Traceback" not in process.stderr.read()
    assert not (tmp_path / "out").exists()


def test_spark_submit_runs_the_job_with_what_was_submitted(tmp_path, file):
    file("sales.csv", SALES)
    file("job.toml", "input = 'sales.csv'\nmin_count = 2\noutput = 'out'\nmaster = 'local[2]'")
    (tmp_path / "events").mkdir()
    container = tmp_path / (80 * "x")  # as long as YARN's, and too long for a socket
    container.mkdir()
    submitted = {
        "spark.master": "local[1]",
        "spark.app.name": "nightly",
        "spark.driver.memory": "900m",
        "spark.sql.shuffle.partitions": "7",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": str(tmp_path / "events"),
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
    }
    submit = ["spark-submit", "--properties-file", PROJECT / "conf/spark-defaults.conf"]
    submit += [part for pair in submitted.items() for part in ("--conf", "=".join(pair))]
    submit += ["--driver-java-options", f"-Djava.io.tmpdir={container}"]
    submit += [PROJECT / "jobs/mine_rules.py", "--config", "job.toml"]

    assert re.search(r"(?s)Engine +spark.*{milk}", succeed(*submit, folder=tmp_path).stdout)
    [log] = (tmp_path / "events").glob("local-*")
    events = map(json.loads, log.read_text().splitlines())
    used = next(event["Spark Properties"] for event in events if "Spark Properties" in event)
    assert submitted.items() <= used.items()

    again = run(*submit, folder=tmp_path)
    assert again.returncode == 6
    assert "--overwrite" in again.stdout + again.stderr
    assert "Traceback" not in again.stdout + again.stderr


def test_tables_in_a_hive_metastore_are_replaced_under_their_full_names(tmp_path, file):
    job = "spark-submit", "--conf", "spark.sql.catalogImplementation=hive"
    job += "--conf", "spark.log.level=WARN", file("job.py", IN_HIVE)
    done = succeed(*job, folder=tmp_path)
    assert "{jam}" in done.stdout
    assert done.stdout.endswith("['shop_itemsets', 'shop_manifest', 'shop_rules'] 6\n")
    assert "_delta_log" not in done.stderr


def test_a_missing_java_is_one_message(tmp_path):
    command = sys.executable, "-m", "sparkarm", "mine", "a.csv", "--min-count=1", "--engine=spark"
    process = run(*command, folder=tmp_path, JAVA_HOME=str(tmp_path))
    assert process.returncode == 1
    [message] = process.stderr.splitlines()
    assert "It needs Java 17" in message
