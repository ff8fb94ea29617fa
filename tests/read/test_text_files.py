"""Delimited text gives the baskets that it means, or an error that says why it cannot."""

import gzip

import pytest

import sparkarm
from sparkarm.failures import explained
from tests.frames import columns, select
from tests.results import baskets_of, rows

RAGGED = "a,b,c\na,d\nb\nd,b\na\n"
BASKETS = [("a",), ("a", "b", "c"), ("a", "d"), ("b",), ("b", "d")]
NUMBERED = "".join(f"T{n},{line}\n" for n, line in enumerate(RAGGED.split()))
LONG = "Order No,Price,Product\n1,2,a\n1,2,b\n2,2,a\n3,2,c\n"
COLUMNS = {"basket": "Order No", "item": "Product"}


class TestBasketPerLine:
    def test_quotes_hold_separators_quotes_and_line_breaks(self, read):
        found = read('"salt, fine", "12"" pizza",7" pie\nx\n"two\r\nlines",x\n')
        assert found == [('12" pizza', '7" pie', "salt, fine"), ("two\nlines", "x"), ("x",)]

    @pytest.mark.parametrize("name", ["a.dat", "a.csv"])
    def test_numbers_between_any_white_space(self, read, name):
        assert read("1 2  3 \r\n\n 2\t3 4\n", name) == [("1", "2", "3"), ("2", "3", "4")]

    def test_words_between_spaces(self, read):
        assert read('tea "whole milk"\ntea\n', "a.txt") == [("tea",), ("tea", "whole milk")]

    @pytest.mark.parametrize(
        ("content", "causes", "remedy"),
        [
            ("item 1,item 2,item 3\n" + RAGGED, "`header`", {"header": True}),
            ("0,1,2\n" + RAGGED, "`header`", {"header": True}),
            ("Sales in May\n\n" + RAGGED, "`skip_rows`", {"skip_rows": 2}),
            (NUMBERED, '"_c0"', {"basket": "_c0"}),
            (",,,\n" + NUMBERED, '"_c0"', {"ignore": "_c0", "header": True}),
            ("id,x,y,z\n" + NUMBERED, "`header`", {"ignore": "id"}),
        ],
    )
    def test_what_may_not_be_items_must_be_settled(self, refusal, read, content, causes, remedy):
        message = refusal(content, layout="list")
        assert causes in message
        assert f"It begins:\n  {content.split(chr(10))[0]}" in message
        assert read(content, **remedy) == BASKETS

    def test_a_first_basket_or_a_first_column_can_be_items_after_all(self, read):
        assert read("x,y\n" + RAGGED, header=False) == [*BASKETS, ("x", "y")]
        assert ("T2", "b") in read(NUMBERED, columns="*")

    @pytest.mark.parametrize("content", [LONG, "Sales in May\n" + LONG, "a,b\n1,0\n0,1\n"])
    def test_a_rectangle_needs_its_layout(self, refusal, content):
        message = refusal(content)
        assert all(part in message for part in ("`basket`", "`layout`", "onehot", content[:3]))

    def test_a_rectangle_of_items(self, read):
        assert read("a,b\nb,c\n", layout="list") == [("a", "b"), ("b", "c")]

    @pytest.mark.parametrize(
        ("content", "options"),
        [
            ('"a,b"\n"b"\n', {}),
            ("['a', 'b']\n[\"b\"]\n", {}),
            ("items\n{a,b}\n{b}\n", {"header": True}),
            ("items\na,b\nb\n", {"items_column": "items"}),
            ("1,a|b\n2,b\n", {"basket": "_c0", "item_separator": "|"}),
            ("1\ta b\n2\tb\n", {"items_column": "_c1", "item_separator": " ", "header": False}),
            ("sep=;\na;b\nb\n", {}),
        ],
    )
    def test_a_whole_basket_in_one_cell_is_never_one_item(self, read, content, options):
        assert read(content, **options) == [("a", "b"), ("b",)]

    @pytest.mark.parametrize("content", ["a,b;c\nd;e,f\n", "whole milk\nrye bread\n"])
    def test_an_unclear_separator_must_be_named(self, refusal, read, content):
        assert "`separator`" in refusal(content)
        expected = [tuple(line.split(";")) for line in content.splitlines()]
        assert read(content, separator=";", layout="list") == sorted(expected)


class TestTable:
    def test_the_key_is_kept_and_may_have_several_columns(self, session, file):
        path = file("a.csv", "shop,no.,item\nx,1,a\ny,1,a\ny,1,a\ny,2,\n,3,a\n")
        baskets = sparkarm.read_baskets(session, path, basket=["shop", "no."], item="item")
        assert columns(baskets) == ["shop", "no.", "items"]
        assert rows(baskets) == [("x", "1", ("a",)), ("y", "1", ("a",)), ("y", "2", ())]

    def test_a_missing_column(self, refusal):
        assert refusal(LONG, basket="order", item="Product").endswith(
            'has no column "order". It has: Order No, Price, Product. '
            "Did you mean `basket` Order No?"
        )

    @pytest.mark.parametrize(
        ("content", "options", "baskets"),
        [
            ("1 a\n1 b\n", {"basket": "_c0", "item": "_c1"}, [("a", "b")]),
            ("1,0\n1,1\n", {"layout": "onehot"}, [("_c0",), ("_c0", "_c1")]),
            ("x,y\nx,z\n", {"layout": "attributes"}, [("_c0=x", "_c1=y"), ("_c0=x", "_c1=z")]),
        ],
    )
    def test_a_first_row_of_data_never_becomes_a_header(
        self, read, refusal, content, options, baskets
    ):
        assert "`header` false" in refusal(content, **options)
        assert read(content, **options, header=False) == baskets

    def test_a_row_of_totals_must_be_settled(self, read, refusal):
        content, options = "id,tea\na,1\nTotal,1\n", {"layout": "onehot", "ignore": "id"}
        assert 'The row "Total,1"' in refusal(content, **options)
        assert len(read(content, **options, skip_totals=True)) == 1
        assert len(read(content, **options, skip_totals=False)) == 2

    @pytest.mark.parametrize(
        ("content", "layout"), [(RAGGED, "list"), ("x,y\nb,c\nd,c\nb,e\n", "attributes")]
    )
    def test_a_value_that_is_named_as_a_column_makes_no_header(self, refusal, content, layout):
        assert 'no column "d"' in refusal(content, layout=layout, ignore="d")

    @pytest.mark.parametrize("row", ["6,2,salt, fine", "6,2"])
    def test_a_row_of_another_width(self, refusal, row):
        assert f'has 3 columns, but not in the row "{row}' in refusal(f"{LONG}{row}\n", **COLUMNS)

    @pytest.mark.parametrize("end", ["", '4,2,"d\n'])
    def test_a_quote_that_swallows_the_rows_below(self, refusal, end):
        assert "quote that is not closed" in refusal(LONG.replace("2,b", '2,"b') + end, **COLUMNS)

    def test_files_of_a_folder_share_their_header_but_not_their_titles(self, session, file):
        file("in/the.day=1/a.csv", "id,x,item\n1,x,a\n1,x,c\n")
        second = file("in/the.day=2/b.csv", "Tuesday\n\ufeffID,x,Item\n1,x,b\n")

        def read():
            options = {"basket": ["the.day", "id"], "item": "item"}
            with explained():
                return baskets_of(sparkarm.read_baskets(session, second.parents[1], **options))

        assert read() == [("a", "c"), ("b",)]
        second.write_text("item,x,id\nb,x,1\n")
        with pytest.raises(sparkarm.InputError, match=r"header of .*\.csv differs"):
            read()

    @pytest.mark.parametrize(
        ("encoding", "note", "is_split"),
        [
            ("utf-8", '"a, b"', True),
            ("shift_jis", "ソ", True),
            ("utf-8", '"1,2\n3,4,5\n"', False),
            ("utf-16", "é", False),
            ("utf-16-be", "é", False),
        ],
    )
    def test_a_large_file_is_split_only_between_rows(
        self, session, file, spark_settings, encoding, note, is_split
    ):
        spark_settings("spark.sql.files.maxPartitionBytes", "2000")
        content = "Title\nnote,cart\n" + "".join(f"{note},{n}|表\n" for n in range(400))
        path = file("a.csv", content.encode(encoding))
        baskets = sparkarm.read_baskets(session, path, items_column="cart", encoding=encoding)
        assert baskets_of(baskets) == sorted((str(n), "表") for n in range(400))
        if session:
            assert (len(set(rows(select(baskets, "spark_partition_id()")))) > 1) == is_split


class TestUnreadable:
    @pytest.mark.parametrize(
        ("start", "options"),
        [("1\n", {"layout": "list"}), ("id,item\n", {"basket": "id", "item": "item"})],
    )
    def test_a_bad_byte_far_down_the_file(self, refusal, start, options):
        content = start + "1,a\n" * 5000 + "1,café\n"
        assert "not UTF-8" in refusal(content.encode("latin-1"), **options)

    def test_a_byte_that_the_named_encoding_lacks(self, refusal):
        assert "not CP1252" in refusal(b"a,\x81\n", encoding="windows-1252")

    def test_a_gzip_file_that_is_cut_short(self, refusal):
        whole = gzip.compress("".join(f"1 2 {n}\n" for n in range(7, 90_000)).encode())
        assert "Cannot read" in refusal(whole[:-50], "a.dat.gz")

    @pytest.mark.parametrize(
        ("name", "content", "cause"),
        [
            ("a.csv", "", "empty"),
            ("a.csv", "\n \n", "empty"),
            ("a.csv", ",,\n", "empty"),
            ("a.zip", "PK", ".zip files cannot be read"),
            ("a.parquet", "a,b\n", "Cannot read"),
            ("a.xlsx", "a,b\n", "Cannot read"),
            ("a.arff", "a,b\n", "not ARFF"),
        ],
    )
    def test_a_file_without_baskets(self, refusal, name, content, cause):
        assert cause in refusal(content, name)

    def test_a_missing_file(self, session, tmp_path):
        with pytest.raises(sparkarm.InputError, match=r"no file at .*nothing\.csv"):
            sparkarm.read_baskets(session, tmp_path / "nothing.csv")

    def test_subfolders_are_not_passed_over_in_silence(self, session, file):
        file("in/older/b.csv", "b\n")
        folder = file("in/a.csv", "a\n").parent
        with pytest.raises(sparkarm.InputError, match=r"subfolders .*older/b\.csv"):
            sparkarm.read_baskets(session, folder)
        assert rows(sparkarm.read_baskets(session, folder / "*")) == [(("a",),), (("b",),)]

    def test_a_folder_of_mixed_files(self, session, file):
        file("in/a.csv", RAGGED)
        with pytest.raises(sparkarm.InputError, match="mixes csv and text"):
            sparkarm.read_baskets(session, file("in/README", "Notes").parent)
