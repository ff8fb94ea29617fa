"""Rows that are no baskets never become baskets, and baskets that resemble them stay."""

import gzip
from urllib.parse import quote

import pandas as pd
import pytest

import sparkarm
from sparkarm.failures import explained
from tests.results import baskets_of, rows
from tests.workbooks import workbook

pytestmark = pytest.mark.classic  # parsing is the same on Spark Connect, and these are many

LINES = "tea,milk\ntea\nmilk,jam,tea\n"
MANY_LINES, MANY_NUMBERS = LINES * 800, "1 2\n3\n2 3 4\n" * 800
LONG = "order,product\n1,tea\n1,milk\n2,tea\n"
MANY_ROWS = "order,product\n" + "".join(f"{n // 2},p{n % 7}\n" for n in range(2400))
COLUMNS, CART = {"basket": "order", "item": "product"}, {"items_column": "cart"}
ATTRIBUTES, ONEHOT = {"layout": "attributes"}, {"layout": "onehot", "ignore": "id"}
CARTS = 'no,cart,paid\n1,"tea, milk",5.5\n2,tea,2\n3,jam,6.5\n'


@pytest.fixture
def read_folder(session, file):
    def baskets(*contents, ending="csv", **options):
        paths = [file(f"in/{n}.{ending}", content) for n, content in enumerate(contents)]
        with explained():
            return baskets_of(sparkarm.read_baskets(session, paths[0].parent, **options))

    return baskets


class TestWhatTheFirstLinesSuggested:
    @pytest.mark.parametrize(
        ("first", "later", "cause"),
        [
            (MANY_LINES, "jam;milk\n", "`separator`"),
            (MANY_LINES, "rice|oil\nrice|salt\nsalt|oil|egg\n", "`separator`"),
            (MANY_LINES, '"tea";"rice"\n', "`separator`"),
            (MANY_LINES, "tea milk\njam tea\n", "`separator`"),
            ("tea\nmilk\n" * 1200, "tea\tmilk\n", "`separator`"),
            (MANY_NUMBERS, "1, 2\n", "`separator`"),
            (MANY_LINES, "item 1,item 2\n", "header"),
            (MANY_LINES, '{"items": ["tea"]}\n', "JSON"),
            (MANY_NUMBERS, "1 -1 2 -1 -2\n", "SPMF"),
            (MANY_NUMBERS, "1 2 #SUP: 3\n", "`format` spmf"),
            (MANY_LINES, "2024-03-01 10:00:00 INFO worker started\n", "`regex`"),
            ("1 -1 -2\n" * 2400, "1,2\n", "SPMF"),
            ("1 -1 -2\n" * 2400, "1 -1 -2 2 -1 -2\n", "one sequence"),
        ],
        ids=lambda text: text[:20],
    )
    def test_holds_further_down(self, refusal, first, later, cause):
        assert cause in refusal(first + later, "a.txt" if first[0] == "1" else "a.csv")

    @pytest.mark.parametrize(
        ("first", "second", "cause"),
        [
            (MANY_LINES, "rice;oil\n", "`separator`"),
            (MANY_LINES, "Products\ntea,jam\n", "header"),
            (MANY_NUMBERS, "Sales in June\n1 2\n", "title"),
        ],
        ids=lambda text: text[:20],
    )
    def test_holds_in_each_file(self, read_folder, first, second, cause):
        with pytest.raises(sparkarm.InputError, match=rf"(?s)1\.csv.*{cause}"):
            read_folder(first, second)

    def test_holds_within_cells(self, refusal):
        content = "no,cart\n" + "1,tea|milk\n2,jam\n" * 1200 + "3,jam;tea\n"
        assert "`item_separator`" in refusal(content, **CART)

    @pytest.mark.parametrize("item", ["milk 1,5%", "salt, fine", "tea jam", "R&D|other"])
    def test_an_item_may_have_another_mark(self, read, item):
        assert (item,) in read(MANY_LINES.replace(",", ";") + f"{item}\n")

    def test_a_named_separator_is_not_doubted(self, read):
        assert ("jam;milk",) in read(MANY_LINES + "jam;milk\n", separator=",")

    @pytest.mark.parametrize(
        ("later", "cause"),
        [
            ("product,order\ntea,9\n", "second header"),
            ("PRODUCT, ORDER\ntea,9\n", "second header"),
            ("order,article\n9,tea\n", "second header"),
            ("9;tea\n", "Its separator is ';'"),
        ],
    )
    def test_holds_for_the_columns_of_a_table(self, refusal, later, cause):
        assert cause in refusal(MANY_ROWS + later, **COLUMNS)


class TestHeaders:
    def test_a_copy_in_another_spelling_is_passed_over(self, read):
        assert read(f"{LONG}ORDER, Product\n3,jam\n", **COLUMNS) == [
            ("jam",),
            ("milk", "tea"),
            ("tea",),
        ]

    @pytest.mark.parametrize(
        ("content", "options", "basket"),
        [
            (f"{LONG}3,product\n", COLUMNS, ("product",)),
            ('cart\n"cart, tea"\ncart\n', CART, ("cart",)),
            ("0,1\n1,1\n0,1\n1,0\n0,0\n", {"layout": "onehot", "header": True}, ("1",)),
            ("a,b\nb,a\na,b\nb,b\na,a\n", {"layout": "attributes", "header": True}, ("a=a", "b=b")),
            ("Q1,Q2\nA1,A2\nA2,A1\n", ATTRIBUTES, ("Q1=A1", "Q2=A2")),
        ],
    )
    def test_data_that_resembles_the_header_is_kept(self, read, content, options, basket):
        assert basket in read(content, **options)

    @pytest.mark.parametrize("second", ["text,kg", ",EUR", ",-", "-----,---", "d,c\n,class"])
    def test_types_or_units_below_it_must_be_settled(self, read, refusal, second):
        content = f"plan,weight\n{second}\nbasic,12\nplus,25\nbasic,25\n"
        assert "`skip_headers`" in refusal(content, **ATTRIBUTES)
        assert len(read(content * 2, **ATTRIBUTES, skip_headers=True)) == 6

    def test_longer_names_above_categories(self, refusal):
        content = "q1,q2\nYour plan,Your region\n" + "basic,north\nplus,south\n" * 6
        assert "`skip_headers`" in refusal(content, **ATTRIBUTES)

    def test_a_translation_above_codes(self, refusal):
        content = "order,product\nBestellung,Produkt\nA1,tea\nA1,jam\nB2,jam\nC3,tea\n"
        assert "`skip_headers`" in refusal(content, **COLUMNS)

    def test_data_above_it_is_no_title(self, read, refusal):
        content = f"7,jam\n{LONG}"
        assert "data above its header" in refusal(content, **COLUMNS)
        assert len(read(content, **COLUMNS, skip_rows=1)) == 2
        assert len(read(f"Shop,North\n{LONG}", **COLUMNS)) == 2

    @pytest.mark.parametrize(
        ("content", "options"),
        [
            ("A1,tea\nB2,milk\nC3,jam\n", ATTRIBUTES),
            ("2024-03-01,tea\n2024-03-02,milk\n", ATTRIBUTES),
            ("ann,tea\nbob,milk\n", {"basket": "_c0", "item": "_c1"}),
        ],
    )
    def test_a_first_row_of_data_is_none(self, refusal, content, options):
        assert "`header` false" in refusal(content, **options)

    @pytest.mark.parametrize("header", ["", "code,name\n"])
    @pytest.mark.parametrize("codes", [("tea", "milk"), ("101", "102")])
    def test_a_lookup_table_needs_none(self, session, file, header, codes):
        names = file("names.csv", f"{header}{codes[0]},Green\n{codes[1]},White\n")
        sales = file("a.csv", f"order,product\n1,{codes[0]}\n2,{codes[1]}\n")
        model = sparkarm.mine(
            sparkarm.read_baskets(session, sales, **COLUMNS, labels=names), min_count=1
        )
        assert rows(model.itemsets, "items_labels") == [(("Green",),), (("White",),)]


class TestTotals:
    @pytest.mark.parametrize(
        ("content", "options", "n_baskets"),
        [
            (f"{CARTS}Summe,,14\n", CART, 3),
            (f"{CARTS},Total,14.00\n", CART, 3),
            (f"{CARTS},,14\n4,tea,1\n5,jam,2\n,,3\n,,17\n", CART, 5),
            ("no;cart;paid\n1;tea;1.000,50\n2;jam;2,25\n;;1.002,75\n", CART, 2),
            ("id,tea,jam\na,1,0\nb,1,1\nc,0,1\n,2,2\n", ONEHOT, 3),
            ("tea,jam\n1,0\n1,1\n0,1\n2,2\n", {"layout": "onehot"}, 3),
            (f"{LINES}Total,3\n", {}, 3),
            (f"{CARTS}Total (3 carts),all,14\n", CART, 3),
            ("no,cart,kg\n1,tea,2.125\n2,jam,1.5\n,,3.625\n", CART, 2),
        ],
    )
    def test_must_be_settled(self, read, refusal, content, options, n_baskets):
        assert "`skip_totals`" in refusal(content, **options)
        assert len(read(content, **options, skip_totals=True)) == n_baskets

    def test_at_the_end_of_a_file_that_is_split(self, refusal, spark_settings):
        spark_settings("spark.sql.files.maxPartitionBytes", "12000")
        content = "no,cart,paid\n" + "1,tea,2\n" * 2500 + ",,5000\n"
        assert "`skip_totals`" in refusal(content, **CART)

    @pytest.mark.parametrize(
        ("content", "options", "n_baskets"),
        [
            (f"{CARTS},,3\n", CART, 4),
            (f"{CARTS}4,rice,14\n", CART, 4),
            (f"{CARTS},,14\n", {"basket": "no", "item": "cart"}, 3),
            ("order,product\n1,1\n2,2\n3,3\n", COLUMNS, 3),
        ],
    )
    def test_need_no_option_where_nothing_is_in_doubt(self, read, content, options, n_baskets):
        assert len(read(content, **options)) == n_baskets


class TestRemarks:
    @pytest.mark.parametrize("remark", ["# May, June", "%afternoon", "// rain", "#from the till"])
    def test_among_words_must_be_settled(self, read, refusal, remark):
        assert "`skip_remarks`" in refusal(f"{LINES}{remark}\n{LINES}")
        assert read(f"{LINES}{remark}\n{LINES}", skip_remarks=True) == read(LINES * 2)

    def test_among_numbers_or_narrower_than_a_table_are_passed_over(self, read):
        assert len(read(f"#shop\n{MANY_NUMBERS}% afternoon, rain\n1\n", "a.txt")) == 2401
        assert len(read(f"# shop\n{LONG}# afternoon\n3,jam\n", **COLUMNS)) == 3

    def test_without_a_space_among_words(self, read, refusal):
        content = "tea milk\n{}\ntea\n"
        assert "`skip_remarks`" in refusal(content.format("#from the till"), "a.txt")
        assert len(read(content.format("#sale tea jam"), "a.txt")) == 3

    def test_a_footer_is_no_basket(self, read, refusal):
        content = f"{LONG}Exported by the till,\n"
        assert "`skip_remarks`" in refusal(content, **COLUMNS)
        assert len(read(content, **COLUMNS, skip_remarks=True)) == 2

    @pytest.mark.parametrize(
        ("content", "name", "options", "basket"),
        [
            ("#tea #jam\n#tea\nmilk #jam\n", "a.txt", {}, ("#jam", "#tea")),
            ("#tea,#jam\n#tea\nmilk\n", "a.csv", {}, ("#jam", "#tea")),
            (f"{LINES}#2 pencil,tea\n", "a.csv", {}, ("#2 pencil", "tea")),
            ("product,order\n# of bags,1\ntea,2\njam,3\n", "a.csv", COLUMNS, ("# of bags",)),
            ("order,product\n# 1,tea\n# 2,jam\n", "a.csv", COLUMNS, ("jam",)),
        ],
    )
    def test_hashtags_and_numbered_things_are_none(self, read, content, name, options, basket):
        assert basket in read(content, name, **options)


class TestOtherContents:
    @pytest.mark.parametrize(
        "line",
        [
            "2024-03-01 10:00:0{n},123 INFO [main] worker - started",
            "2024-03-01T10:00:0{n}Z\tINFO\tworker has started",
            "Jun 14 15:16:0{n} combo sshd[19939]: check pass; user unknown",
            "[Sun Dec 04 04:47:4{n} 2005] [notice] child started",
            "081109 20361{n} 148 INFO dfs.DataNode: block {n} terminating",
            "INFO:root:worker {n} started",
            "[main] INFO worker {n} started",
            "2024-03-01 10:0{n} started",
            'ts=1709287200 level=info msg="job {n} started"',
        ],
    )
    def test_a_log_is_no_baskets_of_words(self, read, refusal, line):
        content = "".join(line.format(n=n) + "\n" for n in range(4))
        assert "`regex`" in refusal(content, "a.log")

    def test_words_that_logs_have_too(self, read):
        assert len(read("INFO WARN ERROR\nINFO ERROR\n10:30:00 INFO\n", "a.log")) == 3

    @pytest.mark.parametrize(
        ("content", "ignore"),
        [("2 a b\n1 a\n3 a b c\n", "_c0"), ("7 7 2 a b\n8 8 1 a\n8 9 3 a b c\n", "_c0,_c1,_c2")],
    )
    def test_a_column_that_counts_the_items(self, read, refusal, content, ignore):
        assert f"`ignore` {ignore}." in refusal(content, "a.txt")
        assert read(content, "a.txt", ignore=ignore) == [("a",), ("a", "b"), ("a", "b", "c")]

    def test_quantities_after_items(self, read, refusal):
        content = "tea=2, milk\ntea, jam=0.5, milk=0\njam\n"
        assert "`quantities`" in refusal(content)
        assert read(content, quantities=True) == [("jam",), ("jam", "tea"), ("milk", "tea")]
        assert ("milk", "tea=2") in read(content, quantities=False)
        assert ("plan=basic", "rooms=2") in read("plan=basic,rooms=2\nrooms=2\n")


class TestFiles:
    @pytest.mark.parametrize("path", ["in", "in/*.csv"])
    def test_a_name_that_begins_with_an_underscore(self, session, file, tmp_path, path):
        for name in ("_SUCCESS", "_notes.txt", "_old/c.csv"):
            file(f"in/{name}", "rice\n")
        file("in/a.csv", LINES)
        assert len(baskets_of(sparkarm.read_baskets(session, tmp_path / "in"))) == 3
        hidden = file("in/_b.csv", "oil\n")
        for each, n_baskets in ((tmp_path / path, 4), (hidden, 1)):
            if session and session.version < "4.3":
                with pytest.raises(sparkarm.InputError, match=r"_b\.csv.*Rename"):
                    sparkarm.read_baskets(session, each)
            else:
                assert len(baskets_of(sparkarm.read_baskets(session, each))) == n_baskets
        assert len(baskets_of(sparkarm.read_baskets(session, tmp_path / "in/a*.csv"))) == 3

    @pytest.mark.parametrize("format", ["csv", "json", "parquet"])
    def test_partitions_keep_their_spelling(self, session, file, tmp_path, format):
        stores = ["007", "7", "7.0", "1E1", "10"] + ["a/b: 5%"] * (format == "csv")
        content = {
            "csv": "no,item\n1,tea\n",
            "json": '{"no":1,"item":"tea"}\n',
            "parquet": pd.DataFrame({"no": [1], "item": ["tea"]}).to_parquet(),
        }
        for store in stores:  # escaped as Spark does it
            file(f"in/store={quote(store, safe=' ')}/part-0.{format}", content[format])
        baskets = sparkarm.read_baskets(
            session, tmp_path / "in", basket=["store", "no"], item="item"
        )
        assert rows(baskets, "store") == sorted((store,) for store in stores)

    @pytest.mark.parametrize("options", [{"separator": "::"}, {}])
    def test_a_separator_of_several_characters(self, read, options):
        content = 'order::product\n1::"a::b"\n1::c:d\n'
        assert read(content, "a.dat", **COLUMNS, **options) == [("a::b", "c:d")]

    @pytest.mark.parametrize("options", [CART, {"layout": "list", "header": True}])
    @pytest.mark.parametrize("gap", [", ", ",\n"])
    def test_a_long_quoted_cell(self, read, gap, options):
        items = [f"product {n} {120 * 'x'}" for n in range(45_000)]
        [short, long] = read(f'cart\n"{gap.join(items)}"\n"jam, tea"\n', **options)
        assert (short, long) == (("jam", "tea"), tuple(sorted(items)))

    def test_the_only_sheet_with_the_named_columns(self, read, refusal):
        sales = [["order", "product"], [1, "tea"]]
        content = workbook(Notes=[["order", "The till's number"], ["product"]], May=sales)
        assert read(content, "a.xlsx", **COLUMNS) == [("tea",)]
        assert "`sheet`" in refusal(workbook(May=sales, June=sales), "a.xlsx", **COLUMNS)

    def test_a_nul_is_no_wrong_encoding(self, refusal):
        assert "NUL" in refusal(gzip.compress(f"{LINES}te\0a\n".encode()), "a.csv.gz")
        assert "NUL" in refusal(LINES + "\0" * 100)

    def test_rows_of_one_width_below_a_shorter_one(self, refusal):
        assert '2 cells in each row from "b,c" on' in refusal("a\nb,c\nd,e\nf,g\n")
