"""The page that opens when a cluster is clicked, and the rulings that are made from it."""

from datetime import timedelta
from typing import Any
from urllib.parse import quote

from django import forms
from django.core.exceptions import PermissionDenied
from django.db.models import Case, When
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path, reverse
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import HistoryAdmin, admin_url
from clustervet.errors import InputError
from clustervet.jobs.models import UNFINISHED, Job
from clustervet.web.forms import EditForm
from clustervet.web.pages import add_errors
from ratings.admin.reliability_panel import reliability_panel
from ratings.models import Answer, Cluster, Dispute, Evidence, Override, Rating
from ratings.scoring.differences import differences, move_label
from ratings.scoring.method import Criterion
from ratings.scoring.scorecard import Scorecard
from ratings.services.gathering import gather
from ratings.services.judgements import (
    correct_answer,
    documents_for,
    override_on_the_day,
    record_answer,
    record_override,
)
from ratings.services.methods import method_in_force, rules_of

_FILES_SHOWN = 25
_OVERRIDE_DAYS = 90


def _day() -> forms.DateInput:
    return forms.DateInput({"type": "date"}, "%Y-%m-%d")


class _OverrideForm(EditForm):
    class Meta(EditForm.Meta):
        model = Override
        fields = ["status", "reason", "expires_on"]
        widgets = {"reason": forms.Textarea({"rows": 3}), "expires_on": _day()}
        help_texts = {"expires_on": "After this day the evidence decides again."}


class _AnswerForm(EditForm):
    class Meta(EditForm.Meta):
        model = Answer
        fields = ["answer", "dated", "document", "page", "independent", "note"]
        widgets = {"note": forms.Textarea({"rows": 3}), "dated": _day()}
        help_texts = {"document": "Upload it first. With no document, an answer is only a claim."}

    def __init__(self, data: Any, *, instance: Answer) -> None:
        super().__init__(data, instance=instance)
        documents: Any = self.fields["document"]
        documents.queryset = documents_for(instance.cluster_id)


class _CorrectionForm(_AnswerForm):
    reason = forms.CharField(help_text="What was wrong. It is kept with your name and the time.")


class ClusterPage(HistoryAdmin):
    def get_urls(self) -> list[Any]:
        views: dict[str, tuple[str, Any]] = {
            "edit": ("<int:pk>/edit/", self._edit),
            "override": ("<int:pk>/override/<path:criterion>/", self._override),
            "answer": ("<int:pk>/answer/<path:criterion>/", self._answer),
            "correct_answer": ("<int:pk>/answers/<int:answer>/correct/", self._correct_answer),
        }
        routes = [
            path(route, self.admin_site.admin_view(view), name=f"ratings_cluster_{name}")
            for name, (route, view) in views.items()
        ]
        return [*routes, *super().get_urls()]

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> Any:
        cluster = self.record_or_404(request, object_id)
        # A private cluster has no rating, and a pop-up is opened in order to edit.
        if request.method == "POST" or "_popup" in request.GET or cluster.owner_id:
            return super().change_view(request, object_id, form_url, extra_context)
        scoring = _rescores(cluster).filter(status__in=UNFINISHED).exists()
        response = self.page(
            request,
            "admin/ratings/scorecard_page.html",
            title=str(cluster),
            original=cluster,
            cluster=cluster,
            scoring=scoring,
            opened=request.GET.get("finding"),
            last_scoring=_rescores(cluster).first(),
            buttons=[
                (action.description, reverse(f"admin:{action.action_name}", args=[cluster.pk]))
                for action in self.get_actions_detail(request, cluster.pk)
            ],
            disputes=cluster.disputes.filter(status=Dispute.Status.OPEN),
            reliability=reliability_panel(gather(cluster), timezone.localdate()),
            **_standing(cluster),
            **_files(cluster),
        )
        if scoring:
            # An address that differs only in its fragment scrolls the page and does not load it.
            again = {} if "again" in request.GET else {"again": "1"}
            response["Refresh"] = f"2; url={_at(cluster, request.GET.get('finding', ''), **again)}"
        return response

    def response_post_save_change(self, request: HttpRequest, obj: Cluster) -> Any:
        return redirect(admin_url(obj))

    def _edit(self, request: HttpRequest, pk: int) -> HttpResponse:
        response: HttpResponse = super().change_view(request, str(pk))
        return response

    def _override(self, request: HttpRequest, pk: int, criterion: str) -> HttpResponse:
        cluster, rule = self._subject(request, pk, criterion, "override")
        until = timezone.localdate() + timedelta(days=_OVERRIDE_DAYS)
        new = Override(cluster=cluster, criterion=criterion, expires_on=until)
        ruling = override_on_the_day(new) or new
        form = _OverrideForm(request.POST or None, instance=ruling)
        return self._judge(
            request, form, record_override, rule, title="Override a finding", overriding=True
        )

    def _answer(self, request: HttpRequest, pk: int, criterion: str) -> HttpResponse:
        cluster, rule = self._subject(request, pk, criterion, "answer")
        answer = Answer(cluster=cluster, criterion=criterion)
        form = _AnswerForm(request.POST or None, instance=answer)
        earlier = cluster.answers.filter(criterion=criterion).select_related("document")
        return self._judge(
            request, form, record_answer, rule, title="Record an answer", answers=earlier
        )

    def _correct_answer(self, request: HttpRequest, pk: int, answer: int) -> HttpResponse:
        answers = self.record_or_404(request, str(pk), to="change").answers
        mistaken = get_object_or_404(answers, pk=answer)
        _, rule = self._subject(request, pk, mistaken.criterion, "answer")
        form = _CorrectionForm(request.POST or None, instance=mistaken)

        def correct(instance: Answer, *, user: Any) -> None:
            correct_answer(instance, reason=form.cleaned_data["reason"], user=user)

        return self._judge(request, form, correct, rule, title="Correct an answer")

    def _subject(
        self, request: HttpRequest, pk: int, criterion: str, model: str
    ) -> tuple[Cluster, Criterion]:
        cluster = self.record_or_404(request, str(pk), to="change")
        if not user_of(request).has_perms([f"ratings.add_{model}", f"ratings.change_{model}"]):
            raise PermissionDenied
        rule = next((c for c in rules_of(method_in_force()).criteria if c.id == criterion), None)
        if rule is None or cluster.owner_id:
            raise Http404
        return cluster, rule

    def _judge(
        self,
        request: HttpRequest,
        form: forms.ModelForm[Any],
        record: Any,
        rule: Criterion,
        **context: Any,
    ) -> HttpResponse:
        cluster = form.instance.cluster
        back = _at(cluster, rule.id)
        if form.is_valid():
            try:
                record(form.instance, user=user_of(request))
            except InputError as error:
                add_errors(form, error)
            else:
                return redirect(back)
        scorecard = _standing(cluster)["scorecard"]
        return self.form_page(
            request,
            form,
            template="admin/ratings/scorecard_ruling.html",
            submit="Save and score again",
            original=cluster,
            cluster=cluster,
            criterion=rule,
            finding=scorecard and scorecard.finding(rule.id),
            back=back,
            **context,
        )


def _at(cluster: Cluster, criterion: str, **query: str) -> str:
    """The cluster's page, opened at one finding if a criterion is named."""
    if not criterion:
        return admin_url(cluster)
    return reverse(
        "admin:ratings_cluster_change",
        args=[cluster.pk],
        query={"finding": criterion, **query},
        fragment=f"finding-{quote(criterion)}",
    )


def _rescores(cluster: Cluster) -> Any:
    jobs = Job.objects.owned_by(None)
    return jobs.filter(task="ratings.rescore", arguments__cluster_id=cluster.pk)


def _standing(cluster: Cluster) -> dict[str, Any]:
    live = {r.status: r for r in cluster.ratings.filter(status__in=["draft", "published"])}
    cards = {status: schema.load(Scorecard, rating.scorecard) for status, rating in live.items()}
    changes = differences(cards["published"], cards["draft"]) if len(cards) == 2 else None
    published = live.get(Rating.Status.PUBLISHED)
    return {
        "draft": live.get(Rating.Status.DRAFT),
        "published": published,
        "expired": published
        and published.valid_until
        and published.valid_until < timezone.localdate(),
        "scorecard": cards.get("draft") or cards.get("published"),
        "changes": changes,
        "move": changes and move_label(changes.move),
    }


def _files(cluster: Cluster) -> dict[str, Any]:
    files = Evidence.objects.owned_by(None).filter(cluster=cluster)
    trouble_first = Case(
        When(set_aside_at__isnull=False, then=2),
        When(status__in=["unread", "partial", "pending"], then=0),
        default=1,
    )
    return {
        "files": files.order_by(trouble_first, "-id")[:_FILES_SHOWN],
        "file_count": files.count(),
    }
