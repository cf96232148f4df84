"""The broker and the cache, against a real Redis whose certificate nobody has signed."""

import pytest

from tests.servers import TLSRedis
from tests.system.installation import run_script

pytestmark = pytest.mark.full

CONNECT = """
import json, logging
from django.core.cache import caches
from django.test import Client
from clustervet.celery import app
from clustervet.jobs.models import Job
from clustervet.jobs.services import publish

def outcome(attempt):
    try:
        attempt()
    except Exception as error:
        return "refused" if "CERTIFICATE_VERIFY_FAILED" in str(error) else repr(error)
    return "connected"

class Raise(logging.Handler):
    def emit(self, record):
        raise RuntimeError(record.getMessage())

for name in ("clustervet.jobs.services", "clustervet.operations.views"):
    logging.getLogger(name).addHandler(Raise())
print(json.dumps([
    outcome(lambda: app.connection_for_read().ensure_connection(max_retries=0)),
    outcome(lambda: publish(Job(pk=1, queue="ingest"))),
    outcome(lambda: caches["api-rates"].set("key", 1)),
    outcome(lambda: Client(HTTP_HOST="localhost").get("/readyz")),
]))
"""


@pytest.fixture(scope="module")
def server():
    with TLSRedis() as started:
        yield started


@pytest.mark.parametrize(
    ("host", "options", "expected"),
    [
        ("127.0.0.1", "", "refused"),
        ("127.0.0.1", "?ssl_ca_certs={pem}", "connected"),
        ("localhost", "?ssl_ca_certs={pem}", "refused"),
        ("127.0.0.1", "?ssl_cert_reqs=CERT_NONE", "connected"),
    ],
)
def test_every_client_checks_the_certificate_and_its_name(server, home, host, options, expected):
    url = server.url.replace("127.0.0.1", host) + options.format(pem=server.certificate)
    assert run_script(CONNECT, home=home, REDIS_URL=url) == [expected] * 4
