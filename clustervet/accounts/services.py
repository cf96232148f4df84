import secrets
from datetime import timedelta

from knox.models import AuthToken

from clustervet.accounts.models import Organisation, Role, User
from clustervet.errors import InputError
from clustervet.messages import msg


def find_user(username: str) -> User:
    user = User.objects.filter(username=username, is_active=True).first()
    if user is None:
        raise InputError(msg("accounts.no_user", "there is no active user {name}", name=username))
    return user


def issue_token(user: User, *, days: int = 90) -> str:
    """Only a hash is stored, so this is the one time that the token can be read."""
    return str(AuthToken.objects.create(user, expiry=timedelta(days=days))[1])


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
