from argparse import ArgumentParser
from typing import Any

from clustervet.management import base
from clustervet.operations.installation import migrate
from clustervet.progress import track
from ratings.management.clusters import CLUSTER_HELP, find_cluster, find_organisation
from ratings.management.waiting import finish, finish_scoring
from ratings.models import Evidence
from ratings.services.evidence import is_outdated, request_reading


class Command(base.Command):
    help = "Read again the stored evidence that is unread, or that an older reader read."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--all", action="store_true", help="read up-to-date files too")
        parser.add_argument(
            "--cluster", action="append", help=f"only this cluster: {CLUSTER_HELP}; repeatable"
        )
        parser.add_argument(
            "--organisation",
            action="append",
            metavar="NAME",
            help="only this organisation's private evidence; repeat for more",
        )
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        owners = [find_organisation(name) for name in options["organisation"] or ()]
        stored = Evidence.unscoped.filter(owner__in=owners) if owners else Evidence.unscoped.all()
        if names := options["cluster"]:
            stored = stored.filter(cluster__in=[find_cluster(name, *owners) for name in names])
        chosen = [file for file in stored.order_by("id") if options["all"] or is_outdated(file)]
        files = []
        for evidence in track(chosen, "Reading the files"):
            before, job = evidence.status, request_reading(evidence)
            finish(job)
            evidence.refresh_from_db()
            files.append(
                {
                    "evidence": evidence.pk,
                    "name": evidence.name,
                    "status_before": before,
                    "status": evidence.status,
                    "error": job.error,
                }
            )
        finish_scoring({evidence.cluster_id for evidence in chosen})
        if options["json"]:
            self.write_json({"files": files})
            return
        if files:
            columns = ("name", "status_before", "status", "error")
            rows = [[str(file[key]) for key in columns] for file in files]
            self.write_table([["File", "Was", "Now", ""], *rows])
        self.stdout.write(f"Files read again: {len(files):,}.")
