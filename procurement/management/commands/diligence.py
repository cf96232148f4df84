import json
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from clustervet import schema
from clustervet.accounts.models import Organisation
from clustervet.errors import InputError
from clustervet.files.storage import read_bytes
from clustervet.i18n.messages import Message, msg
from clustervet.jobs.extra_workers import extra_workers
from clustervet.management import base
from clustervet.money import Money
from clustervet.operations.installation import migrate
from pricing.costing.workload import past_start
from procurement.models import Dossier
from procurement.services.diligence import run_diligence, warm_up, write_out
from procurement.terms.folder import read_folder
from ratings.models import Evidence


class Command(base.Command):
    help = "Write a dossier for each bid in a tender folder, and a comparison of them all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        languages = [code for code, _ in settings.LANGUAGES]
        parser.add_argument("folder", type=Path, help="holds tender.toml and bids/NAME/bid.toml")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the PDFs")
        parser.add_argument("--language", choices=languages, default="en")
        parser.add_argument("--json", action="store_true", help="print the summary as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.CLUSTERVET_SCRATCH:
            raise CommandError(
                "Start it as `clustervet diligence`, which gives it its own database."
            )
        out: Path = options["out"]
        folder = read_folder(options["folder"])
        _check_writable(out)

        with extra_workers(len(folder.bids), warm_up=warm_up) as share:
            migrate()
            owner = Organisation.objects.create(name=folder.terms.buyer or "Buyer")
            diligence = run_diligence(folder, owner, language=options["language"], share=share)
        write_out(diligence, out)

        bids = [_summary(dossier, out) for dossier in diligence.dossiers]
        for notice in past_start(folder.terms.need, diligence.dossiers[0].as_of):
            self.stderr.write(f"Warning: tender.toml: need.start: {notice}", style_func=str)
        if options["json"]:
            self.write_json({"bids": bids, "comparison": str(out / "comparison.pdf")})
            return
        for bid in bids:
            for warning in bid["warnings"]:
                self.stderr.write(f"Warning: {bid['name']}: {warning}", style_func=str)
        self._print_table(diligence.dossiers, bids)
        self.stdout.write(f"\nComparison: {out / 'comparison.pdf'}")

    def _print_table(self, dossiers: tuple[Dossier, ...], bids: list[dict[str, Any]]) -> None:
        rows: list[tuple[str, ...]] = [
            ("Bid", "Verdict", "Tier", "Quoted", "Per useful hour", "Dossier")
        ]
        for dossier, bid in zip(dossiers, bids, strict=True):
            prices = [
                schema.load(Money, bid[key]).shown() if bid[key] else "unknown"
                for key in ("price_per_gpu_hour", "per_useful_gpu_hour_of_need")
            ]
            shown = (dossier.get_verdict_display(), dossier.get_tier_display(), *prices)
            rows.append((bid["name"], *shown, bid["pdf"]))
        self.write_table(rows)


def _check_writable(out: Path) -> None:
    """Find out before the work is done, and create nothing."""
    nearest = next(path for path in (out, *out.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(msg("out.is_file", "should be a folder, but is a file"), file=str(nearest))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(out)) from None


def _summary(dossier: Dossier, out: Path) -> dict[str, Any]:
    snapshot = json.loads(read_bytes(dossier.snapshot))
    warnings = [str(schema.load(Message, note)) for note in snapshot["inputs"]["notes"]]
    unread = dossier.bid.cluster.evidence.filter(status=Evidence.Status.UNREAD).order_by("name")
    warnings += [f"{file.name} was not read: {file.messages[0]}" for file in unread]
    return {
        "name": dossier.bid.name,
        "verdict": dossier.verdict,
        "tier": dossier.tier,
        "price_per_gpu_hour": snapshot["cost"]["headline_per_gpu_hour"],
        "cost_per_useful_gpu_hour": snapshot["decision"]["cost_per_useful_gpu_hour"],
        "per_useful_gpu_hour_of_need": snapshot["decision"]["to_meet_need"]["per_reference_hour"],
        "pdf": str(out / f"{dossier.bid.name}.pdf"),
        "warnings": warnings,
    }
