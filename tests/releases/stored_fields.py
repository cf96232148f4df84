"""The fields of every dataclass that is stored as JSON, and whether old JSON still fits them."""

import dataclasses
from typing import Literal, get_args, get_origin, get_type_hints

from clustervet.i18n.messages import Message
from clustervet.intake.hints import Hints
from clustervet.money import Money
from clustervet.provenance import Source
from procurement.acceptance.snapshot import Acceptance
from procurement.assessment.snapshot import Snapshot
from procurement.comparison.snapshot import Comparison
from procurement.contracts.statement import MonthSnapshot
from procurement.invoices.findings import Check
from procurement.invoices.lines import InvoiceLine
from procurement.renewal.brief import Brief
from ratings.scoring.summary import RatingSummary
from ratings.services.adoption import Preview

#: These pass through `procurement.upgrades`. Terms, scorecards and methods are parts of a dossier.
SNAPSHOTS = {
    "dossier": Snapshot,
    "comparison": Comparison,
    "acceptance": Acceptance,
    "statement": MonthSnapshot,
    "brief": Brief,
}
#: Found all over the others, and so described once.
_COMMON = {"message": Message, "money": Money, "source": Source}
STORED = SNAPSHOTS | _COMMON | {"hints": Hints, "preview": Preview, "summary": RatingSummary}
STORED |= {"invoice line": InvoiceLine, "invoice check": Check}


def shape_of(kind):
    """Like its JSON, with a list of the tables that each key can hold in place of a value."""
    hints = get_type_hints(kind)
    return {
        field.name: _tag(hints[field.name]) or list(map(shape_of, _tables(hints[field.name])))
        for field in dataclasses.fields(kind)
    }


def misfits(kind, then, path):
    """Why JSON of the shape `then` would not load as `kind`."""
    hints, fields = get_type_hints(kind), {each.name: each for each in dataclasses.fields(kind)}
    if getattr(kind, "__pydantic_config__", {}).get("extra") == "forbid":
        yield from (f"{path}.{key} is gone, with no upgrade" for key in then.keys() - fields.keys())
    for key, field in fields.items():
        if key not in then:
            if field.default is field.default_factory is dataclasses.MISSING:
                yield f"{path}.{key} is new, and needs a default"
        elif isinstance(then[key], list):
            for old in then[key]:
                for table in _tables(hints[key]):
                    if _tags(shape_of(table)).items() >= _tags(old).items():
                        yield from misfits(table, old, f"{path}.{key}")
                        break
                else:
                    yield f"{path}.{key} no longer takes the table that it did"


def _tables(hint):
    if dataclasses.is_dataclass(hint) and isinstance(hint, type):
        return [] if hint in _COMMON.values() else [hint]
    return [table for inner in get_args(hint) for table in _tables(inner)]


def _tag(hint):
    """The one value that tells a table from the others that may stand in its place."""
    return get_args(hint)[0] if get_origin(hint) is Literal and len(get_args(hint)) == 1 else None


def _tags(shape):
    return {key: value for key, value in shape.items() if isinstance(value, str)}
