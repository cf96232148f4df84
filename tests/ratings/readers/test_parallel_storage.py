import json

import pytest

from ratings.records import Outcome

IOR, MDTEST, IO500 = "ior/two-repetitions.txt", "mdtest/rate-and-time.txt", "io500/summary.txt"


def test_ior_gives_the_best_repetition_with_its_scale(read, sample, measured):
    (reading,) = read(sample(IOR), storage_tier="shared")
    (write,) = measured(reading, "ior.write_mib_per_s")
    assert (write.value, write.line, write.nodes, write.node) == (8200, 20, 4, "")
    assert write.labels == {
        "api": "POSIX",
        "tasks": 32,
        "pattern": "sequential",
        "block_bytes": 2 * 2**20,
        "storage_tier": "shared",
        "run": 1,
    }
    assert (reading.complete, str(reading.records[0].tested_on)) == (True, "2026-11-03")


def test_ior_2_names_its_tasks_as_clients(read, measured):
    (reading,) = read(
        "IOR-2.10.3: MPI Coordinated Test of Parallel I/O\n"
        "\tapi                = MPIIO (version=3, subversion=0)\n"
        "\tclients            = 24 (12 per node)\n"
        "Max Write: 900.50 MiB/sec (944.24 MB/sec)\n"
    )
    assert reading.summary == {"runs": 1, "api": "MPIIO", "tasks": 24, "max_write_mib_per_s": 900.5}
    assert measured(reading, "ior.run")[0].nodes == 2


def test_ior_json(read, measured):
    entry = {"operation": "read", "API": "POSIX", "numTasks": 16, "tasksPerNode": 8, "bwMaxMIB": 70}
    (reading,) = read(json.dumps({"Version": "4.0.0", "summary": [entry]}, indent=1))
    assert [(m.value, m.nodes) for m in measured(reading, "ior.read_mib_per_s")] == [(70, 2)]


@pytest.mark.parametrize(
    ("name", "cut_at", "ending", "outcome"),
    [
        (IOR, "write ", "", Outcome.FAILED),
        (IOR, "Summary", "", Outcome.UNKNOWN),
        (IOR, "Summary", "ERROR: write failed, errno 28\n", Outcome.FAILED),
        (MDTEST, "SUMMARY", "", Outcome.FAILED),
        (MDTEST, "-- finished", "", Outcome.UNKNOWN),
        (IO500, "[RESULT]", "", Outcome.FAILED),
        (IO500, "[SCORE", "", Outcome.UNKNOWN),
    ],
)
def test_a_run_that_stops_early_never_passes(read, sample, measured, name, cut_at, ending, outcome):
    (reading,) = read(sample(name).partition(cut_at)[0] + ending)
    assert [run.outcome for run in measured(reading, f"{reading.format}.run")] == [outcome]
    assert not reading.complete


def test_mdtest_skips_the_time_table_and_idle_phases(read, sample, measured):
    (reading,) = read(sample(MDTEST))
    rates = {m.labels["operation"]: m.value for m in measured(reading, "mdtest.ops_per_s")}
    assert rates == {"file_creation": 40_000, "file_stat": 90_000}
    assert str(reading.records[0].tested_on) == "2026-11-03"


def test_mdtest_with_per_rank_columns_gives_the_mean_of_iterations(read):
    (reading,) = read(
        "SUMMARY rate: (of 1 iterations)\n"
        "   Operation   Max   Min   Mean   Max   Min   Mean   Std Dev\n"
        "   File creation :  12.0  8.0  10.0  330.0  310.0  320.0  1.0\n"
    )
    assert reading.summary == {"runs": 1, "mean_file_create_ops_per_s": 320}


def test_io500_in_its_older_spelling_and_marked_invalid(read, measured):
    (reading,) = read(
        "[RESULT-invalid] BW   phase 1     ior_easy_write     4.000 GB/s : time  30.00 seconds\n"
        "[SCORE-invalid] Bandwidth 4.0 GB/s : IOPS 9.0 kiops : TOTAL 6.0\n"
    )
    assert (reading.summary["ior_easy_write_gib_per_s"], reading.summary["score"]) == (4, 6)
    assert measured(reading, "io500.run")[0].outcome is Outcome.WARNING


def test_io500_ini(read, measured):
    (reading,) = read(
        "[run]\nversion         = io500-sc25\n; START 2026-11-03 09:00:00\n"
        "[find]\nscore           = 9.0\n[SCORE]\nMD              = 9.0\nBW              = 4.0\n"
        "SCORE           = 6.0\n[SCOREX]\nSCORE           = 5.0\n"
    )
    assert reading.summary == {"runs": 1, "metadata_kiops": 9, "bandwidth_gib_per_s": 4, "score": 6}
    assert measured(reading, "io500.phase_kiops")[0].labels["phase"] == "find"


def test_a_pasted_log_gives_every_run_of_every_tool(read, sample, measured):
    readings = read("".join(map(sample, (IOR, MDTEST, IO500) * 2)))
    outcomes = {r.format: [m.outcome for m in measured(r, f"{r.format}.run")] for r in readings}
    assert outcomes == {name: [Outcome.PASSED] * 2 for name in ("ior", "mdtest", "io500")}
