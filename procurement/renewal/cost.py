"""What a useful GPU-hour cost in the months that logs watched."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from pricing.costing.calculator import goodput_percent
from pricing.costing.model import evaluate
from pricing.costing.plan import Plan, as_stated
from pricing.costing.results import LineKind
from procurement.assessment.repricing import offer_of, plan_of, rates_of
from procurement.assessment.snapshot import Snapshot
from procurement.invoices.findings import net_of
from procurement.renewal.brief import Cost
from procurement.renewal.months import MonthRun
from ratings.hardware.geometry import gpus_per_node


def cost_of(months: Sequence[MonthRun], forecast: Snapshot, dossier: str, currency: str) -> Cost:
    """Each month's own figure, weighted by the hours that were watched in it."""
    watched = [
        (run, run.statement.outturn, run.node_hours * run.statement.watched_percent / 100)
        for run in months
        if run.statement and run.statement.outturn
    ]
    hourly = [
        (_hourly(run, 100 / good - 1, _received_for(run, months)), hours)
        for run, outturn, hours in watched
        if (good := outturn.goodput_percent or outturn.goodput_at_most_percent)
        and run.terms.cost.currency == currency
    ]

    def mean(part: Callable[[_Hourly], float]) -> float:
        return sum(part(each) * hours for each, hours in hourly) / sum(h for _, h in hourly)

    def rate(part: Callable[[_Hourly], float]) -> Money | None:
        return Money.rate(mean(part), currency) if hourly else None

    in_service = sum(run.node_hours for run in months)
    return Cost(
        forecast=forecast.cost.totals.per_useful_gpu_hour,
        dossier=dossier,
        actual=rate(lambda each: each.agreed + each.overcharged - each.received),
        is_least=any(each.per_useful_gpu_hour is None for _, each, _ in watched),
        forecast_price=forecast.cost.paid_per_gpu_hour,
        price=rate(lambda each: each.price),
        assumed=rate(lambda each: each.assumed),
        overcharged=rate(lambda each: each.overcharged)
        if overcharges_are_known([run for run, _, _ in watched])
        else None,
        received=rate(lambda each: each.received),
        forecast_goodput_percent=forecast.cost.goodput.goodput_percent,
        goodput_percent=goodput_percent(100 * mean(lambda each: each.overhead)) if hourly else None,
        forecast_faults=sum(each.forecast_faults for _, each, _ in watched) if watched else None,
        faults=sum(each.faults for _, each, _ in watched) if watched else None,
        watched_percent=_rounded_down(100 * sum(h for _, _, h in watched) / in_service)
        if in_service
        else None,
        invoiced_months=sum(run.invoiced for run in months if run.node_hours),
    )


def overcharges_are_known(months: Sequence[MonthRun]) -> bool:
    """To find none says nothing while a line is not confirmed."""
    all_confirmed = not any(run.unconfirmed for run in months)
    return any(
        run.overcharge or run.overcharged or (run.invoiced and all_confirmed) for run in months
    )


def _rounded_down(percent: float) -> float:
    """So that a part never reads as the whole."""
    return int(10 * round(percent, 6)) / 10


@dataclass(frozen=True, kw_only=True)
class _Hourly:
    """A month's price for a GPU-hour, and its amounts for each useful one."""

    price: float
    overhead: float
    agreed: float
    assumed: float
    overcharged: float
    received: float


def _received_for(run: MonthRun, months: Sequence[MonthRun]) -> Decimal:
    """Each claim's payment is shared among the months whose credit and charges it was for."""
    found = Decimal(0)
    for claimed in (each for each in months if each.received and each.received.amount):
        charges = claimed.overcharge.charges if claimed.overcharge else []
        over = max(net_of(charges), Decimal(0))
        # A prepayment that came back through the claim was the buyer's own money.
        prepaid = claimed.overcharge.total.amount - over if claimed.overcharge else 0
        paid = max((claimed.received.amount if claimed.received else 0) - prepaid, Decimal(0))
        for_charges = min(paid, over)
        found += for_charges * run.part_of(charges) / over if over else 0
        found += paid - for_charges if claimed is run else 0
    return found


def _hourly(run: MonthRun, overhead: float, received: Decimal) -> _Hourly:
    """The model expects credits. Here they count only once they have come."""
    signed, cost = run.terms.inputs, run.terms.cost
    plan = plan_of(signed, offer_of(signed, None))
    gpu_hours, exchange = run.node_hours * gpus_per_node(signed.bid.cluster), plan.tariff.exchange
    price = plan.schedule.average
    if run.statement and run.statement.charges:
        price = max(float(run.statement.charges.gpu_fee.amount - run.billed_below), 0) / gpu_hours

    def per_hour(totals: Mapping[LineKind, float]) -> float:
        """The model's lines are at the term's average price, and this month has its own."""
        moving = totals[LineKind.GPU] * (1 + overhead) + totals[LineKind.SUPPORT]
        apart = (LineKind.GPU, LineKind.SUPPORT, LineKind.GOODPUT)
        fixed = sum(amount for kind, amount in totals.items() if kind not in apart)
        return (moving * price / plan.schedule.average + fixed) / cost.useful_gpu_hours

    def modelled(under: Plan) -> float:
        return per_hour({kind: float(x) for kind, x in evaluate(under).lines.items()})

    useful_hours = gpu_hours * cost.useful_gpu_hours / cost.gpu_hours
    return _Hourly(
        price=price * exchange,
        overhead=overhead,
        agreed=per_hour({line.kind: float(line.total.amount) for line in cost.lines if line.total}),
        assumed=modelled(plan) - modelled(as_stated(plan, rates_of(signed), signed.as_of)),
        overcharged=float(run.overcharged) * exchange / useful_hours,
        received=float(received) * exchange / useful_hours,
    )


def cost_in_words(cost: Cost) -> Iterator[Message]:
    facts = {"actual": cost.actual, "forecast": cost.forecast}
    if cost.actual is None:
        yield msg(
            "renewal.cost_unknown",
            "What a useful GPU-hour cost is unknown, as no current statement shows it.",
        )
        return
    if cost.is_least:
        yield msg(
            "renewal.cost_least",
            "A useful GPU-hour cost at least {actual}, against a forecast of {forecast}.",
            **facts,
        )
    else:
        yield msg(
            "renewal.cost",
            "A useful GPU-hour cost {actual}, against a forecast of {forecast}.",
            **facts,
        )
    # Less than this would print as nothing.
    if cost.assumed and 200 * cost.assumed.amount >= max(cost.actual.amount, Decimal(1)):
        yield msg(
            "renewal.cost_assumed",
            "Of that cost, {assumed} is assumed, for fees and tax that the terms do not state.",
            assumed=cost.assumed,
        )
    if cost.watched_percent is not None and cost.watched_percent < 100:
        yield msg(
            "renewal.cost_part",
            "That is for the {percent:g}% of the hours that logs watched; the rest are unknown.",
            percent=cost.watched_percent,
        )
