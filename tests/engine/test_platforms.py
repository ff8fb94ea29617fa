"""What clusters, catalogs and object stores do otherwise than one machine."""

import errno
import os
import pickle
import re
import shutil
import subprocess
from contextlib import suppress
from itertools import count

import numpy as np
import pyarrow as pa
import pytest
from pyspark.sql import functions as F

import sparkarm
from sparkarm.engine.choice import engine_of, frame_of
from sparkarm.engine.serialize import deserialized, serialized
from sparkarm.engine.spark import catalog, listing, platform, workers
from sparkarm.engine.spark.storage import Location
from sparkarm.engine.types import LONG
from sparkarm.kernels import jit
from sparkarm.kernels.core.ragged import Ragged
from sparkarm.mining.prepare.packing import pack_baskets
from sparkarm.ml import FPGrowth, FPGrowthModel
from sparkarm.options import BasketOptions
from tests.killing import Killed, Lifetime
from tests.processes import PROJECT
from tests.results import counts, rows

VALUES = [
    np.array([0, 255, 256]),
    np.array([-1, 2**40]),
    np.arange(6, dtype=np.int32).reshape(2, 3).T,
    np.zeros((0, 3)),
    np.array([True, False]),
    np.array([(1, 2.5)], [("freq", "i8"), ("score", "f8")]),
    np.int64(7),
    np.float64("inf"),
]


@pytest.mark.parametrize("value", VALUES, ids=repr)
def test_arrays_travel_without_numpys_own_pickles(value):
    cell = serialized(value)
    for pickled in (cell[0].as_py(), workers.shipped(print, (value,)).args[0]):
        assert not re.search(rb"numpy\._?core", pickled)
    [back] = deserialized(cell)
    assert (type(back), back.dtype, back.tolist()) == (type(value), value.dtype, value.tolist())
    assert back.flags.writeable == isinstance(value, np.ndarray)


def test_numpy_1_loads_what_numpy_2_has_packed():
    oldest = PROJECT / ".venv/oldest/bin/python"
    if np.__version__ < "2" or not (oldest.parents[1] / "installed").exists():
        pytest.skip("needs NumPy 2, and the environment of make test-oldest")
    block = Ragged(np.array([0, 2, 3]), np.array([5, 6, 7], np.int32)), np.int64(9)
    load = "import pickle, sys; (r, n) = pickle.load(sys.stdin.buffer); print(*r, n)"
    done = subprocess.run(
        [oldest, "-c", load], input=serialized(block)[0].as_py(), capture_output=True, cwd=PROJECT
    )
    assert done.stdout == b"[0 2 3] [5 6 7] 9\n", done.stderr


@pytest.mark.compiled
def test_a_full_disk_under_the_cache_of_kernels_fails_nothing(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def twice(number):
        return 2 * number

    monkeypatch.setattr(jit._Cache, "_load_overload", lambda *_: None)
    monkeypatch.setattr(jit._Cache, "_save_overload", refuse)
    assert jit.kernel(twice)(21) == 42


def test_the_cores_are_found_without_being_told(spark):
    assert engine_of(spark).n_cores == 2


def test_spark_3_gets_few_large_blocks_in_a_batch(spark, configured, monkeypatch):
    def sizes(batches):
        for batch in batches:
            yield pa.RecordBatch.from_pydict({"n": [len(pickle.dumps(batch.to_pylist())) >> 20]})

    monkeypatch.setattr(platform, "is_spark_4", lambda: False)
    configured("spark.sql.execution.arrow.maxRecordsPerBatch", 500)
    blocks = spark.range(0, 9, 1, 1).selectExpr("binary(repeat(string(id), 1048576)) AS block")
    megabytes = [n for (n,) in frame_of(blocks, "test").run(sizes, {"n": LONG}).rows()]
    assert (sum(megabytes), max(megabytes)) == (9, 2)


@pytest.mark.classic
def test_a_source_of_unknown_size_keeps_its_partitions(spark, configured):
    def n_tasks(sales):
        baskets = sales.groupBy("receipt").agg(F.collect_set("id").alias("items"))
        packed = pack_baskets(frame_of(baskets, "test"), BasketOptions())
        return packed.frame.native.rdd.getNumPartitions()

    configured("spark.sql.shuffle.partitions", 200)
    configured("spark.sql.adaptive.enabled", "false")
    in_pieces = spark.sparkContext.parallelize([(1, 2)], 50)
    assert n_tasks(spark.createDataFrame(in_pieces, "receipt int, id int")) == 50
    query = "SELECT 1 AS RECEIPT, 2 AS ID FROM SYSIBM.SYSDUMMY1"
    address = "jdbc:derby:memory:sales;create=true"
    spark._jvm.System.setProperty("derby.stream.error.file", os.devnull)
    assert n_tasks(spark.read.load(format="jdbc", url=address, query=query)) == 200


@pytest.mark.parametrize("option", ["basket", "item"])
def test_a_collation_is_refused_before_it_can_merge_text(spark, option):
    if not platform.is_spark_4():
        pytest.skip("Spark 3.5 has no collations")
    sales = spark.sql("SELECT 'a' AS plain, 'A' COLLATE UTF8_LCASE AS folded")
    with pytest.raises(sparkarm.InputError, match=r'"folded" is string collate.*Cast it to string'):
        sparkarm.to_baskets(sales, **{"basket": "plain", "item": "plain", option: "folded"})


def test_mllibs_writer_overwrites_a_model(spark, tmp_path):
    for items in (["a", "b"], ["c"]):
        baskets = spark.createDataFrame([(items,)], "items array<string>")
        FPGrowth().fit(baskets).write().overwrite().save(str(tmp_path / "model"))
    assert rows(FPGrowthModel.load(str(tmp_path / "model")).freqItemsets) == [(("c",), 1)]


@pytest.fixture
def listed(monkeypatch):
    """The paths that Spark has been asked to list as files."""
    patterns, list_as_files = [], listing._list
    monkeypatch.setattr(
        listing,
        "_list",
        lambda *given, **more: patterns.append(given[1]) or list_as_files(*given, **more),
    )
    return patterns


def test_a_delta_table_is_never_listed_as_files(spark, file, listed):
    table = file("sales/_delta_log/00000000000000000000.json", "{}").parents[1]
    file("sales/part-0.parquet", "of an earlier version")
    for name in (table, table.with_name("sa*")):
        with pytest.raises(sparkarm.InputError, match="is a Delta table, and this Spark has no"):
            sparkarm.read_baskets(spark, name)
    assert str(table) not in listed


def test_a_refusal_to_list_it_shows_a_delta_table_too(spark, monkeypatch):
    def refuse(*_, **__):
        raise sparkarm.InputError("[DELTA_INVALID_FORMAT] Incompatible format detected.")

    monkeypatch.setattr(listing, "_matches", refuse)
    monkeypatch.setattr(listing, "_list", refuse)
    assert engine_of(spark).find("sales", None).format == "delta"


@pytest.mark.classic
def test_spark_is_not_asked_for_a_delta_log_that_it_would_complain_of(spark, tmp_path, listed):
    spark.sql("SELECT array('a') AS items").write.parquet(str(tmp_path / "sales"))
    assert sparkarm.read_baskets(spark, tmp_path / "sales").count() == 1
    assert listed
    assert not [pattern for pattern in listed if "_delta_log" in pattern]


@pytest.mark.classic
def test_files_that_only_sparks_readers_may_reach(spark, file, tmp_path, monkeypatch):
    def refuse(*_):
        raise RuntimeError("Invalid configuration value detected for fs.azure.account.key")

    monkeypatch.setattr(Location, "of", refuse)
    monkeypatch.setattr(listing, "_matches", refuse)
    model = sparkarm.mine(sparkarm.read_baskets(spark, file("in/a.txt", "a b\n")), min_count=1)
    model.save(tmp_path / "out")
    assert counts(sparkarm.load(spark, tmp_path / "out")) == counts(model)
    with pytest.raises(sparkarm.OutputError, match="cannot replace its files safely"):
        model.save(tmp_path / "out", overwrite=True)


def model_of(session, items):
    baskets = pa.table({"items": [items]})
    return sparkarm.mine(sparkarm.to_baskets(baskets, spark=session), min_count=1)


def test_a_swap_that_an_object_store_left_halfway_is_undone(tmp_path, monkeypatch):
    def copy_then_delete(source, target):
        source, target = source._path, target._path
        for path in sorted(source.rglob("*")) if source.is_dir() else [source]:
            copy = target / path.relative_to(source) if source.is_dir() else target
            copy.parent.mkdir(exist_ok=True)
            lifetime.mortal(shutil.copy)(path, copy)
            lifetime.mortal(path.unlink)()
        with suppress(FileNotFoundError):
            source.rmdir()

    old, new, out = model_of(None, ["a", "b"]), model_of(None, ["c", "d"]), tmp_path / "out"
    file_class = type(engine_of(None).file("."))
    for n_steps in count():
        old.save(out, overwrite=True)
        lifetime = Lifetime(n_steps)
        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(file_class, "move_to", copy_then_delete)
            patch.setattr(file_class, "delete", lifetime.mortal(file_class.delete))
            new.save(out, overwrite=True)
        was_complete = (out / "manifest.json").exists()
        with pytest.raises(sparkarm.OutputError, match="already holds a result"):
            new.save(out)
        assert counts(sparkarm.load(out)) in ([counts(old), counts(new)][: 1 + was_complete])
        if lifetime.has_steps_left():
            break
    assert n_steps > 12


@pytest.fixture
def statements(spark, monkeypatch):
    """The SQL that is run, of which a catalog like Glue's refuses every RENAME."""
    run, texts = type(spark).sql, []

    def sql(session, text, *others, **options):
        texts.append(text)
        if " RENAME " in text and "glue" in text:
            raise RuntimeError("Table rename is not supported")
        return run(session, text, *others, **options)

    monkeypatch.setattr(type(spark), "sql", sql)
    return texts


@pytest.mark.parametrize("name", ["spark_catalog.default.in_full", "glue"])
def test_tables_are_replaced_under_full_names_and_without_renaming(spark, statements, name):
    model_of(spark, ["a", "b"]).save(name, output_format="table")
    new = model_of(spark, ["c", "d"])
    new.save(name, output_format="table", overwrite=True)
    assert counts(sparkarm.load(spark, name)) == counts(new)
    assert spark.sql(f"SHOW TABLES LIKE '{name.rpartition('.')[2]}*'").count() == 3
    assert not [text for text in statements if "RENAME TO spark_catalog" in text]


@pytest.mark.classic
def test_where_the_catalog_can_a_table_is_replaced_in_its_place(spark, statements, monkeypatch):
    """Parquet tables stand in for Delta's, and an overwrite for its REPLACE TABLE."""

    class Writer:
        def __init__(self, rows, name):
            self.using = lambda _: self
            self.replace = lambda: replace(rows, name)

    def replace(rows, name):
        replaced.append(name)
        if replaced == ["lake_itemsets", "lake_rules"]:
            raise OSError("no permission")
        rows.write.saveAsTable(name, mode="overwrite")

    old, new, replaced = model_of(spark, ["a", "b"]), model_of(spark, ["c", "d"]), []
    monkeypatch.setattr(catalog, "_ATOMIC", ["parquet"])
    monkeypatch.setattr(type(old.rules), "writeTo", lambda rows, name: Writer(rows, name))
    old.save("lake", output_format="table")
    with pytest.raises(sparkarm.OutputError, match="no permission"):
        new.save("lake", output_format="table", overwrite=True)
    assert counts(sparkarm.load(spark, "lake")) == counts(old)
    new.save("lake", output_format="table", overwrite=True)
    assert counts(sparkarm.load(spark, "lake")) == counts(new)
    assert not [text for text in statements if re.search(r"RENAME|DROP.* lake_[ir]", text)]


def test_a_column_with_a_space_has_delta_map_the_names(spark):
    sales = spark.sql("SELECT array('a') AS items, 1 AS `store id`")
    sparkarm.mine(sales, by="store id", min_count=1).save("spaced", output_format="table")
    assert "delta.columnMapping.mode=name" in str(rows(spark.sql("DESC EXTENDED spaced_itemsets")))
    assert "delta" not in str(rows(spark.sql("DESC EXTENDED spaced_manifest")))
