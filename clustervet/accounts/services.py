import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from clustervet.accounts.models import Organisation, Role, Token, User, digest_of
from clustervet.errors import InputError
from clustervet.messages import msg


def find_user(username: str) -> User:
    user = User.objects.filter(username=username, is_active=True).first()
    if user is None:
        raise InputError(msg("accounts.no_user", "there is no active user {name}", name=username))
    return user


def issue_token(user: User, *, days: int = 90, name: str = "", read_only: bool = False) -> str:
    """Only a hash is stored, so this is the one time that the token can be read."""
    if not 1 <= days <= 3650:
        raise InputError(msg("token.days", "should be from 1 to 3650"), place="days")
    if len(name) > 100 or not name.isprintable():
        cause = msg("token.name", "should be one line of at most 100 characters")
        raise InputError(cause, place="name")
    key = f"cv_{secrets.token_hex(6)}"
    secret = key + secrets.token_hex(32)
    Token.objects.create(
        user=user,
        name=name.strip(),
        key=key,
        digest=digest_of(secret.encode()),
        read_only=read_only,
        expires_at=timezone.now() + timedelta(days=days),
    )
    return secret


def tokens_of(user: User) -> QuerySet[Token]:
    """Newest first, with those that have expired."""
    return Token.objects.filter(user=user)


def revoke_token(user: User, key: str) -> bool:
    """Returns False if the user has no token with this key."""
    return key.isprintable() and tokens_of(user).filter(key=key).delete()[0] > 0


def unlock(user: User) -> None:
    """Forget the wrong passwords that were given for this user."""
    # Commands that run in a throwaway home load this module without that app.
    from axes.utils import reset

    reset(username=user.username)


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
