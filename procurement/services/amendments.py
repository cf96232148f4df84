"""Corrects and amends a contract, ends it early, and withdraws one that was entered by mistake."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import date, timedelta

from django.db import transaction

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import check_reason, reinstate, withdraw
from clustervet.errors import ClashError, InputError, Problem
from clustervet.files.models import StoredFile
from clustervet.files.storage import read_bytes, store_json
from clustervet.i18n.messages import msg
from pricing.services.rates import rates_as_of
from procurement.assessment.inputs import BidInputs
from procurement.assessment.snapshot import Snapshot
from procurement.documents.reviews import request_billing_review, request_review
from procurement.models import Amendment, Bid, Contract
from procurement.services.acceptance import review_reports
from procurement.services.awards import check_award_stands
from procurement.services.contract_lock import lock_contract, lock_standing
from procurement.services.contracts import check_signing, check_title_free
from procurement.services.days import check_signed_on, check_within_term
from procurement.services.statements import follow_tranches
from procurement.services.tenders import provider_for, revision_of
from procurement.services.tranches import fit_tranches
from procurement.terms.amending import Agreement, Change, changes_between, with_changes
from procurement.terms.citing import less_outdated_citations
from procurement.terms.parsing import check_terms
from procurement.terms.sizing import resized
from procurement.upgrades import load_snapshot
from ratings.records import ClusterEvidence

_DETAILS = ("title", "reference", "signed_on", "timezone")
#: These hold for the whole of a contract, so they cannot change from a day.
_LIFELONG = (*_DETAILS, "need.start", "need.currency", "terms.price.currency", "terms.provider")


def agreement_of(contract: Contract, day: date | None = None) -> Agreement:
    """As in force on `day`, or with none from the start."""
    return _agreement(contract, contract.terms_on(day) if day else contract.baseline)


def _agreement(contract: Contract, terms: Snapshot) -> Agreement:
    details = {name: getattr(contract, name) for name in _DETAILS}
    return Agreement(need=terms.inputs.tender.need, terms=terms.inputs.bid, **details)


@transaction.atomic
def amend_contract(
    contract: Contract,
    agreement: Agreement,
    *,
    effective_on: date | None = None,
    reason: str,
    user: User | None,
) -> Amendment | None:
    """With no day, it is a correction from the start. None if the contract says so already."""
    lock_standing(contract)
    if effective_on:
        schema.check(schema.Day, effective_on, place="effective_on")
    before = agreement_of(contract, effective_on)
    after = _completed(before, agreement)
    # A contract with no tender is costed in its price's currency, unless it was given another.
    follows_price = not contract.award_id and after.need.currency == before.terms.price.currency
    if follows_price and not effective_on:
        after = replace(after, need=replace(after.need, currency=after.terms.price.currency))
    changes = changes_between(before, after)
    if not changes:
        return None
    reason = check_reason(reason)
    if effective_on:
        _check_amendable(contract, effective_on, changes)
        _check_total_follows(before, after)
    with _documents_following(contract, user):
        last = contract.amendments.first()
        amendment = Amendment.objects.create(
            contract=contract,
            version=last.version + 1 if last else 2,
            effective_on=effective_on,
            changes=[asdict(change) for change in changes],
            reason=reason,
            created_by=user,
        )
        _restate(contract, amendment)
        # Only when they change, so that a day which is already on record blocks no other mend.
        if (after.signed_on, after.need.start) != (before.signed_on, before.need.start):
            check_signed_on(contract.signed_on, contract.latest_terms)
    detail = f"Version {amendment.version}. {reason}"
    log_activity(user, "amended" if effective_on else "corrected", contract, detail)
    return amendment


def _completed(before: Agreement, after: Agreement) -> Agreement:
    if before.terms.provider and not after.terms.provider:
        raise InputError(msg("contract.no_provider", "name the provider"), place="provider")
    terms, old = revision_of(before.terms, after.terms), before.terms.price
    if after.need.gpus != before.need.gpus and terms.price.gpus == old.gpus:
        terms = resized(terms, after.need)
    if (
        after.need.term_months != before.need.term_months
        and terms.price.term_months == old.term_months
    ):
        terms = replace(terms, price=replace(terms.price, term_months=None))
    return replace(after, terms=terms)


def _check_amendable(contract: Contract, day: date, changes: list[Change]) -> None:
    cause = msg("amendment.lifelong", "cannot change from a date; correct it from the start")
    if fixed := [Problem(cause, place=each.key) for each in changes if each.key in _LIFELONG]:
        raise InputError.of(fixed)
    if day < contract.signed_on:
        cause = msg(
            "tranche.before_signing",
            "should not be before signing, on {day}",
            day=contract.signed_on,
        )
        raise InputError(cause, place="effective_on")
    # An extension may begin on the day after the term.
    if day > (contract.ended_on or contract.term_ends_on + timedelta(days=1)):
        cause = msg("amendment.late", "is after the last day, {day}", day=contract.last_day)
        raise InputError(cause, place="effective_on")


def _check_total_follows(before: Agreement, after: Agreement) -> None:
    """Left as it was, a price for the whole term would be spread over the new months and GPUs."""

    def extent(each: Agreement) -> tuple[int, int]:
        price = each.terms.price
        return price.term_months or each.need.term_months, price.gpus or each.need.gpus

    total = after.terms.price.total
    if total and total == before.terms.price.total and extent(before) != extent(after):
        cause = msg(
            "amendment.total",
            "is the price of the whole term, so give the new one with the new term or size",
        )
        raise InputError(cause, place="terms.price.total")


@transaction.atomic
def withdraw_amendment(amendment: Amendment, *, reason: str, user: User | None) -> None:
    lock_standing(contract := amendment.contract)
    if withdraw(amendment, reason=reason, user=user):
        with _documents_following(contract, user):
            _restate(contract)


@transaction.atomic
def reinstate_amendment(amendment: Amendment, *, reason: str, user: User | None) -> None:
    lock_standing(contract := amendment.contract)
    if reinstate(amendment, reason=reason, user=user):
        with _documents_following(contract, user):
            _restate(contract)


@contextmanager
def _documents_following(contract: Contract, user: User | None) -> Iterator[None]:
    """The first review records any grounds that an older release did not keep."""
    for tranche in contract.tranches.all():
        review_reports(tranche)
    yield
    contract.refresh_from_db()
    for tranche in contract.tranches.all():
        review_reports(tranche)
    follow_tranches(contract, user)
    request_billing_review(contract)


def _restate(contract: Contract, new: Amendment | None = None) -> None:
    """Lay the standing corrections over the contract as entered, and the amendments over those."""
    contract.first_snapshot = entered = contract.first_snapshot or contract.snapshot
    first = load_snapshot(Snapshot, read_bytes(entered))
    versions = list(Amendment.unscoped.filter(contract=contract).order_by("version"))
    standing = [each for each in versions if not each.is_withdrawn]
    # The earliest version to change a detail has the value that was entered.
    olds = [c for each in reversed(versions) for c in each.listed if c.key in _DETAILS]
    start = with_changes(_agreement(contract, first), [replace(c, new=c.old) for c in olds])
    known = [(contract.baseline.inputs, contract.snapshot), (first.inputs, entered)]

    def stored(agreement: Agreement) -> StoredFile:
        from procurement.assessment.assess import assess_bid

        inputs = _inputs(contract, first.inputs, start, agreement)
        if same := [file for other, file in known if other == inputs]:
            return same[-1]
        check_terms(inputs.tender)
        check_terms(inputs.bid)
        return store_json(assess_bid(inputs))

    with _blamed_on(None, new):
        corrections = [c for each in standing if not each.effective_on for c in each.listed]
        agreement = with_changes(start, corrections)
        _set_details(contract, agreement)
        contract.snapshot = stored(agreement)
    for day, _, each in sorted((a.effective_on, a.version, a) for a in standing if a.effective_on):
        with _blamed_on(each, new):
            before, agreement = agreement.terms, with_changes(agreement, each.listed)
            # The documents that were signed do not say what was agreed since.
            agreement = replace(agreement, terms=less_outdated_citations(before, agreement.terms))
            each.snapshot = stored(agreement)
            amended = load_snapshot(Snapshot, read_bytes(each.snapshot))
            check_within_term(day, amended, place="effective_on")
        each.save(update_fields=["snapshot"])
    contract.save()
    contract.refresh_from_db()
    _describe_own_cluster(contract, first.inputs)
    fit_tranches(contract)


@contextmanager
def _blamed_on(version: Amendment | None, new: Amendment | None) -> Iterator[None]:
    """A fault in what was just typed is reported as it is. Any other is a clash with the record."""
    try:
        yield
    except InputError as error:
        if new and new.effective_on == (version and version.effective_on):
            raise
        cause = msg(
            "amendment.clash",
            "That does not fit the contract's other versions ({faults}). Withdraw the later "
            "version first.",
            faults=f"version {version.version}: {error}" if version else str(error),
        )
        raise ClashError(cause) from None


def _set_details(contract: Contract, agreement: Agreement) -> None:
    check_signing(agreement.signed_on, agreement.timezone, agreement.reference)
    schema.check(schema.Name, agreement.title, place="title")
    days = [
        *contract.tranches.filter(dropped=False).values_list("delivered_on", flat=True),
        *contract.amendments.filter(withdrawn_at=None).values_list("effective_on", flat=True),
        contract.ended_on,
    ]
    if earlier := [day for day in days if day and day < agreement.signed_on]:
        cause = msg(
            "contract.signed_late",
            "is after a delivery, an amendment or the contract's end, on {day}",
            day=min(earlier),
        )
        raise InputError(cause, place="signed_on")
    for name in _DETAILS:
        setattr(contract, name, getattr(agreement, name))
    check_title_free(contract)


def _inputs(contract: Contract, first: BidInputs, start: Agreement, now: Agreement) -> BidInputs:
    """What entering it this way in the first place would have given."""
    inputs = replace(first, tender=replace(first.tender, need=now.need), bid=now.terms)
    if contract.award_id:
        return inputs
    inputs = replace(
        inputs,
        name=now.terms.provider or first.name,
        tender=replace(inputs.tender, title=now.title),
    )
    if _has_no_evidence(first):
        inputs = replace(inputs, evidence=ClusterEvidence(cluster=now.terms.cluster))
    dated = (now.signed_on, now.need.currency, now.terms.price.currency)
    if dated != (start.signed_on, start.need.currency, start.terms.price.currency):
        inputs = replace(inputs, as_of=now.signed_on, rates=rates_as_of(now.signed_on))
    return inputs


def _has_no_evidence(inputs: BidInputs) -> bool:
    return inputs.evidence == ClusterEvidence(cluster=inputs.bid.cluster)


def _describe_own_cluster(contract: Contract, first: BidInputs) -> None:
    """The cluster that was made for this contract alone. Later bids are matched against it."""
    cluster, terms = contract.cluster, contract.baseline.inputs.bid
    shared = not cluster.owner_id or cluster.bids.exists() or cluster.contracts.count() > 1
    if shared or not terms.provider or not _has_no_evidence(first):
        return
    before = (cluster.spec, cluster.provider_id)
    cluster.describe(replace(terms.cluster, name=terms.cluster.name or contract.title))
    cluster.provider = provider_for(terms.provider, contract.owner, terms.invented)
    if before != (cluster.spec, cluster.provider_id):
        cluster.save()


@transaction.atomic
def end_contract(contract: Contract, *, ended_on: date, reason: str, user: User | None) -> None:
    """`ended_on` is its last day in service."""
    reason = check_reason(reason)
    lock_standing(contract)
    if ended_on == contract.ended_on:
        return
    if contract.ended_on:
        cause = msg(
            "contract.ended",
            "This contract was ended on {day}. Undo that before you give another day.",
            day=contract.ended_on,
        )
        raise ClashError(cause, place="ended_on")
    if not contract.signed_on <= ended_on < contract.term_ends_on:
        cause = msg(
            "contract.end_outside",
            "should be from signing, on {signed}, to before the term's last day, {last}",
            signed=contract.signed_on,
            last=contract.term_ends_on,
        )
        raise InputError(cause, place="ended_on")
    _set_end(contract, ended_on, user)
    log_activity(user, "ended", contract, f"Last day {ended_on}. {reason}")


@transaction.atomic
def undo_end(contract: Contract, *, reason: str, user: User | None) -> None:
    reason = check_reason(reason)
    lock_standing(contract)
    if day := contract.ended_on:
        _set_end(contract, None, user)
        _check_award_free(contract)
        log_activity(user, "undid", contract, f"Its end on {day}. {reason}")


def _set_end(contract: Contract, day: date | None, user: User | None) -> None:
    contract.ended_on = day
    contract.save(update_fields=["ended_on"])
    follow_tranches(contract, user)
    request_billing_review(contract)


@transaction.atomic
def withdraw_contract(contract: Contract, *, reason: str, user: User | None) -> None:
    """Its title and its award are then free for another."""
    lock_contract(contract)
    if not contract.is_withdrawn:
        with _documents_following(contract, user):
            withdraw(contract, reason=reason, user=user)
        _review_later_bids(contract)


@transaction.atomic
def reinstate_contract(contract: Contract, *, reason: str, user: User | None) -> None:
    lock_contract(contract)
    if not contract.is_withdrawn:
        return
    _check_award_free(contract)
    check_title_free(contract)
    with _documents_following(contract, user):
        reinstate(contract, reason=reason, user=user)
    _review_later_bids(contract)


def _check_award_free(contract: Contract) -> None:
    """An award may be undone once its contract has ended, but not while one runs."""
    if award := contract.award:
        if not contract.ended_on:
            check_award_stands(award)
        if award.contract not in (None, contract):
            cause = msg("contract.replaced", "Its award has another contract. Withdraw that first.")
            raise ClashError(cause)


def _review_later_bids(contract: Contract) -> None:
    """Their dossiers learn from the logs of contracts that stand."""
    bids = Bid.objects.owned_by(contract.owner)
    for bid in bids.filter(cluster__provider=contract.cluster.provider_id):
        request_review(bid)
