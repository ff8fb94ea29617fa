"""The in-process engine under the conditions of large input: many parts, and little memory."""

import gzip
import random
import threading
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sparkarm
from sparkarm.engine.local import spilling, text, threads
from sparkarm.engine.local.engine import LocalEngine
from sparkarm.engine.stopping import stop_if_asked
from sparkarm.mining.prepare import packing
from sparkarm.read.text import parts, records
from tests import oracle
from tests.results import baskets_of, counts, rows


@pytest.fixture(params=[1, 5], ids=lambda n: f"{n} cores")
def cramped(request, monkeypatch):
    """Everything spills, and a few lines make a part."""
    for module, name, value in [
        (spilling, "MEMORY_BYTES", 0),
        (spilling, "SMALL_BYTES", 100),
        (spilling, "PARTITION_BYTES", 1000),
        (text, "SMALL_PART_BYTES", 1),
        (text, "PART_BYTES", 301),
        (text, "_SAMPLE_BLOCK_BYTES", 7),
        (text, "_BLOCK_BYTES", 50),
        (parts, "_CHUNK_BYTES", 100),
        (records, "_WORTH_A_KERNEL", 0),
        (packing, "BLOCK_BYTES", 200),
    ]:
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr("os.process_cpu_count", lambda: request.param, raising=False)


def sales(seed):
    dice = random.Random(seed)
    pairs = [(f"n{dice.randrange(40)}", dice.choice("aabbcdé")) for _ in range(200)]
    baskets = {no: {item for own, item in pairs if own == no} for no, _ in pairs}
    return pairs, sorted(tuple(sorted(basket)) for basket in baskets.values())


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_no_row_is_lost_or_doubled_between_parts(cramped, file, end):
    pairs, baskets = sales(len(end))
    path = file("a.csv", end.join(["no,item", *map(",".join, pairs)]))
    events = sparkarm.read_events(path)
    assert rows(events) == sorted(pairs)
    found = sparkarm.read_baskets(path, basket="no", item="item")
    assert baskets_of(found) == baskets
    assert counts(sparkarm.mine(found, min_count=3)) == oracle.itemsets(baskets, min_count=3)


def test_a_cell_of_many_lines_keeps_its_file_whole(cramped, file):
    cell = "x,y\n" * 300
    path = file("a.csv", "no,item,note\n" + "1,tea,\n" * 50 + f'2,jam,"{cell}"\n3,oil,\n')
    found = sparkarm.read_baskets(path, basket="no", item="item")
    assert baskets_of(found) == [("jam",), ("oil",), ("tea",)]


def test_visits_do_not_depend_on_the_parts(file):
    lines = (f"{no},{at * 37 % 500},{item}" for at, (no, item) in enumerate(sales(0)[0]))
    path = file("a.csv", "\n".join(["no,time,item", *lines]))
    options = {"key": "no", "item": "item", "idle": "1m", "time_format": "epoch_s"}
    expected = rows(sparkarm.read_sequences(path, **options))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in [("MEMORY_BYTES", 0), ("SMALL_BYTES", 1), ("PARTITION_BYTES", 500)]:
            patch.setattr(spilling, name, value)
        assert rows(sparkarm.read_sequences(path, **options)) == expected


def test_a_damaged_archive_is_named(file):
    path = file("a.csv.gz", gzip.compress(b"tea,jam\ntea\n" * 5000)[:-30])
    with pytest.raises(sparkarm.InputError, match=r"Cannot read .*a\.csv\.gz"):
        sparkarm.read_baskets(path)


def test_a_file_that_changes_after_it_was_opened_is_an_error(tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"n": [1]}), path)
    frame = LocalEngine().find(str(path), None).rows()
    pq.write_table(pa.table({"n": [2, 3]}), path)
    with pytest.raises(sparkarm.InputError, match="has changed since it was opened"):
        frame.collect()


def test_a_file_that_grows_while_it_is_read_is_an_error(file, monkeypatch):
    path, blocks = file("a.csv", "tea,jam\ntea\n"), text.LocalText._runs_of_lines

    def growing(*arguments):
        yield from blocks(*arguments)
        path.write_text("tea,jam\ntea\noil\n")

    monkeypatch.setattr(text.LocalText, "_runs_of_lines", growing)
    with pytest.raises(sparkarm.InputError, match="has changed since it was opened"):
        sparkarm.read_baskets(path)


def test_tasks_end_when_nobody_waits_for_them():
    ended = threading.Event()

    def endless():
        try:
            while True:
                stop_if_asked()
                time.sleep(0.01)
        finally:
            ended.set()

    with pytest.raises(TimeoutError), threads.cancelled_at(time.monotonic() + 0.2):
        threads.run_all([endless])
    assert ended.wait(20)


def test_a_large_array_is_unpacked_in_few_batches():
    cells = pa.table({"numbers": pa.ListArray.from_arrays([0, 5_000_000], np.arange(5_000_000))})
    unpacked = LocalEngine().frame(cells).select("explode(numbers) AS n").collect()
    assert (len(unpacked), unpacked["n"].num_chunks) == (5_000_000, 1)
