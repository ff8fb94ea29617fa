"""Every kind of output has one writer at a time."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from pyspark.sql import DataFrameWriter

import sparkarm
from sparkarm import OutputError
from tests.results import FORMAT_1
from tests.writer import BUSY, file_class, save


@pytest.fixture
def model(session):
    return sparkarm.load(session, FORMAT_1)


@pytest.fixture
def contest(monkeypatch, tmp_path):
    """Writes, and at a step of that has a second thread try the same, which must be refused."""

    def run(write, owner, step):
        def meet_the_other(*arguments, **options):
            monkeypatch.setattr(owner, step, original)
            with ThreadPoolExecutor() as pool:
                refusals.append(pool.submit(write).exception())
            return original(*arguments, **options)

        original, refusals = getattr(owner, step), []
        monkeypatch.setattr(owner, step, meet_the_other)
        write()
        assert [(type(each), BUSY in str(each)) for each in refusals] == [(OutputError, True)]
        assert not list(tmp_path.rglob("*sparkarm*"))

    return run


def test_a_second_thread_is_refused_while_the_first_writes_a_report(model, contest, tmp_path):
    write = partial(sparkarm.write_report, model, tmp_path / "out", overwrite=True)
    contest(write, Path, "write_text")


@pytest.mark.parametrize("name", ["out", pytest.param("out.csv", marks=pytest.mark.classic)])
def test_a_second_thread_is_refused_while_the_first_saves(model, contest, tmp_path, name):
    contest(partial(model.save, tmp_path / name, overwrite=True), type(model.rule_frame), "write")


@pytest.mark.classic
@pytest.mark.only_spark
def test_a_second_thread_is_refused_by_a_lease(model, contest, tmp_path, monkeypatch):
    monkeypatch.setattr(file_class(model), "_local", None, raising=False)  # as on an object store
    contest(partial(model.save, tmp_path / "out", overwrite=True), DataFrameWriter, "parquet")


@pytest.mark.only_spark
def test_a_second_thread_is_refused_while_the_first_writes_tables(spark, model, contest):
    write = partial(model.save, "contested", output_format="table", overwrite=True)
    contest(write, type(model.rules.write), "saveAsTable")
    assert spark.sql("SHOW TABLES LIKE 'contested__*'").isEmpty()


@pytest.mark.classic
def test_a_command_holds_its_outputs_while_it_mines(command, model, file, tmp_path, monkeypatch):
    def mine(*_, **__):
        with pytest.raises(OutputError, match=BUSY):
            sparkarm.write_report(model, page)
        raise sparkarm.InputError(save(model, out))

    out, page = tmp_path / "new/out", tmp_path / "new/r.html"
    monkeypatch.setattr("sparkarm.cli.mine.mine", mine)
    flags = "--min-count=1", "--output", out, "--report", page
    assert BUSY in command("mine", file("a.txt", "a b\n"), *flags).stderr
    assert not out.parent.exists()


@pytest.mark.classic
def test_a_csv_file_comes_back_after_a_kill_in_the_swap(model, tmp_path, monkeypatch):
    def move_until_the_last(source, target):
        if str(target).endswith("/rules.csv"):
            raise OSError("killed")
        move(source, target)

    model.save(sheet := tmp_path / "rules.csv")
    before, move = sheet.read_bytes(), file_class(model).move_to
    with monkeypatch.context() as patch:
        patch.setattr(file_class(model), "move_to", move_until_the_last)
        assert "killed" in save(model, sheet)
    with pytest.raises(OutputError, match="`overwrite`"):
        model.save(sheet)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == {sheet: before}
