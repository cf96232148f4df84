"""Capacity: whether the tests were run on this cluster, and at a telling scale."""

from clustervet.i18n.messages import msg
from procurement.risks.case import Case
from procurement.risks.declaration import Question, Rule
from procurement.risks.findings import Findings
from ratings.hardware.gpus import gpu_family

SMALL_SCALE_EVIDENCE = Rule(
    "capacity.small_scale_evidence",
    "The tests were far smaller than the order",
    concern="The largest test used under {smallest_tested_percent:g}% of the order",
    why="Network and reliability faults often appear only at scale.",
    ask="Make a test at full scale a condition of acceptance.",
)
ASK_SCALE = Question(
    "capacity.scale_unknown",
    "Tests on this cluster",
    "May we run tests on the cluster that is offered, and on how many nodes?",
)


def check_scale(case: Case, found: Findings) -> None:
    tested = case.scorecard.tested_gpus
    if not tested:
        found.unknown(ASK_SCALE)
    elif 100 * tested < case.gpus * case.rules.capacity.smallest_tested_percent:
        fact = msg(
            "risk.capacity.small_scale_evidence.fact",
            "The largest test used {tested:,} of the {needed:,} GPUs to be rented.",
            tested=tested,
            needed=case.gpus,
        )
        nodes = tested // case.node_gpus
        largest = tuple(row.source for row in case.scorecard.benchmarks if row.nodes == nodes)[:1]
        found.flag(SMALL_SCALE_EVIDENCE, fact, evidence=largest)


OTHER_CLUSTER_EVIDENCE = Rule(
    "capacity.other_cluster_evidence",
    "Some evidence may come from another cluster",
    concern="Evidence shows another GPU model, or more nodes than the cluster has",
    why="Results do not carry over between sites or GPU generations.",
    ask="Repeat those tests on the cluster that is offered.",
)


def check_same_cluster(case: Case, found: Findings) -> None:
    cluster = case.bid.cluster
    offered = gpu_family(cluster.gpu_model or "")
    if strays := tuple(
        file.source()
        for file in case.evidence.files
        if (offered and {gpu_family(model) for model in file.gpu_models} - {None, offered})
        or (cluster.nodes and (file.nodes or 0) > cluster.nodes)
    ):
        fact = msg(
            "risk.capacity.other_cluster_evidence.fact",
            "Some of the evidence shows another GPU model, or more nodes than this cluster has.",
        )
        found.flag(OTHER_CLUSTER_EVIDENCE, fact, evidence=strays)
