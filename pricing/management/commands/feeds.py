from argparse import ArgumentParser
from typing import Any

from django.utils import timezone

from clustervet.errors import InputError, Problem
from clustervet.i18n.messages import msg, verbatim
from clustervet.i18n.rendering import render_message
from clustervet.management import base
from clustervet.operations.installation import migrate
from clustervet.progress import track
from pricing.models import PriceFeed
from pricing.services.feeds import describe_feed, refresh_feed
from pricing.services.known_feeds import turn_off_feeds, turn_on_known_feeds


class Command(base.Command):
    help = "Turn on the known price feeds and fetch them now, turn every feed off, or list them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["on", "off", "list"], nargs="?", default="list")
        parser.add_argument(
            "--mirror", metavar="URL", default="", help="a copy of GitHub's raw files, for `on`"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["mirror"] and options["action"] != "on":
            raise InputError(msg("feed.mirror_unused", "--mirror goes with `feeds on`."))
        migrate()
        if options["action"] == "on":
            self._fetch(turn_on_known_feeds(mirror=options["mirror"]))
        elif options["action"] == "off":
            self.stdout.write(f"Feeds turned off: {turn_off_feeds()}. Their prices stay.")
        else:
            self._list()

    def _fetch(self, feeds: list[PriceFeed]) -> None:
        self.stdout.write(f"Feeds turned on: {len(feeds)}. A running server fetches them daily.")
        problems = []
        for feed in track(feeds, "Fetching the feeds"):
            try:
                self.stdout.write(f"{feed.name}: {refresh_feed(feed).summary}")
            except InputError as error:
                problems.append(Problem(verbatim(str(error)), file=feed.name))
        if problems:
            raise InputError.of(problems)

    def _list(self) -> None:
        feeds = PriceFeed.objects.select_related("latest")
        for feed in feeds:
            state = render_message(describe_feed(feed, timezone.now().date()))
            self.stdout.write(f"{feed.name} ({'on' if feed.enabled else 'off'}): {state}")
        if not feeds:
            self.stdout.write("There is no feed. `clustervet feeds on` turns on the known ones.")
