"""Sets aside the evidence that says nothing about this cluster on this day."""

from dataclasses import replace
from datetime import date

from clustervet.i18n.messages import msg
from clustervet.provenance import Source
from ratings.hardware.gpus import gpu_generation
from ratings.hardware.identity import identify_incidents, identify_results
from ratings.records import ClusterEvidence, ClusterSpec, EvidenceFile
from ratings.reliability.figures import Reliability, measure
from ratings.reliability.incidents import end_of, known_on
from ratings.reliability.providers_record import with_providers_record
from ratings.scoring.contradictions import is_other_generation
from ratings.scoring.copies import without_copies
from ratings.scoring.scorecard import SetAside


def admissible(
    evidence: ClusterEvidence, as_of: date
) -> tuple[ClusterEvidence, tuple[SetAside, ...]]:
    """The evidence that counts, and the files that were left out.

    Its incidents are in order of time, and each node has one spelling.
    """
    verdicts = [(file, _set_aside(file, evidence.cluster, as_of)) for file in evidence.files]
    files, copies = without_copies(identify_results(file for file, why in verdicts if why is None))
    kept = replace(
        _admissible_faults(evidence, as_of),
        files=files,
        answers=tuple(answer for answer in evidence.answers if answer.dated <= as_of),
        overrides=tuple(
            ruling for ruling in evidence.overrides if ruling.made_on <= as_of <= ruling.expires_on
        ),
    )
    return kept, (*(verdict for _, verdict in verdicts if verdict), *copies)


def _admissible_faults(evidence: ClusterEvidence, as_of: date) -> ClusterEvidence:
    """Only the incidents and windows are sifted."""
    foreign = {
        file.sha256
        for file in evidence.files
        if file.gpu_models and is_other_generation(evidence.cluster, file.gpu_models)
    }

    def ours(sources: tuple[Source, ...]) -> bool:
        return not (sources and foreign.issuperset(each.sha256 for each in sources))

    incidents, windows = evidence.incidents, evidence.windows
    if foreign:
        incidents = tuple(each for each in incidents if ours(each.sources))
        windows = tuple(each for each in windows if ours(each.sources))
    # Incidents and windows carry their own times, so a log that runs past the day is cut there.
    end = end_of(as_of)
    return replace(
        evidence,
        incidents=identify_incidents(known_on(incidents, as_of)),
        windows=tuple(
            replace(each, end=min(each.end, end)) for each in windows if each.start < end
        ),
    )


def reliability_of(evidence: ClusterEvidence, as_of: date) -> Reliability:
    verified = evidence.verified()
    known = measure(_admissible_faults(verified, as_of), as_of)
    if verified is evidence:
        return known
    return with_providers_record(
        known, _admissible_faults(evidence, as_of), evidence.providers_files, as_of
    )


def _set_aside(file: EvidenceFile, cluster: ClusterSpec, as_of: date) -> SetAside | None:
    if file.gpu_models and is_other_generation(cluster, file.gpu_models):
        reason = msg(
            "rating.other_generation",
            "{file} is not used: it tested {tested}, and this cluster's GPUs are {generation}.",
            file=file.name,
            tested=file.gpu_models,
            generation=gpu_generation(cluster.gpu_model or ""),
        )
        return SetAside(source=file.source(), cause="other_generation", reason=reason)
    if file.tested_on > as_of:
        reason = msg(
            "rating.later",
            "{file} is dated {dated}. Results from after {as_of} are not used.",
            file=file.name,
            dated=file.tested_on,
            as_of=as_of,
        )
        return SetAside(source=file.source(), cause="later", reason=reason)
    return None
