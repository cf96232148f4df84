"""One tranche's acceptance report, drawn from its contents and nothing else."""

from typing import Any

from django.utils import translation

from clustervet.files.pdf import render_pdf
from procurement.acceptance.snapshot import Acceptance, Status
from procurement.rendering.documents import fill, running_head

#: Longer lists are cut and counted. The stored report holds them whole.
_ROWS = 60
_MARKS_ON_FIRST_PAGE = 6


def render_acceptance(report: Acceptance, *, version: int = 1) -> bytes:
    """Raises `RenderError` if it cannot be made."""
    order = (Status.FAILED, Status.UNKNOWN)
    open_marks = sorted(
        (mark for mark in report.marks if mark.status in order),
        key=lambda mark: (order.index(mark.status), not mark.essential),
    )
    results = [(mark, result) for mark in report.marks for result in mark.results]
    replaced = [pair for pair in results if pair[1].replaced]
    replaced.sort(key=lambda pair: pair[1].status is Status.PASSED)
    lists: dict[str, list[Any]] = {
        "nodes": [node for node in report.named_nodes if node.status is not Status.PASSED],
        "failures": [(m, r) for m, r in results if r.status is Status.FAILED and not r.replaced],
        "replaced": replaced,
        "files": list(report.files),
        "unused": list(report.unused_files),
    }
    context = {
        "report": report,
        "version": version,
        "subject": running_head(report.provider, report.title),
        "invented": report.invented,
        "marks": {each.value: sum(m.status is each for m in report.marks) for each in Status},
        "nodes": {each.value: sum(n.status is each for n in report.named_nodes) for each in Status},
        "open_marks": open_marks[:_MARKS_ON_FIRST_PAGE],
        "more_open_marks": len(open_marks[_MARKS_ON_FIRST_PAGE:]),
        "compared": [mark for mark in report.marks if mark.bid],
        "worse": [mark for mark in report.marks if mark.bid and mark.bid.worse],
        "shown": {name: rows[:_ROWS] for name, rows in lists.items()},
        "more": {name: len(rows[_ROWS:]) for name, rows in lists.items()},
    }
    with translation.override("en"):
        html = fill("contracts/acceptance.html", context)
    return render_pdf(html, dated=report.as_of)
