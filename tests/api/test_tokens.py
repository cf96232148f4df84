from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from clustervet.accounts.services import issue_token, revoke_token, tokens_of
from clustervet.errors import InputError

GOODPUT = "/api/v1/calculators/goodput/", {"job_gpus": 64, "mtbf_hours": 15000}, "application/json"


def using(token):
    return Client(headers={"Authorization": f"Bearer {token}"})


def status(token):
    return using(token).get("/api/v1/providers/").status_code


def test_a_token_is_stored_as_a_hash_and_can_be_revoked(buyer):
    token = issue_token(buyer, days=1, name="nightly")
    [stored] = tokens_of(buyer).values()
    assert stored["name"] == "nightly"
    assert token.startswith(stored["key"])
    assert token[-20:] not in str(stored)
    revoke_token(tokens_of(buyer).get(), by=buyer)
    assert status(token) == 401


def test_a_token_stops_at_its_expiry_and_with_its_user(buyer, analyst):
    expired, orphaned = issue_token(buyer), issue_token(analyst)
    tokens_of(buyer).update(expires_at=timezone.now() - timedelta(seconds=1))
    analyst.is_active = False
    analyst.save()
    assert {status(token) for token in (expired, orphaned, "", "é ü")} == {401}


@pytest.mark.parametrize("options", [{"days": 0}, {"name": "a\nb"}, {"name": "x" * 101}])
def test_bad_token_options_are_refused(buyer, options):
    with pytest.raises(InputError, match=next(iter(options))):
        issue_token(buyer, **options)


def test_a_read_only_token_reads_and_calculates(procurer, capsys, monkeypatch):
    monkeypatch.setattr("clustervet.management.commands.token.migrate", lambda: None)
    call_command("token", "procurer", "--read-only")
    api = using(capsys.readouterr().out.strip())
    assert api.get("/api/v1/tenders/").status_code == 200
    assert api.post(*GOODPUT).status_code == 200
    for send, path in [(api.post, "tenders"), (api.post, "evidence"), (api.patch, "bids/1")]:
        assert send(f"/api/v1/{path}/").json()["detail"] == "This token is read-only."


def test_each_token_has_a_limit_and_a_tighter_one_on_calculators(buyer, settings, monkeypatch):
    settings.CLUSTERVET_API_REQUESTS_PER_MINUTE = 4
    settings.CLUSTERVET_API_CALCULATIONS_PER_MINUTE = 1
    now = [6015.0]
    monkeypatch.setattr("clustervet.api.access.time", type("Clock", (), {"time": lambda: now[0]}))
    token = issue_token(buyer)
    first, second = (using(token).post(*GOODPUT) for _ in range(2))
    assert (first.status_code, second.json()["status"], second["Retry-After"]) == (200, 429, "45")
    assert [status(token) for _ in range(3)] == [200, 200, 429]
    assert status(issue_token(buyer)) == 200
    now[0] += 45
    assert status(token) == 200
