import re

import pytest
from django.test import Client
from django.utils import timezone

from clustervet.accounts.invitations import invite, user_for_verified_email
from clustervet.accounts.models import Invitation, User
from clustervet.errors import InputError
from tests.support import bearer, make_bid

ADDRESS = "new@example.invalid"
PASSWORD = "brisk-otter-lantern"


def link_in(text):
    return re.search(r"/accounts/join/[\w-]+/", text)[0]


def send(client, by, role="buyer", email=ADDRESS):
    client.force_login(by)
    return client.post("/account/colleagues/", {"email": email, "role": role})


def join(link, username="newcomer", password=PASSWORD):
    return Client().post(link, {"username": username, "password1": password, "password2": password})


@pytest.mark.parametrize("role", ["buyer", "procurement"])
def test_an_invitation_makes_one_member(client, procurer, mailoutbox, role):
    shown = link_in(send(client, procurer, role).text)
    mailed = link_in(mailoutbox[0].body)
    assert join(mailed, password="123").status_code == 200
    assert join(mailed, username="PROCURER").status_code == 200
    assert join(mailed).status_code == 302
    user = User.objects.get(username="newcomer")
    assert (user.organisation, user.role, user.email) == (procurer.organisation, role, ADDRESS)
    assert user.check_password(PASSWORD)
    assert not user.is_staff
    assert [join(link, "second").status_code for link in (shown, mailed)] == [404, 404]


def test_nobody_is_invited_as_an_analyst_or_by_a_buyer(client, procurer, buyer):
    assert "valid choice" in send(client, procurer, "analyst").text
    assert send(client, buyer).status_code == 403
    assert not Invitation.unscoped.exists()


@pytest.mark.parametrize("ending", ["expired", "revoked", "replaced", "demoted"])
def test_an_invitation_ends(client, procurer, ending):
    link = link_in(send(client, procurer).text)
    assert Client().get(link).status_code == 200
    if ending == "expired":
        Invitation.unscoped.update(expires_at=timezone.now())
    elif ending == "revoked":
        client.post(f"/account/invitations/{Invitation.unscoped.get().pk}/revoke/")
    elif ending == "replaced":
        send(client, procurer, email=ADDRESS.upper())
    else:
        User.objects.update(role="buyer")
    assert join(link).status_code == 404


def test_with_no_mail_server_the_message_is_a_file(client, procurer, settings, tmp_path):
    settings.EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    settings.EMAIL_FILE_PATH = tmp_path
    assert "No e-mail was sent" in send(client, procurer).text
    (file,) = tmp_path.iterdir()
    assert join(link_in(file.read_text())).status_code == 302


def test_other_organisations_are_out_of_reach(client, procurer, outsider):
    send(client, procurer)
    client.force_login(outsider)
    page = client.get("/account/colleagues/").text
    assert ADDRESS not in page
    assert "procurer" not in page
    revoke = f"/account/invitations/{Invitation.unscoped.get().pk}/revoke/"
    for url in (revoke, f"/account/colleagues/{procurer.pk}/remove/"):
        assert client.post(url).status_code == 404


def test_a_removed_member_loses_sessions_and_tokens(client, procurer):
    member = User.objects.create_user("leaver", organisation=procurer.organisation)
    theirs, token = Client(), bearer(member)
    theirs.force_login(member)
    client.force_login(procurer)
    client.post(f"/account/colleagues/{member.pk}/remove/")
    User.objects.update(is_active=True)
    assert theirs.get("/account/").status_code == 302
    assert Client().get("/api/v1/providers/", headers=token).status_code == 401


def test_a_role_given_by_mistake_is_taken_back_at_once(client, procurer):
    member = User.objects.create_user(
        "member", organisation=procurer.organisation, role="procurement"
    )
    token, url = bearer(member), f"/account/colleagues/{member.pk}/role/"
    make_bid(procurer)
    assert Client().get("/api/v1/tenders/", headers=token).json()["count"] == 1
    client.force_login(procurer)
    assert client.post(url, {"role": "analyst", "reason": "Not offered."}).status_code == 200
    assert client.post(url, {"role": "buyer", "reason": "Invited wrongly."}).status_code == 302
    assert Client().get("/api/v1/tenders/", headers=token).json()["count"] == 0
    own = f"/account/colleagues/{procurer.pk}/role/"
    assert "Ask a colleague" in client.post(own, {"role": "buyer", "reason": "No."}).text


def test_you_cannot_remove_yourself_or_an_operator(client, procurer):
    operator = User.objects.create_superuser("operator", organisation=procurer.organisation)
    client.force_login(procurer)
    for user in (procurer, operator):
        assert client.post(f"/account/colleagues/{user.pk}/remove/").status_code == 302
    assert User.objects.filter(is_active=True).count() == 2


def test_an_inviter_cannot_claim_an_address_for_single_sign_on(client, procurer, outsider):
    join(link_in(send(client, outsider).text), "squatter")
    with pytest.raises(InputError, match="No account or invitation"):
        user_for_verified_email(ADDRESS)
    send(client, procurer)
    user = user_for_verified_email(ADDRESS)
    assert user.organisation == procurer.organisation
    assert not user.has_usable_password()
    assert user_for_verified_email(ADDRESS.upper()) == user


def test_single_sign_on_never_guesses_or_reopens(procurer, outsider):
    for user in (procurer, outsider):
        invite(ADDRESS, Invitation.InvitedAs.BUYER, by=user)
    with pytest.raises(InputError, match="More than one"):
        user_for_verified_email(ADDRESS)
    User.objects.create_user("gone", "gone@example.invalid", is_active=False)
    with pytest.raises(InputError, match="No account or invitation"):
        user_for_verified_email("gone@example.invalid")


def test_only_an_address_holder_learns_that_it_has_an_account(client, procurer, mailoutbox):
    User.objects.create_user("elsewhere", ADDRESS)
    assert "already" not in send(client, procurer).text
    assert "already has an account" in join(link_in(mailoutbox[0].body)).text
