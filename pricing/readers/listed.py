"""What the readers of public price lists share."""

import re
from collections.abc import Iterable
from decimal import Decimal

from clustervet.i18n.messages import Message, msg
from pricing.quotes import PriceKind
from ratings.hardware.gpus import gpu_family

NOT_A_GPU = re.compile(r"(?i)(?<![a-z])tpu|inferentia|trainium|gaudi|virtex|xilinx|alveo|fpga")
HIGHEST_PRICE = 10**8
_PLACES_SHOWN = 8


def cheapest(prices: Iterable[tuple[str, PriceKind, Decimal | None]]) -> dict[str, float]:
    """The lowest firm price for each GPU family."""
    lowest: dict[str, float] = {}
    for gpu, kind, price in prices:
        if price and kind == PriceKind.FIRM and (family := gpu_family(gpu)):
            lowest[family] = min(float(price), lowest.get(family, float(price)))
    return dict(sorted(lowest.items()))


def notices(places: Iterable[tuple[Message, int]]) -> tuple[Message, ...]:
    """One warning for each remark, however many lines it concerns."""
    remarks: dict[str, Message] = {}
    lines: dict[str, list[int]] = {}
    for remark, line in places:
        remarks[str(remark)] = remark
        lines.setdefault(str(remark), []).append(line)
    return tuple(
        msg(
            "prices.notice",
            "{remark} Rows affected: {count}. First lines: {lines}.",
            remark=remarks[text],
            count=len(found),
            lines=[str(line) for line in found[:_PLACES_SHOWN]],
        )
        for text, found in lines.items()
    )
