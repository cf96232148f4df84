"""What a line charges for, going by its words. A person can always say otherwise."""

import re
from decimal import Decimal

from clustervet.intake.headers import spelling_key
from procurement.invoices.lines import KINDS, Kind
from ratings.hardware.gpus import gpu_family

_SHORTFALL = r"\bminimum commit|\bshortfall|\bunused commit|take[ -]or[ -]pay"
#: The first that matches wins, so "GPU cluster support" is support.
_WORDS: tuple[tuple[Kind, str], ...] = (
    ("tax", r"\b(?:vat|gst|hst|tax(?:es)?|mwst|ust|tva)\b|부 ?가 ?세|부가가치세|세 ?액"),
    (
        "service-credit",
        r"\b(?:sla|service(?:[ -]level)?|downtime|outage|uptime) credits?\b|\bclaim\b|장애 ?보상",
    ),
    ("deposit", r"\bdeposit\b|보증금"),
    (
        "prepayment",
        r"\bpre-?pa(?:yment|id)|\badvance (?:payment|applied)|\b(?:paid|payment) in advance"
        r"|(?<!no )\bup-?front\b|\bdown ?payment|\binstall?ment|\bdraw-?down|선급금|선금|선수금",
    ),
    ("payment", r"\bamount paid|\bpaid to date|\bpayments? (?:received|made)|입금|기납부"),
    ("credit", r"\b(?:usage|promo\w*|onboarding|welcome|migration|cloud) credits?\b|크레딧"),
    ("setup", r"\bset[ -]?up\b|\bonboarding\b|\binstallation\b|설치비|구축비"),
    ("exit", r"\b(?:exit|decommissioning) (?:fee|charge)"),
    ("support", r"\bsupport\b|기술 ?지원"),
    ("control-plane", r"\bcontrol[ -]plane|\b(?:login|head|management) nodes?\b|로그인 ?노드"),
    ("scheduler", r"\bmanaged (?:slurm|kubernetes|k8s|schedul)|\borchestration\b"),
    ("egress", r"\begress\b|\bdata transfer out|\boutbound\b|아웃바운드"),
    ("addresses", r"\b(?:public|static|elastic|floating) ip|\bip(?:v4)? address|공인 ?ip"),
    (
        "storage",
        r"\bstorage\b|\bfile ?system|\blustre\b|\bweka|\b(?:managed|persistent) disk|스토리지",
    ),
    # What is bought beside the contract, or on top of it, is not priced by it.
    ("other", r"\bon[ -]?demand\b|\bspot\b|\binterest\b|\blate (?:fee|payment)|\bsurcharge"),
    ("other", r"\blicen[cs]e|\bbrought forward|\bprevious balance|\btrial\b"),
    ("other", r"\bbalance forward|\bpast due|\boverdue"),
    (
        "gpu",
        r"(?<![a-z])(?:gpus?|[hd]gx|nvl72|accelerators?)(?![a-z])|\bfree month|\bp[4-6]\w*[.-]"
        rf"|\breserved (?:capacity|compute)|{_SHORTFALL}",
    ),
)
_PATTERNS = tuple((kind, re.compile(words)) for kind, words in _WORDS)
#: What follows says what comes with the thing, as in "GPU nodes, including support".
_ASIDE = re.compile(
    r"\b(?:inc\b|incl|excl|ex\b|with\b|plus\b|before\b|after\b|net of)|[(,;+]"
    r"| [-–] [^-–]{0,80}\binclu(?:ded|sive)|\S*\s?(?:포함|별도)"
)
#: What a line below zero is, before any other of its words counts.
_REFUND = re.compile(r"\b(?:sla|outage|downtime)\b")
_DISCOUNT = re.compile(
    r"discount|rebate|savings\b(?! plan)|coupon|% ?off\b|correction|overbill|overcharge|할인"
)
_PAID = re.compile(
    r"\b(?:payments?|paid|thank you|wire|ach|remittance|withholding|applied balance)\b"
)
#: Some invoices print what they take off with no sign.
_DEDUCTION = re.compile(
    r"(?i)\W*(?:total )?(?:(?:less|discounts?|rebate|refund)\b(?![ -](?:rate|price))"
    r"|credit (?:for|note|memo)|(?:\S+ )?할인(?:액)?$)"
)
_TAX = r"(?:vat|gst|hst|tax|mwst|tva|부가세|부가가치세)"
TAX_INSIDE = re.compile(
    rf"(?i)\b(?:in[ck](?:l\w*)?\.?|of which)(?: of)? (?:[\d.,]{{1,7}} ?% )?{_TAX}\b"
    rf"|\b{_TAX}[ (-]{{0,3}}(?:[\d.,]{{1,7}} ?%\)? )?(?:incl|포함)"
)
_PRICED_APART = ("storage", "egress", "addresses", "support", "control-plane", "scheduler", "setup")
_GPU_UNIT = re.compile(r"(?i)gpu")
_NAMED = {spelling_key(word): kind for kind, label in KINDS.items() for word in (kind, label)}


def kind_named(text: str) -> Kind | None:
    return _NAMED.get(spelling_key(text))


def head_of(description: str) -> str:
    return _ASIDE.split(description.casefold())[0]


def kind_of(description: str, unit: str, amount: Decimal) -> Kind:
    text = description.casefold()
    if amount < 0 and (kind := _taken_off(text)):
        return kind
    if _GPU_UNIT.search(unit):
        # The unit leaves only the question of what the GPUs were billed for.
        kind = _match(head_of(text))
        apart = any(pattern.search(text) for each, pattern in _PATTERNS if each == "other")
        return kind if kind in ("scheduler", "support") else "other" if apart else "gpu"
    head, anywhere = head_of(text), _match(text)
    # In an aside, tax is only what the price is with or without.
    kind = _match(head) or (None if anywhere == "tax" and head.strip(" (") else anywhere)
    return "other" if kind is None or (kind == "gpu" and anywhere == "other") else kind


def _taken_off(text: str) -> Kind | None:
    named = _match(head_of(text))
    if named == "service-credit" or _REFUND.search(text):
        return "service-credit"
    if _DISCOUNT.search(text):
        return named if named in _PRICED_APART else "gpu"
    if named in ("prepayment", "deposit", "credit"):
        return named
    if named is None and _PAID.search(text):
        return "payment"
    return "credit" if named is None and "credit" in text else None


def is_shortfall(description: str) -> bool:
    """It makes the fee up to a minimum commitment."""
    return bool(re.search(_SHORTFALL, description.casefold()))


def is_discount(description: str) -> bool:
    return bool(_DISCOUNT.search(description.casefold()))


def is_deduction(description: str) -> bool:
    return bool(_DEDUCTION.match(description))


def names_gpus(text: str) -> bool:
    return bool(dict(_PATTERNS)["gpu"].search(text.casefold()) or gpu_family(text))


def _match(text: str) -> Kind | None:
    found = (kind for kind, pattern in _PATTERNS if pattern.search(text))
    return next(found, "gpu" if gpu_family(text) else None)
