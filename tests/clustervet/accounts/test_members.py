import pytest

from clustervet.accounts.invitations import invite, open_invitations
from clustervet.accounts.members import change_role, remove_member
from clustervet.accounts.models import Invitation, User
from clustervet.accounts.passwords import save_password
from clustervet.errors import InputError

USERS = "/admin/clustervet/user/"


def colleague_of(user, role):
    return User.objects.create_user("member", organisation=user.organisation, role=role)


def demote(member, *, by):
    change_role(member, role="buyer", reason="Moved on.", user=by)


def owners():
    return [user.username for user in User.objects.filter(role="procurement", is_active=True)]


@pytest.mark.parametrize("first", [remove_member, demote])
@pytest.mark.parametrize("second", [remove_member, demote])
def test_a_request_begun_before_losing_the_role_is_refused(procurer, first, second):
    member = colleague_of(procurer, "procurement")
    first(User.objects.get(pk=member.pk), by=procurer)
    with pytest.raises(InputError, match="only to your own colleagues"):
        second(procurer, by=member)
    assert owners() == ["procurer"]


def test_invitations_do_not_come_back_with_the_role(procurer):
    member = colleague_of(procurer, "procurement")
    for sender in (member, procurer):
        invite(f"for-{sender}@example.invalid", Invitation.InvitedAs.BUYER, by=sender)
    demote(member, by=procurer)
    change_role(member, role="procurement", reason="Back.", user=procurer)
    assert open_invitations().get().invited_by == procurer


def test_changing_a_password_does_not_undo_a_removal(procurer):
    member = colleague_of(procurer, "procurement")
    remove_member(User.objects.get(pk=member.pk), by=procurer)
    save_password(member, by=member)
    assert owners() == ["procurer"]


@pytest.mark.parametrize("change", [{"role": "buyer"}, {"is_active": ""}, None])
def test_the_operator_leaves_members_an_owner(admin_client, procurer, change):
    def act():
        if change is None:
            return admin_client.post(f"{USERS}{procurer.pk}/delete/", {"post": "yes"}, follow=True)
        form = {"username": "procurer", "role": "procurement", "is_active": "on"}
        form |= {"organisation": procurer.organisation_id} | change
        return admin_client.post(f"{USERS}{procurer.pk}/change/", form, follow=True)

    member = colleague_of(procurer, "buyer")
    assert "Invented Labs would be left with no procurement user" in act().text
    assert owners() == ["procurer"]
    change_role(member, role="procurement", reason="Takes over.", user=procurer)
    act()
    assert owners() == ["member"]


def test_a_whole_organisations_accounts_can_go(admin_client, procurer):
    chosen = [procurer.pk, colleague_of(procurer, "buyer").pk]
    admin_client.post(USERS, {"action": "delete_selected", "_selected_action": chosen, "post": "y"})
    assert not User.objects.filter(pk__in=chosen).exists()
