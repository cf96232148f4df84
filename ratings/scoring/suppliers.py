"""The provider's own evidence counts in full against it, and half in its favour."""

from dataclasses import replace

from clustervet.i18n.messages import msg
from clustervet.provenance import Basis
from ratings.scoring.findings import Decided
from ratings.scoring.samples import SHORTFALLS
from ratings.scoring.scorecard import Finding, Status
from ratings.scoring.tiers import is_verified


def with_providers_tests(verified: Decided, everything: Decided) -> Decided:
    """One criterion, decided without the provider's results and then with them."""
    ours, theirs = verified.finding, everything.finding
    failure = verified.failure or everything.failure
    if ours.override or theirs.basis is not Basis.MEASURED:
        unknown = ours.status is Status.UNKNOWN and theirs.status is Status.UNKNOWN
        return replace(everything if unknown else verified, failure=failure)
    if theirs.status is Status.NOT_MET and ours.status is not Status.NOT_MET:
        return replace(everything, failure=failure)
    settled = is_verified(ours) and ours.status is not Status.UNKNOWN
    if settled and theirs.status in SHORTFALLS and theirs.earned < ours.earned:
        return replace(everything, failure=failure)
    # Nor can the provider's test show that a criterion does not apply.
    if settled or ours.status is Status.NOT_MET or theirs.status is Status.NOT_APPLICABLE:
        return replace(verified, failure=failure)
    if theirs.status is Status.MET and ours.earned > theirs.earned / 2:
        return replace(verified, failure=failure)
    return Decided(_halved(theirs), failure, everything.benchmarks)


def _halved(finding: Finding) -> Finding:
    return replace(
        finding,
        status=Status.PARTLY_MET,
        basis=Basis.CLAIMED,
        on_word=finding.earned / finding.weight / 2,
        reason=msg(
            "finding.providers_test",
            "{reason} The provider supplied this, so it earns half.",
            reason=finding.reason,
        ),
    )
