import io

from openpyxl import load_workbook

from clustervet.files.exports import csv_bytes, xlsx_bytes


def test_text_never_becomes_a_formula_and_numbers_stay_numbers():
    rows = [("name", "price", "note"), ("=1+1", -2.5, None), (" @a\x00", 0, "클라우드")]
    assert csv_bytes(rows).decode("utf-8-sig").splitlines()[1] == "'=1+1,-2.5,"
    sheet = load_workbook(io.BytesIO(xlsx_bytes({"Bids": rows})))["Bids"]
    assert (sheet["A2"].value, sheet["A2"].data_type) == ("=1+1", "s")
    assert [cell.value for cell in sheet[3]] == [" @a", 0, "클라우드"]
    assert (sheet["B2"].value, sheet["C2"].value) == (-2.5, None)
