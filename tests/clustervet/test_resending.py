"""A double click or a reload does its deed once, and gets the same answer."""

import re
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import timedelta
from threading import Event

import pytest
from django.db import connection
from django.db.models import F
from django.test import Client
from django.urls import reverse

from clustervet.accounts import invitations, services
from clustervet.accounts.models import Invitation, Token, User
from clustervet.web import resending
from clustervet.web.models import SentForm
from tests.procurement.pages.browsing import Controls

PASSWORD = "a long and unusual phrase"


def _browser(user=None):
    browser = Client(enforce_csrf_checks=True)
    if user:
        browser.force_login(user)
    return browser


def _form(browser, url, **fields):
    return Controls(browser.get(url).text).values | fields


def _link(response):
    return re.search(r"/join/([\w-]+)", response.text)[1]


def test_reloading_after_invite_shows_the_same_link_which_is_not_stored(procurer):
    browser, url = _browser(procurer), "/account/colleagues/"
    form = _form(browser, url, email="new@example.org")
    secret = _link(browser.post(url, form))
    browser.post("/account/", _form(browser, "/account/"))
    assert _link(browser.post(url, form)) == secret
    assert invitations.find_invitation(secret)
    assert secret not in str(list(SentForm.objects.values()))
    # Inviting again from a fresh page is meant, and replaces the link.
    assert _link(browser.post(url, _form(browser, url, email="new@example.org"))) != secret


@pytest.mark.parametrize("cookies_arrived", [False, True])
def test_a_double_click_on_join_signs_in_once(procurer, cookies_arrived):
    invited = invitations.invite("new@example.org", Invitation.InvitedAs.BUYER, by=procurer)
    browser, url = _browser(), reverse("join", args=[invited.shown_secret])
    form = _form(browser, url, username="newcomer", password1=PASSWORD, password2=PASSWORD)
    before = deepcopy(browser.cookies)
    browser.post(url, form)
    if not cookies_arrived:
        browser.cookies = before
    landing = browser.get(browser.post(url, form)["Location"], follow=True)
    assert "You are signed in as a member" in landing.text
    assert User.objects.filter(username="newcomer").count() == 1

    stranger = _browser()
    assert stranger.post(url, form).status_code == 403
    assert stranger.get("/account/").status_code == 302


def test_an_old_page_is_obeyed_again_after_another_form_or_a_minute(procurer):
    def wanted():
        return User.objects.get().tier_alerts

    browser = _browser(procurer)
    off = {"csrfmiddlewaretoken": _form(browser, "/account/")["csrfmiddlewaretoken"]}
    for form, expected in ((off, False), (off | {"tier_alerts": "on"}, True), (off, False)):
        browser.post("/account/", form)
        assert wanted() is expected
    User.objects.update(tier_alerts=True)
    browser.post("/account/", off)
    assert wanted()
    SentForm.objects.update(expires_at=F("expires_at") - timedelta(minutes=1))
    browser.post("/account/", off)
    assert not wanted()


@pytest.mark.django_db(transaction=True)
def test_a_second_click_waits_for_the_first(procurer, monkeypatch):
    browser, url = _browser(procurer), "/account/tokens/"
    form = _form(browser, url, name="script")
    working, waiting, issue = Event(), Event(), services.issue_token

    def slowly(*args, **options):
        working.set()
        assert waiting.wait(30)
        return issue(*args, **options)

    def click():
        twin = _browser()
        twin.cookies = deepcopy(browser.cookies)
        try:
            return re.search(r"cv_\w{40,}", twin.post(url, form).text)[0]
        finally:
            connection.close()

    monkeypatch.setattr(services, "issue_token", slowly)
    monkeypatch.setattr(resending, "sleep", lambda _: (waiting.set(), first.result()))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(click)
        assert working.wait(30)
        assert pool.submit(click).result() == first.result()
    assert Token.objects.count() == 1
