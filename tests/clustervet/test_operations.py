import json
import logging
import re
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from clustervet.jobs.heartbeats import beat
from clustervet.jobs.models import Heartbeat, Job
from clustervet.operations.logs import JsonFormatter
from tests.support import ROOT, clustervet
from tests.system.installation import READ, run_script


def test_readiness_notices_a_dead_worker(client, db):
    beat(["ingest", "render"])
    assert client.get("/readyz").status_code == 200
    Heartbeat.objects.filter(queue="render").update(seen_at=timezone.now() - timedelta(minutes=2))
    answer = client.get("/readyz")
    assert answer.status_code == 503
    assert answer.json()["checks"] == {
        "database": True,
        "ingest_worker": True,
        "render_worker": False,
    }
    assert client.get("/healthz").status_code == 200


def test_metrics_need_their_token_and_count_jobs(client, db, settings):
    assert client.get("/metrics").status_code == 404
    settings.CLUSTERVET_METRICS_TOKEN = "a token"
    assert client.get("/metrics").status_code == 401
    now = timezone.now()
    ran = {"started_at": now - timedelta(seconds=3), "finished_at": now}
    for status in ("queued", "queued", "failed", "done", "done"):
        Job.objects.create(title="A private title", task="t", queue="render", status=status, **ran)

    text = client.get("/metrics", headers={"Authorization": "Bearer a token"}).text
    samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
    values = {(s.name, *s.labels.values()): s.value for s in samples}
    assert values["clustervet_queue_depth", "render"] == 2
    assert values["clustervet_queue_depth", "ingest"] == 0
    assert values["clustervet_failed_jobs", "t"] == 1
    assert values["clustervet_job_seconds_sum", "t"] == 6
    assert "private" not in text


def test_a_json_log_entry_stays_on_one_line():
    record = logging.makeLogRecord({"msg": "two\nlines %s", "args": (1,), "levelname": "ERROR"})
    line = JsonFormatter().format(record)
    assert "\n" not in line
    assert json.loads(line)["message"] == "two\nlines 1"


def test_every_setting_is_in_the_table():
    read = re.findall(r'env\.\w+\(\s*"([A-Z]\w+)"', (ROOT / "clustervet/settings.py").read_text())
    table = (ROOT / "docs/deployment.md").read_text()
    assert len(read) > 15
    assert [name for name in read if f"`{name}`" not in table] == []


def test_the_deployment_check_is_clean_behind_https(tmp_path):
    run = clustervet(
        "check", "--deploy", "--fail-level=WARNING", home=tmp_path, CLUSTERVET_HTTPS="1"
    )
    assert run.returncode == 0, run.stderr


@pytest.mark.full
def test_a_backup_restores_whole_or_not_at_all(tmp_path, homes):
    old, new, backup = homes.filled(), tmp_path / "new", tmp_path / "backup.zip"
    assert clustervet("backup", backup, home=old).returncode == 0
    assert "is in use" in clustervet("restore", backup, home=old).stderr

    damaged = tmp_path / "damaged.zip"
    with zipfile.ZipFile(backup) as whole, zipfile.ZipFile(damaged, "w") as copy:
        for name in whole.namelist():
            copy.writestr(name, b"x" if name.startswith("files/") else whole.read(name))
    refused = clustervet("restore", damaged, home=new)
    assert (refused.returncode, "damaged" in refused.stderr) == (2, True)
    assert not (new / "files").exists()

    restored = clustervet("restore", backup, home=new)
    assert restored.returncode == 0, restored.stderr
    assert run_script(READ, home=new) == run_script(READ, home=old)
