"""Each format other than delimited text."""

import datetime
import json
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

import sparkarm
from tests.frames import columns
from tests.results import baskets_of, rows
from tests.workbooks import workbook

pytestmark = pytest.mark.platforms


class TestStored:
    @pytest.fixture
    def stored(self, file):
        """Adds a file with these columns to a folder such as Spark writes."""
        folder, numbers = file("table/_SUCCESS", "").parent, count()

        def write(format="parquet", **cells):
            table, path = pa.table(cells), folder / f"part-{next(numbers)}.{format}"
            if format == "json":
                path.write_text("".join(json.dumps(row) + "\n" for row in table.to_pylist()))
            else:
                {"parquet": pq, "orc": orc}[format].write_table(table, path)
            return folder

        return write

    @pytest.mark.parametrize("format", ["parquet", "orc", "json"])
    def test_the_only_array_column_is_the_basket(self, session, stored, format):
        path = stored(format, id=pa.array([1], pa.int32()), cart=[[" a", "b", " "]])
        assert rows(sparkarm.read_baskets(session, path)) == [(("a", "b"),)]

    def test_a_row_per_item_keeps_its_types(self, session, stored):
        path = stored(id=[1.0, 2.0, None, float("nan")], sku=pa.array([7, None, 8, 9], pa.int32()))
        baskets = sparkarm.read_baskets(session, path / "*.parquet", basket="id", item="sku")
        assert rows(baskets) == [(1.0, (7,)), (2.0, ())]
        with pytest.raises(sparkarm.InputError, match="give `basket` and `item`"):
            sparkarm.read_baskets(session, path)

    def test_columns_that_only_some_files_have(self, session, stored):
        stored(tea=[True])
        path = stored(jam=[True])
        assert baskets_of(sparkarm.read_baskets(session, path)) == [("jam",), ("tea",)]

    def test_a_delta_table_is_not_read_as_its_files(self, spark, stored, file):
        path = stored(items=[[1]])
        file("table/_delta_log/00000000000000000000.json", "{}")
        with pytest.raises(sparkarm.InputError, match=r"Delta table.* no Delta Lake"):
            sparkarm.read_baskets(spark, path)

    def test_a_catalog_table_is_read_only_where_needed(self, spark):
        sales = spark.createDataFrame(
            [(1, "a", "UK"), (2, "b", "FR")], "id int, sku string, land string"
        )
        sales.write.saveAsTable("sold", mode="overwrite", partitionBy="land")
        [unwanted] = (name for name in spark.table("sold").inputFiles() if "FR" in name)
        Path(unwanted.removeprefix("file:")).write_text("damaged")
        options = {"basket": "id", "item": "sku", "where": "land = 'UK'"}
        assert rows(sparkarm.read_baskets(spark, "default.sold", **options)) == [(1, ("a",))]
        with pytest.raises(sparkarm.InputError, match=r"no file or table at default\.nothing"):
            sparkarm.read_baskets(spark, "default.nothing")


class TestJson:
    @pytest.mark.parametrize(
        ("content", "options"),
        [
            ('{"Cart": ["007", "e\\u0301"]}\r\n\r\n{"Cart": ["7"], "x": 1}', {}),
            ('\ufeff[\n {"cart": ["007", "é"]},\n {"cart": [7]}\n]', {}),
            ('["007", "é"]\n[7]\n', {}),
            ('\ufeff[\n["007", "é"],\n[7]\n]', {}),
            (
                '{"lines": [{"sku": "007"}, {"sku": "é"}]}\n{"lines": [{"sku": 7}]}',
                {"items_column": "lines.sku AS skus"},
            ),
        ],
    )
    def test_objects_or_lists_by_line_or_in_one_list(self, read, content, options):
        assert read(content, "a.json", **options) == [("007", "é"), ("7",)]

    @pytest.mark.parametrize("bad", [b'{"items": ["b"', b'{"items": ["caf\xe9"]}'])
    def test_a_broken_line_is_not_passed_over(self, refusal, bad):
        assert "a.jsonl" in refusal(b'{"items": ["a"]}\n' * 3000 + bad, "a.jsonl")

    @pytest.mark.parametrize("indent", [None, 0, 2])
    def test_a_large_file_is_split_only_between_documents(self, read, spark_settings, indent):
        spark_settings("spark.sql.files.maxPartitionBytes", "9000")
        documents = (json.dumps({"items": [n], "of": [{}, {}]}, indent=indent) for n in range(900))
        found = read("\n".join(documents), "a.json", items_column="items")
        assert found == [(n,) for n in range(900)]

    def test_nested_keys_are_columns(self, session, file):
        lines = [
            {"order": {"No": 1}, "line": {"sku": {"a.b": 0, "name": n}}} for n in ("é", "e\u0301")
        ]
        path = file("a.txt", "\n".join(map(json.dumps, lines)).encode("utf-16"))
        options = {"item": "line.sku.name", "encoding": "utf-16"}
        baskets = sparkarm.read_baskets(session, path, basket="order.no", **options)
        assert (columns(baskets), baskets_of(baskets)) == (["order.No", "items"], [("é",)])
        with pytest.raises(sparkarm.InputError, match=r'"order" in .* has no column "id"'):
            sparkarm.read_baskets(session, path, basket="order.id", **options)

    @pytest.mark.parametrize(
        ("content", "cause"),
        [
            ('[["a"], ["b"]]\n[["b"]]\n', "read_sequences()"),
            ('[["a"], "b"]\n[["b"]]\n', "must all hold items"),
            ('{"orders": [{"items": ["a"]}]}', "cannot be a struct"),
        ],
    )
    def test_nested_values_are_no_items(self, refusal, content, cause):
        assert cause in refusal(content, "a.txt")


class TestWorkbook:
    SALES = (
        ["Sales, May"],
        [None, "no", "sku", "day"],
        [None, 1, 7, datetime.date(2024, 5, 1)],
        [None, 1, "007", datetime.datetime(2024, 5, 2, 9)],
        [None, 1, 8, datetime.date(2024, 4, 30)],
    )

    def test_numbers_and_dates_are_read_as_they_show(self, read):
        options = {"basket": "no", "item": "sku", "where": "day >= '2024-05-01'"}
        assert read(workbook(Only=self.SALES), "a.xlsx", **options) == [("007", "7")]

    def test_one_of_several_sheets_must_be_named(self, read, refusal):
        content = workbook(Notes=[["Read me"]], Data=[["a", "b"], ["a"], ["c", "b", "a"]])
        assert "It has: Notes, Data. Name one with `sheet`" in refusal(content, "a.xlsx")
        assert "Did you mean `sheet` Data?" in refusal(content, "a.xlsx", sheet="Date")
        assert read(content, "a.xlsx", sheet="data") == [("a",), ("a", "b"), ("a", "b", "c")]


class TestArff:
    HEADER = (
        "% A remark\n@RELATION shop\n\n"
        "@attribute 'pet food' {no, 'yes, dry', \"it's\"} % three kinds\n"
        "@ATTRIBUTE\taisle{1,2,3,4}\n@attribute kg NUMERIC\n@data\n"
    )

    @pytest.mark.parametrize(
        "data",
        [
            "'yes, dry', 2, 0\n% between\nno,?,5 % after\n'it\\'s',1,?\nno,1,0\n",
            "{0 'yes, dry', 1 2}\n{1 ?,2 5}\n{ 0 \"it's\", 2 ? }\n{}\n",
        ],
    )
    def test_dense_and_sparse_rows_mean_the_same(self, read, data):
        assert read(self.HEADER + data, "a.txt", edges={"kg": [1]}) == [
            ("aisle=1", "kg=(-inf,1)", "pet food=no"),
            ("aisle=1", "pet food=it's"),
            ("aisle=2", "kg=(-inf,1)", "pet food=yes, dry"),
            ("kg=[1,inf)", "pet food=no"),
        ]

    def test_files_that_were_joined_must_have_the_same_attributes(self, read, refusal):
        one = "@relation r\n@attribute a string\n@attribute b string\n@data\n@data,@relation\n"
        assert read(one * 2, "a.arff") == [("a=@data", "b=@relation")] * 2
        assert "differ" in refusal(one + one.replace("e a", "e c"), "a.arff")

    def test_nominal_numbers_are_not_cut(self, read):
        data = "".join(f"?,{aisle},?\n" for aisle in (1, 3, 2, 4))
        assert read(self.HEADER + data, "a.arff") == [(f"aisle={n}",) for n in (1, 2, 3, 4)]

    def test_thousands_of_attributes_as_onehot(self, read):
        header = "".join(f"@attribute p{n} {{f, t}}\n" for n in range(2500))
        content = f"@relation wide\n{header}@data\n{{7 t, 2499 t}}\n"
        assert read(content, "a.arff", layout="onehot") == [("p2499", "p7")]

    @pytest.mark.parametrize("row", ["no,1", "no,1,0,{5}", "{3 no}", "{0 no", "{x no}", "'no,1,0"])
    def test_a_row_that_does_not_fit(self, refusal, row):
        assert "does not fit the 3 attributes" in refusal(f"{self.HEADER}{row}\n", "a.arff")


class TestSpmf:
    @pytest.mark.parametrize(
        "content",
        [
            "# shop\n1 2\n% more\n2\n",
            "1 2:7:3 4\n2:1:1\n",
            "1 -1 2 1 -1 -2\n<0> 2 -1 -2\n",
            "1[3] 2[1] -1 -2 SUtility:4\n2[5] -1 -2  SUtility:5\n",
            "1 2:7:3 4:0\n2:1:1:1\n",
        ],
    )
    def test_remarks_utilities_and_steps_are_no_items(self, read, content):
        assert read(content, "a.txt") == [("1", "2"), ("2",)]

    def test_item_names_become_labels(self, session, file):
        path = file("a.txt", "@CONVERTED_FROM_TEXT\n@ITEM=1=tea=hot\n1 2\n")
        model = sparkarm.mine(sparkarm.read_baskets(session, path), min_count=1, max_length=1)
        assert rows(model.itemsets, "items_labels") == [(("2",),), (("tea=hot",),)]
