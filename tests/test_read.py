"""A file as people really save it gives the clean file's baskets, or an error that says why not."""

import gzip

import pytest

import sparkarm
from tests.results import rows

BASKETS = [("007", "NA", "crème fraîche"), ("007", "7"), ("NA",), ("7", "NA"), ("007",)]
RAGGED = "007,NA,crème fraîche\n007,7\nNA\n7,NA\n007\n"
LONG = (
    "Order No,Price,Product\n"
    "1,2,007\n1,2,NA\n1,2,crème fraîche\n2,2,007\n2,2,7\n3,2,NA\n4,2,7\n4,2,NA\n5,2,007\n"
)
COLUMNS = {"basket": "Order No", "item": "Product"}


def quote_all(text):
    return "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines())


SAVED_AS = {
    "clean": str,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "pipes": lambda text: text.replace(",", "|"),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 3),
    "spaces": lambda text: text.replace(",", " ,\u00a0 ").replace("\n", " \n"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n  \n,,\n"),
    "quotes": quote_all,
    "quotes and tabs": lambda text: "\ufeff" + quote_all(text).replace(",", "\t"),
    "no last line end": str.strip,
}


@pytest.fixture
def read(spark, file):
    def baskets(content, name="sales.csv", **options):
        frame = sparkarm.read_baskets(spark, file(name, content), **options)
        return sorted(tuple(sorted(row.items)) for row in frame.collect())

    return baskets


@pytest.fixture
def refusal(spark, file):
    def message(content, name="sales.csv", **options):
        with pytest.raises(sparkarm.InputError) as raised:
            sparkarm.mine(sparkarm.read_baskets(spark, file(name, content), **options), min_count=1)
        return str(raised.value)

    return message


class TestBasketPerLine:
    @pytest.mark.parametrize("form", SAVED_AS)
    def test_ordinary_differences_change_nothing(self, read, form):
        assert read(SAVED_AS[form](RAGGED)) == sorted(BASKETS)

    def test_a_spreadsheets_padding_is_no_item(self, read):
        assert read("a,b,c\na,,\nb,c,\n") == [("a",), ("a", "b", "c"), ("b", "c")]

    def test_quotes_hold_separators_and_quotes(self, read):
        found = read('"salt, fine", "12"" pizza",7" pie\nx\n')
        assert found == [('12" pizza', '7" pie', "salt, fine"), ("x",)]

    @pytest.mark.parametrize("name", ["a.dat", "a.txt", "a", "a.csv"])
    def test_numbers_between_any_white_space(self, read, name):
        assert read("1 2  3 \r\n\n 2\t3 4\n", name) == [("1", "2", "3"), ("2", "3", "4")]

    def test_words_between_spaces(self, read):
        assert read('tea "whole milk"\ntea\n', "a.txt") == [("tea",), ("tea", "whole milk")]

    def test_gzip_in_an_oddly_named_folder(self, read):
        assert read(gzip.compress(RAGGED.encode()), "é [1], 50%/A.CSV.gz") == sorted(BASKETS)

    @pytest.mark.parametrize(
        ("content", "cause"),
        [
            (LONG, "as a table does"),
            ("Sales in May\n" + LONG, "as a table does"),
            ("item 1,item 2,item 3\n" + RAGGED, "a header or a title"),
            ("Sales in May\n\n" + RAGGED, "a header or a title"),
            ("1,a\n2,a,b\n3,b\n4,a\n5,b,a\n", "row numbers"),
        ],
    )
    def test_what_may_not_be_baskets_needs_the_layout_named(self, refusal, read, content, cause):
        message = refusal(content)
        assert all(part in message for part in (cause, "`basket`", "`layout`", content[:3]))
        assert len(read(content, layout="list")) == len(list(filter(None, content.splitlines())))

    @pytest.mark.parametrize("content", ["a,b;c\nd;e,f\n", "whole milk\nrye bread\n"])
    def test_an_unclear_separator_must_be_named(self, refusal, read, content):
        assert "`separator`" in refusal(content)
        expected = [tuple(line.split(";")) for line in content.splitlines()]
        assert read(content, separator=";", layout="list") == sorted(expected)

    def test_a_quote_that_is_not_closed(self, refusal):
        assert 'not closed in the line "a,"b"' in refusal('a,"b\nc",d,e\na\n')


class TestRowPerItem:
    @pytest.mark.parametrize("form", SAVED_AS)
    def test_ordinary_differences_change_nothing(self, read, form):
        assert read(SAVED_AS[form](LONG), **COLUMNS) == sorted(BASKETS)

    @pytest.mark.parametrize(
        "content",
        [
            "Sales in May\n\nExported: today, by order no\n" + LONG,
            "Sales in May,,\n,,\n" + LONG,
            LONG.replace("Order No", "ORDER_NO").replace("Product", " product"),
            LONG.replace("Price", ""),
            LONG.replace(",2,", ',"two\nlines, \\",'),
            LONG + LONG,
            LONG.replace("\n", ",\n"),
        ],
    )
    def test_titles_headers_and_other_columns_change_nothing(self, read, content):
        assert read(content, **COLUMNS) == sorted(BASKETS)

    def test_the_key_is_kept_and_may_have_several_columns(self, spark, file):
        path = file("a.csv", "shop,no.,item\nx,1,a\ny,1,a\ny,1,a\ny,2,\n,3,a\n")
        baskets = sparkarm.read_baskets(spark, path, basket=["shop", "no."], item="item")
        assert baskets.columns == ["shop", "no.", "items"]
        assert rows(baskets) == [("x", "1", ("a",)), ("y", "1", ("a",)), ("y", "2", ())]

    def test_a_missing_column(self, refusal):
        assert refusal(LONG, basket="order", item="Product").endswith(
            'has no column "order". It has: Order No, Price, Product. '
            "Did you mean `basket` Order No?"
        )

    @pytest.mark.parametrize("row", ["6,2,salt, fine", "6,2"])
    def test_a_row_of_another_width(self, refusal, row):
        assert f'has 3 columns, but not in the row "{row}' in refusal(f"{LONG}{row}\n", **COLUMNS)

    def test_a_quote_that_swallows_the_rows_below(self, refusal):
        assert "quote that is not closed" in refusal(LONG.replace("3,2,NA", '3,2,"NA'), **COLUMNS)

    @pytest.mark.parametrize("header", ["id,x,item", "\ufeffid,,item"])
    def test_files_of_a_folder_must_share_their_header(self, spark, file, header):
        file("in/day=1/a.csv", f"{header}\n1,x,a\n")
        second = file("in/day=2/b.csv", f"{header}\n1,x,b\n")

        def mine():
            baskets = sparkarm.read_baskets(spark, second.parents[1], basket="id", item="item")
            return sparkarm.mine(baskets, min_count=1)

        assert mine().n_itemsets == 3
        second.write_text("item,x,id\nb,x,1\n")
        with pytest.raises(sparkarm.InputError, match="header"):
            mine()


class TestParquet:
    @pytest.fixture
    def parquet(self, spark, tmp_path):
        def write(records, schema):
            spark.createDataFrame(records, schema).write.parquet(str(tmp_path / "table"))
            return tmp_path / "table"

        return write

    def test_the_only_array_column_is_the_basket(self, spark, parquet):
        path = parquet([(1, [" a", "b", " "])], "id int, cart array<string>")
        assert rows(sparkarm.read_baskets(spark, path)) == [(("a", "b"),)]

    def test_one_of_several_must_be_named(self, spark, parquet):
        path = parquet([([1], [2])], "seen array<int>, bought array<int>")
        assert rows(sparkarm.read_baskets(spark, path, items_column="bought")) == [((2,),)]
        with pytest.raises(sparkarm.InputError, match="`items_column`"):
            sparkarm.read_baskets(spark, path)

    def test_a_row_per_item_keeps_its_types(self, spark, parquet):
        path = parquet([(1.0, 7), (2.0, None), (None, 8), (float("nan"), 9)], "id double, sku int")
        baskets = sparkarm.read_baskets(spark, path / "*.parquet", basket="id", item="sku")
        assert rows(baskets) == [(1.0, (7,)), (2.0, ())]
        with pytest.raises(sparkarm.InputError, match="give `basket` and `item`"):
            sparkarm.read_baskets(spark, path)

    def test_a_delta_table_is_not_read_as_its_files(self, spark, parquet, file):
        path = parquet([([1],)], "items array<int>")
        file("table/_delta_log/00000000000000000000.json", "{}")
        with pytest.raises(sparkarm.InputError, match="Delta table"):
            sparkarm.read_baskets(spark, path)


class TestUnreadable:
    @pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
    @pytest.mark.parametrize(("content", "options"), [(RAGGED, {}), (LONG, COLUMNS)])
    def test_another_encoding(self, refusal, content, options, encoding):
        assert "not UTF-8" in refusal(content.encode(encoding), **options)

    @pytest.mark.parametrize(
        ("start", "options"),
        [("a\n", {"layout": "list"}), ("id,item\n", {"basket": "id", "item": "item"})],
    )
    def test_a_bad_byte_far_down_the_file(self, refusal, start, options):
        content = start + "1,a\n" * 5000 + "1,café\n"
        assert "not UTF-8" in refusal(content.encode("latin-1"), **options)

    def test_a_gzip_file_that_is_cut_short(self, refusal):
        whole = gzip.compress("".join(f"{n} 1 2\n" for n in range(7, 90_000)).encode())
        assert "Cannot read" in refusal(whole[:-50], "a.dat.gz")

    @pytest.mark.parametrize(
        ("name", "content", "cause"),
        [
            ("a.csv", "", "empty"),
            ("a.csv", "\n \n", "empty"),
            ("a.json", "[]", ".json files cannot be read"),
            ("a.parquet", "a,b\n", "Cannot read"),
        ],
    )
    def test_a_file_without_baskets(self, refusal, name, content, cause):
        assert cause in refusal(content, name)

    def test_a_missing_file(self, spark, tmp_path):
        with pytest.raises(sparkarm.InputError, match=r"no file at .*nothing\.csv"):
            sparkarm.read_baskets(spark, tmp_path / "nothing.csv")

    def test_subfolders_are_not_passed_over_in_silence(self, spark, file):
        file("in/older/b.csv", "b\n")
        folder = file("in/a.csv", "a\n").parent
        with pytest.raises(sparkarm.InputError, match=r"subfolders .*older/b\.csv"):
            sparkarm.read_baskets(spark, folder)
        assert rows(sparkarm.read_baskets(spark, folder / "*")) == [(("a",),), (("b",),)]

    def test_a_folder_of_mixed_files(self, spark, file):
        file("in/a.csv", RAGGED)
        with pytest.raises(sparkarm.InputError, match="mixes csv and text"):
            sparkarm.read_baskets(spark, file("in/README", "Notes").parent)
