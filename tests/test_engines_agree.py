"""Seeded files go through both engines, which must give the same types, values and bytes."""

import json
import random
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sparkarm
from sparkarm.options import FURTHER_MEASURES
from tests import oracle
from tests.frames import columns, dtypes
from tests.results import baskets_of, counts, rows

pytestmark = pytest.mark.core

ITEMS = {
    "text": ["tea", "Tea", "salt, fine", '5" nail', "=1+1", "größe", "a\\b", "{x}"],
    "whole": [0, -1, 7, 2**40, 12, 13],
    "double": [0.5, 1e-7, 1e21, -3.0, 12345678.9],
    "decimal": [Decimal(text) for text in ("1.50", "0.01", "-20.00", "3.10")],
    "date": [date(2024, 2, 29), date(1969, 12, 31), date(2031, 7, 1), date(2000, 1, 1)],
    "instant": [datetime(2024, 3, 10, hour, 30, 0, 250_000 * hour, UTC) for hour in range(4)],
}


@pytest.mark.parametrize("kind", ITEMS)
def test_from_a_file_to_written_rules(spark, tmp_path, kind):
    dice = random.Random(kind)
    sales = [
        {"no": no, "shop": "ab"[no % 2], "item": dice.choice(ITEMS[kind]), "n": dice.randint(-1, 9)}
        for no in dice.choices(range(30), k=150)
    ]
    pq.write_table(pa.Table.from_pylist(sales), tmp_path / "sales.parquet")
    reading = {"basket": "no", "item": "item", "keep": "shop", "where": "n div 2 > 0"}
    mining = {"min_count": 2, "measures": FURTHER_MEASURES, "min_confidence": 0.4}
    mining |= dice.choice([{}, {"by": "shop"}, {"kind": "closed"}, {"algorithm": "apriori"}])
    found = []
    for name, session in {"local": None, "spark": spark}.items():
        baskets = sparkarm.read_baskets(session, tmp_path / "sales.parquet", **reading)
        model = sparkarm.mine(baskets, **mining)
        model.save(tmp_path / name)
        frames = [model.itemsets, model.rules]
        found.append([baskets_of(baskets), *map(dtypes, [baskets, *frames]), *map(exact, frames)])
    assert found[0] == found[1]
    for name, session in {"local": spark, "spark": None}.items():
        loaded = sparkarm.load(session, tmp_path / name).rules
        assert (dtypes(loaded), exact(loaded)) == (found[0][3], found[0][5])
    if not mining.keys() & {"by", "kind"}:
        assert counts(model) == oracle.itemsets(found[0][0], min_count=2)


@pytest.mark.classic
@pytest.mark.parametrize("kind", ["text", "double", "instant"])
def test_sheets_and_json_are_written_alike(spark, tmp_path, kind):
    dice = random.Random(kind)
    table = pa.table({"items": [dice.sample(ITEMS[kind], 3) for _ in range(3000)]})
    pq.write_table(
        table.append_column("shop", [dice.choices(ITEMS[kind], k=3000)]), tmp_path / "a.pq"
    )
    written = []
    for name, session in {"local": None, "spark": spark}.items():
        baskets = sparkarm.read_baskets(session, tmp_path / "a.pq", keep="shop")
        model = sparkarm.mine(baskets, by="shop", min_count=1, max_length=2, min_confidence=0)
        model.save(tmp_path / f"{name}.csv")
        model.save(tmp_path / name, output_format="jsonl")
        lines = (line for part in tmp_path.glob(f"{name}/rules/part-*") for line in part.open())
        documents = sorted(json.dumps(json.loads(line)) for line in lines)
        written.append(((tmp_path / f"{name}.csv").read_bytes(), documents))
    assert written[0] == written[1]
    assert len(written[0][1]) > 20


def exact(frame):
    """The last bit of exp() differs between Java and Arrow, so `log_p_value` stands for both."""
    return rows(frame, *(name for name in columns(frame) if name != "p_value"))
