"""Records a tranche's delivery, and issues reports on its acceptance tests."""

from datetime import date
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.fingerprint import fingerprint
from clustervet.intake.storage import store, store_json
from clustervet.jobs.models import Job
from clustervet.jobs.services import NotYetError, enqueue
from clustervet.messages import msg
from procurement.contracts.acceptance import CALCULATION_VERSION, AcceptanceInputs, Verdict
from procurement.models import AcceptanceReport, Tranche
from procurement.services.statements import days_in_service, follow_tranches
from ratings.models import Evidence
from ratings.services.gathering import gather
from ratings.services.uploads import wait_for_files

_ACCEPTED = {
    Verdict.ACCEPT: Tranche.Standing.ACCEPTED,
    Verdict.ACCEPT_WITH_DEFECTS: Tranche.Standing.ACCEPTED_WITH_DEFECTS,
}


@transaction.atomic
def record_delivery(tranche: Tranche, day: date) -> Tranche:
    """Recording it again corrects the day, or dates a second delivery after a rejection."""
    current = Tranche.objects.select_for_update().get(pk=tranche.pk)
    if day < (signed := tranche.contract.signed_on):
        cause = msg("tranche.before_signing", "should not be before signing, on {day}", day=signed)
        raise InputError(cause, place="delivered_on")
    if (accepted := current.accepted_on) and day > accepted:
        cause = msg("tranche.after", "should not be after acceptance, on {day}", day=accepted)
        raise InputError(cause, place="delivered_on")
    tranche.delivered_on = day
    tranche.save(update_fields=["delivered_on"])
    if days_in_service(tranche) != days_in_service(current):
        follow_tranches(tranche.contract)
    return tranche


def request_report(tranche: Tranche, *, user: User | None = None) -> Job:
    return enqueue(
        "procurement.issue_acceptance_report",
        {"tranche_id": tranche.pk},
        title=f"Acceptance report for {tranche}",
        owner=tranche.contract.owner,
        requested_by=user,
        queue="render",
    )


def issue_report(
    tranche: Tranche, *, as_of: date | None = None, user: User | None = None
) -> AcceptanceReport:
    """Asking again on the same day, with nothing changed, issues nothing new."""
    # These load numpy and WeasyPrint, which only a worker needs.
    from procurement.contracts.acceptance_verdict import judge_tranche
    from procurement.rendering.acceptance import render_acceptance

    contract = tranche.contract
    wait_for_files(tranche.tests, contract.owner)
    tranche.refresh_from_db(fields=["delivered_on", "standing", "accepted_on"])
    inputs = _inputs(tranche, as_of or timezone.localdate(timezone=ZoneInfo(contract.timezone)))
    content = fingerprint([CALCULATION_VERSION, schema.dump(inputs)])
    previous = tranche.reports.first()
    if previous and previous.fingerprint == content:
        return previous

    version = previous.version + 1 if previous else 1
    acceptance = judge_tranche(inputs)
    pdf = store(render_acceptance(acceptance, version=version))
    stored = store_json(acceptance)
    with transaction.atomic():
        current = Tranche.objects.select_for_update().get(pk=tranche.pk)
        taken = tranche.reports.filter(version=version).exists()
        if taken or current.delivered_on != inputs.delivered_on:
            # Something changed while the PDF was being rendered.
            raise NotYetError
        before = days_in_service(tranche)
        _set_standing(tranche, acceptance.verdict, inputs.as_of)
        report = AcceptanceReport.objects.create(
            tranche=tranche,
            version=version,
            language="en",
            as_of=inputs.as_of,
            fingerprint=content,
            verdict=acceptance.verdict,
            pdf=pdf,
            snapshot=stored,
            issued_by=user,
        )
        if days_in_service(tranche) != before:
            follow_tranches(contract, user)
    return report


def _set_standing(tranche: Tranche, verdict: Verdict, as_of: date) -> None:
    if verdict in _ACCEPTED:
        tranche.standing = _ACCEPTED[verdict]
        tranche.accepted_on = min(tranche.accepted_on or as_of, as_of)
    else:
        # Missing tests do not lift a rejection.
        rejected = verdict is Verdict.REJECT or tranche.standing == Tranche.Standing.REJECTED
        tranche.standing = Tranche.Standing.REJECTED if rejected else Tranche.Standing.UNTESTED
        tranche.accepted_on = None
    tranche.save(update_fields=["standing", "accepted_on"])


def _inputs(tranche: Tranche, as_of: date) -> AcceptanceInputs:
    contract = tranche.contract
    known = Evidence.objects.known_to(contract.owner)
    here = known.filter(file__in=known.filter(cluster=tranche.tests).values("file"))
    from_bid = here.filter(cluster=contract.cluster, uploaded_at__lte=contract.created_at)
    tests = here.filter(cluster__tests_of__contract=contract, set_aside_at=None)
    firsts = tests.order_by().values("file").annotate(first=Min("pk")).values("first")
    elsewhere = tests.filter(pk__in=firsts).exclude(cluster=tranche.tests)
    return AcceptanceInputs(
        title=contract.title,
        tranche=tranche.number,
        gpus=tranche.gpus,
        nodes=tranche.nodes,
        due_on=tranche.due_on,
        delivered_on=tranche.delivered_on,
        signed_on=contract.signed_on,
        as_of=as_of,
        baseline=contract.baseline,
        tests=gather(tranche.tests, contract.owner),
        bid_files=tuple(sorted(from_bid.values_list("file__sha256", flat=True))),
        other_tranches_files=tuple(sorted(elsewhere.values_list("file__sha256", flat=True))),
    )
