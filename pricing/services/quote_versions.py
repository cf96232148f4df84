"""Places new rows among the versions of the quotes on record, and marks the one that stands."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from django.db.models import QuerySet

from clustervet.errors import ClashError
from clustervet.i18n.messages import msg
from clustervet.key_batches import batches
from pricing.indices.identity import Entry, History, Match, match_rows, plain
from pricing.models import PriceQuote
from pricing.quotes import voter

WITHDRAWAL = ("withdrawn_at", "withdrawn_by_id", "withdrawn_reason")


class Outcome(Enum):
    NEW = auto()
    CORRECTED = auto()
    UNCHANGED = auto()
    #: It repeats a version that has since been corrected.
    OUTDATED = auto()
    WITHDRAWN = auto()


@dataclass
class Placed:
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    #: All but the rows of an export that came back as they left, which are no second source.
    to_store: list[PriceQuote] = field(default_factory=list)
    #: The quotes on record that the file gives too.
    matched: set[str] = field(default_factory=set)


def place_rows(rows: Sequence[PriceQuote], claims: Sequence[str]) -> Placed:
    """Give each unsaved row of one file its identity and version. `claims` are their export ids."""
    wanted = {claim.partition("-")[0] for claim in claims if claim}
    for days in batches({row.dated for row in rows}):
        near = PriceQuote.objects.filter(dated__in=days).order_by()
        wanted.update(near.values_list("identity", flat=True))
    stored = sorted(
        (row for part in versions_of(wanted) for row in part.prefetch_related("provider")),
        key=lambda row: row.pk,
    )
    if not stored:
        return Placed(Counter({Outcome.NEW: len(rows)}), list(rows))
    names = _Names([*stored, *rows])
    known: dict[str, History] = {}
    for row in stored:
        quote = known.setdefault(row.identity, History())
        quote.versions.setdefault(row.version, names.entry(row))
        quote.withdrawn = row.is_withdrawn
        if row.is_current:
            quote.current = row.version
    entries = [names.entry(row) for row in rows]
    claimed = [_claimed(*each, known) for each in zip(rows, entries, claims, strict=True)]
    held, placed = {row.identity: row for row in stored}, Placed()
    for row, claim, match in zip(rows, claimed, match_rows(entries, known, claimed), strict=True):
        outcome = Outcome.NEW
        # A quote that no file gives any longer has no say over a withdrawal that the row brings.
        lapsed = match and known[match.identity].current is None
        if match and not (lapsed and row.is_withdrawn and not known[match.identity].withdrawn):
            row.identity, row.version = match
            for name in WITHDRAWAL:
                setattr(row, name, getattr(held[row.identity], name))
            outcome = _outcome(row.version, known[row.identity])
            placed.matched.add(row.identity)
        placed.outcomes[outcome] += 1
        if not claim or outcome in (Outcome.NEW, Outcome.CORRECTED):
            placed.to_store.append(row)
    return placed


def versions_of(identities: Collection[str]) -> Iterator[QuerySet[PriceQuote]]:
    """Every row of these quotes, in parts that any database can be asked for."""
    for part in batches(identities):
        yield PriceQuote.objects.filter(identity__in=part).order_by()


def settle(identities: Collection[str]) -> set[str]:
    """Mark each quote's current row, after rows or files came or went. Returns their GPUs.

    A correction made by hand belongs to no file, and stands while any file gives the quote.
    """
    gpu_models = set()
    for part in versions_of(identities):
        quotes: dict[str, list[Any]] = defaultdict(list)
        for row in part.order_by("-version", "pk").values_list(
            *("pk", "identity", "version", "gpu_model", "replaced_because", "corrected_at"),
            "price_import__withdrawn_at",
            named=True,
        ):
            quotes[row.identity].append(row)
            gpu_models.add(row.gpu_model)
        changed = defaultdict(list)
        for rows in quotes.values():
            for row, because in _standing(rows):
                if because != row.replaced_because:
                    changed[because].append(row.pk)
        for because, pks in changed.items():
            for some in batches(pks):
                PriceQuote.objects.filter(pk__in=some).update(replaced_because=because)
    return gpu_models


def _standing(rows: list[Any]) -> Iterator[tuple[Any, str]]:
    """The rows come newest version first."""
    given = any(not (row.corrected_at or row.price_import__withdrawn_at) for row in rows)
    current = None
    for row in rows:
        if not given or (row.price_import__withdrawn_at and not row.corrected_at):
            yield row, PriceQuote.Replaced.REMOVED
        elif current is None:
            current = row.version
            yield row, ""
        elif row.version == current:
            yield row, PriceQuote.Replaced.REPEATED
        else:
            yield row, PriceQuote.Replaced.CORRECTED


def _outcome(version: int, quote: History) -> Outcome:
    if quote.current is None:
        return Outcome.WITHDRAWN if quote.withdrawn else Outcome.NEW
    if version > quote.current:
        return Outcome.CORRECTED
    if quote.withdrawn:
        return Outcome.WITHDRAWN
    return Outcome.UNCHANGED if version == quote.current else Outcome.OUTDATED


def _claimed(row: PriceQuote, entry: Entry, claim: str, known: dict[str, History]) -> Match | None:
    """An id from another installation means nothing here."""
    identity, _, number = claim.partition("-")
    quote = known.get(identity)
    if quote is None or int(number) not in quote.versions:
        return None
    for version in sorted(quote.versions, reverse=True):
        if version >= int(number) and quote.versions[version] == entry:
            return Match(identity, version)
    if quote.current and quote.current > int(number):
        cause = msg(
            "quotes.corrected_since",
            "this quote was corrected after the export; export it again, and change that",
        )
        raise ClashError(cause, file=row.price_import.name, place=f"line {row.line}")
    return Match(identity, quote.next_version)


class _Names:
    """A spelling means what any row has it matched to, as the catalogue moves between imports."""

    def __init__(self, rows: Sequence[PriceQuote]) -> None:
        self._providers = {voter(row.provider_name): row.provider for row in rows if row.provider}
        self._gpus = {self._spelling(row): row.gpu_model for row in rows if row.gpu_model}

    @staticmethod
    def _spelling(row: PriceQuote) -> tuple[str, str]:
        return voter(row.provider_name), plain(row.gpu_name)

    def entry(self, row: PriceQuote) -> Entry:
        written, gpu = spelling = self._spelling(row)
        provider = self._providers.get(written)
        offer = (
            *(row.dated, voter(provider.name) if provider else written),
            *(self._gpus.get(spelling, gpu), row.term_months, str(row.kind), str(row.basis)),
            *(plain(row.region), row.invented or bool(provider and provider.invented)),
        )
        price = None if row.price is None else (row.price, row.currency)
        return Entry(offer, price, plain(row.source), row.checked_on)
