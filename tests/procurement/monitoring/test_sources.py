"""The two ways in, with sources that fail and secrets that must not get out."""

import gzip
import json
import os
import subprocess
import sys
import threading
import zipfile
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from clustervet.accounts.services import issue_token
from clustervet.operations.backups import write_backup
from procurement.services.amendments import withdraw_contract
from procurement.services.collecting import plan_for
from procurement.services.live import live_month_of
from procurement.services.monitors import issue_collector_token, monitor_of
from ratings.kit_file import build_kit
from ratings.models import Evidence
from tests.procurement.monitoring.fleet import at, contract_for, hours_by_node, pass_time, seconds

SECRET = "Zq7Planted0Secret9Xk4Value"


@pytest.fixture
def source(fleet, monkeypatch):
    """A stand-in for Prometheus on loopback. Set `fault` to make it fail."""
    monkeypatch.setattr("ratings.kit.web._SILENCE_S", 0.5)
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked = {key: value[0] for key, value in parse_qs(urlsplit(self.path).query).items()}
            server.asked.append((asked, self.headers["Authorization"]))
            step = int(asked["step"])
            answers = fleet.answers(int(asked["start"]) + step, int(asked["end"]) + step)
            words = ("clustervet_gpus_listed", "XID", "slurm")
            found = (
                a["result"] for a, w in zip(answers, words, strict=True) if w in asked["query"]
            )
            body = {"status": "success", "data": {"result": next(found, [])}}
            if server.fault == "slow":
                over.wait(5)
                return
            if server.fault == "warnings":
                body["warnings"] = [f"store {SECRET} did not answer"]
            self.send_response(server.fault if isinstance(server.fault, int) else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(b"<html>" if server.fault == "html" else json.dumps(body).encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.fault, server.asked = None, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        over.set()
        server.shutdown()


@pytest.fixture
def polled(contract, source, clock, tmp_path):
    (tmp_path / "secret").write_text(f"{SECRET}\r\n")
    clock("11-01 10:00")
    flags = ["--prometheus", source.url, "--credentials", str(tmp_path / "secret")]
    call_command("monitor", contract.pk, *flags)
    return monitor_of(contract)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (401, "refused the credentials"),
        (503, "an error of its own"),
        (302, "redirects"),
        ("slow", "took too long"),
        ("warnings", "answered with warnings"),
        ("html", "something else"),
    ],
)
def test_a_failing_source_leaves_the_last_good_data_and_is_caught_up(
    polled, source, fleet, clock, client, procurer, mailoutbox, caplog, fault, said
):
    fleet.set("n1", "11-01 23:00", "11-02 00:30", gpus=7)
    source.fault = fault
    clock("11-02 10:00")
    pass_time()
    client.force_login(procurer)
    page = client.get(reverse("contract", args=[polled.contract_id])).text
    assert said in page
    assert "from 1 Nov, 10:00" in page
    (mail,) = mailoutbox
    assert said in mail.body
    assert SECRET not in page + mail.body + caplog.text
    assert source.url not in page + mail.body

    source.fault = None
    clock("11-02 10:15")
    pass_time()
    polled.refresh_from_db()
    assert (polled.problem, polled.data_until) == ("", at("11-02 10:15"))
    assert hours_by_node(live_month_of(polled).so_far)["n1"] == 1.5
    assert {header for _, header in source.asked} == {f"Bearer {SECRET}"}


def test_a_backup_holds_no_secret_and_the_running_day_whole(
    transactional_db, polled, contract, tmp_path
):
    token = issue_collector_token(contract, user=None)
    write_backup(tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        everything = b"".join(map(backup.read, backup.namelist()))
    assert b"collectedday" in everything
    assert SECRET.encode() not in everything
    assert token.encode() not in everything


@pytest.mark.parametrize(
    "address", [f"http://me:{SECRET}@127.0.0.1:1", f"http://127.0.0.1:1/?key={SECRET}", "file:///x"]
)
def test_an_address_with_a_secret_in_it_is_refused_unquoted(contract, address):
    with pytest.raises(CommandError, match="The address should") as refused:
        call_command("monitor", contract.pk, "--prometheus", address)
    assert SECRET not in str(refused.value)
    assert monitor_of(contract) is None


def test_the_longest_day_at_the_shortest_step_is_within_the_limit_on_points(
    procurer, clock, source, fleet
):
    fleet.answers = lambda *_: [{"result": []}] * 3
    contract = contract_for(procurer.organisation, "America/New_York")
    clock("11-03 06:00")
    with pytest.raises(CommandError, match="lists no GPU"):
        call_command("monitor", contract.pk, "--prometheus", source.url, "--step", "15")
    first = source.asked[0][0]["query"]
    pieces = [
        range(int(asked["start"]), int(asked["end"]) + 15, 15)
        for asked, _ in source.asked
        if asked["query"] == first
    ]
    assert max(map(len, pieces)) <= 11_000
    # The clocks went back on the 2nd, which has 25 hours.
    day = range(seconds("11-02 04:00"), seconds("11-03 05:00"), 15)
    assert set(day) <= {moment for piece in pieces for moment in piece}


def post(client, token, sent):
    body = sent if isinstance(sent, bytes) else gzip.compress(json.dumps(sent).encode())
    return client.post("/api/collect/", body, "application/gzip", headers=bearer(token))


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_the_token_posts_to_its_contract_and_does_nothing_else(
    monitor, token, fleet, clock, client, procurer
):
    other = contract_for(procurer.organisation, title="Another (invented)")
    issue_collector_token(other, user=None)
    clock("11-02 06:00")
    for day in client.get("/api/collect/", headers=bearer(token)).json()["days"] * 2:
        assert post(client, token, fleet.day(day)).json() == {"problem": None}
    assert [each.cluster for each in Evidence.unscoped.all()] == [monitor.contract.fleet]
    assert monitor_of(other).data_until is None
    for route in ("contracts", "evidence", "providers"):
        assert client.get(f"/api/v1/{route}/", headers=bearer(token)).status_code == 401
    client.force_login(procurer)
    for stranger in (issue_token(procurer), "", token[:-1]):
        assert client.get("/api/collect/", headers=bearer(stranger)).status_code == 401
    withdraw_contract(monitor.contract, reason="Entered twice.", user=procurer)
    assert client.get("/api/collect/", headers=bearer(token)).status_code == 409
    client.post(reverse("contract-revoke-token", args=[monitor.contract_id]))
    assert client.get("/api/collect/", headers=bearer(token)).status_code == 401


def test_a_damaged_or_late_sending_changes_nothing(monitor, token, fleet, clock, client):
    clock("11-01 03:00")
    (early,) = plan_for(monitor)["days"]
    clock("11-01 06:00")
    good = fleet.day(plan_for(monitor)["days"][0])
    assert post(client, token, good).status_code == 200
    whole = gzip.compress(json.dumps(good).encode())
    for bad in (
        whole[:-20],
        b"not packed",
        gzip.compress(b" " * 100_000_001, 1),
        [],
        good | {"day": "2025-10-31"},
        good | {"until": good["until"] + 300},
        good | {"answers": [{"query": "", "result": [{"metric": {}, "values": []}]}]},
        good | {"slurm": "no table"},
        {"problem": "<b>"},
    ):
        assert post(client, token, bad).status_code == 400
    assert post(client, token, fleet.day(early)).status_code == 200
    monitor.refresh_from_db()
    assert live_month_of(monitor).so_far.end == at("11-01 06:00")


@pytest.fixture
def run_kit(transactional_db, live_server, token, source, tmp_path):
    """Runs `collect` with only the given scripts on its path."""
    (tmp_path / "kit.pyz").write_bytes(build_kit())
    (tmp_path / "token").write_text(token)

    def run(server=live_server.url, path=tmp_path, match="", **scripts):
        for name, script in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)
        command = [sys.executable, "kit.pyz", "collect", "--token-file", "token"]
        command += ["--server", server, "--prometheus", source.url, "--match", match]
        options = {"cwd": tmp_path, "env": os.environ | {"PATH": str(path)}, "text": True}
        done = subprocess.run(command, capture_output=True, check=False, **options)
        pass_time()
        return done.returncode, done.stderr

    return run


def test_the_kit_sends_slurms_outages_of_gpu_nodes_alone(run_kit, contract, clock):
    rows = [
        f"{node}|2025-11-01T02:00:00|2025-11-01T03:30:00|DOWN|bad disk" for node in ("n2", "login")
    ]
    table = "\\n".join(["NodeName|TimeStart|TimeEnd|State|Reason", *rows])
    sinfo = "printf 'n2 gpu:8\\nlogin (null)\\n'"
    clock("11-01 06:00")
    status, said = run_kit(sinfo=sinfo, sacctmgr="echo 'no accounting storage' >&2; exit 1")
    assert (status, "no accounting storage" in said, "--scheduler none" in said) == (2, True, True)
    assert (monitor_of(contract).problem, monitor_of(contract).data_until) == ("scheduler", None)
    assert run_kit(sacctmgr=f"printf '{table}\\n'") == (0, "")
    month = live_month_of(monitor_of(contract)).so_far
    assert [(each.incident.node, each.hours) for each in month.entries] == [("n2", 1.5)]
    # cron's path lacks Slurm, which must not pass for a cluster with no scheduler.
    clock("11-01 07:00")
    assert run_kit(path="/nowhere") == (0, "")
    assert len(live_month_of(monitor_of(contract)).so_far.entries) == 1


def test_the_kit_sends_no_other_fleets_outage_and_no_secret_in_a_reason(
    run_kit, contract, fleet, clock
):
    fleet.set("n1", "11-01 01:00", "11-01 02:00", state="drained", reason=f"token={SECRET}")
    row = "x1|2025-11-01T02:00:00|2025-11-01T03:30:00|DOWN|bad disk"
    sacctmgr = f"printf 'NodeName|TimeStart|TimeEnd|State|Reason\\n{row}\\n'"
    clock("11-01 06:00")
    assert run_kit(match='fleet="a"', sinfo="echo x1 gpu:8", sacctmgr=sacctmgr) == (0, "")
    monitor = monitor_of(contract)
    assert [each.incident.node for each in live_month_of(monitor).so_far.entries] == ["n1"]
    assert SECRET.encode() not in zlib.decompress(monitor.days.get().draft)


def test_the_kit_sends_no_other_secret_as_its_token(run_kit, tmp_path):
    (tmp_path / "token").write_text(SECRET)
    assert run_kit() == (2, "token should hold the contract's token.\n")


def test_the_kit_keeps_kubernetes_events_while_the_server_is_away(
    run_kit, contract, clock, live_server
):
    def kubectl(reason, when):
        about = {"kind": "Node", "name": "n3"}
        event = {"metadata": {"uid": reason}, "involvedObject": about, "reason": reason}
        listing = {"items": [event | {"lastTimestamp": f"2025-11-01T{when}:00Z", "count": 3}]}
        return f"echo '{json.dumps(listing)}'"

    clock("11-01 06:00")
    away = run_kit(f"{live_server.url}/not-here", kubectl=kubectl("NodeNotReady", "01:00"))
    assert (away[0], "Give --server" in away[1]) == (2, True)
    assert run_kit(kubectl=kubectl("NodeReady", "04:00")) == (0, "")
    assert hours_by_node(live_month_of(monitor_of(contract)).so_far)["n3"] == 3
