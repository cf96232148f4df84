from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from clustervet.management.progress_bar import progress_bar
from clustervet.operations.installation import migrate


class Command(createsuperuser.Command):
    help = "Add an operator, who creates organisations and users in the admin."
    requires_migrations_checks = False

    def handle(self, *args: Any, **options: Any) -> None:
        with progress_bar():
            migrate()
        super().handle(*args, **options)
