"""Records a contract, from an award or from terms that were signed elsewhere."""

from dataclasses import replace
from datetime import date
from itertools import chain, count

from django.db import transaction
from django.db.models import QuerySet

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import Organisation, User
from clustervet.errors import ClashError, InputError
from clustervet.files.storage import store_json
from clustervet.i18n.messages import msg
from clustervet.intake.hints import zone_names
from pricing.services.rates import rates_as_of
from procurement.assessment.inputs import BidInputs
from procurement.assessment.snapshot import Snapshot
from procurement.models import Award, Contract
from procurement.services.awards import awarded_terms, check_award_stands
from procurement.services.days import check_signed_on
from procurement.services.tenders import check_known, filed_under, provider_for, revision_of
from procurement.services.tranches import describe_holder, fit_tranches
from procurement.terms.bid import BidTerms
from procurement.terms.parsing import check_terms
from procurement.terms.sizing import as_rented
from procurement.terms.tender import TenderTerms
from ratings.models import Cluster
from ratings.records import ClusterEvidence
from ratings.services.gathering import gather
from ratings.services.methods import method_in_force, rules_of

_LONGEST_REFERENCE = 100


def contract_from_award(
    award: Award,
    *,
    signed_on: date,
    timezone: str = "UTC",
    reference: str = "",
    terms: BidTerms | None = None,
    user: User | None = None,
) -> Contract:
    """`terms` replaces the awarded bid's, where negotiation changed them. It is made once."""
    from procurement.assessment.assess import assess_bid

    baseline = award.dossier.contents
    check_signing(signed_on, timezone, reference)
    signed = baseline.inputs
    terms = revision_of(signed.bid, terms) if terms else awarded_terms(award)
    if terms != signed.bid:
        check_terms(terms)
    terms, need = as_rented(terms, signed.need)
    if (terms, need) != (signed.bid, signed.tender.need):
        tender = replace(signed.tender, need=need)
        baseline = assess_bid(replace(signed, bid=terms, tender=tender, earlier=None))
    contract = Contract(
        owner=award.tender.owner,
        title=f"{baseline.inputs.provider}: {award.tender.title}",
        reference=reference,
        award=award,
        cluster=award.bid.cluster,
        signed_on=signed_on,
        timezone=timezone,
        created_by=user,
    )
    return _record(contract, baseline)


@transaction.atomic
def enter_contract(
    owner: Organisation,
    need: TenderTerms,
    terms: BidTerms,
    *,
    signed_on: date,
    timezone: str = "UTC",
    reference: str = "",
    cluster: Cluster | None = None,
    user: User | None = None,
) -> Contract:
    """A contract with no tender here. `need` gives its title, size, term and workload."""
    from procurement.assessment.assess import assess_bid

    check_signing(signed_on, timezone, reference)
    check_known(cluster, owner)
    sent, terms = terms, filed_under(terms, need, cluster)
    if not terms.provider:
        raise InputError(msg("contract.no_provider", "name the provider"), place="provider")
    Organisation.objects.select_for_update().get(pk=owner.pk)
    again = _standing(owner).filter(title=need.title, award=None).first()
    if again and again.baseline.inputs.tender == need and cluster in (None, again.cluster):
        signing = (signed_on, timezone, reference)
        if _signing(again) == signing and again.baseline.inputs.bid in (sent, terms):
            return again
    check_terms(need)
    check_terms(terms)
    evidence = gather(cluster, owner) if cluster else ClusterEvidence(cluster=terms.cluster)
    inputs = BidInputs(
        name=terms.provider,
        as_of=signed_on,
        tender=need,
        bid=terms,
        evidence=evidence,
        method=rules_of(method_in_force()),
        prices=(),
        rates=rates_as_of(signed_on),
    )
    baseline = assess_bid(inputs)
    if cluster is None:
        cluster = Cluster(owner=owner, provider=provider_for(terms.provider, owner, terms.invented))
        cluster.describe(replace(terms.cluster, name=terms.cluster.name or need.title))
        cluster.save()
    contract = Contract(
        owner=owner,
        title=need.title,
        reference=reference,
        cluster=cluster,
        signed_on=signed_on,
        timezone=timezone,
        created_by=user,
    )
    return _record(contract, baseline)


def check_signing(signed_on: date, timezone: str, reference: str) -> None:
    schema.check(schema.Day, signed_on, place="signed_on")
    if len(reference) > _LONGEST_REFERENCE:
        cause = msg(
            "contract.reference", "should be at most {limit} characters", limit=_LONGEST_REFERENCE
        )
        raise InputError(cause, place="reference")
    if timezone not in zone_names():
        cause = msg("contract.timezone", "should be a time zone such as UTC or Asia/Seoul")
        raise InputError(cause, place="timezone")


def _signing(contract: Contract) -> tuple[date, str, str]:
    return contract.signed_on, contract.timezone, contract.reference


def _standing(owner: Organisation) -> QuerySet[Contract]:
    return Contract.objects.owned_by(owner).filter(withdrawn_at=None)


def check_title_free(contract: Contract) -> None:
    Organisation.objects.select_for_update().get(pk=contract.owner_id)
    if _standing(contract.owner).filter(title=contract.title).exclude(pk=contract.pk).exists():
        cause = msg(
            "contract.title_taken",
            "your organisation has a contract with this title; correct or amend that one, or "
            "give another title",
        )
        raise ClashError(cause, place="title")


def _free_title(owner: Organisation, title: str) -> str:
    """An award's contract is given its title, so a second one with the provider is numbered."""
    taken = set(_standing(owner).values_list("title", flat=True))
    titles = chain([title[:200]], (f"{title[:190]} ({number})" for number in count(2)))
    return next(each for each in titles if each not in taken)


@transaction.atomic
def _record(contract: Contract, baseline: Snapshot) -> Contract:
    if award := contract.award:
        check_award_stands(award)
        if made := award.contract:
            if _signing(made) == _signing(contract) and (
                made.baseline.inputs.bid == baseline.inputs.bid
            ):
                return made
            cause = msg(
                "contract.made",
                "This award already has a contract, on other terms. Correct or amend that one.",
            )
            raise ClashError(cause)
        contract.title = _free_title(contract.owner, contract.title)
    check_signed_on(contract.signed_on, baseline)
    check_title_free(contract)
    contract.snapshot = store_json(baseline)
    contract.fleet = describe_holder(Cluster(), contract, "in service", None)
    contract.save()
    fit_tranches(contract)
    log_activity(contract.created_by, "created", contract)
    return contract
