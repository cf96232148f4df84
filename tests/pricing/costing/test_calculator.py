import json
import math
import random
import statistics
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from pytest import approx  # noqa: PT013

from pricing.costing.calculator import GoodputInputs, calculate_goodput

GOLD = {"mtbf_hours": 25_000, "detect_minutes": 15, "repair_minutes": 15, "init_minutes": 10}
SILVER = {"mtbf_hours": 15_000, "detect_minutes": 60, "repair_minutes": 60, "init_minutes": 15}
RACK_JOB = {"job_gpus": 4096, "blast_radius": 64}
TOLERANT = {"recovery": "fault-tolerant", "failover_minutes": 5}
SERVING = {"job_gpus": 8, "recovery": "fault-tolerant", "failover_minutes": 7.5}
GOLD_PRETRAINING = GOLD | RACK_JOB | TOLERANT | {"cluster_gpus": 5184, "spare_gpus": 32}


def overhead(**inputs):
    return calculate_goodput(GoodputInputs(**inputs)).overhead_percent


def goodput(*args):
    out = StringIO()
    call_command("goodput", *args, stdout=out)
    return out.getvalue()


# SemiAnalysis's calculator and CoreDotToday's recomputation of the article's formula.
@pytest.mark.parametrize(
    ("inputs", "published", "calculator"),
    [
        (GOLD_PRETRAINING, 6.14, 6.14),
        (GOLD | RACK_JOB | TOLERANT | {"slowdown_percent": 5}, 10.53, 10.53),
        (SILVER | RACK_JOB, 48.21, 20.91),
        (GOLD | {"job_gpus": 64, "recovery": "cold-spare"}, 0.30, 0.23),
        (SILVER | {"job_gpus": 64, "recovery": "cold-spare"}, 1.17, 0.96),
        (GOLD | SERVING, 0.02, 0.02),
        (SILVER | SERVING | {"repair_minutes": 480}, 0.49, 0.49),
    ],
)
def test_linear_models_reproduce_published_figures(inputs, published, calculator):
    result = overhead(**inputs)
    assert (round(result.published, 2), round(result.calculator, 2)) == (published, calculator)


def test_overhead_is_extra_time_and_not_a_share_lost():
    result = calculate_goodput(GoodputInputs(**SILVER, **RACK_JOB, price_per_gpu_hour=2.35))
    assert round(result.price_per_useful_gpu_hour.calculator, 2) == 2.84
    assert round(2.35 / (result.goodput_percent.calculator / 100), 2) == 2.84
    assert round(result.overhead_percent.renewal, 2) == 57.25
    assert sum(part.percent for part in result.loss) == approx(57.25, abs=0.005)


def test_rare_failures_split_as_the_linear_formula_says():
    inputs = SILVER | {"job_gpus": 8, "mtbf_hours": 8e6, "recovery": "cold-spare"}
    loss = calculate_goodput(GoodputInputs(**inputs | {"repair_minutes": 180})).loss
    hours_per_failure = {part.key: part.percent / 100 * 1e6 for part in loss}
    expected = {"waiting": 1, "redone": 0.5, "restart": 0.25, "repair": 3}
    assert hours_per_failure == approx(expected, rel=1e-3)


@pytest.mark.parametrize(("tier", "failures"), [(GOLD, 149), (SILVER, 249)])
def test_failures_per_month(tier, failures):
    result = calculate_goodput(GoodputInputs(**tier, **RACK_JOB, cluster_gpus=5184))
    assert round(result.failures_per_month) == failures


def test_best_interval_beats_its_neighbours():
    inputs = SILVER | RACK_JOB | {"checkpoint_write_minutes": 2}
    result = calculate_goodput(GoodputInputs(**inputs))
    assert round(result.best_checkpoint_minutes, 1) == 28.3
    for minutes in (28, 28.6):
        nearby = overhead(**inputs, checkpoint_minutes=minutes).renewal
        assert nearby > result.overhead_at_best_checkpoint_percent


@pytest.mark.parametrize(
    ("model", "recovery", "job_gpus", "discount"),
    [
        ("calculator", "hot-spare", 8, 0.1),
        ("calculator", "hot-spare", 64, 0.2),
        ("calculator", "hot-spare", 512, 1.2),
        ("calculator", "hot-spare", 4096, 8.0),
        ("published", "hot-spare", 4096, 22.2),
        ("published", "cold-spare", 4096, 32.0),
    ],
)
def test_break_even_discount(model, recovery, job_gpus, discount):
    job = {"job_gpus": job_gpus, "recovery": recovery}
    better = getattr(overhead(**GOLD, **job), model)
    worse = calculate_goodput(GoodputInputs(**SILVER, **job, rival_overhead_percent=better))
    assert round(getattr(worse.break_even_discount_percent, model), 1) == discount


def test_published_pretraining_totals():
    gpu_line = 5184 * 720 * 4
    good, poor = overhead(**GOLD_PRETRAINING), overhead(**SILVER, **RACK_JOB)
    gold = 36 * (gpu_line * (1 + good.calculator / 100) + 122_717)
    silver = 36 * (gpu_line * (1 + poor.calculator / 100) + 314_838)
    by_formula = 36 * (gpu_line * (1 + poor.published / 100) + 314_838)
    assert (round(gold / 1e6, 2), round(silver / 1e6, 2)) == (574.91, 661.18)
    assert (round(silver / gold, 2), round(by_formula / gold, 2)) == (1.15, 1.41)
    assert round(36 * gpu_line * (poor.calculator - good.calculator) / (silver - gold)) == 92


def simulated_overheads(job, rng, segments):
    """Play out failures one by one; give the overhead of each stretch of useful work, in %."""
    rate = job.job_gpus / job.mtbf_hours / 60
    tolerant = job.recovery == "fault-tolerant"
    idle_share = 1 if job.recovery == "cold-spare" else job.blast_radius / job.job_gpus
    restart = job.failover_minutes if tolerant else job.init_minutes
    stretch = job.checkpoint_minutes + (0 if tolerant else job.checkpoint_write_minutes)
    for _ in range(segments):
        paid, left = 0.0, stretch
        while (lasted := rng.expovariate(rate)) < left:
            paid += lasted + job.detect_minutes + job.repair_minutes * idle_share
            left = left - lasted if tolerant else stretch
            while (lasted := rng.expovariate(rate)) < restart:
                paid += lasted + job.detect_minutes + job.repair_minutes * idle_share
            paid += restart
        yield 100 * ((paid + left) / job.checkpoint_minutes - 1)


def random_job(seed):
    rng = random.Random(seed)
    return GoodputInputs(
        job_gpus=rng.randint(2000, 12_000),
        mtbf_hours=rng.uniform(8000, 30_000),
        recovery=("cold-spare", "hot-spare", "fault-tolerant")[seed % 3],
        blast_radius=rng.choice([8, 64]),
        detect_minutes=rng.uniform(1, 90),
        repair_minutes=rng.uniform(10, 600),
        checkpoint_minutes=rng.uniform(30, 120),
        checkpoint_write_minutes=rng.uniform(0, 6),
        init_minutes=rng.uniform(2, 40),
        failover_minutes=rng.uniform(2, 30),
    )


@pytest.mark.parametrize("job", [GoodputInputs(**SILVER, **RACK_JOB), *map(random_job, range(15))])
def test_renewal_agrees_with_an_event_simulation(job):
    samples = list(simulated_overheads(job, random.Random(1), 40_000))
    mean = statistics.fmean(samples)
    error = math.sqrt(statistics.fmean((x - mean) ** 2 for x in samples) / len(samples))
    assert error < 0.02 * mean
    assert calculate_goodput(job).overhead_percent.renewal == approx(mean, abs=4 * error)


def test_command_prints_for_people_and_for_programs():
    args = "--job-gpus 4096 --blast-radius 64 --mtbf-hours 15000 --repair-minutes 60".split()  # noqa: SIM905
    assert "57.25%" in goodput(*args)
    priced = goodput(*args, "--price-per-gpu-hour=2.35", "--rival-overhead-percent=0")
    assert "20.91% 82.71% 2.84 17.29%" in " ".join(priced.split())
    assert json.loads(goodput(*args, "--json"))["overhead_percent"]["published"] == approx(48.21333)


def test_a_job_too_large_to_finish_says_so():
    args = "--job-gpus", "100000000", "--mtbf-hours", "1"
    assert "never finish" in goodput(*args)
    assert json.loads(goodput(*args, "--json"))["overhead_percent"]["renewal"] is None


@pytest.mark.parametrize(
    ("bad", "flag"),
    [
        *((f"--mtbf-hours={x}", "--mtbf-hours") for x in (0, -5, "nan", "inf", "1e-320", "ten")),
        ("--cluster-gpus=32", "--job-gpus"),
        ("--checkpoint-minutes=0", "--checkpoint-minutes"),
        ("--detect-minutes=nan", "--detect-minutes"),
        ("--recovery=warm", "--recovery"),
    ],
)
def test_bad_input_names_the_flag(bad, flag):
    with pytest.raises(CommandError, match=f"^{flag}: ") as caught:
        goodput("--job-gpus=64", "--mtbf-hours=15000", bad)
    assert caught.value.returncode == 2
