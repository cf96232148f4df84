"""What a cmax verdict proves. cmax passes any value that it has no rule against."""

import re

from ratings.readers.cmax import Check
from ratings.records import Outcome

HARNESSES = ("slurm", "k8s", "standalone")

#: A warning on these means that the boundary cannot be seen from inside a tenant's machine.
_BOUNDARIES = {"bmc-ipmi", "ufm-profile", "pcie-passthrough", "nvlink-boundary"}
_YES_OR_NO = r"true|false|yes|no|1|0"
_SOUND_VALUES = {
    "gpus.gpuDirectRdmaPath": r'.*"(?:dmabuf|nvidiaopen)": "?(?:true|yes|1)\b.*',
    "access.userManagement": r'.*"useradd": "?(?:true|yes|1)\b.*',
    "software.perf.perfEventParanoid": r"-1|0|1",
    "software.perf.kptrRestrict": r"0",
    "security.januscape.status": r"not-exposed|pass",
    "securityVersions.virtioNetBluefield.exposure": r"none|live|latent",
}
_ABSENT = re.compile(r"not[-_ ]?applicable|^n[/_ -]?a$|version not-(?:installed|found)")


def outcome_of(check: Check, value: str | None, *, in_container: bool = False) -> Outcome:
    """`value` is what the audit stored; a printed report does not always show it."""
    value = None if value is None else value.lower()
    if check.status == "fail":
        return Outcome.FAILED
    if check.status == "skipped":
        # From inside a container, what the host has looks absent.
        return Outcome.UNKNOWN if in_container else _skipped(check, value)
    if check.status == "warning":
        unseen = check.key in _BOUNDARIES or value in {"unknown", None}
        return Outcome.UNKNOWN if unseen else Outcome.WARNING
    return _passed(check, value)


def _skipped(check: Check, value: str | None) -> Outcome:
    if harness := re.fullmatch(r"n/a for (.*) machines", check.observed):
        # A standalone audit does not look for a scheduler's features, which may still be there.
        applies = harness[1] not in {"slurm", "k8s"}
    elif check.key in _BOUNDARIES:
        applies = check.key == "pcie-passthrough"
    else:
        applies = not (
            check.explanation.startswith("Not applicable")
            or _ABSENT.search(value or check.observed)
            or (check.key.endswith(".exposure") and value == "none")
        )
    return Outcome.UNKNOWN if applies else Outcome.NOT_APPLICABLE


def _passed(check: Check, value: str | None) -> Outcome:
    if check.key in _BOUNDARIES:
        # The operator sets this one through an environment variable, so it is only a claim.
        return Outcome.UNKNOWN if check.key == "nvlink-boundary" else Outcome.PASSED
    if re.match(r"observed version (?!v?\d)|no readable device", check.observed):
        return Outcome.UNKNOWN
    if value is None:
        return Outcome.PASSED
    if value in {"fail", "warning"} and check.key.lower().endswith("status"):
        return Outcome.WARNING
    sound = "pass" if check.key.lower().endswith("status") else _YES_OR_NO
    sound = _SOUND_VALUES.get(check.key, sound)
    return Outcome.PASSED if re.fullmatch(sound, value) else Outcome.UNKNOWN


def printed_value(check: Check) -> str | None:
    """The stored value, as far as a report's `Observed:` line gives it away."""
    observed = check.observed
    if check.key == "security.januscape.status":
        return observed.rpartition("status=")[2]
    if re.match(r"observed version |device |no (?:readable )?device", observed):
        return None
    first = re.match(r"(?:CLI available |[a-z ]{1,20}=)([^;]*)", observed)
    return first[1] if first else observed
