"""Who belongs to an organisation, in which role. Its procurement users are its owners."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from clustervet.accounts.activity import log_activity
from clustervet.accounts.editing import delete_record, save_record
from clustervet.accounts.models import Invitation, Organisation, Role, User
from clustervet.accounts.reasons import check_reason
from clustervet.accounts.services import tokens_of
from clustervet.errors import InputError
from clustervet.i18n.messages import msg


def change_role(member: User, *, role: Invitation.InvitedAs, reason: str, user: User) -> None:
    with _keeping_an_owner(member):
        _check_colleague(member, user)
        reason = check_reason(reason)
        if member.role != role:
            log_activity(user, "changed", member, f"Role: {member.role} to {role}. {reason}")
            member.role = role
            member.save(update_fields=["role"])


def remove_member(member: User, *, by: User) -> None:
    """The account is closed, not deleted, as dossiers and awards name who made them."""
    with _keeping_an_owner(member):
        _check_colleague(member, by)
        if not member.is_active:
            return
        member.is_active = False
        # A new hash ends their sessions for good, even if the account is reopened.
        member.set_unusable_password()
        member.save(update_fields=["is_active", "password"])
        tokens_of(member).delete()
        log_activity(by, "removed", member)


def save_user(member: User, *, by: User | None) -> None:
    """The operator's edit of any account."""
    with _keeping_an_owner(member):
        save_record(member, user=by)


def delete_user(member: User, *, by: User) -> None:
    with _keeping_an_owner(member):
        delete_record(member, user=by)


@contextmanager
def _keeping_an_owner(member: User) -> Iterator[None]:
    """Changes to one organisation take turns, and none may leave its members with no owner."""
    with transaction.atomic():
        stored = User.objects.filter(pk=member.pk).values("organisation")
        locking = Organisation.objects.select_for_update(no_key=True)
        organisation = locking.filter(pk__in=stored).first()
        members = User.objects.filter(organisation=organisation, is_active=True)
        owners = members.filter(role=Role.PROCUREMENT)
        had_owner = organisation is not None and owners.exists()
        yield
        if not owners.filter(pk=member.pk).exists():
            # Or they would open again if the role came back.
            Invitation.unscoped.filter(invited_by_id=member.pk).delete()
        if had_owner and members.exists() and not owners.exists():
            raise InputError(
                msg(
                    "member.last_owner",
                    "{name} would be left with no procurement user to manage its members. Give "
                    "another member that role first, or close the other accounts.",
                    name=str(organisation),
                )
            )


def _check_colleague(member: User, by: User) -> None:
    # Both were read before the lock was taken, and a colleague may have acted since.
    member.refresh_from_db()
    by.refresh_from_db()
    if not by.is_active or by.procures_for is None or member.organisation != by.procures_for:
        raise InputError(msg("member.not_yours", "You can do this only to your own colleagues."))
    if member == by:
        raise InputError(msg("member.self", "You cannot do this to yourself. Ask a colleague."))
    if member.curates:
        raise InputError(
            msg("member.curates", "Only the operator can do this to an analyst or an operator.")
        )
