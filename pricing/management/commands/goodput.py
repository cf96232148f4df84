"""`clustervet goodput`: what failures add to the cost of one job."""

import dataclasses
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from clustervet import schema
from clustervet.api.shapes import as_json
from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.i18n.rendering import render_message
from clustervet.management.base import Command as BaseCommand
from pricing.costing.calculator import GoodputInputs, GoodputResult, calculate_goodput

_OPTIONS = {
    "job_gpus": "GPUs in the job",
    "mtbf_hours": "hours between failures of one GPU; published fleets span 8000 to 80000",
    "recovery": "cold-spare (the job waits for the repair), hot-spare or fault-tolerant",
    "blast_radius": "GPUs that one failure takes out: 8 for HGX, 64 for an NVL72 rack",
    "detect_minutes": "from a fault until it is noticed",
    "repair_minutes": "until a working node is back",
    "checkpoint_minutes": "work between checkpoints",
    "checkpoint_write_minutes": "how long a checkpoint stalls the job",
    "init_minutes": "to start the job again",
    "failover_minutes": "for a fault-tolerant job to carry on",
    "slowdown_percent": "what fault tolerance costs all the time",
    "cluster_gpus": "GPUs in the cluster (default: the job and its spares)",
    "spare_gpus": "spare GPUs that you pay for",
    "price_per_gpu_hour": "in any currency, to show the price of a useful hour",
    "rival_overhead_percent": "another offer's overhead, to show the discount that ties with it",
}


class Command(BaseCommand):
    help = "Calculate what failures add to the cost of a job, under three goodput models."

    def add_arguments(self, parser: ArgumentParser) -> None:
        for field in dataclasses.fields(GoodputInputs):
            required = field.default is dataclasses.MISSING
            default = "" if required or field.default is None else f" (default: {field.default})"
            parser.add_argument(
                _flag(field.name),
                required=required,
                metavar="KIND" if field.name == "recovery" else "N",
                help=_OPTIONS[field.name] + default,
            )
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        given = {name: options[name] for name in _OPTIONS if options[name] is not None}
        try:
            result = calculate_goodput(schema.load(GoodputInputs, given))
        except InputError as error:
            problems = [dataclasses.replace(p, place=_flag(p.place)) for p in error.problems]
            raise InputError.of(problems) from None
        if options["json"]:
            self.write_json(as_json(result))
        else:
            sections = (_inputs(result), _models(result), _loss(result), _advice(result))
            self.stdout.write("\n\n".join(filter(None, map("\n".join, sections))))


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _inputs(result: GoodputResult) -> Iterator[str]:
    given = result.inputs
    rows = [
        (msg("goodput.job_gpus", "GPUs in the job"), given.job_gpus),
        (msg("goodput.mtbf", "Hours between failures of a GPU"), given.mtbf_hours),
        (msg("goodput.job_mtbf", "Hours between failures of the job"), result.job_mtbf_hours),
        (msg("goodput.failures", "Cluster failures per 720 hours"), result.failures_per_month),
        (msg("goodput.detect", "Minutes to detect"), given.detect_minutes),
        (msg("goodput.repair", "Minutes to repair"), given.repair_minutes),
    ]
    if given.recovery == "fault-tolerant":
        rows.append((msg("goodput.failover", "Minutes to fail over"), given.failover_minutes))
    else:
        rows.append((msg("goodput.init", "Minutes to restart"), given.init_minutes))
        interval = msg("goodput.interval", "Minutes between checkpoints")
        rows.append((interval, given.checkpoint_minutes))
    yield render_message(_RECOVERIES[given.recovery])
    for label, value in rows:
        yield _row(label, f"{value:,.0f}" if value >= 100 else f"{value:.3g}")


def _models(result: GoodputResult) -> Iterator[str]:
    columns = [
        (msg("goodput.overhead", "Overhead"), result.overhead_percent, "%"),
        (msg("goodput.goodput", "Goodput"), result.goodput_percent, "%"),
        (msg("goodput.useful_hour", "Useful hour"), result.price_per_useful_gpu_hour, ""),
        (msg("goodput.discount", "Discount"), result.break_even_discount_percent, "%"),
    ]
    columns = [column for column in columns if column[1]]
    yield _row(
        msg("goodput.model", "Model"), *(render_message(column[0]) for column in columns), indent=""
    )
    for model, label in _MODELS.items():
        if getattr(result.overhead_percent, model) is None:
            yield _row(label, render_message(msg("goodput.endless", "never ends")))
        else:
            yield _row(label, *(f"{getattr(by, model):,.2f}{unit}" for _, by, unit in columns))


def _loss(result: GoodputResult) -> Iterator[str]:
    if result.loss:
        yield render_message(msg("goodput.loss", "Where the renewal overhead goes"))
    for part in result.loss:
        yield _row(part.label, f"{part.percent:,.2f}%")


def _advice(result: GoodputResult) -> Iterator[str]:
    yield from map(render_message, result.warnings)
    if result.overhead_at_best_checkpoint_percent is not None:
        yield render_message(
            msg(
                "goodput.best_interval",
                "A checkpoint every {minutes:,.1f} minutes is best, for {percent:,.2f}% overhead.",
                minutes=result.best_checkpoint_minutes,
                percent=result.overhead_at_best_checkpoint_percent,
            )
        )
    elif result.inputs.recovery != "fault-tolerant" and not result.inputs.checkpoint_write_minutes:
        hint = msg("goodput.hint", "Give --checkpoint-write-minutes to find the best interval.")
        yield render_message(hint)
    yield render_message(
        msg("goodput.meaning", "Overhead is extra GPU time paid for each useful GPU-hour.")
    )
    yield render_message(
        msg("goodput.limits", "Stragglers and silent data corruption are not modelled.")
    )


def _row(label: Message, *cells: str, indent: str = "  ") -> str:
    return f"{indent + render_message(label):<40}" + "".join(f" {cell:>11}" for cell in cells)


_MODELS = {
    "renewal": msg("goodput.renewal", "Renewal (exact; use this one)"),
    "published": msg("goodput.published", "Published formula (linear)"),
    "calculator": msg("goodput.calculator", "SemiAnalysis calculator (linear)"),
}
_RECOVERIES = {
    "cold-spare": msg("goodput.cold_spare", "A job that waits for each repair"),
    "hot-spare": msg("goodput.hot_spare", "A job that restarts on a hot spare"),
    "fault-tolerant": msg("goodput.fault_tolerant", "A fault-tolerant job"),
}
