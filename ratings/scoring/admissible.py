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
    set_aside = tuple(verdict for _, verdict in verdicts if verdict)
    foreign = {file.source.sha256 for file in set_aside if file.cause == "other_generation"}

    def ours(sources: tuple[Source, ...]) -> bool:
        return not (foreign and sources and foreign.issuperset(each.sha256 for each in sources))

    # Incidents and windows carry their own times, so a log that runs past the day is cut there.
    end = end_of(as_of)
    incidents = (incident for incident in evidence.incidents if ours(incident.sources))
    files, copies = without_copies(identify_results(file for file, why in verdicts if why is None))
    kept = replace(
        evidence,
        files=files,
        incidents=identify_incidents(known_on(incidents, as_of)),
        windows=tuple(
            replace(window, end=min(window.end, end))
            for window in evidence.windows
            if window.start < end and ours(window.sources)
        ),
        answers=tuple(answer for answer in evidence.answers if answer.dated <= as_of),
        overrides=tuple(
            ruling for ruling in evidence.overrides if ruling.made_on <= as_of <= ruling.expires_on
        ),
    )
    return kept, (*set_aside, *copies)


def reliability_of(evidence: ClusterEvidence, as_of: date) -> Reliability:
    verified = evidence.verified()
    known = measure(admissible(verified, as_of)[0], as_of)
    if verified is evidence:
        return known
    return with_providers_record(
        known, admissible(evidence, as_of)[0], evidence.providers_files, as_of
    )


def _set_aside(file: EvidenceFile, cluster: ClusterSpec, as_of: date) -> SetAside | None:
    if is_other_generation(cluster, file.gpu_models):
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
