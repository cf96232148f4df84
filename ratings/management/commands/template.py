"""`clustervet template`: a table to fill in."""

from typing import Any

from django.core.management.base import CommandParser

from clustervet.management.base import Command as BaseCommand
from ratings.readers.measurement_table import template_csv

_INCIDENTS = (
    "node,rack,cause,kind,injected,occurred_at,detected_at,detected_by,classified_at,"
    "isolated_at,recovered_at,resumed_at,action_correct\n"
    "# Write one row for each fault. Only node and occurred_at are required.\n"
    "# Give each time its offset: 2026-11-03T09:00Z or 2026-11-03 18:00+09:00.\n"
    "# kind is node or application or planned or false_alarm.\n"
    "# detected_by is provider or customer or nobody.\n"
    "# injected and action_correct are yes or no.\n"
)


class Command(BaseCommand):
    help = "Print a CSV table to fill in and supply as evidence."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "table",
            choices=("measurements", "incidents"),
            help="measurements, for what no tool prints; incidents, for faults and the response",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(_INCIDENTS if options["table"] == "incidents" else template_csv())
