"""Leaving something out of a bid never moves it up into a verdict to proceed."""

import copy
import random
from dataclasses import replace
from functools import cache

import pytest

from clustervet import schema
from clustervet.errors import InputError
from clustervet.provenance import Basis
from pricing.costing.analysis import analyse
from procurement.assessment.assess import assess_bid
from procurement.assessment.deal_breakers import find_deal_breakers
from procurement.assessment.decision import decide
from procurement.assessment.must_haves import check_must_haves
from procurement.assessment.repricing import offer_of
from procurement.assessment.snapshot import Verdict
from procurement.risks.assess import assess_risks
from procurement.terms.bid import BidTerms
from ratings.scoring.admissible import reliability_of
from ratings.scoring.engine import score
from ratings.scoring.method import shipped_method
from tests.procurement.builders import AS_OF, BID, bid_inputs, sound_evidence

EVIDENCE = sound_evidence()
UNSECURED = {"percent": 25, "credited": "last-months", "security": "none", "due": "2027-01-01"}
BAD_TERMS = {
    "valid_until": "2026-11-01",
    "attestations": [],
    "cluster__nodes": 32,
    "cluster__gpus_per_node": 4,
    "cluster__gpu_model": "A100 SXM 80GB",
    "cluster__region": "Elsewhere",
    "cluster__scheduler": "none",
    "parties__signer_is_special_purpose": True,
    "prepayment": UNSECURED,
    "sla__down_means": "connectivity",
    "sla__commitment_percent": 90,
    "sla__sole_remedy": True,
    "sla__exclusions": ["Hardware failure"],
    "sla__credit_steps": [],
    "delivery__ready_on": "2027-06-01",
    "delivery__billing_starts": "signature",
    "capacity__gpus_uncommitted": 0,
    "capacity__hardware_funded": False,
    "finances__agency_rating": "CCC",
}
STRICT = {
    "must_haves": {
        "scheduler": "slurm",
        "regions": ["Canada"],
        "attestations": ["SOC 2"],
        "minimum_sla_percent": 99,
        "delivery_by": "2027-02-01",
        "one_supplier": True,
        "maximum_unsecured_prepayment_percent": 10,
    }
}


ACCOUNTS = BID["finances"]["statements"][0]
BURNING = ACCOUNTS | {"period_end": "2026-09-30", "operating_cash_flow": -100e6, "months": 3}
BAD = {term: {term: value} for term, value in BAD_TERMS.items()} | {
    name: {
        "delivery__ready_on": None,
        "price__tranches": [{"gpus": 256, "delivery": day} for day in days],
    }
    for name, days in (("short", ["2027-01-01"]), ("late", ["2027-01-01", "2027-06-01"]))
}
BAD["a short lease"] = {"capacity__site_owned": False, "capacity__site_lease_ends": "2027-06-01"}
BAD["resale"] = dict.fromkeys(("parties__hardware_owner", "parties__site_operator"), "Other Ltd")
BAD["a bad quarter"] = {
    "finances__statements": [ACCOUNTS, BURNING],
    "finances__newest_accounts_to": "2026-09-30",
}


def verdict(inputs):
    """`assess_bid` without the asks, which cost most and decide nothing."""
    offer = replace(offer_of(inputs, None), speed=None)
    rating, reliability, cost = _rated(inputs.bid.cluster, inputs.tender, offer)
    inputs = replace(inputs, evidence=replace(EVIDENCE, cluster=inputs.bid.cluster))
    risks = assess_risks(
        tender=inputs.tender,
        bid=inputs.bid,
        evidence=inputs.evidence,
        scorecard=rating,
        cost=cost,
        as_of=AS_OF,
    )
    must_haves = check_must_haves(inputs, rating, reliability.watched_days, risks.financing)
    deal_breakers = find_deal_breakers(risks, inputs.tender.must_haves)
    return decide(rating, cost, risks, must_haves, deal_breakers).verdict


@cache
def _rated(cluster, tender, offer):
    evidence = replace(EVIDENCE, cluster=cluster)
    reliability = reliability_of(evidence, AS_OF)
    cost = analyse(tender.need, replace(offer, reliability=reliability), as_of=AS_OF)
    return score(evidence, shipped_method(), AS_OF), reliability, cost


def less(terms):
    """Every way to leave out one group, term, row of a list or cell of a row, with its path."""
    keys = range(len(terms)) if isinstance(terms, list) else terms
    for key in keys:
        rest = copy.copy(terms)
        del rest[key]
        # An empty list states that there are none, which is more than silence.
        if rest != [] and not (isinstance(terms, list) and not isinstance(terms[key], dict)):
            yield (key,), rest
        if isinstance(terms[key], dict | list):
            for path, inner in less(terms[key]):
                whole = copy.copy(terms)
                whole[key] = inner
                yield (key, *path), whole


def assert_silence_never_lifts(changes, tender, groups=None):
    inputs, order = bid_inputs(tender=tender, **changes), list(Verdict)
    before = verdict(inputs)
    for path, terms in less(schema.dump(inputs.bid, brief=True)):
        if groups and path[0] not in groups:
            continue
        try:
            bid = schema.load(BidTerms, terms)
        except InputError:
            continue
        after = verdict(replace(inputs, bid=bid))
        assert not after.proceeds or order.index(after) >= order.index(before), path
    return before


@pytest.mark.parametrize("name", BAD)
def test_withholding_any_part_of_a_bad_term_never_lifts_a_bid(name):
    groups = {term.partition("__")[0] for term in BAD[name]}
    lax, strict = (assert_silence_never_lifts(BAD[name], each, groups) for each in ({}, STRICT))
    assert (lax, strict) != (Verdict.PROCEED, Verdict.PROCEED)


@pytest.mark.parametrize("seed", range(2))
def test_withholding_anything_never_lifts_a_mixed_bid(seed):
    chosen = random.Random(seed).sample(sorted(BAD), 3)
    changes = {term: value for name in chosen for term, value in BAD[name].items()}
    assert_silence_never_lifts(changes, STRICT if seed else {})


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"price__tranches": [{"gpus": 256, "delivery": "2027-06-01"}]}, "not both"),
        ({"finances__statements": [ACCOUNTS, BURNING]}, "after newest_accounts_to"),
    ],
)
def test_a_bid_cannot_hold_a_better_promise_in_reserve(changes, said):
    with pytest.raises(InputError, match=said):
        bid_inputs(**changes)


def answering(refused, withheld, evidence):
    answers = tuple(
        replace(answer, answer="no", basis=Basis.CLAIMED, independent=False)
        if answer.criterion in refused
        else answer
        for answer in evidence.answers
        if answer.criterion not in withheld
    )
    cluster = {"cluster__scheduler": "kubernetes"}
    return assess_bid(bid_inputs(evidence=replace(evidence, answers=answers), **cluster)).decision


def without_isolation_tests():
    sound = sound_evidence()
    tests, report = sound.files
    kept = tuple(
        row for row in tests.measurements if not row.metric.startswith(("isolation.", "audit.bmc"))
    )
    return replace(sound, files=(replace(tests, measurements=kept), report))


ASKED = [criterion.id for criterion in shipped_method().criteria if criterion.question]
VETOES = [criterion.id for criterion in shipped_method().criteria if criterion.veto]


@pytest.mark.parametrize("evidence", [EVIDENCE, without_isolation_tests()], ids=["tested", "not"])
@pytest.mark.parametrize("veto", VETOES)
def test_withholding_a_no_on_a_veto_question_never_lifts_a_bid(veto, evidence):
    before, after = (answering({veto}, hidden, evidence) for hidden in ((), {veto}))
    assert not after.verdict.proceeds or before.verdict.proceeds


def test_a_passed_test_leaves_its_veto_question_to_be_asked():
    answers = tuple(each for each in EVIDENCE.answers if each.criterion != "bmc-isolation")
    snapshot = assess_bid(bid_inputs(evidence=replace(EVIDENCE, answers=answers)))
    assert snapshot.rating.finding("bmc-isolation").status == "met"
    assert snapshot.decision.verdict is Verdict.NOT_ENOUGH_EVIDENCE
    assert snapshot.questions[0].key == "answers.bmc-isolation"


def test_an_unanswered_veto_question_is_not_enough_evidence():
    evidence, veto = without_isolation_tests(), {"tenant-privacy"}
    assert answering((), (), evidence).verdict is Verdict.PROCEED
    assert answering(veto, (), evidence).verdict is Verdict.DO_NOT_PROCEED
    assert answering(veto, veto, evidence).verdict is Verdict.NOT_ENOUGH_EVIDENCE


@pytest.mark.parametrize("seed", range(6))
def test_withholding_many_noes_never_lifts_a_bid(seed):
    rng, harmless = random.Random(seed), [name for name in ASKED if name not in VETOES]
    refused = rng.sample(harmless, len(harmless) - 4 * seed)
    evidence = replace(without_isolation_tests(), incidents=(), windows=())
    before = answering(refused, (), evidence).verdict
    after = answering(refused, rng.sample(refused, len(refused) * 3 // 4), evidence).verdict
    assert before.proceeds or not after.proceeds
