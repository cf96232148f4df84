"""Gives a typed value or date the one spelling under which it is stored and compared."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake.cells import DATE_ORDERS, DateOrder
from clustervet.intake.doubts import CellError, moment_in
from clustervet.intake.headers import spelling_key
from clustervet.intake.typed_numbers import check_uptime, typed_number, unmistakable
from ratings.hardware.gpus import gpu_family, gpu_variant
from ratings.hardware.regions import country_code
from ratings.profiles.facts import PAGES, POWER, UNRATED, FactKind, days_of

SLA_SCOPES = ("instance", "node", "rack", "cluster", "service", "region")
_TRADE_NAMES = (
    "Slurm", "Kubernetes", "InfiniBand", "RoCE", "EFA", "Spectrum-X", "Ethernet", "HIPAA",
    "SOC 2", "SOC 2 Type I", "SOC 2 Type II", "SOC 3", "ISO 27001", "ISO 27017", "ISO 27018",
    "ISO 27701", "ISO 42001", "PCI DSS", "CSAP", "ISMS-P", "S&P", "Moody's", "Fitch",
)  # fmt: skip
_USUAL = {spelling_key(name): name for name in _TRADE_NAMES} | {"k8s": "Kubernetes"}
_GRADE = r"(?:AAA|AA|A|BBB|BB|B|CCC)[+-]?|CC|C|[SR]?D|Aaa|(?:Aa|A|Baa|Ba|B|Caa)[123]|Ca"
_MONTHS = ("%Y-%m", "%Y/%m", "%m/%Y", "%m.%Y", "%Y년 %m월", "%b %Y", "%B %Y")


def spelt(kind: FactKind, text: str) -> str:
    """Raises `InputError` for a value that the kind cannot have."""
    text = " ".join(text.split())
    if kind in PAGES:
        return _address(text)
    return _megawatts(text) if kind in POWER else _SPELLINGS.get(kind, str)(text)


def spelt_date(text: str, today: date, orders: Collection[DateOrder] = DATE_ORDERS) -> str:
    """A year, a month or a day. `orders` are those in which its neighbours could be written."""
    text = text.strip()
    dated = text if re.fullmatch(r"(19|20)\d\d", text, re.ASCII) else None
    for layout in _MONTHS:
        with suppress(ValueError):
            month = datetime.strptime(text, layout)  # noqa: DTZ007
            dated = f"{month:%Y-%m}" if month.year >= 1900 else None
    try:
        dated = dated or moment_in(text, set(orders)).isoformat()[:10]
    except CellError as error:
        raise InputError(error.cause, place="dated") from None
    if days_of(dated)[0] > today:
        raise InputError(msg("fact.future", "That date has not come yet."), place="dated")
    return dated


def _refusal(cause: Message) -> InputError:
    return InputError(cause, place="value")


def _usual(text: str) -> str:
    return _USUAL.get(spelling_key(text), text)


def _gpu(text: str) -> str:
    """A GPU that is newer than the shipped table stays as it was typed."""
    if re.search("[,;/]", text):
        raise _refusal(_ONE_EACH)
    family, variant = gpu_family(text), gpu_variant(text)
    if family and variant and variant != gpu_variant(family):
        return variant.name
    return family or text


def _one(text: str) -> str:
    if re.search("[,;]", text):
        raise _refusal(_ONE_EACH)
    return _usual(text)


def _region(text: str) -> str:
    if code := country_code(text):
        return code
    raise _refusal(msg("fact.not_region", "Give one country, such as KR or Finland."))


def _sla(text: str) -> str:
    found = re.fullmatch(r"(\d{1,3}(?:[.,]\d{1,6})?) ?%? (?:per )?(\w+)", text.lower(), re.ASCII)
    percent = Decimal(found[1].replace(",", ".")) if found else None
    if not (found and percent and percent <= 100 and found[2] in SLA_SCOPES):
        raise _refusal(
            msg(
                "fact.not_sla",
                "Write it as in “99.5% per node”, with one of {scopes}.",
                scopes=SLA_SCOPES,
            )
        )
    check_uptime(percent, place="value")
    return f"{percent.normalize():f}% per {found[2]}"


def _address(text: str) -> str:
    address = text if ":" in text else f"https://{text}"
    if not re.fullmatch(r"https?://[\w-]+(\.[\w-]+)+(:\d+)?([/?#]\S*)?", address):
        raise _refusal(msg("fact.not_address", "Give a web address that starts with https://."))
    return address


def _cik(text: str) -> str:
    if not (found := re.fullmatch(r"(?:CIK ?)?(\d{1,10})", text.upper(), re.ASCII)):
        raise _refusal(msg("fact.not_cik", "Give the SEC's number for it, of up to ten digits."))
    return found[1].zfill(10)


def _agency_rating(text: str) -> str:
    if text.casefold() in (UNRATED, "not rated", "none"):
        return UNRATED
    found = re.fullmatch(rf"([^\d,;/]+?):? ({_GRADE})", re.sub("[−–]", "-", text), re.IGNORECASE)
    if not found:
        raise _refusal(
            msg("fact.not_rating", "Give one agency and its grade, as in “S&P BB+”, or “unrated”.")
        )
    moodys = _usual(found[1]) == "Moody's" or found[2][-1].isdigit()
    return f"{_usual(found[1])} {found[2].capitalize() if moodys else found[2].upper()}"


def _megawatts(text: str) -> str:
    amount = re.sub(r"(?i) ?[MG]W$", "", text)
    try:
        megawatts = typed_number(amount, currency=None) * (
            1000 if text.upper().endswith("GW") else 1
        )
    except InputError as error:
        raise _refusal(error.problems[0].cause) from None
    if not 0 <= megawatts <= 100_000:
        raise _refusal(msg("fact.not_power", "Give the power in megawatts, from 0 to 100,000."))
    return unmistakable(megawatts)


_ONE_EACH = msg("fact.one_each", "Give one value, and add a fact for each of the others.")
_SPELLINGS: dict[FactKind, Callable[[str], str]] = {
    FactKind.GPU_MODEL: _gpu,
    FactKind.REGION: _region,
    FactKind.SCHEDULER: _one,
    FactKind.FABRIC: _one,
    FactKind.ATTESTATION: _one,
    FactKind.SLA: _sla,
    FactKind.TICKER: str.upper,
    FactKind.SEC_CIK: _cik,
    FactKind.AGENCY_RATING: _agency_rating,
}
