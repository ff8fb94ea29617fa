"""A result is replaced only when that is asked for and safe, and then whole or not at all."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count

import pyarrow.parquet as pq
import pytest

import sparkarm
from sparkarm.engine.choice import engine_of
from sparkarm.engine.spark.storage import Location
from sparkarm.engine.types import STRING
from sparkarm.errors import OutputError
from sparkarm.options import OutputOptions
from sparkarm.store.guard import guarded, inputs_of
from sparkarm.store.manifest import Counts, Manifest
from sparkarm.store.result_folder import ResultFolder
from tests.killing import Killed, Lifetime
from tests.processes import PROJECT
from tests.results import FORMAT_1
from tests.writer import BUSY, save

pytestmark = pytest.mark.classic


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my [1] 50% é" / "out"


def result_folder(session, path, overwrite=True, allow_empty=True):
    options = OutputOptions(output=path, overwrite=overwrite, allow_empty=allow_empty)
    return ResultFolder(engine_of(session), options, ["itemsets", "rules"])


class Table:
    """Stands in for a frame, so that many runs take no jobs."""

    def __init__(self, session, n_rows):
        self.session, self.n_rows = session, n_rows

    def write(self, path, _format):
        (engine_of(self.session).file(path) / f"part-{self.n_rows}").write_bytes(b"")


@pytest.fixture
def write(session, out):
    def run(n, rules=None, overwrite=True, allow_empty=False):
        manifest = Manifest("sales.csv", {}, Counts(9, 1, n, n))
        folder = result_folder(session, out, overwrite, allow_empty)
        with guarded(inputs_of(), folder):
            folder.write(
                {"itemsets": Table(session, n), "rules": rules or Table(session, n)}, manifest
            )

    return run


def result_in(out):
    """The number that marks the result in the folder, which must be whole and have no litter."""
    n = json.loads((out / "manifest.json").read_text())["n_rules"]
    visible = {str(path.relative_to(out)) for path in out.rglob("[!.]*")}
    assert visible == {
        "manifest.json",
        "itemsets",
        "rules",
        f"itemsets/part-{n}",
        f"rules/part-{n}",
    }
    return n


def test_a_result_is_replaced_only_with_overwrite(write, out):
    out.mkdir(parents=True)
    write(1, overwrite=False)
    with pytest.raises(OutputError, match="`overwrite`"):
        write(2, overwrite=False)
    assert result_in(out) == 1
    write(3)
    assert result_in(out) == 3


def test_an_empty_result_replaces_a_full_one_only_if_asked(write, out):
    write(1)
    with pytest.raises(OutputError, match="`allow_empty`"):
        write(0)
    assert result_in(out) == 1
    write(0, allow_empty=True)
    write(0)
    assert result_in(out) == 0


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rules/thesis.txt", "mine"),
        ("manifest.json", '{"name": "a web app"}'),
        ("manifest.json", "[1"),
        ("manifest.json", '{"format": "sparkarm", "format_version": 99}'),
        ("", "a file, not a folder"),
    ],
)
def test_what_is_not_a_result_is_never_replaced(write, out, file, name, content):
    theirs = file(out / name, content)
    with pytest.raises(OutputError, match=r"never replaced|is a file"):
        write(1)
    assert theirs.read_text() == content


def test_files_kept_beside_a_result_survive(write, out, file):
    write(1)
    notes = file(out / "notes.txt", "mine")
    file(out / "manifest.json", (out / "manifest.json").read_text().replace("sales", "edited"))
    write(2)
    assert notes.read_text() == "mine"


def test_a_folder_that_holds_the_input_is_refused_under_any_name(
    session, write, out, file, tmp_path
):
    write(1)
    inside = file(out / "rules" / "sales.csv", "a")
    (tmp_path / "link").symlink_to(out)
    (tmp_path / "sales.csv").symlink_to(inside)
    for output, source in [
        (out, inside),
        (tmp_path / "link", inside),
        (out, tmp_path / "sales.csv"),
    ]:
        assert result_folder(session, output).holds(inputs_of()._replace(paths={f"file:{source}"}))
    assert not result_folder(session, out).holds(inputs_of()._replace(paths={f"file:{out}er.csv"}))


def test_a_failed_write_leaves_the_previous_result(session, write, out):
    def fail(batches):
        raise OSError("disk full")

    write(1)
    failing = engine_of(session).row("1").run(fail, {"x": STRING})
    with pytest.raises(OutputError, match="disk full"):
        write(2, rules=failing)
    assert result_in(out) == 1


@pytest.mark.parametrize("has_previous", [True, False])
def test_a_run_killed_at_any_step_loses_nothing(session, write, out, monkeypatch, has_previous):
    folder = engine_of(session).file(str(out))

    def dying_after(n_steps, patch):
        mortal = Lifetime(n_steps).mortal
        for name in ("move_to", "delete", "write_bytes", "make_folder"):
            patch.setattr(type(folder), name, mortal(getattr(type(folder), name)))

    for n_steps in count():
        folder.delete()
        if has_previous:
            write(1)
        finished = False
        with monkeypatch.context() as patch, suppress(Killed):
            dying_after(n_steps, patch)
            write(2)
            finished = True

        passed_for_complete = (out / "manifest.json").exists()
        result_folder(session, out).check()  # as the next run starts
        if has_previous or passed_for_complete:
            n = json.loads((out / "manifest.json").read_text())["n_rules"]
            assert {part.name for part in out.glob("[ir]*/part-*")} == {f"part-{n}"}
            assert len(list(out.glob("[ir]*/part-*"))) == 2
            assert passed_for_complete or n == 1
        write(3)
        assert result_in(out) == 3
        if finished:
            break
    assert n_steps > 7


@pytest.mark.only_spark
def test_the_checksum_setting_of_the_shared_file_system_is_left_alone(spark, write, out):
    files = spark._jvm.org.apache.hadoop.fs.FileSystem.get(spark._jsc.hadoopConfiguration())
    kind = spark._jvm.java.lang.Class.forName("org.apache.hadoop.fs.ChecksumFileSystem")
    setting = kind.getDeclaredField("verifyChecksum")
    setting.setAccessible(True)
    write(1)
    try:
        for verifies in (False, True):
            files.setVerifyChecksum(verifies)
            write(2)
            with pytest.raises(Exception, match="gone"):
                (Location.of(spark, str(out)) / "gone").read_bytes()
            assert setting.get(files) is verifies
    finally:
        files.setVerifyChecksum(True)


def n_itemsets_in(out):
    """The result must be whole, and alone in its folder."""
    manifest = json.loads((out / "manifest.json").read_text())
    for table in ("itemsets", "rules"):
        assert len(pq.read_table(out / table)) == manifest[f"n_{table}"]
    names = {path.name for path in out.iterdir() if path.suffix != ".crc"}
    assert names == {"itemsets", "rules", "manifest.json"}
    return manifest["n_itemsets"]


@pytest.mark.breadth
@pytest.mark.spark  # the other process runs on Spark, whichever engine this one has
def test_two_processes_and_one_that_is_killed(session, frame, tmp_path):
    def tell(line):
        print(line, file=other.stdin, flush=True)

    command, out = [sys.executable, "-m", "tests.writer", FORMAT_1], tmp_path / "out"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=PROJECT, start_new_session=True, **pipes) as other:
        try:
            sparkarm.mine(frame([["a", "b"]]), min_count=1).save(tmp_path / "ours")
            ours = sparkarm.load(session, tmp_path / "ours")
            assert other.stdout.readline() == "ready\n"
            for round_ in range(20):
                tell(out)
                time.sleep(round_ / 100)  # so that they meet at different steps
                outcomes = {3: save(ours, out), 8: other.stdout.readline().strip()}
                assert outcomes[n_itemsets_in(out)] == "saved"
                assert all(each.startswith(("saved", BUSY)) for each in outcomes.values()), outcomes

            tell(f"stall\n{out}")
            assert other.stdout.readline() == "stalled\n"
            assert save(ours, out).startswith(BUSY)
        finally:
            os.killpg(other.pid, signal.SIGKILL)
    assert save(ours, out) == "saved"
    assert n_itemsets_in(out) == 3
