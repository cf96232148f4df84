"""Keeps stored index values in step with stored quotes, and serves indices as of a day."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.models import User
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue, log_request
from clustervet.key_batches import BATCH, batches
from clustervet.locks import take_turns
from clustervet.progress import track
from clustervet.provenance import Source
from pricing.indices.identity import plain
from pricing.indices.series import IndexPoint
from pricing.models import IndexValue, PriceImport, PriceQuote
from pricing.products import family_product, is_family
from pricing.quotes import INDEX_CURRENCY, PriceBasis, PriceKind, voter
from pricing.readers import gpurentalprices
from pricing.services.published import dollars, published_points
from pricing.services.rates import rate_history
from pricing.sources import CREDITS
from pricing.terms import ExchangeRate
from ratings.hardware.gpus import gpu_variant
from ratings.services.providers import find_provider

if TYPE_CHECKING:
    from pricing.indices.compute import Indices

_HISTORY_YEARS = 2
_SERIES = ("term_months", "kind", "invented", "month")
_QUOTES_TOGETHER = 20_000
_OFFER = (
    "dated", "provider", "gpu_model", "term_months", "kind", "basis", "region", "invented",
    "price", "currency",
)  # fmt: skip


def current_points(
    gpu_model: str,
    as_of: date,
    invented: bool = False,
    *,
    rates: Sequence[ExchangeRate] = (),
    without: Sequence[str] = (),
) -> tuple[IndexPoint, ...]:
    """One GPU's series over two years, from what was dated `as_of` or before.

    Those of prices that name only its family come with them, under that product's own id.
    With `invented`, only the series made of example prices. `rates` add to the stored ones.
    The quotes of the providers named in `without` are left out.
    """
    gpu = gpu_variant(gpu_model)
    if gpu is None:
        return ()
    # The earliest month is read only to give the next one its move.
    first = date(as_of.year - _HISTORY_YEARS, as_of.month, 1)
    products = {gpu.id, family_product(gpu.family)} - {""}
    quotes = quotes_of(products).filter(dated__range=(first, as_of))
    if without:
        quotes = _not_from(quotes, without)
    points = _compute(quotes, (*rates, *_rates_for(quotes, as_of))).points
    own = tuple(p for p in points if p.invented == invented and p.month > f"{first:%Y-%m}")
    if invented:
        return own
    return own + tuple(p for p in published_points(first, as_of) if p.gpu_model in products)


def quotes_of(products: Collection[str]) -> QuerySet[PriceQuote]:
    """Those that go before these products' indices."""
    quotes = PriceQuote.objects.attributed()
    unnamed = quotes.filter(gpu_model="").order_by().values_list("gpu_name", flat=True).distinct()
    spellings = [name for name in unnamed if family_product(name) in products]
    return quotes.filter(Q(gpu_model__in=products) | Q(gpu_model="", gpu_name__in=spellings))


def _not_from(quotes: QuerySet[PriceQuote], names: Sequence[str]) -> QuerySet[PriceQuote]:
    known = [provider.name for name in names if (provider := find_provider(name))]
    barred = {voter(name) for name in (*names, *known)}
    spellings = quotes.order_by().values_list("provider_name", "provider__name").distinct()
    return quotes.exclude(
        provider_name__in=[
            written
            for written, matched in spellings
            if barred & {voter(written), voter(matched or written)}
        ]
    )


def standing_points() -> tuple[IndexPoint, ...]:
    """The current revision of every month of every series, other publishers' included."""
    own = map(point_of, IndexValue.objects.filter(superseded_at=None))
    return tuple(
        sorted(
            (*own, *published_points()),
            key=lambda p: (p.gpu_model, p.term_months, p.kind, p.invented, p.month, p.publisher),
        )
    )


def lock_prices() -> None:
    """Until the transaction ends, so that no index is computed from half of two imports."""
    take_turns("prices")


@transaction.atomic
def refresh_indices(gpu_models: Iterable[str] | None = None, *, reason: str) -> int:
    """Recompute these GPUs' series, or all. Returns how many values are new or revised."""
    lock_prices()
    if gpu_models is None:
        gpu_models = [
            gpu_model
            for model in (PriceQuote, IndexValue)
            for gpu_model in model.objects.order_by().values_list("gpu_model", flat=True).distinct()
        ]
    rates, revised = _rates_for(PriceQuote.objects.all()), 0
    due = sorted({"" if is_family(each) else each for each in gpu_models})
    for together in track(_in_groups(due), "Calculating the indices"):
        products = _family_products() if together == [""] else set(together)
        indices = _compute(quotes_of(products), rates)
        _record_exclusions(PriceQuote.objects.filter(gpu_model__in=together), indices)
        for product in sorted(products):
            points = [point for point in indices.points if point.gpu_model == product]
            revised += _revise(product, points, reason[:400])
    return revised


def _in_groups(gpu_models: list[str]) -> list[list[str]]:
    """A calculation has a fixed cost, so GPUs with few quotes share one."""
    quotes = PriceQuote.objects.filter(gpu_model__in=gpu_models).order_by()
    counts = dict(quotes.values_list("gpu_model").annotate(Count("pk")))
    groups: list[list[str]] = []
    room = 0
    for gpu_model in gpu_models:
        if (count := counts.get(gpu_model, 0)) >= room:
            groups.append([])
            room = _QUOTES_TOGETHER if gpu_model else 0
        groups[-1].append(gpu_model)
        room -= count
    return groups


def _family_products() -> set[str]:
    """Quotes with no variant share the empty `gpu_model`, so these are recomputed together."""
    unnamed = PriceQuote.objects.filter(gpu_model="").order_by().values_list("gpu_name", flat=True)
    stored = IndexValue.objects.order_by().values_list("gpu_model", flat=True)
    return {*map(family_product, unnamed.distinct()), *filter(is_family, stored.distinct())} - {""}


def refresh_converted(*, reason: str) -> int:
    """After exchange rates have come or gone."""
    foreign = PriceQuote.objects.exclude(currency=INDEX_CURRENCY)
    return refresh_indices(gpu_models_of(foreign), reason=reason)


def gpu_models_of(quotes: QuerySet[PriceQuote]) -> set[str]:
    return set(quotes.order_by().values_list("gpu_model", flat=True).distinct())


def request_refresh(*, user: User) -> Job:
    return log_request(queue_refresh("Recomputed on request", requested_by=user), None)


def queue_refresh(reason: str, *, requested_by: User | None = None) -> Job:
    return enqueue(
        "pricing.refresh_indices",
        {"reason": reason},
        title="Recompute price indices",
        requested_by=requested_by,
    )


def point_of(value: IndexValue) -> IndexPoint:
    return IndexPoint(
        gpu_model=value.gpu_model,
        term_months=value.term_months,
        month=value.month,
        kind=PriceKind(value.kind),
        providers=value.providers,
        index=dollars(value.index_usd),
        p25=dollars(value.p25_usd),
        median=dollars(value.median_usd),
        p75=dollars(value.p75_usd),
        quotes=value.quotes,
        excluded=value.excluded,
        rests_on=tuple(map(PriceBasis, value.rests_on)),
        move_percent=value.move_percent,
        matched_providers=value.matched_providers,
        invented=value.invented,
        credit=value.credit,
        sources=tuple(schema.load(Source, source) for source in value.sources),
    )


def _rates_for(quotes: QuerySet[PriceQuote], until: date = date.max) -> tuple[ExchangeRate, ...]:
    currencies = quotes.order_by().values_list("currency", flat=True).distinct()
    return rate_history(until, currencies=set(currencies))


def _compute(quotes: QuerySet[PriceQuote], rates: Sequence[ExchangeRate]) -> "Indices":
    import pandas as pd

    from pricing.indices.compute import compute_indices

    columns = [
        *("id", "price_import", "dated", "checked_on", "gpu_model", "term_months", "kind"),
        *("basis", "price", "currency", "region", "invented"),
        *("provider_name", "provider__name", "provider__invented", "gpu_name"),
    ]
    frame = pd.DataFrame(quotes.order_by().values_list(*columns).iterator(), columns=columns)
    positions, imports = pd.factorize(frame["price_import"], sort=True)
    files = PriceImport.objects.filter(pk__in=quotes.values("price_import"))
    sources, owed = {}, {}
    for pk, name, sha256, layout in files.values_list("pk", "name", "file__sha256", "format"):
        sources[pk] = Source(name, sha256)
        owed[sha256] = (
            {gpurentalprices.CREDIT} if layout == gpurentalprices.READER.format else set()
        )
    for words, credit in CREDITS.items():
        citing = quotes.filter(source__icontains=words).order_by().values_list("price_import")
        for (pk,) in citing.distinct():
            owed[sources[pk].sha256].add(credit)
    unnamed = frame["gpu_model"] == ""
    frame.loc[unnamed, "gpu_model"] = frame["gpu_name"][unnamed].map(family_product)
    names = frame["provider__name"].where(frame["provider__name"].notna(), frame["provider_name"])
    frame = frame.assign(
        repeated=frame["id"].isin(_echoes(quotes)),
        file=positions,
        provider=names.map(voter),
        invented=frame["invented"].eq(True) | frame["provider__invented"].eq(True),
    )
    indices = compute_indices(
        frame.set_index("id"), rates=rates, sources=[sources[pk] for pk in imports]
    )
    points = (
        replace(point, credit="; ".join(sorted({c for s in point.sources for c in owed[s.sha256]})))
        for point in indices.points
    )
    return replace(indices, points=tuple(points))


def _echoes(quotes: QuerySet[PriceQuote]) -> set[int]:
    """Those that repeat a withdrawn or corrected row under another spelling of its names.

    An import knows a repeat by its names, and these were matched or merged only afterwards.
    """
    dropped = PriceQuote.objects.filter(
        Q(withdrawn_at__isnull=False) | Q(replaced_because=PriceQuote.Replaced.CORRECTED),
        gpu_model__in=quotes.values("gpu_model"),
        provider__isnull=False,
    )

    def rows(of: QuerySet[PriceQuote]) -> Iterator[tuple[Any, ...]]:
        own = ("pk", "identity", "price_import", "provider_name", "gpu_name")
        for pk, identity, file, provider, gpu, *offer in of.order_by().values_list(*own, *_OFFER):
            yield tuple(offer), pk, identity, file, (voter(provider), plain(gpu))

    earlier = defaultdict(list)
    for offer, _, *row in rows(dropped):
        earlier[offer].append(row)
    near = rows(quotes.filter(dated__in=dropped.values("dated"))) if earlier else ()
    return {
        pk
        for offer, pk, identity, file, names in near
        for its_identity, its_file, its_names in earlier.get(offer, ())
        if its_identity != identity and its_file < file and its_names != names
    }


def _record_exclusions(quotes: QuerySet[PriceQuote], indices: "Indices") -> None:
    before = dict(quotes.exclude(excluded_because="").values_list("pk", "excluded_because"))
    changed = defaultdict(list)
    for pk in before.keys() | indices.excluded.keys():
        if (reason := str(indices.excluded.get(pk, ""))) != before.get(pk, ""):
            changed[reason].append(pk)
    for reason, pks in changed.items():
        for some in batches(pks):
            quotes.filter(pk__in=some).update(excluded_because=reason)


def _revise(gpu_model: str, points: Iterable[IndexPoint], reason: str) -> int:
    standing = IndexValue.objects.filter(gpu_model=gpu_model, superseded_at=None)
    current = {_series_of(value): value for value in standing}
    # A series that has lost all its quotes is revised to nothing, so its old value cannot stand.
    wanted = {key: _emptied(value) for key, value in current.items()}
    wanted |= {_series_of(point): point for point in points}
    now, revisions = timezone.now(), []
    for key, point in wanted.items():
        earlier = current.get(key)
        # A row that is excluded on arrival moves no figure, and that is no revision.
        if earlier and replace(point_of(earlier), excluded=point.excluded) == point:
            if earlier.excluded != point.excluded:
                standing.filter(pk=earlier.pk).update(excluded=point.excluded)
            continue
        if earlier:
            standing.filter(pk=earlier.pk).update(superseded_at=now)
        revision = earlier.revision + 1 if earlier else 1
        revisions.append(
            IndexValue(**_fields(point), revision=revision, reason=reason, computed_at=now)
        )
    return len(IndexValue.objects.bulk_create(revisions, batch_size=BATCH))


def _series_of(value: IndexValue | IndexPoint) -> tuple[Any, ...]:
    return tuple(getattr(value, name) for name in _SERIES)


def _emptied(value: IndexValue) -> IndexPoint:
    return IndexPoint(
        gpu_model=value.gpu_model,
        term_months=value.term_months,
        month=value.month,
        kind=PriceKind(value.kind),
        invented=value.invented,
        providers=0,
        quotes=0,
        excluded=0,
        matched_providers=0,
    )


def _fields(point: IndexPoint) -> dict[str, Any]:
    fields: dict[str, Any] = schema.dump(point)
    del fields["publisher"]
    for name in ("index", "p25", "median", "p75"):
        price = fields.pop(name)
        fields[f"{name}_usd"] = price and Decimal(price["amount"])
    return fields
