"""Deeds and their mends in any order: no PDF changes, and every live figure is right."""

from contextlib import ExitStack, nullcontext
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from clustervet.errors import InputError
from clustervet.files.storage import read_bytes
from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from procurement import models
from procurement.services import acceptance, amendments, awards, bids, claim_corrections
from procurement.services.claims import move_claim
from procurement.services.contracts import contract_from_award
from procurement.services.dossiers import issue_comparison, issue_dossier, request_all
from procurement.services.statements import current_statements, issue_statement
from ratings.services.evidence import add_evidence
from tests.procurement.contracts.deeds import WHY, amend
from tests.procurement.contracts.ledger import LOG, MONTHS, START, Ledger, Version
from tests.support import make_bid
from tests.system.walking import undone

BID = """
provider = "Invented {name}"
invented = true
price = {{ currency = "USD", per_gpu_hour = {price} }}
cluster = {{ gpu_model = "H100 SXM", form = "hgx", gpus_per_node = 8 }}
delivery = {{ delay_damages_percent = 25 }}
[sla]
scope = "cluster"
commitment_percent = 99.5
credit_base = "monthly-fee"
credit_steps = [{{ below_percent = 99.5, credit_percent = 10 }}]
"""
BID_PRICES = {"hare": Decimal("23.50"), "tortoise": Decimal("2.10")}
KEYS = {"price": "terms__price__per_gpu_hour", "gpus": "need__gpus"}
ISSUED = ("Dossier", "Comparison", "AcceptanceReport", "Statement", "ClaimLetter")
LATE = date(2027, 5, 5)

names = st.sampled_from(sorted(BID_PRICES))
prices = st.sampled_from(["2.35", "1.99", "3.075"]).map(Decimal)
days = st.sampled_from([date(2027, *day) for day in ((3, 15), (3, 1), (3, 25), (4, 1), (4, 12))])
sums = st.sampled_from(["1000", "20000.50"]).map(Decimal)
picks = st.integers(0, 3)


def refused_if(condition):
    return pytest.raises(InputError) if condition else nullcontext()


def pick(among, number):
    return list(among)[number % len(among)]


running = precondition(lambda self: self.ledger)
tendering = precondition(lambda self: not self.ledger)


def with_claims(**wanted):
    return precondition(lambda self: self.ledger and self.claims(**wanted))


class Procurement(RuleBasedStateMachine):
    def __init__(self, user):
        super().__init__()
        self.user, self.pdfs, self.ledgers, self.withdrawn_bids = user, {}, [], set()
        #: The contract in hand, and the name of the bid whose award stands.
        self.ledger = self.winner = None
        self._rolled_back = ExitStack()
        self._rolled_back.enter_context(undone())

    def teardown(self):
        self._rolled_back.close()

    @property
    def tender(self):
        return models.Tender.unscoped.get()

    @property
    def contract(self):
        return models.Contract.unscoped.get(pk=self.ledger.pk)

    def claims(self, **wanted):
        return models.Claim.unscoped.filter(contract=self.ledger.pk, **wanted)

    # The tender

    @initialize(name=names, amount=sums | st.none(), price=prices, reissued=st.booleans())
    def reach_an_outdated_claim(self, name, amount, price, reissued):
        """Chance alone would seldom get this far."""
        self.award_and_sign(name)
        for month in MONTHS:
            self.draw_up(month)
        self.send(0)
        self.pay_or_mend_the_payment(0, amount)
        self.correct(("price", price))
        if reissued:
            self.reissue(0)

    @tendering
    @rule(name=names)
    def withdraw_or_reinstate_bid(self, name):
        deed = bids.reinstate_bid if name in self.withdrawn_bids else bids.withdraw_bid
        deed(self.tender.bids.get(name=name), **WHY)
        self.withdrawn_bids ^= {name}

    @tendering
    @rule()
    def compare(self):
        with refused_if(self.withdrawn_bids == set(BID_PRICES)):
            issue_comparison(self.tender)

    @tendering
    @rule(name=names)
    def award_and_sign(self, name):
        with refused_if(name in self.withdrawn_bids):
            # An earlier contract's logs are evidence on the bid, which outdates its dossier.
            bid = self.tender.bids.get(name=name)
            issue_dossier(bid, user=self.user)
            award = awards.record_award(bid, reason="Best", by=self.user)
            contract = contract_from_award(award, signed_on=date(2026, 12, 10))
            hints = Hints(nodes=8, watched_from=START, watched_to=LATE)
            add_evidence(contract.fleet, LOG, name="log.csv", hints=hints, owner=contract.owner)
            run_until_idle()
            self.ledger = Ledger(contract.pk, {"price": BID_PRICES[name], "gpus": 64})
            self.ledgers.append(self.ledger)
            self.winner = name

    @precondition(lambda self: self.ledger and self.ledger.ended_on)
    @rule()
    def undo_award(self):
        awards.undo_award(self.tender.award, **WHY)
        self.ledger = self.winner = None

    # The contract

    def _version(self, day, term, value):
        ledger, since = self.ledger, day or date.min
        is_news = ledger.on(since, term) != value
        with refused_if(is_news and since > (ledger.ended_on or date.max)):
            made = amend(self.contract, day, **{KEYS[term]: str(value)})
            assert bool(made) == is_news
            if made:
                ledger.versions.append(Version(made.pk, since, term, value))

    @running
    @rule(change=st.tuples(st.just("price"), prices) | st.just(("gpus", 32)))
    def correct(self, change):
        self._version(None, *change)

    @running
    @rule(day=days, price=prices)
    def amend_the_price(self, day, price):
        self._version(day, "price", price)

    @precondition(lambda self: self.ledger and self.ledger.versions)
    @rule(number=picks)
    def withdraw_or_reinstate_version(self, number):
        version = pick(self.ledger.versions, number)
        deed = amendments.withdraw_amendment if version.stands else amendments.reinstate_amendment
        deed(models.Amendment.unscoped.get(pk=version.pk), **WHY)
        version.stands = not version.stands

    @running
    @rule(day=days)
    def end_or_undo_the_end(self, day):
        if self.ledger.ended_on:
            amendments.undo_end(self.contract, **WHY)
        else:
            amendments.end_contract(self.contract, ended_on=day, **WHY)
        self.ledger.ended_on = None if self.ledger.ended_on else day

    @running
    @rule(for_good=st.booleans())
    def withdraw_the_contract(self, for_good):
        if not self.ledger.ended_on:
            with pytest.raises(InputError, match="First withdraw that contract"):
                self.undo_award()
        amendments.withdraw_contract(self.contract, **WHY)
        self.ledger.withdrawn = True
        if for_good:
            self.undo_award()
        else:
            self.all_is_right()
            amendments.reinstate_contract(self.contract, **WHY)
            self.ledger.withdrawn = False

    @running
    @rule(day=days | st.none())
    def deliver(self, day):
        tranche = self.contract.tranches.get()
        if day:
            acceptance.correct_delivery(tranche, delivered_on=day, **WHY)
        else:
            acceptance.withdraw_delivery(tranche, **WHY)
        self.ledger.delivered_on = day

    @precondition(lambda self: self.ledger and not _current_reports(self.contract))
    @rule()
    def report(self):
        assert not acceptance.issue_report(self.contract.tranches.get(), as_of=LATE).is_stale

    @precondition(lambda self: self.ledger and self.ledger.drawn != set(MONTHS))
    @rule(month=st.sampled_from(MONTHS))
    def draw_up(self, month):
        with refused_if(not self.ledger.days(month)):
            issue_statement(self.contract, month)
            self.ledger.drawn.add(month)

    # Claims

    @with_claims(state="draft", withdrawn_at=None)
    @rule(number=picks)
    def send(self, number):
        draft = pick(self.claims(state="draft", withdrawn_at=None), number)
        claim = move_claim(draft, "sent", on=LATE)
        self.ledger.sent[claim.pk] = self.ledger.credit(claim.month)

    @with_claims(state__in=("sent", "paid"), withdrawn_at=None)
    @rule(number=picks, amount=sums | st.none())
    def pay_or_mend_the_payment(self, number, amount):
        ledger = self.ledger
        claim = pick(self.claims(state__in=("sent", "paid"), withdrawn_at=None), number)
        if claim.state == "sent":
            move_claim(claim, "paid", on=LATE, amount=amount)
            rest = max(ledger.sent[claim.pk] - ledger.received(claim.month), 0)
            ledger.paid[claim.pk] = claim.month, amount or rest
        elif amount:
            claim_corrections.correct_payment(claim, amount=amount, **WHY)
            ledger.paid[claim.pk] = claim.month, amount
        else:
            claim_corrections.withdraw_payment(claim, **WHY)
            del ledger.paid[claim.pk]

    def _outdated(self):
        sent = self.claims(pk__in=self.ledger.sent)
        return [claim for claim in sent if claim.is_stale and not claim.replaced_by]

    @precondition(lambda self: self.ledger and self._outdated())
    @rule(number=picks)
    def reissue(self, number):
        claim = pick(self._outdated(), number)
        with refused_if(not self.ledger.credit(claim.month)):
            assert claim_corrections.reissue_claim(claim, **WHY).awaits_sending

    @with_claims()
    @rule(number=picks)
    def withdraw_or_reinstate_claim(self, number):
        claim = pick(self.claims(), number)
        if claim.is_withdrawn:
            claim_corrections.reinstate_claim(claim, **WHY)
        else:
            claim_corrections.withdraw_claim(claim, **WHY)

    @with_claims(state="sent")
    @rule(number=picks)
    def take_back_the_sending(self, number):
        claim = pick(self.claims(state="sent"), number)
        with refused_if(self.claims(month=claim.month, version__gt=claim.version).exists()):
            claim_corrections.correct_claim(claim, state="draft", **WHY)
            del self.ledger.sent[claim.pk]

    # What must hold once the jobs have run

    @invariant()
    def all_is_right(self):
        run_until_idle()
        assert not list(Job.unscoped.exclude(status="done").values_list("task", "error"))
        self._check_pdfs()
        self._check_tender()
        for ledger in self.ledgers:
            contract = models.Contract.unscoped.get(pk=ledger.pk)
            _check_statements(contract, ledger)
            _check_claims(contract, ledger)
            for report in _current_reports(contract):
                damages = report.contents.schedule.damages
                assert (damages.amount if damages else 0) == ledger.damages(LATE)

    def _check_pdfs(self):
        kinds = {name: getattr(models, name).unscoped.select_related("pdf") for name in ISSUED}
        kinds["sent"] = models.Claim.unscoped.filter(sent_on__isnull=False)
        now = {(name, row.pk): read_bytes(row.pdf) for name in kinds for row in kinds[name].all()}
        sent = {pk for ledger in self.ledgers for pk in ledger.sent}
        kept = {key: pdf for key, pdf in self.pdfs.items() if key[0] != "sent" or key[1] in sent}
        assert kept.items() <= now.items()
        self.pdfs = now

    def _check_tender(self):
        tender = self.tender
        assert (tender.award and tender.award.bid.name) == self.winner
        for comparison in tender.comparisons.filter(stale_since=None):
            compared = {bid.name for bid in comparison.contents.bids}
            assert compared == set(BID_PRICES) - self.withdrawn_bids


def _current_reports(contract):
    return contract.tranches.get().reports.filter(stale_since=None)


def _check_statements(contract, ledger):
    statements = current_statements(contract)
    assert {each.month for each in statements} == ledger.drawn
    for statement in statements:
        month = statement.month
        assert statement.withdrawn == statement.is_stale == (not ledger.days(month))
        if not statement.withdrawn:
            assert statement.availability_percent == pytest.approx(ledger.availability(month))
            assert statement.credit.amount == ledger.credit(month)


def _check_claims(contract, ledger):
    claims = list(contract.claims.all())
    assert {month for month in ledger.drawn if ledger.credit(month)} <= {c.month for c in claims}
    for claim in claims:
        credit, received = ledger.credit(claim.month), ledger.received(claim.month)
        assert claim.received.amount == received
        if claim.pk in ledger.sent:
            assert claim.amount.amount == ledger.sent[claim.pk]
            assert claim.is_stale or claim.amount.amount == credit
        elif credit:
            assert (claim.state, claim.is_stale, claim.amount.amount) == ("draft", False, credit)
            assert claim.outstanding.amount == credit - received
            assert not claim.replaces or claim.letter.carried.amount == received
        else:
            assert claim.state == "dropped"


@pytest.mark.usefixtures("quick_pdfs", "quick_assessments")
@pytest.mark.one_database
def test_no_pdf_changes_and_every_live_figure_is_right(procurer):
    for name, price in BID_PRICES.items():
        bid = make_bid(procurer, name, toml=BID.format(name=name, price=price))
    request_all(bid.tender)
    run_until_idle()
    run_state_machine_as_test(
        seed(13)(lambda: Procurement(procurer)),
        settings=settings(
            max_examples=8,
            stateful_step_count=30,
            deadline=None,
            database=None,
            # Shrinking would take many minutes, and a failure prints its steps as it is.
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
