"""Connecting a contract's monitoring, and the live month on its page."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from clustervet import charts
from clustervet.accounts.mail import site_url
from clustervet.accounts.signed_in import user_of
from clustervet.web.confirming import confirm
from clustervet.web.resending import keep_for_reload
from procurement.models import Contract
from procurement.pages.guards import record_page
from procurement.rendering.timeline import MOST_LANES, lanes_of, timeline
from procurement.services import monitors
from procurement.services.live import live_month_or_cause, problem_of, silent_since
from ratings.kit_file import expected_of
from ratings.pages.kits import kit_download


def _source_of(contract: Contract) -> dict[str, Any]:
    """For site/contracts/_source.html."""
    monitor = monitors.monitor_of(contract)
    if monitor is None:
        return {"monitor": None}
    return {"monitor": monitor, "problem": problem_of(monitor), "silent": silent_since(monitor)}


def live_shown(contract: Contract) -> dict[str, Any]:
    """For site/contracts/_live.html."""
    shown = _source_of(contract)
    if shown["monitor"] is None or contract.is_withdrawn:
        return shown
    # Nothing is out "now" once the contract is over, and its last month has a statement.
    last = contract.last_day
    if contract.today() > last and contract.statements.filter(month=last.replace(day=1)).exists():
        return {"over": True}
    live, cause = live_month_or_cause(shown["monitor"])
    if live is None:
        return shown | {"no_live": cause}
    lanes = lanes_of(live)
    return shown | {
        "live": live,
        "wide_timeline": timeline(live, lanes, charts.WIDTH),
        "narrow_timeline": timeline(live, lanes, charts.HALF_WIDTH),
        "more_lanes": max(len(lanes) - MOST_LANES, 0),
        "unended": [
            each.entry.incident.node
            for each in live.downs
            if each.entry.open_since and each not in live.out_now
        ],
        "late": [(each, sum(t.late for t in each.timings)) for each in live.promises],
    }


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@record_page(Contract)
def monitoring_page(request: HttpRequest, contract: Contract) -> HttpResponse:
    secret = ""
    if request.method == "POST":
        secret = monitors.issue_collector_token(contract, user=user_of(request))
    # Shown in this answer, as a redirect would have to store the secret on the way.
    context = {"contract": contract, "secret": secret, "server": site_url("", request)}
    response = render(request, "site/contracts/monitoring.html", context | _source_of(contract))
    return keep_for_reload(response) if secret else response


@require_POST
@record_page(Contract)
def revoke_token(request: HttpRequest, contract: Contract) -> HttpResponse:
    monitors.revoke_collector_token(contract, user=user_of(request))
    messages.success(request, "The token no longer works. What was collected stays.")
    return redirect("contract-monitoring", contract.pk)


@record_page(Contract)
def collect_again(request: HttpRequest, contract: Contract) -> HttpResponse:
    return confirm(
        request,
        lambda **given: monitors.collect_again(contract, **given),
        title="Collect some days again",
        effects=[
            "What was collected from this day on stops counting. Its files are kept under Logs.",
            "The next collection asks for those days. Any that Prometheus has forgotten stay "
            "unwatched, unless you restore their files.",
        ],
        button="Collect them again",
        done="Those days no longer count, and will be asked for again.",
        back=reverse("contract-monitoring", args=[contract.pk]),
        fields={"since": forms.DateField(label="From", widget=forms.DateInput({"type": "date"}))},
    )


@require_safe
@record_page(Contract)
def contract_kit(request: HttpRequest, contract: Contract) -> FileResponse:
    return kit_download(expected_of(contract.title, contract.fleet.spec), of=contract)
