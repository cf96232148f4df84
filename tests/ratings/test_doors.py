"""An analyst's deeds meet the same checks, and give the same entries, wherever they are done."""

from datetime import timedelta
from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.utils import timezone

from clustervet.accounts.models import Token
from clustervet.jobs.embedded import run_until_idle
from pricing.models import Rate
from ratings.models import Answer, Override
from ratings.scoring.method import SHIPPED_METHOD, shipped_method
from ratings.services.evidence import add_evidence
from tests.doors import Doors, Log
from tests.support import INCIDENTS, make_cluster

CLUSTERS = "/admin/ratings/cluster"
CRITERION = shipped_method().criteria[0].id


@pytest.fixture
def doors(analyst):
    return Doors(analyst)


@pytest.fixture
def cluster(db):
    return make_cluster()


def day(offset):
    return timezone.localdate() + timedelta(days=offset)


def on_its_page(doors, cluster, kind, **fields):
    return doors.page(f"{CLUSTERS}/{cluster.pk}/{kind}/{CRITERION}/", **fields)


def in_a_row(doors, cluster, kind, **fields):
    row = {f"{kind}s-0-{name}": v for name, v in (fields | {"criterion": CRITERION}).items()}
    return doors.page(f"{CLUSTERS}/{cluster.pk}/edit/", **row, **{f"{kind}s-TOTAL_FORMS": 1})


judging = pytest.mark.parametrize("door", [on_its_page, in_a_row])


@judging
def test_an_answer(doors, cluster, door):
    log, sound = Log(), {"answer": "yes", "dated": day(0)}
    assert list(door(doors, cluster, "answer", **sound | {"dated": day(1)})) == ["dated"]
    assert list(door(doors, cluster, "answer", **sound, independent="on")) == ["document"]
    assert door(doors, cluster, "answer", **sound) == {}
    assert Answer.unscoped.get().dated == day(0)
    assert log.read() == [("analyst", "created", "answer", "", None)]


@judging
def test_an_override(doors, cluster, door):
    log, ruling = Log(), {"status": "met", "reason": "Seen on site."}
    assert list(door(doors, cluster, "override", **ruling, expires_on=day(-1))) == ["expires_on"]
    for _ in range(2):
        assert door(doors, cluster, "override", **ruling, expires_on=day(30)) == {}
    assert Override.unscoped.get().analyst == doors.user
    assert log.read() == [("analyst", "created", "override", "", None)]


def test_a_cluster_saved_unchanged_keeps_its_answers_documents_and_logs_nothing(doors, cluster):
    document = add_evidence(cluster, b"%PDF-1.7", name="audit.pdf").evidence
    Answer.objects.create(
        cluster=cluster, criterion=CRITERION, answer="yes", document=document, independent=True
    )
    log, url = Log(), f"{CLUSTERS}/{cluster.pk}/edit/"
    assert (doors.page(url), Answer.unscoped.get().document, log.read()) == ({}, document, [])
    assert doors.page(url, site="Hill", nodes=256) == {}
    assert log.read() == [("analyst", "changed", "cluster", "site, nodes", None)]


def test_a_rate_cannot_contradict_its_inverse(doors):
    def add(base, quote, dated="2026-11-02"):
        rate = {"USD KRW": "1400", "KRW USD": "0.0007"}.get(f"{base} {quote}", "1")
        fields = {"rate": rate, "dated": dated, "source": "Invented"}
        return doors.post("/admin/pricing/rate/add/", base=base, quote=quote, **fields)

    assert add("USD", "KRW") == {}
    assert "already have a rate" in str(add("KRW", "USD"))
    assert (list(add("USD", "USD")), list(add("USD", "EUR", "2206-11-02"))) == (
        ["quote"],
        ["dated"],
    )
    assert Rate.objects.count() == 1


METHOD = SHIPPED_METHOD.read_text().replace(f'"{shipped_method().version}"', '"house"', 1).encode()
QUOTES = (
    b"date,provider,gpu,term_months,usd_per_gpu_hour\n2026-01-05,Invented Cloud,H100 SXM,12,2\n"
)
#: The file, its form in the admin, its command, and the entry.
FILES = {
    "evidence": (
        INCIDENTS,
        ("/admin/ratings/evidence/add/", "files"),
        ("ingest", "--cluster", "North"),
        ("uploaded", "upload", "For Invented Cloud: North"),
    ),
    "method": (
        METHOD,
        ("/admin/ratings/methodversion/add/", "file"),
        ("method", "load"),
        ("uploaded", "method version", ""),
    ),
    "prices": (
        QUOTES,
        ("/admin/pricing/priceimport/upload/", "tables"),
        ("prices", "import"),
        ("uploaded", "price file", ""),
    ),
}


@pytest.mark.parametrize("by", ["analyst", ""], ids=["admin", "command"])
@pytest.mark.parametrize("kind", FILES)
def test_a_file_gives_the_same_entry_by_admin_and_command(doors, cluster, tmp_path, kind, by):
    (content, (url, field), command, entry), log = FILES[kind], Log()
    if by:
        sent = {field: SimpleUploadedFile("sent.csv", content)}
        assert doors.post(url, cluster=cluster.pk, supplied_by="analyst", **sent) == {}
        run_until_idle()
    else:
        (tmp_path / "sent.csv").write_bytes(content)
        call_command(*command, str(tmp_path / "sent.csv"), stdout=StringIO())
    assert [each for each in log.read() if each[1] != "requested"] == [(by, *entry, None)]


def test_a_token_gives_the_same_entries_by_page_admin_and_command(procurer, admin_client):
    doors, owner = Doors(procurer), procurer.organisation
    log = Log()
    doors.browser.post("/account/tokens/", {"name": "a", "days": 30, "access": "read"})
    call_command("token", "procurer", stdout=StringIO())
    second, first, _ = Token.objects.all()
    doors.post(f"/account/tokens/{first.pk}/revoke/")
    admin_client.post(f"/admin/clustervet/token/{second.pk}/delete/", {"post": "yes"})
    assert log.read() == [
        ("procurer", "created", "API token", "", owner),
        ("", "created", "API token", "", owner),
        ("procurer", "revoked", "API token", "", owner),
        ("admin", "revoked", "API token", "", owner),
    ]


def test_a_password_that_the_operator_sets_is_logged(procurer, admin_client):
    log, new = Log(), dict.fromkeys(("password1", "password2"), "an invented phrase")
    admin_client.post(f"/admin/clustervet/user/{procurer.pk}/password/", new)
    procurer.refresh_from_db()
    assert procurer.check_password("an invented phrase")
    assert log.read() == [("admin", "changed password", "user", "", procurer.organisation)]
    assert admin_client.get("/admin/password_change/").url == "/account/password/"
