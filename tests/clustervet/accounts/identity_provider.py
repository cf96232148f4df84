"""An OpenID Connect provider on loopback, which signs in whoever its caller describes."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

CLIENT_ID, CLIENT_SECRET = "vet", "an invented secret of sufficient length"


class IdentityProvider(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        #: What to answer at a path in place of the right thing: a status and a body.
        self.faults = {}
        self.grants, self.claims = {}, {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def approve(self, address, **claims):
        """The address to which a browser that was sent to `address` comes back."""
        assert address.startswith(f"{self.url}/authorization?")
        asked, code = dict(parse_qsl(urlsplit(address).query)), secrets.token_hex()
        assert {"openid", "email"} <= set(asked["scope"].split())
        self.grants[code], self.claims[code] = asked, {"sub": "1", **claims}
        if "tid" in claims:
            del self.claims[code]["email_verified"]
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = self.server.url
        if self.path == "/userinfo":
            claims = self.server.claims[self.headers["Authorization"].split()[1]]
            # Entra ID puts its own claims in the ID token alone.
            return self._answer(200, {k: claims[k] for k in claims.keys() - {"tid", "xms_edov"}})
        names = ("authorization", "token", "userinfo")
        endpoints = {f"{name}_endpoint": f"{url}/{name}" for name in names}
        return self._answer(200, {"issuer": url, "jwks_uri": f"{url}/keys", **endpoints})

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked, code = self.server.grants.pop(form["code"]), form["code"]
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        sent = (form["client_secret"], form["redirect_uri"], proof.decode().rstrip("="))
        if sent != (CLIENT_SECRET, asked["redirect_uri"], asked["code_challenge"]):
            return self._answer(400, {"error": "invalid_grant"})
        claims = {"iss": self.server.url, "aud": CLIENT_ID, "exp": int(time.time()) + 600}
        token = jwt.encode(claims | self.server.claims[code], CLIENT_SECRET)
        return self._answer(200, {"access_token": code, "token_type": "Bearer", "id_token": token})

    def _answer(self, status, body):
        status, body = self.server.faults.get(self.path, (status, body))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())
