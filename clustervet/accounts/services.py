import secrets
from collections.abc import Container
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import Alert, Organisation, Role, Token, User, digest_of
from clustervet.errors import InputError
from clustervet.i18n.messages import msg


def find_user(username: str) -> User:
    user = User.objects.filter(username=username, is_active=True).first()
    if user is None:
        raise InputError(msg("accounts.no_user", "there is no active user {name}", name=username))
    return user


@transaction.atomic
def issue_token(
    user: User, *, days: int = 90, name: str = "", read_only: bool = False, by: User | None = None
) -> str:
    """Only a hash is stored, so this is the one time that the token can be read."""
    if not 1 <= days <= 3650:
        raise InputError(msg("token.days", "should be from 1 to 3650"), place="days")
    if len(name) > 100 or not name.isprintable():
        cause = msg("token.name", "should be one line of at most 100 characters")
        raise InputError(cause, place="name")
    key = f"cv_{secrets.token_hex(6)}"
    secret = key + secrets.token_hex(32)
    token = Token.objects.create(
        user=user,
        name=name.strip(),
        key=key,
        digest=digest_of(secret.encode()),
        read_only=read_only,
        expires_at=timezone.now() + timedelta(days=days),
    )
    log_activity(by, "created", token)
    return secret


def tokens_of(user: User) -> QuerySet[Token]:
    """Newest first, with those that have expired."""
    return Token.objects.filter(user=user)


@transaction.atomic
def revoke_token(token: Token, *, by: User) -> None:
    log_activity(by, "revoked", token)
    token.delete()


def choose_alerts(user: User, wanted: Container[str]) -> None:
    """Turn on the topics in `wanted` and turn off the rest, of those that the user is offered."""
    topics = Alert.Topic.values if user.procures_for else [Alert.Topic.TIER.value]
    for topic in topics:
        setattr(user, topic, topic in wanted)
    user.save(update_fields=topics)


def ensure_example_user(username: str, role: Role, organisation: str = "") -> tuple[User, str]:
    """Create an example user, or give the one made earlier a new random password."""
    email = f"{username}@example.invalid"
    owner = Organisation.objects.get_or_create(name=organisation)[0] if organisation else None
    user, _ = User.objects.get_or_create(
        username=username, defaults={"email": email, "role": role, "organisation": owner}
    )
    if user.email != email:
        raise InputError(
            msg(
                "accounts.not_an_example",
                "a user named {name} exists and is not an example, so it was left alone",
                name=username,
            )
        )
    password = secrets.token_urlsafe(12)
    user.set_password(password)
    user.save()
    return user, password
