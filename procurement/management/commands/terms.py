"""`clustervet terms`: the terms that a bidder's documents state."""

import dataclasses
import json
import os
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.intake.folders import decoded_name
from clustervet.management.base import Command as BaseCommand
from clustervet.progress import track
from procurement.terms.documents.drafts import draft_toml
from procurement.terms.documents.formats.refusals import MAX_DOCUMENT_BYTES
from procurement.terms.documents.proposals import DocumentTerms
from procurement.terms.documents.reading import read_terms


class Command(BaseCommand):
    help = "Propose a bid's terms from its quotes, SLAs and agreements, storing nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE", help="a bidder's document")
        form = parser.add_mutually_exclusive_group()
        form.add_argument("--json", action="store_true", help="print a line of JSON for each FILE")
        form.add_argument("--toml", action="store_true", help="print one draft bid.toml for all")

    def handle(self, *args: Any, **options: Any) -> None:
        documents = []
        for argument in track(options["files"], "Reading the documents"):
            name = argument if argument.isprintable() else decoded_name(os.fsencode(argument))
            try:
                document = read_terms(_bytes_of(Path(argument), name), name)
            except InputError as error:
                if options["json"]:
                    self.write_json({"file": name, "error": str(error)})
                else:
                    self.stderr.write(str(error))
                continue
            documents.append(document)
            if options["json"]:
                self.write_json(_line(document))
            elif not options["toml"]:
                self.stdout.write("\n".join(_described(document)))
        if options["toml"] and documents:
            self.stdout.write(draft_toml(documents))
        if len(documents) < len(options["files"]):
            sys.exit(2)


def _bytes_of(path: Path, name: str) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        cause = msg("folder.unreadable", "cannot be read: {reason}", reason=error.strerror)
        raise InputError(cause, file=name) from None


def _line(document: DocumentTerms) -> dict[str, Any]:
    return {
        "file": document.name,
        "dated": document.dated and document.dated.isoformat(),
        "proposals": [dataclasses.asdict(proposal) for proposal in document.proposals],
        "warnings": [str(warning) for warning in document.warnings],
    }


def _described(document: DocumentTerms) -> Iterator[str]:
    keys = dict.fromkeys(proposal.key for proposal in document.proposals)
    yield f"{document.name}: {len(keys) or 'no'} term{'' if len(keys) == 1 else 's'}"
    for key in keys:
        for rank, proposal in enumerate(p for p in document.proposals if p.key == key):
            value = json.dumps(proposal.value, ensure_ascii=False)
            note = f" ({proposal.note})" if proposal.note else ""
            yield f"    or {value}{note}" if rank else f"  {key} = {value}{note}"
            quote = textwrap.shorten(proposal.quote, 300, placeholder=" …")
            yield textwrap.indent(textwrap.fill(f"{proposal.place}: “{quote}”", 92), " " * 6)
    for warning in document.warnings:
        yield f"  Warning: {warning}"
