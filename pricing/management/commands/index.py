import re
from argparse import ArgumentParser
from collections import defaultdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clustervet import schema
from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.i18n.rendering import render_message
from clustervet.intake.flags import add_date_order_flag
from clustervet.intake.hints import Hints
from clustervet.management import base
from clustervet.money import Money
from pricing.indices import series
from pricing.indices.series import Exclusion, IndexPoint
from pricing.inverted_rates import why_implausible
from pricing.quotes import INDEX_CURRENCY
from pricing.terms import ExchangeRate
from ratings.hardware.gpus import gpu_variant

if TYPE_CHECKING:
    from pricing.indices.calculator import FileIndices

_ROW = "  {:<9}{:>10}{:>9}{:>9}{:>9}{:>9}{:>9}"
_LINES_SHOWN = 8


class Command(base.Command):
    help = "Calculate monthly price indices from tables of quotes, storing nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files",
            metavar="FILE",
            type=Path,
            nargs="+",
            help="CSV or XLSX with date, provider, gpu, term_months and usd_per_gpu_hour",
        )
        parser.add_argument(
            "--rate",
            metavar="CODE=UNITS",
            action="append",
            default=[],
            help="what one US dollar costs in another currency, as in KRW=1400",
        )
        add_date_order_flag(parser)
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        from pricing.indices.calculator import index_files

        rates = [_rate(text) for text in options["rate"]]
        result = index_files(options["files"], Hints(date_order=options["date_order"]), rates)
        if options["json"]:
            self.write_json(
                {
                    "series": [_as_json(point) for point in result.series],
                    "excluded": [vars(row) for row in result.excluded],
                    "warnings": [render_message(warning) for warning in result.warnings],
                }
            )
        else:
            blocks = [
                *_tables(result.series),
                _left_out(result),
                [*map(render_message, result.warnings)],
            ]
            self.stdout.write("\n\n".join("\n".join(block) for block in blocks if block))


def _rate(text: str) -> ExchangeRate:
    found = re.fullmatch(r"(\w{3})=([\d.]+)", text)
    if not found:
        raise InputError(msg("index.rate", "should look like KRW=1400"), place="--rate")
    # The earliest day there is, so that it applies to every quote.
    fixed = {"base": INDEX_CURRENCY, "dated": "1990-01-01", "source": "--rate"}
    rate = schema.load(ExchangeRate, {**fixed, "quote": found[1], "rate": found[2]}, file="--rate")
    if cause := why_implausible(rate.base, rate.quote, rate.rate):
        raise InputError(cause, place="--rate")
    return rate


def _as_json(point: IndexPoint) -> dict[str, Any]:
    values: dict[str, Any] = schema.dump(point)
    del values["publisher"], values["credit"]
    for name in ("index", "p25", "median", "p75"):
        values[name] = values[name] and float(values[name]["amount"])
    values["sources"] = [{"name": s.name, "sha256": s.sha256} for s in point.sources]
    return values | {"currency": INDEX_CURRENCY}


def _tables(points: tuple[IndexPoint, ...]) -> list[list[str]]:
    tables = []
    for _, group in groupby(points, lambda p: (p.gpu_model, p.term_months, p.kind, p.invented)):
        months = list(group)
        first = months[0]
        gpu = gpu_variant(first.gpu_model)
        title = [
            gpu.name if gpu else first.gpu_model,
            render_message(series.describe_term(first.term_months)),
        ]
        title += [first.kind, "invented prices"] if first.invented else [first.kind]
        lines = [
            f"{', '.join(title)} ({INDEX_CURRENCY} per GPU-hour)",
            _ROW.format("Month", "Providers", "Index", "P25", "Median", "P75", "Move"),
        ]
        for point in months:
            prices = map(_figure, (point.index, point.p25, point.median, point.p75))
            move = "-" if point.move_percent is None else f"{point.move_percent:+.2f}%"
            lines.append(_ROW.format(point.month, point.providers, *prices, move))
        tables.append(lines + [f"  {render_message(note)}" for note in _notes(months)])
    return tables


def _notes(months: list[IndexPoint]) -> list[Message]:
    notes = [series.describe_basis(point) for point in months if point.index][-1:]
    if any(point.index is None for point in months):
        minimum = series.MINIMUM_PROVIDERS
        notes.append(msg("index.too_few", "An index needs {minimum} providers.", minimum=minimum))
    return notes


def _figure(price: Money | None) -> str:
    return f"{price.amount:.4f}" if price else "-"


def _left_out(result: "FileIndices") -> list[str]:
    grouped = defaultdict(list)
    for row in result.excluded:
        grouped[row.reason, row.file].append(row.line)
    worded = {
        reason.value: render_message(series.describe_exclusion(reason)) for reason in Exclusion
    }
    worded |= {"unknown-gpu": "Unknown GPU", "corrected": "Corrected", "withdrawn": "Withdrawn"}
    report = []
    for (reason, file), lines in grouped.items():
        shown = ", ".join(map(str, lines[:_LINES_SHOWN]))
        more = f" and {len(lines) - _LINES_SHOWN:,} more" if len(lines) > _LINES_SHOWN else ""
        noun = "line" if len(lines) == 1 else "lines"
        report.append(f"  {worded[reason]}: {file}, {noun} {shown}{more}")
    return ["Left out", *report] if report else []
