"""Compares offers that are typed as they stand, with no tender and no evidence."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from clustervet import schema
from clustervet.errors import InputError, Problem
from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Basis, Figure
from clustervet.schema import Currency, Day, Name, PositiveAmount, PositiveQuantity, Quantity, Typed
from clustervet.terms.stated import stated
from pricing.costing.cover import on_demand_index
from pricing.costing.currency import with_fixed_rates
from pricing.costing.offer_speeds import with_speeds
from pricing.costing.owned import Owning
from pricing.costing.results import CostAnalysis, Offer
from pricing.costing.standings import CostComparison
from pricing.costing.workload import check_jobs
from pricing.indices.series import IndexPoint
from pricing.inverted_rates import rate_faults
from pricing.payment_terms import PaymentTerms
from pricing.terms import ExchangeRate, Need, Prepayment, Price, Sla
from pricing.typed_uptimes import uptime_faults
from ratings.records import ClusterEvidence, ClusterSpec
from ratings.reliability.figures import Reliability
from ratings.scoring.admissible import reliability_of

__all__ = ["CostResult", "calculate_cost", "load_cost_inputs"]

#: Of any list. The work grows with the product of several lengths, and a request must stay short.
_MOST_ENTRIES = 12


@dataclass(frozen=True, kw_only=True)
class OfferPrice(Price):
    """In the need's currency, unless it names another."""

    currency: Currency | None = None  # type: ignore[assignment]


@dataclass(frozen=True, kw_only=True)
class StatedReliability(Typed):
    """Figures that replace the defaults: the provider's claims, or the buyer's assumptions."""

    basis: Literal["claimed", "assumed"] = "claimed"
    mtbf_hours: Annotated[PositiveQuantity, Field(ge=0.001)] | None = None
    detect_minutes: Quantity | None = None
    repair_hours: Quantity | None = None


def _per_gpu_hour(price: object) -> object:
    return price if isinstance(price, dict | list | Price) else {"per_gpu_hour": price}


@dataclass(frozen=True, kw_only=True)
class StatedOffer(Typed):
    name: Name
    price: Annotated[
        OfferPrice,
        BeforeValidator(_per_gpu_hour, json_schema_input_type=PositiveAmount | OfferPrice),
    ]
    reliability: StatedReliability = field(default_factory=StatedReliability)
    prepayment: Prepayment = field(default_factory=Prepayment)
    payment: PaymentTerms = field(default_factory=PaymentTerms)
    sla: Sla = field(default_factory=Sla)
    cluster: ClusterSpec = field(default_factory=ClusterSpec)
    ready_on: Day | None = None
    billing_starts: Literal["signature", "delivery", "acceptance"] | None = None


@dataclass(frozen=True, kw_only=True)
class CostInputs(Typed):
    invented: bool = False
    #: The day whose exchange rates apply.
    as_of: Day | None = None
    need: Need
    offers: Annotated[tuple[StatedOffer, ...], Field(max_length=_MOST_ENTRIES)]
    exchange_rates: tuple[ExchangeRate, ...] = ()


@dataclass(frozen=True, kw_only=True)
class CostedOffer:
    name: str
    analysis: CostAnalysis


@dataclass(frozen=True, kw_only=True)
class CostResult:
    invented: bool
    as_of: date
    comparison: CostComparison
    #: In the order of the comparison's standings.
    offers: tuple[CostedOffer, ...]
    #: Against the cheapest offer.
    owning: Owning | None = None


def load_cost_inputs(data: object) -> CostInputs:
    """From the values of a TOML file or a JSON body."""
    if problems := list(_long_lists(data, "")):
        raise InputError.of(problems)
    inputs = schema.load(CostInputs, stated(CostInputs, data))
    if problems := [*uptime_faults(inputs), *rate_faults(inputs.exchange_rates)]:
        raise InputError.of(problems)
    return inputs


def calculate_cost(
    inputs: CostInputs,
    *,
    today: date,
    rates: tuple[ExchangeRate, ...] = (),
    prices: Callable[[str], Sequence[IndexPoint]] = lambda _gpu_model: (),
) -> CostResult:
    """`today` applies if the inputs give no date, and `rates` to pairs that they leave out.

    `prices` gives a GPU model's indices, for cover that the need does not price.
    """
    from pricing.costing.buying import rent_against_buy
    from pricing.costing.compare import compare
    from pricing.costing.unstated import on_dearest_terms

    if not inputs.offers:
        raise InputError(msg("cost.no_offers", "should list at least one offer"), place="offers")
    need, as_of = inputs.need, inputs.as_of or today
    rates = with_fixed_rates(inputs.exchange_rates, rates)
    check_jobs(need)
    offers: list[Offer] = []
    analyses: dict[str, CostAnalysis] = {}
    problems: list[Problem] = []
    paced = with_speeds(need, [_offer(given, need, as_of) for given in inputs.offers])
    for number, (given, alone) in enumerate(zip(inputs.offers, paced, strict=True), 1):
        offer, notes = on_dearest_terms(alone, paced)
        try:
            model = given.cluster.gpu_model
            index = on_demand_index(need, model, prices(model or ""), rates, as_of)
            offers.append(replace(offer, on_demand=index))
            cost = _analysis(need, offers[-1], given.reliability, rates, as_of)
            analyses[given.name] = replace(cost, warnings=(*cost.warnings, *notes))
        except InputError as error:
            problems += [_within(problem, number) for problem in error.problems]
    if problems:
        raise InputError.of(list({str(problem): problem for problem in problems}.values()))
    comparison = compare(need, offers, rates=rates, as_of=as_of)
    best = comparison.standings[0]
    rented = next(offer.cluster for offer in offers if offer.name == best.name)
    return CostResult(
        owning=rent_against_buy(need, best, rented, rates=rates, as_of=as_of),
        invented=inputs.invented,
        as_of=as_of,
        comparison=comparison,
        offers=tuple(
            CostedOffer(name=standing.name, analysis=analyses[standing.name])
            for standing in comparison.standings
        ),
    )


def _long_lists(value: object, place: str) -> Iterator[Problem]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _long_lists(item, f"{place}.{key}" if place else key)
    elif isinstance(value, list) and len(value) > _MOST_ENTRIES:
        cause = msg(
            "cost.long_list",
            "should have at most {limit} entries, but has {count:,}",
            limit=_MOST_ENTRIES,
            count=len(value),
        )
        yield Problem(cause, place=place)
    elif isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield from _long_lists(item, f"{place}[{number}]")


def _within(problem: Problem, number: int) -> Problem:
    if problem.place.startswith(("need", "exchange_rates")):
        return problem
    return replace(problem, place=f"offers[{number}].{problem.place}")


def _offer(given: StatedOffer, need: Need, as_of: date) -> Offer:
    price: dict[str, Any] = {**vars(given.price), "currency": given.price.currency or need.currency}
    return Offer(
        name=given.name,
        price=Price(**price),
        prepayment=given.prepayment,
        payment=given.payment,
        sla=given.sla,
        cluster=given.cluster,
        reliability=_reliability(given, as_of),
        ready_on=given.ready_on,
        billed_from_signature=given.billing_starts == "signature",
    )


def _reliability(offer: StatedOffer, as_of: date) -> Reliability:
    given = offer.reliability

    def figure(value: float | None) -> Figure | None:
        return None if value is None else Figure(value, Basis(given.basis), _REASONS[given.basis])

    known = replace(
        reliability_of(ClusterEvidence(cluster=offer.cluster), as_of),
        detection_minutes=figure(given.detect_minutes),
        repair_hours=figure(given.repair_hours),
    )
    if mtbf := figure(given.mtbf_hours):
        # A stated figure is no evidence: it moves the default's spread and cannot narrow it.
        scale = mtbf.value / known.planning_mtbf_hours.value
        return replace(
            known,
            planning_mtbf_hours=mtbf,
            rate_gpu_hours=known.rate_gpu_hours * scale,
            mtbf_low_hours=known.mtbf_low_hours * scale,
            mtbf_high_hours=known.mtbf_high_hours * scale,
        )
    return known


def _analysis(
    need: Need, offer: Offer, given: StatedReliability, rates: tuple[ExchangeRate, ...], as_of: date
) -> CostAnalysis:
    from pricing.costing.analysis import analyse, total_cost

    cost = analyse(need, offer, rates=rates, as_of=as_of)
    if given.basis != "claimed" or given == StatedReliability():
        return cost
    unproven = total_cost(need, replace(offer, reliability=None), rates=rates, as_of=as_of)
    warning = msg(
        "cost.rests_on_claims",
        "The cost rests on untested claims about reliability. With the defaults that a dossier"
        " would use instead, the cost of a useful GPU-hour is {cost}.",
        cost=unproven.per_useful_gpu_hour,
    )
    return replace(cost, warnings=(*cost.warnings, warning))


_REASONS: dict[str, Message] = {
    "claimed": msg("cost.stated.claimed", "As the provider claims. No evidence supports it."),
    "assumed": msg("cost.stated.assumed", "As the buyer assumes. No evidence supports it."),
}
