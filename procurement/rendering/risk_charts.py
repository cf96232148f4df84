"""The charts of a dossier's risk sections, each under its own sentence."""

from django.utils.translation import gettext as _

from clustervet import charts
from clustervet.charts import Chart
from clustervet.templatetags.figures import compact, month, number, render
from procurement.rendering.axes import money_axis, month_number, month_ticks
from procurement.risks.results import CapacityRisk, FinancingRisk, FunnelStage, Risks, SlaRisk


def risk_charts(risks: Risks) -> dict[str, Chart | None]:
    return {
        "outages": _outages(risks.sla),
        "funnel": _funnel(risks.capacity),
        "exposure": _exposure(risks.financing),
    }


def _outages(risk: SlaRisk) -> Chart | None:
    rows = []
    for outage in risk.outages:
        loss = float(outage.loss.amount)
        # Without a known credit there is no split to draw, and the loss stands alone.
        credit = min(float(outage.credit.amount), loss) if outage.credit else None
        text = _("loss %(loss)s, credit %(credit)s") % {
            "loss": compact(outage.loss),
            "credit": compact(outage.credit),
        }
        if credit == 0:
            text = _("loss %(loss)s, no credit") % {"loss": compact(outage.loss)}
        values = (0, 0, loss) if credit is None else (credit, loss - credit, 0)
        rows.append(charts.Stack(render(outage.label), values, text))
    return charts.stacked_bars(
        _("What one outage would cost the buyer, and how much of it the SLA would pay back."),
        (_("Paid back as credit"), _("Borne by the buyer"), _("Loss, with the credit unknown")),
        rows,
        tones=("dark", "sand", "grey"),
    )


def _funnel(risk: CapacityRisk) -> Chart | None:
    free = next((stage.gpus for stage in risk.funnel if stage.key == "uncommitted"), None)
    if free is None:
        title = _("The tender needs %(needed)s GPUs. The bid does not say how many are free.")
    else:
        title = _("The tender needs %(needed)s GPUs. By the bid’s own figures, %(free)s are free.")
    return charts.funnel(
        title % {"needed": number(risk.needed_gpus), "free": number(free)},
        [charts.Bar(render(stage.label), stage.gpus, _stage_text(stage)) for stage in risk.funnel],
        needed=(risk.needed_gpus, _("%(gpus)s needed") % {"gpus": number(risk.needed_gpus)}),
    )


def _stage_text(stage: FunnelStage) -> str:
    if stage.megawatts is None:
        return _("not stated") if stage.gpus is None else number(stage.gpus)
    power = {"megawatts": number(stage.megawatts), "gpus": number(stage.gpus)}
    if stage.gpus is None:
        return _("%(megawatts)s MW") % power
    return _("%(megawatts)s MW, enough for %(gpus)s") % power


def _exposure(risk: FinancingRisk) -> Chart | None:
    months = risk.exposure
    if not any(each.prepaid.amount for each in months):
        return None

    def series(name: str, field: str) -> charts.Series:
        points = [(month_number(m.month), float(getattr(m, field).amount)) for m in months]
        closed = (*points, (points[-1][0] + 1, points[-1][1]))
        return charts.Series(name, closed, steps=True, filled=field == "unsecured")

    drawn = [series(_("Unsecured"), "unsecured")]
    if any(each.prepaid != each.unsecured for each in months):
        drawn.append(series(_("Held by the provider"), "prepaid"))
    if risk.peak_unsecured and risk.peak_unsecured.amount:
        title = _(
            "The unsecured prepayment, which the buyer could lose if the provider failed, peaks "
            "at %(amount)s in %(month)s."
        ) % {"amount": compact(risk.peak_unsecured), "month": month(risk.peak_month)}
    else:
        title = _("The prepayment that the provider holds is secured in every month.")
    return charts.lines(
        title,
        drawn,
        ticks=month_ticks(months[0].month, months[-1].month),
        show=money_axis(months[0].prepaid.currency),
        height=80,
    )
