import random
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest

from clustervet import schema
from clustervet.i18n.messages import verbatim
from clustervet.money import Money
from clustervet.provenance import Basis, Source
from pricing.indices.series import IndexPoint, place_in_index
from pricing.quotes import PriceBasis
from procurement.risks.results import Level, Risks, Severity
from procurement.risks.rules import RiskRules, shipped_rules
from ratings.records import Answer, ClusterEvidence, ClusterSpec, Incident
from ratings.scoring.engine import score
from ratings.scoring.method import shipped_method
from ratings.scoring.scorecard import Gate, Veto
from tests.procurement.risks.samples import (
    AS_OF,
    CARD,
    NOVEMBER,
    SOUND,
    UNATTESTED,
    assess,
    changed,
    file,
    finding,
    raised,
)

BOOKS = "finances.statements.0."
UNBUILT = {f"capacity.gpus_{stage}": 512 for stage in ("installed", "accepted", "uncommitted")}
NEXT_SUMMER = {"delivery.ready_on": "2027-06-01", "delivery.long_stop": "2027-09-01"}
SHELL = {"parties.signer_is_special_purpose": True}
RESOLD = {"parties.hardware_owner": "Fictional Racks"}

# The rule, terms that raise it, and the nearest terms that do not.
RED_FLAGS = [
    ("sla.connectivity_only", {"sla.down_means": "connectivity"}, {"sla.down_means": "gpu-fault"}),
    ("sla.sole_remedy", {"sla.sole_remedy": True}, {}),
    ("sla.hardware_excluded", {"sla.exclusions": ["GPU faults"]}, {"sla.exclusions": ["War"]}),
    ("sla.no_credits", {"sla.credit_steps": []}, {}),
    ("sla.low_commitment", {"sla.commitment_percent": 94.9}, {"sla.commitment_percent": 95}),
    ("capacity.billing_before_acceptance", {"delivery.billing_starts": "delivery"}, {}),
    ("capacity.billing_before_acceptance", {"delivery.billing_starts": "signature"}, {}),
    ("capacity.no_long_stop", {"delivery.long_stop": None}, {"delivery": None}),
    ("capacity.unfunded_hardware", {"capacity.hardware_funded": False}, {}),
    ("capacity.not_enough_gpus", {"capacity.gpus_uncommitted": 1023}, {}),
    ("capacity.not_installed", UNBUILT, UNBUILT | NEXT_SUMMER),
    (
        "capacity.not_enough_power",
        UNBUILT | NEXT_SUMMER | {"capacity.powered_mw": 1.43},
        UNBUILT | NEXT_SUMMER | {"capacity.powered_mw": 1.44},
    ),
    ("capacity.lease_ends_in_term", {"capacity.site_lease_ends": "2027-12-30"}, {}),
    ("capacity.undisclosed_reseller", RESOLD, RESOLD | {"parties.reseller": True}),
    (
        "capacity.undisclosed_reseller",
        RESOLD,
        RESOLD | {"parties.site_operator": "Invented Compute DC"},
    ),
    ("financing.unsecured_prepayment", {"prepayment.security": "none"}, {"prepayment.percent": 0}),
    ("financing.unsecured_prepayment", {"prepayment.secured_percent": 80}, {}),
    ("financing.shell_signer", SHELL, SHELL | {"parties.guarantor": "Invented Holdings"}),
    ("financing.interest_cover", {BOOKS + "interest": 201}, {BOOKS + "interest": 200}),
    ("financing.leverage", {BOOKS + "debt": 2211}, {BOOKS + "debt": 2210}),
    ("financing.runway", {BOOKS + "capex": 771}, {BOOKS + "capex": 770}),
    (
        "financing.weak_agency_rating",
        {"finances.agency_rating": "Caa1"},
        {"finances.agency_rating": "B-"},
    ),
]
LESSER = {
    "sla.fabric_not_counted": {"sla.down_means": "gpu-fault"},
    "sla.low_commitment": {"sla.commitment_percent": 98},
    "sla.low_credit_cap": {"sla.credit_cap_percent": 10},
    "sla.short_claim_window": {"sla.claim_deadline_days": 29},
    "sla.short_outages_ignored": {"sla.shortest_outage_minutes": 16},
    "sla.slow_detection": {"sla.detection_minutes": 16},
    "sla.slow_replacement": {"sla.replacement_hours": 9},
    "sla.credits_in_kind": {"sla.credits_paid_as": "future-use", "sla.credit_expiry_days": 89},
    "sla.long_maintenance": {"sla.maintenance_hours": 8.5},
    "capacity.may_suspend": {"provider_rights.suspend": True},
    "capacity.may_substitute": {"provider_rights.substitute_hardware": True},
    "capacity.may_move_site": {"provider_rights.move_site": True},
    "capacity.power_excused": {"force_majeure.covers_power": True},
    "capacity.suppliers_excused": {"force_majeure.covers_suppliers": True},
    "financing.invoiced_ahead": {"payment.billing": "advance", "payment.billing_months": 3},
    "financing.price_may_rise": {"price_changes.allowed": True, "price_changes.cap_percent": 1},
    "financing.power_passed_on": {"price_changes.power_passed_on": True},
    "financing.automatic_renewal": {"renewal.automatic": True, "renewal.notice_days": 91},
    "financing.low_liability_cap": {"liability.cap_months": 11},
    "sla.no_spares": {"sla.guaranteed_spares": False},
    "sla.customer_detects": {"sla.detected_by": "customer"},
    "sla.no_chronic_exit": {"exit.on_chronic_breach": False},
    "capacity.not_ready": {"capacity.gpus_accepted": 1000},
    "capacity.not_enough_power": {"capacity.powered_mw": 2},
    "capacity.late_delivery": {"delivery.ready_on": "2027-01-02"},
    "capacity.distant_long_stop": {"delivery.long_stop": "2027-07-01"},
    "capacity.quick_deemed_acceptance": {"delivery.deemed_acceptance_days": 6},
    "capacity.no_delay_damages": {"delivery.delay_damages_percent": 0},
    "capacity.reseller": {"parties.reseller": True},
    "financing.prepayment_not_refundable": {"prepayment.refundable": False},
    "financing.unaudited_accounts": {BOOKS + "audited": False},
    "financing.ebit_cover": {BOOKS + "ebit": 29},
    "financing.concentration": {"finances.largest_customer_percent": 61},
    "financing.debt_due_in_term": {"finances.maturities": [{"due": "2027-12-15", "amount": 600}]},
    "financing.liquidity_cover": {"finances.maturities": [{"due": "2027-06-01", "amount": 231}]},
    "financing.lenders_may_seize": {
        "finances.gpu_backed_loans": True,
        "exit.lender_non_disturbance": False,
        "finances.maturities": [],
    },
}


def levels(risks):
    return [risk.level for risk in risks.by_key.values()]


def test_a_sound_bid_is_low_on_all_four():
    risks = assess()
    assert (levels(risks), risks.flags, risks.unknowns) == ([Level.LOW] * 4, (), ())


def test_a_bid_with_only_a_price_is_unknown_and_accused_of_nothing():
    card = score(ClusterEvidence(cluster=ClusterSpec()), shipped_method(), AS_OF)
    risks = assess(base={"price": SOUND["price"]}, card=card, windows=())
    assert (levels(risks), risks.flags) == ([Level.UNKNOWN] * 4, ())
    assert all("?" in str(unknown.question) for unknown in risks.unknowns)
    assert len({unknown.rule for unknown in risks.unknowns}) == len(risks.unknowns)
    assert [outage.credit for outage in risks.sla.outages] == [None] * 3
    assert risks.sla.uncompensated.uncompensated_node_hours is None
    assert (risks.financing.peak_unsecured, risks.sla.availability) == (None, None)
    assert {link.state for link in risks.financing.chain} == {"to_check"}
    assert schema.load(Risks, schema.dump(risks)) == risks


@pytest.mark.parametrize(("rule", "bad", "good"), RED_FLAGS)
def test_red_flag_is_raised_only_by_its_terms(rule, bad, good):
    risks = assess(bad)
    assert [flag.rule for flag in risks.red_flags] == [rule]
    assert risks.by_key[rule.split(".")[0]].level is Level.HIGH
    assert "unknown" not in str(risks.red_flags[0].fact)
    assert schema.load(Risks, schema.dump(risks)) == risks
    assert assess(good).red_flags == ()


@pytest.mark.parametrize(("rule", "terms"), LESSER.items())
def test_a_concern_makes_its_risk_medium(rule, terms):
    risks = assess(terms)
    assert raised(risks) == {rule: Severity.CONCERN}
    assert risks.by_key[rule.split(".")[0]].level is Level.MEDIUM
    assert "unknown" not in str(risks.flags[0].fact)


@pytest.mark.parametrize("terms", LESSER.values())
def test_withholding_a_term_never_turns_a_concern_into_a_low_risk(terms):
    before = levels(assess(terms))
    for key in terms:
        after = levels(assess(terms | {key: None}))
        assert all(
            now is not Level.LOW
            for was, now in zip(before, after, strict=True)
            if was is not Level.LOW
        ), key


def terms_of(table, prefix=""):
    for key, value in table.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from terms_of(value, f"{prefix}{key}.")
        elif key == "statements":
            yield from terms_of(value[0], f"{prefix}{key}.0.")


REQUIRED = {"price", "price.currency", "price.per_gpu_hour", BOOKS + "period_end"}
GRAVE = {Level.HIGH, Level.UNKNOWN}


def assert_silence_never_pays(bid, **context):
    before = assess(base=bid, **context)
    for term in sorted(set(terms_of(bid)) - REQUIRED):
        after = assess({term: None}, base=bid, **context)
        for was, now in zip(levels(before), levels(after), strict=True):
            assert was not in GRAVE or now in GRAVE, term


@pytest.mark.parametrize("bad", [bad for _, bad, _ in RED_FLAGS])
def test_withholding_any_term_never_clears_a_red_flag(bad):
    assert_silence_never_pays(changed(SOUND, bad))


@pytest.mark.parametrize("seed", range(12))
def test_withholding_any_term_never_clears_a_mixed_bid(seed):
    rng = random.Random(seed)
    bid = SOUND
    for changes in rng.sample([*(case[1] for case in RED_FLAGS), *LESSER.values()], 5):
        bid = changed(bid, changes)
    bid["attestations"] = rng.choice([[], ["ISO 27001"]])
    for _ in range(rng.randrange(5)):
        bid = changed(bid, {rng.choice(sorted(set(terms_of(bid)) - REQUIRED)): None})
    sensitivity = rng.choice(["public", "internal", "confidential", "regulated"])
    card = replace(UNATTESTED, findings=(finding("attestation", "partly_met"),))
    assert_silence_never_pays(bid, card=card, tender={"data_sensitivity": sensitivity})


@pytest.mark.parametrize(
    "refused", ["attestation", "network-policy", "tenant-privacy", "penetration-test"]
)
def test_withholding_an_answer_or_a_cluster_detail_never_clears_security(refused):
    method = shipped_method()
    asked = [criterion.id for criterion in method.criteria if criterion.category == "security"]
    answers = [
        Answer(
            criterion=name,
            answer="no" if name == refused else "yes",
            basis=Basis.DOCUMENTED,
            independent=True,
            dated=AS_OF,
            source=Source("report.pdf", "cd"),
        )
        for name in asked
    ]
    cluster = ClusterSpec(gpu_model="H100 SXM", fabric="infiniband", scheduler="kubernetes")

    def level(spec, given):
        evidence = ClusterEvidence(cluster=spec, files=(file("report.pdf"),), answers=tuple(given))
        card = score(evidence, method, AS_OF)
        return assess(card=card, tender={"data_sensitivity": "regulated"}).security.level

    assert level(cluster, answers) is Level.HIGH
    assert level(cluster, [a for a in answers if a.criterion != refused]) in GRAVE
    assert level(ClusterSpec(), answers) in GRAVE


def test_a_weak_altman_score_is_only_a_caution():
    sheet = {"assets": 1000, "liabilities": 900, "equity": 100, "working_capital": 0, "ebit": 150}

    def flags(deficit):
        items = sheet | {"retained_earnings": -deficit}
        return raised(assess({BOOKS + name: amount for name, amount in items.items()}))

    # Z″ = 6.72 × 0.15 + 1.05 × 100 ÷ 900 − 3.26 × deficit ÷ 1,000, and 1.1 at a deficit of 7.6.
    assert (flags(7), flags(8)) == ({}, {"financing.altman": "caution"})


def test_old_accounts_leave_financing_unknown():
    assert assess({BOOKS + "period_end": "2025-04-30"}).financing.level is Level.UNKNOWN


def test_a_test_through_a_reseller_exposes_one():
    resold = (file(via_reseller=True),)
    assert [flag.rule for flag in assess(files=resold).red_flags] == [
        "capacity.undisclosed_reseller"
    ]
    assert assess({"parties.reseller": True}, files=resold).red_flags == ()


@pytest.mark.parametrize(("tested", "flagged"), [(96, True), (104, False)])
def test_evidence_from_a_far_smaller_scale(tested, flagged):
    risks = assess(card=replace(CARD, tested_gpus=tested))
    assert ("capacity.small_scale_evidence" in raised(risks)) is flagged


@pytest.mark.parametrize(
    ("facts", "flagged"),
    [
        ({"gpu_models": ("NVIDIA A100-SXM4-80GB",)}, True),
        ({"nodes": 129}, True),
        ({"gpu_models": ("NVIDIA H100 80GB HBM3",), "nodes": 128}, False),
    ],
)
def test_evidence_from_another_cluster(facts, flagged):
    assert ("capacity.other_cluster_evidence" in raised(assess(files=(file(**facts),)))) is flagged


def test_a_record_below_the_promise_cites_its_log():
    down = (Incident(node="n1", occurred_at=NOVEMBER.start + timedelta(days=1)),)
    (flag,) = assess(incidents=down).flags
    assert (flag.rule, str(flag.source)) == ("sla.record_falls_short", "incidents.csv")
    assert "99.24%" in str(flag.fact)


def test_a_fault_seen_only_in_a_kernel_log_is_not_an_endless_outage():
    seen = Incident(node="n1", occurred_at=NOVEMBER.start + timedelta(days=1), shows_downtime=False)
    assert assess(incidents=(seen,)).flags == ()


def test_a_flag_cites_the_term_before_its_group():
    citations = {
        "sla": {"document": "sla.pdf"},
        "sla.sole_remedy": {"document": "msa.pdf", "page": 7},
    }
    terms = {"sla.sole_remedy": True, "sla.log_access": False, "exit.on_insolvency": False}
    flags = assess(terms | {"citations": citations}, files=(file("docs/msa.pdf"),)).flags
    assert flags[0].sources == (Source("msa.pdf", "cd", page=7),)
    assert [str(flag.source) for flag in flags] == [
        "msa.pdf, page 7",
        "sla.pdf (not supplied)",
        "The bid",
    ]


@pytest.mark.parametrize(("price", "flagged"), [(1.4, True), (2, False)])
def test_a_low_price_is_only_a_caution(price, flagged):
    low, mid, high = (Money(Decimal(amount), "USD") for amount in ("2", "2.2", "2.4"))
    point = IndexPoint(
        gpu_model="h100-sxm", term_months=12, month="2026-11", index=mid, p25=low, p75=high
    )
    risks = assess({"price.per_gpu_hour": price}, prices=(point,))
    assert raised(risks) == ({"financing.price_far_below_index": "caution"} if flagged else {})
    assert levels(risks) == [Level.LOW] * 4


@pytest.mark.parametrize(("term_months", "market"), [(12, False), (0, True)])
def test_list_prices_for_a_term_are_not_the_market(term_months, market):
    low, mid, high = (Money(Decimal(amount), "USD") for amount in ("3.3", "4.15", "5"))
    bands = {"index": mid, "p25": low, "p75": high, "rests_on": (PriceBasis.LIST,)}
    point = IndexPoint(gpu_model="h100-sxm", term_months=term_months, month="2026-11", **bands)
    place = place_in_index(
        Money(Decimal(2), "USD"), "H100 SXM", term_months, [point], point.first_day
    )
    assert ("Far below the market" in str(place.summary)) == market
    assert raised(assess({"price.per_gpu_hour": 2}, prices=(point,))) == {}


def test_thresholds_are_data_that_a_snapshot_can_hold():
    terms = {"prepayment.security": "none"}
    data = changed(schema.dump(shipped_rules()), {"financing.unsecured_prepayment_percent": 25})
    assert assess(terms, rules=schema.load(RiskRules, data)).red_flags == ()
    assert schema.load(RiskRules, schema.dump(shipped_rules())) == shipped_rules()


def test_a_snapshot_records_each_threshold_and_borrows_only_those_that_it_lacks():
    recorded = schema.dump(shipped_rules())
    assert recorded["sla"]["shortest_claim_days"] == 30
    older = changed(recorded, {"sla.shortest_claim_days": None, "sla.longest_ignored_minutes": 5})
    rules = schema.load(RiskRules, older).sla
    assert (rules.shortest_claim_days, rules.longest_ignored_minutes) == (30, 5)


@pytest.mark.parametrize(
    ("sensitivity", "unattested", "failed", "unseen"),
    [
        ("public", "medium", "low", "low"),
        ("internal", "high", "low", "low"),
        ("confidential", "high", "medium", "medium"),
        ("regulated", "high", "high", "unknown"),
    ],
)
def test_security_is_weighed_by_the_data(sensitivity, unattested, failed, unseen):
    def level(card, **terms):
        return assess(terms, card=card, tender={"data_sensitivity": sensitivity}).security.level

    assert level(UNATTESTED, attestations=[]) == unattested
    assert level(replace(CARD, findings=(finding("driver", "not_met"),))) == failed
    assert level(replace(CARD, findings=(finding("driver", "unknown"),))) == unseen
    assert level(replace(CARD, findings=(finding("driver", "met"),))) == "low"
    unapproved = level(replace(CARD, findings=(finding("regulated-work", "not_met"),)))
    assert unapproved == ("high" if sensitivity == "regulated" else "low")


def test_a_veto_is_high_and_an_uncleared_one_unknown_even_for_public_data():
    text = verbatim("Tenants reach the BMC.")
    gate = Gate(id="veto-checks", title=text, holds=False, reason=text, criteria=("bmc",))
    claimed = replace(CARD, gates=(*CARD.gates, gate), findings=(finding("bmc", "partly_met"),))
    veto = Veto(criterion="bmc", reason=text, detail=text, dated=None, sources=())
    vetoed = replace(claimed, findings=(finding("bmc", "not_met"),), vetoes=(veto,))
    public = {"data_sensitivity": "public"}
    assert raised(assess(card=vetoed, tender=public)) == {"security.veto": "red_flag"}
    risks = assess(card=claimed, tender=public)
    assert (risks.security.level, risks.flags) == (Level.UNKNOWN, ())
