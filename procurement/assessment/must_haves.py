"""Checks a bid against the conditions that would put it out of the tender."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Basis, Source
from pricing.costing.memory import memory_fit
from procurement.assessment.inputs import BidInputs
from procurement.assessment.snapshot import MustHave, MustHaveStatus
from procurement.risks.results import FinancingRisk
from procurement.terms.bid import BidTerms
from ratings.hardware.gpus import gpu_family, gpu_variant
from ratings.hardware.regions import lies_in
from ratings.records import Answer
from ratings.scoring.engine import score
from ratings.scoring.method import Criterion
from ratings.scoring.scorecard import Scorecard, Status, Tier, tier_label

OPEN_ANSWERS = "open_answers"
INVOICES_UNSTATED = msg(
    "must_have.prepayment.invoices", "The bid does not say how many months are invoiced in advance."
)
_MET, _FAILED, _UNKNOWN = MustHaveStatus.MET, MustHaveStatus.FAILED, MustHaveStatus.UNKNOWN
_Result = tuple[MustHaveStatus, Message]


def check_must_haves(
    inputs: BidInputs, rating: Scorecard, watched_days: float, financing: FinancingRisk
) -> tuple[MustHave, ...]:
    """A term left out is unknown, so that silence never clears what disclosure would fail."""
    title = msg("must_have.answers", "No open question could rule the cluster out")
    checks = (
        *_of_need(inputs),
        *_of_tender(inputs, rating.tier, watched_days, financing),
        (OPEN_ANSWERS, title, _open_answers(inputs, rating)),
    )
    return tuple(MustHave(key, title, *result) for key, title, result in checks)


def _of_need(inputs: BidInputs) -> Iterator[tuple[str, Message, _Result]]:
    need, bid = inputs.tender.need, inputs.bid
    whole = inputs.tender.must_haves.one_supplier
    title = (
        msg("must_have.all_gpus", "GPUs offered: all {gpus:,}, from one supplier", gpus=need.gpus)
        if whole
        else msg("must_have.gpus", "GPUs offered: all or part of {gpus:,}", gpus=need.gpus)
    )
    yield "gpus", title, _gpu_count(bid, inputs.commitment.gpus, inputs.need.gpus, whole=whole)
    if need.gpu_models:
        title = msg("must_have.model", "GPU model: {models}", models=need.gpu_models)
        yield "gpu_model", title, _gpu_model(bid.cluster.gpu_model, need.gpu_models)
    if need.model_gb:
        title = msg("must_have.memory", "The model fits in the GPUs' memory")
        fits, reason = memory_fit(need, need.model_gb, bid.cluster)
        yield "memory", title, (_UNKNOWN if fits is None else _holds(fits), reason)
    yield "validity", msg("must_have.validity", "The offer is still open"), _open(bid, inputs.as_of)


def _of_tender(
    inputs: BidInputs, tier: Tier, watched_days: float, financing: FinancingRisk
) -> Iterator[tuple[str, Message, _Result]]:
    wanted, bid = inputs.tender.must_haves, inputs.bid
    if wanted.scheduler:
        title = msg("must_have.scheduler", "Scheduler: {name}", name=wanted.scheduler.title())
        yield "scheduler", title, _scheduler(bid.cluster.scheduler, wanted.scheduler)
    if wanted.regions:
        title = msg("must_have.region", "Region: {regions}", regions=wanted.regions)
        yield "region", title, _region(bid.cluster.region, wanted.regions)
    if wanted.attestations:
        title = msg("must_have.attestations", "Attestations: {names}", names=wanted.attestations)
        yield "attestations", title, _attestations(bid.attestations, wanted.attestations)
    if wanted.minimum_tier:
        least = Tier(wanted.minimum_tier)
        title = msg("must_have.tier", "Rated {tier} or better", tier=tier_label(least))
        yield "tier", title, _tier(tier, least)
    if (uptime := wanted.minimum_sla_percent) is not None:
        title = msg("must_have.sla", "Uptime commitment of at least {percent:g}%", percent=uptime)
        yield "sla", title, _uptime(bid.sla.commitment_percent, uptime)
    if days := wanted.incident_history_days:
        title = msg("must_have.history", "Days of incident history: at least {days:,}", days=days)
        yield "incident_history", title, _history(watched_days, days)
    if deadline := wanted.delivery_by:
        title = msg("must_have.delivery", "Delivered by {day}", day=deadline)
        yield "delivery", title, _delivery(bid, inputs.need.gpus, deadline)
    if (most := wanted.maximum_unsecured_prepayment_percent) is not None:
        title = msg("must_have.prepayment", "Unsecured prepayment of at most {most:g}%", most=most)
        yield "prepayment", title, _prepayment(financing, most)


def unanswered_vetoes(inputs: BidInputs, rating: Scorecard) -> list[Criterion]:
    """A "no" to one of these outweighs a passed test, so a test does not close the question."""
    answered = {
        answer.criterion for answer in inputs.evidence.answers if answer.dated <= inputs.as_of
    }
    return [
        criterion
        for criterion in inputs.method.criteria
        if criterion.veto
        and criterion.question
        and criterion.id not in answered
        and (found := rating.finding(criterion.id))
        and found.status not in (Status.NOT_APPLICABLE, Status.NOT_MET)
    ]


def _open_answers(inputs: BidInputs, rating: Scorecard) -> _Result:
    """Rates the cluster again as if the answer to every question still open were no."""
    if rating.tier is Tier.UNDERPERFORMING:
        return _FAILED, msg("must_have.answers.out", "The rating already rules the cluster out.")
    evidence = inputs.evidence
    still_open = {found.criterion for found in rating.findings if found.status is Status.UNKNOWN}
    still_open |= {criterion.id for criterion in unanswered_vetoes(inputs, rating)}
    refusals = tuple(
        Answer(
            criterion=criterion.id,
            answer="no",
            basis=Basis.CLAIMED,
            dated=inputs.as_of,
            source=Source(inputs.name),
        )
        for criterion in inputs.method.criteria
        if criterion.question and criterion.id in still_open
    )
    if refusals:
        rating = score(
            replace(evidence, answers=evidence.answers + refusals), inputs.method, inputs.as_of
        )
    if rating.tier is Tier.UNDERPERFORMING:
        return _UNKNOWN, msg(
            "must_have.answers.open",
            "A “no” to the questions left unanswered would rule the cluster out.",
        )
    return _MET, msg("must_have.answers.safe", "No missing answer could rule the cluster out.")


def _holds(condition: bool) -> MustHaveStatus:
    return _MET if condition else _FAILED


def _gpu_count(bid: BidTerms, offered: int, needed: int, *, whole: bool) -> _Result:
    enough = offered >= needed or not whole
    if not (bid.price.tranches or bid.price.gpus):
        if not bid.cluster.nodes:
            return _UNKNOWN, msg(
                "must_have.gpus.unstated",
                "The bid gives no number of GPUs or nodes, so its GPUs cannot be counted.",
            )
        if enough and not (bid.cluster.gpus_per_node and bid.delivery.ready_on):
            return _UNKNOWN, msg(
                "must_have.gpus.uncommitted",
                "The bid lists no tranches, and lacks a delivery date or the GPUs per node.",
            )
    return _holds(enough), msg(
        "must_have.gpus.offered",
        "The bid covers {offered:,} of the {needed:,} GPUs needed.",
        offered=min(offered, needed),
        needed=needed,
    )


def _gpu_model(offered: str | None, accepted: tuple[str, ...]) -> _Result:
    if offered is None:
        return _UNKNOWN, msg("must_have.model.unstated", "The bid does not name its GPU model.")
    matches = [_same_gpu(offered, model) for model in accepted]
    if any(matches) or None not in matches:
        reason = msg("must_have.model.offered", "The bid offers {model}.", model=offered)
        return _holds(any(matches)), reason
    return _UNKNOWN, msg(
        "must_have.model.vague",
        "The bid offers “{model}”, which does not identify the exact variant.",
        model=offered,
    )


def _same_gpu(offered: str, accepted: str) -> bool | None:
    if _plain(offered) == _plain(accepted):
        return True
    ours, theirs = gpu_family(accepted), gpu_family(offered)
    if theirs is None:
        return None
    if ours != theirs:
        return False
    wanted, variant = gpu_variant(accepted), gpu_variant(offered)
    if wanted is None:
        return True
    return None if variant is None else variant.id == wanted.id


def _open(bid: BidTerms, as_of: date) -> _Result:
    if bid.valid_until is None:
        return _UNKNOWN, msg(
            "must_have.validity.unstated", "The bid does not say until when it is valid."
        )
    if bid.valid_until < as_of:
        return _FAILED, msg(
            "must_have.validity.lapsed",
            "The bid was valid until {day}, and has lapsed.",
            day=bid.valid_until,
        )
    return _MET, msg(
        "must_have.validity.open", "The bid is valid until {day}.", day=bid.valid_until
    )


def _scheduler(offered: str | None, wanted: str) -> _Result:
    if offered is None:
        return _UNKNOWN, msg("must_have.scheduler.unstated", "The bid does not name a scheduler.")
    if offered == "none":
        return _FAILED, msg("must_have.scheduler.none", "The cluster comes with no scheduler.")
    reason = msg("must_have.scheduler.offered", "The cluster runs {name}.", name=offered.title())
    return _holds(offered == wanted), reason


def _region(region: str | None, accepted: tuple[str, ...]) -> _Result:
    if region is None:
        return _UNKNOWN, msg("must_have.region.unstated", "The bid does not state its region.")
    if (inside := lies_in(region, accepted)) is None:
        return _UNKNOWN, msg(
            "must_have.region.unplaced",
            "The bid's region is “{region}”, which may or may not be one of those. Add its "
            "country, as in “Seoul, South Korea”, or spell it as the tender does.",
            region=region,
        )
    reason = msg("must_have.region.offered", "The cluster's region is {region}.", region=region)
    return _holds(inside), reason


def _attestations(held: tuple[str, ...] | None, wanted: tuple[str, ...]) -> _Result:
    if held is None:
        return _UNKNOWN, msg(
            "must_have.attestations.unstated", "The bid does not say which attestations are held."
        )
    missing = [name for name in wanted if not any(_covers(offered, name) for offered in held)]
    if missing:
        return _FAILED, msg(
            "must_have.attestations.missing", "The bid does not list {names}.", names=missing
        )
    return _MET, msg("must_have.attestations.listed", "The bid lists {names}.", names=held)


def _covers(held: str, wanted: str) -> bool:
    """ISO/IEC 27001:2022 covers ISO 27001; SOC 2 Type I does not cover SOC 2 Type II."""
    ours, theirs = _standard(wanted), _standard(held)
    return bool(ours) and theirs[: len(ours)] == ours


def _standard(name: str) -> list[str]:
    words = re.findall(r"\d+|[^\W\d_]+", name.casefold())
    return [{"i": "1", "ii": "2"}.get(word, word) for word in words if word != "iec"]


def _tier(tier: Tier, least: Tier) -> _Result:
    if tier is Tier.UNAVAILABLE:
        return _UNKNOWN, msg("must_have.tier.unrated", "The cluster has no rating yet.")
    reason = msg("must_have.tier.rated", "The cluster is rated {tier}.", tier=tier_label(tier))
    return _holds((tier.rank or 0) >= (least.rank or 0)), reason


def _uptime(promised: float | None, least: float) -> _Result:
    if promised is None:
        return _UNKNOWN, msg("must_have.sla.unstated", "The bid states no uptime commitment.")
    reason = msg("must_have.sla.promised", "The bid commits to {percent:g}%.", percent=promised)
    return _holds(promised >= least), reason


def _history(watched_days: float, needed: int) -> _Result:
    """A short record is evidence still to come, where a short delivery is a refusal."""
    if not watched_days:
        return _UNKNOWN, msg(
            "must_have.history.none", "No incident record says which period it covers."
        )
    return (_MET if watched_days >= needed else _UNKNOWN), msg(
        "must_have.history.covered",
        "Incident records cover {days:,} of the {needed:,} days asked for.",
        days=min(int(watched_days), needed),
        needed=needed,
    )


def _delivery(bid: BidTerms, needed: int, deadline: date) -> _Result:
    last, delivered = bid.delivery.ready_on, 0
    for tranche in sorted(bid.price.tranches, key=lambda tranche: tranche.delivery):
        if delivered < needed:
            last, delivered = tranche.delivery, delivered + tranche.gpus
    if last is None:
        return _UNKNOWN, msg("must_have.delivery.unstated", "The bid gives no delivery date.")
    reason = msg("must_have.delivery.dated", "Delivery is complete on {day}.", day=last)
    return _holds(last <= deadline), reason


def _prepayment(financing: FinancingRisk, most: float) -> _Result:
    unsecured_percent = financing.unsecured_percent
    if unsecured_percent is None:
        return _UNKNOWN, msg(
            "must_have.prepayment.unstated",
            "The bid does not say how much is prepaid without security.",
        )
    within = round(unsecured_percent, 6) <= most
    if within and financing.unsecured_may_be_more:
        return _UNKNOWN, INVOICES_UNSTATED
    if unsecured_percent == 0:
        return _MET, msg("must_have.prepayment.none", "No prepayment is left unsecured.")
    return _holds(within), msg(
        "must_have.prepayment.unsecured",
        "{percent:.3g}% of the contract is prepaid without security.",
        percent=unsecured_percent,
    )


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
