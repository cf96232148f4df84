"""Gathers what is on record about a bid into the inputs of its dossier."""

from dataclasses import replace
from datetime import date

from django.utils import timezone

from clustervet import schema
from clustervet.messages import Message
from pricing.services.indices import current_points
from pricing.services.rates import rates_as_of
from procurement.assessment.inputs import BidInputs, PublishedRating
from procurement.models import Bid, ContractTerms, Tender
from procurement.terms.answers import answers_of
from ratings.models import Rating
from ratings.services.gathering import gather
from ratings.services.methods import method_in_force, rules_of
from ratings.services.providers import find_provider
from ratings.services.published_tiers import cautions_on, tiers_as_of


def assessment_date(tender: Tender) -> date:
    return tender.terms.as_of or timezone.localdate()


def inputs_for(revision: ContractTerms, as_of: date) -> BidInputs:
    bid, terms, tender = revision.bid, revision.terms, revision.bid.tender.terms
    evidence = gather(bid.cluster, bid.tender.owner)
    if bid.cluster.owner_id is not None:
        evidence = replace(evidence, cluster=terms.cluster)
    else:
        # The catalogue answers for what the bid leaves out, except for how much is on offer.
        stated = {name: value for name, value in vars(terms.cluster).items() if value is not None}
        terms = replace(terms, cluster=replace(evidence.cluster, **{"nodes": None} | stated))
    answers, warnings = answers_of(
        terms, evidence.files, undated=min(revision.created_at.date(), as_of)
    )
    gpu_model = terms.cluster.gpu_model
    return BidInputs(
        name=bid.name,
        as_of=as_of,
        tender=tender,
        bid=terms,
        evidence=replace(evidence, answers=evidence.answers + answers),
        method=rules_of(method_in_force()),
        prices=current_points(
            gpu_model, as_of, invented=tender.invented, rates=tender.exchange_rates
        )
        if gpu_model
        else (),
        rates=rates_as_of(as_of),
        published=_published(bid, as_of) + _published_elsewhere(revision, as_of),
        notes=tuple(schema.load(Message, note) for note in bid.notes) + warnings,
    )


def _published(bid: Bid, as_of: date) -> tuple[PublishedRating, ...]:
    ratings = list(Rating.objects.filter(cluster=bid.cluster).in_force_on(as_of))
    for rating in ratings:
        rating.read_on = as_of
    return tuple(
        PublishedRating(
            publisher="ClusterVet",
            tier=rating.tier_shown,
            published_on=rating.published_at and rating.published_at.date(),
            edition=rating.method.version,
            credit="ClusterVet's shared catalogue",
        )
        for rating in ratings
    )


def _published_elsewhere(revision: ContractTerms, as_of: date) -> tuple[PublishedRating, ...]:
    filed = revision.bid.cluster.provider
    # A bidder can have been filed privately before its name entered the shared catalogue.
    provider = find_provider(filed.name) if filed.owner_id else filed
    if provider is None or provider.invented or revision.terms.invented:
        return ()
    return tuple(
        PublishedRating(
            publisher=tier.publisher,
            tier=tier.tier,
            published_on=tier.published_on,
            edition=f"{tier.scheme} {tier.edition}",
            credit=tier.source,
            cautions=cautions_on(tier, as_of, known_as=revision.terms.provider or provider.name),
        )
        for tier in tiers_as_of(provider, as_of)
    )
