"""Indices straight from files, with provider names as given and nothing stored."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.hints import Hints
from clustervet.progress import track
from clustervet.provenance import Source
from pricing.indices.compute import compute_indices
from pricing.indices.identity import Entry, History, Match, match_rows, plain
from pricing.indices.series import IndexPoint
from pricing.quotes import voter
from pricing.readers.quote_frame import categorical, read_frame
from pricing.terms import ExchangeRate
from ratings.hardware.gpus import gpu_variant

__all__ = ["FileIndices", "index_files"]

UNKNOWN_GPU, CORRECTED, WITHDRAWN = "unknown-gpu", "corrected", "withdrawn"


@dataclass(frozen=True)
class LeftOut:
    file: str
    line: int
    #: An `Exclusion`, `UNKNOWN_GPU`, `CORRECTED` or `WITHDRAWN`.
    reason: str


@dataclass(frozen=True)
class FileIndices:
    series: tuple[IndexPoint, ...]
    excluded: tuple[LeftOut, ...]
    warnings: tuple[Message, ...]


def index_files(paths: Sequence[Path], hints: Hints, rates: Sequence[ExchangeRate]) -> FileIndices:
    frames: list[pd.DataFrame] = []
    sources: list[Source] = []
    warnings: list[Message] = []
    unknown: set[str] = set()
    for path in track(paths, "Reading the quotes"):
        with path.open("rb") as stream:
            sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        if any(source.sha256 == sha256 for source in sources):
            warnings.append(msg("index.same_file", "{file} repeats an earlier file.", file=path))
            continue
        frame, notes = read_frame(Document(path, hints, name=str(path)))
        warnings += [msg("index.note", "{file}: {note}", file=path, note=note) for note in notes]
        frames.append(_named(frame, unknown).assign(file=len(sources)))
        sources.append(Source(str(path), sha256))

    quotes = pd.concat(frames, ignore_index=True)
    if unknown:
        warnings.append(
            msg(
                "index.unknown_gpus",
                "These GPU names are unknown, or do not say which variant (as H100 SXM does): "
                "{names}.",
                names=sorted(unknown),
            )
        )
    reasons: dict[int, str] = dict.fromkeys(quotes.index[quotes["gpu_model"].isna()], UNKNOWN_GPU)
    reasons |= dict.fromkeys(quotes.index[quotes["withdrawn_reason"] != ""], WITHDRAWN)
    if len(frames) > 1:
        reasons = _replaced(quotes) | reasons
    counted = quotes.drop(index=list(reasons)) if reasons else quotes
    indices = compute_indices(counted, rates=rates, sources=sources)
    reasons |= indices.excluded
    places = quotes.loc[sorted(reasons), ["file", "line"]].itertuples(name=None)
    excluded = tuple(
        LeftOut(sources[file].name, line, str(reasons[at])) for at, file, line in places
    )
    return FileIndices(indices.points, excluded, tuple(warnings))


def _replaced(quotes: pd.DataFrame) -> dict[int, str]:
    """The rows that another file corrects or withdraws, as an import would find them."""
    offer = ["dated", "provider", "gpu_model", "term_months", "kind", "basis", "region", "invented"]
    files = quotes.groupby(offer, observed=True, dropna=False)["file"]
    shared = quotes[files.transform("min") < files.transform("max")]
    known: dict[str, History] = defaultdict(History)
    placed = {}
    for _, rows in shared.groupby("file"):
        cells = rows.astype(object).where(rows.notna(), None).to_dict("records")
        entries = [
            Entry(
                tuple(row[name] for name in offer),
                (row["price"], row["currency"]),
                plain(row["source"]),
                row["checked_on"],
            )
            for row in cells
        ]
        matches = match_rows(entries, known)
        for at, row, entry, match in zip(rows.index, cells, entries, matches, strict=True):
            identity, version = placed[at] = match or Match(str(at), 1)
            quote = known[identity]
            quote.versions.setdefault(version, entry)
            quote.current = max(quote.versions)
            quote.withdrawn |= bool(row["withdrawn_reason"])
    return {
        at: WITHDRAWN if known[identity].withdrawn else CORRECTED
        for at, (identity, version) in placed.items()
        if known[identity].withdrawn or version != known[identity].current
    }


def _named(quotes: pd.DataFrame, unknown: set[str]) -> pd.DataFrame:
    """Match each spelling once, and add the GPUs that match nothing to `unknown`."""
    gpus, providers = quotes["gpu"].cat, quotes["provider"].cat
    found = {name: gpu_variant(name) for name in gpus.categories}
    unknown.update(name for name, gpu in found.items() if gpu is None)
    return quotes.assign(
        gpu_model=categorical([gpu and gpu.id for gpu in found.values()], gpus.codes.to_numpy()),
        provider=categorical(list(map(voter, providers.categories)), providers.codes.to_numpy()),
    )
