"""Quotes as a table that imports again unchanged."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from pricing.models import PriceQuote
from pricing.readers.quote_table import FOR_READING, ID_COLUMN


def quote_rows(selected: QuerySet[PriceQuote]) -> Iterator[Sequence[object]]:
    """A heading, then the current version of each selected quote, with its names as written."""
    yield [
        *(ID_COLUMN, "date", "provider", "gpu", "term_months", "price", "currency", "kind"),
        *("basis", "region", "source", "checked_on", "invented", "withdrawn_reason", *FOR_READING),
    ]
    quotes = PriceQuote.objects.current().filter(identity__in=selected.values("identity"))
    for quote in quotes.select_related("provider", "price_import").iterator():
        yield [
            *(quote.reference, quote.dated, quote.provider_name, quote.gpu_name, quote.term_months),
            *(quote.price, quote.currency, quote.kind, quote.basis, quote.region, quote.source),
            *(quote.checked_on, "yes" if quote.is_invented else "no", quote.withdrawn_reason),
            *(quote.provider and quote.provider.name, quote.gpu_model, quote.state),
            quote.price_import.name,
        ]
