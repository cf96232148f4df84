"""What to settle before signing."""

from collections.abc import Iterator, Sequence

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from pricing.costing.results import CostAnalysis
from procurement.assessment.must_haves import OPEN_ANSWERS
from procurement.assessment.snapshot import MustHave, MustHaveStatus
from procurement.risks.results import Flag, Risk, Risks, Severity
from ratings.scoring.scorecard import Scorecard, Tier

VETO_RULE = "security.veto"
# Beyond these, page one counts them, and their own section sets them out.
_MOST_QUESTIONS = 2
_PREPAID_AND_PLEDGED = {"financing.prepayment_not_refundable", "financing.lenders_may_seize"}


def beyond_the_rating(rating: Scorecard, must_haves: Sequence[MustHave]) -> list[MustHave]:
    """Open answers add nothing where the rating itself already bars the bid."""
    barred = rating.tier in (Tier.UNDERPERFORMING, Tier.UNAVAILABLE)
    return [item for item in must_haves if not (barred and item.key == OPEN_ANSWERS)]


def evidence_needed(rating: Scorecard, must_haves: Sequence[MustHave]) -> Iterator[Message]:
    if rating.tier is Tier.UNAVAILABLE:
        yield msg(
            "condition.tests",
            "Get current audit, performance and reliability test results for the offered "
            "cluster, or permission to run the tests.",
        )
    for item in beyond_the_rating(rating, must_haves):
        if item.status is not MustHaveStatus.UNKNOWN or item.key == "tier":
            continue
        if item.key == "incident_history":
            yield msg(
                "condition.history",
                "Get the cluster's full incident log, with the period and the number of nodes "
                "that it covers.",
            )
        elif item.key == OPEN_ANSWERS:
            yield msg("condition.questionnaire", "Get the questionnaire answered in full.")
        else:
            yield msg(
                "condition.must_have",
                "Get written confirmation of the must-have “{title}”.",
                title=item.title,
            )


def conditions_of(cost: CostAnalysis, risks: Risks) -> list[Message]:
    """Work that cannot run comes first, then the most money at stake, then the open questions."""
    staked = sorted(_at_stake(cost, risks), key=lambda each: -each[0].amount if each[0] else 0)
    asked = (question for risk in risks.by_key.values() for question in _answers_needed(risk))
    return [*_jobs(cost), *(condition for _, condition in staked), *asked]


def _jobs(cost: CostAnalysis) -> Iterator[Message]:
    if cost.totals.per_useful_gpu_hour is None:
        yield msg(
            "condition.never_finishes",
            "Shrink the largest job or checkpoint it more often: as planned it would never finish.",
        )
    sizes = next((each.params for each in cost.fit if each.code == "cost.fit.speed_size"), {})
    planned, safe = sizes.get("gpus"), sizes.get("safe")
    if isinstance(planned, int) and isinstance(safe, int) and planned <= cost.gpus < safe:
        yield msg(
            "condition.speed",
            "Confirm its speed: at the low end of the published one, the need takes {safe:,} GPUs, "
            "and this bid has {gpus:,}.",
            safe=safe,
            gpus=cost.gpus,
        )
    if (largest := max(job.job_gpus for job in cost.goodput.jobs)) > cost.gpus:
        yield msg(
            "condition.job_too_large",
            "Run the job of {job:,} GPUs elsewhere or shrink it: this bid has {gpus:,}.",
            job=largest,
            gpus=cost.gpus,
        )


def _at_stake(cost: CostAnalysis, risks: Risks) -> Iterator[tuple[Money | None, Message]]:
    """A risk is high only through a red flag, so the flags' conditions cover it."""
    if (need := cost.totals.need).cover_gpu_hours:
        yield (
            need.cover,
            msg(
                "condition.cover",
                "Find the {percent:.3g}% of the need that this bid does not supply. At {price} per "
                "GPU-hour that costs {cover}.",
                percent=100 * need.cover_gpu_hours / need.gpu_hours,
                price=need.cover_per_gpu_hour,
                cover=need.cover,
            ),
        )
    if {flag.rule for flag in risks.flags} >= _PREPAID_AND_PLEDGED:
        yield (
            cost.prepayment,
            msg(
                "condition.pledged",
                "The prepayment of {amount} is not refundable, and lenders could take the GPUs. "
                "Make it refundable, or get the lenders' promise to leave the service running.",
                amount=cost.prepayment,
            ),
        )
    flags: list[Flag] = []
    for flag in risks.red_flags:
        if all(flag.ask != earlier.ask for earlier in flags):
            flags.append(flag)
    for flag in flags:
        # The reasons already give the veto.
        yield (
            flag.at_stake,
            (
                flag.ask
                if flag.rule == VETO_RULE
                else msg("condition.flag", "{flag}. {ask}", flag=flag.title, ask=flag.ask)
            ),
        )


def _answers_needed(risk: Risk) -> Iterator[Message]:
    flagged = {
        term for flag in risk.flags if flag.severity is Severity.RED_FLAG for term in flag.terms
    }
    questions = [
        unknown
        for unknown in risk.unknowns
        if unknown.decisive and not (unknown.terms and flagged.issuperset(unknown.terms))
    ]
    if len(questions) > _MOST_QUESTIONS:
        yield msg(
            "condition.many_answers",
            "{area} risk has {count} open questions that could each hide a red flag. Get "
            "satisfactory answers in writing.",
            area=risk.title,
            count=len(questions),
        )
        return
    for unknown in questions:
        # These questions list every check, which page one has no room for.
        if unknown.rule == "security.isolation_unknown":
            yield msg(
                "condition.isolation",
                "Get a test or an independent report to show that tenants are kept apart.",
            )
        elif unknown.rule == "security.checks_unknown":
            yield msg("condition.checks", "Get evidence for the security checks still unknown.")
        else:
            yield answers_to([unknown.question])


def answers_to(questions: Sequence[Message]) -> Message:
    if len(questions) == 1:
        return msg(
            "condition.answer",
            "Get a satisfactory written answer from the bidder: “{question}”",
            question=questions[0],
        )
    return msg(
        "condition.answers",
        "Get satisfactory written answers from the bidder: “{questions: }”",
        questions=questions,
    )
