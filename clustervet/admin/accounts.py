"""For the operator: no role grants these pages, so only a superuser sees them."""

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.contrib.auth.models import Group
from django.http import HttpRequest
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from clustervet.accounts.models import Organisation, User
from clustervet.accounts.tokens import Token
from clustervet.admin_base import ModelAdmin, ReadOnlyAdmin, user_of

admin.site.unregister(Group)


@admin.register(Organisation)
class OrganisationAdmin(ModelAdmin):
    search_fields = ["name"]


@admin.register(User)
class UserAdmin(DjangoUserAdmin[User], ModelAdmin):
    form = UserChangeForm
    add_form = UserCreationForm
    change_password_form = AdminPasswordChangeForm
    list_display = ["username", "email", "role", "organisation", "is_active", "last_login"]
    list_filter = ["role", "organisation", "is_active"]
    list_select_related = ["organisation"]
    filter_horizontal = []
    fieldsets = [
        (None, {"fields": ["username", "password", "first_name", "last_name", "email"]}),
        ("Access", {"fields": ["role", "organisation", "is_active", "is_staff", "is_superuser"]}),
    ]
    add_fieldsets = [
        (None, {"fields": ["username", "email", "role", "organisation", "password1", "password2"]})
    ]


@admin.register(Token)
class TokenAdmin(ReadOnlyAdmin):
    """Deleting a token revokes it."""

    list_display = fields = ["key", "name", "user", "read_only", "created_at", "expires_at"]
    list_select_related = ["user"]
    search_fields = ["user__username", "name", "key"]

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return user_of(request).is_superuser
