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


#: Its catalogue files this under the interconnect, and says that a job's bad access causes it.
_BY_A_JOB = {137}


@cache
def _rows() -> dict[int, dict[str, str]]:
    with (FIXTURES / "reference/xid-codes.csv").open(encoding="utf-8") as file:
        return {int(row["code"]): row for row in csv.DictReader(file)}


def _class(row: dict[str, str]) -> str:
    if row["class"] == "application" or int(row["code"]) in _BY_A_JOB:
        return "application"
    ignored = row["immediate_action"] == "IGNORE" and "FAILURE" not in row["mnemonic"]
    return "informational" if ignored else row["class"]


def xid_class(code: int) -> str | None:
    """One that NVIDIA says to ignore is informational, whichever part reports it."""
    row = _rows().get(code)
    return _class(row) if row else None


def passes_by_itself(code: int) -> bool:
    """NVIDIA asks only that the job be started again, and nothing of the GPU or its node."""
    return _rows().get(code, {}).get("immediate_action") == "RESTART_APP"


def only_passes(cause: str) -> bool:
    """The text names Xids, all of which pass by themselves."""
    codes = _codes_in(cause)
    return bool(codes) and all(map(passes_by_itself, codes))


def names_xid(text: str) -> bool:
    return bool(_MENTION.search(text))


def is_harmless(text: str) -> bool:
    """The text names Xids, none of which calls for any action."""
    return _all_of_class(text, "informational")


def blames_application(cause: str) -> bool:
    """The text names Xids, all of them application errors, and no fault of the hardware."""
    return _all_of_class(cause, "application")


def _all_of_class(cause: str, wanted: str) -> bool:
    codes = [] if _HARDWARE_SIGN.search(cause) else _codes_in(cause)
    return bool(codes) and all(xid_class(code) == wanted for code in codes)


def _codes_in(cause: str) -> list[int]:
    """None at all if a switch's are among them, as those are numbered apart."""
    mentions = _MENTION.findall(cause)
    if any(switch for switch, _ in mentions):
        return []
    return [int(code) for _, listed in mentions for code in re.findall(r"\d+", listed)]
