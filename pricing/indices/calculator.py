"""Indices straight from files, with provider names as given and nothing stored."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.hints import Hints
from clustervet.provenance import Source
from pricing.indices.compute import compute_indices
from pricing.indices.series import IndexPoint
from pricing.quotes import voter
from pricing.readers.quote_frame import categorical, read_frame
from pricing.terms import ExchangeRate
from ratings.hardware.gpus import gpu_variant

__all__ = ["FileIndices", "index_files"]

UNKNOWN_GPU = "unknown-gpu"


@dataclass(frozen=True)
class LeftOut:
    file: str
    line: int
    #: An `Exclusion`, or `UNKNOWN_GPU`.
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
    for path in paths:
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
    known = quotes["gpu_model"].notna()
    indices = compute_indices(
        quotes if known.all() else quotes[known], rates=rates, sources=sources
    )
    reasons = dict.fromkeys(quotes.index[~known], UNKNOWN_GPU) | indices.excluded
    places = quotes.loc[sorted(reasons), ["file", "line"]].itertuples(name=None)
    excluded = tuple(
        LeftOut(sources[file].name, line, str(reasons[at])) for at, file, line in places
    )
    return FileIndices(indices.points, excluded, tuple(warnings))


def _named(quotes: pd.DataFrame, unknown: set[str]) -> pd.DataFrame:
    """Match each spelling once, and add the GPUs that match nothing to `unknown`."""
    gpus, providers = quotes["gpu"].cat, quotes["provider"].cat
    found = {name: gpu_variant(name) for name in gpus.categories}
    unknown.update(name for name, gpu in found.items() if gpu is None)
    return quotes.assign(
        gpu_model=categorical([gpu and gpu.id for gpu in found.values()], gpus.codes.to_numpy()),
        provider=categorical(list(map(voter, providers.categories)), providers.codes.to_numpy()),
    )
