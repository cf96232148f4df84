"""NVIDIA's Xid codes, and which of them a job causes by itself."""

import csv
import re
from functools import cache

from clustervet.paths import FIXTURES

_MENTION = re.compile(
    r"\b(S?)XIDs?(?: \([^()]{1,40}\))?(?: errors?| codes?)?[ :#=_-]{0,3}"
    r"(\d{1,5}(?:(?:[,/+& ]{1,3}|,? and )\d{1,5}){0,20})\b",
    re.IGNORECASE,
)
_HARDWARE_SIGN = re.compile(r"off the bus|\bECC\b|uncorrectable|NVLink", re.IGNORECASE)


@cache
def _classes() -> dict[int, str]:
    with (FIXTURES / "reference/xid-codes.csv").open(encoding="utf-8") as file:
        return {int(row["code"]): row["class"] for row in csv.DictReader(file)}


def xid_class(code: int) -> str | None:
    return _classes().get(code)


def blames_application(cause: str) -> bool:
    """The text names Xids, all of them application errors, and no fault of the hardware."""
    mentions = _MENTION.findall(cause)
    if not mentions or any(switch for switch, _ in mentions) or _HARDWARE_SIGN.search(cause):
        return False
    codes = [int(code) for _, listed in mentions for code in re.findall(r"\d+", listed)]
    return all(xid_class(code) == "application" for code in codes)
