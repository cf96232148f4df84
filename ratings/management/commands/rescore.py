from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from clustervet.jobs.models import Job
from clustervet.management import base
from clustervet.operations.installation import migrate
from ratings.management.waiting import finish
from ratings.services.rescoring import request_rescore_all


class Command(base.Command):
    help = "Score every shared cluster into its draft rating. Nothing is published."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        job = request_rescore_all()
        finish(job)
        if job.status == Job.Status.FAILED:
            raise CommandError(job.error)
        if options["json"]:
            self.write_json({key: job.result[key] for key in ("clusters", "drafts")})
        else:
            self.stdout.write(job.result["summary"])
