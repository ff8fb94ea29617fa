"""What Python's own writers write comes back as it was. None of this needs Spark."""

import csv
import io
import json

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkarm import InputError
from sparkarm.read.layouts.lists import items_in
from sparkarm.read.text.parts import Decoding
from sparkarm.read.text.records import split_rows
from sparkarm.read.values.strings import are_empty, is_one_of, tidy, tidy_name

CELLS = st.text("ab ,;\"'\\\n[é😀\u0a0a", max_size=5).map(tidy_name).filter(bool)
ROWS = st.lists(st.lists(CELLS, min_size=1, max_size=4), min_size=1, max_size=8)


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


@given(
    ROWS,
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "gb18030"]),
    st.integers(1, 5),
    st.sampled_from([0, 1000]),
)
def test_rows_survive_any_cut_into_batches(rows, separator, quoting, encoding, batch_size, worth):
    data = as_csv(rows, delimiter=separator, quoting=quoting).encode(encoding)
    lines = data.removesuffix(b"\n").split(b"\n")
    batches = pa.table({"line": lines, "start": [0] * len(lines)}).to_batches(batch_size)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sparkarm.read.text.parts._CHUNK_BYTES", 1)
        patch.setattr("sparkarm.read.text.records._WORTH_A_KERNEL", worth)
        parts = Decoding("a.csv", encoding).parts_of(batches)
        found = [row for part in parts for some in split_rows(part, separator) for row in some]
    assert [row.as_py() for row in found] == rows


@given(
    st.lists(st.none() | st.text("a é\t\u00a0", max_size=3), max_size=6),
    st.sampled_from([pa.string(), pa.large_string()]),
)
def test_the_quick_looks_at_bytes_agree_with_python(cells, kind):
    text = pa.array([" é", *cells], kind)[1:]
    assert tidy(text).to_pylist() == [tidy_name(cell or "") or None for cell in cells]
    assert are_empty(text).tolist() == [not cell for cell in cells]
    words = ["a", "é a"]
    assert is_one_of(text, pa.array(words, kind)).tolist() == [cell in words for cell in cells]


@given(ROWS, st.sampled_from([json.dumps, repr, ascii, lambda row: repr(tuple(row))]))
def test_lists_in_cells(rows, write):
    assert items_in([pa.array(map(write, rows))], ",").to_pylist() == rows


@given(ROWS, st.sampled_from(",;"))
def test_delimited_cells(rows, separator):
    cells = [as_csv([row], delimiter=separator, quoting=csv.QUOTE_ALL) for row in rows]
    assert items_in([pa.array(cells)], separator).to_pylist() == rows


@pytest.mark.parametrize(
    ("cell", "items"),
    [
        ("[1, 007, null, None, nan, 'None']", ["1", "007", "None"]),
        ("['a' 'b c'\n 'd']", ["a", "b c", "d"]),
        ("[1 2 3]", ["1", "2", "3"]),
        ("frozenset({'a'})", ["a"]),
        ("[u'a', u'b']", ["a", "b"]),
        ("{whole milk, ugli}", ["whole milk", "ugli"]),
        ("set()", []),
        ("[]", []),
        (" ", []),
        ('[new] tea, 7" pie, jam [1 kg]', ["[new] tea", '7" pie', "jam [1 kg]"]),
        (None, None),
    ],
)
def test_other_spellings_of_a_cell(cell, items):
    assert items_in([pa.array([cell], pa.string())], ",").to_pylist() == [items]


@pytest.mark.parametrize("cell", ["['a', 'b", "[['a'], ['b']]", '[{"sku": 1}]', "[np.str_('a')]"])
def test_a_list_that_is_cut_short_or_nested(cell):
    with pytest.raises(InputError, match="not a complete, flat list"):
        items_in([pa.array([cell])], ",")
