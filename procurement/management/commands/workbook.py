from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.management import base
from procurement.terms.parsing import parse_terms
from procurement.terms.tender import TenderTerms
from procurement.terms.workbook import bid_workbook
from ratings.scoring.method import shipped_method


class Command(base.Command):
    help = "Write the workbook that bidders fill in for a tender."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("tender", type=Path, help="a tender folder, or its tender.toml")
        parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a new .xlsx")

    def handle(self, *args: Any, **options: Any) -> None:
        path: Path = options["tender"]
        out: Path = options["out"]
        if path.is_dir():
            path /= "tender.toml"
        tender = parse_terms(TenderTerms, Document(path, name=str(path)).text(), file=str(path))
        if out.suffix.lower() != ".xlsx":
            raise InputError(msg("workbook.suffix", "the name should end in .xlsx"), file=str(out))
        if out.exists():
            cause = msg("workbook.exists", "already exists, and may hold a bid; give another name")
            raise InputError(cause, file=str(out))
        content = bid_workbook(tender, shipped_method())
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(content)
        self.stdout.write(f"Wrote {out}. Save each bidder's reply as bids/NAME/bid.xlsx.")
