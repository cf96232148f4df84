"""Collects the English that can reach a report."""

import csv
import inspect
import io
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from django.utils.translation.template import templatize

from clustervet.files.toml import shipped_toml
from clustervet.paths import FIXTURES, TEMPLATES
from clustervet.terms.tree import all_terms

#: The site, the admin, the API and the commands are in English alone. These are imported, so
#: that one which moves is an error and not a silent loss.
_PYTHON = (
    "clustervet.charts",
    "clustervet.i18n",
    "clustervet.intake",
    "clustervet.templatetags",
    "pricing.costing",
    "pricing.indices",
    "procurement.assessment",
    "procurement.comparison",
    "procurement.rendering",
    "procurement.renewal",
    "procurement.risks",
    "procurement.services.folders",
    "procurement.services.inputs",
    "procurement.terms",
    "ratings.profiles.facts",
    "ratings.readers",
    "ratings.records",
    "ratings.reliability",
    "ratings.rendering",
    "ratings.scoring",
    "ratings.services.evidence",
    "ratings.services.gathering",
)
_TEMPLATES = ("dossier", "comparison", "renewal")
#: These declare their wording as plain text. Of a tender's terms, reports print only some labels.
_TERMS = "procurement.terms.bid:BidTerms"
_NEED_TERMS = "procurement.terms.tender:NEED_TERMS"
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
    for term in resolve_name(_NEED_TERMS).values():
        found.add(term.declared.label, locations=[("declarations", 0)])
    for path in sorted(FIXTURES.glob("method/*.toml")):
        for text in _method_text(shipped_toml(path)):
            found.add(text.replace("{", "{{").replace("}", "}}"), locations=[("method", 0)])
    with (FIXTURES / "reference/sla-schedules.csv").open(encoding="utf-8") as table:
        for text in filter(None, (row["downtime_means"] for row in csv.DictReader(table))):
            found.add(text, locations=[("sla-schedules.csv", 0)])
    for message in found:
        # Babel takes a plain "5% of" for a format, and would then refuse its translation.
        message.flags.clear()
    return found


def _sources() -> Iterator[tuple[str, str]]:
    for name in _PYTHON:
        home = Path(inspect.getfile(import_module(name)))
        for path in sorted(home.parent.rglob("*.py")) if home.stem == "__init__" else [home]:
            yield f"{name}: {path.name}", path.read_text("utf-8")
    for folder in _TEMPLATES:
        for path in sorted((TEMPLATES / folder).rglob("*.html")):
            calls = _TEMPLATE_CALL.findall(templatize(path.read_text("utf-8")))
            yield f"templates/{folder}/{path.name}", "".join(f"{call})\n" for call in calls)


def _method_text(method: dict[str, Any]) -> Iterator[str]:
    for table, keys in _METHOD_TEXT.items():
        yield from (row[key] for row in method.get(table, []) for key in keys if row.get(key))
