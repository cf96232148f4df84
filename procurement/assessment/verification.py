"""Recomputes a dossier from the snapshot inside its PDF."""

import hashlib
import json
import logging
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from clustervet import schema
from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from procurement.assessment.corrections import CORRECTIONS
from procurement.assessment.corrections.correction import Correction
from procurement.assessment.inputs import BidInputs
from procurement.assessment.snapshot import CALCULATION_VERSION, Snapshot
from procurement.upgrades import FORMAT_VERSION, upgraded

__all__ = ["Result", "Verification", "verify_pdf"]

ATTACHMENT_NAME = "snapshot.json"
# Maths libraries differ between machines in the last bits of a float.
_TOLERANCE = 1e-9


class Result(StrEnum):
    AGREES = "agrees"
    #: The snapshot is not the one whose hash the pages print.
    EDITED = "edited"
    DIFFERS = "differs"
    #: Each figure that differs is one that a later correction of the calculations may move.
    CORRECTED = "corrected"


@dataclass(frozen=True)
class Difference:
    key: str
    stated: Any
    recomputed: Any


@dataclass(frozen=True)
class Verification:
    result: Result
    pdf_sha256: str
    values_checked: int = 0
    differences: tuple[Difference, ...] = ()
    corrections: tuple[str, ...] = ()


def verify_pdf(path: Path) -> Verification:
    pdf_sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
    record, printed = _open(path)
    sealed = hashlib.sha256(record).hexdigest() in printed
    try:
        issued = json.loads(record)
        issued_by = _calculation_version(issued, path)
        stated = upgraded(issued)
        now = _recomputed(stated, path)
        given = {key: stated[key] for key in ("format_version", "calculation_version")}
        pairs = list(_pairs(stated, schema.dump(now) | given, ""))
    except (InputError, ValueError, RecursionError):
        if sealed:
            raise
        return Verification(Result.EDITED, pdf_sha256)

    differences = tuple(pair for pair in pairs if not _same(pair.stated, pair.recomputed))
    if not sealed:
        return Verification(Result.EDITED, pdf_sha256, len(pairs), differences)
    later = [
        each for each in CORRECTIONS if each.version > issued_by and _applies(each, issued, now)
    ]
    if unexplained := tuple(d for d in differences if not any(c.names(d.key) for c in later)):
        return Verification(Result.DIFFERS, pdf_sha256, len(pairs), unexplained)
    used = dict.fromkeys(c.text for c in later if any(c.names(d.key) for d in differences))
    result = Result.CORRECTED if differences else Result.AGREES
    return Verification(result, pdf_sha256, len(pairs), differences, tuple(used))


def _applies(correction: Correction, issued: dict[str, Any], now: Snapshot) -> bool:
    # A snapshot that lacks what its version wrote was edited, and earns no excuse.
    with suppress(LookupError, TypeError, ValueError, ArithmeticError):
        return correction.applies(issued, now)
    return False


def _open(path: Path) -> tuple[bytes, str]:
    """The attached snapshot, and the pages' text without white space."""
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        reader = PdfReader(path)
        records = list(reader.attachments.get(ATTACHMENT_NAME, []))
        text = "".join(page.extract_text() for page in reader.pages)
    except Exception as error:
        raise _refusal(msg("verify.no_pdf", "this is not a PDF that can be read"), path) from error
    if not records:
        cause = msg("verify.no_snapshot", "this PDF holds no snapshot, so it is not a dossier")
        raise _refusal(cause, path)
    # With several, viewers disagree on which is the snapshot, so none can be vouched for.
    return records[-1], re.sub(r"\s", "", text) if len(records) == 1 else ""


def _calculation_version(stated: Any, path: Path) -> int:
    keys = ("format_version", "calculation_version")
    if not isinstance(stated, dict) or not all(isinstance(stated.get(key), int) for key in keys):
        raise _refusal(msg("verify.no_version", "its snapshot names no version"), path)
    if stated[keys[0]] > FORMAT_VERSION or stated[keys[1]] > CALCULATION_VERSION:
        cause = msg("verify.newer", "a newer ClusterVet issued it; upgrade, then verify it again")
        raise _refusal(cause, path)
    return int(stated[keys[1]])


def _recomputed(stated: dict[str, Any], path: Path) -> Snapshot:
    from procurement.assessment.assess import assess_bid

    inputs = schema.load(BidInputs, stated.get("inputs"), file=f"{path}: {ATTACHMENT_NAME}")
    return assess_bid(inputs)


def _pairs(stated: Any, recomputed: Any, key: str) -> Iterator[Difference]:
    """Each stated value beside its recomputed one. A later release may add keys and reword."""
    if isinstance(stated, dict) and isinstance(recomputed, dict):
        for name, value in stated.items():
            if name != "template" and (key or name != "inputs"):
                yield from _pairs(value, recomputed.get(name), f"{key}.{name}".lstrip("."))
    elif isinstance(stated, list) and isinstance(recomputed, list):
        if len(stated) != len(recomputed):
            yield Difference(f"{key} (entries)", len(stated), len(recomputed))
        for number, pair in enumerate(zip(stated, recomputed, strict=False)):
            yield from _pairs(*pair, f"{key}[{number}]")
    else:
        yield Difference(key, stated, recomputed)


def _same(stated: Any, recomputed: Any) -> bool:
    if isinstance(stated, float) and isinstance(recomputed, float):
        return math.isclose(stated, recomputed, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
    return bool(stated == recomputed)


def _refusal(cause: Message, path: Path) -> InputError:
    return InputError(cause, file=str(path))
