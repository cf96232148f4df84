"""Declares a new term of each shape, then prints what the product makes of them.

It runs in a process of its own, since the terms must exist before anything else is imported.
"""

import io
import json
import sys
from dataclasses import make_dataclass
from pathlib import Path
from typing import Annotated, Literal

import django
from openpyxl import load_workbook

from clustervet import schema
from clustervet.schema import Amount, Count, Name, Percent, Typed
from clustervet.terms.declaration import Term, Unit
from pricing import terms as pricing
from ratings import records


def declare(name, base, **fields):
    fields = [(key, Annotated[hint | None, term], None) for key, (hint, term) in fields.items()]
    return make_dataclass(name, fields, bases=(base,), frozen=True, kw_only=True)


Waiver = declare(
    "Waiver",
    Typed,
    clause=(Name, Term("Clause", "As numbered.")),
    fee=(Amount, Term("Fee waived", "In all.", Unit.MONEY)),
)
pricing.Sla = declare(
    "Sla",
    pricing.Sla,
    expiry_days=(Count, Term("Credits lapse after", "If unused.", Unit.DAYS)),
    paid_in=(Literal["cash", "use"], Term("Paid in", "How.", choices={"use": "future use"})),
    perils=(tuple[Literal["power-cut", "flood"], ...], Term("Perils", "Not counted.")),
    waivers=(tuple[Waiver, ...], Term("Waivers", "One for each.")),
)
Tranche = declare("Tranche", pricing.Tranche, hall=(Name, Term("Hall", "Where they stand.")))
pricing.Price = make_dataclass(
    "Price",
    [("tranches", Annotated[tuple[Tranche, ...], Term("Tranches", in_dossier=False)], ())],
    bases=(pricing.Price,),
    frozen=True,
    kw_only=True,
)
pricing.Need = declare(
    "Need", pricing.Need, resale_percent=(Percent, Term("Resale", "Of idle GPUs.", Unit.PERCENT))
)
records.ClusterSpec = declare(
    "ClusterSpec", records.ClusterSpec, liquid=(bool, Term("Liquid cooled", "Yes if so."))
)

BID = """
price = { currency = "USD", per_gpu_hour = 2, tranches = [
    { gpus = 8, delivery = 2027-01-01, hall = "B" }] }
cluster = { liquid = true }
[sla]
expiry_days = 90
paid_in = "Use"
perils = ["Power cut", "flood"]
waivers = [{ clause = "4.2", fee = 1500 }]
"""
TENDER = 'title = "Invented"\nneed = { gpus = 8, start = 2027-01-01, term_months = 12 }'


def as_sent(form):
    return {field.name: field.value() for field in form if field.value()}


def main(scratch, old_workbook):
    django.setup()
    from drf_spectacular.generators import SchemaGenerator

    from clustervet.errors import InputError
    from procurement.pages.bid_forms import BidTermsForm
    from procurement.pages.tender_forms import TenderForm
    from procurement.pages.terms_form import TermsForm
    from procurement.rendering.term_tables import term_tables
    from procurement.terms.bid import BidTerms
    from procurement.terms.parsing import parse_terms, terms_as_toml
    from procurement.terms.reference import key_tables
    from procurement.terms.tender import TenderTerms
    from procurement.terms.workbook import bid_workbook, read_bid_workbook
    from ratings.models import Cluster
    from ratings.scoring.method import shipped_method

    def read(book):
        book.save(scratch / "bid.xlsx")
        try:
            terms = read_bid_workbook(scratch / "bid.xlsx", file="", method=shipped_method())
        except InputError as error:
            return [str(problem.cause) for problem in error.problems]
        return schema.dump(terms, brief=True)

    bid, tender = parse_terms(BidTerms, BID, file=""), parse_terms(TenderTerms, TENDER, file="")
    stated = schema.dump(bid, brief=True)
    form = BidTermsForm(as_sent(BidTermsForm(None, stated)) | {"based_on": ""}, {})
    assert form.is_valid(), form.errors
    whole = type("Form", (TermsForm,), {"kind": TenderTerms, "sections": TenderForm.sections})
    tender_form = whole({"need.resale_percent": "40%"}, schema.dump(tender, brief=True))
    assert tender_form.is_valid(), tender_form.errors
    book = load_workbook(io.BytesIO(bid_workbook(tender, shipped_method(), bid)))
    from_workbook = read(book)
    next(cell for row in book["Lists"] for cell in row if cell.value == "Hall").value = None
    Cluster().describe(bid.cluster)
    tables = term_tables(bid)
    return {
        "toml": schema.dump(parse_terms(BidTerms, terms_as_toml(bid), file=""), brief=True),
        "form": schema.dump(form.cleaned_data["terms"], brief=True),
        "resale": tender_form.cleaned_data["terms"].need.resale_percent,
        "labels": [form["sla.expiry_days"].label, tender_form["need.resale_percent"].label],
        "workbook": from_workbook,
        "heading_lost": read(book),
        "old_workbook": read(load_workbook(old_workbook)),
        "dossier": {
            name: {term.label: term.text for row in rows for term in row if term and term.stated}
            for name, rows in tables.items()
        },
        "api": SchemaGenerator().get_schema(public=True)["components"]["schemas"]["SlaRequest"],
        "manual": key_tables(BidTerms) + key_tables(TenderTerms),
    }


if __name__ == "__main__":
    print(json.dumps(main(*map(Path, sys.argv[1:]))))
