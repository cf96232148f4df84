"""The one place that calls cmax, whose grading functions are not a promised interface."""

import json
from dataclasses import dataclass
from typing import Any, Literal

Status = Literal["pass", "warning", "fail", "skipped"]


@dataclass(frozen=True)
class Check:
    """cmax's own verdict on one check."""

    key: str
    status: Status
    observed: str
    explanation: str = ""
    line: int | None = None


def grade(values: dict[str, Any]) -> list[Check]:
    """Grade saved values. This probes nothing: it opens no socket and starts no process."""
    from cmax import audit_report, runtime_paths

    return [
        Check(check.key, check.status, as_text(check.observed), check.assessment)
        for check in audit_report.evaluate(values, runtime_paths.package_runtime_root())
    ]


def as_text(value: object) -> str:
    return value.strip() if isinstance(value, str) else json.dumps(value, sort_keys=True)
