from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.decorators import display

from clustervet import schema
from clustervet.admin_base import ReadOnlyAdmin, admin_url, user_of
from clustervet.errors import InputError
from ratings.admin._tiers import TIER_COLOURS
from ratings.models import MethodVersion, Rating
from ratings.scoring.scorecard import Scorecard, status_label
from ratings.services.ratings import publish


class _PublishForm(forms.Form):
    reviewed = forms.CharField(widget=forms.HiddenInput)
    confirmed = forms.BooleanField(
        label="I have reviewed these findings",
        help_text="Buyers see a published rating at once, and it can never be edited.",
    )


@admin.register(Rating)
class RatingAdmin(ReadOnlyAdmin):
    list_display = ["cluster", "standing", "tier_badge", "proven", "ceiling", "coverage", "as_of"]
    list_filter = ["status", "tier"]
    search_fields = ["cluster__name", "cluster__provider__name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Rating]:
        return super().get_queryset(request).select_related("cluster__provider").defer("scorecard")

    @display(description="Status", ordering="status", label={"draft": "warning"})
    def standing(self, rating: Rating) -> tuple[str, str]:
        return rating.status, rating.get_status_display()

    @display(description="Tier", ordering="proven", label=TIER_COLOURS)
    def tier_badge(self, rating: Rating) -> tuple[str, str]:
        return rating.tier, rating.get_tier_display()

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """The scorecard, and under a draft the form that publishes it."""
        rating = self.record_or_404(request, object_id)
        form = _PublishForm(request.POST or None, initial={"reviewed": rating.fingerprint})
        if form.is_valid():
            self.require(request, "change")
            try:
                publish(rating, by=user_of(request), reviewed=form.cleaned_data["reviewed"])
                self.message_user(request, f"Published {rating}.")
            except InputError as error:
                self.refuse(request, error)
            return redirect(admin_url(rating))
        scorecard = schema.load(Scorecard, rating.scorecard)
        return self.form_page(
            request,
            form,
            template="admin/ratings/rating.html",
            title=str(rating.cluster),
            submit="Publish" if rating.status == Rating.Status.DRAFT else "",
            rating=rating,
            scorecard=scorecard,
            findings=[(finding, status_label(finding.status)) for finding in scorecard.findings],
        )


@admin.register(MethodVersion)
class MethodVersionAdmin(ReadOnlyAdmin):
    list_display = fields = ["version", "adopted_at", "loaded_at", "sha256"]
