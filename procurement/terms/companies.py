"""Whether two names are those of one company, or of companies in one group."""

import re

_LEGAL_FORMS = """
inc incorporated corp corporation co company ltd limited llc lp llp plc gmbh ag sa sas bv nv oy ab
as pte pty kk the 주 주식회사
"""
#: What a group adds to its own name for a parent or a vehicle.
_VEHICLES = "holding holdings group spv finance financing funding assets i ii iii iv v"
_SAYS_NOTHING = frozenset(f"{_LEGAL_FORMS} {_VEHICLES}".split())


def same_group(first: str | None, second: str | None) -> bool:
    """One name begins with the whole of the other. A shared word, such as a city, is no sign."""
    if not first or not second:
        return False
    shorter, longer = sorted((_words(first), _words(second)), key=len)
    return shorter == longer[: len(shorter)] or "".join(shorter) == "".join(longer)


def _words(name: str) -> list[str]:
    words = re.findall(r"\w+", name.casefold().replace(".", ""))
    return [word for word in words if word not in _SAYS_NOTHING] or words or [name]
