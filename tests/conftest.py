from datetime import date
from functools import cache
from unittest.mock import patch
from urllib.parse import urlsplit

import pytest
from django.contrib.contenttypes.models import ContentType

from clustervet.accounts.models import Organisation, Role, User
from clustervet.errors import InputError
from clustervet.i18n.messages import verbatim
from pricing.readers.fetching import download
from procurement.upgrades import load_snapshot
from tests.prepared import Homes, put_demo_in_database
from tests.support import remember_assessments, stub_pdfs


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Marks the tests that use the database, before `-m` chooses among them."""
    for item in items:
        if item.get_closest_marker("django_db") or "django_db_setup" in item.fixturenames:
            item.add_marker("database")
        # Pages call services, whose own tests run on both databases.
        if item.path.parent.name == "pages":
            item.add_marker("one_database")
    yield
    # The longest start first, so that no worker is left with one at the end.
    items.sort(key=lambda item: item.path.parent.name not in ("system", "releases"))


@pytest.fixture(autouse=True)
def _database_is_declared(request):
    yield
    if "django_db_setup" in request.fixturenames:
        reason = "Name `db` among its fixtures, or it will never run on PostgreSQL."
        assert request.node.get_closest_marker("database"), reason


@pytest.fixture(autouse=True)
def _own_file_store(settings, tmp_path_factory):
    settings.MEDIA_ROOT = tmp_path_factory.getbasetemp() / "files"


@pytest.fixture(autouse=True, scope="session")
def _feeds_stay_on_loopback():
    """The tests that press every button also turn on the public feeds."""

    def on_loopback(url, **options):
        if urlsplit(url).hostname != "127.0.0.1":
            raise InputError(verbatim("tests fetch nothing from outside"))
        return download(url, **options)

    with patch("pricing.services.feeds.download", on_loopback):
        yield


@pytest.fixture(autouse=True)
def _contracts_are_parsed_once(monkeypatch):
    """Each request and job loads the contract afresh, and the same bytes give the same terms."""
    monkeypatch.setattr("procurement.models.contracts.load_snapshot", cache(load_snapshot))


def _procurement_user(username, organisation):
    owner = Organisation.objects.create(name=organisation)
    return User.objects.create_user(username, role=Role.PROCUREMENT, organisation=owner)


@pytest.fixture
def analyst(db):
    return User.objects.create_user("analyst", role=Role.ANALYST)


@pytest.fixture
def buyer(db):
    """Reads the catalogue, and has no procurement rights."""
    return User.objects.create_user("reader", role=Role.BUYER)


@pytest.fixture
def procurer(db):
    return _procurement_user("procurer", "Invented Labs")


@pytest.fixture
def outsider(db):
    """Has procurement rights in another organisation."""
    return _procurement_user("outsider", "Invented Rivals")


@pytest.fixture
def analyst_client(client, analyst):
    client.force_login(analyst)
    return client


@pytest.fixture
def quick_pdfs(monkeypatch):
    """For tests of what happens around a report, since rendering one takes seconds."""
    stub_pdfs(monkeypatch)


@pytest.fixture
def quick_assessments(monkeypatch):
    """For walks that assess one bid again and again."""
    remember_assessments(monkeypatch)


@pytest.fixture
def every_day_has_come(monkeypatch):
    """For contracts whose fixed days may still be ahead when the test runs."""
    monkeypatch.setattr("procurement.services.days.latest_today", lambda: date.max)


@pytest.fixture
def demo(db, settings, homes):
    """What `clustervet demo` loads, with stubbed PDFs, in the test's database."""
    settings.MEDIA_ROOT = put_demo_in_database(homes)
    yield
    ContentType.objects.clear_cache()


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    return Homes(tmp_path_factory)
