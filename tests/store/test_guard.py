"""No output overlaps an input, and a job that cannot write finds that out before it mines."""

import errno
import shutil
from pathlib import Path

import pytest

import sparkarm
from sparkarm import OutputError
from sparkarm.ml import FPGrowth, FPGrowthModel
from tests.results import FORMAT_1

SALES = "tea,milk\ntea,milk\ntea\njam\n"


def contents_of(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def out(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "out")


@pytest.fixture
def refused(command, tmp_path, monkeypatch):
    """Runs a command that must be refused before it mines, and must change no file."""

    def run(*arguments):
        for miner in ("mine", "mine_sequences"):
            monkeypatch.setattr(f"sparkarm.cli.mine.{miner}", None)
        before, done = contents_of(tmp_path), command(*arguments, "--overwrite")
        assert done.exit_code == 6, done.stderr
        assert contents_of(tmp_path) == before
        return done.stderr

    return run


@pytest.fixture
def linked(file, out, tmp_path):
    """A file inside the result, by way of a link."""
    inside = file(out / "rules/own.csv", "product,name\ntea,Tea\nmilk,Milk\n")
    (tmp_path / "link").symlink_to(inside.parent)
    return tmp_path / "link/own.csv"


def assert_spared(source, model, out):
    with pytest.raises(OutputError, match="holds the input"):
        model.with_rules(min_confidence=0.1).save(out, overwrite=True)
    assert source.exists()
    model.unpersist()


@pytest.mark.cached
@pytest.mark.parametrize("way", ["baskets", "sequences", "labels", "taxonomy"])
def test_save_spares_whatever_the_model_was_made_from(session, frame, linked, out, way):
    baskets = frame([["tea", "milk"]])
    if way == "sequences":
        sequences = sparkarm.read_sequences(session, linked, layout="list", header=False)
        model = sparkarm.mine_sequences(sequences, min_count=1)
    elif way == "taxonomy":
        model = sparkarm.mine(baskets, min_count=1, taxonomy=linked, levels="name")
    elif way == "labels":
        model = sparkarm.mine(sparkarm.to_baskets(baskets, labels=linked), min_count=1)
    else:
        baskets = sparkarm.read_baskets(session, linked, items_column="name")
        model = sparkarm.mine(baskets, min_count=1)
    assert_spared(linked, model, out)


@pytest.mark.cached
@pytest.mark.parametrize("reader", ["spark", "sparkarm"])
def test_save_spares_the_file_of_a_cached_frame(spark, linked, out, reader):
    if reader == "spark":
        baskets = spark.read.text(str(linked)).selectExpr("split(value, ',') AS items")
    else:
        baskets = sparkarm.read_baskets(spark, linked, items_column="name")
    assert_spared(linked, sparkarm.mine(baskets.cache(), min_count=1), out)
    spark.catalog.clearCache()


def test_nothing_is_saved_where_it_would_be_read_next_time(session, file, tmp_path):
    data = file("data/a.csv", SALES).parent
    model = sparkarm.mine(sparkarm.read_baskets(session, f"{data}/a*"), min_count=2)
    for write in (model.save, lambda path: sparkarm.write_report(model, path)):
        with pytest.raises(OutputError, match="would be read with it next time"):
            write(data / "answers")
    model.save(data / "rules")
    assert {path.name for path in data.iterdir()} == {"a.csv", "rules"}


@pytest.mark.cached
def test_tables_spare_a_cached_table_that_they_were_made_from(spark, out):
    sparkarm.load(spark, out).save("spared", output_format="table")
    model = sparkarm.mine(spark.table("default.spared_itemsets").cache(), min_count=1)
    with pytest.raises(OutputError, match="holds the input"):
        model.save("spared", output_format="table", overwrite=True)
    spark.catalog.clearCache()


@pytest.mark.classic
class TestSavedModels:
    def test_a_loaded_model_is_spared_and_takes_a_report_beside_it(self, session, out):
        loaded = sparkarm.load(session, out)
        for model in (loaded, loaded.with_rules(min_confidence=0.1)):
            for place in (out, out / "rules/copy", out / "copy"):
                with pytest.raises(OutputError, match="the input"):
                    model.save(place, overwrite=True)
            with pytest.raises(OutputError, match="inside the input"):
                sparkarm.write_report(model, out / "rules/report.html")
        sparkarm.write_report(loaded, out / "report.html")
        assert sparkarm.load(session, out).n_rules == loaded.n_rules

    def test_mllibs_overwrite_spares_the_input(self, spark, file, tmp_path):
        sales = file("ml/sales.csv", SALES)
        model = FPGrowth().fit(sparkarm.read_baskets(spark, sales))
        with pytest.raises(OutputError, match="holds the input"):
            model.write().overwrite().save(str(sales.parent))
        model.save(saved := str(tmp_path / "saved"))
        with pytest.raises(OutputError, match="holds the input"):
            FPGrowthModel.load(saved).write().overwrite().save(saved)


@pytest.mark.classic
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("mine HERE/data --output HERE/data/new", "inside the input"),
        ("mine HERE/data --output HERE/link/rules.csv", "inside the input"),
        ("mine HERE/link --report data/../data/r.html", "inside the input"),
        ("mine HERE/data/*.csv --output HERE/data/rules.csv", "read with it next time"),
        ("mine HERE/d*/*.csv --output HERE/done --output-format csv", "read with it next time"),
        ("sequences HERE/data --output HERE/data/new", "inside the input"),
        ("mine HERE/data --labels HERE/out/own.csv --output HERE/out", "holds the input"),
        ("mine HERE/data --taxonomy HERE/out/own.csv --levels name --output HERE/out", "holds the"),
        ("mine HERE/data --output HERE/out --report notes.txt/r.html", "a file stands in place"),
        ("mine HERE/data --output HERE/new --report new", "overlap"),
        ("mine HERE/data --output HERE/out --report out/rules/r.html", "overlap"),
        ("mine HERE/data --output HERE/new/out --report new", "overlap"),
        (f"mine HERE/data --output HERE/out --report {'r' * 300}.html", "Cannot write"),
        ("recommend HERE/out HERE/data --output HERE/out/rules/best.csv", "inside the input"),
        ("report HERE/out --report out/rules/r.html", "inside the input"),
    ],
)
def test_commands_refuse_before_they_mine(
    refused, file, out, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link").symlink_to(file("data/a.csv", SALES).parent)
    file("out/own.csv", "product,name\ntea,Tea\nmilk,Milk\n")
    file("notes.txt", "mine")
    words = [word.replace("HERE", str(tmp_path)) for word in arguments.split()]
    assert message in refused(*words, *["--min-count=1"] * (words[0] in ("mine", "sequences")))


@pytest.mark.classic
@pytest.mark.only_spark
def test_a_mount_of_hadoop_hides_no_input(refused, file, tmp_path, configured):
    configured("fs.viewfs.mounttable.guard.link./m", tmp_path.as_uri())
    flags = "--output", file("data/a.csv", SALES).with_name("new"), "--min-count=1"
    assert "inside the input" in refused("mine", "viewfs://guard/m/data", *flags)


@pytest.mark.classic
def test_a_report_without_permission_is_refused_before_mining(refused, file, out, monkeypatch):
    def deny(*_, **__):  # root, as whom tests may run, is denied nothing
        raise PermissionError(errno.EACCES, "Permission denied")

    sales, page, make = file("a.csv", SALES), out.with_name("locked") / "r.html", Path.mkdir
    monkeypatch.setattr(
        Path, "mkdir", lambda path, **how: (deny if path == page.parent else make)(path, **how)
    )
    message = refused("mine", sales, "--min-count=1", "--output", out, "--report", page)
    assert "Permission denied" in message


@pytest.mark.classic
def test_a_disk_that_fills_up_under_the_report_leaves_the_result(command, file, out, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    sales = file("a.csv", SALES)
    before = contents_of(out.parent)
    monkeypatch.setattr(Path, "write_text", fail)
    flags = "--output", out, "--overwrite", "--report", out.with_name("r.html")
    assert "No space left" in command("mine", sales, "--min-count=1", *flags).stderr
    assert contents_of(out.parent) == before
