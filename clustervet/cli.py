"""The entry point behind `clustervet` and `manage.py`."""

import os
import signal
import sys
import tempfile
import time
from importlib import import_module
from typing import NoReturn

from clustervet import __version__
from clustervet.collector import collect_seldom, kept_for_good

_COMMANDS = {
    "terms": "Propose a bid's terms from its quotes, SLAs and agreements",
    "diligence": "Write a dossier for each bid in a tender folder",
    "workbook": "Write the workbook that bidders fill in for a tender",
    "serve": "Serve the site, the admin and the API, and run jobs",
    "demo": "Load the example data and three users",
    "createsuperuser": "Add an operator, who creates organisations and users",
    "token": "Print a new API token for a user",
    "ingest": "Add files, folders or archives to a cluster's evidence",
    "prices": "Import, remove or export prices and exchange rates",
    "feeds": "Turn the public price feeds on or off",
    "monitor": "Give the server a Prometheus to poll for a contract",
    "reread": "Read stored evidence again with the current readers",
    "rescore": "Bring every shared cluster's draft rating up to date",
    "method": "List the rating method's versions, or load a new one",
    "backup": "Write the database and the stored files to one ZIP",
    "restore": "Load a backup into a new installation",
    "kit": "Write the trial kit, which tests a cluster from its login",
    "inspect": "Show what ClusterVet reads from files, storing nothing",
    "template": "Print a table of measurements or incidents to fill in",
    "verify": "Recompute a dossier from the snapshot inside it",
    "cost": "Compare what offers would really cost, from one small file",
    "goodput": "Calculate what failures add to the cost of a job",
    "index": "Calculate price indices from a table of quotes",
    "availability": "Calculate availability from a table of incidents",
}

#: These run in a throwaway home, so they cannot read or change an installation.
_STANDALONE = {
    "availability",
    "cost",
    "diligence",
    "goodput",
    "index",
    "inspect",
    "kit",
    "reference",
    "template",
    "terms",
    "verify",
    "workbook",
}
_APPS_WITH_READERS = ("ratings", "pricing", "procurement")
_LONG_RUNNING = {"serve", "worker"}
_SERVICES = {"DATABASE_URL", "EMAIL_URL", "REDIS_URL"}
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP)


def main() -> None:
    command = sys.argv[1] if sys.argv[1:] else "--help"
    if command not in _LONG_RUNNING:
        collect_seldom()
    if command in {"-h", "--help"}:
        print(_usage())
    elif command == "--version":
        print(__version__)
    elif command in _STANDALONE:
        for stop_signal in _STOP_SIGNALS:
            # Under `nohup`, SIGHUP is ignored and stays so.
            if signal.getsignal(stop_signal) is signal.SIG_DFL:
                signal.signal(stop_signal, _unwind)
        with tempfile.TemporaryDirectory(prefix="clustervet-") as home:
            for name in list(os.environ):
                if name in _SERVICES or name.startswith("CLUSTERVET_"):
                    del os.environ[name]
            os.environ.update(CLUSTERVET_HOME=home, _CLUSTERVET_SCRATCH="1")
            if command == "inspect" and not _names_other_settings():
                _inspect()
            else:
                _run()
    else:
        _run()


def _unwind(number: int, _frame: object) -> NoReturn:
    """By default these signals end Python at once, which would leave the bids on the disk."""
    for stop_signal in _STOP_SIGNALS:
        # `timeout` signals twice, and the second must not cut the deleting short.
        signal.signal(stop_signal, signal.SIG_IGN)
    raise SystemExit(128 + number)


def _run() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "clustervet.settings"
    from django.core.management import execute_from_command_line

    execute_from_command_line(["clustervet", *sys.argv[1:]])


def _names_other_settings() -> bool:
    """Their apps may register readers of their own, which only setting Django up would find."""
    return any(argument.startswith(("--settings", "--pythonpath")) for argument in sys.argv[2:])


def _inspect() -> None:
    """It needs only the readers, and loading the apps would take three times as long."""
    # As Django's settings would.
    os.environ["TZ"] = "UTC"
    time.tzset()
    with kept_for_good():
        for app in _APPS_WITH_READERS:
            import_module(f"{app}.readers").register_readers()
        from clustervet.management.commands.inspect import Command
    Command().run_from_argv(["clustervet", *sys.argv[1:]])


def _usage() -> str:
    commands = "\n".join(f"  {name:<17}{purpose}" for name, purpose in _COMMANDS.items())
    return (
        f"usage: clustervet COMMAND [options]\n\n{commands}\n\n"
        "`clustervet COMMAND --help` explains one. `clustervet help` lists Django's commands too."
    )
