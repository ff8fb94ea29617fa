"""Every row that is read is used, or stands in the account of the rows."""

import csv
import io
import json
import random
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sparkarm.engine.choice import engine_of, for_user
from sparkarm.options import ReadOptions
from sparkarm.read.tally import Tally
from sparkarm.readers import baskets_in
from tests.results import baskets_of
from tests.workbooks import workbook

ITEMS = ["tea", "milk", "jam", "@ann", "item"]
WHERE = {"where": "n > 0"}
# layout: options, the columns after `no` and `n`, their cells for a basket, the items of those
LAYOUTS = {
    "long": ({"item": "item"}, ["item"], lambda items: items[:1] or [None], lambda i: i[:1]),
    "list": (
        {"items_column": "cart"},
        ["cart"],
        lambda items: ["|".join(items) or "tea"],
        lambda i: i or ["tea"],
    ),
    "onehot": (
        {"layout": "onehot", "ignore": "n"},
        ITEMS,
        lambda items: [str(int(item in items)) for item in ITEMS],
        list,
    ),
    "attributes": (
        {"layout": "attributes", "ignore": "n"},
        ["first"],
        lambda items: items[:1] or [None],
        lambda items: [f"first={item}" for item in items[:1]],
    ),
}


def as_csv(rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def as_arff(header, rows):
    declared = "".join(f"@attribute {name} string\n" for name in header)
    cells = (["?" if cell is None else cell for cell in row] for row in rows)
    return f"@relation r\n{declared}@data\n" + "".join(",".join(row) + "\n" for row in cells)


def as_parquet(header, rows):
    out = io.BytesIO()
    pq.write_table(
        pa.table([pa.array(c, pa.string()) for c in zip(*rows, strict=True)], header), out
    )
    return out.getvalue()


def as_json(header, rows, indent):
    return "\n".join(json.dumps(dict(zip(header, row, strict=True)), indent=indent) for row in rows)


# ending: the writer, and the rows that are no data, by their reason
FORMATS = {
    "csv": (lambda header, rows: as_csv([header, *rows]), ["blank", "remark", "header", "totals"]),
    "xlsx": (lambda header, rows: workbook(Sales=[header, *rows]), ["header", "totals"]),
    "arff": (as_arff, ["blank", "remark"]),
    "jsonl": (lambda header, rows: as_json(header, rows, None), []),
    "json": (lambda header, rows: as_json(header, rows, 2), []),
    "parquet": (as_parquet, []),
}


def other_row(kind, header):
    """With the reason that it counts for."""
    return {
        "blank": ([], "blank"),
        "remark": (["% rain"], "title"),
        "header": (header, "title"),
        "totals": (["Total", "9", *[None] * (len(header) - 2)], "totals"),
    }[kind]


def accounted(session, path, **options):
    options = ReadOptions(**options)
    tally = Tally(options)
    source = engine_of(session).find(str(path), None)
    baskets = baskets_of(for_user(baskets_in(source, options, tally)[1]))
    counts = tally.observed()
    return baskets, counts.n_rows, counts.dropped


@pytest.mark.parametrize("ending", FORMATS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_in_tables(session, file, spark_settings, layout, ending):
    spark_settings("spark.sql.files.maxPartitionBytes", "3000")
    dice = random.Random(layout + ending)
    (options, columns, cells_of, items_of), (write, others) = LAYOUTS[layout], FORMATS[ending]
    header, baskets, dropped, n_rows = ["no", "n", *columns], {}, Counter(), 0
    for name in "ab":
        rows = []
        for _ in range(dice.randint(50, 300)):
            if others and dice.random() < 0.1:
                row, reason = other_row(dice.choice(others), header)
            else:
                key, n = dice.choice([None, *"123456789"]), dice.choice("0112")
                key = key and f"{key}{dice.randrange(9)}"
                items = dice.sample(ITEMS, dice.randint(0, 3))
                row, reason = [key, n, *cells_of(items)], None
                if n == "0" or key is None:
                    reason = "where" if n == "0" else "no_key"
                else:
                    baskets.setdefault(key, set()).update(items_of(items))
                    reason = "no_item" if layout == "long" and not items else None
            rows.append(row)
            dropped.update([reason] if reason else [])
        n_rows += len(rows)
        folder = file(f"in/{name}.{ending}", write(header, rows)).parent
    expected = sorted(tuple(sorted(items)) for items in baskets.values())
    found = accounted(session, folder, basket="no", skip_totals=True, **WHERE, **options)
    assert found == (expected, n_rows, dropped)


@pytest.mark.parametrize(
    ("name", "write", "others"),
    [
        ("a.csv", ",".join, ["", "# rain"]),
        ("a.dat", " ".join, ["", "%rain"]),
        ("a.spmf", lambda items: " -1 ".join([*items, "-2"]), ["", "@rain"]),
        ("a.jsonl", json.dumps, []),
    ],
)
def test_in_lines_of_baskets(session, file, spark_settings, name, write, others):
    spark_settings("spark.sql.files.maxPartitionBytes", "9000")
    dice = random.Random(name)
    baskets = [dice.sample("123456789", dice.randint(1, 4)) for _ in range(3000)]
    lines, dropped = list(map(write, baskets)), Counter()
    for other in dice.choices(others, k=50) if others else ():
        lines.insert(dice.randrange(len(lines)), other)
        dropped["title" if other else "blank"] += 1
    expected = sorted(tuple(sorted(basket)) for basket in baskets)
    assert accounted(session, file(name, "\n".join(lines))) == (expected, len(lines), dropped)


@pytest.mark.parametrize(
    "options", [{}, {"regex": r"^(?P<user>\w*),(?P<time>[^,]*),(?P<page>\w*)$"}]
)
def test_among_events(session, file, options):
    dice = random.Random(len(options))
    kinds = {
        None: "u{n},2024-03-01 10:00,p{n}",
        "no_key": ",2024-03-01 10:00,p{n}",
        "no_time": "u{n},,p{n}",
        "no_item": "u{n},2024-03-01 10:00,",
        "unparsed": "u{n},noon,p{n}",
        "blank": "",
    }
    reasons = dice.choices(list(kinds), [20, 1, 1, 1, 1, 1], k=400)
    lines = [kinds[reason].format(n=dice.randrange(9)) for reason in reasons]
    path = file("a.csv", "\n".join(["user,time,page"] * (not options) + lines) + "\n")
    found = accounted(session, path, key="user", item="page", idle="1h", max_unparsed=1, **options)
    assert found == ([(f"p{n}",) for n in range(9)], 400, Counter(filter(None, reasons)))
