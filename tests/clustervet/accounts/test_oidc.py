import json
import subprocess
import sys

from tests.support import ROOT, environment

# allauth is loaded with the settings, so it needs a process of its own.
VISITS = """
import json, os, django
from tests.clustervet.accounts.identity_provider import CLIENT_ID, CLIENT_SECRET, IdentityProvider

provider = IdentityProvider()
os.environ.update(
    CLUSTERVET_OIDC_ISSUER=provider.url,
    CLUSTERVET_OIDC_CLIENT_ID=CLIENT_ID,
    CLUSTERVET_OIDC_CLIENT_SECRET=CLIENT_SECRET,
    CLUSTERVET_OIDC_NAME="Invented ID",
)
django.setup()
from django.conf import settings
from django.db import connection
from django.test import Client
from clustervet.accounts.models import Invitation
from clustervet.accounts.invitations import invite
from clustervet.models import Organisation, User

settings.MIGRATION_MODULES = {app.label: None for app in django.apps.apps.get_app_configs()}
settings.CLUSTERVET_SHIPPED_CATALOGUE = False
connection.creation.create_test_db(verbosity=0, serialize=False)
labs = Organisation.objects.create(name="Invented Labs")
for name, changes in {"known": {}, "closed": {"is_active": False}, "unconfirmed": {"email_verified": False}}.items():
    fields = {"role": "procurement", "organisation": labs, "email_verified": True} | changes
    User.objects.create_user(name, f"{name}@example.org", **fields)
invite("invited@example.org", Invitation.InvitedAs.BUYER, by=User.objects.get(username="known"))

def browser():
    return Client(headers={"host": "localhost"}, raise_request_exception=False)

def visit(name="known", back=lambda address: address, faults={}, other=None, **claims):
    client, provider.faults = browser(), faults
    address = client.post("/accounts/oidc/login/", {"next": "/account/"}).get("Location", "/500")
    if address.startswith(provider.url):
        claims = {"email": f"{name}@example.org", "email_verified": True} | claims
        address = back(provider.approve(address, **claims))
    client = other or client
    page = client.get(address, follow=True)
    user = User.objects.filter(pk=client.session.get("_auth_user_id")).first()
    return [user and user.username, page.request["PATH_INFO"], page.text]

DISCOVERY = "/.well-known/openid-configuration"
print(json.dumps({
    "page": browser().get("/accounts/login/").text,
    "get": browser().get("/accounts/oidc/login/").status_code,
    "signup": browser().get("/accounts/signup/").status_code,
    "known": visit("KNOWN"),
    "invited": visit("invited"),
    "unknown": visit("stranger"),
    "closed": visit("closed"),
    "unconfirmed": visit("unconfirmed"),
    "unverified": visit(email_verified=False),
    "unverified, as text": visit(email_verified="false"),
    "no address": visit(email=None),
    "Entra": visit(tid="t", xms_edov=True),
    "Entra, as text": visit(tid="t", xms_edov="1"),
    "Entra, no claim": visit(tid="t", preferred_username="known@example.org"),
    "Entra, not its domain": visit(tid="t", xms_edov=False),
    "Entra, another address": visit("stranger", tid="t", xms_edov=True, faults={"/userinfo": (200, {"sub": "1", "email": "known@example.org"})}),
    "two verdicts": visit(email_verified=False, xms_edov=True),
    "cancelled": visit(back=lambda address: address.replace("code=", "error=access_denied&x=")),
    "another browser": visit(other=browser()),
    "another client": visit(aud="other"),
    "expired": visit(exp=1),
    "down": visit(faults={DISCOVERY: (503, {})}),
    "not a provider": visit(faults={DISCOVERY: (200, {})}),
    "secret refused": visit(faults={"/token": (401, {"error": "invalid_client"})}),
    "no subject": visit(faults={"/userinfo": (200, {"email": "known@example.org"})}),
    "users": User.objects.count(),
}))
"""  # noqa: E501
REFUSALS = {
    "No account or invitation is confirmed": [
        "unknown", "closed", "unconfirmed", "Entra, another address",
    ],
    "has not verified your e-mail": [
        "unverified", "unverified, as text", "no address", "Entra, no claim",
        "Entra, not its domain", "two verdicts",
    ],
    "Single sign-on did not finish": [
        "cancelled", "another browser", "another client", "expired", "down", "not a provider",
        "secret refused", "no subject",
    ],
}  # fmt: skip


def test_single_sign_on_admits_members_and_invitees_and_tells_the_rest_why_not(tmp_path):
    variables = environment(
        tmp_path, DJANGO_SETTINGS_MODULE="clustervet.settings", no_proxy="127.0.0.1"
    )
    done = subprocess.run(
        [sys.executable, "-c", VISITS], env=variables, cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert "Sign in with Invented ID" in seen["page"]
    assert (seen["get"], seen["signup"], seen["users"]) == (405, 404, 4)
    for case in ("known", "Entra", "Entra, as text"):
        assert seen[case][:2] == ["known", "/account/"]
    assert done.stderr.count("Entra ID sent no xms_edov") == 1
    assert seen["invited"][:2] == ["invited@example.org", "/account/"]
    expected = {case: said for said, cases in REFUSALS.items() for case in cases}
    outcomes = {case: (*seen[case][:2], said in seen[case][2]) for case, said in expected.items()}
    assert outcomes == dict.fromkeys(expected, (None, "/accounts/login/", True))


def test_allauth_is_not_loaded_unless_configured(db, client):
    client.get("/accounts/login/")
    assert "allauth" not in sys.modules
