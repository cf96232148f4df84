"""`clustervet method`: the versions of the rating method."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from clustervet.management.base import Command as BaseCommand
from ratings.models import MethodVersion
from ratings.scoring.method import shipped_method
from ratings.scoring.page import as_markdown, method_page
from ratings.services.methods import load_method_file, method_in_force, offer_shipped_method


class Command(BaseCommand):
    help = "List the rating method's versions, load a file as a new one, or print its page."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="list the versions, and say which is in force")
        actions.add_parser("page", help="print the method that ships with ClusterVet, as Markdown")
        load = actions.add_parser("load", help="check and store a file, without adopting it")
        load.add_argument("file", type=Path, metavar="FILE", help="a method file, in TOML")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "page":
            self.stdout.write(as_markdown(method_page(shipped_method())))
            return
        current = method_in_force()
        if options["action"] == "list":
            offer_shipped_method()
            rows = [
                (v.version, v.standing(current), f"{v.loaded_at:%Y-%m-%d}", v.sha256[:12])
                for v in MethodVersion.objects.all()
            ]
            self.write_table([("Version", "Status", "Loaded", "SHA-256"), *rows])
            return
        known = set(MethodVersion.objects.values_list("pk", flat=True))
        with options["file"].open("rb") as content:
            version = load_method_file(content, file=str(options["file"]))
        if version == current:
            self.stdout.write(f"Method {version} is already in force.")
        elif version.pk in known:
            self.stdout.write(f"Method {version} is loaded already. Nothing changed.")
        else:
            self.stdout.write(
                f"Loaded method {version}. Preview and adopt it in the admin, under Method "
                f"versions; until then {current} stays in force."
            )
