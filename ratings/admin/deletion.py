from typing import Any

from django.http import HttpRequest

from clustervet.admin.base import ModelAdmin


class DiscreetDeletion(ModelAdmin):
    """Django lists whatever blocks a deletion, which can be a buyer's private cluster or bid."""

    in_use: str

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        deleted, counts, permissions, protected = super().get_deleted_objects(objs, request)
        if protected:
            return [], {}, set(), [self.in_use]
        return deleted, counts, permissions, protected
