import pytest

from clustervet.accounts.models import User
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from procurement.services.dossiers import issue_dossier, review_dossiers
from procurement.signals import became_stale
from tests.support import BID_TOML, make_bid


@pytest.fixture
def outdated(procurer, outsider, quick_pdfs):
    User.objects.create_user("colleague", role="buyer", organisation=procurer.organisation)
    for user in User.objects.all():
        User.objects.filter(pk=user.pk).update(email=f"{user.username}@example.invalid")
    dossier = issue_dossier(make_bid(procurer), language="en", user=procurer)
    review_dossiers(make_bid(procurer, toml=BID_TOML.replace("2.5", "2.75")))
    return dossier


def test_only_the_owners_procurement_users_hear_and_only_once(outdated, procurer, mailoutbox):
    run_until_idle()
    outdated.refresh_from_db()
    became_stale.send(type(outdated), document=outdated)
    run_until_idle()
    (mail,) = mailoutbox
    assert mail.to == ["procurer@example.invalid"]
    assert outdated.number in mail.subject
    assert "The bid's terms changed." in mail.body
    jobs = Job.unscoped.filter(task="clustervet.send_alerts")
    assert {job.owner for job in jobs} == {procurer.organisation}


def test_someone_who_has_changed_organisation_is_not_told(outdated, procurer, outsider, mailoutbox):
    User.objects.filter(pk=procurer.pk).update(organisation=outsider.organisation)
    run_until_idle()
    assert mailoutbox == []
