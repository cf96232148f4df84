"""The security risk: the rating's vetoes and open questions, weighed by the data at stake."""

from typing import Literal

from clustervet.i18n.messages import Message, msg
from procurement.risks.case import Case
from procurement.risks.declaration import Question, Rule
from procurement.risks.findings import Findings
from procurement.risks.results import SecurityCheck, SecurityRisk, Severity
from ratings.scoring.scorecard import Finding, Status

_ATTESTATION = "attestation"
_STATES: dict[Status, Literal["met", "partly_met", "not_met", "unknown"]] = {
    Status.NOT_MET: "not_met",
    Status.UNKNOWN: "unknown",
    Status.PARTLY_MET: "partly_met",
    Status.MET: "met",
}


VETO = Rule(
    "security.veto",
    "A security flaw rules the cluster out",
    red_flag="The rating has a veto",
    why="Another tenant or an outsider could reach the buyer's data or models.",
    ask="Have the security flaw fixed and tested again before signing.",
)
ASK_ISOLATION = Question(
    "security.isolation_unknown",
    "Proof that tenants are kept apart",
    "Can you show, by a test or an independent report, that the cluster meets these checks: "
    "“{checks:”, “}”?",
)


def assess_security(case: Case) -> SecurityRisk:
    found, card = Findings(case), case.scorecard
    findings = [f for f in card.findings if f.category == "security" and f.status in _STATES]
    vetoed = {veto.criterion for veto in card.vetoes}
    uncleared = {name for gate in card.gates if gate.id == "veto-checks" for name in gate.criteria}
    for veto in card.vetoes:
        found.flag(VETO, veto.reason, evidence=veto.sources)
    if untested := [f.title for f in findings if f.criterion in uncleared - vetoed]:
        found.unknown(ASK_ISOLATION, decisive=True, checks=untested)
    _attestation(case, found)
    _other_checks(case, found, [f for f in findings if f.criterion not in {*vetoed, _ATTESTATION}])
    checks = [
        SecurityCheck(
            criterion=finding.criterion,
            title=finding.title,
            veto=finding.criterion in vetoed | uncleared,
            state=_STATES[finding.status],
            note=finding.reason,
            sources=finding.sources,
        )
        for finding in findings
    ]
    order = list(_STATES.values())
    checks.sort(key=lambda check: (order.index(check.state), not check.veto))
    return SecurityRisk(
        **found.settle(msg("risk.security", "Security")),
        sensitivity=_SENSITIVITY[case.tender.data_sensitivity],
        attestations=case.bid.attestations,
        checks=tuple(checks),
    )


NO_ATTESTATION = Rule(
    "security.no_attestation",
    "There is no security attestation",
    red_flag="There is none, unless the data is public",
    concern="There is none, for public data",
    why="No independent auditor has checked how the provider protects its customers' data.",
    ask="Require a SOC 2 Type II report or an ISO 27001 certificate before any data is moved.",
)
ASK_ATTESTATION = Question(
    "security.attestation_unknown",
    "The security attestation",
    "Which security attestations do you hold for this site? Please supply the reports.",
)


def _attestation(case: Case, found: Findings) -> None:
    card, listed = case.scorecard, case.bid.attestations
    if any(gate.id == _ATTESTATION and gate.holds for gate in card.gates):
        return
    severity = case.rules.security[case.tender.data_sensitivity].no_attestation
    finding = card.finding(_ATTESTATION)
    status = finding.status if finding else Status.UNKNOWN
    names = [name for name in listed or () if name.strip().casefold() != "none"]
    if (listed is not None and not names) or status is Status.NOT_MET:
        fact = msg(
            "risk.security.no_attestation.fact",
            "The provider holds no current security attestation, such as SOC 2 or ISO 27001.",
        )
        sources = finding.sources if finding and status is Status.NOT_MET else ()
        found.flag(NO_ATTESTATION, fact, "attestations", evidence=sources, severity=severity)
    else:
        silent = listed is None or status is Status.UNKNOWN
        decisive = silent and severity is Severity.RED_FLAG
        found.unknown(ASK_ATTESTATION, "attestations", decisive=decisive)


FAILED_CHECKS = Rule(
    "security.failed_checks",
    "Some security checks are not met",
    red_flag="Any security check fails, for regulated data",
    concern="The same, for confidential data",
    caution="The same, for public or internal data",
    why="Each gap makes a breach likelier, though none alone rules the cluster out.",
    ask="Make fixing each one a condition of acceptance.",
)
ASK_CHECKS = Question(
    "security.checks_unknown",
    "Evidence for some security checks",
    "Can you supply evidence for these security checks: “{checks:”, “}”?",
)


def _other_checks(case: Case, found: Findings, findings: list[Finding]) -> None:
    rules = case.rules.security[case.tender.data_sensitivity]
    severity = rules.failed_check
    findings = [finding for finding in findings if finding.criterion not in rules.ignored]
    if failed := [finding for finding in findings if finding.status is Status.NOT_MET]:
        fact = msg(
            "risk.security.failed_checks.fact",
            "The cluster does not meet these checks: “{checks:”, “}”.",
            checks=[finding.title for finding in failed],
        )
        sources = tuple(source for finding in failed for source in finding.sources)
        found.flag(FAILED_CHECKS, fact, evidence=sources, severity=severity)
    gated = {name for gate in case.scorecard.gates for name in gate.criteria}
    unseen = [f.title for f in findings if f.status is Status.UNKNOWN and f.criterion not in gated]
    if unseen and severity is not Severity.CAUTION:
        found.unknown(ASK_CHECKS, decisive=severity is Severity.RED_FLAG, checks=unseen)


_SENSITIVITY: dict[str, Message] = {
    "public": msg("risk.security.public", "The findings are weighed for public data."),
    "internal": msg("risk.security.internal", "The findings are weighed for internal data."),
    "confidential": msg(
        "risk.security.confidential", "The findings are weighed for confidential data."
    ),
    "regulated": msg("risk.security.regulated", "The findings are weighed for regulated data."),
}
