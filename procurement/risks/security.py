"""The security risk: the rating's vetoes and open questions, weighed by the data at stake."""

from typing import Literal

from clustervet.messages import Message, msg
from procurement.risks.case import Case
from procurement.risks.findings import Findings, Question, Rule
from procurement.risks.results import SecurityCheck, SecurityRisk, Severity
from ratings.scoring.scorecard import Finding, Status

_ATTESTATION = "attestation"
_STATES: dict[Status, Literal["met", "partly_met", "not_met", "unknown"]] = {
    Status.NOT_MET: "not_met",
    Status.UNKNOWN: "unknown",
    Status.PARTLY_MET: "partly_met",
    Status.MET: "met",
}


def assess_security(case: Case) -> SecurityRisk:
    found, card = case.findings(), case.scorecard
    findings = [f for f in card.findings if f.category == "security" and f.status in _STATES]
    vetoed = {veto.criterion for veto in card.vetoes}
    uncleared = {name for gate in card.gates if gate.id == "veto-checks" for name in gate.criteria}
    for veto in card.vetoes:
        found.flag(_VETO, Severity.RED_FLAG, veto.reason, evidence=veto.sources)
    if untested := [f.title for f in findings if f.criterion in uncleared - vetoed]:
        text = msg(
            "risk.security.isolation_unknown.question",
            "Can you show, by a test or an independent report, that the cluster meets these "
            "checks: “{checks:”, “}”?",
            checks=untested,
        )
        found.unknown(Question(_ISOLATION, text), decisive=True)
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
        found.flag(_NO_ATTESTATION, severity, fact, "attestations", evidence=sources)
    else:
        silent = listed is None or status is Status.UNKNOWN
        decisive = silent and severity is Severity.RED_FLAG
        found.unknown(_ASK_ATTESTATION, "attestations", decisive=decisive)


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
        found.flag(_FAILED_CHECKS, severity, fact, evidence=sources)
    gated = {name for gate in case.scorecard.gates for name in gate.criteria}
    unseen = [f.title for f in findings if f.status is Status.UNKNOWN and f.criterion not in gated]
    if unseen and severity is not Severity.CAUTION:
        text = msg(
            "risk.security.checks_unknown.question",
            "Can you supply evidence for these security checks: “{checks:”, “}”?",
            checks=unseen,
        )
        found.unknown(Question(_OTHER_CHECKS, text), decisive=severity is Severity.RED_FLAG)


_VETO = Rule(
    msg("risk.security.veto", "A security flaw rules the cluster out"),
    msg(
        "risk.security.veto.why",
        "Another tenant or an outsider could reach the buyer's data or models.",
    ),
    msg("risk.security.veto.ask", "Have the security flaw fixed and tested again before signing."),
)
_NO_ATTESTATION = Rule(
    msg("risk.security.no_attestation", "There is no security attestation"),
    msg(
        "risk.security.no_attestation.why",
        "No independent auditor has checked how the provider protects its customers' data.",
    ),
    msg(
        "risk.security.no_attestation.ask",
        "Require a SOC 2 Type II report or an ISO 27001 certificate before any data is moved.",
    ),
)
_FAILED_CHECKS = Rule(
    msg("risk.security.failed_checks", "Some security checks are not met"),
    msg(
        "risk.security.failed_checks.why",
        "Each gap makes a breach likelier, though none alone rules the cluster out.",
    ),
    msg("risk.security.failed_checks.ask", "Make fixing each one a condition of acceptance."),
)
_ASK_ATTESTATION = Question(
    msg("risk.security.attestation_unknown", "The security attestation"),
    msg(
        "risk.security.attestation_unknown.question",
        "Which security attestations do you hold for this site? Please supply the reports.",
    ),
)
_ISOLATION = msg("risk.security.isolation_unknown", "Proof that tenants are kept apart")
_OTHER_CHECKS = msg("risk.security.checks_unknown", "Evidence for some security checks")
_SENSITIVITY: dict[str, Message] = {
    "public": msg("risk.security.public", "The findings are weighed for public data."),
    "internal": msg("risk.security.internal", "The findings are weighed for internal data."),
    "confidential": msg(
        "risk.security.confidential", "The findings are weighed for confidential data."
    ),
    "regulated": msg("risk.security.regulated", "The findings are weighed for regulated data."),
}
