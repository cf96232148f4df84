from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from django.utils import timezone

from clustervet import schema
from clustervet.errors import InputError, Problem
from clustervet.i18n.messages import Message
from clustervet.i18n.rendering import render_message
from clustervet.intake.hints import Hints
from clustervet.management import base
from clustervet.operations.installation import migrate
from pricing.services.quotes import describe_import, import_quotes


class Command(base.Command):
    help = "Import price files and exchange rates into this installation."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["import"])
        parser.add_argument(
            "files",
            metavar="FILE",
            type=Path,
            nargs="+",
            help="a quote table, SkyPilot catalogue, gpurentalprices snapshot or the ECB's CSV",
        )
        parser.add_argument("--provider", default="", help="whose SkyPilot catalogue it is")
        parser.add_argument(
            "--date", type=date.fromisoformat, help="the day of a SkyPilot catalogue's prices"
        )
        parser.add_argument(
            "--date-order",
            choices=["day-first", "month-first"],
            help="how to read dates such as 03/04/2026",
        )
        parser.add_argument("--invented", action="store_true", help="the prices are examples")

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        problems: list[Problem] = []
        for path in options["files"]:
            started = timezone.now()
            try:
                record = import_quotes(
                    path,
                    name=path.name,
                    provider=options["provider"],
                    dated=options["date"],
                    invented=options["invented"],
                    hints=Hints(date_order=options["date_order"]),
                )
            except InputError as error:
                problems += error.problems
                continue
            self.stdout.write(f"{path}: {render_message(describe_import(record, since=started))}")
            for warning in record.warnings:
                self.stdout.write(f"  {render_message(schema.load(Message, warning))}")
        if problems:
            raise InputError.of(problems)
