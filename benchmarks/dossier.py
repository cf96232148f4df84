"""A whole dossier in a warm worker, against WeasyPrint alone on the same HTML.

The whole is everything from the stored evidence on: gathering, assessing, drawing and the PDF.
Hashing its grounds and storing its snapshot, which issuing adds, are left out.
Memory is the peak of a worker that has written several dossiers. Another process migrates the
database and reads the example's evidence, as the worker on the `ingest` queue does.
"""

import multiprocessing
import resource
import sys
from typing import Any
from unittest.mock import patch

from benchmarks.harness import Report, cpu_seconds, options
from benchmarks.home import throwaway_home

#: The example bid with the most incidents and the longest dossier.
BID = "hare"


def load_example() -> None:
    from clustervet.accounts.models import Organisation
    from clustervet.jobs.embedded import run_until_idle
    from clustervet.operations.installation import migrate
    from clustervet.paths import FIXTURES
    from procurement.services.folders import load_folder, load_prices
    from procurement.terms.folder import read_folder

    migrate()
    folder = read_folder(FIXTURES / "example-tender")
    load_prices(folder)
    load_folder(folder, Organisation.objects.create(name="Benchmark"))
    run_until_idle()


def measure(report: Report, repeat: int) -> None:
    from clustervet.files import pdf
    from procurement.assessment.assess import assess_bid
    from procurement.models import Bid
    from procurement.rendering import dossier
    from procurement.services.inputs import assessment_date, inputs_for

    revision = Bid.unscoped.get(name=BID).revision

    def whole() -> bytes:
        inputs = inputs_for(revision, assessment_date(revision.bid.tender))
        return dossier.render_dossier(assess_bid(inputs), number=BID)

    with patch.object(dossier, "render_pdf", wraps=pdf.render_pdf) as spy:
        whole()
    html = spy.call_args.args[0]
    for _ in range(2 * repeat):
        whole()
    # Read before WeasyPrint runs alone, as it then leaves behind memory that a worker returns.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    weasyprint = pdf.load_renderer()

    def alone() -> Any:
        page = weasyprint.HTML(string=html, url_fetcher=pdf._fetcher(weasyprint, []))
        fonts = weasyprint.text.fonts.FontConfiguration()
        return page.write_pdf(font_config=fonts, pdf_variant=pdf._VARIANT)

    # Taking turns lets a busy machine slow both alike.
    turns = [(cpu_seconds(whole, repeat=1), cpu_seconds(alone, repeat=1)) for _ in range(repeat)]
    ours, theirs = map(min, zip(*turns, strict=True))
    report.figure("A whole dossier", ours)
    report.figure("WeasyPrint alone", theirs)
    report.at_most("Whole dossier against WeasyPrint alone", ours / theirs, 1.3)
    report.at_most(
        "Peak memory", peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), 300, " MB"
    )


def main() -> int:
    scale = options(__doc__).parse_args().scale
    report = Report("Dossier", 1)
    throwaway_home()
    loading = multiprocessing.get_context("fork").Process(target=load_example)
    loading.start()
    loading.join()
    if loading.exitcode:
        sys.exit("The example did not load.")
    measure(report, repeat=max(1, round(3 * scale)))
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())
