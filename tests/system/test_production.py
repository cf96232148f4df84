"""The processes of compose.yaml, without Docker, on a backup of an embedded installation."""

import json
import sys
from contextlib import ExitStack
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from tests.servers import PostgreSQL, Redis
from tests.support import clustervet, environment, free_port, running, wait_for
from tests.system.installation import READ, run_script

pytestmark = pytest.mark.full


def fetch(url, token="", body=None):
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    try:
        with urlopen(Request(url, body and json.dumps(body).encode(), headers)) as answer:
            return json.load(answer)
    except HTTPError as refusal:
        return json.load(refusal)


def test_an_embedded_installation_moves_to_postgresql_and_keeps_working(tmp_path, homes):
    old, new, backup = homes.filled(), tmp_path / "new", tmp_path / "backup.zip"
    assert clustervet("backup", backup, home=old).returncode == 0

    with PostgreSQL() as database, Redis() as redis, ExitStack() as processes:
        variables = {
            "DATABASE_URL": database.new_database(),
            "REDIS_URL": redis.url,
            "CLUSTERVET_JOB_LEASE_SECONDS": "9",
        }
        restored = clustervet("restore", backup, home=new, **variables)
        assert restored.returncode == 0, restored.stderr
        seen = run_script(READ, home=new, **variables)
        assert seen == run_script(READ, home=old)
        again = clustervet("backup", tmp_path / "again.zip", home=new, **variables)
        assert again.returncode == 0, again.stderr

        def start(*command):
            program = running([sys.executable, "-m", *command], env=environment(new, **variables))
            return processes.enter_context(program)

        site, celery = f"http://127.0.0.1:{free_port()}", ("celery", "-A", "clustervet.celery")
        start("gunicorn", "clustervet.wsgi", "--bind", site.removeprefix("http://"))
        start(*celery, "beat")
        start(*celery, "worker", "--queues", "ingest", "-c", "1", "-n", "ingest")
        renderer = start(*celery, "worker", "--queues", "render", "-c", "1", "-n", "render")
        wait_for(lambda: fetch(f"{site}/readyz")["status"] == "ok")

        token = clustervet("token", "procurer", home=new, **variables).stdout.strip()
        tender = seen["tenders"][0]["id"]
        job = fetch(f"{site}/api/v1/tenders/{tender}/comparison/", token, {"language": "en"})
        job_url = f"{site}/api/v1/jobs/{job['id']}/"
        wait_for(lambda: fetch(job_url, token)["finished_at"])
        assert fetch(job_url, token)["status"] == "done"

        renderer.terminate()
        wait_for(lambda: not fetch(f"{site}/readyz")["checks"]["render_worker"])
