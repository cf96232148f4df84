"""The sample's company and figures are invented. Expected values are worked out beside them."""

import hashlib
import json
from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from clustervet import schema
from clustervet.errors import InputError
from clustervet.intake.document import Document
from clustervet.intake.hints import Hints
from clustervet.intake.registry import read_file
from clustervet.jobs.embedded import run_until_idle
from procurement.assessment.assess import assess_bid
from procurement.assessment.inputs import BidInputs
from procurement.readers.companyfacts import read_filing
from procurement.risks.results import Level
from procurement.services.inputs import inputs_for
from ratings.services.evidence import add_evidence
from tests.procurement.risks.samples import ACCOUNTS, AS_OF, assess, raised
from tests.support import BID_TOML, make_bid

SAMPLE = Path(__file__).with_name("companyfacts-invented.json")
MILLION = 10**6
FOREIGN, DISAGREE = "financing.foreign_filing", "financing.accounts_disagree"


def filing(as_of=AS_OF):
    return read_filing(Document(SAMPLE), as_of, sha256="ab")


def summary(tmp_path, text):
    path = tmp_path / "facts.json"
    path.write_text(text)
    (reading,) = read_file(path, Hints(), name=path.name)
    return reading.summary


def changed(change):
    company = json.loads(SAMPLE.read_text())
    change(company["facts"]["us-gaap"])
    return json.dumps(company)


def test_the_summary_is_of_the_latest_fiscal_year(tmp_path):
    # Not the proxy statement's 801, the fourth quarter's 270, or 2024's 200 with the same `fy`.
    assert summary(tmp_path, SAMPLE.read_text()) == {
        "entity": "INVENTED COMPUTE, INC. /DE/",
        "currency": "USD",
        "period_end": "2025-12-31",
        "revenue": 800 * MILLION,
        "ebitda": 400 * MILLION,
        "debt": 1200 * MILLION,
        "cash": 210 * MILLION,
        "ebitda_interest_cover": 400 / 80,
        "net_debt_to_ebitda": (1200 - 210) / 400,
        "altman_z2": round((6.56 * 100 - 3.26 * 100 + 6.72 * 100) / 2000 + 1.05 * 500 / 1500, 3),
    }


def test_ifrs_and_a_change_of_currency(tmp_path):
    def concept(value, **period):
        fact = {"end": "2025-12-31", "val": value, "form": "20-F", "filed": "2026-04-01"} | period
        older = (
            fact | {"end": "2024-12-31", "val": 999} | ({"start": "2024-01-01"} if period else {})
        )
        return {"units": {"RUB": [older, older], "EUR": [fact]}}

    flows = {
        "Revenue": 90,
        "ProfitLossFromOperatingActivities": 10,
        "AdjustmentsForDepreciationAndAmortisationExpense": 30,
        "FinanceCosts": 0,
    }
    tags = {tag: concept(value, start="2025-01-01") for tag, value in flows.items()}
    tags |= {"Borrowings": concept(5), "CashAndCashEquivalents": concept(25)}
    company = {"cik": "0000000000", "entityName": "Invented N.V.", "facts": {"ifrs-full": tags}}
    assert summary(tmp_path, json.dumps(company)) == {
        "entity": "Invented N.V.",
        "currency": "EUR",
        "period_end": "2025-12-31",
        **{"revenue": 90, "ebitda": 40, "debt": 5, "cash": 25},
        "net_debt_to_ebitda": -0.5,
    }


def test_a_current_portion_alone_is_not_the_debt(tmp_path):
    text = changed(lambda tags: tags.update(LongTermDebtCurrent=tags.pop("LongTermDebt")))
    assert not {"debt", "net_debt_to_ebitda"} & summary(tmp_path, text).keys()


def test_a_figure_with_the_wrong_sign_is_unknown(tmp_path):
    found = summary(tmp_path, SAMPLE.read_text().replace('"val": 80000000,', '"val": -80000000,'))
    assert "ebitda_interest_cover" not in found
    assert found["ebitda"] == 400 * MILLION


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SAMPLE.read_text()[:900], "cut off"),
        (SAMPLE.read_text() * 2, "several companies"),
        (SAMPLE.read_text().replace("10-K", "S-1"), "no fiscal year"),
        (SAMPLE.read_text().replace("2026-02-20", "soon"), "damaged"),
    ],
    ids=["cut", "twice", "no year", "bad date"],
)
def test_refusals(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        summary(tmp_path, text)


def test_only_what_was_filed_by_the_day_counts():
    assert filing(date(2026, 2, 19)).statements == ()
    (first,) = filing(date(2026, 2, 20)).statements
    (amended,) = filing(date(2026, 8, 6)).statements
    assert (first.cash, amended.cash) == (200 * MILLION, 210 * MILLION)


def test_the_year_rolls_forward_to_the_last_complete_quarter():
    # September has cash and revenue, but its other tags have stopped.
    latest = filing().statements[-1]
    assert (latest.period_end, latest.months, latest.audited) == (date(2026, 6, 30), 12, False)
    assert latest.revenue == (800 + 600 - 300) * MILLION
    assert (latest.ebitda, latest.debt) == ((400 + 260 - 160) * MILLION, 1700 * MILLION)
    assert filing().source.dated == date(2026, 8, 7)


def leverage(risks):
    return next(ratio.value for ratio in risks.financing.ratios if ratio.key == "leverage")


def test_typed_accounts_give_way_and_the_difference_is_shown():
    risks = assess(filings=(filing(),))
    assert leverage(risks) == (1700 - 150) / 500
    flags = {flag.rule: flag for flag in risks.flags}
    assert "Debt is $400.00 in the bid and $1,700,000,000 in the filing" in str(
        flags[DISAGREE].fact
    )
    assert str(flags["financing.runway"].source) == SAMPLE.name
    assert "financing.unaudited_accounts" not in flags


def test_rounded_accounts_agree_and_fill_gaps():
    typed = {"period_end": "2026-06-27", "debt": 1690 * MILLION, "undrawn_credit": 5}
    risks = assess({"finances.statements": [typed]}, filings=(filing(),))
    assert not {FOREIGN, DISAGREE} & raised(risks).keys()
    assert "Taken from the bid instead: Undrawn credit." in str(risks.financing.accounts_note)


def test_later_typed_accounts_are_used_and_marked():
    typed = ACCOUNTS | {"period_end": "2026-09-30"}
    terms = {"finances.statements": [typed], "finances.newest_accounts_to": "2026-09-30"}
    risks = assess(terms, filings=(filing(),))
    assert leverage(risks) == pytest.approx((400 - 260) / 300)
    assert "no filing confirms them" in str(risks.financing.accounts_note)


def test_accounts_in_another_currency_are_not_set_against_the_bids_debts():
    due = [{"due": "2027-06-01", "amount": 10**12}]
    risks = assess({"finances.currency": "KRW", "finances.maturities": due}, filings=(filing(),))
    assert not {DISAGREE, "financing.debt_due_in_term"} & raised(risks).keys()
    assert next(r.value for r in risks.financing.ratios if r.key == "liquidity_cover") is None


@pytest.mark.parametrize(
    ("signer", "guarantor", "counts"),
    [
        ("Invented Compute Incorporated", "none", True),
        ("Invented SPV LLC", "invented compute inc", True),
        ("Invented Compute LLC", "none", False),
        ("Invented Compute SPV II, Inc.", "none", False),
        (None, None, False),
    ],
)
def test_only_the_signers_or_the_guarantors_filing_counts(signer, guarantor, counts):
    rich = replace(filing().statements[-1], cash=Decimal(10**12))
    terms = {"parties.signing_entity": signer, "parties.guarantor": guarantor}
    risks = assess(
        terms | {"finances.statements": []}, filings=(replace(filing(), statements=(rich,)),)
    )
    assert (FOREIGN not in raised(risks)) == counts
    assert (risks.financing.accounts_to is not None) == counts
    assert (risks.financing.level is not Level.UNKNOWN) == counts


def test_leaving_out_a_weak_guarantor_does_not_clear_the_bid():
    terms = {"parties.signing_entity": "Invented Subsidiary LLC"}
    named = assess(terms | {"parties.guarantor": "Invented Compute Inc."}, filings=(filing(),))
    silent = assess(terms | {"parties.guarantor": None}, filings=(filing(),))
    assert (named.financing.level, silent.financing.level) == (Level.HIGH, Level.UNKNOWN)


def test_a_filing_reaches_the_snapshot_which_recomputes_from_its_inputs(procurer):
    bid = make_bid(procurer, toml=BID_TOML + '[parties]\nsigning_entity = "Invented Compute Inc."')
    add_evidence(bid.cluster, SAMPLE, name="facts.json", owner=procurer.organisation)
    run_until_idle()
    snapshot = assess_bid(inputs_for(bid.revision, AS_OF))
    financing = snapshot.risks.financing
    assert financing.accounts_to == date(2026, 6, 30)
    sha256 = hashlib.sha256(SAMPLE.read_bytes()).hexdigest()
    assert sha256 in {source.sha256 for flag in financing.flags for source in flag.sources}
    assert assess_bid(schema.load(BidInputs, schema.dump(snapshot.inputs))) == snapshot
    early = inputs_for(bid.revision, date(2026, 1, 1))
    assert "filing.too_late" in [note.code for note in early.notes]


def filed(tmp_path, flows=(), **balances):
    """One annual report, in millions."""
    common = {"end": "2025-12-31", "accn": "1", "form": "10-K", "filed": "2026-02-20"}
    facts = {tag: common | {"val": value * MILLION} for tag, value in balances.items()}
    for tag, value in ({"Revenues": 1} | dict(flows)).items():
        facts[tag] = common | {"start": "2025-01-01", "val": value * MILLION}
    tags = {tag: {"units": {"USD": [fact]}} for tag, fact in facts.items()}
    path = tmp_path / "facts.json"
    path.write_text(
        json.dumps({"cik": 1, "entityName": "Invented Inc.", "facts": {"us-gaap": tags}})
    )
    return read_filing(Document(path), AS_OF, sha256="ab").statements[-1]


@pytest.mark.parametrize(
    ("balances", "debt"),
    [
        ({"LongTermDebtNoncurrent": 700, "LongTermDebtCurrent": 200}, 900),
        (
            {"LongTermDebtNoncurrent": 700, "LongTermDebtCurrent": 200, "ShortTermBorrowings": 50},
            950,
        ),
        # DebtCurrent already holds the current portion.
        ({"LongTermDebtNoncurrent": 700, "LongTermDebtCurrent": 200, "DebtCurrent": 250}, 950),
        ({"LongTermDebt": 900, "LongTermDebtCurrent": 200, "ShortTermBorrowings": 50}, 950),
        ({"LongTermDebtCurrent": 200}, None),
    ],
)
def test_debt_is_the_whole_of_it_and_counted_once(tmp_path, balances, debt):
    assert filed(tmp_path, **balances).debt == (debt and debt * MILLION)


def test_a_part_of_revenue_or_interest_does_not_stand_for_the_whole(tmp_path):
    flows = {
        "RevenueFromContractWithCustomerExcludingAssessedTax": 40,
        "Revenues": 500,
        "InterestExpense": 3,
        "InterestExpenseNonoperating": 80,
    }
    statement = filed(tmp_path, flows, Assets=1000)
    assert (statement.revenue, statement.interest) == (500 * MILLION, 80 * MILLION)
