"""What a reader of the catalogue can ask for in a page's address."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from django import forms
from django.http import Http404, QueryDict
from django.utils import timezone

from clustervet.web.queries import Either, QueryForm
from ratings.hardware.geometry import cluster_form
from ratings.hardware.gpus import gpu_variant
from ratings.models import Cluster
from ratings.models.ratings import TierChoice

UNRATED = "unrated"
_ANY = ("", "Any")


class AsOfForm(QueryForm):
    as_of = forms.DateField(
        label="As of",
        required=False,
        input_formats=["%Y-%m-%d"],
        widget=forms.DateInput({"type": "date"}),
        error_messages={"invalid": "Give a date such as 2026-11-30."},
    )

    def clean_as_of(self) -> date | None:
        day: date | None = self.cleaned_data["as_of"]
        if day and day > timezone.localdate():
            raise forms.ValidationError("That day has not come yet.")
        return day

    @property
    def day(self) -> date | None:
        return None if "as_of" in self.errors else self.cleaned_data["as_of"]

    def page_context(self) -> dict[str, Any]:
        """`dated` goes on the end of a link, so that the next page speaks of the same day."""
        return {"form": self, "as_of": self.day, "dated": f"?as_of={self.day}" if self.day else ""}


def _traits(cluster: Cluster) -> dict[str, str]:
    """Spellings of one GPU variant fall together, as they do when it is scored."""
    gpu = gpu_variant(cluster.gpu_model)
    return {
        "gpu": gpu.name if gpu else cluster.gpu_model,
        "region": cluster.region,
        "form": cluster_form(cluster.spec) or "",
        "scheduler": cluster.scheduler,
    }


class BoardForm(AsOfForm):
    name = Either(forms.CharField(required=False, max_length=200, widget=forms.SearchInput))
    tier = Either(
        forms.ChoiceField(
            label="ClusterVet tier", choices=[_ANY, *TierChoice.choices, (UNRATED, "Not rated")]
        )
    )
    field_order = ["name", "gpu", "region", "form", "scheduler", "tier", "as_of"]

    def __init__(self, query: QueryDict, clusters: Sequence[Cluster]) -> None:
        super().__init__(query)
        self._traits = {cluster.pk: _traits(cluster) for cluster in clusters}
        offered = {
            "gpu": ("GPU", self._on_record("gpu")),
            "region": ("Region", self._on_record("region")),
            "form": ("Form", Cluster.Form.choices),
            "scheduler": ("Scheduler", Cluster.Scheduler.choices),
        }
        for key, (label, choices) in offered.items():
            # A filter that no cluster could meet is only in the way.
            if any(query.getlist(key)) or self._on_record(key):
                self.fields[key] = Either(
                    forms.ChoiceField(
                        label=label,
                        choices=[_ANY, *choices],
                        error_messages={"invalid_choice": "No cluster on record has “%(value)s”."},
                    )
                )
        self._keys = tuple(offered)
        self.order_fields(self.field_order)

    def _on_record(self, key: str) -> list[tuple[str, str]]:
        values = {traits[key] for traits in self._traits.values()} - {""}
        return [(value, value) for value in sorted(values)]

    @property
    def wanted(self) -> dict[str, list[str]]:
        return {key: value for key in self._keys if (value := self.cleaned_data.get(key))}

    def admits(self, cluster: Cluster) -> bool:
        return all(self._traits[cluster.pk][key] in any_of for key, any_of in self.wanted.items())


def record_id(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise Http404
    return int(text)
