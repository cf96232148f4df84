"""Two offers for one need. The address holds every input, so that it can be shared."""

from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from clustervet import charts, schema
from clustervet.errors import InputError
from clustervet.i18n.rendering import render_message
from clustervet.templatetags.figures import percent
from clustervet.web.pages import add_errors, catalogue_page
from pricing.costing.offers import CostedOffer, CostResult, calculate_cost, load_cost_inputs
from pricing.pages.forms import NeedForm, OfferForm
from pricing.shortlist.records import jobs_of

_EXAMPLE = {
    **{"gpus": 2048, "workload": "pretraining", "term_months": 12, "fees": "assumed"},
    **{"a-name": "Invented North", "a-price": "2.10", "a-mtbf_hours": 12000},
    **{"a-detect_minutes": 45, "a-repair_hours": 24},
    **{"b-name": "Invented South", "b-price": "2.35", "b-mtbf_hours": 45000},
    **{"b-detect_minutes": 5, "b-repair_hours": 2},
}
_RELIABILITY = ("mtbf_hours", "detect_minutes", "repair_hours")
_FEES = (
    *("tax_percent", "orchestration_premium_percent", "support_percent", "egress_per_tb"),
    *("address_per_month", "control_plane_per_month", "setup_fee", "exit_fee"),
)
_ENGINEERING = ("setup_engineer_months", "debugging_engineers")


@catalogue_page
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    given = request.GET.dict() or _EXAMPLE
    need, offers = NeedForm(given), [OfferForm(given, prefix=letter) for letter in "ab"]
    context: dict[str, Any] = {"example": not request.GET, "link": request.build_absolute_uri()}
    if all(form.is_valid() for form in (need, *offers)):
        try:
            context |= _shown(_calculate(need.cleaned_data, offers), need.cleaned_data["fees"])
        except InputError as error:
            add_errors(need, error)
    # Only the result is replaced as inputs change, so a fault shown beside a field would linger.
    context |= {
        "problems": [problem for form in (need, *offers) for problem in _problems(form)],
        "need": NeedForm(initial=given),
        "offers": [_unbound(letter, given) for letter in "ab"],
    }
    return render(request, "site/pricing/calculator.html", context)


def _unbound(letter: str, given: dict[str, Any]) -> OfferForm:
    initial = {name: given.get(f"{letter}-{name}") for name in OfferForm.base_fields}
    return OfferForm(prefix=letter, initial=initial)


def _problems(form: forms.Form) -> list[str]:
    whose = f"Offer {form.prefix.upper()}, " if form.prefix else ""
    return [
        f"{whose}{form[name].label}: {error}" if name in form.fields else str(error)
        for name, errors in form.errors.items()
        for error in errors
    ]


def _calculate(need: dict[str, Any], offers: list[OfferForm]) -> CostResult:
    today, bare = timezone.now().date(), need["fees"] == "none"
    jobs = jobs_of(need["gpus"], need["workload"] or "pretraining", need["job_gpus"])
    if minutes := need["checkpoint_minutes"]:
        jobs = tuple(replace(job, checkpoint_minutes=minutes) for job in jobs)
    names = [form.cleaned_data["name"] for form in offers]
    if len({name.casefold() for name in names} - {""}) < len(names):
        names = ["Offer A", "Offer B"]
    data = {
        "need": {
            "gpus": need["gpus"],
            "start": today,
            "workload": need["workload"] or "pretraining",
            "term_months": need["term_months"],
            "jobs": [schema.dump(job, brief=True) for job in jobs],
            **dict.fromkeys(_ENGINEERING if bare else (), 0),
        },
        "offers": [
            _offer(name, form.cleaned_data, bare=bare)
            for name, form in zip(names, offers, strict=True)
        ],
    }
    return calculate_cost(load_cost_inputs(data), today=today)


def _offer(name: str, given: dict[str, Any], *, bare: bool) -> dict[str, Any]:
    stated = {key: given[key] for key in _RELIABILITY if given[key] is not None}
    own = {key: given[key] for key in ("gpus", "term_months") if given[key]}
    return {
        "name": name,
        "price": {"per_gpu_hour": given["price"], **own, **dict.fromkeys(_FEES if bare else (), 0)},
        "prepayment": {}
        if given["prepaid_percent"] is None
        else {"percent": given["prepaid_percent"]},
        "reliability": {"basis": "assumed", **stated},
        "cluster": {"form": given["form"] or "hgx", "gpu_model": given["gpu_model"] or None},
    }


def _shown(result: CostResult, fees: str) -> dict[str, Any]:
    analyses = [offer.analysis for offer in result.offers]
    first, second = result.comparison.standings
    costs = first.totals.need.per_reference_hour, second.totals.need.per_reference_hour
    return {
        "result": result,
        "first": first,
        "second": second,
        "tie": costs[0] is not None and costs[0] == costs[1],
        "lines": list(zip(*(each.lines for each in analyses), strict=True)),
        "time_chart": _time_chart(result.offers, charts.WIDTH),
        "small_time_chart": _time_chart(result.offers, charts.HALF_WIDTH),
        "time_rows": _time_rows(result.offers),
        "assumptions": dict.fromkeys(
            render_message(a.text) for each in analyses for a in each.assumptions
        ),
        "bare": fees == "none",
    }


def _time_chart(offers: tuple[CostedOffer, ...], width: float) -> charts.Chart | None:
    losses = [
        {render_message(p.label): p.percent for p in offer.analysis.goodput.loss}
        for offer in offers
    ]
    parts = list(dict.fromkeys(label for loss in losses for label in loss))
    rows = [
        charts.Stack(
            offer.name,
            tuple(loss.get(part, 0) for part in parts),
            percent(offer.analysis.goodput.overhead_percent, 1),
        )
        for offer, loss in zip(offers, losses, strict=True)
    ]
    return charts.stacked_bars(
        "Extra GPU time bought for each useful hour", parts, rows, width=width
    )


def _time_rows(offers: tuple[CostedOffer, ...]) -> list[tuple[str, list[float | None]]]:
    """A job that never finishes has no parts, which is not the same as losing nothing."""
    goodputs = [offer.analysis.goodput for offer in offers]
    labels = {part.key: render_message(part.label) for goodput in goodputs for part in goodput.loss}
    return [
        (
            label,
            [
                sum(part.percent for part in goodput.loss if part.key == key)
                if goodput.loss
                else None
                for goodput in goodputs
            ],
        )
        for key, label in labels.items()
    ]
