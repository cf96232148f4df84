"""What is frozen beside a rating's scorecard, so that clusters can be compared in bulk."""

from dataclasses import dataclass, replace
from datetime import date

from ratings.records import ClusterEvidence
from ratings.reliability.figures import Reliability
from ratings.scoring.admissible import reliability_of
from ratings.scoring.scorecard import Scorecard, Status


@dataclass(frozen=True, kw_only=True)
class RatingSummary:
    reliability: Reliability
    #: Of the evidence that decided a finding. None where there is none.
    oldest_evidence: date | None = None
    newest_evidence: date | None = None
    attested: bool = False
    #: The security criteria that are not met, or not known.
    open_security_checks: int = 0


def summarise_rating(evidence: ClusterEvidence, scorecard: Scorecard) -> RatingSummary:
    days = [f.dated for f in scorecard.findings if f.dated and f.status is not Status.UNKNOWN]
    return RatingSummary(
        # Node names are of no use to a buyer, and there may be thousands.
        reliability=replace(reliability_of(evidence, scorecard.as_of), repeat_offenders=()),
        oldest_evidence=min(days, default=None),
        newest_evidence=max(days, default=None),
        attested=any(gate.id == "attestation" and gate.holds for gate in scorecard.gates),
        open_security_checks=sum(
            finding.category == "security" and finding.status in (Status.NOT_MET, Status.UNKNOWN)
            for finding in scorecard.findings
        ),
    )
