from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pytest

from clustervet.errors import InputError
from clustervet.intake.document import Document
from clustervet.intake.hints import Hints
from clustervet.intake.tables import Column, read_table

COLUMNS = (Column("name"), Column("value", ("unit price",)))


@pytest.fixture
def table(tmp_path):
    def table(text, encoding="utf-8", **hints):
        (tmp_path / "t").write_bytes(text.encode(encoding))
        return read_table(Document(tmp_path / "t", Hints(**hints)), COLUMNS)

    return table


def rows(*values):
    return "name;value\n" + "".join(f"a;{value}\n" for value in values)


@pytest.mark.parametrize("mark", ",;\t|")
def test_the_header_is_found_below_titles(table, mark):
    read = table(f"Offers, by name\n\n NAME {mark}Unit-Price (EUR)\n\na{mark}2.5\n{mark}\n")
    assert (read.numbers("value"), read.currencies("value")) == ([Decimal("2.5")], ["EUR"])
    assert read.place(0, "value") == "line 5, column Unit-Price (EUR)"


@pytest.mark.parametrize(("name", "encoding"), [("가나", "cp949"), ("Zoë Müller", "cp1252")])
def test_legacy_encodings(table, name, encoding):
    assert table(f"name,value\n{name},1", encoding).texts("name") == [name]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("1.234", "2,5"), ("1234", "2.5")),
        (("1.234", "2.5"), ("1.234", "2.5")),
        (("1,234", "0,125"), ("1.234", "0.125")),
        (("$1,234.50", "(2.00)"), ("1234.5", "-2")),
        (("1 234,50 €", "−3"), ("1234.5", "-3")),
        (("₩1,234,000", "3,500원"), ("1234000", "3500")),
    ],
)
def test_a_column_settles_its_decimal_mark(table, cells, values):
    assert table(rows(*cells)).numbers("value") == list(map(Decimal, values))


def test_a_count_has_no_decimals_to_doubt(table):
    assert table(rows("1.024", "8")).integers("value") == [1024, 8]


@pytest.mark.parametrize(
    "text",
    [
        "2026-11-25T14:30:00Z",
        "2026-11-25 23:30:00+0900",
        "25.11.2026 14:30",
        "11/25/26 2:30 PM",
        "Wed, 25 Nov 2026 14:30:00 GMT",
        "November 25th, 2026 at 2:30pm",
        "2026. 11. 25. 오후 2:30",
        "2026년 11월 25일 23:30 KST",
        "46351.604166667",
    ],
)
def test_time_spellings(table, text):
    read = table(rows(text), timezone="UTC")
    assert read.datetimes("value") == [datetime(2026, 11, 25, 14, 30, tzinfo=UTC)]


def test_a_column_settles_its_date_order(table):
    assert table(rows("03/04/2026", "25/04/2026")).dates("value")[0] == date(2026, 4, 3)
    assert table(rows("03/04/2026", "04/25/2026")).dates("value")[0] == date(2026, 3, 4)
    assert table(rows("26.11.03", "26. 11. 4.")).dates("value")[0] == date(2026, 11, 3)
    assert table(rows("25/11/26", "25/12/2026")).dates("value")[0] == date(2026, 11, 25)


@pytest.mark.parametrize(
    ("order", "day"),
    [("day-first", "2012-11-10"), ("month-first", "2012-10-11"), ("year-first", "2010-11-12")],
)
def test_a_stated_date_order(table, order, day):
    read = table(rows("10/11/12", "2026-01-02"), date_order=order)
    assert list(map(str, read.dates("value"))) == [day, "2026-01-02"]


def test_a_date_in_another_order_than_stated_is_refused(table):
    with pytest.raises(InputError, match="not in the stated date order"):
        table(rows("03/04/2026"), date_order="year-first").dates("value")


@pytest.mark.parametrize(
    ("text", "kind", "cause"),
    [
        (rows("1.234"), "numbers", "line 2, column value: “1.234” is ambiguous"),
        (rows("1", "NaN"), "numbers", "line 3, column value: this cell needs a value"),
        (rows("1,2,3"), "numbers", "not a number"),
        (rows("2.5"), "integers", "not a whole number"),
        (rows("03/04/2026"), "dates", r"date order \(day-first, month-first\)"),
        (rows("26.11.03", "26.11.31"), "dates", r"line 2.*\(day-first, year-first\)"),
        (rows("03/04/26"), "dates", "day-first, month-first, year-first"),
        ("name,value\n01-13-05,03/04/2026", "dates", "is ambiguous"),
        (rows("#DIV/0!"), "texts", "this formula gives #DIV/0!"),
        (rows("25/04/2026", "04/25/2026"), "dates", "mixes dates in different orders"),
        (rows("2026-02-30"), "dates", "not a date"),
        (rows("2026-10-25 02:30"), "datetimes", "clock change"),
        ("name,value\na,2,5\n", "numbers", "line 2: the row has more cells"),
        ('name,value\na,"2\nb,3\n', "texts", "line 2: a quotation mark"),
        ("name,value,Value\n", "texts", "more than one column"),
        ("name,cost\n", "texts", "needs a header with: value"),
    ],
)
def test_doubt_is_refused_by_name(table, text, kind, cause):
    with pytest.raises(InputError, match=cause):
        getattr(table(text, timezone="Europe/Berlin"), kind)("value")


def test_a_workbook_keeps_its_numbers_and_row_numbers(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Offers")
    sheet["B3"], sheet["C3"], sheet["B4"], sheet["C4"] = "Name", "Value", date(2026, 4, 3), 1.234
    book.save(tmp_path / "t")
    read = read_table(Document(tmp_path / "t"), COLUMNS)
    assert (read.dates("name"), read.numbers("value")) == ([date(2026, 4, 3)], [Decimal("1.234")])
    assert read.place(0, "value") == "sheet Offers, row 4, column Value"
    sheet["XFD1000000"] = 1
    book.save(tmp_path / "t")
    with pytest.raises(InputError, match="too many cells"):
        read_table(Document(tmp_path / "t"), COLUMNS)
