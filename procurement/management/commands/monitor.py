from argparse import ArgumentParser
from typing import Any

from django.utils import timezone
from django.utils.timesince import timesince

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.management import base
from clustervet.operations.installation import migrate
from procurement.models import Contract, Monitor
from procurement.services.collecting import poll
from procurement.services.live import problem_of
from procurement.services.monitors import start_polling, stop_polling
from ratings.kit.collect import add_source_flags


class Command(base.Command):
    help = (
        "Give the server a Prometheus to poll for a contract, stop that, or list what is watched."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "contract", nargs="?", type=int, help="the number in its page's address"
        )
        change = parser.add_mutually_exclusive_group()
        change.add_argument("--prometheus", metavar="URL", help="poll this, starting now")
        change.add_argument("--stop", action="store_true", help="stop polling; the data stay")
        add_source_flags(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        monitors = Monitor.unscoped.select_related("contract__owner").order_by("contract_id")
        if options["contract"] is not None or options["prometheus"] or options["stop"]:
            monitors = monitors.filter(contract=self._change(options))
        for monitor in monitors:
            self.stdout.write(_describe(monitor))
        if not monitors:
            self.stdout.write("Nothing is monitored.")

    def _change(self, options: dict[str, Any]) -> Contract:
        contract = Contract.unscoped.filter(pk=options["contract"]).first()
        if contract is None:
            cause = msg("monitor.no_contract", "Give the number in the contract's page's address.")
            raise InputError(cause)
        if options["stop"]:
            stop_polling(contract)
        elif options["prometheus"]:
            monitor = start_polling(
                contract,
                options["prometheus"],
                credentials=options["credentials"],
                match=options["match"],
                step_seconds=options["step"],
            )
            poll(monitor)
            if problem := problem_of(monitor):
                raise InputError(
                    msg(
                        "monitor.first_poll",
                        "{problem} It is set, and a running server will ask again.",
                        problem=problem,
                    )
                )
        return contract


def _describe(monitor: Monitor) -> str:
    contract, until = monitor.contract, monitor.data_until
    ways = [f"polling {monitor.address}"] * bool(monitor.address)
    ways += ["a collector"] * bool(monitor.token_digest)
    age = f"Data until {timesince(until, timezone.now())} ago." if until else "No data yet."
    said = f"{contract.pk} {contract.title} ({contract.owner}): {' and '.join(ways) or 'off'}."
    return f"{said} {age} {problem_of(monitor) or ''}".rstrip()
