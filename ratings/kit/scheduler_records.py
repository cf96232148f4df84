"""What Slurm or Kubernetes recorded of the GPU nodes on one day."""

from __future__ import annotations

import json
import os
import subprocess
from datetime import datetime, timezone
from pathlib import Path
from shutil import which
from typing import Any, Sequence

_TOOLS = {"slurm": "sacctmgr", "kubernetes": "kubectl"}
_LIMIT_S = 120
_EVENT_FIELDS = ("reason", "message", "count", "firstTimestamp", "lastTimestamp", "eventTime")


class SchedulerError(Exception):
    pass


def find_scheduler(note: Path, named: str | None) -> str:
    """cron's path is short, so where a run by hand found the scheduler is kept in `note`."""
    noted = Path(note.read_text()) if note.exists() else None
    if noted:
        os.environ["PATH"] = os.pathsep.join([os.environ.get("PATH", ""), str(noted.parent)])
    for kind, tool in _TOOLS.items():
        if named in (None, kind) and (found := which(tool)):
            note.write_text(found)
            return kind
    known = (kind for kind, tool in _TOOLS.items() if noted and noted.name == tool)
    return named or next(known, "none")


def slurm_events(start: int, until: int, nodes: Sequence[str], *, shared: bool) -> str:
    """Slurm's accounts keep every outage, so a day can be asked for at any later time.

    Unless it is `shared` with other fleets, any node with GPUs counts as well as `nodes`.
    """
    listed = [] if shared else _run("sinfo", "--noheader", "--Node", "--format=%N %G").splitlines()
    with_gpus = {line.split()[0] for line in listed if "gpu" in line.partition(" ")[2]}
    wanted = _short_names((*with_gpus, *nodes))
    heading, *rows = _run(*sacctmgr_command(start, until)).splitlines() or [""]
    kept = [row for row in rows if _short_names([row.partition("|")[0]]) <= wanted]
    return "\n".join([heading, *kept, ""])


def sacctmgr_command(start: int, until: int) -> tuple[str, ...]:
    return (
        *("sacctmgr", "--parsable2", "show", "event", "Event=Node"),
        *(f"Start={_stamp(start)}", f"End={_stamp(until)}"),
        "Format=NodeName,TimeStart,TimeEnd,State,Reason",
    )


class NodeEvents:
    """Kubernetes forgets an event after an hour, so each is kept in a file until it is sent."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._kept: dict[str, Any] = json.loads(path.read_text()) if path.exists() else {}

    def refresh(self) -> None:
        selector = "--field-selector=involvedObject.kind=Node"
        listing = _run("kubectl", "get", "events", "--all-namespaces", selector, "--output=json")
        try:
            for item in json.loads(listing)["items"]:
                event = {key: item[key] for key in _EVENT_FIELDS if item.get(key)}
                event["involvedObject"] = {"kind": "Node", "name": item["involvedObject"]["name"]}
                # A repeat overwrites its event, so each sighting is kept as one of its own.
                event.update(count=1, firstTimestamp=_time_of(event))
                self._kept[f"{_time_of(event)} {item['metadata']['uid']}"] = event
        except (ValueError, LookupError, TypeError):
            raise SchedulerError("kubectl did not print a list of events") from None
        self._save()

    def between(self, start: int, until: int, nodes: Sequence[str]) -> str:
        wanted = _short_names(nodes)
        items = [
            event
            for key, event in sorted(self._kept.items())
            if _stamp(start) <= key < _stamp(until)
            and _short_names([event["involvedObject"]["name"]]) <= wanted
        ]
        return json.dumps({"kind": "List", "items": items}, indent=1) if items else ""

    def forget_before(self, start: int) -> None:
        self._kept = {key: event for key, event in self._kept.items() if key >= _stamp(start)}
        self._save()

    def _save(self) -> None:
        part = self._path.with_suffix(".part")
        part.write_text(json.dumps(self._kept))
        part.replace(self._path)


def _time_of(event: dict[str, Any]) -> str:
    return str(event.get("lastTimestamp") or event.get("eventTime") or "")


def _short_names(names: Sequence[str]) -> set[str]:
    return {name.partition(".")[0].lower() for name in names}


def _stamp(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")


def _run(*command: str) -> str:
    # Slurm reads and prints times in the caller's zone and format.
    settings = {**os.environ, "TZ": "UTC", "SLURM_TIME_FORMAT": "standard"}
    try:
        done = subprocess.run(
            command, env=settings, capture_output=True, timeout=_LIMIT_S, check=False
        )
    except FileNotFoundError:
        raise SchedulerError(f"{command[0]} is not on the path") from None
    except (OSError, subprocess.TimeoutExpired):
        raise SchedulerError(f"{command[0]} did not answer") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise SchedulerError(f"{command[0]} failed: {said[:200]}")
    return done.stdout.decode(errors="replace")
