import json
from datetime import UTC, datetime, timedelta

import pytest

from clustervet.errors import InputError
from clustervet.intake.hints import Hints
from clustervet.intake.registry import read_file
from ratings.records import ClusterEvidence, ClusterSpec, Event, FaultKind, Incident, Window
from ratings.reliability.outages import outages_of

START = datetime(2026, 3, 1, tzinfo=UTC)
_ = None


def series(name, values, step=300, **labels):
    first = int(START.timestamp())
    samples = [[first + step * n, str(v)] for n, v in enumerate(values) if v is not None]
    return {"metric": {"__name__": name, **labels}, "values": samples}


def gpus(node, counts, step=300, **labels):
    """A temperature for each GPU, at the steps at which the node lists that many."""
    return [
        series(
            "DCGM_FI_DEV_GPU_TEMP",
            [50 if gpu < count else None for count in counts],
            step,
            Hostname=node,
            gpu=str(gpu),
            **labels,
        )
        for gpu in range(max(counts))
    ]


def xids(node, values, **labels):
    return series("DCGM_FI_DEV_XID_ERRORS", values, Hostname=node, gpu="0", **labels)


def answer(*result, **more):
    return {"status": "success", "data": {"resultType": "matrix", "result": [*result]}, **more}


@pytest.fixture
def read(tmp_path):
    def reading(content, encoding="utf-8", **hints):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "answer").write_text(text, encoding)
        (found,) = read_file(tmp_path / "answer", Hints(**hints), name="answer")
        return found

    return reading


def steps(moment):
    return (moment - START) / timedelta(minutes=5)


def of(reading, kind):
    return [each for each in reading.records if isinstance(each, kind)]


def watched(reading):
    return sorted((n, steps(w.start), steps(w.end)) for w in of(reading, Window) for n in w.names)


def outages(reading):
    """Each one's node, the steps for which it is known to be down, and whether it is open."""
    logs = ClusterEvidence(
        cluster=ClusterSpec(), incidents=of(reading, Incident), windows=of(reading, Window)
    )
    return [
        (
            o.incident.node,
            steps(o.incident.occurred_at),
            round(steps(o.down_until)),
            bool(o.open_until),
        )
        for o in outages_of(logs, of(reading, Event))
    ]


def test_a_lost_gpu_is_an_outage_and_a_blind_exporter_is_neither(read):
    up = series("up", [1] * 6, job="dcgm-exporter", instance="c:9400")
    other = series("up", [1] * 6, job="node", instance="login:9100")
    reading = read(
        answer(*gpus("a", [8, 7, 7, 8, 7, 8]), *gpus("b", [8, 8, 0, 0, 8, 8]), up, other)
    )
    assert reading.summary == {"nodes": 3, "step_s": 300, "gpus": 16, "xid_events": 0, "gaps": 2}
    assert outages(reading) == [("a", 1, 3, False), ("a", 4, 5, False)]
    assert watched(reading) == [("a", 0, 6), ("b", 0, 2), ("b", 4, 6)]


def test_a_node_that_goes_dark_while_down_is_open_and_not_claimed_for_the_gap(read):
    reading = read(answer(*gpus("a", [8, 7, 0, 0, 8, 7, 8]), *gpus("b", [8, 8, 8, 8, 8, 8, 7])))
    assert outages(reading) == [("a", 1, 2, True), ("a", 5, 6, False), ("b", 6, 7, True)]


def test_a_gpu_that_is_missing_throughout_is_told_from_a_smaller_node(read):
    fleet = [*gpus("a", [8, 8]), *gpus("b", [8, 8]), *gpus("c", [7, 7]), *gpus("d", [4, 4])]
    reading = read(answer(*fleet, *gpus("login", [1, 1], modelName="NVIDIA L4")))
    assert outages(reading) == [("c", 0, 2, True)]
    assert [node for node, *_ in watched(reading)] == ["a", "b", "c", "login"]
    assert "neither up nor down: d." in str(reading.warnings[-1])


@pytest.mark.parametrize(
    ("listed", "gauge", "at"),
    [
        ([1] * 6, [0, 48, 48, 48, 48, 48], [1]),
        ([1] * 6, [_, _, 48, 48, 48, 48], [2]),
        ([1] * 6, [48] * 6, []),
        ([1] * 6, [0, 48, 0, 0, 0, 48], [1, 5]),
        ([1] * 6, [48, 48, 48, 48, 119, 119], [4]),
        ([1, 1, 0, 0, 0, 1], [0, 48, _, _, _, 48], [1]),
        ([1] * 6, [0, 2**63 - 16, 0, 0, 0, 0], []),
    ],
)
def test_only_a_change_in_the_gauge_is_an_xid(read, listed, gauge, at):
    reading = read(answer(*gpus("a", listed), xids("a", gauge)))
    assert reading.summary["xid_events"] == len(at)
    assert [steps(each.occurred_at) for each in of(reading, Incident)] == at


def test_a_pod_or_a_label_for_each_code_repeats_no_xid(read):
    found = [xids("a", [0, 48, 48, _], pod="x"), xids("a", [_, _, 48, 48], pod="y", err_code="48")]
    assert read(answer(*gpus("a", [1] * 4), *found)).summary["xid_events"] == 1


def test_the_counter_shows_the_same_xid_twice(read):
    count = series("DCGM_EXP_XID_ERRORS_COUNT", [0, 1, 0, 0, 0, 1], Hostname="a", gpu="0", xid="48")
    reading = read(answer(*gpus("a", [1] * 6), xids("a", [0, 48, 48, 48, 48, 48]), count))
    assert reading.summary["xid_events"] == 2


def test_an_xid_claims_no_downtime_and_stays_open_only_if_it_needs_repair(read):
    nodes = {"job": 31, "passing": 94, "reset": 119, "harmless": 63}
    found = [s for n, code in nodes.items() for s in (*gpus(n, [1] * 3), xids(n, [0, code, code]))]
    reading = read(answer(*found))
    assert outages(reading) == [
        ("job", 1, 1, False),
        ("passing", 1, 1, False),
        ("reset", 1, 1, True),
    ]
    assert of(reading, Incident)[0].kind is FaultKind.APPLICATION


def test_xid_series_alone_neither_lose_a_gpu_nor_watch_a_node(read):
    second = series("DCGM_FI_DEV_XID_ERRORS", [_, _, 13], Hostname="a", gpu="1")
    reading = read(answer(xids("a", [0, 0, 0]), second))
    assert (watched(reading), reading.summary["xid_events"]) == ([], 1)
    assert [each.kind for each in of(reading, Incident)] == [FaultKind.APPLICATION]


def test_a_node_is_back_once_it_has_its_gpus_and_the_scheduler_has_it(read):
    def slurm(node, state, values):
        return series("slurm_node_cpu_total", values, node=node, status=state)

    found = [*gpus("a.dc.example", [8, 7, 7, 8, 8, 8]), *gpus("b", [8, 7, 7, 7, 7, 8])]
    found += [slurm("a", "drained", [_, _, 9, 9, _, _]), slurm("a", "idle", [9, 9, _, _, 9, 9])]
    found += [slurm("b", "down*", [_, _, 9, _, _, _]), slurm("b", "mixed", [9, 9, _, 9, 9, 9])]
    found += [slurm("cpu1", "down*", [9] * 6)]
    reading = read(answer(*found))
    assert outages(reading) == [("a", 1, 4, False), ("b", 1, 5, False)]
    assert [steps(each.detected_at) for each in of(reading, Incident)] == [2, 2]


def test_named_nodes_pick_a_fleet_out_of_a_shared_prometheus(read):
    reading = read(answer(*gpus("a1", [8, 8]), *gpus("z1", [8, 7])), watched_nodes="a[1-2]")
    assert (watched(reading), outages(reading)) == ([("a1", 0, 2)], [])
    assert (reading.summary["nodes"], reading.summary["gaps"]) == (2, 1)


def test_a_long_step_watches_nothing_and_a_sparse_series_keeps_the_answers_step(read):
    assert watched(read(answer(*gpus("a", [8, 8, 8], step=3600)))) == []
    reading = read(answer(*gpus("a", [8, 0, 0, 8, 0, 0, 8]), *gpus("b", [8] * 7)))
    assert watched(reading)[:3] == [("a", 0, 1), ("a", 3, 4), ("a", 6, 7)]


WHOLE = answer(*gpus("a", [2, 1, 1, 2]), xids("a", [0, 0, 0, 48]))
FIRST, SECOND = answer(*gpus("a", [2, 1, 1, 2])), answer(xids("a", [0, 0, 0, 48]))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (json.dumps(WHOLE, indent=2, sort_keys=True).replace("\n", "\r\n"), "utf-16"),
        (json.dumps(WHOLE["data"]["result"], indent=2), "utf-8-sig"),
        (
            json.dumps(answer(*(dict(reversed(s.items())) for s in WHOLE["data"]["result"]))),
            "utf-8",
        ),
        (json.dumps(FIRST) + json.dumps(SECOND), "utf-8"),
        (f"$ curl -s localhost:9090/api/v1/query_range\n{json.dumps(WHOLE)}\n$ ", "utf-8"),
    ],
    ids=["powershell", "jq", "reordered", "appended", "pasted"],
)
def test_an_answer_reads_alike_however_it_was_saved(read, text, encoding, monkeypatch):
    clean = read(WHOLE)
    monkeypatch.setattr("clustervet.intake.document._BLOCK_BYTES", 700)
    saved = read(text, encoding)
    assert (saved.summary, outages(saved)) == (clean.summary, outages(clean))


def test_an_answer_that_may_lack_a_series_is_refused(read):
    text = json.dumps(WHOLE)
    second = text.index('{"metric"', 100)
    vector = {"metric": {"__name__": "up"}, "value": [1772323200, "1"]}
    for content, cause in [
        (text[: second + 90], "cut off"),
        (text[: second - 2], "cut off"),
        (text[second:], "cut off"),
        (WHOLE | {"warnings": ["a store did not answer"]}, "warnings"),
        ({"status": "error", "errorType": "timeout", "error": "too slow"}, "an error"),
        (answer(vector), "query_range"),
        (answer(), "no series"),
        (answer(series("node_load1", [1, 2], instance="a:9100")), "no series"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(content)


def test_a_rack_label_places_an_outage(read):
    reading = read(answer(*gpus("a", [8, 7, 8], rack="R2"), *gpus("b", [8, 7, 8])))
    assert [each.rack for each in of(reading, Incident)] == ["R2", ""]


def test_the_names_of_dcgm_exporter_4_9_are_read(read):
    def of_gpu(name, values, **labels):
        return series(name, values, hostname="a", gpu="0", **labels)

    total = of_gpu("DCGM_EXP_XID_ERRORS_TOTAL", [_, 1, 1, 2], xid="94")
    gauge = of_gpu("DCGM_FI_DEV_XID_ERROR", [0, 94, 48, 48])
    reading = read(answer(of_gpu("DCGM_FI_DEV_GPU_TEMP_CELSIUS", [50] * 4), gauge, total))
    assert (watched(reading), reading.summary["xid_events"]) == ([("a", 0, 4)], 3)


def test_a_node_is_not_named_after_a_container_or_the_host_of_a_schedulers_exporter(read):
    found = gpus("3f9c2a71be04", [8, 8, 0, 0], instance="a:9400")
    found += gpus("90d1c55e7a2b", [0, 0, 8, 8], instance="a:9400")
    found += gpus("localhost", [8] * 4, instance="b:9400")
    ready = {"condition": "Ready", "status": "true", "kubernetes_node": "a"}
    found += [series("kube_node_status_condition", [1, 0, 1, 1], node="b", **ready)]
    reading = read(answer(*found))
    assert (watched(reading), outages(reading)) == (
        [("a", 0, 4), ("b", 0, 4)],
        [("b", 1, 2, False)],
    )


@pytest.mark.parametrize(
    ("state", "value", "out"),
    [
        *((state, 1, True) for state in ("down~", "draining@", "drained*", "IDLE+DRAIN", "inval")),
        *((state, 1, False) for state in ("mixed-", "idle~", "powering_down", "POWER_DOWN")),
        ("down", 0, False),
    ],
)
def test_only_a_slurm_state_that_takes_a_node_out_is_an_outage(read, state, value, out):
    found = series("slurm_node_status", [value] * 2, node="a", status=state)
    assert bool(outages(read(answer(*gpus("a", [1, 1]), found)))) == out


def test_an_amd_card_counts_once_however_it_is_split(read):
    def parts(kind, each, cards):
        labels = {"hostname": "a", "gpu_compute_partition_type": kind}
        return [
            series(
                "gpu_health", values, gpu_id=str(card * each + n), serial_number=str(card), **labels
            )
            for card, values in enumerate(cards)
            for n in range(each)
        ]

    found = parts("spx", 1, [[1, _, _, _]] * 2) + parts("cpx", 8, [[_, 1, 1, 1], [_, 1, _, 1]])
    reading = read(answer(*found))
    assert (reading.summary["gpus"], outages(reading)) == (2, [("a", 2, 3, False)])


@pytest.mark.parametrize(("later", "began"), [(6, 1), (260, 260)])
def test_only_a_prompt_cordon_answers_an_xid_that_passes(read, later, began):
    cordon = series("kube_node_spec_unschedulable", [0] * later + [1, 1, 0], node="a")
    reading = read(answer(*gpus("a", [1] * (later + 3)), xids("a", [0, 94, 94]), cordon))
    assert outages(reading)[-1] == ("a", began, later + 2, False)
    assert (of(reading, Incident)[-1].kind is FaultKind.PLANNED) == (began > 1)


def test_a_board_with_another_part_number_is_held_to_its_peers(read):
    def cards(node, count, part):
        labels = {"hostname": node, "card_model": f"102-G30211-{part}"}
        return [series("gpu_health", [1, 1], gpu_id=str(n), **labels) for n in range(count)]

    reading = read(answer(*cards("a", 8, "00"), *cards("b", 8, "00"), *cards("c", 7, "0C")))
    assert outages(reading) == [("c", 0, 2, True)]


def test_a_gpu_that_loses_its_uuid_is_still_one(read):
    named = gpus("a", [8, 8, 0])
    for each in named:
        each["metric"]["UUID"] = f"GPU-{each['metric']['gpu']}"
    reading = read(answer(*named, *gpus("a", [0, 8, 8])))
    assert (reading.summary["gpus"], outages(reading)) == (8, [])


def test_only_a_series_that_every_working_gpu_has_lists_it(read):
    def second(name, values):
        return series(name, values, Hostname="a", gpu="1")

    first = series("DCGM_FI_DEV_GPU_UTIL", [9] * 3, Hostname="a", gpu="0")
    assert outages(read(answer(first, second("DCGM_FI_DEV_GPU_UTIL", [9, _, 9])))) == []
    health = second("DCGM_EXP_GPU_HEALTH_STATUS", [0, 20, 0])
    assert outages(read(answer(*gpus("a", [2, 1, 2]), health))) == [("a", 1, 2, False)]


@pytest.mark.parametrize("state", ["down$", "down|maint|not_responding"])
@pytest.mark.parametrize(("reason", "planned"), [("", 1), ("Not responding", 1), ("bad fan", 0)])
def test_a_node_may_be_switched_off_in_a_maintenance_reservation(read, state, reason, planned):
    found = [series("slurm_node_status", [1, 1], node="a", status=state)]
    found += [series("slurm_node_drain_reason_info", [1, 1], node="a", reason=reason)]
    [incident] = of(read(answer(*gpus("a", [1, 1]), *found)), Incident)
    assert (incident.kind is FaultKind.PLANNED) == planned


def test_an_answer_in_lower_case_reads_alike(read):
    ready = series(
        "kube_node_status_condition", [1, 1, 1, 0, 1], node="a", condition="Ready", status="true"
    )
    text = json.dumps([*gpus("a", [2, 1, 2, 2, 2]), ready]).lower()
    assert outages(read(text)) == [("a", 1, 2, False), ("a", 3, 4, False)]


def test_a_log_that_is_pasted_after_an_answer_is_read_too(tmp_path):
    xid = "2026-03-01T00:07:00+00:00 a kernel: NVRM: Xid (PCI:0000:19:00): 79, pid=1"
    (tmp_path / "paste").write_text(f"{json.dumps(WHOLE)}\n$ journalctl -k\n{xid}\n")
    readings = read_file(tmp_path / "paste", Hints(), name="paste")
    assert [each.format for each in readings] == ["prometheus", "kernel-log"]
