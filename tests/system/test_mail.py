"""Invitations, reset links and alerts through an SMTP server that wants TLS and a password."""

import pytest

from tests.servers import self_signed
from tests.support import free_port
from tests.system.installation import run_script

pytestmark = pytest.mark.full

AS_USERS = """
import email, email.policy, json, os, re, ssl
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from django.conf import settings
from django.test import Client
from clustervet.accounts.models import Alert
from clustervet.jobs.alerts import queue_alerts
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.services import retry
from clustervet.i18n.messages import verbatim
from clustervet.models import Job, Organisation, User

inbox = []

class Inbox:
    async def handle_DATA(self, server, session, envelope):
        if envelope.rcpt_tos == ["gone@example.org"]:
            return "550 No such mailbox"
        inbox.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

def check(server, session, envelope, mechanism, given):
    return AuthResult(success=(given.login, given.password) == (b"vet", b"p@ss:#1/?"), handled=False)

def follow_link(form):
    link = re.search(r"https://vet.example.org(/\\S+)", inbox[-1].get_content())[1]
    client = Client(HTTP_HOST="localhost")
    assert client.post(client.get(link, follow=True).request["PATH_INFO"], form).status_code == 302

labs = Organisation.objects.create(name="가상 연구소")
users = [
    User.objects.create_user(name, f"{name}@example.org", "-", role="procurement", organisation=labs)
    for name in ("gone", "procurer")
]
site = Client(HTTP_HOST="localhost")
site.force_login(users[1])
invitation = ("/account/colleagues/", {"email": "new@example.org", "role": "buyer"})
reset = ("/accounts/reset/", {"email": "procurer@example.org"})

# The server is down.
assert "No e-mail was sent" in site.post(*invitation).text
assert site.post(*reset).status_code == 302
queue_alerts(users, topic="tier_alerts", event="1", subject=verbatim("Moved"), body=[verbatim("Up.")])
run_until_idle()
job = Job.unscoped.get(task="clustervet.send_alerts")
assert job.error.startswith("The mail server did not take"), job.error

tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(os.environ["SSL_CERT_FILE"])
strict = {"require_starttls": True, "auth_required": True, "authenticator": check}
server = Controller(Inbox(), "127.0.0.1", settings.EMAIL_PORT, tls_context=tls, ready_timeout=60, **strict)
server.start()
assert "on its way" in site.post(*invitation).text
secret = "an invented password"
follow_link({"username": "new", "password1": secret, "password2": secret})
assert User.objects.get(username="new").email_verified
site.post(*reset)
follow_link({"new_password1": secret, "new_password2": secret})
assert User.objects.get(username="procurer").check_password(secret)
for _ in range(2):
    job.refresh_from_db()
    assert retry(job)
    run_until_idle()
assert Alert.unscoped.get(sent_at=None).user == users[0]
server.stop()
print(json.dumps([[mail["From"], mail["To"], mail["Subject"]] for mail in inbox]))
"""  # noqa: E501


def test_mail_waits_out_an_outage_and_arrives_once(tmp_path, home):
    pem = self_signed(tmp_path / "server.pem")
    sender = "ClusterVet <vet@example.org>"
    assert run_script(
        AS_USERS,
        home=home,
        EMAIL_URL=f"smtp+tls://vet:p%40ss:#1/?@127.0.0.1:{free_port()}",
        CLUSTERVET_EMAIL_FROM=sender,
        CLUSTERVET_BASE_URL="https://vet.example.org",
        SSL_CERT_FILE=str(pem),
    ) == [
        [sender, "new@example.org", "Join 가상 연구소 on ClusterVet"],
        [sender, "procurer@example.org", "Reset your ClusterVet password"],
        [sender, "procurer@example.org", "Moved"],
    ]
