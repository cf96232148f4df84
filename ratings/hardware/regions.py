"""Whether a cluster's region is one that the buyer accepts, however each is written."""

import re
from collections.abc import Iterable
from functools import cache

from babel import Locale

from clustervet.intake.headers import spelling_key

_EU = frozenset({
    "AT", "BE", "BG", "HR", "CY", "CZ", "DK", "EE", "FI", "FR", "DE", "GR", "HU", "IE", "IT", "LV",
    "LT", "LU", "MT", "NL", "PL", "PT", "RO", "SK", "SI", "ES", "SE",
})  # fmt: skip
_EEA = _EU | {"IS", "LI", "NO"}
_UNIONS = {
    spelling_key(name): members
    for members, names in (
        (_EU, ("EU", "European Union")),
        (_EEA, ("EEA", "European Economic Area")),
    )
    for name in names
}
#: Codes and names that also stand for a US state or a continent.
_AMBIGUOUS = frozenset({
    "af", "al", "ar", "as", "az", "ca", "co", "de", "ga", "id", "il", "in", "ky", "la", "ma", "md",
    "me", "mn", "mo", "ms", "mt", "na", "nc", "ne", "pa", "sa", "sc", "sd", "tn", "va", "georgia",
})  # fmt: skip


def country_code(name: str) -> str | None:
    return _countries().get(spelling_key(name))


def lies_in(region: str, accepted: Iterable[str]) -> bool | None:
    """None where the names do not settle it, as for a city against a country."""
    verdicts = [_lies_in(region, each) for each in accepted]
    return any(verdicts) or (None if None in verdicts else False)


def _lies_in(region: str, accepted: str) -> bool | None:
    if _plain(region) == _plain(accepted):
        return True
    own, whole = _around(region), _whole(accepted)
    if own and whole and own <= whole:
        return True
    theirs = _around(accepted)
    doubtful = spelling_key(region) in _AMBIGUOUS and "US" in theirs
    return False if own and theirs and own.isdisjoint(theirs) and not doubtful else None


def _whole(name: str) -> frozenset[str]:
    """The countries of which the name is the whole."""
    code = country_code(name)
    return _UNIONS.get(spelling_key(name)) or frozenset([code] if code else ())


def _around(name: str) -> frozenset[str]:
    """The countries that hold it, as “Seoul, South Korea” and “us-east” say."""
    if whole := _whole(name):
        return whole
    if re.match(r"(?i)\s*USA?[ _-]*(north|south|east|west|central|mid)[a-z]*[ _-]*\d*\s*$", name):
        return frozenset(["US"])
    parts = [part for part in re.split(r"[,()]", name) if part.strip()]
    named = [part for part in parts if spelling_key(part) not in _AMBIGUOUS and _whole(part)]
    # One that names a state as well, as "Lebanon, Ohio" does, has its country last or not at all.
    return _whole(named[0]) if named and named == parts[-1:] else frozenset()


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


@cache
def _countries() -> dict[str, str]:
    codes = {"uk": "GB", "usa": "US", "korea": "KR", "한국": "KR"}
    for language in ("en", "ko"):
        for code, name in Locale(language).territories.items():
            if code.isalpha() and code != "ZZ":
                codes |= {code.casefold(): code, spelling_key(name): code}
    return codes
