"""A bidder's accounts and debts. None means not stated."""

from dataclasses import dataclass
from typing import Annotated

from clustervet.schema import (
    Amount,
    Currency,
    Day,
    Name,
    Percent,
    PositiveCount,
    SignedAmount,
    Typed,
)
from clustervet.terms.declaration import Term, Unit


@dataclass(frozen=True, kw_only=True)
class FinancialPeriod(Typed):
    """One set of accounts, in whole currency units. Flows cover `months` to `period_end`."""

    period_end: Annotated[Day, Term("Period ends on", "The date of the balance sheet.")]
    months: Annotated[
        PositiveCount | None,
        Term(
            "Length of the period",
            "12 for a full year.",
            Unit.MONTHS,
            manual="Without it the ratios assume 12, and the financing risk is unknown.",
        ),
    ] = None
    audited: Annotated[
        bool | None, Term("Audited", "Yes if an independent auditor has signed these accounts.")
    ] = None
    revenue: Annotated[Amount | None, Term("Revenue", "Over the period.", Unit.ACCOUNTS)] = None
    ebit: Annotated[
        SignedAmount | None,
        Term("Operating profit (EBIT)", "Over the period; negative for a loss.", Unit.ACCOUNTS),
    ] = None
    ebitda: Annotated[
        SignedAmount | None,
        Term(
            "EBITDA",
            "Operating profit plus depreciation and amortisation, with no other adjustment.",
            Unit.ACCOUNTS,
        ),
    ] = None
    interest: Annotated[
        Amount | None,
        Term("Interest expense", "Over the period, as a positive number.", Unit.ACCOUNTS),
    ] = None
    operating_cash_flow: Annotated[
        SignedAmount | None,
        Term("Operating cash flow", "Over the period; negative for an outflow.", Unit.ACCOUNTS),
    ] = None
    capex: Annotated[
        Amount | None,
        Term("Capital expenditure", "Over the period, as a positive number.", Unit.ACCOUNTS),
    ] = None
    cash: Annotated[
        Amount | None,
        Term("Cash", "Unrestricted cash and equivalents at the period's end.", Unit.ACCOUNTS),
    ] = None
    undrawn_credit: Annotated[
        Amount | None,
        Term("Undrawn credit", "Committed credit lines not yet drawn.", Unit.ACCOUNTS),
    ] = None
    debt: Annotated[
        Amount | None, Term("Debt", "All borrowings, without leases.", Unit.ACCOUNTS)
    ] = None
    working_capital: Annotated[
        SignedAmount | None,
        Term("Working capital", "Current assets less current liabilities.", Unit.ACCOUNTS),
    ] = None
    retained_earnings: Annotated[
        SignedAmount | None,
        Term("Retained earnings", "Negative for an accumulated deficit.", Unit.ACCOUNTS),
    ] = None
    assets: Annotated[
        Amount | None, Term("Total assets", "At the period's end.", Unit.ACCOUNTS)
    ] = None
    liabilities: Annotated[
        Amount | None, Term("Total liabilities", "At the period's end.", Unit.ACCOUNTS)
    ] = None
    equity: Annotated[
        SignedAmount | None, Term("Equity", "Including non-controlling interests.", Unit.ACCOUNTS)
    ] = None

    @property
    def months_covered(self) -> int:
        return self.months or 12


@dataclass(frozen=True, kw_only=True)
class Maturity(Typed):
    due: Annotated[Day, Term("Repayment due on", "The day on which it falls due.")]
    amount: Annotated[
        Amount, Term("Amount to repay", "Principal only, without interest.", Unit.ACCOUNTS)
    ]


@dataclass(frozen=True, kw_only=True)
class Finances(Typed):
    currency: Annotated[
        Currency | None,
        Term("Currency of the accounts", "Taken as the currency of the price unless given."),
    ] = None
    newest_accounts_to: Annotated[
        Day | None,
        Term(
            "Newest accounts run to",
            "The end of the latest period for which accounts exist, audited or not.",
            manual="No statement may end later.",
        ),
    ] = None
    statements: Annotated[
        tuple[FinancialPeriod, ...],
        Term(
            "Financial statements",
            "One for each period, in whole currency units: not thousands or millions.",
            manual="An [SEC filing](filings.md) among the evidence takes the place of a "
            "statement for the same period.",
        ),
    ] = ()
    maturities: Annotated[
        tuple[Maturity, ...] | None,
        Term("Debt repayments", "One for each repayment of debt that is still to come."),
    ] = None
    gpu_backed_loans: Annotated[
        bool | None, Term("Loans secured on GPUs", "Yes if any of your debt is secured on GPUs.")
    ] = None
    largest_customer_percent: Annotated[
        Percent | None, Term("Largest customer's share", "Of your revenue.", Unit.PERCENT)
    ] = None
    vendor_backstop: Annotated[
        bool | None,
        Term("Vendor backstop", "Yes if a chip maker has promised to rent your unsold capacity."),
    ] = None
    agency_rating: Annotated[
        Name | None,
        Term("Agency credit rating", "Such as BB+ or Ba1, or “none” if no agency rates you."),
    ] = None

    def __post_init__(self) -> None:
        newest = self.newest_accounts_to
        if newest and any(each.period_end > newest for each in self.statements):
            raise ValueError("should give no accounts that end after newest_accounts_to")
