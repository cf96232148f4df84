"""Whether the reason for taking a node out of service is planned work or a fault."""

import re

from ratings.hardware.xid import blames_application
from ratings.records import EventKind

_PLANNED = re.compile(
    r"(?i)(?<![a-z])(?:maint|planned|scheduled|upgrad|updat(?:es?|ing)(?![a-z])|reimag|reinstall"
    r"|patch(?![ _-]?(?:cable|cord|panel))|decommission|reserv|reboot (?:asap|requested|issued)"
    r"|power(?:ed|ing)?[ _-](?:down|sav)|scal(?:e|ing)[ _-]?(?:down|in))|정기|예정"
)
_TROUBLE = re.compile(
    r"(?i)(?<![a-z])(?:s?xid|ecc\b|rma\b|fail|fault|error|unplanned|unscheduled|emergency"
    r"|off the bus|unexpected|dead|died|bad\b|broke|missing|lost\b|h[au]ng|stuck|crash|panic|flap"
    r"|overheat|thermal|throttl|leak|degrad|unhealthy|unreach|unrespons|not res|replac|repair"
    r"|reseat|nhc\b|(?:link|port|ib|nic|gpu) ?\d*(?: is)? down)|고장|장애|오류|불량|교체|수리|과열"
)
_CHECK = re.compile(
    r"(?i)\bNHC|health|prolog|epilog|kill task|\blow \w|gres/|dcgm|batch job complete"
)
_LOST_CONTACT = re.compile(r"(?i)^not res|unexpectedly re")


def removal_kind(reason: str, state: str = "", *, automatic: bool = False) -> EventKind:
    if _is_planned(reason, state):
        return EventKind.PLANNED
    if _LOST_CONTACT.search(reason):
        return EventKind.DOWN
    # A drain for a job's own Xid is no fault of the node, unless another record shows one.
    if blames_application(reason):
        return EventKind.CORDONED
    if automatic or _CHECK.search(reason):
        return EventKind.FENCED
    explained = reason.lower() not in ("", "none", "(null)")
    broken = state.upper().startswith(("DOWN", "FAIL"))
    return EventKind.DRAINED if explained or broken else EventKind.CORDONED


def _is_planned(reason: str, state: str) -> bool:
    """A reason leads with its cause. What follows a comma is what was done about it."""
    lead = re.split(r"[,;]", reason)[0]
    planned = "MAINT" in state.upper() or bool(_PLANNED.search(lead))
    return planned and not _TROUBLE.search(reason)
