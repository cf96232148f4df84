from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from clustervet import schema
from clustervet.errors import InputError, Problem
from clustervet.files.exports import csv_bytes, xlsx_bytes
from clustervet.i18n.messages import Message, msg
from clustervet.i18n.rendering import render_message
from clustervet.intake.flags import add_date_order_flag
from clustervet.intake.hints import Hints
from clustervet.management import base
from clustervet.operations.installation import migrate
from clustervet.progress import track
from pricing.models import PriceQuote
from pricing.services.price_files import imports_of, remove_price_file, restore_price_file
from pricing.services.quote_exports import quote_rows
from pricing.services.quotes import import_quotes


class Command(base.Command):
    help = "Import price files and exchange rates, remove or restore an import, or export quotes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["import", "remove", "restore", "export"])
        parser.add_argument(
            "files",
            metavar="FILE",
            type=Path,
            nargs="+",
            help="a quote table, SkyPilot catalogue, gpurentalprices snapshot or the ECB's CSV; "
            "for export, the .csv or .xlsx to write",
        )
        parser.add_argument("--provider", default="", help="whose SkyPilot catalogue it is")
        parser.add_argument(
            "--date", type=date.fromisoformat, help="the day of a SkyPilot catalogue's prices"
        )
        add_date_order_flag(parser)
        parser.add_argument("--invented", action="store_true", help="the prices are examples")
        parser.add_argument("--reason", default="", help="why an import is removed or restored")

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        act = {"import": self._import, "export": self._export}.get(options["action"], self._mend)
        problems: list[Problem] = []
        for path in track(options["files"], "Working through the files"):
            try:
                act(path, options)
            except InputError as error:
                problems += error.problems
        if problems:
            raise InputError.of(problems)

    def _import(self, path: Path, options: dict[str, Any]) -> None:
        imported = import_quotes(
            path,
            name=path.name,
            provider=options["provider"],
            dated=options["date"],
            invented=options["invented"],
            hints=Hints(date_order=options["date_order"]),
        )
        self.stdout.write(f"{path}: {imported.summary}")
        for warning in imported.record.warnings if imported.record else ():
            self.stdout.write(f"  {render_message(schema.load(Message, warning))}")

    def _mend(self, path: Path, options: dict[str, Any]) -> None:
        """A SkyPilot catalogue may have been imported for several providers and days."""
        records = imports_of(path)
        if options["provider"]:
            records = records.filter(provider_name__iexact=options["provider"])
        if options["date"]:
            records = records.filter(dated=options["date"])
        record = records.filter(withdrawn_at=None).first() or records.first()
        if record is None:
            cause = msg("quotes.not_imported", "no import has these bytes; see Price files")
            raise InputError(cause, file=str(path))
        if record.provider_name and len(set(records.values_list("provider_name", "dated"))) > 1:
            cause = msg("quotes.which_import", "say which import, with --provider and --date")
            raise InputError(cause, file=str(path))
        if options["action"] == "remove":
            changed, done = remove_price_file(record, reason=options["reason"]), "Removed."
        else:
            changed, done = restore_price_file(record, reason=options["reason"]), "Restored."
        self.stdout.write(f"{path}: {done if changed else 'It is so already. Nothing changed.'}")

    def _export(self, path: Path, options: dict[str, Any]) -> None:
        suffix, quotes = path.suffix.lower(), PriceQuote.objects.current()
        if suffix not in (".csv", ".xlsx"):
            raise InputError(msg("quotes.suffix", "name it .csv or .xlsx"), file=str(path))
        if path.exists():
            raise InputError(msg("backup.exists", "this file exists already"), file=str(path))
        rows = quote_rows(quotes)
        path.write_bytes(csv_bytes(rows) if suffix == ".csv" else xlsx_bytes({"Quotes": rows}))
        self.stdout.write(f"{path}: Quotes written: {quotes.count()}.")
