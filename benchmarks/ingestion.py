"""Taking in, reading and scoring ten times the evidence files, against a tenth of them.

All the files are about one cluster, where each new one could make the next dearer.
"""

import sys
from dataclasses import replace
from datetime import timedelta
from io import BytesIO
from zipfile import ZipFile

from benchmarks.harness import Report, cpu_seconds, options
from benchmarks.home import throwaway_home

GOAL_GROWTH = 12
TRIALS = 30


def seconds_per_trial(name: str, trials: int) -> tuple[float, int]:
    from clustervet.jobs.embedded import run_until_idle
    from ratings.examples.bidders import BIDDERS
    from ratings.examples.evidence import example_files
    from ratings.models import Cluster, Evidence, Provider
    from ratings.services.uploads import submit_upload

    packed, profile = BytesIO(), BIDDERS[0]
    with ZipFile(packed, "w") as archive:
        for n in range(trials):
            day = profile.tested_on - timedelta(days=n)
            for file in example_files(replace(profile, slug=f"{name}{n}", tested_on=day)):
                archive.writestr(f"{n}/{file.name}", file.content)
    cluster = Cluster(provider=Provider.objects.create(name=f"Invented {name}", invented=True))
    cluster.describe(profile.cluster)
    cluster.save()

    def ingest() -> None:
        packed.seek(0)
        submit_upload(cluster, [("trials.zip", packed)])
        run_until_idle()

    seconds = cpu_seconds(ingest, repeat=1)
    read = cluster.evidence.filter(status=Evidence.Status.READ).count()
    if read < 10 * trials or not cluster.ratings.exists():
        sys.exit("The files were not read and scored.")
    return seconds / trials, cluster.evidence.count()


def main() -> int:
    scale = options(__doc__).parse_args().scale
    trials = max(10, round(TRIALS * scale))
    throwaway_home()
    from clustervet.operations.installation import migrate

    migrate()
    seconds_per_trial("warming", 1)
    few, _ = seconds_per_trial("few", trials // 10)
    many, files = seconds_per_trial("many", trials)
    report = Report(f"Ingesting an archive of {files:,} files", scale)
    report.figure("Unpacking, reading and scoring", many * trials)
    report.at_most("Time for ten times the files", 10 * many / few, GOAL_GROWTH)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())
