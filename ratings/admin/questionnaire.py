from datetime import date
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from unfold.decorators import action

from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import ModelAdmin, admin_url
from clustervet.admin.tables import attachment, uploaded_document
from clustervet.errors import InputError
from clustervet.files import storage
from clustervet.files.exports import XLSX
from clustervet.files.tickets import redeem, ticket_for
from clustervet.intake.document import Document
from clustervet.web.pages import add_errors
from ratings.models import Questionnaire
from ratings.scoring.questionnaire import questions_for
from ratings.services.methods import method_in_force, rules_of
from ratings.services.questionnaires import (
    Plan,
    import_questionnaire,
    plan_questionnaire,
    questionnaire_workbook,
    remove_questionnaire,
)


class _RemoveForm(forms.Form):
    reason = forms.CharField(max_length=500, help_text="It is kept with your name and the time.")


class _ReturnForm(forms.Form):
    workbook = forms.FileField(help_text="The filled-in workbook, or its sheet saved as CSV.")
    answered_on = forms.DateField(
        initial=timezone.localdate,
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        help_text="The day on which the provider answered. The claims age from it.",
    )


class QuestionnairePages(ModelAdmin):
    """Adds the questionnaire to a cluster's page."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.actions_detail: Any = [*self.actions_detail, "questionnaire"]
        super().__init__(*args, **kwargs)

    @action(description="Questionnaire", permissions=["change"], url_path="questionnaire")
    def questionnaire(self, request: HttpRequest, object_id: str) -> Any:
        cluster = self.record_or_404(request, object_id)
        if cluster.owner_id is not None:
            raise Http404
        if wanted := request.GET.get("download"):
            return _download(cluster, wanted)
        if "remove" in request.GET:
            return self._remove(request, _returned(cluster, request.GET["remove"]))
        ticket = request.POST.get("ticket")
        form = _ReturnForm() if ticket else _ReturnForm(request.POST or None, request.FILES or None)
        problems: tuple[object, ...] = ()
        shown: dict[str, Any] = {}
        try:
            if ticket:
                self.message_user(request, _summary(_record(request, cluster, ticket)))
                return redirect(admin_url(cluster))
            if form.is_valid():
                shown = _preview(cluster, **form.cleaned_data)
        except InputError as error:
            if form.is_bound and error.problems[0].place in form.fields:
                add_errors(form, error)
            else:
                problems = error.problems
        return self.form_page(
            request,
            form,
            title=f"Questionnaire for {cluster}",
            submit="" if shown else "Check the answers",
            template="admin/ratings/questionnaire.html",
            questions=len(questions_for(rules_of(method_in_force()), cluster.spec)),
            problems=problems,
            returned=cluster.questionnaires.select_related("imported_by"),
            **shown,
        )

    def _remove(self, request: HttpRequest, returned: Questionnaire) -> HttpResponse:
        form = _RemoveForm(request.POST if request.method == "POST" else None)
        if form.is_valid():
            remove_questionnaire(returned, user=user_of(request), **form.cleaned_data)
            self.message_user(request, "Its claims no longer count. Import it again to undo this.")
            return redirect(request.path)
        return self.form_page(request, form, title=f"Remove {returned}", submit="Remove its claims")


def _returned(cluster: Any, number: str) -> Questionnaire:
    pk = number if number.isdecimal() and len(number) < 19 else None
    return get_object_or_404(Questionnaire.unscoped, cluster=cluster, pk=pk)


def _preview(cluster: Any, workbook: Any, answered_on: date) -> dict[str, Any]:
    with uploaded_document(workbook) as document:
        return {
            "plan": plan_questionnaire(cluster, document, answered_on=answered_on),
            "file": document.name,
            "day": answered_on.isoformat(),
            "ticket": ticket_for(document.path, document.name, use=_use(cluster, answered_on)),
        }


def _use(cluster: Any, day: object) -> str:
    return f"questionnaire/{cluster.pk}/{day}"


def _record(request: HttpRequest, cluster: Any, ticket: str) -> Plan:
    day = request.POST.get("day", "")
    stored, name = redeem(ticket, use=_use(cluster, day))
    with storage.local_path(stored) as path:
        return import_questionnaire(
            cluster,
            Document(path, name=name),
            answered_on=date.fromisoformat(day),
            anyway="anyway" in request.POST,
            user=user_of(request),
        )


def _download(cluster: Any, wanted: str) -> HttpResponse | Any:
    if wanted == "blank":
        name = f"Questionnaire {cluster.provider} {cluster.name}.xlsx"
        return attachment(questionnaire_workbook(cluster), name, XLSX)
    returned = _returned(cluster, wanted)
    return storage.download(returned.file, returned.name, of=returned)


def _summary(done: Plan) -> str:
    sentences = [f"Claims recorded: {done.recorded}.", f"Already on record: {done.unchanged}."]
    if done.inapplicable:
        sentences.append(f"Left out as not applying to this cluster: {done.inapplicable}.")
    if done.recorded:
        sentences.append("The draft is being scored again.")
    return " ".join(sentences)
