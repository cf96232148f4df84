import hashlib
from datetime import date

import pytest

from clustervet.errors import InputError
from clustervet.files.exports import xlsx_bytes
from clustervet.files.storage import read_bytes
from clustervet.frozen import FrozenError
from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from ratings import models
from ratings.scoring.method import SHIPPED_METHOD
from ratings.scoring.scorecard import Tier
from ratings.scoring.standing import tier_range
from ratings.services.evidence import add_evidence, request_reading
from ratings.services.gathering import gather
from ratings.services.methods import load_method, method_in_force
from ratings.services.ratings import publish, rescore
from tests.support import INCIDENTS, SOUND_EVIDENCE, make_cluster

pytestmark = pytest.mark.django_db
AUDIT = SOUND_EVIDENCE / "audit.values.json"
AS_OF = date(2026, 12, 1)


def added(cluster, content, name="file", **options):
    receipt = add_evidence(cluster, content, name=name, **options)
    run_until_idle()
    receipt.evidence.refresh_from_db()
    return receipt.evidence


def test_each_incident_points_at_its_file_and_line():
    cluster = make_cluster()
    added(cluster, INCIDENTS, "faults.csv")
    sources = {i.node: i.sources[0] for i in gather(cluster).incidents}
    assert {node: source.line for node, source in sources.items()} == {"n1": 2, "n2": 3}
    assert sources["n1"].sha256 == hashlib.sha256(INCIDENTS).hexdigest()


def test_sending_or_reading_a_file_again_counts_nothing_twice():
    cluster = make_cluster()
    first = added(cluster, INCIDENTS, "faults.csv")
    again = add_evidence(cluster, INCIDENTS, name="copy.csv")
    request_reading(first)
    run_until_idle()
    assert (again.new, again.evidence) == (False, first)
    assert len(gather(cluster).incidents) == 2


def test_an_unreadable_file_is_kept_with_its_reason():
    evidence = added(make_cluster(), b"\x00\x01\x02 no tool wrote this")
    assert evidence.status == "unread"
    assert evidence.messages
    assert read_bytes(evidence.file) == b"\x00\x01\x02 no tool wrote this"


def test_the_date_comes_from_the_file_then_its_supplier_and_is_otherwise_assumed():
    cluster, log = make_cluster(), SOUND_EVIDENCE / "nccl/all_reduce-1-node.log"
    later = Hints(tested_on=date(2030, 1, 1))
    assert added(cluster, AUDIT, "audit", hints=later).tested_on.year == 2026
    undated = added(cluster, log, "log", received_on=AS_OF)
    assert (undated.tested_on, undated.tested_on_assumed) == (AS_OF, True)
    corrected = added(cluster, log, "log", hints=later)
    assert (corrected.tested_on, corrected.tested_on_assumed) == (date(2030, 1, 1), False)


def test_private_evidence_never_moves_a_shared_rating(procurer, outsider):
    cluster = make_cluster()
    added(cluster, AUDIT, owner=procurer.organisation)
    assert rescore(cluster, as_of=AS_OF).coverage == 0
    assert len(gather(cluster, procurer.organisation).files) == 1
    assert gather(cluster, outsider.organisation).files == ()
    assert add_evidence(cluster, AUDIT, name="audit", owner=outsider.organisation).new


def test_a_private_copy_of_a_shared_file_counts_once(procurer):
    cluster = make_cluster()
    added(cluster, INCIDENTS, "mine.csv", owner=procurer.organisation)
    added(cluster, INCIDENTS, "shared.csv")
    assert [file.name for file in gather(cluster, procurer.organisation).files] == ["shared.csv"]


def test_a_published_rating_is_frozen_and_superseded_not_changed(analyst):
    cluster = make_cluster()
    draft = rescore(cluster, as_of=AS_OF)
    first = publish(draft, by=analyst, reviewed=draft.fingerprint)
    assert rescore(cluster, as_of=AS_OF) == first
    with pytest.raises(FrozenError):
        first.save()
    with pytest.raises(InputError, match="no longer a draft"):
        publish(first, by=analyst, reviewed=first.fingerprint)

    added(cluster, AUDIT)
    draft = rescore(cluster, as_of=AS_OF)
    publish(draft, by=analyst, reviewed=draft.fingerprint)
    first.refresh_from_db()
    assert (first.status, first.coverage) == ("superseded", 0)
    assert models.Rating.unscoped.get(status="published").coverage > 0


def test_a_draft_that_changed_since_it_was_reviewed_is_not_published(analyst):
    cluster = make_cluster()
    seen = rescore(cluster, as_of=AS_OF)
    added(cluster, AUDIT)
    rescore(cluster, as_of=AS_OF)
    with pytest.raises(InputError, match="changed"):
        publish(seen, by=analyst, reviewed=seen.fingerprint)


def test_a_method_version_in_use_cannot_change():
    in_force = method_in_force()
    text = SHIPPED_METHOD.read_text("utf-8")
    assert load_method(text, file="method.toml") == in_force
    with pytest.raises(InputError, match="give this file a new version"):
        load_method(text + "\n# edited\n", file="method.toml")


def test_a_provider_shows_its_lowest_tier_and_an_untested_cluster_is_no_downgrade():
    assert tier_range([Tier.GOLD, Tier.UNAVAILABLE, Tier.BRONZE]) == (Tier.BRONZE, Tier.GOLD)
    assert tier_range([Tier.UNAVAILABLE]) == (Tier.UNAVAILABLE, Tier.UNAVAILABLE)
    assert tier_range([]) == (None, None)


def test_both_sheets_of_a_workbook_are_stored():
    faults = [["node", "occurred_at"], ["n1", "2026-11-03T09:00Z"]]
    checks = [["measurement", "value"], ["Storage hides other tenants", "no"]]
    cluster = make_cluster()
    added(cluster, xlsx_bytes({"Faults": faults, "Checks": checks}), "trial.xlsx")
    held = gather(cluster)
    assert [each.node for each in held.incidents] == ["n1"]
    assert [each.outcome for each in held.files[0].measurements] == ["failed"]
