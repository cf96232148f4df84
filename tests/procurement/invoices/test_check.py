"""Every expected amount is worked out by hand from the terms in billing.py."""

from datetime import date
from decimal import Decimal

import pytest

from clustervet.jobs.embedded import run_until_idle
from procurement.services.acceptance import record_delivery
from procurement.services.amendments import end_contract
from tests.procurement.contracts.deeds import WHY, amend
from tests.procurement.invoices.billing import APRIL_HOURS, bill, claimed, found, gpus, line, sign

MAY_HOURS = 512 * 744
BY_THE_MONTH = {"price__per_gpu_hour": None, "price__per_node_month": 11_680}
PREPAID = {"prepayment__percent": None, "prepayment__amount": 1_200_000}
STORAGE = {"price__storage": [{"tier": "fast", "per_month": 100}, {"tier": "cold", "per_month": 9}]}
ONE_TIER = {"price__storage": [{"tier": "fast", "per_month": 100}]}


def counted(description, quantity, unit, price, **more):
    return line(
        description, quantity=Decimal(quantity), unit=unit, unit_price=Decimal(price), **more
    )


#: The terms that differ, the lines, what does not agree, and April's claim.
CASES = {
    "right": ({}, [gpus()], [], 0),
    "right, by the node-hour": ({}, [gpus(64 * 720, 16, "Hours")], [], 0),
    "right, with no quantity": ({}, [line("GPUs", 737_280)], [], 0),
    "a dearer price": ({}, [gpus(price=2.05)], [("price", "over", 18_432)], 18_432),
    "744 hours in April": ({}, [gpus(MAY_HOURS)], [("hours", "over", 24_576)], 24_576),
    "both": (
        {},
        [gpus(MAY_HOURS, 2.05)],
        [("hours", "over", 24_576), ("price", "over", 19_046.4)],
        43_622.4,
    ),
    "a wrong product": (
        {},
        [line("GPUs", 738_280, quantity=Decimal(APRIL_HOURS), unit_price=Decimal(2))],
        [("price", "over", 1000)],
        1000,
    ),
    "unbilled hours do not excuse the price": (
        {},
        [gpus(APRIL_HOURS // 2, 2.05)],
        [("hours", "under", -368_640), ("price", "over", 9216)],
        9216,
    ),
    "a fixed month": ({"price__hours_per_month": 730}, [gpus(512 * 730)], [], 0),
    "a monthly fee": (BY_THE_MONTH, [gpus(64, 11_680, "nodes")], [], 0),
    "a monthly fee, spread over 730 hours": (
        BY_THE_MONTH,
        [gpus(512 * 730, 2)],
        [("hours", "over", 10_382.22), ("price", "under", -10_382.22)],
        0,
    ),
    "a step-up a month early": (
        {"price__step_ups": [{"from_month": 5, "percent": 10}]},
        [gpus(price=2.2)],
        [("step", "over", 73_728)],
        73_728,
    ),
    "a step-up on time": (
        {"price__step_ups": [{"from_month": 4, "percent": 10}]},
        [gpus(price=2.2)],
        [],
        0,
    ),
    "a free month": (
        {"price__free_months": 4},
        [gpus()],
        [("free_month", "over", 737_280)],
        737_280,
    ),
    "a free month, credited": (
        {"price__free_months": 4},
        [gpus(), line("Free month", -737_280)],
        [],
        0,
    ),
    "a spend discount left out": (
        {"price__spend_discounts": [{"from_spend": 1_000_000, "percent": 5}]},
        [gpus()],
        [("price", "over", 36_864)],
        36_864,
    ),
    "a promised credit left out": (
        {"price__credits": [{"amount": 50_000, "from_month": 4}]},
        [gpus(), line("Onboarding credit", -20_000)],
        [("credit", "over", 30_000)],
        30_000,
    ),
    "a prepayment not set off": (
        PREPAID | {"prepayment__credited": "evenly"},
        [gpus()],
        [("set_off", "over", 100_000)],
        100_000,
    ),
    "a prepayment set off": (
        PREPAID | {"prepayment__credited": "evenly"},
        [gpus(), line("Less prepayment", -100_000)],
        [],
        0,
    ),
    "the buyer's own money excuses no price": (
        PREPAID | {"prepayment__credited": "last-months"},
        [gpus(price=2.05), line("Less prepayment", -100_000)],
        [("price", "over", 18_432), ("set_off", "under", -100_000)],
        18_432,
    ),
    "a prepayment with no rule": (PREPAID, [gpus()], [("set_off", "unknown", None)], 0),
    "too large a prepayment": (
        {"prepayment__percent": 10},
        [line("Prepayment", 1_000_000)],
        [("prepayment", "over", 102_976)],
        102_976,
    ),
    "an unagreed prepayment that is used up": (
        {},
        [line("Upfront payment", 737_280), gpus(), line("Less prepayment", -737_280)],
        [("set_off", "unknown", None)],
        0,
    ),
    "a credit whose days run on": (
        PREPAID | {"prepayment__credited": "evenly"},
        [gpus(), line("Less prepayment", -100_000, until=12)],
        [],
        0,
    ),
    "a price that may change": (
        {"price_changes__allowed": True},
        [gpus(price=2.05)],
        [("price", "unknown", None)],
        0,
    ),
    "use above a minimum, at a burst price": (
        {"price__minimum_commitment_percent": 50, "price__burst_per_gpu_hour": 3},
        [gpus(APRIL_HOURS // 2), gpus(1000, 3)],
        [("hours", "unknown", None)],
        0,
    ),
    "a premium in the price": (
        {"price__orchestration_premium_percent": 5},
        [gpus(price=2.1)],
        [],
        0,
    ),
    "a premium twice": (
        {"price__orchestration_premium_percent": 5},
        [gpus(price=2.1), line("Managed Slurm", 36_864)],
        [("price", "over", 36_864)],
        36_864,
    ),
    "support that is included": (
        {},
        [gpus(), line("Support", 900)],
        [("support", "over", 900)],
        900,
    ),
    "support on the bill": (
        STORAGE | {"price__support_percent": 2},
        [gpus(), counted("Fast storage", 100, "TB", 100), line("Support", 15_000)],
        [("support", "over", 54.4)],
        54.4,
    ),
    "storage in another unit": (
        STORAGE,
        [counted("Cold storage", 200_000, "GB-months", "0.01")],
        [("storage", "over", 200)],
        200,
    ),
    "the only storage is the only tier": (
        ONE_TIER,
        [counted("Shared storage", 100, "TB", 110)],
        [("storage", "over", 1000)],
        1000,
    ),
    "snapshots are not the only tier": (
        ONE_TIER,
        [counted("Snapshot storage", 100, "TB", 110)],
        [("storage", "unknown", None)],
        0,
    ),
    "other storage neither accuses nor offsets": (
        ONE_TIER,
        [
            gpus(price=2.05),
            counted("Shared storage", 100, "TB", 100),
            counted("Ultra storage", 10, "TB", 250),
            counted("Infrequent storage", 900, "TB", 20),
        ],
        [("price", "over", 18_432), *[("storage", "unknown", None)] * 2],
        18_432,
    ),
    "a named tier beside other storage": (
        ONE_TIER,
        [counted("Fast storage", 100, "TB", 110), counted("Object storage", 900, "TB", 20)],
        [("storage", "over", 1000), ("storage", "unknown", None)],
        1000,
    ),
    "storage of either tier": (
        STORAGE,
        [counted("Storage", 100, "TB", 110)],
        [("storage", "unknown", None)],
        0,
    ),
    "free egress offsets nothing": (
        {"price__egress_per_tb": 90},
        [gpus(price=2.05), counted("Egress, free allowance", 100, "TB", 0)],
        [("price", "over", 18_432), ("egress", "under", -9000)],
        18_432,
    ),
    "cheaper egress within the region offsets nothing": (
        {"price__egress_per_tb": 90},
        [counted("Egress", 10, "TB", 95), counted("Regional egress", 100, "TB", 20)],
        [("egress", "over", 50), ("egress", "under", -7000)],
        50,
    ),
    "storage with no price": ({}, [line("Storage", 900)], [("storage", "unknown", None)], 0),
    "a second set-up fee": (
        {"price__setup_fee": 5000},
        [line("Set-up", 5000), line("Set-up", 5000)],
        [("setup", "over", 5000)],
        5000,
    ),
    "what is not compared": (
        {},
        [
            line("VAT 20%", 9),
            line("GPUs", 9, currency="EUR"),
            line("A100 GPUs", 9),
            line("H100 GPUs (on demand)", 9),
        ],
        [("tax", "apart", None), *[("gpu", "unknown", None)] * 2, ("other", "unknown", None)],
        0,
    ),
    "a service credit hides nothing": (
        {},
        [gpus(price=2.05), line("SLA credit for March", -20_000)],
        [("price", "over", 18_432), ("settlement", "apart", None)],
        18_432,
    ),
}


@pytest.mark.one_database
@pytest.mark.parametrize("case", CASES)
def test_an_invoice_against_the_contract(procurer, case):
    terms, lines, differences, claim = CASES[case]
    contract = sign(procurer, **terms)
    invoice = bill(contract, *lines)
    assert found(contract) == differences
    assert claimed(contract) == ({4: claim} if claim else {})
    offset = all(amount for _, _, amount in differences) and not sum(d[2] for d in differences)
    assert (invoice.outcome == "agrees") == offset


def test_gpus_are_billed_only_from_their_acceptance(procurer):
    contract = sign(procurer, delivered=False, delivery__billing_starts="acceptance")
    invoice = bill(contract, gpus(MAY_HOURS, month=1))
    assert (found(contract), claimed(contract)) == ([("unconfirmed", "unknown", None)], {})
    assert invoice.outcome == "unknown"

    # Silence counts as acceptance after 21 days, so 22 to 31 January are due.
    record_delivery(contract.tranches.get(), date(2027, 1, 1))
    run_until_idle()
    assert found(contract) == [("not_accepted", "over", 512 * 24 * 21 * 2)]
    assert claimed(contract) == {1: 516_096}


def test_a_tranche_that_is_not_yet_due_is_not_billed(procurer):
    tranches = [{"gpus": 256, "delivery": f"2027-{day}"} for day in ("01-01", "04-11")]
    contract = sign(
        procurer, delivery__ready_on=None, delivery__long_stop=None, price__tranches=tranches
    )
    bill(contract, gpus(256 * 720, 2.1), gpus(256 * 480), gpus(256 * 240))
    assert found(contract) == [("not_accepted", "over", 256 * 240 * 2), ("price", "over", 18_432)]
    findings = contract.claims.get().overcharge.findings
    assert [each.places for each in findings] == [[f"Invoice INV-1, line {n}"] for n in (3, 1)]


def test_a_contract_that_bills_from_signature_allows_the_days_before_the_term(procurer):
    contract = sign(procurer, delivery__billing_starts="signature")
    bill(contract, gpus(MAY_HOURS, first=date(2026, 12, 1), last=date(2026, 12, 31)))
    assert claimed(contract) == {12: 512 * 24 * 9 * 2}


def test_a_quarter_follows_an_amendment_within_it_and_an_early_end(procurer):
    contract = sign(procurer)
    bill(contract, gpus(512 * 24 * 91, until=6))
    amend(contract, date(2027, 6, 1), terms__price__per_gpu_hour="1.9")
    assert claimed(contract) == {4: 36_864}
    end_contract(contract, ended_on=date(2027, 5, 31), **WHY)
    run_until_idle()
    assert claimed(contract) == {4: 737_280}


def test_days_after_the_term_are_unknown(procurer):
    contract = sign(procurer)
    bill(contract, gpus(MAY_HOURS, 3, first=date(2028, 1, 1), last=date(2028, 1, 31)))
    assert found(contract) == [("gpu_fee", "unknown", None)]


@pytest.mark.parametrize(("month", "hours"), [(3, 744), (10, 745), (10, 744)])
def test_a_change_of_the_clocks_is_no_overcharge(procurer, month, hours):
    contract = sign(procurer, timezone="Europe/London")
    bill(contract, gpus(512 * hours, month=month))
    assert found(contract) == []


def test_a_contract_is_checked_in_its_own_currency(procurer):
    rate = {"base": "USD", "quote": "KRW", "rate": 1400, "dated": "2026-11-01", "source": "Made"}
    tender = {"need__currency": "KRW", "exchange_rates": [rate]}
    contract = sign(procurer, tender=tender, **PREPAID, prepayment__credited="evenly")
    bill(contract, gpus(price=2.05))
    assert claimed(contract) == {4: 118_432}


def test_a_set_off_that_is_made_up_later_is_no_longer_claimed(procurer):
    contract = sign(procurer, **PREPAID, prepayment__credited="evenly")
    bill(contract, gpus())
    assert claimed(contract) == {4: 100_000}
    bill(contract, gpus(MAY_HOURS, month=5), line("Less prepayment", -200_000, month=5))
    assert claimed(contract) == {}
