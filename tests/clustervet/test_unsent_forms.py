"""Forms that outlive the sign-in under which they were opened."""

import pytest
from django.test import Client

from procurement.models import Tender
from tests.procurement.pages.browsing import Controls

NEW, LOGIN = "/tenders/new/", "/accounts/login/"
TYPED = {"title": 'A "quoted" <b>need</b>', "need.gpus": "64", "need.term_months": "12"}
TYPED |= {"need.start": "2027-02-01"}
PASSWORD = "invented-password"


@pytest.fixture
def tab(procurer):
    procurer.set_password(PASSWORD)
    procurer.save()
    return Client(enforce_csrf_checks=True, headers={"Origin": "http://testserver"})


def shown(page):
    return Controls(page.text).values


def sign_in(tab, user, page=None):
    form = shown(page or tab.get(LOGIN)) | {"username": user.username, "password": PASSWORD}
    return tab.post(LOGIN, form, follow=True)


@pytest.mark.parametrize("signed_in_elsewhere", [False, True])
def test_a_form_is_kept_across_a_new_sign_in(tab, procurer, signed_in_elsewhere):
    sign_in(tab, procurer)
    form = shown(tab.get(NEW)) | TYPED
    tab.session.flush()
    if signed_in_elsewhere:
        sign_in(tab, procurer)
    page = tab.post(NEW, form, follow=True)
    if not signed_in_elsewhere:
        page = sign_in(tab, procurer, page)
    assert not Tender.unscoped.exists()
    tab.post(NEW, shown(page))
    assert Tender.unscoped.get().title == TYPED["title"]
    assert "No form is waiting" in tab.get(page.redirect_chain[-1][0]).text


@pytest.mark.parametrize(
    ("origin", "extra"),
    [("https://elsewhere.example", {}), ("null", {}), ("http://testserver", {"password": "x"})],
)
def test_another_sites_form_or_a_password_is_not_kept(tab, procurer, origin, extra):
    sign_in(tab, procurer)
    page = tab.post(NEW, TYPED | extra, headers={"Origin": origin})
    assert (page.status_code, "This page was out of date" in page.text) == (403, True)
    assert "unsent_form" not in tab.session


@pytest.mark.parametrize(("onward", "lands"), [("/tenders/", "/tenders/"), ("//x.example/", "/")])
def test_a_second_sign_in_tab_goes_on_to_its_page(tab, procurer, onward, lands):
    second = tab.get(LOGIN)
    sign_in(tab, procurer)
    assert tab.post(LOGIN, shown(second) | {"next": onward})["Location"] == lands
