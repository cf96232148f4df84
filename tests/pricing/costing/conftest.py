from dataclasses import replace
from datetime import date

import pytest
from scipy import stats

from clustervet import schema
from clustervet.i18n.messages import verbatim
from clustervet.provenance import Basis, Figure
from pricing.costing.results import Offer
from pricing.terms import Need, Prepayment, Price, Sla
from ratings.records import ClusterEvidence, ClusterSpec
from ratings.scoring.admissible import reliability_of

NO_EXTRAS = {
    "currency": "USD",
    "per_gpu_hour": 2,
    "hours_per_month": 720,
    "tax_percent": 0,
    "orchestration_premium_percent": 0,
    "control_plane_per_month": 0,
    "support_percent": 0,
    "setup_fee": 0,
    "exit_fee": 0,
}


@pytest.fixture
def need():
    def build(**changes):
        terms = {"gpus": 2048, "start": "2027-01-01", "term_months": 36}
        work = {"setup_engineer_months": 0, "debugging_engineers": 0}
        return schema.load(Need, terms | work | changes)

    return build


@pytest.fixture
def offer():
    """An invented offer that charges $2 for 720 hours a month, and nothing else."""

    def build(name="A", *, sla=(), prepayment=(), cluster=(), reliability=None, **price):
        return Offer(
            name=name,
            price=schema.load(Price, NO_EXTRAS | price),
            sla=schema.load(Sla, dict(sla)),
            prepayment=schema.load(Prepayment, dict(prepayment)),
            cluster=schema.load(ClusterSpec, dict(cluster)),
            reliability=reliability,
        )

    return build


@pytest.fixture
def measured():
    def figure(value):
        return None if value is None else Figure(value, Basis.MEASURED, verbatim("Measured."))

    def build(mtbf_hours, detect_minutes=None, repair_hours=None):
        return replace(
            reliability_of(ClusterEvidence(cluster=ClusterSpec()), date(2026, 12, 1)),
            shape=50.0,
            rate_gpu_hours=float(mtbf_hours * stats.gamma.ppf(0.8, 50)),
            planning_mtbf_hours=figure(mtbf_hours),
            detection_minutes=figure(detect_minutes),
            repair_hours=figure(repair_hours),
        )

    return build
