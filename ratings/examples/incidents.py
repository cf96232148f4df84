"""Incident tables: a fleet's own faults over months, and faults injected during a test."""

import math
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from random import Random

from ratings.examples.profile import BUSES, Operations, Profile, scatter
from ratings.hardware.geometry import geometry_of, gpus_per_node, is_nvl72

_COLUMNS = (
    "node,rack,cause,occurred_at,detected_at,isolated_at,recovered_at,resumed_at,"
    "detected_by,injected,action_correct"
)
_NVIDIA_CAUSES = ("Xid 79", "Xid 48", "Xid 119", "Xid 95", "NVLink down")
_AMD_CAUSES = ("GPU reset", "Uncorrectable ECC error", "XGMI link down")
_HOST_CAUSES = ("NIC link down", "PSU failure", "DIMM failure")
_XID_TEXTS = {
    "Xid 79": "GPU has fallen off the bus.",
    "Xid 48": "An uncorrectable double bit error (DBE) has been detected on GPU.",
    "Xid 119": "Timeout after 6s of waiting for RPC response from GPU GSP!",
    "Xid 95": "Uncontained: FBHUB. RST: Yes, D-RST: No",
}
_RESTART_MINUTES = 12
TRIAL_DAYS = 4


def watched_window(profile: Profile, operations: Operations) -> tuple[date, date]:
    end = profile.tested_on + timedelta(days=TRIAL_DAYS)
    return end - timedelta(days=operations.watched_days), end


def fault_history(profile: Profile, operations: Operations) -> str:
    return _table(_history(profile, operations))


def kernel_log(profile: Profile, operations: Operations) -> str:
    """The history's last Xids, as `journalctl -k -o short-iso` prints them."""
    chance = profile.chance("kernel")
    lines = [
        f"{fault['occurred_at'].removesuffix('Z')}+00:00 {fault['node']} kernel: NVRM: Xid "
        f"(PCI:0000:{BUSES[int(chance.random() * gpus_per_node(profile.cluster))]}:00): "
        f"{fault['cause'].split()[1]}, pid='<unknown>', name=<unknown>, {text}"
        for fault in _logged(profile, operations)
        if (text := _XID_TEXTS.get(fault["cause"]))
    ]
    return "\n".join(lines) + "\n"


def slurm_events(profile: Profile, operations: Operations) -> str:
    """The history's last outages, as `sacctmgr -P show event` prints them."""
    rows = [
        f"{profile.slug}|{fault['node']}|{fault['isolated_at'].removesuffix('Z')}|"
        f"{fault['recovered_at'].removesuffix('Z') or 'Unknown'}|DRAIN|{fault['cause']}|root(0)"
        for fault in _logged(profile, operations)
        if fault["isolated_at"]
    ]
    return "\n".join(["Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User", *rows]) + "\n"


def _logged(profile: Profile, operations: Operations) -> list[dict[str, str]]:
    since = watched_window(profile, operations)[1] - timedelta(days=operations.logged_days)
    names = _COLUMNS.split(",")
    faults = (dict(zip(names, row, strict=True)) for row in _history(profile, operations))
    return [fault for fault in faults if fault["occurred_at"] >= since.isoformat()]


def _history(profile: Profile, operations: Operations) -> list[list[str]]:
    """As many faults as the MTBF implies, at random times, each on a node that was working."""
    chance = profile.chance("history")
    start, end = (datetime.combine(d, time(), UTC) for d in watched_window(profile, operations))
    gpus = operations.watched_nodes * gpus_per_node(profile.cluster)
    count = round((end - start) / timedelta(hours=1) * gpus / operations.gpu_mtbf_hours)
    causes = _gpu_causes(profile) + _HOST_CAUSES
    working_from = dict.fromkeys(range(operations.watched_nodes), start)
    rows = []
    for share in sorted(chance.random() for _ in range(count)):
        occurred = start + (end - start) * share
        # A day's rest keeps two faults of one node from reading as one fault reported twice.
        working = [node for node, since in working_from.items() if since <= occurred]
        if not working:
            continue
        node = working[math.floor(chance.random() * len(working))]
        cause = causes[math.floor(chance.random() * len(causes))]
        times = _response(profile, operations, chance, occurred)
        working_from[node] = times[3] + timedelta(days=1)
        # The table was exported when the window closed, so later steps are still blank.
        known = [when if when < end else None for when in times]
        finder = _finder(operations, chance) if known[1] else ""
        rows.append([*_fault(profile, node, cause, known), finder, "no", ""])
    return rows


def injected_faults(profile: Profile, operations: Operations) -> str:
    chance = profile.chance("injected")
    causes = (*_gpu_causes(profile)[:3], _HOST_CAUSES[0])
    rows = []
    for number in range(operations.injected_faults):
        occurred = datetime.combine(profile.tested_on, time(14), UTC) + timedelta(hours=2 * number)
        times = _response(profile, operations, chance, occurred)
        fault = _fault(profile, number % profile.tested_nodes, causes[number % len(causes)], times)
        rows.append([*fault, _finder(operations, chance), "yes", "yes"])
    return _table(rows)


def _gpu_causes(profile: Profile) -> tuple[str, ...]:
    return _AMD_CAUSES if profile.device.amd else _NVIDIA_CAUSES


def _response(
    profile: Profile, operations: Operations, chance: Random, occurred: datetime
) -> list[datetime]:
    detected = occurred + timedelta(minutes=scatter(chance, operations.detect_minutes, 40))
    isolated = detected + timedelta(minutes=scatter(chance, operations.isolate_minutes, 40))
    recovered = isolated + timedelta(hours=scatter(chance, operations.repair_hours, 30))
    # A rack's job restarts on its idle trays; elsewhere the job waits for the node.
    ready = isolated if is_nvl72(profile.cluster) else recovered
    resumed = ready + timedelta(minutes=scatter(chance, _RESTART_MINUTES, 25))
    return [occurred, detected, isolated, recovered, resumed]


def _finder(operations: Operations, chance: Random) -> str:
    return "provider" if chance.random() * 100 < operations.provider_detects_percent else "customer"


def _fault(profile: Profile, node: int, cause: str, times: Iterable[datetime | None]) -> list[str]:
    rack = node // geometry_of(profile.cluster).rack_nodes + 1
    stamps = (f"{when:%Y-%m-%dT%H:%M:%SZ}" if when else "" for when in times)
    return [profile.host(node), f"r{rack:02}", cause, *stamps]


def _table(rows: list[list[str]]) -> str:
    return "\n".join([_COLUMNS, *map(",".join, rows)]) + "\n"
