"""A bid's terms in words, each with the document that it cites."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest

from django.utils.translation import gettext as _

from clustervet.money import Money
from clustervet.provenance import Source
from clustervet.templatetags.figures import cite, duration, nodes, percent, stated
from procurement.rendering.filters import minutes
from procurement.terms.bid import BidTerms

#: A dotted key, its label, and optionally the value in words, where `stated` would not do.
_Row = tuple[str, str] | tuple[str, str, str]


@dataclass(frozen=True)
class Term:
    label: str
    text: str
    stated: bool
    citation: str


def term_tables(bid: BidTerms) -> dict[str, list[tuple[Term | None, ...]]]:
    """Two terms to a row. A table is empty if the bid states none of its terms."""
    tables = {
        "offer": _offer(bid),
        "sla": _sla(bid),
        "delivery": _delivery(bid),
        "financing": _financing(bid),
    }
    return {name: _paired(_terms(bid, rows)) for name, rows in tables.items()}


def _paired(terms: list[Term]) -> list[tuple[Term | None, ...]]:
    half = (len(terms) + 1) // 2
    return list(zip_longest(terms[:half], terms[half:])) if any(t.stated for t in terms) else []


def _terms(bid: BidTerms, rows: Iterable[_Row]) -> list[Term]:
    terms, cited_groups = [], set()
    for key, label, *worded in rows:
        group, _dot, name = key.partition(".")
        value = getattr(getattr(bid, group), name) if name else getattr(bid, group)
        citation = bid.citations.get(key)
        if not citation and value is not None and group not in cited_groups:
            citation = bid.citations.get(group)
            cited_groups.add(group)
        text = worded[0] if worded and value is not None else stated(value)
        source = cite(Source(citation.document, page=citation.page)) if citation else ""
        terms.append(Term(label, text, value is not None, source))
    return terms


def _chosen(value: str | None) -> str:
    return {
        "hgx": _("HGX nodes"),
        "nvl72": _("NVL72 racks"),
        "infiniband": "InfiniBand",
        "roce": "RoCE",
        "efa": "EFA",
        "ethernet": "Ethernet",
        "slurm": "Slurm",
        "kubernetes": "Kubernetes",
        "none": _("none"),
        "node": _("each node"),
        "rack": _("each rack"),
        "cluster": _("the whole cluster"),
        "connectivity": _("lost connectivity only"),
        "gpu-fault": _("a GPU fault"),
        "gpu-or-fabric-fault": _("a GPU or fabric fault"),
        "affected-nodes": _("the affected nodes’ fees"),
        "monthly-fee": _("the whole monthly fee"),
        "provider": _("the provider"),
        "customer": _("the customer"),
        "signature": _("at signature"),
        "delivery": _("at delivery"),
        "acceptance": _("at acceptance"),
        "first-months": _("in the first months"),
        "evenly": _("evenly over the term"),
        "last-months": _("in the last months"),
        "escrow": _("escrow"),
        "guarantee": _("guarantee"),
        "letter-of-credit": _("letter of credit"),
        None: _("not stated"),
    }[value]


def _offer(bid: BidTerms) -> list[_Row]:
    cluster, price = bid.cluster, bid.price
    key, label, amount = next(
        (key, label, amount)
        for key, label, amount in (
            ("price.per_gpu_hour", _("Price per GPU-hour"), price.per_gpu_hour),
            ("price.per_node_month", _("Price per node-month"), price.per_node_month),
            ("price.total", _("Price for the term"), price.total),
        )
        if amount is not None
    )
    return [
        ("cluster.gpu_model", _("GPU")),
        ("cluster.nodes", _("Size of the cluster"), nodes(cluster.nodes)),
        ("cluster.form", _("Form"), _chosen(cluster.form)),
        ("cluster.fabric", _("Fabric"), _chosen(cluster.fabric)),
        ("cluster.scheduler", _("Scheduler"), _chosen(cluster.scheduler)),
        ("cluster.site", _("Site")),
        ("cluster.region", _("Region")),
        (key, label, stated(Money(amount, price.currency))),
        (
            "price.minimum_commitment_percent",
            _("Minimum commitment"),
            percent(price.minimum_commitment_percent),
        ),
        ("price.free_spare_nodes", _("Free spare nodes")),
        ("dated", _("Bid dated")),
        ("valid_until", _("Valid until")),
    ]


def _sla(bid: BidTerms) -> list[_Row]:
    sla = bid.sla
    steps = "; ".join(
        _("%(credit)s below %(uptime)s")
        % {"credit": percent(step.credit_percent), "uptime": percent(step.below_percent)}
        for step in sla.credit_steps or ()
    )
    return [
        ("sla.commitment_percent", _("Uptime committed"), percent(sla.commitment_percent)),
        ("sla.scope", _("Measured on"), _chosen(sla.scope)),
        ("sla.down_means", _("Down means"), _chosen(sla.down_means)),
        (
            "sla.shortest_outage_minutes",
            _("Shortest outage counted"),
            minutes(sla.shortest_outage_minutes),
        ),
        ("sla.detected_by", _("Faults are detected by"), _chosen(sla.detected_by)),
        ("sla.replacement_hours", _("Node replaced within"), duration(sla.replacement_hours)),
        ("sla.exclusions", _("Exclusions"), "; ".join(sla.exclusions or ()) or _("none")),
        ("sla.guaranteed_spares", _("Spares guaranteed")),
        ("sla.credit_base", _("Credits are a share of"), _chosen(sla.credit_base)),
        ("sla.credit_cap_percent", _("Credits are capped at"), percent(sla.credit_cap_percent)),
        ("sla.claim_deadline_days", _("Days to claim")),
        ("sla.sole_remedy", _("Credits are the sole remedy")),
        ("sla.health_checks_by_default", _("Health checks on by default")),
        ("sla.credit_steps", _("Credits"), steps or _("none")),
        ("sla.log_access", _("Access to logs")),
    ]


def _delivery(bid: BidTerms) -> list[_Row]:
    delivery = bid.delivery
    return [
        ("delivery.acceptance_tests", _("Acceptance tests")),
        ("delivery.deemed_acceptance_days", _("Days until deemed accepted")),
        ("delivery.billing_starts", _("Billing starts"), _chosen(delivery.billing_starts)),
        (
            "delivery.delay_damages_percent",
            _("Damages, of each late day’s fee"),
            percent(delivery.delay_damages_percent),
        ),
        ("delivery.long_stop", _("Long-stop date")),
        ("capacity.hardware_funded", _("Hardware funded")),
        ("capacity.spare_parts_on_site", _("Spare parts on site")),
        ("capacity.on_site_repair_authority", _("May repair on site")),
        ("capacity.site_owned", _("Site owned")),
        ("capacity.site_lease_ends", _("Site lease ends")),
    ]


def _financing(bid: BidTerms) -> list[_Row]:
    prepayment, guarantor = bid.prepayment, bid.parties.guarantor or ""
    size: _Row = ("prepayment.percent", _("Prepayment"), percent(prepayment.percent))
    if prepayment.amount is not None:
        amount = Money(prepayment.amount, bid.price.currency)
        size = ("prepayment.amount", _("Prepayment"), stated(amount))
    details: list[_Row] = [
        ("prepayment.credited", _("Credited"), _chosen(prepayment.credited)),
        ("prepayment.security", _("Secured by"), _chosen(prepayment.security)),
        ("prepayment.refundable", _("Refundable")),
    ]
    return [
        ("parties.signing_entity", _("Signing entity")),
        (
            "parties.guarantor",
            _("Guarantor"),
            _("none") if guarantor.lower() == "none" else guarantor,
        ),
        ("parties.hardware_owner", _("Hardware owner")),
        ("parties.site_operator", _("Site operator")),
        ("parties.reseller", _("Reseller")),
        size,
        *([] if 0 in (prepayment.percent, prepayment.amount) else details),
        ("exit.on_chronic_breach", _("Exit on chronic breach")),
        ("exit.on_failed_acceptance", _("Exit on failed acceptance")),
        ("exit.on_insolvency", _("Exit on insolvency")),
        ("exit.substitute_supply", _("Substitute supply")),
        ("exit.assignment_needs_consent", _("Assignment needs consent")),
        ("exit.lender_non_disturbance", _("Lenders keep the service running")),
        ("exit.data_return_days", _("Days to return data")),
    ]
