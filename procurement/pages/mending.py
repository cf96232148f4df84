"""The pages that withdraw or correct a bid, cancel a tender and undo an award."""

from functools import partial

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from clustervet.web.confirming import confirm
from procurement.models import Award, Bid, Tender
from procurement.pages.bid_forms import ClusterChoice
from procurement.pages.guards import record_page
from procurement.pages.tenders import form_page
from procurement.services import awards, bids, tenders
from ratings.models import Cluster


@form_page
@record_page(Bid, while_open=True)
def withdraw_bid(request: HttpRequest, bid: Bid) -> HttpResponse:
    return confirm(
        request,
        partial(bids.withdraw_bid, bid),
        title=f"Withdraw the bid from {bid.bidder} ({bid.name})",
        effects=[
            "It leaves the comparison, which is marked as outdated, and it cannot be awarded.",
            "Its terms, evidence and dossiers are kept, and you can reinstate it.",
        ],
        button="Withdraw the bid",
        done="The bid is withdrawn.",
        back=reverse("bid", args=[bid.pk]),
    )


@form_page
@record_page(Bid, while_open=True)
def reinstate_bid(request: HttpRequest, bid: Bid) -> HttpResponse:
    return confirm(
        request,
        partial(bids.reinstate_bid, bid),
        title=f"Reinstate the bid from {bid.bidder} ({bid.name})",
        effects=["It can be awarded again. A comparison that lacks it is marked as outdated."],
        button="Reinstate the bid",
        done="The bid is reinstated.",
        back=reverse("bid", args=[bid.pk]),
    )


@form_page
@record_page(Bid, while_open=True)
def correct_bid(request: HttpRequest, bid: Bid) -> HttpResponse:
    on_record = not bid.cluster.owner_id or tenders.serves_another_bid(bid.cluster, bid)
    filed = bid.cluster_id if on_record else None
    clusters = Cluster.objects.known_to(bid.tender.owner).filter(Q(owner=None) | Q(pk=filed))
    return confirm(
        request,
        partial(bids.correct_bid, bid),
        title=f"Correct the name or cluster of {bid.name}",
        effects=[
            "Its dossier and the comparison are marked as outdated. Issued PDFs do not change.",
            "If it took its provider's name from the wrong cluster, it takes the new cluster's.",
        ],
        button="Correct the bid",
        done="The bid is saved.",
        back=reverse("bid", args=[bid.pk]),
        fields={
            "name": forms.CharField(
                label="Short name", help_text="Used in file names.", initial=bid.name
            ),
            "cluster": ClusterChoice(
                clusters.select_related("provider"),
                label="Cluster in the catalogue",
                empty_label="None of these",
                required=False,
                initial=filed,
            ),
        },
    )


@form_page
@record_page(Tender)
def cancel_tender(request: HttpRequest, tender: Tender) -> HttpResponse:
    return confirm(
        request,
        partial(tenders.cancel_tender, tender),
        title=f"Cancel {tender.title}",
        effects=[
            "Its terms and its bids are closed, and it cannot be awarded.",
            "Its bids, dossiers and comparisons are kept, and you can reopen it.",
        ],
        button="Cancel the tender",
        done="The tender is cancelled.",
        back=reverse("tender", args=[tender.pk]),
    )


@form_page
@record_page(Tender)
def reopen_tender(request: HttpRequest, tender: Tender) -> HttpResponse:
    return confirm(
        request,
        partial(tenders.reopen_tender, tender),
        title=f"Reopen {tender.title}",
        effects=["It takes bids and changes again, and can be awarded."],
        button="Reopen the tender",
        done="The tender is open again.",
        back=reverse("tender", args=[tender.pk]),
    )


@form_page
@record_page(Award)
def undo_award(request: HttpRequest, award: Award) -> HttpResponse:
    return confirm(
        request,
        partial(awards.undo_award, award),
        title=f"Undo the award to {award.bid.bidder}",
        effects=[
            f"{award.tender.title} is open again, and can be awarded to any of its bids.",
            "This award stays on the tender's record, marked as undone.",
            "A contract made from it must first be withdrawn or ended.",
        ],
        button="Undo the award",
        done="The award is undone.",
        back=reverse("tender", args=[award.tender_id]),
    )
