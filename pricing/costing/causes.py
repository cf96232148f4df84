"""Classes words into causes of downtime: an exclusion's words, and an incident's."""

import re
from collections.abc import Iterator
from functools import lru_cache

from pricing.terms import Cause

#: The provider's own equipment, whose failures are what a GPU cluster's SLA is for.
HARDWARE: frozenset[Cause] = frozenset({"gpu", "nvlink", "fabric", "host"})


def _any(*patterns: str) -> re.Pattern[str]:
    # ASCII word boundaries, since Korean attaches its particles to a Latin word.
    return re.compile("|".join(patterns), re.IGNORECASE | re.ASCII)


_NOT_ITS_SOFTWARE = r"(?![ -](?:driver|software|firmware|operator))"
_GPU = rf"\b(?:gpus?|accelerators?|graphics cards?)\b{_NOT_ITS_SOFTWARE}|가속기"
_NVLINK = r"\bnv(?:link|switch)"
_FABRIC = r"infiniband|\bib\b|\broce|\brdma|fabric(?! ?manager)|interconnect|인피니밴드|패브릭"
_FACILITY = r"\bpower\b(?! suppl)|\bcooling|\butility|전원|정전|냉각"
_SOFTWARE = r"software|driver|firmware|operating system|소프트웨어|드라이버"
_BUYER = r"(?:customer|tenant|buyer|client|user)s?"

#: What an exclusion must say to cover a whole class. "Link flap" covers only what it names.
_CLASSES: tuple[tuple[re.Pattern[str], set[Cause]], ...] = (
    (_any(_GPU, r"\bxids?\b"), {"gpu"}),
    (_any(_NVLINK), {"nvlink"}),
    (_any(_FABRIC), {"fabric"}),
    (_any(_FACILITY), {"facility"}),
    (_any(_SOFTWARE), {"software"}),
)
_ANY_HARDWARE = _any(
    r"hardware|equipment|하드웨어|장비|(?:node|server|host|component) (?:fail|fault)"
)
_PART_OF_HARDWARE = _any(
    rf"(?:{_GPU}|{_NVLINK}\w*|{_FABRIC}|network\w*)[ -]?(?:hardware|equipment|하드웨어)"
)
_OUTSIDE_NETWORK = _any(r"internet|upstream|transit|carrier|\bisps?\b|external|인터넷")
_NETWORK = _any(r"network|네트워크")
_BUYERS_DOING = _any(rf"\b{_BUYER}\b|\byour?\b|misuse|abuse|고객|이용자|사용자")
# "Announced to the customer" says nothing of who is at fault.
_BUYER_IS_TOLD = _any(rf"\b(?:to|notif\w+|inform\w*|with|affect\w*) (?:the )?(?:{_BUYER}|your?)\b")
_THIRD_PARTY = _any(
    r"third[ -]part|제3자", r"(?:that|which) (?:is|are) not\b|\bnot (?:operat|own|provid|manag)ed"
)
_PLANNED = _any(r"\b(?:planned|scheduled)\b|정기|예정")
_MAINTENANCE = _any(r"maintenance|점검|유지 ?보수")
_UNPLANNED = _any(r"un(?:planned|scheduled)|improper")
_XID_NUMBERS = _any(
    r"\bxids?(?: errors?| codes?| \(PCI:[^)]*\))?\W*(\d{1,3}\b(?:(?:\W|and|or){1,8}\d{1,3}\b)*)"
)

_EVENT = r"(?:\b(?:failure|fault|outage|error|maintenance|downtime|issue|problem|bug|majeure|attack|upgrade|update)s?\b|장애|고장|오류|점검)"  # noqa: E501
_NAMES_AN_EVENT, _ENDS_IN_AN_EVENT = _any(_EVENT), _any(rf"{_EVENT}\W*$")
_CLAUSE_END = _any(r";|\n|\.\s|\((?:[a-z]|[ivx]+|\d+)\)")
_CONJUNCTION = _any(r",? (?:and/or|and|or|및|또는) |,")
_EXAMPLES = _any(r"\b(?:including|such as|for example|e\.g)\b")
_EXCEPTION = _any(r"\b(?:except|other than|excluding|unless|not (?:caused|due|attributable))\b")


@lru_cache(maxsize=1024)
def causes_of_exclusion(text: str) -> frozenset[Cause]:
    """Words that name no class give "named": only an incident that repeats them is excluded."""
    causes: set[Cause] = set()
    for clause in _CLAUSE_END.split(text):
        rule, *exceptions = _EXCEPTION.split(clause)
        covered = {cause for item in _items(rule) for cause in _causes_of_item(item)}
        kept = {cause for exception in exceptions for cause in _causes_of_item(exception)}
        # An NVLink fault is a GPU fault too, so an exception for GPUs covers it.
        causes |= covered - kept - ({"nvlink"} if "gpu" in kept else set())
    return frozenset(causes or {"named"})


def xids_named(text: str) -> set[int]:
    return {int(n) for numbers in _XID_NUMBERS.findall(text) for n in re.findall(r"\d+", numbers)}


def _items(clause: str) -> Iterator[str]:
    """ "Maintenance and GPU faults" is two items. "The buyer's software or hardware" is one."""
    listed, *examples = _EXAMPLES.split(clause)
    item, *parts = _CONJUNCTION.split(listed)
    for part in parts:
        both_are_events = _NAMES_AN_EVENT.search(item) and _NAMES_AN_EVENT.search(part)
        if part.strip() and (_ENDS_IN_AN_EVENT.search(item) or both_are_events):
            yield item
            item = part
        else:
            item += f" or {part}"
    # Examples narrow a class that is named, and otherwise are all there is to go by.
    if _causes_of_item(item):
        yield item
    else:
        yield from (each for example in examples for each in _items(example))


def _causes_of_item(item: str) -> set[Cause]:
    """Who was at fault, planned work and certain Xids each narrow any part that is named."""
    if _is_planned(item):
        return {"maintenance"}
    if _BUYERS_DOING.search(_BUYER_IS_TOLD.sub("", item)):
        return {"customer"}
    if _XID_NUMBERS.search(item) or _THIRD_PARTY.search(item):
        return {"named"}
    causes = {cause for pattern, named in _CLASSES if pattern.search(item) for cause in named}
    if _OUTSIDE_NETWORK.search(item):
        causes.add("network")
    elif _NETWORK.search(item) and "fabric" not in causes:
        causes |= {"network", "fabric"}
    if _ANY_HARDWARE.search(_PART_OF_HARDWARE.sub("", item)):
        causes |= HARDWARE
    return causes


def _is_planned(text: str) -> bool:
    return bool(
        _PLANNED.search(text) or (_MAINTENANCE.search(text) and not _UNPLANNED.search(text))
    )


#: What a log or an engineer writes of each cause.
_SIGNS: dict[Cause, re.Pattern[str]] = {
    "gpu": _any(_GPU, r"\b(?:xid|hbm|ecc)[a-z]*", _NVLINK),
    "nvlink": _any(_NVLINK),
    "fabric": _any(_FABRIC, r"(?<!nv)link (?:flap|down)|\bswitch|cable|\bhca|transceiver"),
    "host": _any(
        r"\b(?:memory|dimm|cpu|pcie|fan|nic|disk|nvme|ssd|psu|power supply|motherboard|bmc)s?\b",
        r"hardware|하드웨어",
    ),
    "facility": _any(_FACILITY),
    "network": _any(_OUTSIDE_NETWORK.pattern, _NETWORK.pattern),
    "software": _any(_SOFTWARE, r"kernel panic"),
    "customer": _any(
        rf"\b{_BUYER}(?:['’]s)?[ -](?:misuse|error|request|software|code|caused|initiated)\w*",
        rf"(?:caused|requested) by (?:the )?{_BUYER}|고객 ?(?:과실|요청)",
    ),
}
_BROKE = _any(r"fail|fault|error|\bxid|dead|lost|broke|장애|고장|오류")


def causes_of_incident(text: str) -> dict[Cause, str]:
    """Each cause with the words that show it. "GPU failed, needs maintenance" is not planned."""
    if _is_planned(text) and not _BROKE.search(text):
        return {"maintenance": text}
    found = {cause: match[0] for cause, sign in _SIGNS.items() if (match := sign.search(text))}
    if found.keys() & {"gpu", "nvlink"}:
        # NVLink has links and switches too, and a GPU has memory.
        found.pop("fabric", None)
        found.pop("host", None)
    return found
