import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.test import Client
from django.utils import timezone

from clustervet.accounts.models import User

OLD, NEW = "tidy-walnut-harbour", "brisk-otter-lantern"


@pytest.fixture
def user(analyst):
    analyst.email = "analyst@example.invalid"
    analyst.set_password(OLD)
    analyst.save()
    return analyst


def sign_in(password, url="/accounts/login/", username="analyst"):
    return Client().post(url, {"username": username, "password": password})


def lock(url="/accounts/login/"):
    return [sign_in("wrong", url).status_code for _ in range(5)]


@pytest.mark.parametrize("url", ["/accounts/login/", "/admin/login/"])
def test_five_wrong_passwords_close_both_doors_for_a_while(user, url):
    assert lock(url) == [200, 200, 200, 200, 429]
    assert sign_in(OLD, "/admin/login/").status_code == 429
    assert "in 15 minutes" in sign_in(OLD).text
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    assert sign_in(OLD).status_code == 302


def test_a_lock_out_leaves_other_users_alone(user):
    User.objects.create_user("other", password=OLD)
    lock()
    assert sign_in(OLD, username="other").status_code == 302


def test_signing_in_forgets_earlier_slips(user):
    for _ in range(2):
        assert [sign_in("wrong").status_code for _ in range(4)] == [200] * 4
        assert sign_in(OLD).status_code == 302


@pytest.mark.parametrize("username", ["", "x" * 400, "nul\0"])
def test_an_odd_username_is_only_a_form_error(db, username):
    assert sign_in("wrong", username=username).status_code == 200


def test_code_can_sign_in_without_a_request(user, client):
    assert not client.login(username="analyst", password="wrong")
    assert client.login(username="analyst", password=OLD)


def test_the_operator_lifts_a_lock_out(user, admin_client):
    lock()
    chosen = {"action": "lift_lockout", "_selected_action": user.pk}
    admin_client.post("/admin/clustervet/user/", chosen)
    assert sign_in(OLD).status_code == 302


def test_a_reset_link_works_once_and_ends_a_lock_out(user, client, mailoutbox, settings):
    settings.CLUSTERVET_BASE_URL = "https://vet.example.invalid"
    lock()
    for _ in range(2):
        client.post("/accounts/reset/", {"email": "Analyst@example.invalid"})
    (mail,) = mailoutbox
    link = re.search(r"https://vet\.example\.invalid(\S+)", mail.body)[1]
    client.post(client.get(link).url, {"new_password1": NEW, "new_password2": NEW})
    assert (sign_in(OLD).status_code, sign_in(NEW).status_code) == (200, 302)
    assert "no longer works" in Client().get(link).text


def test_a_reset_does_not_say_who_has_an_account(user, mailoutbox):
    for email in (user.email, "nobody@example.invalid"):
        page = Client().post("/accounts/reset/", {"email": email}, follow=True)
        assert "If an account has that address" in page.text
    assert [mail.to for mail in mailoutbox] == [[user.email]]


def test_changing_a_password_ends_other_sessions(user, client):
    elsewhere = Client()
    for browser in (client, elsewhere):
        browser.force_login(user)
    client.post(
        "/account/password/", {"old_password": OLD, "new_password1": NEW, "new_password2": NEW}
    )
    assert [browser.get("/account/").status_code for browser in (client, elsewhere)] == [200, 302]


def test_there_is_no_sign_up(db, client):
    assert client.get("/accounts/signup/").status_code == 404
    assert "Sign in with" not in client.get("/accounts/login/").text
