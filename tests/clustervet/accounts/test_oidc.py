import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support import ROOT, environment

# allauth is loaded with the settings, so it needs a process of its own.
VISIT = """
import json, django
django.setup()
from django.conf import settings
from django.db import connection
from django.test import Client

settings.MIGRATION_MODULES = {app.label: None for app in django.apps.apps.get_app_configs()}
connection.creation.create_test_db(verbosity=0, serialize=False)
client = Client(headers={"host": "localhost"})
print(json.dumps({
    "page": client.get("/accounts/login/").text,
    "get": client.get("/accounts/oidc/login/").status_code,
    "signup": client.get("/accounts/signup/").status_code,
    "redirect": client.post("/accounts/oidc/login/").url,
    "outage": client.post("/accounts/oidc/login/", follow=True).text,
}))
"""


@pytest.fixture
def issuer():
    """Describes itself once, and is out of order after that."""
    statuses = iter([200])

    class Discovery(BaseHTTPRequestHandler):
        def do_GET(self):
            known = self.path == "/.well-known/openid-configuration"
            self.send_response(next(statuses, 503) if known else 404)
            self.end_headers()
            endpoints = {f"{name}_endpoint": f"{url}/{name}" for name in ("authorization", "token")}
            self.wfile.write(json.dumps({"issuer": url, **endpoints}).encode())

    with HTTPServer(("127.0.0.1", 0), Discovery) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield url
        server.shutdown()


def test_single_sign_on_redirects_to_the_provider(issuer, tmp_path):
    variables = environment(
        tmp_path,
        DJANGO_SETTINGS_MODULE="clustervet.settings",
        CLUSTERVET_OIDC_ISSUER=issuer,
        CLUSTERVET_OIDC_CLIENT_ID="vet",
        CLUSTERVET_OIDC_NAME="Invented ID",
        no_proxy="127.0.0.1",
    )
    done = subprocess.run(
        [sys.executable, "-c", VISIT], env=variables, cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert "Sign in with Invented ID" in seen["page"]
    assert (seen["get"], seen["signup"]) == (405, 404)
    assert seen["redirect"].startswith(f"{issuer}/authorization?")
    query = parse_qs(urlsplit(seen["redirect"]).query)
    assert query["client_id"] == ["vet"]
    assert query["redirect_uri"] == ["http://localhost/accounts/oidc/callback/"]
    assert query["code_challenge_method"] == ["S256"]
    assert {"openid", "email"} <= set(query["scope"][0].split())
    assert "state" in query
    assert "Single sign-on did not finish" in seen["outage"]


def test_allauth_is_not_loaded_unless_configured(db, client):
    client.get("/accounts/login/")
    assert "allauth" not in sys.modules
