import json
from dataclasses import replace

import pytest

from clustervet import schema
from procurement.assessment.assess import assess_bid
from procurement.assessment.snapshot import Gain, Snapshot, Verdict
from tests.procurement.builders import (
    bid_inputs,
    no_evidence,
    price_only_inputs,
    sound_evidence,
)

UNSECURED = {"percent": 25, "credited": "last-months", "security": "none", "due": "2027-01-01"}


def words(messages):
    return " ".join(map(str, messages))


def test_a_sound_bid_proceeds_with_no_conditions():
    decision = assess_bid(bid_inputs()).decision
    assert (decision.verdict, decision.conditions) == (Verdict.PROCEED, ())
    assert decision.committed_cash.amount == 512 * 8760 * 2


def test_a_red_flag_becomes_one_condition():
    snapshot = assess_bid(bid_inputs(sla__sole_remedy=True))
    assert snapshot.decision.verdict is Verdict.PROCEED_ON_CONDITIONS
    (condition,) = snapshot.decision.conditions
    assert str(condition).startswith("Credits are the only remedy. Keep the right")


def test_an_unknown_risk_becomes_a_condition():
    decision = assess_bid(bid_inputs(delivery__billing_starts=None)).decision
    assert decision.verdict is Verdict.PROCEED_ON_CONDITIONS
    assert "billing" in words(decision.conditions)


def test_a_term_that_is_both_flagged_and_unknown_is_one_condition():
    assert len(assess_bid(bid_inputs(delivery__long_stop=None)).decision.conditions) == 1


def test_a_veto_is_named_with_its_file():
    decision = assess_bid(bid_inputs(evidence=sound_evidence(failing=["audit.bmc-ipmi"]))).decision
    assert decision.verdict is Verdict.DO_NOT_PROCEED
    assert "BMC" in str(decision.reasons[0])
    assert "tests.json" in str(decision.reasons[0])


def test_a_shut_gate_is_given_as_the_reason_for_no_medal():
    sound = sound_evidence()
    answers = tuple(answer for answer in sound.answers if answer.criterion != "attestation")
    snapshot = assess_bid(bid_inputs(evidence=replace(sound, answers=answers)))
    (gate,) = (gate for gate in snapshot.rating.gates if not gate.holds)
    assert f"holds no medal. {gate.reason}" in words(snapshot.decision.reasons)


def test_a_failed_must_have_outranks_missing_evidence():
    decision = assess_bid(bid_inputs(evidence=no_evidence(), valid_until="2026-11-30")).decision
    assert decision.verdict is Verdict.DO_NOT_PROCEED
    assert "lapsed" in str(decision.reasons[0])


@pytest.mark.parametrize(
    ("key", "wanted", "changes", "status"),
    [
        ("gpus", None, {"cluster__nodes": 63}, "met"),
        ("gpus", {"one_supplier": True}, {"cluster__nodes": 63}, "failed"),
        ("gpus", None, {"cluster__nodes": None}, "unknown"),
        ("gpu_model", None, {"cluster__gpu_model": "NVIDIA H100 80GB HBM3"}, "met"),
        ("gpu_model", None, {"cluster__gpu_model": "H100 PCIe"}, "failed"),
        ("gpu_model", None, {"cluster__gpu_model": "H100"}, "unknown"),
        ("validity", None, {"valid_until": "2026-12-01"}, "met"),
        ("validity", None, {"valid_until": None}, "unknown"),
        ("scheduler", {"scheduler": "kubernetes"}, {}, "failed"),
        ("region", {"regions": ["US", "canada"]}, {}, "met"),
        ("region", {"regions": ["US"]}, {}, "failed"),
        ("attestations", {"attestations": ["ISO 27001", "SOC2 type 2"]}, {}, "met"),
        (
            "attestations",
            {"attestations": ["SOC 2 Type II"]},
            {"attestations": ["SOC 2"]},
            "failed",
        ),
        ("attestations", {"attestations": ["SOC 2"]}, {"attestations": None}, "unknown"),
        ("tier", {"minimum_tier": "bronze"}, {}, "met"),
        ("tier", {"minimum_tier": "bronze"}, {"evidence": no_evidence()}, "unknown"),
        ("sla", {"minimum_sla_percent": 99.5}, {}, "met"),
        ("sla", {"minimum_sla_percent": 99.6}, {}, "failed"),
        ("incident_history", {"incident_history_days": 120}, {}, "met"),
        ("incident_history", {"incident_history_days": 121}, {}, "unknown"),
        ("delivery", {"delivery_by": "2026-12-31"}, {}, "failed"),
        ("prepayment", {"maximum_unsecured_prepayment_percent": 0}, {}, "met"),
        (
            "prepayment",
            {"maximum_unsecured_prepayment_percent": 24},
            {"prepayment": UNSECURED},
            "failed",
        ),
    ],
)
def test_must_haves(key, wanted, changes, status):
    snapshot = assess_bid(bid_inputs(tender={"must_haves": wanted}, **changes))
    assert {item.key: item.status for item in snapshot.must_haves}[key] == status


def test_a_bid_with_only_a_price_lists_what_to_ask():
    snapshot = assess_bid(price_only_inputs())
    assert snapshot.decision.verdict is Verdict.NOT_ENOUGH_EVIDENCE
    assert snapshot.decision.peak_unsecured_prepayment is None
    asked = words(snapshot.decision.conditions)
    for expected in ("test results", "GPUs offered", "SLA risk", "Financing risk"):
        assert expected in asked
    keys = [question.key for question in snapshot.questions]
    assert {"must_have.gpus", "evidence.audit", "price.tax_percent"} <= set(keys)
    assert len(keys) == len(set(keys))


def test_questions_do_not_move_with_the_buyers_private_figures():
    private = {
        "need__cover_per_gpu_hour": 9,
        "need__discount_rate_percent": 3,
        "award__technical_cutoff_percent": 80,
        "needed_availability_percent": 99.9,
    }
    assert (
        assess_bid(price_only_inputs(**private)).questions
        == assess_bid(price_only_inputs()).questions
    )


@pytest.mark.parametrize("inputs", [bid_inputs(prepayment=UNSECURED), price_only_inputs()])
def test_a_snapshot_is_recomputed_from_its_own_json(inputs):
    snapshot = assess_bid(inputs)
    text = json.dumps(schema.dump(snapshot), allow_nan=False)
    loaded = schema.load(Snapshot, json.loads(text))
    assert loaded == snapshot
    assert schema.dump(assess_bid(loaded.inputs)) == json.loads(text)


def test_asks_are_priced_and_ranked_by_money():
    undiscounted = {"need__discount_rate_percent": 0}
    inputs = bid_inputs(
        tender=undiscounted, prepayment=UNSECURED, price__support_percent=5, sla__log_access=False
    )
    asks = {ask.key: ask for ask in assess_bid(inputs).asks}
    fees = 512 * 8760 * 2
    assert list(asks) == ["prepayment_security", "support", "log_access"]
    assert asks["support"].gain is Gain.SAVING
    assert float(asks["support"].value.amount) == pytest.approx(0.05 * fees, rel=0.01)
    assert asks["prepayment_security"].gain is Gain.EXPOSURE_REMOVED
    assert float(asks["prepayment_security"].value.amount) == pytest.approx(0.25 * 1.05 * fees)
    assert asks["log_access"].value is None


def test_delay_damages_are_priced_over_the_longest_slip():
    (ask,) = assess_bid(bid_inputs(delivery__delay_damages_percent=0)).asks
    assert float(ask.value.amount) == pytest.approx(0.25 * 512 * 24 * 2 * 90)


def test_a_promise_is_priced_as_if_it_holds():
    inputs = bid_inputs(evidence=no_evidence(), sla__detection_minutes=45)
    ask = next(ask for ask in assess_bid(inputs).asks if ask.key == "detection")
    assert ask.value.amount > 0
    assert "if the promises hold" in str(ask.reason)


def test_pass_marks_follow_the_hardware_and_the_promises():
    def marks(**changes):
        return {mark.key: mark for mark in assess_bid(bid_inputs(**changes)).acceptance.marks}

    sound, slower = marks(), marks(cluster__fabric_gbit_per_gpu=200)
    assert sound["fabric.all_reduce"].nodes == 64
    # Eight 400 Gbit/s links carry 400 GB/s at most.
    assert 280 < sound["fabric.all_reduce"].threshold < 400
    assert slower["fabric.all_reduce"].threshold == sound["fabric.all_reduce"].threshold // 2
    assert (sound["gpu-burn-in"].threshold, sound["gpu-burn-in"].nodes) == (8 * 3600, 64)
    assert (sound["network-burn-in"].threshold, sound["network-burn-in"].nodes) == (8, 64)
    assert sound["rdma-links"].threshold == 0.9 * 400
    assert sound["fault-detection"].threshold == 2
    assert "fabric.all_reduce" not in marks(cluster__fabric_gbit_per_gpu=None)
    assert "node-replacement" not in marks(cluster__form="nvl72", cluster__gpu_model="GB200")


def test_missing_tests_and_logs_are_the_first_conditions():
    tender = {"must_haves": {"incident_history_days": 90}}
    tests, log, *_ = assess_bid(
        bid_inputs(tender=tender, evidence=no_evidence())
    ).decision.conditions
    assert "test results" in str(tests)
    assert "incident log" in str(log)
