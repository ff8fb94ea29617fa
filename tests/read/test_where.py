"""`where` compares numbers and dates by value, although a file holds them as text."""

import pytest

import sparkarm
from sparkarm.failures import explained
from tests.frames import records

pytestmark = pytest.mark.platforms

COLUMNS = ["item", "Invoice No", "price", "n", "code", "day"]
ROWS = [
    ("a", "536365", "0.85", "10", "007", "2024-01-02 09:00:00"),
    ("b", "C536366", "0", "9", "7", "2024-12-31"),
    ("c", "536367", "-0.5", "NA", "7.0", "2023-02-13T23:59:59"),
    ("d", "1000000", "1,200.5", "2", "12345678901234567", None),
]


@pytest.fixture
def kept(table):
    def items(where, rows=ROWS, columns=COLUMNS, **options):
        frame = table(rows, ", ".join(f"`{name}` string" for name in columns))
        with explained():
            baskets = sparkarm.to_baskets(frame, items_column="item", where=where, **options)
            return "".join(sorted(row.items[0] for row in records(baskets)))

    return items


@pytest.mark.classic
@pytest.mark.parametrize("ansi", ["true", "false"])
@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("price > 0", "ad"),
        ("price BETWEEN -1 AND '0.9' AND price != 0", "ac"),
        ("price * n > 8 OR n < price", "ad"),
        ("coalesce(n, 0) < 1 OR if(item = 'a', price, 0) > 0", "ac"),
        ("replace(price, ',', '') > 0", "ad"),
        ("code = '007' OR code IN ('7.0')", "ac"),
        ("code IN (7, 8) -- by value", "abc"),
        ("code = 12345678901234568", ""),
        ("invoiceno NOT LIKE 'C%' AND `invoice no` > 536365", "cd"),
        ("day >= '2024-1-2' AND day < DATE '2024-06-01'", "a"),
        ("month(day) = 2 OR day IS NULL OR day LIKE '%-31'", "bcd"),
    ],
)
def test_text_is_read_as_what_it_meets(kept, spark_settings, ansi, where, expected):
    spark_settings("spark.sql.ansi.enabled", ansi)
    assert kept(where) == expected


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("13/01/2024", "02/03/2024"),
        ("1/13/24 8:26", "3/2/24 17:05"),
        ("13.01.99", "2.3.24"),
        ("2024/1/13", "2024/03/02 00:00:00.5"),
        ("13-Jan-2024", "2 March 2024"),
        ("Jan 13, 2024 1:00 PM", "March 2, 2024, 12:30:10 am"),
    ],
)
def test_any_spelling_of_a_date(kept, early, late):
    where = "day > '2024-02-15' AND to_date(day) = '2024-03-02'"
    assert kept(where, [("a", early), ("b", late)], ["item", "day"]) == "b"


def test_day_and_month_are_told_by_any_row_or_by_an_option(kept):
    rows, columns = [("a", "01/02/2024")] + [("b", "01/01/2024")] * 2500, ["item", "day"]
    assert kept("month(day) = 2", [*rows, ("c", "13/01/2024")], columns) == "a"
    assert kept("month(day) = 2", rows, columns, day_first=False) == ""
    assert kept("month(to_date(day, 'dd/MM/yyyy')) = 2", rows, columns) == "a"
    with pytest.raises(sparkarm.InputError, match="`day_first`"):
        kept("month(day) = 2", rows, columns)


def test_a_decimal_comma_is_told_by_the_column_or_by_an_option(kept):
    rows, columns = [("a", "1,234"), ("b", "€ 5")], ["item", "price"]
    assert kept("price > 2", [*rows, ("c", "0,85")], columns) == "b"
    assert kept("price > 2", rows, columns, decimal=".") == "ab"
    assert kept("n > 999", [("a", "1.200", "0,5"), ("b", "950", "1")], ["item", "n", "kg"]) == "a"
    assert kept("n > 2", [("a", "1.200"), ("b", "9.500")], ["item", "n"]) == "b"
    with pytest.raises(sparkarm.InputError, match="decimal point or group"):
        kept("n > 999", [("a", "1.200"), ("b", "950")], ["item", "n"])
    with pytest.raises(sparkarm.InputError, match=r'holds "1,234".*`decimal`'):
        kept("price > 2", rows, columns)


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("`Invoice No` > 0", '"Invoice No" is used as a number, but holds "C536366"'),
        ("price > '2024-01-01'", '"price" is used as a date, but holds'),
        ("day > '31.12.2023'", "as in 2024-12-31"),
        ("prize > 0", "Did you mean `where` price?"),
        ("price >", "not valid Spark SQL"),
        ("nonsense(price)", "not valid Spark SQL"),
        ("price + 1", "not valid Spark SQL"),
    ],
)
def test_a_mistake_is_named(kept, where, cause):
    with pytest.raises(sparkarm.SparkArmError) as raised:
        kept(where)
    assert cause in str(raised.value)
