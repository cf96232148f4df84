"""Adds findings up, checks the gates and names the tier."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import floor

from clustervet.i18n.messages import msg
from clustervet.provenance import Basis
from ratings.scoring.method import Criterion, Method
from ratings.scoring.scorecard import Finding, Gate, Stage, Status, Tier, stage_label

TEST_STAGES = (Stage.AUDIT, Stage.PERFORMANCE, Stage.RELIABILITY)


def percent(part: float, whole: float) -> float:
    """Rounded down to a tenth. The allowance absorbs the error of adding floats."""
    return floor(1000 * part / whole + 1e-6) / 10 if whole else 0.0


@dataclass(frozen=True)
class Tally:
    """Weights."""

    applicable: float
    known: float
    earned: float
    tested: bool

    @property
    def proven(self) -> float:
        return percent(self.earned, self.applicable)

    @property
    def ceiling(self) -> float:
        return percent(self.earned + self.applicable - self.known, self.applicable)

    @property
    def coverage(self) -> float:
        return percent(self.known, self.applicable)


def tally(findings: Iterable[Finding]) -> Tally:
    applicable = known = earned = 0.0
    tested = False
    elsewhere, unknown = Status.NOT_APPLICABLE, Status.UNKNOWN
    for finding in findings:
        if finding.status is elsewhere:
            continue
        applicable += finding.weight
        if finding.status is not unknown:
            known += finding.known
            earned += finding.earned
            tested = tested or finding.basis is Basis.MEASURED
    return Tally(applicable, known, earned, tested)


def medal_cutoffs(method: Method) -> dict[Tier, float]:
    cutoffs = method.cutoffs
    return {
        Tier.PLATINUM: cutoffs.platinum,
        Tier.GOLD: cutoffs.gold,
        Tier.SILVER: cutoffs.silver,
        Tier.BRONZE: cutoffs.bronze,
    }


def name_tier(method: Method, total: Tally, *, vetoed: bool, gates_hold: bool) -> Tier:
    if vetoed:
        return Tier.UNDERPERFORMING
    if not total.tested or total.coverage < method.cutoffs.coverage:
        return Tier.UNAVAILABLE
    for medal, cutoff in medal_cutoffs(method).items():
        if gates_hold and total.proven >= cutoff:
            return medal
    if percent(total.earned, total.known) >= method.cutoffs.ribbon:
        return Tier.RIBBON
    return Tier.UNDERPERFORMING


def is_verified(finding: Finding) -> bool:
    return finding.basis is Basis.MEASURED or finding.independent


def verified_weight(finding: Finding) -> float:
    """What counts towards a stage's gate: a provider's own documents are not a test."""
    return finding.earned if is_verified(finding) or finding.override else 0.0


def shows_a_test(finding: Finding) -> bool:
    """Reports add to a stage, but only a test or an analyst's ruling shows that it took place."""
    return bool(finding.earned and (finding.basis is Basis.MEASURED or finding.override))


def waiver(criterion: Criterion, findings: Mapping[str, Finding]) -> Finding | None:
    """The finding that lifts this criterion's veto, if there is one."""
    other = findings.get(criterion.veto_unless or "")
    return other if other and other.status is Status.MET and is_verified(other) else None


def check_gates(method: Method, findings: Mapping[str, Finding]) -> tuple[Gate, ...]:
    stages = (_stage_gate(method, stage, list(findings.values())) for stage in TEST_STAGES)
    return (_attestation_gate(findings[method.attestation]), _veto_gate(method, findings), *stages)


def _attestation_gate(finding: Finding) -> Gate:
    holds = finding.status is Status.MET and finding.basis in (Basis.DOCUMENTED, Basis.MEASURED)
    return Gate(
        id="attestation",
        title=msg("gate.attestation", "Security attestation"),
        holds=holds,
        reason=msg("gate.attested", "A current security attestation is on record.")
        if holds
        else msg(
            "gate.unattested",
            "A medal needs a current security attestation on record, obtained from its issuer.",
        ),
        criteria=() if holds else (finding.criterion,),
    )


def _veto_gate(method: Method, findings: Mapping[str, Finding]) -> Gate:
    def cleared(criterion: Criterion) -> bool:
        finding = waiver(criterion, findings) or findings[criterion.id]
        passed = finding.status is Status.MET and is_verified(finding)
        return passed or finding.status is Status.NOT_APPLICABLE

    shut = [findings[each.id] for each in method.criteria if each.veto and not cleared(each)]
    return Gate(
        id="veto-checks",
        title=msg("gate.veto_checks", "Tenant isolation verified"),
        holds=not shut,
        reason=msg(
            "gate.unverified",
            "A medal needs a test or an independent report to confirm: {checks:; }.",
            checks=[finding.title for finding in shut],
        )
        if shut
        else msg("gate.verified", "Tests or independent reports clear every veto check."),
        criteria=tuple(finding.criterion for finding in shut),
    )


def _stage_gate(method: Method, stage: Stage, findings: Sequence[Finding]) -> Gate:
    members = [
        each
        for each in findings
        if each.stage is stage and each.status is not Status.NOT_APPLICABLE
    ]
    share = percent(sum(map(verified_weight, members)), sum(each.weight for each in members))
    holds = share >= method.cutoffs.stage
    title = msg("gate.stage", "{stage} stage", stage=stage_label(stage))
    if holds and members and not any(map(shows_a_test, members)):
        reason = msg(
            "gate.stage_untested",
            "The {stage} stage rests on reports alone; a medal needs a test in it.",
            stage=stage_label(stage),
        )
        criteria = tuple(each.criterion for each in members)
        return Gate(id=stage.value, title=title, holds=False, reason=reason, criteria=criteria)
    figures = {"share": share, "stage": stage_label(stage), "needed": method.cutoffs.stage}
    return Gate(
        id=stage.value,
        title=title,
        holds=holds,
        reason=msg(
            "gate.stage_overridden",
            "Tests and an analyst's override have earned {share:g}% of the {stage} stage;"
            " a medal needs {needed:g}%.",
            **figures,
        )
        if any(each.override and each.earned for each in members)
        else msg(
            "gate.stage_share",
            "Tests have earned {share:g}% of the {stage} stage; a medal needs {needed:g}%.",
            **figures,
        ),
        criteria=()
        if holds
        else tuple(each.criterion for each in members if verified_weight(each) < each.weight),
    )
