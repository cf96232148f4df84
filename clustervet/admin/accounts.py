"""For the operator: no role grants these pages, so only a superuser sees them."""

from copy import copy
from functools import partial
from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.contrib.auth.models import Group
from django.db.models import F, QuerySet
from django.db.models.lookups import Exact
from django.http import HttpRequest
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from clustervet.accounts import members, passwords
from clustervet.accounts.models import Activity, Organisation, Role, Token, User
from clustervet.accounts.services import revoke_token
from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import CheckedForm, ModelAdmin, ReadOnlyAdmin

admin.site.unregister(Group)


@admin.register(Organisation)
class OrganisationAdmin(ModelAdmin):
    search_fields = ["name"]


class _PasswordForm(AdminPasswordChangeForm):
    def __init__(self, *args: Any, by: User) -> None:
        super().__init__(*args)
        self._by = by

    def save(self, commit: bool = True) -> User:
        return passwords.save_password(super().save(commit=False), by=self._by)


class _UserForm(UserChangeForm, CheckedForm):
    def check(self) -> None:
        members.save_user(self.instance, by=None)


@admin.register(User)
class UserAdmin(DjangoUserAdmin[User], ModelAdmin):
    form = _UserForm
    add_form = UserCreationForm
    list_display = ["username", "email", "role", "organisation", "is_active", "last_login"]
    list_filter = ["role", "organisation", "is_active"]
    list_select_related = ["organisation"]
    filter_horizontal = []
    fieldsets = [
        (None, {"fields": ["username", "password", "first_name", "last_name"]}),
        ("E-mail", {"fields": ["email", "email_verified"]}),
        ("Access", {"fields": ["role", "organisation", "is_active", "is_staff", "is_superuser"]}),
    ]
    add_fieldsets = [
        (None, {"fields": ["username", "email", "role", "organisation", "password1", "password2"]})
    ]
    actions = ["lift_lockout"]

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        members.save_user(obj, by=user_of(request))

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        members.delete_user(obj, by=user_of(request))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        # Owners go last, so that a whole organisation's accounts can go together.
        super().delete_queryset(request, queryset.order_by(Exact(F("role"), Role.PROCUREMENT)))

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return self._or_refusal(super().delete_view, request, *args, **kwargs)

    def user_change_password(self, request: HttpRequest, *args: Any, **route: Any) -> Any:
        # Django gives the form no request, and one admin object serves every thread.
        page: Any = copy(self)
        page.change_password_form = partial(_PasswordForm, by=user_of(request))
        return DjangoUserAdmin.user_change_password(page, request, *args, **route)

    @admin.action(description="Lift the sign-in lock-out", permissions=["change"])
    def lift_lockout(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        for user in queryset:
            passwords.lift_lockout(user, by=user_of(request))
        self.message_user(request, "They can sign in again.")


@admin.register(Activity)
class ActivityAdmin(ReadOnlyAdmin):
    list_display = ["at", "username", "owner", "action", "record_kind", "record_name", "detail"]
    fields = [*list_display, "record_id"]
    list_filter = ["owner", "action", "record_kind"]
    list_select_related = ["owner"]
    search_fields = ["username", "record_name", "detail"]
    date_hierarchy = "at"


@admin.register(Token)
class TokenAdmin(ReadOnlyAdmin):
    """Deleting a token revokes it."""

    list_display = fields = ["key", "name", "user", "read_only", "created_at", "expires_at"]
    list_select_related = ["user"]
    search_fields = ["user__username", "name", "key"]

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return user_of(request).is_superuser

    def delete_model(self, request: HttpRequest, obj: Token) -> None:
        revoke_token(obj, by=user_of(request))
