"""Financing: what the provider owes, and what its lenders and backers can do."""

from datetime import date
from decimal import Decimal

from clustervet.i18n.messages import msg
from clustervet.money import Money
from procurement.risks.accounts import MONTH_DAYS, Accounts
from procurement.risks.case import Case
from procurement.risks.declaration import Question, Rule, TermRule
from procurement.risks.findings import Findings
from procurement.terms.finances import FinancialPeriod

DEBT_DUE_IN_TERM = Rule(
    "financing.debt_due_in_term",
    "Debt must be refinanced during the term",
    concern="Debt due in the term is beyond cash and cash flow",
    why="If lenders refuse, the provider could fail while the contract is running.",
    ask="Obtain the refinancing plan, and a right to terminate on a default to lenders.",
)
DEBT_OUTLASTS_CONTRACT = Rule(
    "financing.debt_outlasts_contract",
    "Loans run on after the contract",
    caution="The provider borrows against GPUs, and debt falls due after the term",
    why="The provider is counting on renting out older GPUs later, at prices that may have fallen.",
    ask="Ask which signed contracts repay those loans.",
)
ASK_MATURITIES = Question(
    "financing.maturities_unknown",
    "When debt falls due",
    "How much of your debt falls due, and on which dates?",
)


def check_repayments(case: Case, found: Findings, chosen: Accounts) -> Money | None:
    """Gives the debt that falls due in the term."""
    finances, end, accounts = case.bid.finances, case.cost.ends_on, chosen.statement
    currency = finances.currency or case.bid.price.currency
    if (amount := debt_due(case, accounts, end)) is None:
        found.unknown(ASK_MATURITIES, "finances.maturities")
        return None
    due = Money.total(amount, currency)
    accounts = accounts if chosen.in_bid_currency else None
    if accounts and accounts.cash is not None and accounts.operating_cash_flow is not None:
        months = Decimal(max(0, (end - case.as_of).days) / MONTH_DAYS)
        monthly = max(accounts.operating_cash_flow, Decimal(0)) / accounts.months_covered
        means = accounts.cash + monthly * months
        if amount > means:
            fact = msg(
                "risk.financing.debt_due_in_term.fact",
                "Debt of {due} falls due before the contract ends. Today's cash and operating "
                "cash flow would provide {means}.",
                due=due,
                means=Money.total(means, currency),
            )
            found.flag(
                DEBT_DUE_IN_TERM,
                fact,
                "finances.maturities",
                evidence=chosen.filed,
            )
    later = sum(m.amount for m in finances.maturities or () if m.due > end)
    if later and finances.gpu_backed_loans:
        fact = msg(
            "risk.financing.debt_outlasts_contract.fact",
            "The provider borrows against GPUs, and {later} of its debt falls due after the term.",
            later=Money.total(later, currency),
        )
        found.flag(DEBT_OUTLASTS_CONTRACT, fact, "finances.maturities")
    return due


def debt_due(case: Case, accounts: FinancialPeriod | None, until: date) -> Decimal | None:
    maturities = case.bid.finances.maturities
    if maturities is None:
        return Decimal(0) if accounts and accounts.debt == 0 else None
    return sum((m.amount for m in maturities if case.as_of <= m.due <= until), Decimal(0))


LENDERS_MAY_SEIZE = TermRule(
    "financing.lenders_may_seize",
    "Lenders could take the GPUs",
    concern="GPUs secure loans, and the lenders have not agreed to leave the service running",
    term="exit.lender_non_disturbance",
    bad=(False,),
    fact="The provider has loans secured on GPUs, and its lenders have not agreed to leave the "
    "service running.",
    why="After a default, the lenders' claim on the hardware comes before the buyer's contract.",
    ask="Obtain a non-disturbance agreement signed by the lenders.",
    question=Question(
        "financing.lender_non_disturbance_unknown",
        "The lenders' rights",
        "Have your lenders agreed in writing to leave our service running if you default?",
    ),
)
ASK_GPU_LOANS = Question(
    "financing.gpu_loans_unknown",
    "Loans secured on GPUs",
    "Are the GPUs, or our contract, pledged as security for a loan?",
)


def check_lenders(case: Case, found: Findings) -> None:
    found.expect(ASK_GPU_LOANS, "finances.gpu_backed_loans")
    if case.bid.finances.gpu_backed_loans:
        found.check(LENDERS_MAY_SEIZE)


VENDOR_BACKSTOP = Rule(
    "financing.vendor_backstop",
    "A vendor props up the provider's revenue",
    caution="A vendor has promised to rent unsold capacity",
    why="Its sales may overstate what customers really want, and the support can end.",
    ask="Ask for the size, the conditions and the end date of the backstop.",
)


def check_backstop(case: Case, found: Findings) -> None:
    if case.bid.finances.vendor_backstop:
        fact = msg(
            "risk.financing.vendor_backstop.fact",
            "A hardware vendor has agreed to buy capacity that the provider cannot sell.",
        )
        found.flag(VENDOR_BACKSTOP, fact, "finances.vendor_backstop")
