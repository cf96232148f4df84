"""What evidence says about a cluster: readers write these, and scoring reads them."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Literal

from clustervet.i18n.messages import Message
from clustervet.provenance import Basis, FileKey, Source, Supplier
from clustervet.read_only import read_only
from clustervet.schema import Name, PositiveCount, Typed
from clustervet.terms.declaration import Term, Unit

__all__ = ["Incident"]


@dataclass(frozen=True, kw_only=True)
class ClusterSpec(Typed):
    """One provider's offering at one site. None means not stated."""

    name: Annotated[
        Name | None, Term("Cluster name", "Your own name for this cluster.", in_dossier=False)
    ] = None
    site: Annotated[Name | None, Term("Site", "The data centre that houses it.")] = None
    region: Annotated[
        Name | None, Term("Region", "The region that the site is in, named as the tender names it.")
    ] = None
    gpu_model: Annotated[
        Name | None, Term("GPU model", "With its variant, such as H100 SXM.", in_dossier="GPU")
    ] = None
    nodes: Annotated[
        PositiveCount | None,
        Term(
            "Size of the cluster",
            "The number of GPU nodes on offer.",
            Unit.NODES,
            manual="State it with `gpus_per_node`: they "
            "[confirm the GPU count](dossier.md#the-verdict).",
        ),
    ] = None
    form: Annotated[
        Literal["hgx", "nvl72"] | None,
        Term(
            "Form",
            "Separate HGX nodes, or NVL72 racks.",
            choices={"hgx": "HGX nodes", "nvl72": "NVL72 racks"},
        ),
    ] = None
    gpus_per_node: Annotated[
        PositiveCount | None,
        Term(
            "GPUs in a node",
            "Taken as 8, or 4 on NVL72, unless given.",
            Unit.GPUS,
            in_dossier=False,
        ),
    ] = None
    fabric: Annotated[
        Literal["infiniband", "roce", "efa", "ethernet"] | None,
        Term(
            "Fabric",
            "The network that joins the GPU nodes.",
            choices={
                "infiniband": "InfiniBand",
                "roce": "RoCE",
                "efa": "EFA",
                "ethernet": "Ethernet",
            },
        ),
    ] = None
    fabric_gbit_per_gpu: Annotated[
        PositiveCount | None,
        Term(
            "Fabric speed",
            "The link speed for each GPU, such as 400.",
            "Gbit/s",
            in_dossier=False,
            manual="Without it, bandwidth across the fabric cannot be graded.",
        ),
    ] = None
    scheduler: Annotated[
        Literal["slurm", "kubernetes", "none"] | None,
        Term(
            "Scheduler",
            "The scheduler that you manage for the buyer.",
            choices={"slurm": "Slurm", "kubernetes": "Kubernetes"},
        ),
    ] = None


class Outcome(StrEnum):
    PASSED = "passed"
    WARNING = "warning"
    FAILED = "failed"
    NOT_APPLICABLE = "not_applicable"
    UNKNOWN = "unknown"


@read_only(slots=True)
class Measurement:
    """One number, verdict or observed text. The metric's name ends in its unit."""

    metric: str
    value: float | None = None
    outcome: Outcome | None = None
    text: str = ""
    node: str = ""
    #: What tells this result from its neighbours: collective, message size, GPU. Read-only.
    labels: dict[str, str | int | float] = field(default_factory=dict)
    #: How many nodes took part, where the file says.
    nodes: int | None = None
    line: int | None = None


@dataclass(frozen=True)
class Observed:
    """What a file says of its own circumstances, to date it and check it against its cluster."""

    tested_on: date | None = None
    nodes: int | None = None
    gpu_models: tuple[str, ...] = ()


class FaultKind(StrEnum):
    #: An unplanned fault of a node, whatever its cause; the only kind in a failure rate.
    NODE = "node"
    APPLICATION = "application"
    PLANNED = "planned"
    #: A healthy node that was taken out of service.
    FALSE_ALARM = "false_alarm"


@read_only(kw_only=True)
class Incident:
    """One fault and the response to it. Times are in UTC; None means not recorded."""

    node: str
    occurred_at: datetime
    rack: str = ""
    cause: str = ""
    kind: FaultKind = FaultKind.NODE
    injected: bool = False
    detected_at: datetime | None = None
    classified_at: datetime | None = None
    isolated_at: datetime | None = None
    #: When a working node was back: this one repaired, or a spare in its place.
    recovered_at: datetime | None = None
    resumed_at: datetime | None = None
    detected_by: Literal["provider", "customer", "nobody"] | None = None
    action_correct: bool | None = None
    #: False where no record follows the node's state, so that no recovery does not mean still down.
    shows_downtime: bool = True
    sources: tuple[Source, ...] = ()


class EventKind(StrEnum):
    """Of two events at one moment, the kind listed first is taken to come first."""

    RETURNED = "returned"
    #: Monitoring shows every GPU again. It does not put back a node that the scheduler took out.
    CLEARED = "cleared"
    FAULT = "fault"
    #: A fault that lasts until someone acts, however seldom the log repeats it.
    GPU_LOST = "gpu_lost"
    #: Monitoring shows the node short of a working GPU, for as long as `until`.
    GPU_OUT = "gpu_out"
    APPLICATION = "application"
    PLANNED = "planned"
    #: Taken out of service with no reason given.
    CORDONED = "cordoned"
    UNRESPONSIVE = "unresponsive"
    #: Taken out of service by a health check.
    FENCED = "fenced"
    #: Taken out of service for a stated reason, perhaps by a person and at a customer's request.
    DRAINED = "drained"
    #: Given up by the scheduler, which lost contact with it.
    DOWN = "down"
    #: Monitoring lost sight of a node that was out, so what follows is neither up nor down.
    UNSEEN = "unseen"
    JOB_FAILED = "job_failed"
    #: A period in which a scheduler's log would have shown any node being taken out.
    WATCHED = "watched"
    #: A sign that a node works, such as a boot or a job's start. It is part of no incident.
    ALIVE = "alive"


@read_only(kw_only=True)
class Event:
    """What one log saw of a fault or of the response to it. Events are joined into incidents."""

    kind: EventKind
    at: datetime
    #: The end of a burst or period; how long the node is known to be out; when the job resumed.
    until: datetime | None = None
    node: str = ""
    rack: str = ""
    #: The nodes that a job ran on, or that a watching log names.
    among: tuple[str, ...] = ()
    job: str = ""
    cause: str = ""
    sources: tuple[Source, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Window:
    """The fleet and period that a log watched. Without one there is no failure rate."""

    start: datetime
    end: datetime
    nodes: int
    chosen_by: Supplier
    #: Which nodes those were. Empty if its supplier did not say.
    names: tuple[str, ...] = ()
    #: False for a log that shows faults but not how long nodes were out.
    shows_downtime: bool = True
    sources: tuple[Source, ...] = ()


class FileStatus(StrEnum):
    READ = "read"
    PARTIAL = "partial"
    ATTACHMENT = "attachment"
    UNREAD = "unread"


@read_only(kw_only=True)
class EvidenceFile:
    name: str
    sha256: str
    status: FileStatus
    tested_on: date
    tested_on_assumed: bool = False
    formats: tuple[str, ...] = ()
    #: The tested scale, from the file or else from its supplier.
    nodes: int | None = None
    gpu_models: tuple[str, ...] = ()
    via_reseller: bool = False
    #: Warnings, or for an unread file the reason.
    notes: tuple[Message, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    #: None only in a document of 0.1.0, which took every file as a test.
    supplied_by: Supplier | None = None
    #: The criteria whose answers its supplier has seen it bear out.
    supports: tuple[str, ...] = ()

    @property
    def key(self) -> FileKey:
        return self.sha256, self.name

    def source(self, line: int | None = None) -> Source:
        return Source(self.name, self.sha256, line, None, self.tested_on)


@read_only(kw_only=True)
class Answer:
    """A provider's answer on one criterion: claimed, or documented by a file on record."""

    criterion: str
    answer: Literal["yes", "partly", "no", "not-applicable"]
    basis: Basis
    #: The document comes from a third party, such as an auditor or a penetration tester.
    independent: bool = False
    dated: date
    source: Source
    note: str = ""
    #: Whoever supplied its document, or else the provider. None only in a document of 0.1.0.
    supplied_by: Supplier | None = None


@dataclass(frozen=True, kw_only=True)
class Override:
    """An analyst's ruling on one criterion, which lapses after `expires_on`."""

    criterion: str
    status: Literal["met", "partly_met", "not_met", "unknown", "not_applicable"]
    reason: str
    analyst: str
    made_on: date
    expires_on: date


@dataclass(frozen=True, kw_only=True)
class ClusterEvidence:
    """Everything that one reader of the catalogue may know about a cluster."""

    cluster: ClusterSpec
    files: tuple[EvidenceFile, ...] = ()
    #: Each fault once, as `join_incidents` gives them.
    incidents: tuple[Incident, ...] = ()
    windows: tuple[Window, ...] = ()
    answers: tuple[Answer, ...] = ()
    overrides: tuple[Override, ...] = ()
    #: The faults as they are without the provider's files, whose records can fill in or absorb
    #: those of others. None where the provider's files hold no fault.
    verified_incidents: tuple[Incident, ...] | None = None

    @property
    def providers_files(self) -> set[FileKey]:
        return {file.key for file in self.files if file.supplied_by == "provider"}

    def verified(self) -> "ClusterEvidence":
        """Without the results that the provider supplied. It is itself if there are none."""
        theirs = self.providers_files
        windows = tuple(w for w in self.windows if not any(s.file_key in theirs for s in w.sources))
        tested = any(file.measurements for file in self.files if file.key in theirs)
        if not tested and len(windows) == len(self.windows) and self.verified_incidents is None:
            return self
        return replace(
            self,
            files=tuple(file for file in self.files if file.key not in theirs),
            incidents=self.incidents
            if self.verified_incidents is None
            else self.verified_incidents,
            windows=windows,
            verified_incidents=None,
        )
