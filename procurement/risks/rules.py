"""The thresholds and reference tables of the risk rules, which each snapshot keeps a copy of.

Values stand in `fixtures/risk-rules.toml` alone. Older snapshots lack a new threshold, so it takes
the shipped value as its default: `field(default_factory=lambda: shipped_rules().sla.new_key)`.
"""

import csv
import hashlib
import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Literal

from clustervet import schema
from clustervet.paths import FIXTURES
from clustervet.schema import Count, Percent, PositiveCount, PositiveQuantity, Quantity, Typed
from procurement.risks.results import Severity, Yardstick


@dataclass(frozen=True, kw_only=True)
class SlaRules(Typed):
    needed_availability_percent: Percent
    needed_detection_minutes: Quantity
    needed_replacement_hours: Quantity
    lowest_commitment_percent: Percent
    lowest_credit_cap_percent: Percent
    shortest_claim_days: Count
    longest_ignored_minutes: Quantity
    shortest_history_days: Quantity
    node_outage_hours: PositiveQuantity
    rack_outage_hours: PositiveQuantity
    fabric_outage_hours: PositiveQuantity


@dataclass(frozen=True, kw_only=True)
class CapacityRules(Typed):
    site_watts_per_gpu_watt: PositiveQuantity
    shortest_build_days: Count
    latest_long_stop_days: Count
    shortest_acceptance_days: Count
    smallest_tested_percent: Percent
    slip_days: tuple[PositiveCount, ...]


@dataclass(frozen=True, kw_only=True)
class Bands(Typed):
    """A ratio is sound at `sound` or better, and weak beyond `weak`."""

    sound: float
    weak: float


@dataclass(frozen=True, kw_only=True)
class FinancingRules(Typed):
    unsecured_prepayment_percent: Percent
    oldest_accounts_months: PositiveCount
    interest_cover: Bands
    ebit_cover: Bands
    leverage: Bands
    liquidity_cover: Bands
    runway_months: Bands
    largest_customer_percent: Bands
    altman_z2: Bands
    #: One-year default rates from which an agency rating is a concern, and a red flag.
    concern_default_percent: Percent
    red_flag_default_percent: Percent
    #: By letter grade, then by the number of years.
    cumulative_default_percent: dict[str, dict[str, Percent]]
    default_rate_source: str


@dataclass(frozen=True, kw_only=True)
class SensitivityRules(Typed):
    no_attestation: Severity
    failed_check: Severity
    #: Criteria of the rating that have no bearing on such data.
    ignored: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RiskRules(Typed):
    version: str
    sla: SlaRules
    capacity: CapacityRules
    financing: FinancingRules
    security: dict[Literal["public", "internal", "confidential", "regulated"], SensitivityRules]
    yardsticks: tuple[Yardstick, ...] = ()


@cache
def shipped_rules() -> RiskRules:
    path = FIXTURES / "risk-rules.toml"
    data = tomllib.loads(path.read_text(encoding="utf-8"))
    data["yardsticks"] = _yardsticks(data.pop("hyperscalers"))
    return schema.load(RiskRules, data, file=path.name)


def _yardsticks(hyperscalers: list[str]) -> list[dict[str, object]]:
    path = FIXTURES / "reference" / "sla-schedules.csv"
    text = path.read_text(encoding="utf-8")
    table = {"name": path.name, "sha256": hashlib.sha256(text.encode()).hexdigest()}
    rows = csv.DictReader(text.splitlines())
    return [
        {
            **_terms(row),
            "kind": "hyperscaler" if row["provider"] in hyperscalers else "other",
            "source": table | {"line": rows.line_num},
        }
        for row in rows
    ]


def _terms(row: dict[str, str]) -> dict[str, object]:
    steps = [step.split(":") for step in row["credit_steps"].split(";") if step]
    return {
        **{key: row[key] for key in ("scope", "claim_deadline", "evidence")},
        "commitment_percent": row["commitment_pct"] or None,
        "credit_steps": [{"below_percent": a, "credit_percent": b} for a, b in steps] or None,
        "credit_cap_percent": row["max_credit_pct"] or None,
        "down_means": row["downtime_means"],
    }
