"""Fields that stand on a basket's first row only, and gaps that mean nothing more."""

import io
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sparkarm
from sparkarm.failures import explained
from tests.results import baskets_of, rows

COLUMNS = {"basket": "order", "item": "product"}
PAID = {**COLUMNS, "where": "status = 'paid'"}
HEADER = "order,status,product\n"
SHOP = "1,paid,tea\n1,,milk\n2,open,rice\n2,,tea\n3,,oil\n3,,jam\n4,paid,jam\n4,,tea\n"
MERGED = "1,paid,tea\n,,milk\n2,open,rice\n,,tea\n4,paid,jam\n,,tea\n"
FULL = "".join(f"x{n // 2},open,p{n}\n" for n in range(2400))
BASKETS = [("jam", "tea"), ("milk", "tea")]


@pytest.mark.parametrize("above", ["", FULL], ids=["alone", "below full rows"])
@pytest.mark.parametrize(("body", "filled"), [(SHOP, "status"), (MERGED, "order,status")])
def test_a_file_is_refused_or_filled(read, refusal, above, body, filled):
    content = HEADER + above + body + body.replace("1", "5").replace("2", "6").replace("4", "7")
    assert f'`fill_down` "{filled.split(",")[0]}"' in refusal(content, **PAID)
    assert read(content, **PAID, fill_down=filled) == sorted(BASKETS * 2)
    assert read(content, **PAID, fill_down="none") == [("jam",)] * 2 + [("tea",)] * 2


@pytest.mark.parametrize("kind", ["pandas", "frame", "parquet", "json"])
def test_other_tables_are_too(session, table, file, kind):
    sales = pd.read_csv(io.StringIO(HEADER + SHOP))
    cells = pa.Table.from_pandas(sales).to_pylist()
    path = file(f"in/a.{kind}", "")
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist(cells), path)
    elif kind == "json":  # as Spark writes it, without the keys of gaps
        path.write_text("\n".join(json.dumps({k: v for k, v in c.items() if v}) for c in cells))

    def read(**more):
        if kind == "pandas":
            return sparkarm.to_baskets(sales, spark=session, **PAID, **more)
        if kind == "frame":
            schema = "order bigint, status string, product string"
            frame = table([tuple(row.values()) for row in cells], schema)
            return sparkarm.to_baskets(frame, **PAID, **more)
        return sparkarm.read_baskets(session, path.parent, **PAID, **more)

    with pytest.raises(sparkarm.InputError, match="`fill_down`"), explained():
        rows(read())
    assert baskets_of(read(fill_down="status")) == BASKETS


@pytest.mark.parametrize("options", [{}, {"fill_down": "status"}])
def test_an_export_that_was_sorted_by_product(refusal, options):
    content = HEADER + "4,paid,jam\n1,,milk\n1,paid,tea\n4,,tea\n5,,oil\n5,open,rice\n"
    assert "sort the rows" in refusal(content, **PAID, **options)


def test_a_value_is_carried_through_a_file_that_spark_would_split(read, spark_settings):
    spark_settings("spark.sql.files.maxPartitionBytes", "2000")
    items = [f"p{n:04}" for n in range(900)]
    content = HEADER + "1,paid," + "\n,,".join(items) + "\n"
    assert read(content, **PAID, fill_down=["order", "status"]) == [tuple(items)]


def test_the_key_and_the_time_of_events(session, file):
    path = file("a.csv", "user,time,page\nu,2024-03-01 10:00,a\n,,b\nv,2024-03-01 11:00,c\n,,d\n")
    options = {"key": "user", "item": "page", "idle": "1h"}
    with pytest.raises(sparkarm.InputError, match='`fill_down` "user"'):
        sparkarm.read_sequences(session, path, **options)
    with pytest.raises(sparkarm.InputError, match='`fill_down` "time"'):
        sparkarm.read_sequences(session, path, **options, fill_down="user")
    visits = sparkarm.read_sequences(session, path, **options, fill_down=["user", "time"])
    assert rows(visits, "sequence") == [(("a", "b"),), (("c", "d"),)]


@pytest.mark.parametrize(
    ("body", "options", "baskets"),
    [
        ("1,paid,tea\n1,paid,milk\n2,,oil\n2,,jam\n3,paid,jam\n3,paid,tea\n", PAID, BASKETS),
        ("1,paid,tea\n1,paid,milk\n3,paid,jam\n3,paid,tea\n3,,oil\n", PAID, BASKETS),
        ("1,,tea\n1,,milk\n,,oil\n,,rice\n3,,jam\n3,,tea\n", COLUMNS, BASKETS),
        ("1,,tea\n,,oil\n3,,jam\n1,,milk\n3,,tea\n", COLUMNS, BASKETS),
        (
            "1,void,oil\n1,,tea\n1,,milk\n2,,jam\n2,,tea\n",
            {**COLUMNS, "where": "status IS NULL"},
            BASKETS,
        ),
        (SHOP, {**COLUMNS, "keep": "status", "where": "order IN (1, 4)"}, BASKETS),
    ],
)
def test_ordinary_gaps_need_no_option(read, body, options, baskets):
    assert read(HEADER + body, **options) == baskets
