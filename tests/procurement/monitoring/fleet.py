"""Four invented nodes through November 2025, and the contract that rents them."""

from collections import defaultdict
from datetime import UTC, date, datetime
from io import StringIO

from clustervet import schema
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.signals import time_passed
from procurement.contracts.collected import Collected
from procurement.services.collecting import plan_for, receive
from procurement.services.contracts import enter_contract
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms

NODES = ["n1", "n2", "n3", "n4"]
STEP = 300


def at(when):
    return datetime.fromisoformat(f"2025-{when}").replace(tzinfo=UTC)


def seconds(when):
    return int(at(when).timestamp())


def contract_for(owner, zone="UTC", title="Watched (invented)"):
    """A node's November is 720 h at 8 x $2, or $11,520: 10% off below 99.5%, and 30% below 95%."""
    need = {"gpus": 32, "start": "2025-11-01", "term_months": 24, "workload": "research"}
    steps = [
        {"below_percent": 99.5, "credit_percent": 10},
        {"below_percent": 95, "credit_percent": 30},
    ]
    bid = {
        "provider": "Wren Example Compute",
        "invented": True,
        "cluster": {"gpu_model": "H100 SXM", "nodes": 4, "gpus_per_node": 8},
        "price": {"currency": "USD", "per_gpu_hour": "2"},
        "sla": {
            "scope": "node",
            "commitment_percent": 99.5,
            "exclusions": ["Scheduled maintenance"],
            "credit_steps": steps,
            "credit_base": "affected-nodes",
            "claim_deadline_days": 30,
            "detection_minutes": 12,
            "replacement_hours": 2,
        },
    }
    return enter_contract(
        owner,
        schema.load(TenderTerms, {"title": title, "invented": True, "need": need}),
        schema.load(BidTerms, bid),
        signed_on=date(2025, 9, 1),
        timezone=zone,
    )


class Fleet:
    """What is true of each node at each five minutes. All is well until a test says otherwise."""

    def __init__(self):
        self.gpus = defaultdict(lambda: 8)
        self.xid = defaultdict(int)
        #: None where the Slurm exporter says nothing.
        self.state = defaultdict(lambda: "allocated")
        self.reason = defaultdict(str)

    def set(self, nodes, since, until, **values):
        for name, value in values.items():
            for node in nodes.split():
                for moment in range(seconds(since), seconds(until), STEP):
                    getattr(self, name)[node, moment] = value

    def dark(self, nodes, since, until):
        self.set(nodes, since, until, gpus=0, state=None)

    def answers(self, start, until):
        """As the kit's queries would be answered."""
        found = defaultdict(list)
        for node in NODES:
            for moment in range(start - STEP, until, STEP):
                key = node, moment
                if self.gpus[key]:
                    found[0, "clustervet_gpus_listed", node].append([moment, str(self.gpus[key])])
                if self.gpus[key] and self.xid[key]:
                    series = 1, "DCGM_FI_DEV_XID_ERRORS", node, ("gpu", "0")
                    found[series].append([moment, str(self.xid[key])])
                if self.state[key]:
                    found[2, "slurm_node_status", node, ("status", self.state[key])].append(
                        [moment, "1"]
                    )
                if self.state[key] and self.reason[key]:
                    series = 2, "slurm_node_drain_reason_info", node, ("reason", self.reason[key])
                    found[series].append([moment, "1"])
        answers = [{"query": "q", "result": []} for _ in range(3)]
        for (answer, name, node, *labels), values in found.items():
            metric = {"__name__": name, "node": node, **dict(labels)}
            answers[answer]["result"].append({"metric": metric, "values": values})
        return answers

    def day(self, day, **more):
        until = day["end"] // STEP * STEP
        answers = self.answers(day["start"], until)
        return {"day": day["day"], "until": until, "step": STEP, "answers": answers, **more}

    def collect(self, monitor, slurm=None):
        """One run of the collector, and the jobs that follow."""
        monitor.refresh_from_db()
        for day in plan_for(monitor)["days"]:
            if day["end"] - day["start"] >= STEP:
                more = {"slurm": slurm(day)} if slurm else {}
                receive(monitor, schema.load(Collected, self.day(day, **more)))
        pass_time()
        monitor.refresh_from_db()

    def scrapes(self, since, until):
        """For promtool. Each is made half a minute before the step that it speaks for."""
        text = StringIO()
        moments = range(seconds(since), seconds(until), STEP)
        for metric in ("DCGM_FI_DEV_GPU_TEMP", "DCGM_FI_DEV_XID_ERRORS"):
            for node in NODES:
                for gpu in range(8 if "TEMP" in metric else 1):
                    labels = f'Hostname="{node}",UUID="GPU-{node}-{gpu}",gpu="{gpu}",job="dcgm"'
                    for moment in (m for m in moments if gpu < self.gpus[node, m]):
                        value = 60 if "TEMP" in metric else self.xid[node, moment]
                        text.write(f"{metric}{{{labels}}} {value} {moment - 30}\n")
        for node in NODES:
            for moment in moments:
                if state := self.state[node, moment]:
                    labels = f'node="{node}",status="{state}"'
                    text.write(f"slurm_node_status{{{labels}}} 1 {moment - 30}\n")
                if state and (reason := self.reason[node, moment]):
                    labels = f'node="{node}",reason="{reason}"'
                    text.write(f"slurm_node_drain_reason_info{{{labels}}} 1 {moment - 30}\n")
        return text.getvalue()

    def count(self, since, until):
        """Sample by sample: each node's hours down, and the node-hours that were watched."""
        down, watched = dict.fromkeys(NODES, 0), 0
        for node in NODES:
            for moment in range(seconds(since), seconds(until), STEP):
                key = node, moment
                out = 0 < self.gpus[key] < 8 or self.state[key] in ("drained", "down*")
                down[node] += out
                watched += out or self.gpus[key] == 8
        return {node: n * STEP / 3600 for node, n in down.items()}, watched * STEP / 3600


def pass_time():
    run_until_idle()
    time_passed.send(None)
    run_until_idle()


def hours_by_node(month):
    down = dict.fromkeys(NODES, 0)
    for entry in month.entries:
        if not entry.excluded_because:
            down[entry.incident.node] += entry.hours or 0
    return down


def slurm_table(*rows):
    def of(day):
        lines = ["NodeName|TimeStart|TimeEnd|State|Reason"]
        for node, since, until, reason in rows:
            if at(since).timestamp() < day["end"] and day["start"] < at(until).timestamp():
                ended = f"{at(until):%FT%T}" if at(until).timestamp() <= day["end"] else "Unknown"
                lines.append(f"{node}|{at(since):%FT%T}|{ended}|DRAIN|{reason}")
        return "\n".join([*lines, ""])

    return of
