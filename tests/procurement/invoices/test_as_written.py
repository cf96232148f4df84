"""Invoices as providers lay them out, each once at the contract's price and once above it."""

from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise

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
    "every column added up": FEE + "Total,368640,,{price},{fee}",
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
    "ranges in the words": PLAIN + "H100 GPUs 2027-04-01 to 2027-04-30,368640,,{price},{fee}\n"
    "H100 GPUs 2027-03-01 to 2027-03-31,380928,,2,761856",
    "months in Korean": PLAIN + "3월 GPU 이용료,380928,,2,761856\n"
    "4월 GPU 이용료,368640,,{price},{fee}",
    "months of delivery": PLAIN + "H100 (delivered January 2027),184320,,2,368640\n"
    "H100 (delivered March 2027),184320,,,{rest}",
    "a discount with a date": LISTED + "Discount per order form of February 2027,,,,-{off}",
    "a discount for prepaying": LISTED + "Prepayment discount,,,,-{off}",
    "a discount off another price": LISTED + "Reserved discount off on-demand rate,,,,-{off}",
    "a discount before tax": LISTED + "Discount before tax (excl. storage),,,,△{off}",
    "a total of discounts": LISTED + "Total discount,,,,-{off}\nTotal,,,,{fee}",
    "a discounted rate": PLAIN + "Discount-rate H100 GPUs,368640,GPU-hours,{price},{fee}",
    "savings": LISTED + "Total savings,,,,-{off}\nAmount to pay,,,,{fee}",
    "halves that end at midnight": "Description,From,To,Amount\n"
    "GPUs,2027-04-01 00:00,2027-04-16 00:00,368640\nGPUs,2027-04-16 00:00,2027-05-01 00:00,{rest}",
    "a coupon": LISTED + ",,,ANNUAL (50% off),-{off}",
    "an applied balance": FEE + "Applied balance,,,,-20000",
    "a refund for an outage": FEE + "Credit for outage on 12 March,,,,-3000",
    "a group's heading": PLAIN + "GPU Compute,,,,{fee}\nH100,46080,node-hours,{node},{fee}",
    "a summary": FEE + "GPU charges this period,,,,{fee}",
    "without tax": PLAIN + "Reserved capacity (ex VAT),46080,node-hours,{node},{fee}",
    "tax inside, by its cell": WIDE + "Tax,Amount\nGPUs,368640,{taxed},20% incl.,{gross}\n"
    "Total excluding tax,,,,{fee}\nVAT (20% incl.),,,,{tax}\nTotal,,,,{gross}",
    "tax inside, by its row": "Description,Amount\nGPUs,{gross}\nIncludes VAT 20%,{tax}",
    "tax inside, by the total": "Description,Amount\nGPUs,{gross}\nVAT,{tax}\nTotal,{gross}",
    "tax inside, by its size": WIDE + "Tax,Total\nGPUs,368640,{taxed},{tax},{gross}",
    "tax inside, by the words": WIDE + "Amount\nGPUs (incl. 20% VAT),368640,{taxed},{gross}",
    "tax on top": WIDE + "Tax,Total\nGPUs,368640,{price},{tax},{fee}",
    "a currency in the heading": "Description,Amount USD\nGPUs,{fee}",
    "Korean footers": "품목명,금액\nGPU 이용료,{fee}\n공급가액,{fee}\n부 가 세,{tax}\n합계,{gross}",
}  # fmt: skip


def written(layout, price):
    price = Decimal(price)
    fee = APRIL_HOURS * price
    figures = {"node": 8 * price, "cut": 4 - price, "off": 4 * APRIL_HOURS - fee, "tax": fee / 5}
    figures |= {"taxed": price + price / 5, "rest": fee - APRIL_HOURS}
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
        ("Description,Amount\nGPUs,884736\nTotal incl. VAT,884736\n", "includes tax"),
        ("Prices (VAT 포함)\nDescription,Amount\nGPUs,884736\n", "includes tax"),
        ("Description,Amount\nGPUs 04/03/2027 - 03/04/2027,884736\n", "names other days"),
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


@pytest.mark.parametrize("words", ["Goodwill", "Credit re invoice 7"])
@pytest.mark.parametrize(("kind", "claim"), [("gpu", OVER - 5000), ("payment", OVER)])
def test_a_deduction_that_is_not_understood_holds_the_claim(procurer, words, kind, claim):
    contract = sign(procurer)
    invoice = bill(contract, gpus(price=2.05), line(words, -5000))
    assert (invoice.outcome, claimed(contract)) == ("unknown", {})
    correct_line(invoice, 2, kind=kind, **WHY)
    run_until_idle()
    assert claimed(contract) == {4: claim}


@pytest.mark.parametrize(
    "given",
    [
        {"Promotional credit": -20_000, "Less Amount Paid": -100_000},
        {"Prepaid credits applied": -120_000},
        {"Free service credits": -20_000, "Less prepayment": -100_000},
    ],
)
def test_what_may_have_been_given_under_another_name_is_not_claimed(procurer, given):
    prepaid = {"percent": None, "amount": 1_200_000, "credited": "evenly"}
    terms = {f"prepayment__{key}": value for key, value in prepaid.items()}
    contract = sign(procurer, **terms, price__credits=[{"amount": 20_000, "from_month": 4}])
    invoice = bill(contract, gpus(), *(line(words, amount) for words, amount in given.items()))
    assert (invoice.outcome, claimed(contract)) == ("unknown", {})


@pytest.mark.parametrize(
    "ninth", [gpus(1, 11_520, "node-months"), line("H100 nodes, second tranche", 11_520)]
)
def test_one_more_node_is_no_small_line(procurer, ninth):
    contract = sign(procurer)
    bill(contract, gpus(), ninth)
    assert claimed(contract) == {4: 11_520}


def test_a_day_that_ends_at_the_next_midnight_is_one_day(procurer):
    contract, days = sign(procurer), [date(2027, 4, day) for day in (*range(1, 31), 12)]
    rows = [f"GPUs,{day} 00:00,{day + timedelta(1)} 00:00,24576\n" for day in days]
    [(invoice, _)] = upload(contract, "".join(["Description,From,To,Amount\n", *rows]), number="A")
    correct_invoice(invoice, compared=True, **WHY)
    run_until_idle()
    assert claimed(contract) == {4: 24_576}


@pytest.mark.parametrize(("price", "claims"), [(2, {}), (2.1, {4: APRIL_HOURS / 20})])
def test_a_shortfall_makes_the_fee_up_to_the_minimum(procurer, price, claims):
    contract = sign(procurer, price__minimum_commitment_percent=70)
    shortfall = line("Minimum commitment shortfall", 2 * APRIL_HOURS * 2 // 10)
    invoice = bill(contract, gpus(APRIL_HOURS // 2, price), shortfall)
    assert (invoice.outcome, claimed(contract)) == ("over" if claims else "agrees", claims)


def test_an_unbilled_minimum_hides_no_other_overcharge(procurer):
    contract = sign(procurer, price__minimum_commitment_percent=70, price__setup_fee=5000)
    bill(contract, gpus(APRIL_HOURS // 2), line("Set-up", 8000))
    assert claimed(contract) == {4: 3000}
    assert bill(contract, line("GPUs", 761_856, month=5)).outcome == "unknown"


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


def test_only_the_days_after_a_free_month_may_be_billed(procurer):
    contract = sign(procurer, price__free_months=1, **MID_MONTH)
    assert bill(contract, gpus(512 * 24 * 14, month=2)).outcome == "agrees"


def test_nodes_that_are_not_yet_billed_excuse_no_price(procurer):
    contract = sign(procurer, **MONTHLY)
    bill(contract, gpus(63, 11_780, "node-months"))
    assert claimed(contract) == {4: 6300}


@pytest.mark.parametrize("counted", [{}, {"quantity": Decimal(64 * 24 * 17), "unit": "node-hours"}])
def test_part_of_a_month_by_another_rule_is_not_confirmed(procurer, counted):
    contract = sign(procurer, **MONTHLY, **MID_MONTH)
    stub = line(
        "GPUs", 747_520 * 17 // 30, first=date(2027, 1, 15), last=date(2027, 1, 31), **counted
    )
    assert (bill(contract, stub).outcome, claimed(contract)) == ("unknown", {})


@pytest.mark.parametrize("inclusive", [0, 1])
def test_a_term_from_the_31st_has_whole_months(procurer, inclusive):
    late = {"tender": {"need__start": "2027-01-31"}, "delivery__ready_on": "2027-01-31"}
    contract = sign(procurer, **MONTHLY, **late)
    bounds = [date(2027, *day) for day in ((1, 31), (2, 28), (3, 31), (4, 30))]
    days = [{"first": a, "last": b - timedelta(inclusive)} for a, b in pairwise(bounds)]
    bill(contract, *(gpus(64, 11_780, "node-months", **each) for each in days))
    assert claimed(contract) == {1: 6400, 2: 6400, 3: 6400}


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
