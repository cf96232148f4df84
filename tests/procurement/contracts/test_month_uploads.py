"""Several uploads for one month, and the removal of a wrong one. April has 46,080 node-hours."""

import pytest

from clustervet import schema
from clustervet.errors import InputError
from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from ratings.services.removal import remove, restore
from tests.procurement.contracts.deeds import WHY
from tests.procurement.contracts.uploads import hours, month_of, table, upload
from tests.support import bearer

FIRST = ("n1", "04-02T00:00", "04-02T10:00")


def test_uploads_under_one_name_add_up_and_an_overlap_counts_once(signed):
    upload(signed, table(FIRST), until=(4, 20))
    second = table(("N1", "04-02T06:00", "04-02T12:00"), ("n2", "04-25T00:00", "04-25T06:00"))
    wrong = upload(signed, second, since=(4, 2))
    whole = month_of(signed)
    assert (whole.watched_percent, whole.measures.down_node_hours) == (100, 18)
    remove(wrong, **WHY)
    run_until_idle()
    assert signed.statements.first().stale_causes == ["evidence"]
    assert (hours(month_of(signed)), month_of(signed).contract_percent) == ([10], None)
    restore(wrong, **WHY)
    assert month_of(signed) == whole


def test_one_empty_table_serves_for_other_days_and_other_nodes(signed):
    upload(signed, table(), until=(4, 16), watched_nodes="n[1-40]")
    upload(signed, table(), since=(4, 16), watched_nodes="n[1-40]")
    assert month_of(signed).watched_percent == 62.5
    upload(signed, table(), watched_nodes="N[33-64]")
    assert month_of(signed).contract_percent == 100


def test_fleets_with_no_names_do_not_add_up(signed):
    upload(signed, table(FIRST), nodes=32)
    upload(signed, table(), nodes=32)
    assert month_of(signed).watched_percent == 50


def test_an_upload_moves_to_the_right_month(signed, client, procurer):
    wrong = upload(signed, table(("n1", "05-02T00:00", "05-02T10:00")))
    assert month_of(signed).contract_percent == 100
    body = {"cluster": signed.fleet_id, "month": "2027-05", "reason": "It is May's."}
    for _ in range(2):
        answer = client.post(
            f"/api/v1/uploads/{wrong.pk}/move/", body, "application/json", headers=bearer(procurer)
        )
        assert answer.status_code == 200, answer.text
        run_until_idle()
    assert month_of(signed).contract_percent is None
    assert month_of(signed, 5).contract_percent == pytest.approx(100 - 100 * 10 / (64 * 744))


@pytest.mark.parametrize(
    "given",
    [
        {"watched_nodes": "n[1-"},
        {"watched_nodes": "n[1-99999999]"},
        {"watched_nodes": "n[1-3]", "nodes": 4},
    ],
)
def test_a_list_of_watched_nodes_is_checked(given):
    with pytest.raises(InputError, match="watched_nodes"):
        schema.load(Hints, given)
