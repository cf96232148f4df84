import pytest

from clustervet.accounts.models import Organisation, Role, User


@pytest.fixture(autouse=True)
def _own_file_store(settings, tmp_path_factory):
    settings.MEDIA_ROOT = tmp_path_factory.getbasetemp() / "files"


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

    def render(contents, **options):
        return b"%PDF- " + repr((hash(repr(contents)), options)).encode()

    monkeypatch.setattr("procurement.rendering.dossier.render_dossier", render)
    monkeypatch.setattr("procurement.rendering.comparison.render_comparison", render)
    monkeypatch.setattr("procurement.rendering.acceptance.render_acceptance", render)
