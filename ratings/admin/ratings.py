from datetime import date
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import QuerySet, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from unfold.decorators import action, display

from clustervet import schema
from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import ReadOnlyAdmin, admin_url
from clustervet.admin.filters import EmptyFilter, ListFilter
from clustervet.errors import InputError
from ratings.admin.tables import TableExport
from ratings.admin.tiers import TIER_COLOURS
from ratings.models import Rating
from ratings.scoring.differences import differences, move_label
from ratings.scoring.scorecard import Finding, Scorecard, status_label
from ratings.services.approvals import has_second_analyst, override_authors
from ratings.services.disclosures import DISCLOSURES, conflicts_of, disputes_of
from ratings.services.ratings import OutOfDateError, approve, publish, queue_rescore, withdraw

_STATUS_COLOURS = {"draft": "warning", "published": "success", "superseded": "", "withdrawn": ""}


class _ReviewForm(forms.Form):
    reviewed = forms.CharField(widget=forms.HiddenInput)
    confirmed = forms.BooleanField(label="I have reviewed these findings")
    #: Sent with the form, so that an approval never turns into a publication on the way.
    step = forms.CharField(widget=forms.HiddenInput, required=False)


class _WithdrawForm(forms.Form):
    reason = forms.CharField(
        widget=forms.Textarea({"rows": 3}), help_text="Buyers see this with the withdrawn rating."
    )


class _InForceOn(ListFilter):
    title = "day in force"
    parameter_name = "in_force_on"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        today = timezone.localdate().isoformat()
        return [(today, "Today"), *((day, day) for day in self.chosen if day != today)]

    def keep(self, rows: Any, value: str) -> Any:
        day = _day(value)
        if value and day is None:
            raise IncorrectLookupParameters
        return rows.in_force_on(day) if day else rows


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None


@admin.register(Rating)
class RatingAdmin(TableExport, ReadOnlyAdmin):
    list_display = [
        "cluster", "standing", "tier_badge", "proven_score", "ceiling", "coverage", "as_of",
        "valid_until",
    ]  # fmt: skip
    list_filter = ["status", "tier", _InForceOn, ("expired_at", EmptyFilter)]
    list_before_template = "admin/ratings/rating_day.html"
    search_fields = ["cluster__name", "cluster__provider__name"]
    actions_detail = ["withdraw_rating"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Rating]:
        return super().get_queryset(request).select_related("cluster__provider").defer("scorecard")

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        days = set(request.GET.getlist(_InForceOn.parameter_name))
        if len(days) == 1 and (day := _day(days.pop())):
            for rating in listing.result_list:
                rating.read_on = day
        return listing

    @display(description="Status today", ordering="status", label=_STATUS_COLOURS)
    def standing(self, rating: Rating) -> tuple[str, str]:
        return rating.status, rating.get_status_display()

    @display(description="Tier", ordering="proven", label=TIER_COLOURS)
    def tier_badge(self, rating: Rating) -> tuple[str, str]:
        return rating.tier, rating.tier_shown

    @display(description="Proven", ordering="proven")
    def proven_score(self, rating: Rating) -> float | str:
        return "Unknown" if rating.proven is None else rating.proven

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """The scorecard, and for a draft what it changes and the form that publishes it."""
        rating, user = self.record_or_404(request, object_id), user_of(request)
        step = _next_step(rating, user)
        initial = {"reviewed": rating.fingerprint, "step": step}
        form = _ReviewForm(request.POST or None, initial=initial)
        if form.is_valid():
            self.require(request, "change")
            reviewed = form.cleaned_data["reviewed"]
            try:
                if form.cleaned_data["step"] == "approve":
                    approve(rating, by=user, reviewed=reviewed)
                    self.message_user(request, "Approved. Another analyst can now publish it.")
                else:
                    published = publish(rating, by=user, reviewed=reviewed)
                    self.message_user(request, f"Published {published}.")
            except InputError as error:
                self.refuse(request, error)
                if isinstance(error, OutOfDateError):
                    queue_rescore(rating.cluster, user=user)
            return redirect(admin_url(rating))

        scorecard = schema.load(Scorecard, rating.scorecard)
        prefetch_related_objects([rating.cluster], *DISCLOSURES)
        history = list(self.get_queryset(request).filter(cluster=rating.cluster))
        return self.form_page(
            request,
            form,
            template="admin/ratings/rating.html",
            title=str(rating.cluster),
            submit=step.capitalize(),
            rating=rating,
            cluster=rating.cluster,
            scorecard=scorecard,
            disputes=disputes_of(rating),
            conflicts=conflicts_of(rating),
            history=history,
            lapsed=rating.expired_on(timezone.localdate()),
            wrote_override=rating.status == Rating.Status.DRAFT
            and user.pk in override_authors(rating),
            second_analyst=settings.CLUSTERVET_SECOND_ANALYST,
            **_comparison(rating, scorecard, history),
        )

    @action(description="Withdraw", url_path="withdraw")
    def withdraw_rating(self, request: HttpRequest, object_id: str) -> HttpResponse:
        rating = self.record_or_404(request, object_id, to="change")
        form = _WithdrawForm(request.POST or None)
        if not form.is_valid():
            intro = (
                "The cluster has no tier until a new rating is published; an earlier one does not "
                "come back. This rating stays on record. A withdrawal cannot be undone."
            )
            title = f"Withdraw {rating}"
            return self.form_page(request, form, title=title, intro=intro, submit="Withdraw")
        try:
            withdraw(rating, by=user_of(request), reason=form.cleaned_data["reason"])
            self.message_user(request, f"Withdrew {rating}.")
        except InputError as error:
            self.refuse(request, error)
        return redirect(admin_url(rating))


def _next_step(rating: Rating, user: Any) -> str:
    """What this analyst can do with the rating: "approve", "publish" or nothing."""
    if rating.status != Rating.Status.DRAFT:
        return ""
    if not settings.CLUSTERVET_SECOND_ANALYST:
        return "publish"
    if not has_second_analyst(rating):
        return "" if user.pk in override_authors(rating) else "approve"
    return "" if rating.approved_by_id == user.pk else "publish"


def _comparison(rating: Rating, scorecard: Scorecard, history: list[Rating]) -> dict[str, Any]:
    """A draft against what is published; any other rating against the one before it."""
    if rating.published_at is None:
        earlier = [other for other in history if other.status == Rating.Status.PUBLISHED]
    else:
        earlier = [r for r in history if r.published_at and r.published_at < rating.published_at]
    if not earlier:
        return {}
    before = schema.load(Scorecard, earlier[0].scorecard)
    changed = differences(before, scorecard)
    return {
        "earlier": earlier[0],
        "earlier_method": before.method_version,
        "move": move_label(changed.move),
        "scores": {
            "Proven": changed.proven,
            "Ceiling": changed.ceiling,
            "Coverage": changed.coverage,
        },
        "moved": [(each, _status(each.before), _status(each.after)) for each in changed.findings],
        "restated": changed.restated,
    }


def _status(finding: Finding | None) -> str:
    if finding is None:
        return "Not in the method"
    label = str(status_label(finding.status))
    return f"{label} (override)" if finding.override else label
