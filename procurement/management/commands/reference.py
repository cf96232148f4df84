import re
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.intake.registry import format_table
from clustervet.management import base
from clustervet.manual.commands import command_tables, own_parsers
from clustervet.manual.routes import route_tables
from procurement.risks.reference import rule_tables
from procurement.terms.bid import BidTerms
from procurement.terms.reference import key_tables
from procurement.terms.tender import TenderTerms
from ratings.kit.cli import build_parser
from ratings.kit.commands import command_table
from ratings.kit.options import Options

#: By page, then by the name in the comments that enclose each generated part.
_PARTS: dict[str, dict[str, Callable[[], str]]] = {
    "commands.md": {
        "clustervet": lambda: command_tables(*own_parsers().values()),
        "kit flags": lambda: command_tables(build_parser(Options())),
    },
    "routes.md": {"routes": route_tables},
    "formats.md": {"formats": format_table},
    "tender-folder.md": {
        "tender keys": lambda: key_tables(TenderTerms),
        "bid keys": lambda: key_tables(BidTerms),
    },
    "kit.md": {"commands": command_table},
    "risks.md": {"rules": rule_tables},
}


class Command(base.Command):
    help = "Rewrite the parts of the manual that are generated from the source."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("docs", type=Path, nargs="?", default="docs", help="by default, docs")

    def handle(self, *args: Any, **options: Any) -> None:
        pages = {options["docs"] / name: parts for name, parts in _PARTS.items()}
        for path, text in {path: _filled(path, parts) for path, parts in pages.items()}.items():
            if text != path.read_text("utf-8"):
                path.write_text(text, "utf-8")
                self.stdout.write(f"Rewrote {path}.")


def _filled(path: Path, parts: dict[str, Callable[[], str]]) -> str:
    text = path.read_text("utf-8")
    for name, write in parts.items():
        start, end = (
            f"<!-- {name}: written by `clustervet reference` -->",
            f"<!-- end of {name} -->",
        )
        old = re.search(f"(?s){re.escape(start)}.*?{re.escape(end)}", text)
        if old is None:
            cause = msg(
                "reference.no_marks", "should hold {start}, then {end}", start=start, end=end
            )
            raise InputError(cause, file=str(path))
        text = text.replace(old[0], f"{start}\n\n{write()}\n\n{end}")
    return text
