"""The five invented bidders of the example tender, and its invented market quotes."""

from dataclasses import replace
from datetime import date
from random import Random

from ratings.examples.documents import ATTESTATION, HANDBOOK, OFFER, PENETRATION_TEST
from ratings.examples.evidence import example_files
from ratings.examples.profile import Operations, Profile, Trial, scatter
from ratings.records import ClusterSpec

_TESTED_ON = date(2026, 11, 27)
_H100 = ClusterSpec(
    gpu_model="H100 SXM",
    region="US",
    form="hgx",
    fabric="infiniband",
    fabric_gbit_per_gpu=400,
    scheduler="slurm",
)

BIDDERS = (
    Profile(
        provider="Tortoise Example Compute",
        slug="tortoise",
        cluster=_H100,
        tested_on=_TESTED_ON,
        storage_mib_per_s=18_000,
        operations=Operations(
            gpu_mtbf_hours=62_000,
            detect_minutes=1.2,
            isolate_minutes=0.3,
            repair_hours=0.5,
            watched_nodes=128,
        ),
        trial=Trial(mfu_percent=44),
        documents=(OFFER, ATTESTATION, PENETRATION_TEST, HANDBOOK),
    ),
    Profile(
        provider="Hare Example Cloud",
        slug="hare",
        cluster=replace(_H100, fabric="roce"),
        tested_on=_TESTED_ON,
        flaws=("old-driver", "no-health-checks", "no-profiling", "no-sign-on"),
        bandwidth_percent=96,
        storage_mib_per_s=6_000,
        operations=Operations(
            gpu_mtbf_hours=10_000,
            detect_minutes=95,
            isolate_minutes=25,
            repair_hours=30,
            provider_detects_percent=30,
            watched_nodes=96,
            logged_days=7,
        ),
        trial=Trial(mfu_percent=39, import_torch_s=6.5),
        documents=(OFFER, ATTESTATION, PENETRATION_TEST),
    ),
    Profile(
        provider="Beanstalk Example Systems",
        slug="beanstalk",
        cluster=replace(_H100, region="Canada"),
        tested_on=_TESTED_ON,
        flaws=("old-runtimes", "no-sign-on"),
        bandwidth_percent=101,
        storage_mib_per_s=14_000,
        operations=Operations(
            gpu_mtbf_hours=45_000, detect_minutes=1.4, isolate_minutes=0.4, repair_hours=0.7
        ),
        trial=Trial(mfu_percent=43, import_torch_s=1.8),
        documents=(OFFER, ATTESTATION, PENETRATION_TEST),
    ),
    Profile(
        provider="Falcon Example AI",
        slug="falcon",
        cluster=replace(_H100, gpu_model="B200"),
        tested_on=_TESTED_ON,
        tested_nodes=4,
        examined_nodes=2,
        storage_mib_per_s=16_000,
        operations=Operations(
            gpu_mtbf_hours=34_000, detect_minutes=1.5, isolate_minutes=0.4, repair_hours=0.9
        ),
        trial=Trial(mfu_percent=36),
        documents=(OFFER, ATTESTATION, PENETRATION_TEST),
    ),
    Profile(
        provider="Cheshire Example Hosting",
        slug="cheshire",
        cluster=_H100,
        tested_on=_TESTED_ON,
        tested_nodes=1,
        flaws=None,
        storage_mib_per_s=None,
    ),
)

_UNREADABLE = (
    "Invented example, which no reader is meant to recognise.\n\n"
    "Cheshire Example Hosting: acceptance summary\n"
    "All systems were tested and everything was excellent.\n"
)
#: Each quoting provider's price, as a multiple of the market's.
_QUOTERS = {
    "Ant Example GPU": 0.92,
    "Crow Example Cloud": 0.96,
    "Frog Example Compute": 0.99,
    "Heron Example Hosting": 1.01,
    "Lion Example Systems": 1.12,
    "Mouse Example Metal": 0.89,
    "Stork Example Cloud": 1.06,
}
_USD_PER_GPU_HOUR_BY_TERM = {0: 3.35, 12: 2.62, 24: 2.42}


def tender_files() -> dict[str, bytes]:
    """Every generated file of the example tender, by its path within the folder."""
    files = {
        f"bids/{profile.slug}/evidence/{file.name}": file.content
        for profile in BIDDERS
        for file in example_files(profile)
    }
    return files | {
        "bids/cheshire/evidence/acceptance-summary.txt": _UNREADABLE.encode(),
        "prices/quotes.csv": _quotes().encode(),
    }


def _quotes() -> str:
    chance = Random("quotes")
    rows = [
        f"{date(2026, month, 18 + number)},{provider},h100-sxm,{term},"
        f"{scatter(chance, price * level * 1.01 ** (month - 11), 1.5):.2f}"
        for month in range(6, 12)
        for number, (provider, level) in enumerate(_QUOTERS.items())
        for term, price in _USD_PER_GPU_HOUR_BY_TERM.items()
    ]
    return "\n".join(["date,provider,gpu,term_months,usd_per_gpu_hour", *rows]) + "\n"
