"""What the admin's scorecard needs: badges, findings by category, and links to cited lines."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from clustervet.i18n.rendering import render_message
from clustervet.intake.excerpts import MAX_CITED_LINES
from clustervet.provenance import Source
from ratings.scoring.scorecard import Scorecard, Status, Tier, status_label, tier_label
from ratings.services.disclosures import removed_files

register = template.Library()
register.filter(removed_files)

_READING_ORDER = (
    Status.NOT_MET,
    Status.PARTLY_MET,
    Status.MET,
    Status.UNKNOWN,
    Status.NOT_APPLICABLE,
)
_FILES_SHOWN = 4


@register.filter
def tier_badge(tier: str) -> str:
    return _badge(tier, render_message(tier_label(Tier(tier))))


@register.filter
def status_badge(status: str) -> str:
    return _badge(status, render_message(status_label(Status(status))))


def _badge(kind: str, text: str) -> str:
    return format_html('<span class="cv-badge cv-{}">{}</span>', kind, text)


@register.filter
def by_category(scorecard: Scorecard) -> list[dict[str, Any]]:
    groups = []
    for category in scorecard.categories:
        findings = [found for found in scorecard.findings if found.category == category.id]
        counts = Counter(found.status for found in findings)
        groups.append(
            {
                "score": category,
                "findings": sorted(findings, key=lambda found: _READING_ORDER.index(found.status)),
                "disputed": sum(bool(found.contradiction) for found in findings),
                "retried": sum(bool(found.earlier_attempts) for found in findings),
                "counts": [
                    (status, status_label(status), counts[status])
                    for status in _READING_ORDER[:-1]
                    if counts[status]
                ],
            }
        )
    return groups


@register.simple_tag
def criteria_links(scorecard: Scorecard, criteria: Iterable[str]) -> str:
    findings = filter(None, map(scorecard.finding, criteria))
    return format_html_join(
        "; ",
        "{}",
        ((_link(f"#finding-{each.criterion}", render_message(each.title)),) for each in findings),
    )


@register.simple_tag
def citations(cluster: Any, sources: Source | Iterable[Source]) -> str:
    """One link for each file, which opens it at the cited lines."""
    places: dict[tuple[str, str, int | None], set[int]] = {}
    for source in [sources] if isinstance(sources, Source) else sources:
        lines = places.setdefault((source.name, source.sha256, source.page), set())
        lines.update([source.line] if source.line else [])
    links = [(_citation(cluster, *place, sorted(lines)),) for place, lines in places.items()]
    first, rest = (
        format_html_join("", '<div class="cv-cite">{}</div>', part)
        for part in (links[:_FILES_SHOWN], links[_FILES_SHOWN:])
    )
    if not rest:
        return first
    more = '{}<details><summary class="cv-quiet">{} more</summary>{}</details>'
    return format_html(more, first, len(links) - _FILES_SHOWN, rest)


def _citation(cluster: Any, name: str, sha256: str, page: int | None, lines: list[int]) -> str:
    text = f"{name}, page {page}" if page else name
    if len(lines) == 1:
        text = f"{name}, line {lines[0]}"
    elif len(lines) > MAX_CITED_LINES:
        text = f"{name}, the first {MAX_CITED_LINES} of {len(lines):,} lines"
    elif lines:
        text = f"{name}, {len(lines)} lines"
    if not (sha256 and cluster):
        return text
    url = reverse(
        "admin:ratings_evidence_cited",
        args=[cluster.pk, sha256],
        query={"page": page} if page else {"line": lines[:MAX_CITED_LINES]},
    )
    return _link(url, text)


def _link(url: str, text: str) -> str:
    # Unfold loads every tag library as it is imported, so `admin_base` cannot be used here.
    return format_html('<a class="cv-link" href="{}">{}</a>', url, text)
