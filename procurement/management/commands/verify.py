import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from clustervet import schema
from clustervet.management import base
from procurement.assessment.verification import Result, Verification, verify_pdf

_EXIT_CODES = {Result.AGREES: 0, Result.EDITED: 1, Result.DIFFERS: 1, Result.CORRECTED: 3}
_HEADLINES = {
    Result.AGREES: "Verified: all {checked:,} values follow from the inputs in the snapshot.",
    Result.EDITED: "Rejected: the snapshot is not the one whose hash is printed in the dossier.",
    Result.DIFFERS: "Rejected: the snapshot's figures do not follow from its inputs.",
    Result.CORRECTED: "Later corrections move these figures. Go by the recomputed ones.",
}
_LIMITS = (
    "This does not prove that the inputs are true, that the printed pages are unchanged, or who\n"
    "issued it. For the last two, ask the issuing server: GET /api/v1/issued/{sha256}/"
)
_SHOWN = 20


class Command(base.Command):
    help = (
        "Recompute a dossier from the snapshot inside it. Exits with 0 if every figure agrees, "
        "1 if not, and 3 if figures differ after a later correction of the calculations."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pdf", type=Path, help="a dossier")
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        verification = verify_pdf(options["pdf"])
        if options["json"]:
            self.write_json(schema.dump(verification))
        else:
            self._report(verification)
        if code := _EXIT_CODES[verification.result]:
            sys.exit(code)

    def _report(self, found: Verification) -> None:
        self.stdout.write(_HEADLINES[found.result].format(checked=found.values_checked))
        for correction in found.corrections:
            self.stdout.write(f"  - {correction}")
        for each in found.differences[:_SHOWN]:
            self.stdout.write(
                f"  {each.key}: stated {each.stated!r}, recomputed {each.recomputed!r}"
            )
        if more := len(found.differences[_SHOWN:]):
            self.stdout.write(f"  and {more:,} more; --json lists them all")
        if found.result is Result.AGREES:
            self.stdout.write(_LIMITS.format(sha256=found.pdf_sha256))
