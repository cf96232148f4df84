from argparse import ArgumentParser
from typing import Any

from clustervet.accounts.services import find_user, issue_token
from clustervet.errors import InputError
from clustervet.management import base
from clustervet.operations.installation import migrate


class Command(base.Command):
    help = "Print a new API token, to be sent as `Authorization: Bearer TOKEN`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", help="a username")
        parser.add_argument("--days", type=int, default=90, help="until it expires (default 90)")
        parser.add_argument("--name", default="", help="what it is for")
        parser.add_argument("--read-only", action="store_true", help="it can read and calculate")
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        user = find_user(options["user"])
        try:
            token = issue_token(
                user, **{key: options[key] for key in ("days", "name", "read_only")}
            )
        except InputError as error:
            problem = error.problems[0]
            raise InputError(problem.cause, place=f"--{problem.place}") from None
        if options["json"]:
            self.write_json({"token": token})
        else:
            self.stdout.write(token)
