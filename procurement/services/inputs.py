"""Gathers what is on record about a bid into the inputs of its dossier."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date

from django.utils import timezone

from clustervet import schema
from clustervet.files.models import StoredFile
from clustervet.files.storage import local_path
from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from pricing.costing.cover import old_cover_cautions
from pricing.services.indices import current_points
from pricing.services.rates import rates_as_of
from procurement.assessment.inputs import BidInputs, PublishedRating
from procurement.assessment.other_providers import OtherProviders
from procurement.documents.series import Grounds
from procurement.models import Bid, Cause, ContractTerms, Tender
from procurement.readers import companyfacts
from procurement.services.citations import answered_by_bidder, passages_of
from procurement.services.contract_history import contracts_on, with_own_experience
from procurement.services.public_record import public_record, real_provider
from procurement.terms.answers import answers_of
from procurement.terms.bid import BidTerms
from procurement.terms.filing import Filing
from procurement.terms.sizing import as_entered
from ratings.models import Dispute, Provider, Rating
from ratings.records import EvidenceFile
from ratings.scoring.scorecard import Scorecard, status_label
from ratings.services.disclosures import conflicts_of, disputes_of
from ratings.services.gathering import describe_files, gather, gather_judgements
from ratings.services.methods import method_in_force, rules_of
from ratings.services.providers import name_key
from ratings.services.published_tiers import cautions_on, tiers_as_of
from ratings.services.shipped import names_from_upgrades


def assessment_date(tender: Tender) -> date:
    return tender.terms.as_of or timezone.localdate()


def inputs_for(revision: ContractTerms, as_of: date) -> BidInputs:
    bid, terms, tender = revision.bid, _terms(revision), revision.bid.tender.terms
    owner = bid.tender.owner
    others = _other_providers(revision)
    evidence = others.evidence(with_own_experience(gather(bid.cluster, owner), bid.cluster, owner))
    if bid.cluster.owner_id is not None:
        evidence = replace(evidence, cluster=terms.cluster)
    answers, warnings = answers_of(
        terms,
        evidence.files,
        undated=min(revision.created_at.date(), as_of),
        bidders_own=answered_by_bidder(revision),
    )
    if (offered := as_offered(revision)) != terms:
        kept = msg(
            "bid.entered_for",
            "The bid was entered for {gpus:,} GPUs over {months} months, before the need changed, "
            "and keeps that size and term. If the bidder agrees to others, state them.",
            gpus=revision.entered_gpus,
            months=revision.entered_term_months,
        )
        warnings += (kept,)
    filings = _filings(evidence.files, as_of)
    warnings += tuple(
        msg(
            "filing.too_late",
            "{file} holds no annual report that was filed by {day}, so it was not used.",
            file=filing.source.name,
            day=as_of,
        )
        for filing in filings
        if not filing.statements
    )
    points = current_points(
        terms.cluster.gpu_model or "", as_of, invented=tender.invented, rates=tender.exchange_rates
    )
    warnings += old_cover_cautions(tender.need, terms.cluster.gpu_model, points, as_of)
    earlier = _earlier_round(revision)
    return BidInputs(
        name=bid.name,
        as_of=as_of,
        tender=tender,
        bid=offered,
        earlier=as_offered(earlier) if earlier else None,
        evidence=replace(evidence, answers=evidence.answers + answers),
        method=others.method(rules_of(method_in_force())),
        prices=others.index(points),
        rates=tuple(replace(r, source=others.citation(r.source)) for r in rates_as_of(as_of)),
        published=_published(bid, as_of, others) + _published_elsewhere(revision, as_of, others),
        filings=filings,
        passages=passages_of(bid, revision.terms),
        public_record=public_record(revision, terms.cluster.gpu_model or "", as_of, others),
        notes=tuple(schema.load(Message, note) for note in bid.notes) + warnings,
    )


def grounds_for(revision: ContractTerms, as_of: date) -> Grounds:
    """What was supplied towards `inputs_for`. Market prices would make a dossier stale daily."""
    # Were an upgrade's new names hidden here, it would outdate every note that mentions one.
    bid, others = revision.bid, _other_providers(revision, but=names_from_upgrades())
    owner, judgements = bid.tender.owner, others.evidence(gather_judgements(bid.cluster))
    fleets = [each.fleet for each in contracts_on(bid.cluster, owner).select_related("fleet")]
    ratings = _published(bid, as_of, others) + _published_elsewhere(revision, as_of, others)
    return {
        Cause.TERMS: revision.stored_terms,
        f"{Cause.TERMS}/cluster": _terms(revision).cluster,
        Cause.TENDER: bid.tender.stored_terms,
        Cause.EVIDENCE: describe_files([bid.cluster, *fleets], owner),
        f"{Cause.EVIDENCE}/overrides": judgements.overrides,
        Cause.RATING: list(map(_unworded, ratings)),
        # An answer's supplier is its document's, and so shows in the evidence.
        f"{Cause.RATING}/answers": [replace(a, supplied_by=None) for a in judgements.answers],
        f"{Cause.RATING}/method": method_in_force().version,
    }


def _unworded(rating: PublishedRating) -> list[object]:
    """The cautions on another publisher's tier are a release's own remarks, so they stay out."""
    said = [[each.code, *map(each.params.get, ("day", "text"))] for each in rating.cautions]
    facts = [rating.publisher, rating.tier, rating.published_on, rating.edition]
    return [*facts, *(said if rating.own else ())]


def _terms(revision: ContractTerms) -> BidTerms:
    """The catalogue answers for what the bid leaves out, except for how much is on offer."""
    terms, cluster = revision.terms, revision.bid.cluster
    if cluster.owner_id is not None:
        return terms
    stated = {name: value for name, value in vars(terms.cluster).items() if value is not None}
    return replace(terms, cluster=replace(cluster.spec, **{"nodes": None} | stated))


def as_offered(revision: ContractTerms) -> BidTerms:
    return as_entered(
        _terms(revision),
        revision.bid.tender.terms.need,
        gpus=revision.entered_gpus,
        term_months=revision.entered_term_months,
    )


def _earlier_round(revision: ContractTerms) -> ContractTerms | None:
    """A round is an offer with a later date. Revisions of one date put its typing right."""
    dated = revision.stored_terms.get("dated", "")
    before = revision.bid.revisions.filter(number__lt=revision.number)
    return next((each for each in before if each.stored_terms.get("dated", dated) < dated), None)


def _other_providers(revision: ContractTerms, but: Collection[str] = ()) -> OtherProviders:
    """From the shared catalogue alone: an organisation's own providers are its bidders."""
    filed = revision.bid.cluster.provider
    listed = Provider.objects.owned_by(None).values_list("pk", "name", "aliases__name")
    spellings = [(pk, name) for pk, *names in listed for name in names if name and name not in but]
    own = {filed.name, revision.terms.provider or filed.name}
    keys = set(map(name_key, own))
    ours = {pk for pk, name in spellings if name_key(name) in keys}
    return OtherProviders(
        (name for _, name in spellings), own | {name for pk, name in spellings if pk in ours}
    )


def _filings(files: tuple[EvidenceFile, ...], as_of: date) -> tuple[Filing, ...]:
    """Read again from the stored bytes, because what a file says depends on the day."""
    filings = []
    for file in files:
        if companyfacts.READER.format in file.formats:
            with local_path(StoredFile.objects.get(sha256=file.sha256)) as path:
                document = Document(path, name=file.name)
                filings.append(companyfacts.read_filing(document, as_of, sha256=file.sha256))
    return tuple(filings)


def _published(bid: Bid, as_of: date, others: OtherProviders) -> tuple[PublishedRating, ...]:
    ratings = list(Rating.unscoped.filter(cluster=bid.cluster).in_force_on(as_of))
    for rating in ratings:
        rating.read_on = as_of
    return tuple(
        PublishedRating(
            publisher="ClusterVet",
            tier=rating.tier_shown,
            published_on=rating.published_at and rating.published_at.date(),
            edition=rating.method.version,
            credit="ClusterVet's shared catalogue",
            cautions=tuple(_disclosures(rating, as_of, others)),
        )
        for rating in ratings
    )


def _disclosures(rating: Rating, as_of: date, others: OtherProviders) -> Iterator[Message]:
    for dispute in disputes_of(rating, as_of):
        said = {"day": dispute.received_on, "text": others.prose(dispute.statement)}
        if dispute.kind == Dispute.Kind.REPLY:
            yield msg("published.reply", "The provider replied on {day}: “{text}”", **said)
        else:
            yield msg("published.dispute", "The provider disputed it on {day}: “{text}”", **said)
        if response := others.prose(dispute.response):
            yield msg("published.response", "An analyst answered: “{text}”", text=response)
        if dispute.resolved_on and dispute.resolved_on <= as_of:
            yield msg("published.resolved", "That was resolved on {day}.", day=dispute.resolved_on)
    for conflict in conflicts_of(rating, as_of):
        yield msg(
            "published.conflict",
            "The analyst {name} has declared an interest in this provider: “{text}”",
            name=conflict.analyst_name,
            text=others.prose(conflict.interest),
        )
    for finding in schema.load(Scorecard, rating.scorecard).overridden:
        if ruling := finding.override:
            yield msg(
                "published.override",
                "The analyst {name} set “{criterion}” to “{status}” on {day}: “{text}”",
                name=ruling.analyst,
                criterion=finding.title,
                status=status_label(finding.status),
                day=ruling.made_on,
                text=others.prose(ruling.reason),
            )


def _published_elsewhere(
    revision: ContractTerms, as_of: date, others: OtherProviders
) -> tuple[PublishedRating, ...]:
    if (provider := real_provider(revision)) is None:
        return ()
    return tuple(
        PublishedRating(
            publisher=others.citation(tier.publisher),
            tier=tier.tier,
            published_on=tier.published_on,
            edition=f"{tier.scheme} {tier.edition}",
            credit=others.citation(tier.source),
            cautions=cautions_on(tier, as_of, known_as=revision.terms.provider or provider.name),
        )
        for tier in tiers_as_of(provider, as_of)
    )
