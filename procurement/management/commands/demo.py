from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from clustervet.jobs.extra_workers import extra_workers
from clustervet.management import base
from clustervet.operations.installation import migrate
from procurement.examples.demo import load_demo
from procurement.services.diligence import warm_up, write_out
from ratings.models import Provider


class Command(base.Command):
    help = "Load invented example data and three users, whose random passwords it prints."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--out", type=Path, metavar="DIR", help="also write the dossiers here")
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        with extra_workers(warm_up=warm_up) as share:
            migrate()
            demo = load_demo(share)
        if options["out"]:
            write_out(demo.diligence, options["out"])
        if options["json"]:
            self.write_json({"tender": demo.diligence.tender.pk, "passwords": demo.passwords})
            return
        self.stdout.write("Loaded the example. Every provider and figure in it is invented.")
        if real := Provider.objects.owned_by(None).filter(invented=False).count():
            self.stdout.write(
                f"Beside it, {real} real providers have their public records at /ratings/."
            )
        if options["out"]:
            self.stdout.write(f"Its dossiers are in {options['out'].resolve()}")
        self.stdout.write("")
        purposes = {
            "analyst": "curates ratings at /admin/",
            "buyer": "owns the example tender, at /",
            "other-buyer": "in another organisation, so cannot see that tender",
        }
        rows = [(name, password, purposes[name]) for name, password in demo.passwords.items()]
        self.write_table([("User", "Password", "Does"), *rows])
        self.stdout.write("")
