"""Sends a contract the days that it lacks. The server says which, so nothing is sent twice."""

from __future__ import annotations

import argparse
import fcntl
import gzip
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable, Iterable

from clustervet.intake.redaction import without_credentials
from ratings.kit.options import KitError
from ratings.kit.prometheus import STEPS_S, Prometheus, checked_match
from ratings.kit.scheduler_records import NodeEvents, SchedulerError, find_scheduler, slurm_events
from ratings.kit.web import SourceError, authorization, checked_address, fetch

ROUTE = "api/collect/"
#: With these, the next day would fare no better.
_WHOLLY_DOWN = ("unreachable", "certificate", "slow", "unauthorised", "credentials", "moved")
_ADVICE = {
    "refused": "Give its address without a page, such as /graph. It must also allow a pattern for "
    "__name__, which Google's managed service does not.",
    "empty": "Check the address, --match and the exporters.",
}
TOKEN_PREFIX = "cvc_"


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--server", required=True, metavar="URL", help="ClusterVet's address")
    add("--token-file", required=True, type=Path, metavar="FILE", help="the contract's token")
    add("--prometheus", required=True, metavar="URL", help="as in http://localhost:9090")
    add_source_flags(parser)
    add(
        "--scheduler",
        choices=["slurm", "kubernetes", "none"],
        help="whose records to send too; by default, the one that it finds",
    )


def add_source_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--credentials",
        type=Path,
        metavar="FILE",
        help="holds Prometheus's bearer token, or user:password",
    )
    add("--match", default="", metavar="LABELS", help="""as in 'cluster="east"'""")
    add("--step", type=int, choices=STEPS_S, default=300, help="seconds between samples")


def send_days(
    source: Prometheus,
    days: Iterable[dict[str, Any]],
    send: Callable[[dict[str, Any], dict[str, Any]], None],
) -> str | None:
    """Oldest first. Gives the last problem: a day that fails is asked for again next time."""
    problem = None
    for day in days:
        try:
            found = source.day(day["start"], day["end"])
        except SourceError as error:
            problem = error.problem
            if problem in _WHOLLY_DOWN:
                break
        else:
            if found:
                send(day, found)
    return problem


def collect(flags: argparse.Namespace) -> None:
    source = Prometheus(
        checked_address(flags.prometheus), flags.credentials, checked_match(flags.match), flags.step
    )
    server = _Server(checked_address(flags.server), flags.token_file)
    with flags.token_file.open() as token_file:
        try:
            fcntl.flock(token_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        except OSError:
            # Some shared homes take no locks, and two runs at once still count nothing twice.
            pass
        try:
            _collect(source, _Scheduler(flags), server)
        except SchedulerError as error:
            # Without the scheduler's outages, a day would look better than it was.
            server.ask({"problem": "scheduler"})
            advice = "Mend that, or give --scheduler none to go by Prometheus alone."
            raise KitError(f"{error}. {advice}") from None


def _collect(source: Prometheus, scheduler: _Scheduler, server: _Server) -> None:
    plan, replies = server.ask(), []

    def send(day: dict[str, Any], found: dict[str, Any]) -> None:
        nodes = [*plan["nodes"], *_nodes_in(found)]
        records = scheduler.records(day["start"], found["until"], nodes)
        replies.append(server.ask({"day": day["day"], **found, **records}))

    problem = send_days(source, plan["days"], send)
    scheduler.forget_before(min((day["start"] for day in plan["days"]), default=0))
    last = server.ask({"problem": problem}) if problem else replies[-1] if replies else {}
    if last.get("problem"):
        advice = _ADVICE.get(last["problem"], "The next run asks again.")
        raise KitError(f"Prometheus {SourceError(last['problem'])}. {advice}")
    # cron mails whatever is printed.
    if sys.stdout.isatty():
        print(f"{plan['contract']} is up to date. Days sent: {len(replies)}.")


def _nodes_in(found: dict[str, Any]) -> list[str]:
    return [name for each in found["answers"][0]["result"] for name in each["metric"].values()]


class _Scheduler:
    def __init__(self, flags: argparse.Namespace) -> None:
        token_file, self._shared = flags.token_file, bool(flags.match)
        note = token_file.with_name(f"{token_file.name}.scheduler")
        self._kind = find_scheduler(note, flags.scheduler)
        self._events = None
        if self._kind == "kubernetes":
            self._events = NodeEvents(token_file.with_name(f"{token_file.name}.events.json"))
            # Before the server is asked, as the events will not wait for one that is down.
            self._events.refresh()

    def records(self, start: int, until: int, nodes: list[str]) -> dict[str, str]:
        if self._events:
            return {"kubernetes": without_credentials(self._events.between(start, until, nodes))}
        if self._kind == "slurm":
            table = slurm_events(start, until, nodes, shared=self._shared)
            return {"slurm": without_credentials(table)}
        return {}

    def forget_before(self, start: int) -> None:
        if self._events:
            self._events.forget_before(start)


class _Server:
    def __init__(self, address: str, token_file: Path) -> None:
        self._address = f"{address}/{ROUTE}"
        self._headers: dict[str, str] = {}
        with suppress(SourceError):
            self._headers = authorization(token_file)
        # The wrong file may hold another secret, which is not the server's to see.
        if not self._headers.get("Authorization", "").startswith(f"Bearer {TOKEN_PREFIX}"):
            raise KitError(f"{token_file} should hold the contract's token.")

    def ask(self, sending: dict[str, Any] | None = None) -> Any:
        body = sending and gzip.compress(json.dumps(sending, separators=(",", ":")).encode(), 6)
        headers = {"Content-Type": "application/gzip", **self._headers}
        try:
            return json.loads(fetch(self._address, headers, body or None))
        except ValueError:
            raise KitError("--server is not ClusterVet's address.") from None
        except SourceError as error:
            said = f"ClusterVet {error}."
            if error.problem == "refused":
                said += " Give --server as on the contract's Monitoring page."
            with suppress(ValueError, LookupError, TypeError):
                said = f"ClusterVet says: {json.loads(error.body)['detail']}"
            raise KitError(said) from None
