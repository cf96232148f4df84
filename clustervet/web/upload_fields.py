"""Form fields for uploads: several files at once, and what the files do not say."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from clustervet import schema
from clustervet.errors import InputError
from clustervet.intake.hints import Hints, zone_names
from clustervet.web.numbers import WholeField


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = _FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(upload, initial) for upload in data or [None]]


def _day(label: Any, help_text: Any = "") -> forms.DateField:
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    return forms.DateField(label=label, help_text=help_text, required=False, widget=widget)


class _TextField(forms.CharField):
    def has_changed(self, initial: Any, data: Any) -> bool:
        """A one-line box drops line ends, and cleaning drops outer spaces."""
        shown = str(initial or "").replace("\r", "").replace("\n", "")
        return super().has_changed(shown.strip(), data)


class _MomentField(_TextField):
    """Text, since a date or time field would drop a time of day or move it to the server's zone."""


def _moment(label: Any, help_text: Any, kind: str = "datetime-local") -> forms.CharField:
    widget = forms.TextInput({"type": kind, "step": "1"})
    return _MomentField(label=label, help_text=help_text, required=False, widget=widget)


def _choice(label: Any, choices: Any, help_text: Any = "") -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=choices, help_text=help_text, required=False)


def _zones() -> list[tuple[str, Any]]:
    return [("", _("Not known")), *((zone, zone) for zone in zone_names())]


class HintsForm(forms.Form):
    """Leaves a `Hints` in `cleaned_data["hints"]`."""

    supplied_by = forms.ChoiceField(
        label=_("Who supplied these files?"),
        choices=[
            ("buyer", _("We ran the tests, or obtained the files from their source")),
            ("provider", _("The provider sent them")),
        ],
        help_text=_("What the provider sent counts in full against it, and half in its favour."),
        widget=forms.RadioSelect,
    )
    supports = _TextField(
        label=_("Answers that it bears out"),
        help_text=_("For a document that a bidder's workbook cites. Its dossier gives their ids."),
        required=False,
    )
    tested_on = _day(_("Tested on"), _("Used for files that print no date of their own."))
    nodes = WholeField(
        label=_("Nodes"),
        help_text=_("How many took part in the test, or were watched by the log."),
        min_value=1,
        required=False,
    )
    node = _TextField(
        label=_("Node name"), help_text=_("For output from a single node."), required=False
    )
    storage_tier = _TextField(
        label=_("Storage tier"), help_text=_("For storage tests."), required=False
    )
    timezone = _choice(_("Time zone"), _zones, _("For times printed without one."))
    date_order = _choice(
        _("Dates such as 03/04/26"),
        [
            ("", _("Not known")),
            ("day-first", _("Day first")),
            ("month-first", _("Month first")),
            ("year-first", _("Year first")),
        ],
    )
    year = WholeField(
        label=_("Year"),
        help_text=_("In which a log begins, if its dates have none."),
        required=False,
    )
    booted_at = _moment(_("Node booted"), _("For a kernel log stamped in seconds of uptime."))
    captured_at = _moment(_("Events listed"), _("For Kubernetes events with ages such as 18m."))
    trace_starts_at = _moment(_("Trace starts"), _("Day zero of a fault trace."))
    watched_nodes = forms.CharField(
        label=_("Nodes watched"),
        help_text=_("Their names, such as gpu-[01-32], if the log covers only some."),
        required=False,
    )
    watched_from = _moment(
        _("Watched from"), _("A log needs its window to give a failure rate."), "date"
    )
    watched_to = _moment(_("Watched until"), _("The first day that was not watched."), "date")
    window_chosen_by = _choice(
        _("Window chosen by"),
        [
            ("", _("Not known")),
            ("provider", _("The provider")),
            ("buyer", _("The buyer")),
            ("analyst", _("An analyst")),
        ],
        _("A window that the provider chose can only count against it."),
    )
    via_reseller = forms.BooleanField(label=_("Tested through a reseller"), required=False)

    def __init__(self, *args: Any, shared: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if shared:
            field: Any = self.fields["supplied_by"]
            field.choices = [("analyst", field.choices[0][1]), field.choices[1]]

    @property
    def optional_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in HintsForm.base_fields if name != "supplied_by"]

    def clean(self) -> dict[str, Any]:
        cleaned = self.cleaned_data
        stored = {name: self.initial.get(name) for name in HintsForm.base_fields}
        values = stored | {name: cleaned.get(name) for name in self.changed_data if name in stored}
        given = {name: value for name, value in values.items() if value}
        try:
            cleaned["hints"] = schema.load(Hints, given)
        except InputError as error:
            for problem in error.problems:
                field = problem.place if problem.place in self.fields else None
                self.add_error(field, str(problem.cause))
        return cleaned


class DetailsForm(HintsForm):
    """Corrects stored hints, given as `initial`. A field that is left alone keeps its value."""

    reason = forms.CharField(
        help_text="It is kept with your name and the time.",
        required=False,
        widget=forms.Textarea({"rows": 2}),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            if isinstance(field, _MomentField):
                # A browser's picker empties a value with a time or an offset that it cannot show.
                field.widget = forms.TextInput({"placeholder": "2026-12-01T09:30"})
