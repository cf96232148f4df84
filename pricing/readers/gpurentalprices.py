"""Reads a daily snapshot from gpurentalprices.com, whose prices are already per GPU."""

import re
from datetime import date
from decimal import Decimal
from typing import Any

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake import cells
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Reader
from clustervet.money import Money
from pricing.quotes import PriceBasis, PriceKind, Quote, voter
from pricing.readers.listed import HIGHEST_PRICE, NOT_A_GPU, cheapest, notices
from ratings.hardware.gpus import gpu_family, gpu_variant

#: The licence asks for this wherever the data, or anything made from it, is shown.
CREDIT = "gpurentalprices.com (https://gpurentalprices.com), CC BY 4.0"

_KINDS = {kind.value: kind for kind in PriceKind}
_KINDS |= dict.fromkeys(("on-demand", "secure"), PriceKind.FIRM)
_PRICE_KEY = re.compile(r'"usd_hr"\s*:')
_OFFERS_KEY = re.compile(r'"offers"\s*:')


def _find(document: Document) -> int | None:
    return document.find(_OFFERS_KEY) if document.find(_PRICE_KEY) else None


def _read(document: Document) -> Reading:
    found = [v for _, v in document.json_values if isinstance(v, dict) and "offers" in v]
    if len(found) != 1 or not isinstance(found[0]["offers"], list):
        raise document.refusal(
            msg("gpurentalprices.cut", "the file should hold one whole snapshot; it may be cut off")
        )
    snapshot = found[0]
    dated = _day(document, snapshot.get("date"), "date")
    offers = snapshot["offers"]
    lines = [line.number for line in document.lines_with("usd_hr") if _PRICE_KEY.search(line.text)]
    lines = lines if len(lines) == len(offers) else lines[:1] * len(offers)
    quotes, remarks = [], []
    for at, (offer, line) in enumerate(zip(offers, lines, strict=True)):
        quote = _quote(document, snapshot, offer, f"offers[{at}]", dated, line)
        if isinstance(quote, Message):
            remarks.append((quote, line))
            continue
        quotes.append(quote)
        if quote.checked_on and (dated - quote.checked_on).days > 1:
            carried = msg("gpurentalprices.carried", "Prices were carried over from earlier days.")
            remarks.append((carried, line))
    summary = {
        "date": dated.isoformat(),
        "priced_gpu_rows": sum(1 for quote in quotes if quote.price and quote.price.amount),
        "quotes": len(quotes),
        "providers": len({voter(offer["provider"]) for offer in offers}),
        "cheapest_usd_per_gpu_hour": cheapest(
            (quote.gpu, quote.kind, quote.price.amount) for quote in quotes if quote.price
        ),
        "unknown_gpus": sorted({quote.gpu for quote in quotes if gpu_variant(quote.gpu) is None}),
        "credit": CREDIT,
    }
    return Reading(
        format=READER.format, summary=summary, records=tuple(quotes), warnings=notices(remarks)
    )


READER = Reader(
    format="gpurentalprices",
    produced_by="A JSON snapshot from gpurentalprices.com",
    gives="Each offer, with the day it was last confirmed",
    find=_find,
    read=_read,
)


def _quote(
    document: Document, snapshot: dict[str, Any], offer: Any, place: str, dated: date, line: int
) -> Quote | Message:
    """The offer as a quote, or the reason that it cannot be one."""
    offer = offer if isinstance(offer, dict) else {}
    provider, gpu, kind = (
        _name(document, offer, key, place) for key in ("provider", "gpu", "kind")
    )
    price = offer.get("usd_hr")
    if price is not None and not (type(price) in (int, float) and 0 <= price < HIGHEST_PRICE):
        cause = msg("gpurentalprices.price", "this should be a price in US dollars")
        raise InputError(cause, file=document.name, place=f"{place}.usd_hr")
    if NOT_A_GPU.search(gpu):
        return msg("gpurentalprices.not_gpu", "Accelerators that are not GPUs were left out.")
    if kind.casefold() not in _KINDS:
        return msg(
            "gpurentalprices.kind",
            "Offers of the kind “{kind}” were left out, as their term is not known.",
            kind=kind,
        )
    if gpu_family(gpu) and not gpu_variant(gpu) and type(offer.get("vram_gb")) is int:
        gpu = f"{gpu} {offer['vram_gb']}GB"[:200]
    statuses = snapshot.get("providers")
    status = statuses.get(offer["provider"]) if isinstance(statuses, dict) else None
    seen = {
        f"{place}.fetched_at": offer.get("fetched_at"),
        f"providers.{provider}.last_verified": isinstance(status, dict)
        and status.get("last_verified"),
    }
    return Quote(
        dated=dated,
        provider=provider,
        gpu=gpu,
        term_months=0,
        price=None if price is None else Money(round(Decimal(str(price)), 6), "USD"),
        kind=_KINDS[kind.casefold()],
        basis=PriceBasis.LIST,
        source=f"{offer.get('source_url') or provider}, through {CREDIT}",
        checked_on=min((_day(document, v, key) for key, v in seen.items() if v), default=None),
        line=line,
    )


def _name(document: Document, offer: dict[str, Any], key: str, place: str) -> str:
    value = offer.get(key)
    if not isinstance(value, str) or not 0 < len(value.strip()) <= 200:
        cause = msg("gpurentalprices.name", "this should be a name of up to 200 characters")
        raise InputError(cause, file=document.name, place=f"{place}.{key}")
    return " ".join(value.split())


def _day(document: Document, value: object, place: str) -> date:
    try:
        return cells.moment(date.fromisoformat(str(value)[:10]).isoformat(), "day-first")
    except ValueError:
        cause = msg("gpurentalprices.date", "this should be a date such as 2026-12-01")
        raise InputError(cause, file=document.name, place=place) from None
