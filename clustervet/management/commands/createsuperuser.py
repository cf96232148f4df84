from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from clustervet.operations.installation import migrate


class Command(createsuperuser.Command):
    help = "Add an operator, who creates organisations and users in the admin."
    requires_migrations_checks = False

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        super().handle(*args, **options)
