"""How far each running job is, on SQLite, kept in a file beside the database.

SQLite has one writer at a time, so a job's row could not move during that job's own transaction.
"""

import json
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from clustervet.progress import Position


def note_position(job_id: int, position: Position | None) -> None:
    """A full disk is for the job itself to report."""
    path = _path(job_id)
    with suppress(OSError):
        if position is None:
            path.unlink()
            return
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(".next")
        draft.write_text(json.dumps(vars(position)))
        draft.replace(path)


def noted_position(job_id: int) -> Position | None:
    try:
        return Position(**json.loads(_path(job_id).read_text()))
    except (OSError, ValueError):
        return None


def _path(job_id: int) -> Path:
    return Path(settings.CLUSTERVET_HOME, "progress", str(job_id))
