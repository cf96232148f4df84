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
#: The first tag must have a value, as a current portion alone is not the debt. Others are added.
DEBT = (
    ("LongTermDebt", "ShortTermBorrowings"),
    ("DebtLongtermAndShorttermCombinedAmount",),
    ("LongTermDebtNoncurrent", "LongTermDebtCurrent", "ShortTermBorrowings"),
    ("ConvertibleDebtNoncurrent", "ConvertibleDebtCurrent", "ShortTermBorrowings"),
    ("Borrowings",),
    ("LongtermBorrowings", "CurrentBorrowingsAndCurrentPortionOfNoncurrentBorrowings"),
)
ALL = frozenset(tag for tags in (*FLOWS.values(), *BALANCES.values(), *DEBT) for tag in tags)
