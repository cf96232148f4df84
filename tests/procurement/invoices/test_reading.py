import gzip
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from openpyxl import Workbook

from clustervet.errors import InputError
from clustervet.intake.document import Document
from clustervet.intake.hints import Hints
from procurement.invoices.files import Given
from procurement.invoices.kinds import kind_of
from procurement.invoices.reading import read_invoices
from tests.procurement.invoices.billing import claimed, found, sign, upload

APRIL = date(2027, 4, 1), date(2027, 4, 30)
GIVEN = Given(currency="USD", number="A-1", first=APRIL[0], last=APRIL[1])
LINES = [("gpu", 368_640, 755_712), ("storage", 10, 1000), ("tax", None, Decimal("151342.4"))]
SAVED = {
    "plain": "description,quantity,unit price,amount\nGPUs,368640,2.05,755712\n"
    "Storage,10,100,1000\nVAT,,,151342.40\n",
    "with a title and totals": "Invented Cloud\nInvoice for April\n\nItem,Qty,Rate,Amount\n"
    "Compute,,,\n"
    'GPUs,"368,640",$2.05,"$755,712.00"\nStorage,10,$100.00,"$1,000.00"\n,,Subtotal,"$756,712.00"\n'
    ',,VAT 20%,"$151,342.40"\n,,Total due,"$908,054.40"\nThank you for your business\n',
    "German": "Description;From;To;Quantity;Price;Net;Total\n"
    "GPUs;01.04.2027;30.04.2027;368.640;2,05;755.712,00;906.854,40\n"
    "Storage;01.04.2027;30.04.2027;10;100;1.000,00;1.200,00\nMwSt;;;;;151.342,40;\n",
    "GPUs times hours": "Description,Period,GPUs,Hours,Rate,Amount\n"
    "H100,Apr 2027,512,720,2.05,755712\n"
    "Storage,2027-04-01 to 2027-05-01,,10,100,1000\nTotal VAT,,,,,151342.4\n",
}


@pytest.fixture
def read(tmp_path):
    def read(content, given=GIVEN, **hints):
        path = tmp_path / "invoice"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_invoices(Document(path, Hints(timezone="UTC", **hints)), given)

    return read


def gist(invoice):
    return [(line.kind, line.quantity, line.amount) for line in invoice.lines]


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_alike_however_it_was_laid_out(read, form):
    [invoice] = read(SAVED[form])
    assert (gist(invoice), invoice.doubts) == (LINES, ())
    assert {(line.first, line.last, line.currency) for line in invoice.lines} == {(*APRIL, "USD")}


def test_a_korean_workbook_has_its_tax_in_a_column(read, tmp_path):
    book = Workbook()
    book.active.append(["거래명세서"])
    book.active.append(["품목", "청구월", "수량", "단가", "공급가액(원)", "세액"])
    book.active.append(["H100 GPU 임대료", APRIL[0], 368_640, 3000, 1_105_920_000, 110_592_000])
    book.active.append(["합계", None, None, None, 1_105_920_000, 110_592_000])
    book.save(tmp_path / "book.xlsx")
    [invoice] = read((tmp_path / "book.xlsx").read_bytes(), Given(currency="USD", number="1"))
    assert gist(invoice) == [("gpu", 368_640, 1_105_920_000), ("tax", None, 110_592_000)]
    assert {(e.currency, e.last, e.rows.first) for e in invoice.lines} == {("KRW", APRIL[1], 3)}


def test_a_total_that_the_lines_do_not_reach_is_a_doubt(read):
    [invoice] = read("description,amount\nGPUs,700\nTotal,900\n")
    assert (
        str(*invoice.doubts) == "The total in row 3 is 900.00 USD, but the lines add up to 700.00."
    )


def test_the_lines_above_the_table_outrank_the_form(read):
    above = (
        "INVOICE,Invented Cloud\nInvoice no:,X-9,Date: 13/06/2027\nPeriod,01/05/2027 - 01/06/2027\n"
    )
    [invoice] = read(f"{above}Currency,eur\n\nItem,Amount\nGPUs,7\nTotal (incl. VAT),7\n")
    [line] = invoice.lines
    assert (invoice.number, invoice.issued_on, line.currency) == ("X-9", date(2027, 6, 13), "EUR")
    assert (line.first, line.last) == (date(2027, 5, 1), date(2027, 5, 31))


def test_the_manuals_table_is_read(read):
    page = (Path(__file__).parents[3] / "docs/invoices.md").read_text()
    [invoice] = read(page.split("```")[1].removeprefix("text\n"), Given(currency="USD"))
    assert gist(invoice) == [("gpu", 23_040, 59_904), ("prepayment", None, -10_000)]
    assert {(line.first, line.last) for line in invoice.lines} == {APRIL}


def test_a_credit_is_below_zero_however_it_is_marked(read):
    [invoice] = read("description,amount\nCredit,(7.50)\nCredit,7.50-\nCredit,-$7.50\n")
    assert gist(invoice) == [("credit", None, -7.5)] * 3


def test_a_bare_dollar_is_the_contracts_own(read):
    [invoice] = read(
        "description,amount\nGPUs,$7\nGPUs,€7\n", Given(**vars(GIVEN) | {"currency": "CAD"})
    )
    assert [line.currency for line in invoice.lines] == ["CAD", "EUR"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("%PDF-1.7", "a PDF is not read"),
        ("node,cause\nn1,Xid 79\n", "needs a header with: description, amount"),
        ("description,month,amount\nGPUs,2027-04,7\n", "Give its number"),
        ("invoice,description,amount\n1,GPUs,7\n", "which days"),
        ("invoice,description,month,amount\n1,GPUs,2027-04,seven\n", "line 2, column amount"),
        ("invoice,description,month,price,amount\n1,GPUs,2027-04,2,\n", "needs a value"),
        ("invoice,description,from,to,amount\n1,GPUs,01/04/2027,01/05/2027,7\n", "ambiguous"),
        ("invoice,description,from,to,amount\n1,GPUs,2027-04-30,2027-04-01,7\n", "column to"),
        ("invoice,description,month,amount\n", "no line"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, Given(currency="USD"))


@pytest.mark.parametrize(
    ("description", "unit", "kind"),
    [
        ("8x H100 nodes with 30 TB storage", "", "gpu"),
        ("GPU cluster, excl. VAT", "", "gpu"),
        ("Reserved capacity", "GPU-hours", "gpu"),
        ("GPU cluster support", "", "support"),
        ("H100 (on-demand)", "GPU-hours", "other"),
        ("Managed disks, size P40", "", "storage"),
        ("CPU nodes", "node-hours", "other"),
        ("Prepayment for GPUs", "", "prepayment"),
    ],
)
def test_a_lines_words_give_its_kind(description, unit, kind):
    assert kind_of(description, unit, Decimal(1)) == kind


FOCUS = (
    "BilledCost,EffectiveCost,BillingCurrency,BillingPeriodStart,BillingPeriodEnd,ChargeCategory,"
    "ChargeFrequency,ChargeDescription,ChargePeriodStart,ChargePeriodEnd,PricingQuantity,"
    "PricingUnit,InvoiceId"
)


def export(cost, effective=None, hour=0, more=()):
    """April by the hour, for 64 nodes, from a provider whose day begins at that hour in UTC."""
    start = datetime(2027, 4, 1, tzinfo=UTC) + timedelta(hours=hour)
    at = [f"{start + timedelta(hours=n):%Y-%m-%dT%H:%M:%SZ}" for n in range(721)]
    month = f"USD,{at[0]},{at[-1]}"
    rows = [
        f"{cost},{effective or cost},{month},Usage,Usage-Based,8x H100 node,"
        f"{at[n]},{at[n + 1]},64,Hours,F-1"
        for n in range(720)
    ]
    rows += [each.format(month=month, days=f"{at[0]},{at[-1]}") for each in more]
    return "\n".join([FOCUS, *rows, ""])


@pytest.mark.parametrize("hour", [0, 7, -9])
def test_an_exports_hourly_rows_become_one_line_in_the_providers_own_month(read, hour):
    tax = "5,5,{month},Tax,Usage-Based,NULL,{days},NULL,NULL,F-2"
    first, second = read(export(1024, hour=hour, more=[tax]))
    [line] = first.lines
    assert (first.number, line.first, line.last, str(line.rows)) == ("F-1", *APRIL, "rows 2 to 721")
    assert (gist(first), gist(second)) == ([("gpu", 46_080, 737_280)], [("tax", None, 5)])


def test_usage_that_a_purchase_covers_is_charged_once(read):
    [prepaid] = read(export(0, 1024))
    assert gist(prepaid) == [("gpu", 46_080, 737_280), ("prepayment", None, -737_280)]
    fee = "737280,0,{month},Purchase,Recurring,H100 reservation,{days},64,Nodes,F-1"
    for row in (fee, fee.replace("Recurring", "One-Time")):
        [reserved] = read(export(0, 1024, more=[row]))
        assert gist(reserved) == [("gpu", 64, 737_280)]


def test_a_compressed_export_is_checked_and_cited(procurer):
    contract = sign(procurer)
    upload(contract, gzip.compress(export(1056).encode()), "focus.csv.gz")
    assert (found(contract), claimed(contract)) == ([("price", "over", 32 * 720)], {4: 23_040})
    [finding] = contract.claims.get().overcharge.findings
    assert finding.places == ["Invoice F-1: focus.csv.gz, rows 2 to 721"]
