"""A copy of the source as a later release might have it, with new fields of every kind."""

import ast
import inspect
import shutil
from pathlib import Path
from typing import get_type_hints

from clustervet.provenance import Source
from pricing.costing.assumptions import Assumptions
from pricing.terms import Sla
from procurement.contracts.statement import MonthSnapshot
from procurement.risks.rules import SlaRules
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms
from ratings.records import Answer, EvidenceFile
from ratings.scoring.method import Method
from ratings.scoring.scorecard import Scorecard
from tests.support import ROOT

_FOLDERS = ("clustervet", "ratings", "pricing", "procurement", "fixtures", "templates")
_BORROWED = (
    "added: float = dataclasses.field(default_factory=lambda: shipped_assumptions().times.added)"
)
_FIELDS = {
    BidTerms: "added: tuple[str, ...] | None = None",
    Sla: "added: bool | None = None",
    TenderTerms: "added: bool = True",
    EvidenceFile: "added: tuple[str, ...] = ()",
    Answer: 'added: str = "its default"',
    Source: "added: int | None = None",
    Method: "added: int = 3",
    Scorecard: "added: int | None = None",
    MonthSnapshot: "added: int | None = None",
    SlaRules: "added: float = 7",
    get_type_hints(Assumptions)["times"]: _BORROWED,
}


def grown_copy(folder):
    for name in _FOLDERS:
        shutil.copytree(ROOT / name, folder / name)
    for kind, line in _FIELDS.items():
        _add_field(folder / Path(inspect.getfile(kind)).relative_to(ROOT), kind.__name__, line)
    path = folder / "fixtures/cost-assumptions.toml"
    text = path.read_text(encoding="utf-8")
    path.write_text(text.replace("[times]\n", "[times]\nadded = 7\n"), encoding="utf-8")
    return folder


def _add_field(path, name, line):
    module = ast.parse(path.read_text(encoding="utf-8"))
    [kind] = [node for node in module.body if getattr(node, "name", None) == name]
    kind.body += ast.parse(line).body
    module.body[1:1] = ast.parse("import dataclasses").body
    path.write_text(ast.unparse(module), encoding="utf-8")
