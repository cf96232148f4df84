from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import Permission
from django.db.models import Q

from clustervet.accounts.models import Role

_WATCH_JOBS = Q(content_type__app_label="clustervet", codename__in=["view_job", "change_job"])
_GRANTS = {
    Role.ANALYST: Q(content_type__app_label__in=["ratings", "pricing"]) | _WATCH_JOBS,
    Role.PROCUREMENT: Q(content_type__app_label="procurement") | _WATCH_JOBS,
}


class RoleBackend(ModelBackend):
    """Admin permissions follow from the role, so a new model needs no group kept in step."""

    def _get_group_permissions(self, user_obj: Any) -> Any:
        grant = _GRANTS.get(user_obj.role)
        return Permission.objects.filter(grant) if grant else Permission.objects.none()
