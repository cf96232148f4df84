"""The fields that describe a workload, and the form of each page."""

from decimal import Decimal
from typing import Any

from django import forms

from clustervet.web.numbers import AmountField, RealField, WholeField
from clustervet.web.queries import QueryForm
from ratings.hardware.gpus import gpu_family, gpu_variant
from ratings.models import Cluster
from ratings.models.ratings import TierChoice

_MOST_GPUS = 10_000_000
_ANY = ("", "Any")


class WorkloadForm(forms.Form):
    gpus = WholeField(label="GPUs", min_value=1, max_value=_MOST_GPUS)
    workload = forms.ChoiceField(
        required=False,
        choices=[
            ("pretraining", "Pretraining: one large job"),
            ("research", "Research: a mix of jobs"),
            ("inference", "Inference: single nodes"),
        ],
    )
    job_gpus = WholeField(
        label="GPUs in the largest job",
        required=False,
        min_value=1,
        max_value=_MOST_GPUS,
        help_text="Empty follows the workload.",
    )


class ShortlistForm(QueryForm, WorkloadForm):
    term_months = WholeField(
        label="Term in months",
        required=False,
        min_value=0,
        max_value=180,
        widget=forms.TextInput({"placeholder": "12"}),
        help_text="0 is on demand.",
    )
    data_sensitivity = forms.ChoiceField(
        required=False,
        choices=[(key, key.title()) for key in ("public", "internal", "confidential", "regulated")],
        help_text="Above public, an attestation is required.",
    )
    minimum_tier = forms.ChoiceField(required=False, choices=[_ANY, *TierChoice.choices[:5]])
    scheduler = forms.ChoiceField(required=False, choices=[_ANY, *Cluster.Scheduler.choices[:2]])
    incident_history_days = WholeField(
        label="Days of incident history", required=False, min_value=1, help_text="At least."
    )

    def offer(self, gpu_models: set[str], regions: set[str]) -> None:
        """Add a tick box for each name in the catalogue, and for any other that a link gives."""
        gpus = {gpu.name if (gpu := gpu_variant(name)) else gpu_family(name) for name in gpu_models}
        for name, label, known in (
            ("gpu_models", "GPU models", gpus),
            ("regions", "Regions", regions),
        ):
            field = forms.MultipleChoiceField(
                label=label, required=False, widget=forms.CheckboxSelectMultiple
            )
            given = field.widget.value_from_datadict(self.data, self.files, name) or ()
            if names := sorted(filter(None, {*known, *given}), key=str.casefold):
                field.choices = [(each, each) for each in names]
                self.fields[name] = field


class NeedForm(WorkloadForm):
    term_months = WholeField(label="Term in months", min_value=1, max_value=180)
    checkpoint_minutes = RealField(
        label="Checkpoint interval, min",
        required=False,
        min_value=0.1,
        max_value=100_000,
        help_text="Leave empty for 60.",
    )
    fees = forms.ChoiceField(
        label="Tax, fees and engineering",
        required=False,
        choices=[("assumed", "Add cautious assumptions"), ("none", "Leave them out")],
    )


def _optional(label: str, least: float, most: float) -> Any:
    return RealField(label=label, required=False, min_value=least, max_value=most)


class OfferForm(forms.Form):
    name = forms.CharField(max_length=200, required=False)
    price = AmountField(
        label="US dollars per GPU-hour",
        min_value=Decimal("0.01"),
        max_value=10_000,
        hourly=True,
        currency="USD",
    )
    gpu_model = forms.CharField(label="GPU model", max_length=100, required=False)
    gpus = WholeField(label="GPUs, if not the need's", min_value=1, required=False)
    term_months = WholeField(label="Months, if not the need's", min_value=1, required=False)
    prepaid_percent = RealField(
        label="Prepaid, percent", required=False, min_value=0, max_value=100, percent=True
    )
    mtbf_hours = _optional("MTBF of one GPU, hours", 1, 1e9)
    detect_minutes = _optional("Minutes to detect a fault", 0, 1e6)
    repair_hours = _optional("Hours to replace a node", 0, 1e5)
    form = forms.ChoiceField(label="Hardware", required=False, choices=Cluster.Form.choices)
