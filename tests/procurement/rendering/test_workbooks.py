import io

import pytest
from openpyxl import load_workbook

from procurement.assessment.assess import assess_bid
from procurement.comparison.ranking import compare_bids
from procurement.rendering.workbooks import comparison_workbook
from tests.procurement.builders import bid_inputs


@pytest.fixture(scope="module")
def book():
    bids = bid_inputs(), bid_inputs("other", provider="=1+1", price__per_gpu_hour=2.5)
    return load_workbook(io.BytesIO(comparison_workbook(compare_bids(list(map(assess_bid, bids))))))


def test_a_bidders_name_never_becomes_a_formula(book):
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=1+1"} == {"s"}


def test_amounts_stay_numbers_and_are_shown_to_suit_their_size(book):
    first = {row[0].value: row[1] for row in book["Summary"].iter_rows()}
    cash, price = first["Committed cash"], first["Headline price per GPU-hour"]
    assert (cash.value, cash.number_format) == (512 * 8760 * 2, "#,##0")
    assert (price.value, price.number_format) == (2, "0.00")


def test_a_long_note_gets_a_taller_row(book):
    notes = book["Notes"]
    longest = max(notes["B"], key=lambda cell: len(str(cell.value)))
    assert notes.row_dimensions[longest.row].height > notes.row_dimensions[1].height
