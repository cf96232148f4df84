"""A dozen invented clusters, dated back from a given day. Their tiers are left to the method."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, Literal

from ratings.examples.documents import ATTESTATION, HANDBOOK, PENETRATION_TEST
from ratings.examples.profile import Operations, Profile, Trial, scatter
from ratings.records import ClusterSpec

_ALL_PAPERS = (ATTESTATION, PENETRATION_TEST, HANDBOOK)
_REPORTS = (ATTESTATION, PENETRATION_TEST)
_PROMPT = Operations(
    gpu_mtbf_hours=75_000, detect_minutes=1.1, isolate_minutes=0.3, repair_hours=0.5
)
_STEADY = Operations(gpu_mtbf_hours=40_000, detect_minutes=1.6, isolate_minutes=4, repair_hours=2.2)
_SLOW = Operations(
    gpu_mtbf_hours=9_000,
    detect_minutes=80,
    isolate_minutes=30,
    repair_hours=26,
    provider_detects_percent=35,
    watched_days=92,
    watched_nodes=32,
)
#: The price of each term in months, as a multiple of the price for a year.
_TERMS = {0: 1.28, 12: 1.0, 24: 0.93, 36: 0.88}


@dataclass(frozen=True, kw_only=True)
class Listing:
    """A cluster's evidence, price and answers, and what happened after it was rated."""

    profile: Profile
    country: str
    #: For a year's term.
    usd_per_gpu_hour: float
    #: The desk criteria on which the provider does not answer yes.
    admissions: dict[str, str]
    #: Tested again after the rating was published.
    retest: Profile | None = None
    #: The criterion that an analyst rules partly met, and why.
    override: tuple[str, str] | None = None
    dispute: str = ""


def listings(today: date) -> tuple[Listing, ...]:
    def profile(provider: str, cluster: ClusterSpec, days_ago: int, **qualities: Any) -> Profile:
        slug = (cluster.site or provider).lower()
        tested_on = today - timedelta(days=days_ago)
        return Profile(
            provider=provider, slug=slug, cluster=cluster, tested_on=tested_on, **qualities
        )

    thorough: dict[str, Any] = {"tested_nodes": 4, "trial": Trial(), "documents": _ALL_PAPERS}
    patching = profile(
        "Otter Example Cloud",
        _cluster("Millrace", "EU", "H200 SXM", 128, scheduler="kubernetes"),
        45,
        flaws=("old-driver", "old-runtimes", "pending-reboot", "no-profiling", "no-topology"),
        operations=_STEADY,
        **thorough | {"documents": _REPORTS, "trial": Trial(import_torch_s=4)},
    )
    return (
        Listing(
            profile=profile(
                "Kestrel Example Compute",
                _cluster("Highmoor", "US", "H100 SXM", 1024),
                20,
                storage_mib_per_s=20_000,
                operations=replace(_PROMPT, watched_nodes=128),
                **thorough,
            ),
            country="US",
            usd_per_gpu_hour=2.85,
            admissions={"flexible-terms": "partly"},
        ),
        Listing(
            profile=profile(
                "Kestrel Example Compute",
                _cluster("Windhover", "US", "GB200 NVL72", 288),
                12,
                flaws=("pending-reboot", "no-sign-on", "no-profiling"),
                operations=replace(_PROMPT, gpu_mtbf_hours=30_000, repair_hours=9),
                **thorough | {"tested_nodes": 36, "trial": Trial(import_torch_s=4)},
            ),
            country="US",
            usd_per_gpu_hour=5.40,
            admissions={"flexible-terms": "partly", "hot-spares": "no", "delivery-record": "no"}
            | {"uptime-commitment": "no", "data-protection": "no", "fleet-experience": "no"},
        ),
        Listing(
            profile=profile(
                "Magpie Example Cloud",
                _cluster("Baekdam", "South Korea", "B200", 256, scheduler="kubernetes"),
                168,
                flaws=("no-profiling", "old-driver", "no-topology"),
                storage_mib_per_s=1_800,
                operations=replace(_PROMPT, gpu_mtbf_hours=50_000, repair_hours=1.8),
                **thorough,
            ),
            country="KR",
            usd_per_gpu_hour=4.30,
            admissions={"regulated-work": "no", "audit-log": "no", "vendor-standing": "no"}
            | {"data-protection": "no", "fair-exit": "no", "delivery-record": "partly"},
        ),
        Listing(
            profile=profile(
                "Magpie Example Cloud",
                _cluster("Solbit", "Japan", "GB300 NVL72", 144, scheduler="kubernetes"),
                30,
                flaws=("old-runtimes", "no-profiling", "no-topology", "pending-reboot"),
                storage_mib_per_s=1_800,
                operations=replace(_STEADY, gpu_mtbf_hours=22_000, repair_hours=14),
                **thorough | {"tested_nodes": 36, "documents": _REPORTS},
            ),
            country="KR",
            usd_per_gpu_hour=6.60,
            admissions={"regulated-work": "no", "audit-log": "no", "hot-spares": "no"}
            | {"delivery-record": "no", "data-protection": "no", "uptime-commitment": "no"},
            override=(
                "hot-spares",
                "A tray cannot come from another rack, but on a site visit we saw two idle trays "
                "in each rack. The contract does not guarantee them.",
            ),
        ),
        Listing(
            profile=profile(
                "Ibex Example Systems",
                _cluster("Scarfell", "EU", "MI355X", 128, fabric="roce"),
                25,
                flaws=("no-sign-on", "pending-reboot", "no-profiling", "no-topology"),
                storage_mib_per_s=1_800,
                operations=_STEADY,
                **thorough | {"documents": _REPORTS},
            ),
            country="FR",
            usd_per_gpu_hour=3.40,
            admissions={"regulated-work": "no", "fleet-experience": "partly", "ecosystem": "no"},
        ),
        Listing(
            profile=patching,
            country="NL",
            usd_per_gpu_hour=2.95,
            admissions={"regulated-work": "no", "audit-log": "no", "data-protection": "no"}
            | {"active-checks": "no", "fair-exit": "no", "hot-spares": "no", "support": "no"},
            retest=replace(
                patching,
                tested_on=today - timedelta(days=1),
                flaws=(),
                bandwidth_percent=None,
                storage_mib_per_s=None,
                operations=None,
                trial=None,
                documents=(),
            ),
        ),
        Listing(
            profile=profile(
                "Wombat Example Hosting",
                _cluster("Redgully", "Australia", "H100 SXM", 64, fabric="roce"),
                60,
                flaws=("old-driver", "old-runtimes", "no-topology", "no-profiling", "pcie-acs"),
                bandwidth_percent=74,
                storage_mib_per_s=700,
                operations=replace(_STEADY, detect_minutes=2, isolate_minutes=9),
                **thorough
                | {"documents": _REPORTS, "trial": Trial(mfu_percent=27, import_torch_s=14)},
            ),
            country="AU",
            usd_per_gpu_hour=2.55,
            admissions={"regulated-work": "no", "fleet-experience": "no", "roadmap": "no"}
            | {"hot-spares": "no", "vendor-standing": "no", "support": "no", "fair-exit": "no"}
            | {"audit-log": "no", "data-protection": "no", "uptime-commitment": "no"}
            | {"patch-process": "no", "dashboards": "no", "active-checks": "no", "burn-in": "no"},
        ),
        Listing(
            profile=profile(
                "Mayfly Example GPU",
                _cluster("Shallows", "US", "H100 SXM", 768, fabric="roce"),
                15,
                flaws=("old-driver", "no-health-checks"),
                operations=_SLOW,
                **thorough | {"trial": Trial(mfu_percent=40, job_resumes=False)},
            ),
            country="US",
            usd_per_gpu_hour=2.05,
            admissions={"hot-spares": "no", "downtime-unbilled": "no", "active-checks": "no"},
            dispute="We replaced the power shelves behind most of these faults after the trial, "
            "and ask for the fault drill to be run again.",
        ),
        Listing(
            profile=profile(
                "Ibex Example Systems",
                _cluster("Lowcrag", "UK", "MI300X", 64, fabric="roce", scheduler="kubernetes"),
                50,
                tested_nodes=4,
                flaws=("old-runtimes",),
                documents=_ALL_PAPERS,
            ),
            country="FR",
            usd_per_gpu_hour=2.10,
            admissions={"regulated-work": "no", "fleet-experience": "partly", "ecosystem": "no"},
        ),
        Listing(
            profile=profile(
                "Cuckoo Example Metal",
                _cluster("Opennest", "Singapore", "H100 SXM", 128, scheduler="kubernetes"),
                35,
                flaws=("exposed-bmc",),
                operations=_STEADY,
                **thorough | {"documents": (), "trial": Trial(enforces_network_policy=False)},
            ),
            country="SG",
            usd_per_gpu_hour=2.30,
            admissions={"attestation": "no", "penetration-test": "no"},
        ),
        Listing(
            profile=profile(
                "Sloth Example Servers",
                _cluster("Longnap", "Brazil", "H100 SXM", 32, fabric="roce"),
                70,
                tested_nodes=4,
                flaws=("old-driver", "no-health-checks", "no-monitoring", "no-topology"),
                bandwidth_percent=40,
                storage_mib_per_s=600,
                operations=_SLOW,
                trial=Trial(faulty_gpu=True, mfu_percent=21, import_torch_s=19, job_resumes=False),
            ),
            country="BR",
            usd_per_gpu_hour=2.20,
            admissions={"attestation": "no", "penetration-test": "no", "hot-spares": "no"},
        ),
        Listing(
            profile=profile(
                "Whale Example Cloud",
                _cluster("Deepwater", "India", "B300", 2048),
                10,
                flaws=None,
                bandwidth_percent=None,
                storage_mib_per_s=None,
                documents=(ATTESTATION, HANDBOOK),
            ),
            country="IN",
            usd_per_gpu_hour=5.10,
            admissions={},
        ),
    )


def quote_table(month: date) -> str:
    """Every listing's prices on the first of that month. The same bytes on any day of it."""
    first = month.replace(day=1)
    rows = ["date,provider,gpu,term_months,usd_per_gpu_hour,region,basis"]
    for listing in listings(first):
        profile, cluster = listing.profile, listing.profile.cluster
        price = scatter(profile.chance(f"quotes {first}"), listing.usd_per_gpu_hour, 1.5)
        rows += [
            f"{first},{profile.provider},{cluster.gpu_model},{term},{price * level:.2f},"
            f"{cluster.region},quote"
            for term, level in _TERMS.items()
        ]
    return "\n".join(rows) + "\n"


def _cluster(
    site: str,
    region: str,
    gpu_model: str,
    nodes: int,
    *,
    fabric: Literal["infiniband", "roce"] = "infiniband",
    scheduler: Literal["slurm", "kubernetes"] = "slurm",
) -> ClusterSpec:
    return ClusterSpec(
        name=f"{site} {gpu_model.split()[0]}",
        site=site,
        region=region,
        gpu_model=gpu_model,
        nodes=nodes,
        form="nvl72" if gpu_model.endswith("NVL72") else "hgx",
        fabric=fabric,
        fabric_gbit_per_gpu=400,
        scheduler=scheduler,
    )
