"""Invoices as providers lay them out, each once at the contract's price and once above it."""

from datetime import date
from decimal import Decimal

import pytest

from clustervet.errors import InputError
from clustervet.jobs.embedded import run_until_idle
from procurement.services.claims import move_claim
from procurement.services.invoices import correct_invoice, correct_line
from tests.procurement.contracts.deeds import WHY
from tests.procurement.invoices.billing import (
    APRIL_HOURS,
    bill,
    claimed,
    found,
    gpus,
    line,
    sign,
    upload,
)

pytestmark = pytest.mark.one_database

APRIL = {"number": "A-1", "first": date(2027, 4, 1), "last": date(2027, 4, 30)}
#: Five cents on each of April's hours.
OVER = 18_432
PLAIN = "Description,Quantity,Unit,Unit price,Amount\n"
FEE = PLAIN + "H100 GPUs,368640,GPU-hours,{price},{fee}\n"
LISTED = PLAIN + "H100 GPUs,368640,GPU-hours,4,1474560\n"
WIDE = "Description,Quantity,Unit price,"
LAYOUTS = {
    "a discount on the hours": LISTED + "Reserved discount,368640,GPU-hours,-{cut},-{off}",
    "a discount on negative hours": LISTED + "Reserved discount,-368640,GPU-hours,{cut},-{off}",
    "a discount as a sum": LISTED + "Committed use discount,,,,({off})",
    "a discount marked CR": LISTED + "Volume discount,,,,{off} CR",
    "a discount with no sign": LISTED + "Less: discount,,,,{off}\nTotal,,,,{fee}",
    "a discount in the footer": LISTED + ",,,Subtotal,1474560\n,,,Discount,({off})\n,,,Total,{fee}",
    "a discount column": WIDE + "Amount,Discount,Total\nGPUs,368640,4,1474560,{off},{fee}",
    "a discount already taken": WIDE + "Discount,Amount\nGPUs,368640,4,{off},{fee}",
    "subtotals": FEE + "Total GPU charges,,,,{fee}\nVAT,,,,{tax}\nTotal after tax,,,,{gross}",
    "a line called a total": PLAIN + "Total reserved capacity,368640,GPU-hours,{price},{fee}",
    "paid": FEE + "Total,,,,{fee}\nAmount paid,,,,-{fee}\nAmount due,,,,0",
    "paid, with thanks": FEE + "Payment - thank you,,,,-500000",
    "paid, in other words": FEE + "Total,,,,{fee}\nWire of 3 May,,,,-{fee}",
    "by the 8-GPU hour": PLAIN + "8x H100 SXM,46080,8-GPU hours,{node},{fee}",
    "no upfront": PLAIN + "H100 reserved instance - No Upfront,46080,Hrs,{node},{fee}",
    "support included": PLAIN + "H100 - 24x7 support included,368640,GPU-hours,{price},{fee}",
    "tax in the heading": WIDE + "Amount (incl. VAT)\nGPUs,368640,{price},{gross}",
    "tax as a rate": WIDE + "VAT,Amount\nGPUs,368640,{price},20%,{gross}",
    "tax as a rate, on top": WIDE + "VAT,Amount\nGPUs,368640,{price},20%,{fee}",
    "tax in the total": "Description,Tax,Total\nGPUs,{tax},{gross}",
    "a short period": 'Description,Period,Amount\nGPUs,"Apr 1 - Apr 30, 2027",{fee}',
    "a shorter one": "Description,Period,Amount\nGPUs,1–30 April 2027,{fee}",
    "months in the words": PLAIN + "H100 GPUs - April 2027,368640,GPU-hours,{price},{fee}\n"
    "H100 GPUs - May 2027 (in advance),380928,GPU-hours,2,761856",
}  # fmt: skip


def written(layout, price):
    price = Decimal(price)
    fee = APRIL_HOURS * price
    figures = {"node": 8 * price, "cut": 4 - price, "off": 4 * APRIL_HOURS - fee, "tax": fee / 5}
    return layout.format(price=price, fee=fee, gross=fee + fee / 5, **figures) + "\n"


@pytest.mark.parametrize(("price", "claims"), [("2.00", {}), ("2.05", {4: OVER})])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_changes_no_claim(procurer, layout, price, claims):
    contract = sign(procurer)
    [(invoice, _)] = upload(contract, written(LAYOUTS[layout], price), **APRIL)
    assert (claimed(contract), invoice.doubts) == (claims, [])
    assert invoice.outcome == ("over" if claims else "agrees")


@pytest.mark.parametrize(
    ("layout", "total"), [("paid", 737_280), ("subtotals", 884_736), ("tax in the total", 884_736)]
)
def test_the_total_holds_each_charge_once_and_no_payment(procurer, layout, total):
    [(invoice, _)] = upload(sign(procurer), written(LAYOUTS[layout], 2), **APRIL)
    assert [each.amount for each in invoice.totals] == [total]


@pytest.mark.parametrize(
    ("content", "doubt"),
    [
        ("Description,Amount (incl. VAT)\nGPUs,884736\n", "includes tax"),
        (PLAIN + "GPUs,368640,GPU-hours,2,884736\n", "more than its quantity times"),
        ("Description,Amount,Discount\nGPUs,884736,147456\n", "before its discount"),
        ("Description,Amount\nGPUs,884736\nTotal,737280\n", "the lines add up to"),
        ("Description,Amount\nGPUs for March 2027,884736\n", "names other days"),
    ],
)
def test_an_invoice_in_doubt_joins_no_claim_until_it_is_compared(procurer, content, doubt):
    contract = sign(procurer)
    [(invoice, _)] = upload(contract, content, **APRIL)
    assert doubt in str(*invoice.doubts)
    assert (invoice.outcome, claimed(contract)) == ("unknown", {})
    correct_invoice(invoice, compared=True, **WHY)
    run_until_idle()
    assert claimed(contract) == {4: 147_456}


@pytest.mark.parametrize(
    "extra",
    [
        "InfiniBand fabric for GPU cluster,1,month,2000,2000",
        "Power for H100 racks,20000,kWh,0.10,2000",
        "NVIDIA AI Enterprise,368640,GPU-hours,0.10,36864",
    ],
)
def test_a_small_line_that_names_gpus_is_no_further_hours_and_hides_no_price(procurer, extra):
    contract = sign(procurer)
    upload(contract, written(FEE + extra, "2.05"), **APRIL)
    assert found(contract) == [("price", "over", OVER), ("other", "unknown", None)]


@pytest.mark.parametrize(
    ("terms", "lines"),
    [
        ({"price__orchestration_premium_percent": 5}, [line("H100 Managed Slurm", 774_144)]),
        ({}, [gpus(first=date(2026, 4, 1), last=date(2026, 4, 30))]),
    ],
)
def test_a_line_of_the_wrong_kind_or_year_is_not_confirmed(procurer, terms, lines):
    contract = sign(procurer, **terms)
    assert (bill(contract, *lines).outcome, claimed(contract)) == ("unknown", {})


@pytest.mark.parametrize("words", ["Deposit applied", "Less: amount prepaid", "Credit applied"])
def test_a_prepayment_is_set_off_under_any_name(procurer, words):
    prepaid = {"percent": None, "amount": 1_200_000, "credited": "evenly"}
    contract = sign(procurer, **{f"prepayment__{key}": value for key, value in prepaid.items()})
    assert bill(contract, gpus(), line(words, -100_000)).outcome == "agrees"


@pytest.mark.parametrize("counted", [{}, {"quantity": Decimal(100), "unit": "TB"}])
def test_a_discount_on_storage_lowers_its_price(procurer, counted):
    contract = sign(procurer, price__storage=[{"tier": "fast", "per_month": 100}])
    listed = line("Storage", 12_000, quantity=Decimal(100), unit="TB")
    bill(contract, listed, line("Storage discount", -1500, **counted))
    assert claimed(contract) == {4: 500}


MONTHLY = {"price__per_gpu_hour": None, "price__per_node_month": 11_680}
WHOLE = {"price__per_gpu_hour": None, "price__total": 8_970_240}
FIXED = {"price__hours_per_month": 730}
MID_MONTH = {"tender": {"need__start": "2027-01-15"}, "delivery__ready_on": "2027-01-15"}


@pytest.mark.parametrize("start", [{}, MID_MONTH], ids=["from the 1st", "from the 15th"])
@pytest.mark.parametrize("terms", [MONTHLY, WHOLE, FIXED], ids=["monthly", "whole", "fixed"])
def test_a_month_is_a_month_whatever_its_days(procurer, terms, start):
    """Each of the three prices comes to $747,520 a month."""
    contract = sign(procurer, **terms, **start)
    months = [gpus(64, 11_680, "node-months", month=month) for month in (2, 3, 4)]
    bill(contract, *months, gpus(192, 11_680, "node-months", month=9, until=11))
    assert found(contract) == []
    bill(contract, gpus(64, 11_780, "node-months", month=6))
    assert claimed(contract) == {6: 6400}


def test_a_price_for_the_term_may_also_be_billed_by_the_hour(procurer):
    contract = sign(procurer, **WHOLE)
    bill(contract, gpus(), gpus(512 * 744, month=5))
    assert found(contract) == []


@pytest.mark.parametrize(
    "note",
    [
        PLAIN + "H100 price correction,368640,GPU-hours,-0.04,-14745.60",
        PLAIN + "H100 price correction,-368640,GPU-hours,0.04,-14745.60",
        "CREDIT NOTE\nDescription,Amount\nH100 GPUs billed too high,14745.60",
        "Description,Amount\nCredit for overbilling,14745.60",
    ],
)
def test_a_credit_note_takes_off_what_it_says(procurer, note):
    contract = sign(procurer)
    bill(contract, gpus(price=2.05))
    upload(contract, f"{note}\n", **APRIL)
    assert claimed(contract) == {4: 3686.4}


def test_a_correction_on_the_next_invoice_goes_to_the_month_that_it_names(procurer):
    contract = sign(procurer)
    bill(contract, gpus(price=2.05))
    may = "Description,Month,Amount\nGPUs,2027-05,761856\nCorrection for April,,-18432\n"
    upload(contract, may, number="A-2")
    assert (found(contract), claimed(contract)) == ([], {})


def test_an_invoice_that_is_taken_back_and_sent_again_after_a_claim_leaves_nothing(procurer):
    contract, later = sign(procurer), {"issued_on": date(2027, 5, 20)}
    bill(contract, gpus(price=2.05))
    move_claim(contract.claims.get(), "sent", on=date(2027, 5, 10))
    bill(contract, gpus(-APRIL_HOURS, 2.05), **later)
    assert bill(contract, gpus(), **later).outcome == "agrees"
    assert (found(contract), contract.claims.get().is_stale) == ([], True)


def test_a_discount_beside_new_charges_pays_no_claim(procurer):
    contract, half = sign(procurer), APRIL_HOURS // 2
    bill(contract, gpus(half, 2.05))
    move_claim(contract.claims.get(), "sent", on=date(2027, 5, 10))
    rest = gpus(half, 2.01), line("GPU discount", -1843.2)
    bill(contract, *rest, issued_on=date(2027, 5, 20))
    assert found(contract) == [("price", "over", OVER / 2)]


def test_two_halves_of_a_month_are_no_repeat(procurer):
    contract = sign(procurer)
    for first, last in ((1, 15), (16, 30)):
        bill(contract, gpus(APRIL_HOURS // 2, first=date(2027, 4, first), last=date(2027, 4, last)))
    assert (contract.invoices.count(), found(contract)) == (2, [])


def test_a_corrected_price_does_not_keep_the_old_amount(procurer):
    invoice = bill(sign(procurer), gpus())
    with pytest.raises(InputError, match="no longer the quantity times the price"):
        correct_line(invoice, 1, unit_price=Decimal("2.1"), amount=Decimal(737_280), **WHY)
