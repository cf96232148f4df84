import hashlib
import io
import json

import pytest
from django.core.management import call_command
from pypdf import PdfWriter

from clustervet import schema
from clustervet.errors import InputError
from clustervet.pdf import Attachment, render_pdf
from procurement.assessment import verification
from procurement.assessment.freeze import freeze
from procurement.assessment.verification import verify_pdf
from procurement.rendering.dossier import render_dossier
from tests.procurement.builders import bid_inputs
from tests.support import clustervet


@pytest.fixture(scope="module")
def snapshot():
    return freeze(bid_inputs())


@pytest.fixture
def forged(snapshot, tmp_path):
    """A PDF around an edited snapshot. If `resealed`, the forger reprints its hash too."""

    def forge(edit, *, resealed):
        stored = schema.dump(snapshot)
        printed = json.dumps(stored).encode()
        edit(stored)
        record = json.dumps(stored).encode()
        seal = hashlib.sha256(record if resealed else printed).hexdigest()
        attachment = Attachment("snapshot.json", record, "Snapshot")
        path = tmp_path / "forged.pdf"
        html = f"<title>Forged</title><p>{seal}</p>"
        path.write_bytes(render_pdf(html, dated=snapshot.inputs.as_of, attachments=[attachment]))
        return path

    return forge


def raise_the_score(stored):
    stored["rating"]["proven"] = 99.9


def exit_code(path):
    with pytest.raises(SystemExit) as stopped:
        call_command("verify", path, stdout=io.StringIO())
    return stopped.value.code


def test_an_issued_dossier_verifies_in_another_process_with_no_database(snapshot, tmp_path):
    pdf = tmp_path / "dossier.pdf"
    pdf.write_bytes(render_dossier(snapshot, number="CV/sound/1"))
    run = clustervet("verify", pdf, home=tmp_path / "home", PYTHONHASHSEED="7")
    assert run.returncode == 0, run.stdout + run.stderr
    assert "does not prove" in run.stdout
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    "edit",
    [
        raise_the_score,
        lambda stored: stored["inputs"]["tender"].update(title="No figure depends on this"),
        lambda stored: stored.update(calculation_version=0),
        lambda stored: stored.update(calculation_version=99),
        lambda stored: stored.pop("asks"),
        lambda stored: stored.pop("inputs"),
    ],
)
def test_any_edit_of_the_snapshot_is_rejected(forged, edit):
    assert exit_code(forged(edit, resealed=False)) == 1


def test_reprinting_the_hash_does_not_save_an_edited_figure(forged, snapshot):
    found = verify_pdf(forged(raise_the_score, resealed=True))
    assert found.result == "differs"
    assert [(d.key, d.recomputed) for d in found.differences] == [
        ("rating.proven", snapshot.rating.proven)
    ]


def test_a_difference_after_a_later_correction_is_reported_as_that(forged, monkeypatch):
    monkeypatch.setattr(verification, "CORRECTIONS", {2: "A rounding was corrected."})
    assert exit_code(forged(raise_the_score, resealed=True)) == 3
    assert verify_pdf(forged(lambda stored: None, resealed=True)).result == "agrees"


def test_other_files_are_refused(tmp_path):
    path = tmp_path / "other.pdf"
    path.write_text("not a PDF")
    with pytest.raises(InputError, match="not a PDF"):
        verify_pdf(path)
    blank = PdfWriter()
    blank.add_blank_page(100, 100)
    blank.write(path)
    with pytest.raises(InputError, match="holds no snapshot"):
        verify_pdf(path)
