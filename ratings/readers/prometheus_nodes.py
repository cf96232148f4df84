"""What the series of GPU exporters, kube-state-metrics and Slurm exporters say of each node."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

from ratings.hardware.identity import NodeNames
from ratings.kit.prometheus import SPLIT, SPLIT_LABEL
from ratings.readers.logs import plain
from ratings.readers.prometheus_series import Labels, Run, Series

#: The kit's query gives this name to its count of each node's GPUs.
LISTED = "clustervet_gpus_listed"
#: Where a scrape adds a label of its own, the exporter's is renamed "exported_".
_NODE_LABELS = ("exported_node", "node")
#: Where the exporter runs, which for a scheduler's is not the node that a series is about.
_HOST_LABELS = ("kubernetes_node", "Hostname", "hostname", "nodename")
#: Unless it is told its host's name, an exporter in a container gives one of these.
_NO_HOST = re.compile(r"[0-9a-f]{12}|localhost(?:\.localdomain)?")
#: Some scrapes drop the UUID, and one GPU would then be two.
_GPU_LABELS = ("gpu_id", "gpu", "UUID")
#: A GPU that works may lack these, as in MIG mode, and one that is lost may keep them.
_LISTS_NOTHING = re.compile(r"_UTIL$|_PROF_|_XID_|DCGM_EXP_")
_PART_NUMBER = re.compile(r"\d{3}-\w+-\w+")
_OF_A_GPU = re.compile(r"DCGM_(?:FI|EXP)_|(?:amd_)?gpu_")
_GPU_EXPORTER = re.compile(r"(?i)dcgm|device-metrics|(?:amd|gpu)\w*[-_](?:metrics|exporter)")
_XID = ("DCGM_FI_DEV_XID_ERRORS", "DCGM_FI_DEV_XID_ERROR")
_XID_COUNT = ("DCGM_EXP_XID_ERRORS_COUNT", "DCGM_EXP_XID_ERRORS_TOTAL")
_HEALTH = ("gpu_health", "amd_gpu_health")
_READY, _CORDON = "kube_node_status_condition", "kube_node_spec_unschedulable"
_SLURM_STATE = ("slurm_node_status", "slurm_node_cpu_total")
_SLURM_REASON = "slurm_node_drain_reason_info"
_WITH_VALUES = {LISTED, *_XID, *_XID_COUNT, *_HEALTH, _READY, _CORDON, *_SLURM_STATE}
#: DCGM marks a reading that it lacks with a number at the top of its type's range.
_NO_XID_ABOVE = 10_000

#: What a track holds, and which one of that kind it is.
Key = tuple[str, str]


@dataclass
class Node:
    """The tracks are `gpu`, `gauge` and `unhealthy` by GPU, `xid` and `xids` by code and GPU,
    `slurm` by state, `reason` by its text, and one each of `listed`, `ready` and `cordoned`.
    """

    tracks: defaultdict[Key, list[Run]] = field(default_factory=lambda: defaultdict(list))
    model: str = ""
    rack: str = ""
    #: Something says that it should list GPUs, whether or not it does.
    has_gpus: bool = False

    def add(self, key: Key, runs: Iterable[Run]) -> None:
        track = self.tracks[key]
        for run in runs:
            # A GPU's every metric, and each further day, would otherwise add a run.
            last = track[-1] if track else None
            if last and last.value == run.value and last.start <= run.start <= last.end:
                track[-1] = Run(last.start, max(last.end, run.end), last.value, last.lines)
            else:
                track.append(run)


def wants_values(labels: Labels) -> bool:
    return _metric_of(labels) in _WITH_VALUES


def _metric_of(labels: Labels) -> str:
    """Azure answers in lower case."""
    name = labels.get("__name__", "")
    return name.upper() if name.startswith("dcgm_") else name


class Nodes:
    def __init__(self) -> None:
        self._nodes: defaultdict[str, Node] = defaultdict(Node)
        self._targets: dict[str, str] = {}
        self._gpu_jobs: set[str] = set()
        self._scraped: set[tuple[str, str, str]] = set()

    def add(self, series: Series) -> None:
        labels, runs = series.labels, series.runs
        metric, name = _metric_of(labels), _node_of(labels)
        gpu = next((labels[label] for label in _GPU_LABELS if labels.get(label)), "")
        if not name:
            return
        if metric == "up":
            self._scraped.add((labels.get("job", ""), labels.get("instance", ""), name))
        elif metric == LISTED or (gpu and _OF_A_GPU.match(metric)):
            self._targets[labels.get("instance", "")] = name
            self._gpu_jobs.add(labels.get("job", ""))
            _add_gpu(self._nodes[name], metric, gpu, labels, runs)
        elif metric == _READY and labels.get("condition") in ("Ready", "ready"):
            if labels.get("status") == "true":
                self._nodes[name].add(("ready", ""), runs)
            else:
                self._nodes[name].add(("ready", ""), (r._replace(value=0) for r in runs if r.value))
        elif metric == _CORDON:
            self._nodes[name].add(("cordoned", ""), runs)
        elif metric in _SLURM_STATE and (state := labels.get("status") or labels.get("state")):
            self._nodes[name].add(("slurm", plain(state, 40)), (r for r in runs if r.value))
        elif metric == _SLURM_REASON:
            self._nodes[name].add(("reason", plain(labels.get("reason"))), runs)

    def by_name(self, expected: Iterable[str]) -> dict[str, Node]:
        """Exporters spell one node in several ways. `expected` are known to have GPUs."""
        for job, target, name in self._scraped:
            if job in self._gpu_jobs - {""} or _GPU_EXPORTER.search(job):
                self._nodes[self._targets.get(target, name)].has_gpus = True
        for name in expected:
            self._nodes[name].has_gpus = True
        names = NodeNames(self._nodes.keys())
        joined: defaultdict[str, Node] = defaultdict(Node)
        for name, node in self._nodes.items():
            spelling = name if names.is_ambiguous(name) else names.spelling(names.hosts(name)[0])
            whole = joined[spelling]
            whole.model, whole.has_gpus = whole.model or node.model, whole.has_gpus or node.has_gpus
            whole.rack = whole.rack or node.rack
            for key, runs in node.tracks.items():
                whole.tracks[key] += runs
        return dict(sorted(joined.items()))


def _add_gpu(node: Node, metric: str, gpu: str, labels: Labels, runs: list[Run]) -> None:
    node.has_gpus = True
    model = plain(labels.get("modelName") or labels.get("card_model"))
    node.model = node.model or ("" if _PART_NUMBER.fullmatch(model) else model)
    node.rack = node.rack or plain(labels.get("rack"))
    if metric == LISTED:
        node.add(("listed", ""), runs)
        return
    split = re.fullmatch(SPLIT, labels.get(SPLIT_LABEL, ""))
    card = labels.get("serial_number") if split else None
    track = "gauge" if _LISTS_NOTHING.search(metric) or (split and not card) else "gpu"
    node.add((track, card or gpu), [Run(run.start, run.end, 1, run.lines) for run in runs])
    shown = plain(labels.get("gpu") or gpu, 60)
    if metric in _XID:
        for run in runs:
            if 0 < run.value < _NO_XID_ABOVE:
                node.add(("xid", f"{run.value:.0f} {shown}"), [run])
    elif metric in _XID_COUNT and (code := labels.get("xid", "")).isdecimal() and int(code[:9]):
        node.add(("xids", f"{int(code[:9])} {shown}"), (run for run in runs if run.value))
    elif metric in _HEALTH:
        node.add(("unhealthy", shown), (run for run in runs if run.value == 0))


def _node_of(labels: Labels) -> str:
    hosts = (name for name in map(labels.get, _HOST_LABELS) if not _NO_HOST.fullmatch(name or ""))
    name = next(filter(None, chain(map(labels.get, _NODE_LABELS), hosts)), None)
    return _tidied(name or labels.get("instance", ""), name is None)


@lru_cache(maxsize=1 << 14)
def _tidied(name: str, is_target: bool) -> str:
    return plain(re.sub(r":\d+$", "", name).strip("[]") if is_target else name)
