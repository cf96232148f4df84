from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from clustervet.errors import InputError
from clustervet.i18n.messages import verbatim
from clustervet.intake.batches import files_at
from clustervet.intake.flags import add_hint_flags, hints_from_flags
from clustervet.management import base
from clustervet.operations.installation import migrate
from ratings.management.clusters import CLUSTER_HELP, find_cluster, find_organisation
from ratings.management.waiting import finish, finish_scoring
from ratings.services.upload_reports import report_on
from ratings.services.uploads import submit_upload


class Command(base.Command):
    help = "Add files, folders or archives to a cluster's evidence, and report on each file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="what to add")
        parser.add_argument("--cluster", required=True, help=CLUSTER_HELP)
        parser.add_argument(
            "--organisation", metavar="NAME", help="keep the evidence private to this organisation"
        )
        parser.add_argument("--json", action="store_true", help="print the report as JSON")
        add_hint_flags(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        hints = hints_from_flags(options)
        files, skipped = files_at(options["paths"])
        migrate()
        owner = find_organisation(options["organisation"])
        cluster = find_cluster(options["cluster"], owner)
        upload = submit_upload(cluster, files, hints=hints, notes=skipped, owner=owner)
        job = upload.job
        assert job is not None
        finish(job)
        finish_scoring({cluster.pk})
        if job.error:
            raise InputError(verbatim(job.error))

        upload.refresh_from_db()
        report = report_on(upload)
        if options["json"]:
            self.write_json({"upload": upload.pk, "cluster": cluster.pk, **report.as_json()})
            return
        for file in report.files:
            formats = f" ({', '.join(file.formats)})" if file.formats else ""
            self.stdout.write(f"{file.label!s:<10} {file.name}{formats}")
            for note in file.notes:
                self.stdout.write(f"{'':<13}{note}")
        for note in report.notes:
            self.stdout.write(f"Warning: {note}")
        self.stdout.write(f"\n{cluster}\n{report.summary}")
