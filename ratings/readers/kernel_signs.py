"""What a kernel message shows of a fault, with or without an Xid."""

import re
from typing import NamedTuple

from ratings.hardware.xid import xid_class
from ratings.records import EventKind

#: Every message of interest holds one of these.
NEEDLES = ("NVRM", "SXid", "amdgpu", "AER:", "(Fatal)", "Hardware Error", "EDAC", "Kernel panic",
           "health compromised")  # fmt: skip
#: Where the message starts, after its time and host.
START = re.compile(
    r"NVRM: |(?:nvidia-nvswitch\d{1,3}: )?SXid \(|\[drm:amdgpu|amdgpu[ :]|EDAC |Kernel panic"
    r"|(?:mce: |\{\d{1,6}\})\[Hardware Error\]"
    r"|\b(?:nvidia|pcieport|mlx5_core|nvme) [0-9a-f]{4,8}:[0-9a-f]{2}:"
)
XID = re.compile(r"(NVRM: Xid|SXid) \(([^()]{1,60})\): (\d{1,6})\b(, Fatal)?")

_RESET_NEEDED = re.compile(r"to 0x\w+ \((?:[\w ]{0,20}(?:Reset|Reboot)|Drain)")


class Sign(NamedTuple):
    #: None for a line that belongs with a fault but is not one.
    kind: EventKind | None
    cause: str = ""


_LOST, _FAULT = EventKind.GPU_LOST, EventKind.FAULT
_WITHOUT_XID = tuple(
    (re.compile(pattern), Sign(kind, cause))
    for pattern, kind, cause in (
        (r"NV_ERR_RESET_REQUIRED", _LOST, "GPU needs a reset"),
        (r"NV_ERR_GPU_IS_LOST|GPU lost from the bus|device lost from bus", _LOST, "GPU lost"),
        (r"(?:nvidia|amdgpu) \S+ AER: can't recover", _LOST, "GPU cut off by a PCIe error"),
        (
            r"Fatal error during GPU init|amdgpu_device_ip_init failed|amdgpu\b.*\bprobe .*failed"
            r"|GPU reset\(\d+\) failed|GPU Recovery Failed|ASIC reset failed",
            _LOST,
            "AMD GPU did not start",
        ),
        (
            r"amdgpu.*(?:uncorrectable hardware error\(|\b[1-9]\d* (?:new )?uncorrectable hardware"
            r"|[Pp]oison consumption|bad pages? .{0,30}(?:reaches|exceed))",
            _FAULT,
            "AMD GPU uncorrectable error",
        ),
        (
            r"amdgpu.*(?:GPU reset begin|ring \S+ timeout(?!.*soft recovered)"
            r"|MES (?:failed|might be)|fence wait loop timeout|SMU: I'm not done)",
            _FAULT,
            "AMD GPU hung or was reset",
        ),
        (
            r"amdgpu.*(?:page fault|PROTECTION_FAULT_STATUS)",
            EventKind.APPLICATION,
            "GPU page fault",
        ),
        (r"waiting for RPC response from GPU|NV_ERR_GPU_IN_FULLCHIP_RESET", _FAULT, "GPU hung"),
        (r"Uncorrect\w+ \(Fatal\)|AER: device recovery failed", _FAULT, "Fatal PCIe error"),
        (
            r"event severity: fatal|[Mm]achine check: .*(?:corrupt|Fatal)|EDAC .*\b[1-9]\d* UE\b",
            _FAULT,
            "Uncorrectable host memory or CPU error",
        ),
        (r"Kernel panic - not syncing", _FAULT, "Kernel panic"),
        (r"mlx5_core .*health compromised", _FAULT, "Network adapter failed"),
    )
)


def xid_sign(xid: re.Match[str]) -> Sign:
    tool, code, rest = xid[1].removeprefix("NVRM: "), int(xid[3]), xid.string[xid.end() :]
    cause = f"{tool} {code}"
    if tool == "SXid":
        return Sign(_FAULT if xid[4] else None, cause)
    if code == 154 and _RESET_NEEDED.search(rest):
        return Sign(_FAULT, cause)
    if xid_kind(code) is not _LOST and re.search(r"\bNon-?fatal\b", rest, re.IGNORECASE):
        return Sign(None, cause)
    return Sign(xid_kind(code), cause)


def xid_kind(code: int) -> EventKind | None:
    """None for one that calls for no action."""
    kinds = {"application": EventKind.APPLICATION, "informational": None}
    return _LOST if code == 79 else kinds.get(xid_class(code) or "", _FAULT)


def other_sign(text: str) -> Sign | None:
    return next((sign for pattern, sign in _WITHOUT_XID if pattern.search(text)), None)
