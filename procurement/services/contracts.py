"""Records a contract, from an award or from terms that were signed elsewhere."""

from dataclasses import replace
from datetime import date

from django.db import transaction

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import Organisation, User
from clustervet.errors import InputError
from clustervet.files.storage import store_json
from clustervet.i18n.messages import msg
from clustervet.intake.hints import zone_names
from pricing.services.rates import rates_as_of
from pricing.terms import Tranche as Delivery
from procurement.assessment.inputs import BidInputs
from procurement.assessment.snapshot import Snapshot
from procurement.models import Award, Contract, Tranche
from procurement.services.awards import check_award_stands
from procurement.services.tenders import check_known, filed_under, provider_for, revision_of
from procurement.terms.bid import BidTerms
from procurement.terms.parsing import check_terms
from procurement.terms.tender import TenderTerms
from ratings.hardware.geometry import geometry_of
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

    if existing := Contract.unscoped.filter(award=award).first():
        return existing
    baseline = award.dossier.contents
    _check_signing(signed_on, timezone, reference)
    terms = terms and revision_of(baseline.inputs.bid, terms)
    if terms is not None and terms != baseline.inputs.bid:
        check_terms(terms)
        baseline = assess_bid(replace(baseline.inputs, bid=terms))
    contract = Contract(
        owner=award.tender.owner,
        title=f"{baseline.inputs.provider}: {award.tender.title}"[:200],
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

    _check_signing(signed_on, timezone, reference)
    check_known(cluster, owner)
    sent, terms = terms, filed_under(terms, need, cluster)
    if not terms.provider:
        raise InputError(msg("contract.no_provider", "name the provider"), place="provider")
    again = Contract.objects.owned_by(owner).filter(title=need.title, signed_on=signed_on).first()
    if (
        again
        and again.baseline.inputs.tender == need
        and again.baseline.inputs.bid in (sent, terms)
    ):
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


def _check_signing(signed_on: date, timezone: str, reference: str) -> None:
    schema.check(schema.Day, signed_on, place="signed_on")
    if len(reference) > _LONGEST_REFERENCE:
        cause = msg(
            "contract.reference", "should be at most {limit} characters", limit=_LONGEST_REFERENCE
        )
        raise InputError(cause, place="reference")
    if timezone not in zone_names():
        cause = msg("contract.timezone", "should be a time zone such as UTC or Asia/Seoul")
        raise InputError(cause, place="timezone")


@transaction.atomic
def _record(contract: Contract, baseline: Snapshot) -> Contract:
    if contract.award:
        check_award_stands(contract.award)
    Organisation.objects.select_for_update().get(pk=contract.owner_id)
    if same := Contract.objects.owned_by(contract.owner).filter(title=contract.title).first():
        if contract.award_id and same.award_id == contract.award_id:
            return same
        cause = msg("contract.title_taken", "your organisation has a contract with this title")
        raise InputError(cause, place="title")

    bid, need = baseline.inputs.bid, baseline.inputs.tender.need
    whole = Delivery(gpus=need.gpus, delivery=bid.delivery.ready_on or need.start)
    deliveries = sorted(bid.price.tranches or [whole], key=lambda each: each.delivery)
    sizes = [geometry_of(bid.cluster).nodes_for(each.gpus) for each in deliveries]

    def holder(name: str, nodes: int) -> Cluster:
        cluster = Cluster(owner=contract.owner, provider=contract.cluster.provider)
        cluster.describe(replace(bid.cluster, name=f"{contract.title[:150]} ({name})", nodes=nodes))
        cluster.save()
        return cluster

    contract.snapshot = store_json(baseline)
    contract.fleet = holder("in service", sum(sizes))
    contract.save()
    for number, (delivery, nodes) in enumerate(zip(deliveries, sizes, strict=True), 1):
        Tranche.objects.create(
            contract=contract,
            number=number,
            gpus=delivery.gpus,
            nodes=nodes,
            due_on=delivery.delivery,
            tests=holder(f"tranche {number} as delivered", nodes),
        )
    log_activity(contract.created_by, "created", contract)
    return contract
