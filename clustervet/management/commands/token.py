from argparse import ArgumentParser
from typing import Any

from clustervet import commands
from clustervet.accounts.services import find_user, issue_token
from clustervet.errors import InputError
from clustervet.installation import migrate
from clustervet.messages import msg


class Command(commands.Command):
    help = "Print a new API token, to be sent as `Authorization: Bearer TOKEN`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--days", type=int, default=90, help="until it expires (default 90)")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        if not 1 <= options["days"] <= 3650:
            raise InputError(msg("token.days", "should be from 1 to 3650"), place="--days")
        migrate()
        token = issue_token(find_user(options["user"]), days=options["days"])
        if options["json"]:
            self.write_json({"token": token})
        else:
            self.stdout.write(token)
