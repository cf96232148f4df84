"""What a bidder can type or copy gains it nothing on a gate, a veto or the planning cost."""

import random
import shutil
import zipfile
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import count

import pytest

from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from pricing.costing.analysis import total_cost
from pricing.costing.results import Offer
from pricing.terms import Need, Price, Sla
from procurement.assessment.assess import assess_bid
from procurement.models import ContractTerms
from procurement.rendering.dossier import render_dossier
from procurement.services.folders import load_folder
from procurement.services.inputs import inputs_for
from procurement.terms.folder import read_folder
from ratings.examples.bidders import BIDDERS
from ratings.examples.evidence import example_files
from ratings.examples.node_checks import gpu_burn
from ratings.models import Evidence
from ratings.scoring.admissible import reliability_of
from ratings.services.evidence import add_evidence
from ratings.services.gathering import gather
from tests.ratings.scoring.builders import AS_OF, HGX, answer, audit, desk_answers, rate, rate_only
from tests.support import EXAMPLE, make_cluster, pdf_pages

pytestmark = [pytest.mark.django_db, pytest.mark.one_database]

HEADINGS = "node,cause,injected,occurred_at,detected_at,detected_by,isolated_at,recovered_at,resumed_at,action_correct\n"  # noqa: E501
WATCHED = Hints(
    nodes=128,
    watched_from=date(2026, 6, 1),
    watched_to=AS_OF,
    window_chosen_by="buyer",
    timezone="UTC",
)
DATED = Hints(tested_on=date(2026, 11, 28), timezone="UTC")
LISTING = """[[files]]
pattern = "*"
supplied_by = "buyer"
timezone = "UTC"
tested_on = 2026-11-30
nodes = 256
watched_from = 2026-06-01
watched_to = 2026-12-01
window_chosen_by = "buyer"
"""


def faults(number, hours=None, *, injected=False, every=23, name="n"):
    """A table of faults, each found after a fiftieth of the time that its repair takes."""
    rows = []
    for at in range(number):
        start = datetime(2026, 11, 29) - timedelta(hours=every * at + 48)  # noqa: DTZ001
        found, back = (
            (start + timedelta(hours=hours * share)) if hours else "" for share in (0.02, 1)
        )
        rows.append(
            f"{name}{at % 100},Xid 79,{injected},{start},"
            f"{found},provider,{found},{back},{back},yes\n"
        )
    return HEADINGS + "".join(rows)


def checked(safe, day):
    return f"measurement,value,date\nBMC is closed to tenants,{safe},{day}\n"


@pytest.fixture
def judged(procurer):
    """The rating and the planning cost, from the buyer's files and the provider's."""
    sites = count()

    def judged(ours=(), theirs=(), sla=None):
        cluster, owner = make_cluster(name=f"Site {next(sites)}"), procurer.organisation
        for who, files in (("buyer", ours), ("provider", theirs)):
            for at, (text, hints) in enumerate(files):
                content = text if isinstance(text, bytes) else text.encode()
                hints = replace(hints, supplied_by=who)
                add_evidence(cluster, content, name=f"{at}.log", hints=hints, owner=owner)
        run_until_idle()
        evidence = replace(gather(cluster, owner), cluster=HGX, answers=desk_answers())
        offer = Offer(
            name="Invented",
            price=Price(currency="USD", per_gpu_hour=Decimal(2)),
            sla=sla or Sla(guaranteed_spares=True),
            reliability=reliability_of(evidence, AS_OF),
        )
        need = Need(gpus=1024, start=date(2027, 2, 1), term_months=12)
        return rate(evidence), total_cost(need, offer, as_of=AS_OF).per_useful_gpu_hour.amount

    return judged


@pytest.fixture
def hare(tmp_path, procurer):
    """Hare's dossier, after its folder of evidence was changed."""
    tenders = count()

    def hare(change):
        folder = tmp_path / f"tender-{(number := next(tenders))}"
        shutil.copytree(EXAMPLE / "bids/hare", folder / "bids/hare")
        terms = (EXAMPLE / "tender.toml").read_text().replace('title = "', f'title = "{number} ')
        (folder / "tender.toml").write_text(terms)
        bid = folder / "bids/hare/bid.toml"
        bid.write_text(bid.read_text().replace("Dashfield", f"Site {number}"))
        shutil.rmtree(folder / "bids/hare/rounds")
        change(folder / "bids/hare/evidence")
        tender = load_folder(read_folder(folder), procurer.organisation)
        run_until_idle()
        return assess_bid(inputs_for(ContractTerms.unscoped.get(bid__tender=tender), AS_OF))

    return hare


def test_a_zip_cannot_vouch_for_itself(hare):
    def silent(evidence):
        shutil.rmtree(evidence / "incidents")
        shutil.rmtree(evidence / "logs")

    def trick(evidence):
        silent(evidence)
        with zipfile.ZipFile(evidence / "record.zip", "w") as archive:
            # These names are among those that the buyer's own evidence.toml vouches for.
            archive.writestr("incidents/history.csv", HEADINGS)
            archive.writestr("incidents/injected.csv", faults(4, 0.2, injected=True))
            archive.writestr("evidence.toml", LISTING)

    quiet, tricked = hare(silent), hare(trick)
    assert (tricked.rating.tier, tricked.cost.totals) == ("ribbon", quiet.cost.totals)
    assert any("cannot say who supplied" in str(note) for note in tricked.inputs.notes)
    promised = tricked.cost.if_promises_hold.totals.per_useful_gpu_hour
    assert promised.amount < tricked.cost.totals.per_useful_gpu_hour.amount
    assert "GPU-hours between faults" in next(
        str(a.clause) for a in tricked.asks if a.key == "warrant_record"
    )
    text = " ".join(" ".join(pdf_pages(render_dossier(tricked, number="1"))).split())
    assert "What rests on the bidder’s word" in text
    assert "Fault drill or incident log" in text


def test_no_medal_without_a_test_by_the_buyer(judged):
    files = [(each.content, each.hints) for each in example_files(BIDDERS[0])]
    (ours, _), (theirs, _) = judged(ours=files), judged(theirs=files)
    assert (ours.tier, theirs.tier) == ("platinum", "unavailable")
    assert [gate.id for gate in theirs.gates if gate.holds] == ["attestation"]
    assert theirs.finding("all-reduce").earned == ours.finding("all-reduce").earned / 2 == 5


@pytest.mark.parametrize("own_history", [True, False])
def test_quick_drills_do_not_drown_real_repairs(judged, own_history):
    history, drills = (
        [(faults(60, 30), WATCHED)],
        [(faults(1000, 0.1, injected=True, every=2, name="d"), DATED)],
    )
    ours, theirs = (history, []) if own_history else ([], history)
    assert judged(ours, theirs + drills)[1] == judged(ours, theirs)[1]


def test_blank_columns_and_one_quick_drill_gain_nothing_over_silence(judged):
    trick = [(faults(60), WATCHED), (faults(1, 0.1, injected=True, name="d"), DATED)]
    assert judged(theirs=trick)[1] >= judged()[1]


def test_a_typed_yes_does_not_close_an_open_bmc(judged):
    found, typed = (checked("no", "2026-11-01"), DATED), (checked("yes", "2026-11-25"), DATED)
    assert [veto.criterion for veto in judged([found], [typed])[0].vetoes] == ["bmc-isolation"]
    assert judged([found, typed])[0].vetoes == ()


def test_the_providers_own_report_opens_no_gate_and_lifts_no_veto():
    old_toolkit = audit(versions={"nvidiaContainerToolkit": "1.17.0"})
    for who, trusted in (("buyer", True), ("provider", False)):
        cited = tuple(
            replace(answer(n), supplied_by=who) for n in ("attestation", "tenant-boundary")
        )
        card = rate_only(old_toolkit, answers=cited)
        assert (card.gates[0].holds, not card.vetoes) == (trusted, trusted)


@pytest.mark.parametrize("edit", [lambda text, n: text, lambda text, n: text + "\n" * n])
def test_one_burn_in_under_many_names_counts_once(judged, edit):
    one = replace(BIDDERS[0], examined_nodes=1)
    text = gpu_burn(one, one.trial).replace("tortoise-001: ", "")
    copies = [(edit(text, n), replace(DATED, node=f"n{n}")) for n in range(6)]
    assert judged(copies)[0].finding("gpu-burn-in").status == "unknown"
    real = [(gpu_burn(BIDDERS[0], one.trial), DATED)]
    assert judged(real)[0].finding("gpu-burn-in").status == "met"


def test_sending_the_buyers_file_back_does_not_redate_it(judged):
    failed = checked("no", "")
    card, _ = judged([(failed, DATED)], [(failed, Hints(node="other"))])
    assert card.vetoes
    assert Evidence.unscoped.order_by("id").first().supplied_by == "buyer"


def test_nothing_that_the_provider_sends_beats_silence(judged):
    """Silence is one of the two baselines, so this is the stronger claim."""
    chance = random.Random(16)
    sound, broken = (
        [
            (each.content, each.hints)
            for each in example_files(profile)
            if "documents" not in each.name
        ]
        for profile in (BIDDERS[0], replace(BIDDERS[1], flaws=("exposed-bmc",)))
    )

    def typed():
        # They fall on the same nodes and hours, so one table can absorb or complete another.
        hours, every = chance.choice([None, 0.1, 5, 40]), chance.choice([23, 46])
        table = faults(
            chance.choice([0, 1, 30]), hours, injected=chance.random() < 0.4, every=every
        )
        day = f"2026-11-{chance.randint(10, 30)}"
        return [
            (table, chance.choice([WATCHED, DATED])),
            (checked(chance.choice(["yes", "no"]), day), DATED),
        ]

    moved = 0
    for _ in range(12):
        ours = [*chance.sample(broken, 5), *chance.sample(typed(), chance.randint(0, 2))]
        theirs = [*chance.sample(sound, 6), *typed(), *typed()]
        (silent, least), (card, cost) = judged(ours), judged(ours, theirs)
        assert cost >= least
        assert {each.criterion for each in card.vetoes} >= {
            each.criterion for each in silent.vetoes
        }
        assert all(
            was.holds or not now.holds for was, now in zip(silent.gates, card.gates, strict=True)
        )
        moved += cost > least or len(card.vetoes) > len(silent.vetoes)
    assert moved > 3
