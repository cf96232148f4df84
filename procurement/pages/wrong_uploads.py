"""The pages that correct, remove, restore or move an organisation's files and uploads."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from clustervet.accounts.signed_in import user_of
from clustervet.errors import InputError
from clustervet.web.confirming import confirm
from clustervet.web.pages import add_errors, visible_or_404
from clustervet.web.upload_fields import DetailsForm
from procurement.models import Bid, Contract, Tranche
from procurement.pages.tenders import form_page
from ratings.models import Cluster, Evidence, Upload
from ratings.services import moving, removal
from ratings.services.evidence import correct_evidence

_OUTDATES = "Dossiers, reports and statements that this changes are marked as outdated."


def _private_page(view: Callable[[HttpRequest, Any], HttpResponse]) -> Any:
    """Shared evidence is mended in the admin."""

    @wraps(view)
    def guarded(request: HttpRequest, pk: int, model: type[Evidence | Upload]) -> HttpResponse:
        record: Any = visible_or_404(model, request, pk)
        if record.owner_id is None:
            raise Http404
        return view(request, record)

    return form_page(login_required(guarded))


@_private_page
def remove(request: HttpRequest, record: Evidence | Upload) -> HttpResponse:
    return confirm(
        request,
        partial(removal.remove, record),
        title=f"Remove {record}",
        effects=[removal.what_goes(record), _OUTDATES],
        button="Remove it",
        done=f"{record} is kept, but no longer counts.",
        back=_listed_at(record),
    )


@_private_page
def restore(request: HttpRequest, record: Evidence | Upload) -> HttpResponse:
    effects = ["It counts here again.", _OUTDATES]
    if record.moved_to:
        effects.append(f"It also goes on counting for {record.moved_to.place}.")
    return confirm(
        request,
        partial(removal.restore, record),
        title=f"Restore {record}",
        effects=effects,
        button="Restore it",
        done=f"{record} counts again.",
        back=_listed_at(record),
    )


@_private_page
def move(request: HttpRequest, record: Evidence | Upload) -> HttpResponse:
    places, fields = _places(record), dict[str, forms.Field]()
    monthly = Contract.objects.owned_by(record.owner).filter(fleet=record.cluster_id).exists()
    if monthly:
        fields["month"] = forms.DateField(
            label="Month watched",
            help_text="Such as 2027-04, if it was given the wrong one. All of it is then taken as "
            "watched. Left empty, the period stays.",
            required=False,
            input_formats=["%Y-%m"],
            widget=forms.TextInput({"type": "month"}),
        )
    else:
        places.pop(record.cluster_id, None)
    there = forms.TypedChoiceField(
        label="Move to",
        initial=record.cluster_id if monthly else None,
        choices=[("", "Choose"), *((pk, label) for pk, label in places.items())],
        coerce=lambda pk: Cluster.objects.known_to(record.owner).get(pk=pk),
    )
    return confirm(
        request,
        partial(moving.move, record),
        title=f"Move {record}",
        effects=["It counts there, with its details, and is kept here as removed.", _OUTDATES],
        button="Move it",
        done=f"{record} is moved.",
        back=_listed_at(record),
        fields={"cluster": there, **fields},
    )


@_private_page
def correct(request: HttpRequest, evidence: Evidence) -> HttpResponse:
    form = DetailsForm(request.POST if request.method == "POST" else None, initial=evidence.details)
    back = _listed_at(evidence)
    if form.is_valid():
        hints, reason = form.cleaned_data["hints"], form.cleaned_data["reason"]
        try:
            job = correct_evidence(evidence, hints, reason=reason, user=user_of(request))
        except InputError as error:
            add_errors(form, error)
        else:
            messages.success(request, f"{evidence} will be read again." if job else "No change.")
            return redirect(back)
    context = {
        "title": f"Correct the details of {evidence}",
        "effects": ["The file is read again with what you give here.", _OUTDATES],
        "button": "Save and read again",
    }
    return render(request, "site/confirm.html", context | {"back": back, "form": form})


def _places(record: Evidence | Upload) -> dict[int, str]:
    """The organisation's clusters, each named after what it is used for."""
    owner, uses = record.owner, dict[int, list[str]]()
    for bid in Bid.objects.owned_by(owner).select_related("tender"):
        uses.setdefault(bid.cluster_id, []).append(f"{bid.tender.title}: bid {bid.name}")
    for contract in Contract.objects.owned_by(owner).prefetch_related("tranches"):
        uses[contract.fleet_id] = [f"{contract.title}: monthly logs"]
        for tranche in contract.tranches.all():
            uses[tranche.tests_id] = [f"{contract.title}: tests of tranche {tranche.number}"]
    for cluster in Cluster.objects.owned_by(owner).select_related("provider"):
        uses.setdefault(cluster.pk, [str(cluster)])
    return dict(sorted(((pk, "; ".join(each)) for pk, each in uses.items()), key=lambda p: p[1]))


def _listed_at(record: Evidence | Upload) -> str:
    owner, cluster = record.owner, record.cluster_id
    for page, holders in (
        ("tranche-tests", Tranche.objects.owned_by(owner).filter(tests=cluster)),
        ("contract-logs", Contract.objects.owned_by(owner).filter(fleet=cluster)),
        ("bid-evidence", Bid.objects.owned_by(owner).filter(cluster=cluster)),
    ):
        if holder := holders.order_by("pk").last():
            return reverse(page, args=[holder.pk])
    return reverse("tenders")
