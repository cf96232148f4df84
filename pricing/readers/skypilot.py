"""Reads one cloud's `vms.csv` from the SkyPilot catalogue, which prices whole instances."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Reader
from clustervet.intake.tables import Column, header_line, read_table
from clustervet.money import Money
from pricing.quotes import PriceBasis, PriceKind, Quote
from pricing.readers.listed import HIGHEST_PRICE, NOT_A_GPU, cheapest, notices
from ratings.hardware.gpus import gpu_variant

_TELLING = tuple(
    Column(name, blanks=True)
    for name in ("InstanceType", "AcceleratorName", "AcceleratorCount", "Price")
)
_COLUMNS = (
    *_TELLING,
    *(Column(name, required=False) for name in ("SpotPrice", "Region", "AvailabilityZone")),
)
#: The machine type that Google Cloud sells with each accelerator. Older GPUs take any N1 host.
_HOSTS = {
    "A100": "a2-highgpu-{}g",
    "A100-80GB": "a2-ultragpu-{}g",
    "H100": "a3-highgpu-{}g",
    "H100-MEGA": "a3-megagpu-{}g",
    "H200": "a3-ultragpu-{}g",
    "B200": "a4-highgpu-{}g",
}
_SIZED_HOSTS = {
    ("A100", 16): "a2-megagpu-16g",
    **{("L4", gpus): f"g2-standard-{cpus}" for gpus, cpus in ((1, 4), (2, 24), (4, 48), (8, 96))},
}
#: Azure's sliced sizes all claim one GPU. These many vCPUs come with a whole one.
_SLICED = (
    (re.compile(r"(?i)NV(\d+)adm?s_A10_v5"), 36),
    (re.compile(r"(?i)NV(\d+)as_v4"), 32),
    (re.compile(r"(?i)NG(\d+)adm?s_V620"), 32),
    (re.compile(r"(?i)NV(\d+)ads_V710"), 24),
)
_PART = msg("skypilot.part", "Sizes with only part of a GPU were left out.")
_NO_HOST = msg("skypilot.no_host", "GPUs priced without a host that is listed were left out.")
_AS_SPOT = msg("skypilot.as_spot", "A price equal to its spot price was counted only as spot.")


@dataclass(frozen=True, kw_only=True)
class Listing:
    """A quote but for its provider and date, which a catalogue does not state."""

    gpu: str
    usd_per_gpu_hour: Decimal | None
    kind: PriceKind
    instance: str
    region: str
    line: int

    def quoted(self, provider: str, dated: date) -> Quote:
        return Quote(
            dated=dated,
            provider=provider,
            gpu=self.gpu,
            term_months=0,
            price=None if self.usd_per_gpu_hour is None else Money(self.usd_per_gpu_hour, "USD"),
            kind=self.kind,
            basis=PriceBasis.LIST,
            region=self.region,
            source=f"SkyPilot catalogue, {self.instance}",
            line=self.line,
        )


class _Row(NamedTuple):
    line: int
    instance: str
    accelerator: str
    gpus: Decimal | None
    firm: Decimal | None
    spot: Decimal | None
    region: str
    zone: str


def _read(document: Document) -> Reading:
    rows, warnings = _rows(document)
    hosts = {(r.instance, r.region, zone): r for r in rows for zone in ("", r.zone) if not r.gpus}
    gpu_rows = [r for r in rows if r.accelerator and not NOT_A_GPU.search(r.accelerator)]
    remarks: list[tuple[Message, int]] = []
    offers: dict[tuple[str, str, PriceKind, Decimal | None], list[_Row]] = defaultdict(list)
    for row in gpu_rows:
        if not row.gpus:
            remarks.append(
                (msg("skypilot.no_count", "GPUs with no count were left out."), row.line)
            )
            continue
        host = None
        if not row.instance:
            name = _host_name(row.accelerator, int(row.gpus))
            host = hosts.get((name, row.region, row.zone)) or hosts.get((name, row.region, ""))
            if host is None or host.firm is None:
                remarks.append((_NO_HOST, row.line))
                continue
        if _is_part(row):
            remarks.append((_PART, row.line))
            continue
        prices = _instance_prices(row, host)
        if PriceKind.FIRM not in prices:
            remarks.append((_AS_SPOT, row.line))
        for kind, price in prices.items():
            each = None if price is None else round(price / row.gpus, 6)
            offers[_gpu_name(row), (host or row).instance, kind, each].append(row)
    listings = tuple(
        Listing(
            gpu=gpu,
            usd_per_gpu_hour=price,
            kind=kind,
            instance=instance,
            region="; ".join(dict.fromkeys(row.region for row in alike))[:200],
            line=alike[0].line,
        )
        for (gpu, instance, kind, price), alike in offers.items()
    )
    summary = {
        "priced_gpu_rows": sum(1 for row in gpu_rows if row.gpus and row.firm),
        "quotes": len(listings),
        "cheapest_usd_per_gpu_hour": cheapest(
            (offer.gpu, offer.kind, offer.usd_per_gpu_hour) for offer in listings
        ),
        "unknown_gpus": sorted({o.gpu for o in listings if gpu_variant(o.gpu) is None}),
    }
    return Reading(
        format=READER.format,
        summary=summary,
        records=listings,
        warnings=(*warnings, *notices(remarks)),
    )


READER = Reader(
    format="skypilot-catalog",
    produced_by="One cloud's `vms.csv` from the SkyPilot catalogue",
    gives="Firm and spot [list prices](prices.md), per GPU",
    find=lambda document: header_line(document, _TELLING),
    read=_read,
    version=2,
    table=True,
)


def _rows(document: Document) -> tuple[list[_Row], list[Message]]:
    table = read_table(document, _COLUMNS)
    numbers = {name: table.numbers(name) for name in ("AcceleratorCount", "Price", "SpotPrice")}
    for name, values in numbers.items():
        for row, value in enumerate(values):
            if value is not None and not 0 <= value < HIGHEST_PRICE:
                cause = msg("skypilot.range", "{text} is out of range", text=str(value))
                raise table.refusal(row, name, cause)
    cells = zip(
        table.lines,
        table.texts("InstanceType"),
        table.texts("AcceleratorName"),
        *numbers.values(),
        table.texts("Region"),
        table.texts("AvailabilityZone"),
        strict=True,
    )
    return list(map(_Row._make, cells)), table.warnings


def _host_name(accelerator: str, gpus: int) -> str:
    name = accelerator.upper()
    return _SIZED_HOSTS.get((name, gpus)) or _HOSTS.get(name, "?").format(gpus)


def _is_part(row: _Row) -> bool:
    sliced = (
        int(size[1]) < whole for pattern, whole in _SLICED if (size := pattern.search(row.instance))
    )
    return (row.gpus or 0) < 1 or any(sliced)


def _instance_prices(row: _Row, host: _Row | None) -> dict[PriceKind, Decimal | None]:
    """A firm price that is missing stays on record. A missing spot price is just not on offer."""
    prices = {}
    if not row.firm or row.firm != row.spot:
        prices[PriceKind.FIRM] = row.firm and row.firm + ((host and host.firm) or 0)
    if row.spot and (host is None or host.spot is not None):
        prices[PriceKind.SPOT] = row.spot + ((host and host.spot) or 0)
    return prices


def _gpu_name(row: _Row) -> str:
    """The accelerator, with what only the instance's name says. `GpuInfo` is too often wrong."""
    name = re.sub(r"(?i)(\d+GB)-\d+GB$", r"\1", row.accelerator)[:150]
    for mark in (r"sxm\d?|pcie|nvl(?!ink)", r"(?<=a100[-_.])[48]0gb"):
        if (found := re.search(mark, row.instance, re.I)) and not re.search(mark, name, re.I):
            name += "" if found[0].upper() in name.upper() else f" {found[0].upper()}"
    # Azure gives one name to PCIe (NC) and SXM (ND) boards, which an analyst must tell apart.
    series = re.match(r"Standard_(N[A-Z])", row.instance)
    return f"{name} ({series[1]} series)" if series and gpu_variant(name) is None else name
