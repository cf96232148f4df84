"""The forms that take a bid: typed in, or as a workbook or bid.toml."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.text import slugify

from clustervet.intake.document import Document
from clustervet.terms.tree import Shape, terms_of
from procurement.models import Bid, Tender
from procurement.pages.terms_form import OTHER_TERMS, Section, TermsForm
from procurement.terms.bid import BidTerms
from procurement.terms.parsing import parse_terms
from procurement.terms.workbook import read_bid_workbook
from ratings.models import Cluster
from ratings.services.evidence import storable_name
from ratings.services.methods import method_in_force, rules_of

_MOST_BYTES = 20_000_000
_FIRST = (
    *("provider", "dated", "valid_until"),
    *("price.currency", "price.per_gpu_hour", "price.per_node_month", "price.total"),
)
_GROUPS = (
    *("prepayment", "sla", "delivery", "exit"),
    *(key for key, term in terms_of(BidTerms).items() if term.shape is Shape.GROUP),
)


class ClusterChoice(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Cluster) -> str:
        return f"{obj} (invented)" if obj.provider.invented else str(obj)


class _Filing(forms.Form):
    """What a new bid is called, and which cluster it is about. A revision changes neither."""

    name = forms.CharField(
        label="Short name",
        help_text="Used in file names. Taken from the provider if left empty.",
        required=False,
        max_length=80,
    )
    catalogue_cluster = ClusterChoice(
        Cluster.objects.owned_by(None).select_related("provider"),
        label="Cluster in the catalogue",
        help_text="Its evidence then counts beside yours. This cannot be changed later.",
        empty_label="None of these",
        required=False,
    )

    def file_under(self, tender: Tender, bid: Bid | None) -> None:
        self._tender, self._bid = tender, bid
        if bid:
            del self.fields["name"], self.fields["catalogue_cluster"]

    def clean_name(self) -> str:
        name = slugify(self.cleaned_data["name"], allow_unicode=True)[:80]
        if self._tender.bids.filter(name__iexact=name).exists():
            raise forms.ValidationError("This tender has a bid of that name. Open it to revise it.")
        return str(name)

    def filing(self, terms: BidTerms) -> tuple[str, BidTerms, Cluster | None]:
        """The arguments of `record_bid`."""
        cluster = self._bid.cluster if self._bid else self.cleaned_data["catalogue_cluster"]
        if self._bid:
            invented = terms.invented or self._bid.revision.terms.invented
            return self._bid.name, replace(terms, invented=invented), None
        terms = replace(
            terms,
            provider=terms.provider or (cluster.provider.name if cluster else None),
            invented=terms.invented
            or (cluster.provider.invented if cluster else self._tender.terms.invented),
        )
        return self.cleaned_data["name"] or self._free_name(terms), terms, cluster

    def _free_name(self, terms: BidTerms) -> str:
        stem = slugify(terms.provider or "", allow_unicode=True)[:80] or "bid"
        taken = {name.lower() for name in self._tender.bids.values_list("name", flat=True)}
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        return next(name for name in names if name not in taken)


def _section(key: str, *more: str) -> Section:
    group = terms_of(BidTerms)[key]
    return Section(str(group.label), (key, *more), str(group.help))


class BidTermsForm(TermsForm):
    kind: type = BidTerms
    sections: Sequence[Section] = (
        Section("Offer and price", _FIRST, "Give the price in one of the three ways.", open=True),
        _section("cluster", "attestations"),
        Section("Tranches, fees and tax", ("price",)),
        *map(_section, _GROUPS),
        OTHER_TERMS,
    )


class BidForm(BidTermsForm, _Filing):
    def __init__(self, data: Mapping[str, Any] | None, tender: Tender, bid: Bid | None) -> None:
        blank = {"price": {"currency": tender.terms.need.currency}}
        super().__init__(data, bid.revision.stored_terms if bid else blank)
        self.file_under(tender, bid)


class BidFileForm(_Filing):
    file = forms.FileField(label="Filled workbook (.xlsx) or bid.toml")
    field_order = ["file"]

    def read(self) -> BidTerms:
        """Raises `InputError`, with the cell or key of every fault."""
        sent: UploadedFile = self.cleaned_data["file"]
        name, method = storable_name(sent.name or ""), rules_of(method_in_force())
        with TemporaryDirectory() as folder:
            path = Path(folder, "bid.xlsx")
            path.write_bytes(sent.read(_MOST_BYTES + 1))
            document = Document(path, name=name)
            document.limit_size(_MOST_BYTES)
            if document.binary or name.lower().endswith(".xlsx"):
                return read_bid_workbook(path, file=name, method=method)
            return parse_terms(BidTerms, document.text(), file=name, method=method)
