"""Accounting systems' exports, whose columns are many, and what a misreading would claim."""

from datetime import date
from decimal import Decimal
from io import BytesIO

import pytest
from openpyxl import Workbook

from clustervet.jobs.embedded import run_until_idle
from procurement.invoices.cautions import on_columns
from procurement.services.invoices import correct_invoice
from tests.procurement.contracts.deeds import WHY
from tests.procurement.invoices.billing import bill, claimed, found, gpus, line, sign, upload
from tests.procurement.invoices.test_as_written import APRIL, OVER, written

pytestmark = pytest.mark.one_database

DATED = "Invoice,Description,From,To,Quantity,Unit,Amount\n1,GPUs,"
LAYOUTS = {
    "a voided invoice": "InvoiceNumber,Description,LineAmount,Status\n"
    "1,GPUs April 2027,774144,Voided\n2,GPUs April 2027,{fee},Paid",
    "a credit memo with no sign": "Type,Num,Memo/Description,Month,Amount\n"
    "Invoice,1,GPUs,202704,1474560\nCredit Memo,2,GPUs,202704,{off}",
    "two months": "Invoice Number,Date From,Date To,Item Name,Amount,Currency Code\n"
    "1,01-Apr-2027,01-May-2027,GPUs,{fee},usd\n2,01-May-2027,01-Jun-2027,GPUs,761856,usd",
    "a cost table": "Invoice number,1\nSKU description,SKU ID,Usage start date,Usage end date,"
    "Cost ($)\nH100,K7,2027-04-01,2027-04-30,{fee}",
    "taxes in the total": "Num,Description,Period,Taxes,Total\n"
    "1,GPUs,04/01/2027-04/30/2027,{tax},{gross}",
    "Seoul's month in UTC": DATED + "2027-03-31T15:00:00Z,2027-04-30T15:00:00Z,368640,,{fee}",
    "a count, priced by the hour": DATED + "2027-04-01,2027-04-30,512,GPU/hour,{fee}",
    "what is past due": DATED + "2027-04-01,2027-04-30,,,{fee}\n1,Past due: GPUs,,,,,761856",
}  # fmt: skip


def workbook(rows, number_format):
    book, content = Workbook(), BytesIO()
    for row in rows:
        book.active.append(row)
    book.active["B2"].number_format = number_format
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(("price", "claims"), [("2.00", {}), ("2.05", {4: OVER})])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_export_changes_no_claim(procurer, layout, price, claims):
    contract = sign(procurer)
    upload(contract, written(LAYOUTS[layout], price))
    assert claimed(contract) == claims


@pytest.mark.parametrize(
    ("content", "doubt"),
    [
        ("Description,Amount,Promotions\nGPUs,800000,-62720", "were not read"),
        ("Description,Subtotal,Discount,Total\nGPUs,800000,62720,737280", "is less than"),
        ("Description,Amount,Subtotal\nGPUs,737280,747280\nStorage,10000,747280", "were not read"),
        ("Description,Amount\nGPUs,73728000", "So large a difference"),
        ("Description,Amount (thousands)\nGPUs,755.7120", "So large a difference"),
        ("Description,Total\nGPUs A,737280\nGPUs B,737280", "So large a difference"),
        ("Description,Amount\nGPUs 5/1/27 - 5/31/27,761856", "days that were not read"),
        ("Date,Product,Cost\n2027-04-30,GPUs,737280\n2027-05-01,GPUs,24576", "Row 3 names days"),
        ("Description,Month,Amount\nGPUs for May 2027,2027-04,761856", "days that were not read"),
    ],
)
def test_a_difference_that_may_be_a_misreading_does_not_count(procurer, content, doubt):
    contract = sign(procurer)
    [(invoice, _)] = upload(contract, f"{content}\n", **APRIL)
    assert doubt in str(invoice.doubts[0])
    assert {outcome for _, outcome, _ in found(contract)} == {"unknown"}
    assert claimed(contract) == {}


def test_only_a_heading_that_names_something_may_go_unread():
    doubted = ["Amount paid", "Customer discount", "Projected cost", "Local currency code"]
    [caution] = on_columns([*doubted, "SKU ID", "RateId", "*ContactName", "Due date", "No."])
    assert list(caution.params["headings"]) == doubted


def test_one_doubt_does_not_hide_another(procurer):
    [(invoice, _)] = upload(sign(procurer), "Description,Amount,Paid\nGPUs,73728000,0\n", **APRIL)
    assert [each.code.split(".")[-1] for each in invoice.doubts] == ["columns", "size"]


def test_an_unread_column_matters_only_while_the_invoice_differs(procurer):
    contract = sign(procurer)
    content = "Invoice,Description,Month,Amount,Balance\n1,GPUs,2027-04,737280,0\n"
    (right, _), (dear, _) = upload(contract, content + "2,GPUs,2027-05,762856,0\n")
    assert (right.outcome, right.doubts, dear.outcome) == ("agrees", [], "unknown")
    correct_invoice(dear, compared=True, **WHY)
    run_until_idle()
    assert claimed(contract) == {5: 1000}


@pytest.mark.parametrize(
    "lines",
    [
        [gpus(price=2.1), line("Less: discount", 36_864)],
        [line("GPUs (incl. 20% VAT)", 884_736)],
        [line("GPUs for May 2027", 761_856)],
        [gpus(), line("Total GPU charges", 737_280)],
    ],
)
def test_typed_lines_are_doubted_too(procurer, lines):
    contract = sign(procurer)
    assert (bill(contract, *lines).outcome, claimed(contract)) == ("unknown", {})


@pytest.mark.parametrize(
    "content",
    [
        "Description,Amount,BillingCurrency\nGPUs,737280,CAD\n",
        workbook([["Description", "Amount"], ["GPUs", 737_280]], "[$€-2] #,##0.00"),
    ],
    ids=["column", "format"],
)
def test_another_currency_does_not_agree(procurer, content):
    [(invoice, _)] = upload(sign(procurer), content, **APRIL)
    assert invoice.outcome == "unknown"


@pytest.mark.parametrize("shown", ["0%", '"$"#,##0.00', "[$-409]0%"])
def test_a_workbook_stores_a_rate_as_a_fraction(procurer, shown):
    content = workbook([["Description", "VAT", "Total"], ["GPUs", 0.2, 884_736]], shown)
    [(invoice, _)] = upload(sign(procurer), content, **APRIL)
    assert invoice.outcome == "agrees"


def test_a_half_month_that_ends_at_midnight_has_no_further_day(procurer):
    contract = sign(procurer)
    upload(contract, DATED + "2027-04-16 00:00,2027-05-01 00:00,196608,GPU-hours,393216\n")
    assert claimed(contract) == {4: 512 * 24 * 2}


@pytest.mark.parametrize(
    ("unit", "amount", "days"),
    [
        ("TB/month", 30_000, {"until": 6}),
        ("TB", "14193.55", {"first": date(2027, 3, 19)}),
        ("TB", 5000, {"first": date(2027, 4, 16)}),
        ("TB", 10_000, {"first": date(2027, 4, 16)}),
    ],
)
def test_storage_for_more_or_less_than_a_month(procurer, unit, amount, days):
    contract = sign(procurer, price__storage=[{"tier": "fast", "per_month": 100}])
    stored = line("Storage", amount, quantity=Decimal(100), unit=unit, **days)
    assert bill(contract, stored).outcome == "agrees"
