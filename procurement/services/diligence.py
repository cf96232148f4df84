"""The whole path from a tender folder to files on disk."""

from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from django.urls import reverse

from clustervet.accounts.models import Organisation, User
from clustervet.errors import InputError, Problem
from clustervet.files.pdf import RenderError, load_renderer
from clustervet.files.storage import read_bytes
from clustervet.i18n.messages import verbatim
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.extra_workers import Share
from clustervet.jobs.models import Job
from clustervet.progress import track
from procurement.models import Comparison, Dossier, Tender
from procurement.rendering.counter_offer import counter_offer
from procurement.rendering.workbooks import comparison_workbook, questions_workbook
from procurement.services.dossiers import request_all
from procurement.services.folders import load_folder, load_prices
from procurement.terms.folder import TenderFolder

#: A bid's job can fail on these keys, which are the tender's to mend.
_TENDERS = ("exchange_rates", "need.")
_FOR_DOSSIERS = (
    "pricing.indices.compute",
    "procurement.assessment.assess",
    "procurement.rendering.dossier",
    "procurement.tasks",
)


@dataclass(frozen=True)
class Diligence:
    tender: Tender
    dossiers: tuple[Dossier, ...]
    comparison: Comparison


def run_diligence(
    folder: TenderFolder,
    owner: Organisation,
    *,
    language: str = "en",
    user: User | None = None,
    share: Share | None = None,
) -> Diligence:
    """Load the folder, and run its jobs until they have all finished.

    Only the documents are shared with other processes, as the order in which files are read decides
    the order of their results.
    """
    load_prices(folder)
    tender = load_folder(folder, owner, user=user)
    run_until_idle()
    jobs = request_all(tender, language=language, user=user)
    if share:
        # The comparison takes longest, and begun last it would end alone.
        share(job.pk for job in (jobs[-1], *jobs[:-1]))
    run_until_idle("Writing the dossiers")
    for job in jobs:
        job.refresh_from_db()

    *per_bid, comparing = jobs
    files = {bid.name: bid.terms_file for bid in folder.bids}
    places = [f"bids/{bid.name}/{files.get(bid.name, '')}" for bid in tender.standing_bids]
    problems = [
        Problem(verbatim(job.error), "tender.toml" if job.error.startswith(_TENDERS) else place)
        for job, place in zip(per_bid, places, strict=True)
        if job.status == Job.Status.FAILED
    ]
    problems = [problem for at, problem in enumerate(problems) if problem not in problems[:at]]
    if problems or comparing.status == Job.Status.FAILED:
        raise InputError.of(problems or [Problem(verbatim(comparing.error), "tender.toml")])
    return Diligence(
        tender,
        tuple(Dossier.unscoped.get(pk=job.result["dossier"]) for job in per_bid),
        Comparison.unscoped.get(pk=comparing.result["comparison"]),
    )


def warm_up() -> None:
    """Load what issuing a dossier needs, in a process that waits for its first."""
    for module in _FOR_DOSSIERS:
        import_module(module)
    reverse("admin:index")
    with suppress(RenderError):
        load_renderer()


def write_out(diligence: Diligence, out: Path) -> None:
    """Write every file beside its place first, so that a failure leaves none half-written."""
    comparison = diligence.comparison
    language = comparison.language
    files = {
        "comparison.pdf": read_bytes(comparison.pdf),
        "comparison.xlsx": comparison_workbook(comparison.contents, language=language),
    }
    for dossier in track(diligence.dossiers, "Writing the questions and counter-offers"):
        files[f"{dossier.bid.name}.pdf"] = read_bytes(dossier.pdf)
        files[f"{dossier.bid.name}.json"] = read_bytes(dossier.snapshot)
        questions = questions_workbook(dossier.contents, language=language)
        files[f"{dossier.bid.name}-questions.xlsx"] = questions
        asks = counter_offer(dossier.contents, language=language)
        files[f"{dossier.bid.name}-counter-offer.docx"] = asks
    out.mkdir(parents=True, exist_ok=True)
    drafts = {out / f".{name}.part": out / name for name in files}
    try:
        for draft, content in zip(drafts, files.values(), strict=True):
            draft.write_bytes(content)
        for draft, path in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)
