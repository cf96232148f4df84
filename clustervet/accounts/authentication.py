"""Signs an API request in by its bearer token."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication, get_authorization_header
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from clustervet.accounts.models import Token, User, digest_of
from clustervet.i18n.messages import msg
from clustervet.i18n.rendering import render_message


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        scheme, _, secret = get_authorization_header(request).strip().partition(b" ")
        if scheme.lower() != b"bearer":
            return None
        tokens = Token.objects.select_related("user__organisation")
        token = tokens.filter(digest=digest_of(secret.strip())).first()
        if token is None or not token.user.is_active:
            cause = msg("api.bad_token", "This token is unknown or has been revoked.")
            raise AuthenticationFailed(render_message(cause))
        if token.expired:
            raise AuthenticationFailed(
                render_message(msg("api.expired_token", "This token has expired."))
            )
        # Refused here, since a view that chooses its own permissions could not then forget it.
        calculates = getattr((request.parser_context or {}).get("view"), "calculates", False)
        if token.read_only and request.method not in SAFE_METHODS and not calculates:
            raise PermissionDenied(render_message(msg("api.read_only", "This token is read-only.")))
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class _Scheme(OpenApiAuthenticationExtension):
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
