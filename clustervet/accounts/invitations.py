"""How colleagues join an organisation."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from django.db import models, transaction
from django.db.models import F, Q
from django.utils import timezone

from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import Invitation, Role, User, digest_of
from clustervet.errors import InputError
from clustervet.i18n.messages import msg

_VALID_FOR = timedelta(days=7)


@dataclass(frozen=True)
class Invited:
    invitation: Invitation
    shown_secret: str
    mailed_secret: str


def open_invitations() -> models.QuerySet[Invitation]:
    """An invitation lapses with its sender's right to have sent it."""
    return Invitation.unscoped.filter(
        expires_at__gt=timezone.now(),
        invited_by__is_active=True,
        invited_by__role=Role.PROCUREMENT,
        invited_by__organisation=F("owner"),
    ).select_related("owner", "invited_by")


def find_invitation(secret: str) -> Invitation | None:
    digest = digest_of(secret.encode())
    return open_invitations().filter(Q(shown_digest=digest) | Q(mailed_digest=digest)).first()


@transaction.atomic
def invite(email: str, role: Invitation.InvitedAs, *, by: User) -> Invited:
    """Replaces an earlier invitation. Whether the address is known elsewhere is not revealed."""
    owner = by.procures_for
    if owner is None:
        raise InputError(msg("invitation.no_right", "Only procurement users can invite."))
    if owner.members.filter(is_active=True, email__iexact=email).exists():
        cause = msg("invitation.member", "Someone with this address is already a member.")
        raise InputError(cause, place="email")
    Invitation.objects.owned_by(owner).filter(email__iexact=email).delete()
    shown, mailed = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
    invitation = Invitation.objects.create(
        owner=owner,
        email=email,
        role=role,
        invited_by=by,
        shown_digest=digest_of(shown.encode()),
        mailed_digest=digest_of(mailed.encode()),
        expires_at=timezone.now() + _VALID_FOR,
    )
    log_activity(by, "invited", invitation, f"Role: {role.label}")
    return Invited(invitation, shown, mailed)


@transaction.atomic
def revoke(invitation: Invitation, *, by: User) -> None:
    log_activity(by, "revoked", invitation)
    invitation.delete()


@transaction.atomic
def accept(invitation: Invitation, user: User, *, email_verified: bool) -> User:
    """Save a new user, who brings a username and perhaps a password, as the invited member."""
    if email_verified and _holders_of(invitation.email).exists():
        raise InputError(
            msg("invitation.has_account", "This address already has an account. Sign in to it.")
        )
    if not open_invitations().filter(pk=invitation.pk).delete()[0]:
        raise InputError(msg("invitation.closed", "This invitation is no longer open."))
    user.email, user.email_verified = invitation.email, email_verified
    user.role, user.organisation = invitation.role, invitation.owner
    user.save()
    log_activity(user, "joined", user, f"Invited by {invitation.invited_by.username}")
    return user


def user_for_verified_email(email: str) -> User:
    """The account that has this address, or a new one if an invitation waits for it."""
    users = list(_holders_of(email))
    invitations = [] if users else list(open_invitations().filter(email__iexact=email))
    if len(users) + len(invitations) > 1:
        raise InputError(
            msg(
                "sso.ambiguous",
                "More than one account or invitation has the address {email}. Use your password, "
                "or the link in the invitation.",
                email=email,
            )
        )
    if users:
        return users[0]
    if not invitations:
        raise InputError(
            msg(
                "sso.unknown",
                "No account or invitation is confirmed for {email}. Ask a colleague to invite "
                "you, or the operator to confirm your address.",
                email=email,
            )
        )
    user = User(username=email[:140])
    if User.objects.filter(username__iexact=user.username).exists():
        user.username += f".{secrets.token_hex(4)}"
    user.set_unusable_password()
    return accept(invitations[0], user, email_verified=True)


def _holders_of(email: str) -> models.QuerySet[User]:
    return User.objects.filter(is_active=True, email_verified=True, email__iexact=email)
