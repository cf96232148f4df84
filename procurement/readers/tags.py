"""The US-GAAP and IFRS tags behind each item of a statement, the most fitting first."""

FLOWS = {
    "revenue": (
        "RevenueFromContractWithCustomerExcludingAssessedTax",
        "Revenues",
        "RevenueFromContractWithCustomerIncludingAssessedTax",
        "Revenue",
        "RevenueFromContractsWithCustomers",
    ),
    "ebit": ("OperatingIncomeLoss", "ProfitLossFromOperatingActivities"),
    "depreciation": (
        "DepreciationDepletionAndAmortization",
        "DepreciationAndAmortization",
        "DepreciationAmortizationAndAccretionNet",
        "AdjustmentsForDepreciationAndAmortisationExpense",
        "DepreciationAndAmortisationExpense",
    ),
    "interest": (
        "InterestExpenseNonoperating",
        "InterestExpenseDebt",
        "InterestExpense",
        "InterestAndDebtExpense",
        "FinanceCosts",
    ),
    "operating_cash_flow": (
        "NetCashProvidedByUsedInOperatingActivities",
        "NetCashProvidedByUsedInOperatingActivitiesContinuingOperations",
        "CashFlowsFromUsedInOperatingActivities",
        "CashFlowsFromUsedInOperations",
    ),
    "capex": (
        "PaymentsToAcquirePropertyPlantAndEquipment",
        "PaymentsToAcquireProductiveAssets",
        "PurchaseOfPropertyPlantAndEquipmentClassifiedAsInvestingActivities",
    ),
}
BALANCES = {
    "cash": ("CashAndCashEquivalentsAtCarryingValue", "CashAndCashEquivalents"),
    "current_assets": ("AssetsCurrent", "CurrentAssets"),
    "current_liabilities": ("LiabilitiesCurrent", "CurrentLiabilities"),
    "retained_earnings": ("RetainedEarningsAccumulatedDeficit", "RetainedEarnings"),
    "assets": ("Assets",),
    "liabilities": ("Liabilities",),
    "equity": (
        "StockholdersEquityIncludingPortionAttributableToNoncontrollingInterest",
        "StockholdersEquity",
        "Equity",
    ),
}
#: A company may use any of these for a part, such as one loan's interest, so the largest is taken.
TOTALS = ("revenue", "interest", "capex")
#: With its current portion, and without short-term borrowings.
LONG_TERM_DEBT = (
    "LongTermDebt",
    "LongTermDebtAndCapitalLeaseObligationsIncludingCurrentMaturities",
)
ALL_DEBT = ("DebtLongtermAndShorttermCombinedAmount", "Borrowings")
NONCURRENT_DEBT = (
    "LongTermDebtNoncurrent",
    "LongTermDebtAndCapitalLeaseObligations",
    "ConvertibleDebtNoncurrent",
    "LongtermBorrowings",
)
#: Due within a year: all of it, the part of long-term debt, and what was borrowed short.
CURRENT_DEBT = ("DebtCurrent", "CurrentBorrowingsAndCurrentPortionOfNoncurrentBorrowings")
CURRENT_PORTION = (
    "LongTermDebtCurrent",
    "LongTermDebtAndCapitalLeaseObligationsCurrent",
    "ConvertibleDebtCurrent",
    "CurrentPortionOfLongtermBorrowings",
)
SHORT_TERM_DEBT = ("ShortTermBorrowings", "CommercialPaper", "ShorttermBorrowings")
_DEBTS = LONG_TERM_DEBT, ALL_DEBT, NONCURRENT_DEBT, CURRENT_DEBT, CURRENT_PORTION, SHORT_TERM_DEBT
ALL = frozenset(tag for tags in (*FLOWS.values(), *BALANCES.values(), *_DEBTS) for tag in tags)
