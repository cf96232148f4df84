"""Whole clusters, all invented, that the method must rate correctly."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clustervet import schema
from ratings.records import FaultKind
from ratings.scoring.method import shipped_method
from ratings.scoring.scorecard import Scorecard, Tier
from tests.ratings.scoring.builders import (
    HGX,
    NVL72,
    answer,
    audit,
    desk_answers,
    excellent,
    fault,
    fio,
    nccl,
    override,
    rate,
    rate_only,
    speed_tests,
)

GATES = ("attestation", "infiniband-partitions", "tenant-privacy")
IDS = [criterion.id for criterion in shipped_method().criteria]


def holds(card, gate):
    return next(each.holds for each in card.gates if each.id == gate)


def ladder():
    gates = tuple(map(answer, GATES))
    claims = tuple(
        answer(each.criterion, support="claimed") for each in desk_answers(without=GATES)
    )
    return {
        Tier.PLATINUM: excellent(),
        Tier.GOLD: excellent(answers=gates + claims),
        Tier.SILVER: excellent(answers=gates),
        Tier.BRONZE: excellent(answers=gates, files=(audit(), nccl(360), fio())),
        Tier.RIBBON: excellent(files=(audit(), nccl(360), fio()), incidents=(), answers=()),
        Tier.UNDERPERFORMING: excellent(
            files=(audit(rest="warning"), nccl(100), fio(100, 100)),
            incidents=(fault(detected=600, isolated=610, recovered=900),),
            answers=(),
        ),
        Tier.UNAVAILABLE: excellent(files=(fio(),), incidents=(), answers=()),
    }


@pytest.mark.parametrize("tier", Tier)
def test_every_tier_can_be_reached_and_stored(tier):
    card = rate(ladder()[tier])
    assert card.tier is tier
    assert bool(card.held_back_by) == (tier is not Tier.PLATINUM)
    assert schema.load(Scorecard, schema.dump(card)) == card


@pytest.mark.parametrize("tier", [tier for tier in Tier if tier is not Tier.PLATINUM])
def test_the_next_steps_reach_the_next_tier_and_the_last_is_needed(tier):
    evidence = ladder()[tier]
    card = rate(evidence)

    def after(steps):
        rulings = tuple(override(s.criterion, "met") for s in steps if s.criterion not in GATES)
        reports = tuple(answer(s.criterion) for s in steps if s.criterion in GATES)
        return rate(replace(evidence, overrides=rulings, answers=evidence.answers + reports)).tier

    assert card.next_tier.rank == (tier.rank or 0) + 1
    assert after(card.next_steps) is card.next_tier
    assert after(card.next_steps[:-1]) is not card.next_tier


def test_full_speed_does_not_excuse_unenforced_network_policy():
    skipped = ("network-policy", "node-checks")
    answers = desk_answers(without=skipped) + tuple(answer(each, "no") for each in skipped)
    card = rate(excellent(cluster=replace(HGX, scheduler="kubernetes"), answers=answers))
    assert card.finding("all-reduce").status == "met"
    assert card.proven > 90
    assert card.tier is Tier.UNDERPERFORMING
    assert "NetworkPolicy is not enforced" in str(card.held_back_by[0])


def test_a_credible_operator_without_tests_is_unavailable():
    card = rate_only(answers=tuple(map(answer, IDS)))
    assert (card.tier, card.coverage) == (Tier.UNAVAILABLE, 100)


def test_a_slow_return_suits_nvl72_but_not_hgx():
    incidents = (fault(detected=0, isolated=0, recovered=520, resumed=None),)
    rack, node = rate_only(cluster=NVL72, incidents=incidents), rate_only(incidents=incidents)
    assert holds(rack, "reliability")
    assert rack.finding("tray-fencing").status == "met"
    assert rack.finding("node-replacement").status == "not_applicable"
    assert node.finding("node-replacement").status == "not_met"
    assert "8 h 40 min" in str(node.finding("node-replacement").reason)


def test_an_injected_fault_unseen_for_18_hours_fails_despite_a_good_log():
    log = tuple(fault(f"n{day}", day) for day in range(1, 29))
    drill = fault("drill", injected=True, detected=18 * 60)
    assert rate_only(incidents=log).finding("fault-detection").status == "met"
    assert rate_only(incidents=(*log, drill)).finding("fault-detection").status == "not_met"


def test_a_running_exporter_does_not_excuse_a_gpu_dead_for_days():
    stages = dict.fromkeys(("detected", "isolated", "recovered", "resumed"))
    card = rate(excellent(incidents=(fault(detected_by="nobody", **stages),)))
    assert card.finding("gpu-metrics").status == "met"
    assert card.finding("faults-noticed").status == "not_met"
    assert card.finding("fault-detection").status == "not_met"
    assert not card.tier.is_medal


def test_replacing_healthy_nodes_counts_against_the_provider():
    alarms = tuple(fault(f"ok{day}", day, kind=FaultKind.FALSE_ALARM) for day in range(1, 6))
    card = rate(excellent(incidents=(fault(), *alarms)))
    assert card.finding("right-action").status == "not_met"
    assert card.proven < rate(excellent()).proven
    assert rate_only(incidents=alarms).finding("node-replacement").status == "unknown"


def test_an_audit_inside_a_container_gives_low_coverage():
    passes = ("bmc-ipmi", "security.guestKernel.newerInstalled", "software.nccl.installed")
    inside = audit(dict.fromkeys(passes, "passed"), environment="container", rest="not_applicable")
    card = rate_only(inside)
    assert (card.tier, card.proven, card.coverage) == (Tier.UNAVAILABLE, 0, 0)
    assert "container" in str(card.finding("bmc-isolation").reason)


def test_a_small_test_keeps_its_tier_and_reports_its_scale():
    card = rate(excellent())
    assert (card.tier, card.tested_gpus) == (Tier.PLATINUM, 32)


def test_a_faultless_audit_fails_nothing():
    card = rate_only(audit())
    assert {finding.status for finding in card.findings} == {"met", "unknown", "not_applicable"}
    assert card.finding("fabric-management").status == "unknown"
    assert card.finding("device-isolation").status == "unknown"


def test_an_audit_with_speed_tests_is_enough_for_a_rating():
    assert rate_only(audit(), nccl(330), fio()).tier is Tier.RIBBON


def test_the_plan_puts_gates_before_points_and_gives_commands():
    plan = rate_only(audit(), *speed_tests()).test_plan
    assert [test.id for test in plan][:4] == [
        "incidents",
        "isolation-checks",
        "attestation",
        "documents",
    ]
    assert "all_reduce_perf" in rate_only(audit(), incidents=(fault(),)).test_plan[0].command


_ANSWERS = st.builds(
    answer,
    st.sampled_from(IDS),
    st.sampled_from(["yes", "partly", "no", "not-applicable"]),
    st.sampled_from(["claimed", "documented", "independent"]),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.sampled_from(list(ladder().values())),
    st.lists(_ANSWERS, max_size=12),
    st.sampled_from(IDS) | st.sampled_from([*GATES, "bmc-isolation", "tenant-boundary"]),
)
def test_an_unknown_never_raises_the_score_or_earns_a_medal(base, answers, criterion):
    evidence = replace(base, answers=base.answers + tuple(answers))
    before = rate(evidence)
    after = rate(replace(evidence, overrides=(override(criterion, "unknown"),)))
    assert after.proven <= before.proven
    assert not after.tier.is_medal or (after.tier.rank <= before.tier.rank and before.tier.is_medal)
    assert after.proven <= min(after.ceiling, after.coverage)


@pytest.mark.parametrize("attribute", ["scheduler", "fabric", "gpu_model", "fabric_gbit_per_gpu"])
def test_an_unstated_attribute_never_helps(attribute):
    evidence = excellent(incidents=(fault(recovered=900),))
    vague = replace(evidence, cluster=replace(HGX, **{attribute: None}))
    assert rate(vague).proven < rate(evidence).proven
