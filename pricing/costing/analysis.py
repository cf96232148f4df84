"""The entry points of the cost model for one offer. Neither depends on any other offer."""

from datetime import date, timedelta

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from pricing.costing.assumptions import Assumptions
from pricing.costing.cash import cash_flow, month_rows, payment_assumptions, prepayment_warnings
from pricing.costing.fit import describe_fit, small_cluster
from pricing.costing.formulas import never_finishes
from pricing.costing.goodput import by_job_size, goodput_of, spares_of
from pricing.costing.meeting import need_months
from pricing.costing.model import evaluate
from pricing.costing.plan import Plan, as_stated, make_plan
from pricing.costing.results import CostAnalysis, Goodput, Offer, Range, Scenario, Totals
from pricing.costing.totals import line_rows, totals_of, waterfall
from pricing.costing.uncertainty import cost_ranges, sensitivity
from pricing.costing.workload import past_start
from pricing.terms import ExchangeRate, Need

_LIMITS = (
    msg("cost.limit.corruption", "Silent data corruption is not modelled."),
    msg(
        "cost.limit.outages",
        "Outages of a rack or of the fabric are in the range, and not in the planning figure."
        " Those of the storage or of the whole site are in neither.",
    ),
    msg(
        "cost.limit.silence",
        "Without an incident history an offer gets the default failure rate, so a fleet that is"
        " worse than the default gains by silence. A tender can make a history a must-have.",
    ),
)


def analyse(
    need: Need,
    offer: Offer,
    *,
    rates: tuple[ExchangeRate, ...] = (),
    as_of: date,
    assumptions: Assumptions | None = None,
) -> CostAnalysis:
    plan = make_plan(need, offer, rates, as_of, assumptions)
    outcome, cash = evaluate(plan), cash_flow(plan)
    totals, goodput = totals_of(plan, outcome, cash), goodput_of(plan, outcome)
    currency, schedule, tax = plan.need.currency, plan.schedule, plan.tariff.tax
    spread, need_spread = (None, None) if outcome.endless else cost_ranges(plan)
    assumed_cash = cash.committed - cash_flow(as_stated(plan, rates, as_of)).committed
    prepayment = None if cash.prepayment is None else cash.prepayment + cash.deposit
    percent = None if cash.deposit or offer.payment.instalments else offer.prepayment.percent
    if percent is None and prepayment is not None and cash.committed:
        percent = 100 * prepayment / cash.committed
    return CostAnalysis(
        currency=currency,
        gpus=schedule.gpus[-1],
        starts_on=schedule.bounds[0],
        ends_on=schedule.bounds[-1] - timedelta(days=1),
        term_months=schedule.commitment.term_months,
        gpu_hours=schedule.gpu_hours,
        useful_gpu_hours=float(outcome.useful_hours),
        headline_per_gpu_hour=Money.rate(plan.headline, currency),
        totals=totals,
        per_useful_gpu_hour_range=spread,
        lines=line_rows(plan, outcome),
        sla_credits=None if outcome.endless else Money.total(float(outcome.credits), currency),
        tax=Money.total(float(totals.invoiced.amount) * tax / (1 + tax), currency),
        assumed_cash=Money.total(assumed_cash, currency),
        prepayment=None if prepayment is None else Money.total(prepayment, currency),
        prepayment_percent=percent,
        months=month_rows(plan, cash, totals.invoiced),
        goodput=goodput,
        if_promises_hold=_scenario(plan),
        waterfall=waterfall(plan, outcome),
        sensitivity=() if outcome.endless else sensitivity(plan),
        by_job_size=by_job_size(plan),
        assumptions=plan.assumed + payment_assumptions(plan, cash),
        rates=plan.tariff.rates,
        warnings=(
            *_endless(goodput, spread),
            *past_start(need, as_of),
            *describe_fit(need, plan, totals.need),
            *small_cluster(plan),
            *prepayment_warnings(plan, cash),
        ),
        limits=_LIMITS,
        average_per_gpu_hour=plan.average,
        to_meet_need_range=need_spread,
        need_months=need_months(plan, totals.need.cover),
    )


def total_cost(
    need: Need,
    offer: Offer,
    *,
    rates: tuple[ExchangeRate, ...] = (),
    as_of: date,
    assumptions: Assumptions | None = None,
    promises_hold: bool = False,
) -> Totals:
    """`analyse(...).totals` without the draws, to price a change of one term."""
    plan = make_plan(need, offer, rates, as_of, assumptions)
    if promises_hold:
        plan = plan.if_promises_hold()
    return totals_of(plan, evaluate(plan), cash_flow(plan))


def _scenario(plan: Plan) -> Scenario | None:
    kept = plan.if_promises_hold()
    if kept.health == plan.health:
        return None
    outcome = evaluate(kept)
    return Scenario(
        totals=totals_of(kept, outcome, cash_flow(kept)),
        detect_minutes=kept.health.detect_minutes,
        repair_hours=kept.health.repair_hours,
        spares=spares_of(kept, outcome),
    )


def _endless(goodput: Goodput, spread: Range | None) -> tuple[Message, ...]:
    sizes = sorted({job.job_gpus for job in goodput.jobs if job.overhead_percent is None})
    if sizes or spread:
        return tuple(map(never_finishes, sizes))
    text = msg(
        "cost.may_never_finish",
        "In over a tenth of the draws a job never finishes, so the cost has no upper range.",
    )
    return (text,)
