"""Outages whose logs give no end, from the files to the statement."""

from datetime import UTC, datetime

import pytest

from procurement.models import Claim
from tests.procurement.contracts.uploads import boot, hours, month_of, table, upload, xid

JOBS = "JobID|State|Start|End|NodeList\n"
DRAINED = (
    "[2027-04-01T00:00:05] slurmctld version 23.11.4 started on cluster ant\n"
    "[2027-04-29T00:00:00] update_node: node n1 reason set to: GPU failure\n"
    "[2027-04-29T00:00:00] update_node: node n1 state set to DRAINED\n"
    "[2027-04-30T23:59:59] sched: Allocate JobId=7 NodeList=n2 #CPUs=8 Partition=gpu\n"
)
END_OF_MAY = "[2027-05-31T23:59:59] sched: Allocate JobId=8 NodeList=n2 #CPUs=8 Partition=gpu\n"
RESTARTED = "[2027-05-01T06:00:00] slurmctld version 23.11.4 started on cluster ant\n"
MAY = {"since": (5, 1), "until": (6, 1)}


def test_a_lone_xid_is_open_and_is_neither_claimed_nor_a_clean_month(signed):
    upload(signed, table())
    assert month_of(signed).commitment_met is True
    upload(signed, xid("04-03T10:00") + boot("04-03T11:00", node="n2"), "kern.log")
    april = month_of(signed)
    (entry,) = april.entries
    assert (entry.open_since, entry.hours) == (datetime(2027, 4, 3, 10, tzinfo=UTC), None)
    assert (april.contract_percent, april.commitment_met, april.charges.credit) == (None,) * 3
    assert april.findings[0].code == "statement.open"
    assert not Claim.unscoped.exists()


@pytest.mark.parametrize(
    ("kernel", "other", "down"),
    [
        (xid("04-03T10:00") + boot("04-03T12:30") + boot("04-20T00:00"), "", [2.5]),
        (boot("04-02T00:00") + xid("04-03T10:00"), "", []),
        # A GPU stays off the bus until someone acts. Another fault may have passed at once.
        (xid("04-03T10:00") + boot("04-06T10:00"), "", [72]),
        (xid("04-03T10:00", 48) + boot("04-25T10:00"), "", []),
        (xid("04-03T10:00", 48) + boot("04-03T11:00"), "", [1]),
        (
            xid("04-03T10:00") + boot("04-25T10:00"),
            JOBS
            + "7|FAILED|2027-04-03T11:00:00|2027-04-03T11:01:00|n1\n"
            + "8|COMPLETED|2027-04-03T14:00:00|2027-04-03T20:00:00|n[1-4]\n",
            [4],
        ),
    ],
)
def test_the_first_sign_of_life_ends_a_kernel_fault(signed, kernel, other, down):
    upload(signed, table())
    upload(signed, kernel, "kern.log")
    if other:
        upload(signed, other, "sacct.txt")
    april = month_of(signed)
    assert hours(april) == down
    assert april.contract_percent == (pytest.approx(100 - down[0] / 460.8) if down else None)


def test_a_sign_of_life_ends_nothing_across_a_gap_in_the_logs(signed):
    upload(signed, xid("04-03T10:00"), "first.log", until=(4, 5))
    upload(signed, boot("04-25T10:00"), "last.log", since=(4, 20))
    assert month_of(signed).entries[0].open_since
    upload(signed, table())
    assert hours(month_of(signed)) == [22 * 24]


def test_a_table_with_no_recovery_means_down_for_as_long_as_tables_watched(signed):
    upload(signed, table(("n1", "04-21T00:00", "")))
    upload(signed, boot("04-22T00:00"), "kern.log")
    april = month_of(signed)
    assert (hours(april), april.commitment_met) == ([240], False)
    may = month_of(signed, 5)
    assert (hours(may), may.commitment_met, may.charges.credit) == ([], None, None)
    upload(signed, table(), since=(5, 1), until=(5, 11))
    (entry,) = month_of(signed, 5).entries
    assert (entry.hours, entry.open_since) == (240, datetime(2027, 5, 11, tzinfo=UTC))
    assert month_of(signed) == april


@pytest.mark.parametrize(
    ("later", "in_may"),
    [
        (RESTARTED + "[2027-05-10T00:00:00] node n1 returned to service\n" + END_OF_MAY, [9 * 24]),
        (RESTARTED + END_OF_MAY, [31 * 24]),
        # A table would not print Slurm's return to service.
        (table(), []),
    ],
)
def test_the_next_months_log_leaves_an_unended_drain_counted(signed, later, in_may):
    upload(signed, DRAINED, "april.log")
    assert hours(month_of(signed)) == [48]
    upload(signed, later, "may.log", **MAY)
    april, may = month_of(signed), month_of(signed, 5)
    assert (hours(april), hours(may)) == ([48], in_may)
    assert april.contract_percent == pytest.approx(100 - 48 / 460.8)
    assert (may.contract_percent is None) is (not in_may)
