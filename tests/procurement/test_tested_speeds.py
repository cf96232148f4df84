"""Speeds that tests on the clusters show, in dossiers and in the comparison."""

from dataclasses import replace
from datetime import timedelta

import pytest

from procurement.comparison.ranking import compare_bids
from procurement.rendering.first_page import fit_first_page
from procurement.terms.sizing import as_rented
from ratings.records import Measurement, Outcome
from tests.procurement.builders import bid_inputs
from tests.procurement.test_split_awards import JOBS, bid, sizes
from tests.ratings.scoring.builders import TESTED, file, nccl

MIXED = JOBS | {"need__gpu_models": ["H100 SXM", "B200"]}
FOR_WORK = MIXED | {"need__reference_gpu": "H100 SXM"}


def run(tool, labels, outcome="passed", on=TESTED, **figures):
    labels = labels | {"run": 1}
    rows = [Measurement(metric=f"{tool}.{k}", value=v, labels=labels) for k, v in figures.items()]
    ended = Measurement(metric=f"{tool}.run", outcome=Outcome(outcome), labels=labels)
    return file(f"{tool}.log", [*rows, ended], on=on, nodes=1)


def training(tflops, teraflop_per_token=0.05, gpus=64, **more):
    tokens = tflops / teraflop_per_token
    return run(
        "training", {"gpus": gpus}, tflops_per_gpu=tflops, tokens_per_s_per_gpu=tokens, **more
    )


def burn(speeds, on=TESTED):
    rows = [
        Measurement(
            metric="gpu_burn.gflops",
            value=speed + at * 1e-6,
            node=f"n{at // 8}",
            labels={"gpu": at % 8},
        )
        for at, speed in enumerate(speeds)
    ]
    return file("burn.log", rows, on=on)


def tried(name, price, *files, model="H100 SXM", tender=MIXED, **changes):
    usual = bid_inputs().evidence
    cluster = replace(usual.cluster, gpu_model=model)
    kept = [
        f for f in usual.files if not any(m.metric.startswith("training.") for m in f.measurements)
    ]
    kept = [
        replace(each, gpu_models=())
        for each in kept
        if model == "H100 SXM" or "nccl" not in each.formats
    ]
    evidence = replace(usual, cluster=cluster, files=(*kept, *files))
    return bid(name, price, tender, evidence=evidence, cluster__gpu_model=model, **changes)


def speeds(*bids):
    return {each.name: each.cost.totals.need.pace for each in compare_bids(bids).bids}


@pytest.mark.parametrize(
    ("log", "speed"),
    [
        (training(600), 1.5),
        (training(600, teraflop_per_token=0.4), 2.19),
        (training(600, gpus=8), 2.19),
        (training(600, outcome="failed"), 2.19),
        (training(600, on=TESTED - timedelta(days=400)), 2.19),
    ],
    ids=["same job", "another model", "another scale", "failed", "stale"],
)
def test_the_same_job_on_both_clusters_replaces_the_published_speed(log, speed):
    found = speeds(tried("old", "2", training(400)), tried("new", "4", log, model="B200"))
    assert found == pytest.approx({"old": 1, "new": speed})


def test_the_buyers_own_figure_comes_before_a_test():
    tender = MIXED | {"need__speeds": {"B200": 1.8}}
    new = tried("new", "4", training(600), model="B200", tender=tender)
    assert speeds(tried("old", "2", training(400), tender=tender), new)["new"] == 1.8


@pytest.mark.parametrize(("load", "speed"), [(64, 2.5), (512, 3.25)])
def test_serving_runs_match_on_their_model_and_load(load, speed):
    tender = MIXED | {"need__workload": "inference"}
    old = run("serving", {"model": "Invented-70B", "concurrency": 64}, output_tok_per_s=2000)
    new = run("serving", {"model": "invented-70b", "concurrency": load}, output_tok_per_s=5000)
    bids = (
        tried("old", "2", old, tender=tender),
        tried("new", "4", new, model="B200", tender=tender),
    )
    assert speeds(*bids)["new"] == pytest.approx(speed)


def test_an_order_sized_on_the_published_speed_falls_short_at_the_tested_one():
    old = tried("old", "2", training(400), tender=FOR_WORK)
    new = tried("new", "4", training(640), model="B200", tender=FOR_WORK)
    compared = next(each for each in compare_bids([old, new]).bids if each.name == "new")
    need = compared.cost.totals.need
    # 1,024 ÷ 2.19 is 59 nodes, and 1,024 ÷ 1.6 is 80.
    assert (new.cost.gpus, need.cover_gpu_hours / need.gpu_hours) == (472, pytest.approx(21 / 80))
    assert compared.cost.totals.committed_cash == new.decision.committed_cash
    assert as_rented(new.inputs.bid, new.inputs.tender.need)[1].gpus == 472


def test_a_slow_fabric_lowers_the_speed_and_can_lose_the_lead():
    sound = tried("sound", "2.10")
    (healthy,) = {
        row.expected
        for row in tried("x", "2", nccl(1, nodes=32)).rating.benchmarks
        if row.nodes == 32
    }
    slow = tried("slow", "2", nccl(healthy / 2, nodes=32, on=TESTED + timedelta(days=20)))
    # A fifth of each step takes twice as long.
    assert slow.cost.totals.need.pace == pytest.approx(1 / 1.2)
    assert "50% of the expected bandwidth" in str(slow.cost.fit[0])
    assert sound.cost.totals.need.speed is None
    assert compare_bids([sound, slow]).cost.cheapest == "Sound Invented"


@pytest.mark.parametrize(("job_gpus", "speed"), [(256, 0.8), (8, (0.8 + 3) / 4)])
def test_a_straggler_holds_back_a_whole_job_or_its_own_node(job_gpus, speed):
    tender = {"need__jobs": [{"name": "Job", "job_gpus": job_gpus}]}
    slow = tried(
        "slow", "2", burn([800] + [1000] * 31, on=TESTED + timedelta(days=20)), tender=tender
    )
    assert slow.cost.totals.need.pace == pytest.approx(speed)
    assert "n0 ran at 80%" in str(slow.cost.fit[0])


def test_a_straggler_that_was_mended_holds_nothing_back():
    before, after = burn([800] + [1000] * 31), burn([970] + [1000] * 31, on=TESTED + timedelta(1))
    assert tried("mended", "2", before, after).cost.totals.need.speed is None


def test_a_model_that_does_not_fit_rules_the_bid_out():
    tender = MIXED | {"need__model_gb": 700, "need__model_gpus": 8}
    small, large = (
        tried(n, "2", model=m, tender=tender) for n, m in (("a", "H100 SXM"), ("b", "B200"))
    )
    fits = [next(m.status for m in each.must_haves if m.key == "memory") for each in (small, large)]
    assert (fits, small.decision.verdict) == (["failed", "met"], "do_not_proceed")


def test_a_need_for_work_can_be_split_between_models():
    tender = FOR_WORK | {"need__speeds": {"B200": 2}}
    old = tried("old", "2", tender=tender, price__gpus=512)
    new = tried("new", "4", model="B200", tender=tender, price__gpus=512, price__fewest_gpus=8)
    (split,) = compare_bids([old, new]).splits
    assert sizes(split) == {"old": 512, "new": 256}
    assert ([share.percent for share in split.cost.shares], split.cost.cover.amount) == (
        [50, 50],
        0,
    )


def test_a_dossier_does_not_cut_an_order_to_fit_a_published_speed():
    def asked(gpus, tender=FOR_WORK):
        found = tried("new", "4", model="B200", tender=tender, price__gpus=gpus)
        cuts = [ask.title.params["gpus"] for ask in found.asks if ask.key == "quantity"]
        return cuts, any(each.code == "cost.fit.speed_size" for each in found.cost.fit)

    # The work of 1,024 takes 472 GPUs at the published 2.19, and 560 at its low end of 1.83.
    assert (asked(544), asked(640)) == (([], True), ([560], True))
    assert asked(640, FOR_WORK | {"need__speeds": {"B200": 2}}) == ([512], False)


def test_a_dossier_gives_no_published_speed_as_fact_beside_the_buyers_own_run():
    new = tried("new", "4", training(640), model="B200", tender=FOR_WORK)
    assert "the work of 1.83 to " in str(new.cost.fit[0])
    assert fit_first_page(new).speed_is_open
    assert not fit_first_page(tried("new", "4", model="B200", tender=FOR_WORK)).speed_is_open


@pytest.mark.parametrize(("gpus", "confirm"), [(472, True), (552, True), (560, False)])
def test_an_order_that_the_published_speed_may_leave_short_is_a_condition(gpus, confirm):
    found = tried("new", "4", model="B200", tender=FOR_WORK, price__gpus=gpus).decision
    assert any(each.code == "condition.speed" for each in found.conditions) == confirm
