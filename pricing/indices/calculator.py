"""Indices straight from files, with provider names as given and nothing stored."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from clustervet.intake.document import Document
from clustervet.intake.hints import Hints
from clustervet.messages import Message, msg
from clustervet.provenance import Source
from pricing.indices.compute import compute_indices
from pricing.indices.series import IndexPoint, voter
from pricing.readers.quote_table import read_columns
from pricing.terms import ExchangeRate
from ratings.hardware import gpu_variant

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
    for path in paths:
        with path.open("rb") as stream:
            sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        if any(source.sha256 == sha256 for source in sources):
            warnings.append(msg("index.same_file", "{file} repeats an earlier file.", file=path))
            continue
        columns, notes = read_columns(Document(path, hints, name=str(path)))
        warnings += [msg("index.note", "{file}: {note}", file=path, note=note) for note in notes]
        arrays = {name: np.fromiter(cells, object, len(cells)) for name, cells in columns.items()}
        frames.append(pd.DataFrame(arrays, dtype=object, copy=False).assign(file=len(sources)))
        sources.append(Source(str(path), sha256))

    quotes = pd.concat(frames, ignore_index=True)
    gpus = {name: gpu_variant(name) for name in quotes["gpu"].unique()}
    quotes["gpu_model"] = quotes["gpu"].map({name: gpu.id for name, gpu in gpus.items() if gpu})
    quotes["provider"] = quotes["provider"].map(voter)
    if unknown := sorted(name for name, gpu in gpus.items() if gpu is None):
        warnings.append(
            msg(
                "index.unknown_gpus",
                "These GPU names are unknown, or do not say which variant (as H100 SXM does): "
                "{names}.",
                names=unknown,
            )
        )
    known = quotes["gpu_model"].notna()
    indices = compute_indices(quotes[known], rates=rates, sources=sources)
    reasons = dict.fromkeys(quotes.index[~known], UNKNOWN_GPU) | indices.excluded
    places = quotes.loc[sorted(reasons), ["file", "line"]].itertuples(name=None)
    excluded = tuple(
        LeftOut(sources[file].name, line, str(reasons[at])) for at, file, line in places
    )
    return FileIndices(indices.points, excluded, tuple(warnings))
