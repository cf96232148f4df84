from functools import cache

from django import forms

from clustervet.files.toml import shipped_toml
from clustervet.paths import FIXTURES
from clustervet.web.upload_fields import FilesField, HintsForm
from ratings.hardware.gpus import gpu_variant
from ratings.models import Provider


@cache
def gpu_choices() -> list[tuple[str, str]]:
    catalogue = shipped_toml(FIXTURES / "reference" / "gpus.toml")
    gpus = [(gpu["id"], gpu["name"]) for kin in catalogue["families"] for gpu in kin["variants"]]
    return [("", "Not known"), *sorted(gpus, key=lambda gpu: gpu[1])]


def gpu_name(gpu_model: str) -> str:
    gpu = gpu_variant(gpu_model)
    return gpu.name if gpu else gpu_model


class UploadForm(forms.Form):
    tables = FilesField(label="Files", help_text="CSV, XLSX or JSON, one or several.")
    provider = forms.CharField(
        help_text="Only for a SkyPilot catalogue, which does not name its provider.",
        max_length=200,
        required=False,
    )
    dated = forms.DateField(
        label="Date",
        help_text="Only for a SkyPilot catalogue: the day of its prices.",
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        required=False,
    )
    date_order = HintsForm.base_fields["date_order"]
    invented = forms.BooleanField(
        label="Invented examples",
        help_text="Example prices never share an index with real ones.",
        required=False,
    )


class ResolveForm(forms.Form):
    provider = forms.ModelChoiceField(
        Provider.objects.owned_by(None),
        required=False,
        empty_label="Not known",
        help_text="The spelling is kept as an alias of this provider.",
    )
    add_provider = forms.BooleanField(
        label="New provider",
        help_text="Add it to the catalogue under the name as written.",
        required=False,
    )
    gpu_model = forms.ChoiceField(
        label="GPU",
        choices=gpu_choices,
        help_text="Applies to this provider's use of the spelling, in later files too.",
        required=False,
    )
    withdraw_because = forms.CharField(
        label="Or withdraw, because",
        help_text="The quotes stay on record, out of every index.",
        max_length=300,
        required=False,
    )


class WithdrawForm(forms.Form):
    reason = forms.CharField(max_length=300, help_text="Shown beside each revised index value.")
