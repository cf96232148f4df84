"""The financing risk: whether the provider will last, and what the buyer loses if it does not."""

from datetime import date, timedelta
from decimal import Decimal

from clustervet.messages import Message, msg
from clustervet.money import Money
from pricing.indices.series import PriceVerdict, place_in_index
from procurement.risks.accounts import (
    ACCOUNTS,
    Accounts,
    are_the_newest,
    choose_accounts,
    has_foreign_filing,
)
from procurement.risks.case import Case
from procurement.risks.chain import trace_chain
from procurement.risks.findings import Findings
from procurement.risks.prepayment import assess_prepayment
from procurement.risks.ratios import credit_ratios, default_percent, letter_grade
from procurement.risks.results import Band, FinancingRisk, Ratio, Severity
from procurement.risks.wording import financing as say
from procurement.terms.finances import Statement

_MONTH_DAYS = 365.25 / 12
_UNRATED = {"none", "unrated", "not rated", "nr", "없음"}
#: By ratio: its rule, the term behind it, and how grave it is when weak and when stretched.
_RATIO_RULES = {
    "interest_cover": (say.INTEREST_COVER, ACCOUNTS, Severity.RED_FLAG, Severity.CONCERN),
    "leverage": (say.LEVERAGE, ACCOUNTS, Severity.RED_FLAG, Severity.CONCERN),
    "runway_months": (say.RUNWAY, ACCOUNTS, Severity.RED_FLAG, Severity.CONCERN),
    "ebit_cover": (say.EBIT_COVER, ACCOUNTS, Severity.CONCERN, None),
    "liquidity_cover": (say.LIQUIDITY_COVER, "finances.maturities", Severity.CONCERN, None),
    "largest_customer_percent": (
        say.CONCENTRATION,
        "finances.largest_customer_percent",
        Severity.CONCERN,
        Severity.CAUTION,
    ),
    "altman_z2": (say.ALTMAN, ACCOUNTS, Severity.CAUTION, None),
}


def assess_financing(case: Case) -> FinancingRisk:
    found, finances = case.findings(), case.bid.finances
    chosen = choose_accounts(case, found)
    accounts = chosen.statement
    principal = _debt_due(case, accounts, case.as_of + timedelta(days=365))
    grade = _agency_grade(case, found)
    at_risk = assess_prepayment(case, found, grade)
    signer = _signer(case, found)
    ratios = credit_ratios(
        accounts,
        case.rules.financing,
        principal_due_in_a_year=principal if chosen.in_bid_currency or not principal else None,
        largest_customer_percent=finances.largest_customer_percent,
    )
    by_key = {ratio.key: ratio for ratio in ratios}
    _accounts(case, found, chosen, by_key)
    due = _debt(case, found, chosen)
    _lenders(case, found)
    found.check(*say.TERM_RULES)
    _price(case, found)
    return FinancingRisk(
        **found.settle(msg("risk.financing", "Financing")),
        accounts_to=accounts.period_end if accounts else None,
        accounts_note=chosen.note,
        ratios=ratios,
        runway_months=by_key["runway_months"].value,
        debt_due_in_term=due,
        signer=signer,
        exposure=at_risk.exposure,
        peak_unsecured=at_risk.peak,
        peak_month=at_risk.peak_month,
        unsecured_percent=at_risk.percent,
        expected_loss=at_risk.expected_loss,
        loss_note=at_risk.note,
        chain=trace_chain(case, by_key),
    )


def _agency_grade(case: Case, found: Findings) -> str | None:
    rating, rules = case.bid.finances.agency_rating, case.rules.financing
    if rating and rating.strip().casefold() in _UNRATED:
        return None
    if (grade := letter_grade(rating or "")) is None:
        found.unknown(say.ASK_AGENCY_RATING, "finances.agency_rating", decisive=True)
        return None
    yearly = default_percent(grade, 1, rules)
    if yearly >= rules.concern_default_percent:
        fact = msg(
            "risk.financing.weak_agency_rating.fact",
            "The provider is rated {rating}. About {percent:.0f}% of companies with that grade "
            "default within a year.",
            rating=rating,
            percent=yearly,
        )
        grave = yearly >= rules.red_flag_default_percent
        severity = Severity.RED_FLAG if grave else Severity.CONCERN
        found.flag(say.WEAK_AGENCY_RATING, severity, fact, "finances.agency_rating")
    return grade


def _signer(case: Case, found: Findings) -> Message:
    parties, kind = case.bid.parties, "parties.signer_is_special_purpose"
    signer = parties.signing_entity or msg("risk.signer.unnamed", "A company that is not named")
    terms = ("parties.signing_entity",) if case.guarantor else ("parties.signing_entity", kind)
    found.expect(say.ASK_SIGNER, *terms, decisive=True)
    if case.guarantor:
        return msg(
            "risk.signer.guaranteed",
            "{signer} signs, and {guarantor} guarantees its obligations.",
            signer=signer,
            guarantor=case.guarantor,
        )
    shell = bool(parties.signer_is_special_purpose)
    found.expect(say.ASK_GUARANTOR, "parties.guarantor", decisive=shell or has_foreign_filing(case))
    if parties.guarantor is None:
        return msg(
            "risk.signer.guarantor_unstated",
            "{signer} signs. The bid does not say whether anyone guarantees its obligations.",
            signer=signer,
        )
    if not shell:
        return msg("risk.signer.alone", "{signer} signs, with no guarantor.", signer=signer)
    fact = msg(
        "risk.financing.shell_signer.fact",
        "{signer} signs. It is a special-purpose company, and nobody guarantees its obligations.",
        signer=signer,
    )
    found.flag(say.SHELL_SIGNER, Severity.RED_FLAG, fact, kind, "parties.guarantor")
    return fact


def _accounts(case: Case, found: Findings, chosen: Accounts, ratios: dict[str, Ratio]) -> None:
    accounts = chosen.statement
    found.expect(say.ASK_CONCENTRATION, "finances.largest_customer_percent")
    for key, (rule, term, if_weak, if_stretched) in _RATIO_RULES.items():
        ratio = ratios[key]
        if severity := {Band.WEAK: if_weak, Band.STRETCHED: if_stretched}.get(ratio.band):
            terms = chosen.terms if term == ACCOUNTS else (term,)
            filed = () if key == "largest_customer_percent" else chosen.filed
            found.flag(rule, severity, _ratio_fact(ratio), *terms, evidence=filed)
    oldest_days = case.rules.financing.oldest_accounts_months * _MONTH_DAYS
    grave = [key for key, rule in _RATIO_RULES.items() if rule[2] is Severity.RED_FLAG]
    if (
        accounts is None
        or (case.as_of - accounts.period_end).days > oldest_days
        or any(ratios[key].band is Band.UNKNOWN for key in grave)
    ):
        found.unknown(say.ASK_ACCOUNTS, ACCOUNTS, decisive=True)
    if accounts is None:
        return
    if not are_the_newest(case, accounts):
        found.unknown(say.ASK_NEWEST_ACCOUNTS, "finances.newest_accounts_to", decisive=True)
    if accounts.months is None:
        found.unknown(say.ASK_PERIOD, ACCOUNTS, decisive=True)
    if accounts.ebit is None:
        found.unknown(say.ASK_OPERATING_PROFIT, ACCOUNTS)
    if accounts.audited is None:
        found.unknown(say.ASK_AUDIT, ACCOUNTS)
    elif not accounts.audited and not chosen.filed:
        fact = msg(
            "risk.financing.unaudited_accounts.fact",
            "The accounts to {day} have not been audited.",
            day=accounts.period_end,
        )
        found.flag(say.UNAUDITED_ACCOUNTS, Severity.CONCERN, fact, ACCOUNTS)


def _ratio_fact(ratio: Ratio) -> Message:
    value = ratio.value
    if value is None:
        return msg(
            "risk.financing.no_earnings",
            "The provider owes more than it holds in cash, and makes a loss even before interest "
            "and depreciation.",
        )
    if value < 0 and ratio.key in {"interest_cover", "ebit_cover"}:
        return msg("risk.financing.loss", "The provider makes a loss before paying any interest.")
    return {
        "interest_cover": msg(
            "risk.financing.interest_cover.fact",
            "Earnings before depreciation are {value:,.2f} times the interest bill.",
            value=value,
        ),
        "leverage": msg(
            "risk.financing.leverage.fact",
            "Net debt equals {value:,.1f} years of earnings before interest and depreciation.",
            value=value,
        ),
        "runway_months": msg(
            "risk.financing.runway.fact",
            "At the rate of spending in its latest accounts, the cash lasts {value:,.1f} months.",
            value=value,
        ),
        "ebit_cover": msg(
            "risk.financing.ebit_cover.fact",
            "Operating profit meets {value:.0%} of the interest bill.",
            value=value,
        ),
        "liquidity_cover": msg(
            "risk.financing.liquidity_cover.fact",
            "Cash and credit lines meet {value:.0%} of the next year's interest and repayments.",
            value=value,
        ),
        "largest_customer_percent": msg(
            "risk.financing.concentration.fact",
            "One customer brings in {value:g}% of the revenue.",
            value=value,
        ),
        "altman_z2": msg(
            "risk.financing.altman.fact",
            "The Altman Z″ score, a test for financial distress, is {value:,.2f}.",
            value=value,
        ),
    }[ratio.key]


def _debt_due(case: Case, accounts: Statement | None, until: date) -> Decimal | None:
    maturities = case.bid.finances.maturities
    if maturities is None:
        return Decimal(0) if accounts and accounts.debt == 0 else None
    return sum((m.amount for m in maturities if case.as_of <= m.due <= until), Decimal(0))


def _debt(case: Case, found: Findings, chosen: Accounts) -> Money | None:
    finances, end, accounts = case.bid.finances, case.cost.ends_on, chosen.statement
    currency = finances.currency or case.bid.price.currency
    if (amount := _debt_due(case, accounts, end)) is None:
        found.unknown(say.ASK_MATURITIES, "finances.maturities")
        return None
    due = Money.total(amount, currency)
    accounts = accounts if chosen.in_bid_currency else None
    if accounts and accounts.cash is not None and accounts.operating_cash_flow is not None:
        months = Decimal(max(0, (end - case.as_of).days) / _MONTH_DAYS)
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
                say.DEBT_DUE_IN_TERM,
                Severity.CONCERN,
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
        found.flag(say.DEBT_OUTLASTS_CONTRACT, Severity.CAUTION, fact, "finances.maturities")
    return due


def _lenders(case: Case, found: Findings) -> None:
    finances = case.bid.finances
    found.expect(say.ASK_GPU_LOANS, "finances.gpu_backed_loans")
    if finances.gpu_backed_loans:
        found.check(say.LENDERS_MAY_SEIZE)
    if finances.vendor_backstop:
        fact = msg(
            "risk.financing.vendor_backstop.fact",
            "A hardware vendor has agreed to buy capacity that the provider cannot sell.",
        )
        found.flag(say.VENDOR_BACKSTOP, Severity.CAUTION, fact, "finances.vendor_backstop")


def _price(case: Case, found: Findings) -> None:
    place = place_in_index(
        case.cost.headline_per_gpu_hour,
        case.bid.cluster.gpu_model or "",
        case.tender.need.term_months,
        case.prices,
        case.as_of,
        rates=case.rates,
    )
    if place and place.verdict is PriceVerdict.FAR_BELOW and place.gap_percent is not None:
        fact = msg(
            "risk.financing.price_far_below_index.fact",
            "At {price} per GPU-hour, the price is {percent:.0f}% below the index of {index}.",
            price=place.price,
            percent=-place.gap_percent,
            index=place.point.index,
        )
        found.flag(
            say.PRICE_FAR_BELOW_INDEX, Severity.CAUTION, fact, "price", evidence=place.point.sources
        )
