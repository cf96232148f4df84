"""Collects the English that can reach a report, and keeps each language's catalogue in step."""

import csv
import io
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.pofile import read_po, write_po
from django.utils.translation.template import templatize

from clustervet.i18n.compiling import compile_catalogues
from clustervet.paths import FIXTURES, LOCALE, TEMPLATES
from clustervet.terms.tree import all_terms

_ROOT = LOCALE.parent.parent
#: The site, the admin, the API and the commands are in English alone.
_PYTHON = (
    "clustervet/charts",
    "clustervet/intake",
    "clustervet/messages.py",
    "clustervet/templatetags",
    "pricing/costing",
    "pricing/indices",
    "procurement/assessment",
    "procurement/rendering",
    "procurement/risks",
    "procurement/services/folders.py",
    "procurement/services/inputs.py",
    "procurement/terms",
    "ratings/*.py",
    "ratings/readers",
    "ratings/scoring",
    "ratings/services/evidence.py",
    "ratings/services/gathering.py",
)
_TEMPLATES = ("dossier", "comparison")
#: These declare their wording as plain text. Reports never print the labels of a tender's terms.
_TERMS = "procurement.terms.bid:BidTerms"
_RISK_RULES = "procurement.risks.reference:declared"
_METHOD_TEXT = {
    "blind_spots": ("reason",),
    "categories": ("title",),
    "criteria": ("title", "question", "veto"),
    "procedures": ("title", "how"),
}
_KEYWORDS = {**DEFAULT_KEYWORDS, "msg": (2,), "gettext_lazy": None}
_LITERAL = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_TEMPLATE_CALL = re.compile(rf"\b(?:[np]?gettext|_)\({_LITERAL}(?:, {_LITERAL})*")


def english() -> Catalog:
    found = Catalog()
    for place, source in _sources():
        calls = extract("python", io.BytesIO(source.encode()), _KEYWORDS)
        for _, text, _, context in calls:
            found.add(text, locations=[(place, 0)], context=context)
    for declared in (*all_terms(resolve_name(_TERMS)).values(), *resolve_name(_RISK_RULES)()):
        for text in declared.english:
            found.add(text, locations=[("declarations", 0)])
    for path in sorted(FIXTURES.glob("method/*.toml")):
        for text in _method_text(tomllib.loads(path.read_text("utf-8"))):
            found.add(text.replace("{", "{{").replace("}", "}}"), locations=[("method", 0)])
    with (FIXTURES / "reference/sla-schedules.csv").open(encoding="utf-8") as table:
        for text in filter(None, (row["downtime_means"] for row in csv.DictReader(table))):
            found.add(text, locations=[("sla-schedules.csv", 0)])
    for message in found:
        # Babel takes a plain "5% of" for a format, and would then refuse its translation.
        message.flags.clear()
    return found


def _sources() -> Iterator[tuple[str, str]]:
    for pattern in _PYTHON:
        for match in sorted(_ROOT.glob(pattern)):
            for path in sorted(match.rglob("*.py")) if match.is_dir() else [match]:
                if path.name != "forms.py":
                    yield path.relative_to(_ROOT).as_posix(), path.read_text("utf-8")
    for folder in _TEMPLATES:
        for path in sorted((TEMPLATES / folder).rglob("*.html")):
            calls = _TEMPLATE_CALL.findall(templatize(path.read_text("utf-8")))
            yield f"templates/{folder}/{path.name}", "".join(f"{call})\n" for call in calls)


def _method_text(method: dict[str, Any]) -> Iterator[str]:
    for table, keys in _METHOD_TEXT.items():
        yield from (row[key] for row in method.get(table, []) for key in keys if row.get(key))


def po_path(language: str) -> Path:
    return LOCALE / language / "LC_MESSAGES" / "django.po"


def read_catalogue(language: str) -> Catalog:
    if not po_path(language).exists():
        return Catalog(locale=language, project="ClusterVet", fuzzy=False, header_comment="")
    with po_path(language).open("rb") as stream:
        return read_po(stream, locale=language)


def save_catalogue(catalogue: Catalog) -> None:
    """Write the .po file, and the .mo file that Django loads."""
    path = po_path(str(catalogue.locale))
    path.parent.mkdir(parents=True, exist_ok=True)
    for message in catalogue:
        message.flags &= {"fuzzy"}
    with path.open("wb") as stream:
        # Sorted and without places, so that moving code changes no line of it.
        write_po(stream, catalogue, 100, no_location=True, sort_output=True, ignore_obsolete=True)
    compile_catalogues()
