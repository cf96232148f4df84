import io
from datetime import date

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from openpyxl import Workbook, load_workbook

from clustervet.errors import InputError
from clustervet.intake.document import Document
from clustervet.jobs.embedded import run_until_idle
from ratings.records import ClusterSpec
from ratings.scoring.method import shipped_method
from ratings.scoring.questionnaire import (
    Reply,
    questions_for,
    read_questionnaire,
    write_questionnaire,
)
from ratings.services.questionnaires import import_questionnaire
from tests.support import make_cluster


@pytest.fixture
def csv(tmp_path):
    def document(rows):
        path = tmp_path / "back.csv"
        path.write_text(f"Criterion,Answer,Page,Note\n{rows}\n")
        return Document(path)

    return document


def test_only_the_questions_that_apply_are_asked():
    method = shipped_method()
    everything = {c.id for c in method.criteria if c.question}
    elsewhere = {
        c.id
        for c in method.criteria
        if c.question and c.applies.scheduler and "slurm" not in c.applies.scheduler
    }
    assert elsewhere
    assert {c.id for c in questions_for(method, ClusterSpec())} == everything
    asked = questions_for(method, ClusterSpec(scheduler="slurm"))
    assert {c.id for c in asked} == everything - elsewhere
    assert asked[0].category == "security"


def test_the_sheet_reads_back_from_among_others_and_holds_no_formula(tmp_path):
    book = Workbook()
    book.active.append(["Term", "Answer"])
    given = Reply(
        criterion="attestation",
        answer="not-applicable",
        document="soc2.pdf",
        page=3,
        independent=True,
        note="=1+1",
        row=4,
    )
    sheet = book.create_sheet("Questions")
    write_questionnaire(sheet, shipped_method(), ClusterSpec(), title="=2+2", replies=[given])
    book.save(tmp_path / "bid.xlsx")

    assert read_questionnaire(Document(tmp_path / "bid.xlsx"), shipped_method()) == (given,)
    saved = load_workbook(tmp_path / "bid.xlsx")["Questions"]
    assert not [cell for row in saved for cell in row if cell.data_type == "f"]
    menu = saved.data_validations.dataValidation[0]
    assert menu.formula1 == '"Yes,Partly,No,Not applicable"'
    assert str(menu.sqref) == f"C4:C{saved.max_row}"


def test_every_problem_names_its_cell(csv):
    rows = "attestation,Y,,\nattestation,no,,\nregulated-work,maybe,3-4,\nmade-up,no,,\n,yes,,"
    with pytest.raises(InputError) as refused:
        read_questionnaire(csv(rows), shipped_method())
    assert sorted(problem.place for problem in refused.value.problems) == [
        "line 3, column Criterion",
        "line 4, column Answer",
        "line 4, column Page",
        "line 5, column Criterion",
        "line 6, column Criterion",
    ]


def test_a_correction_replaces_and_only_a_much_later_repeat_renews(db, csv):
    cluster = make_cluster()

    def send(rows, *day):
        return import_questionnaire(cluster, csv(rows), answered_on=date(*day)).recorded

    assert send("attestation,no,,", 2025, 1, 1) == 1
    assert send("attestation,yes,,", 2025, 1, 1) == 1
    assert send("attestation,no,,", 2025, 1, 2) == 0  # The first file again.
    assert send("attestation,Yes,,", 2025, 1, 3) == 0
    assert send("attestation,YES,,", 2025, 11, 1) == 1
    assert list(cluster.answers.values_list("answer", "dated")) == [
        ("yes", date(2025, 1, 1)),
        ("yes", date(2025, 11, 1)),
    ]


def _confirm(client, url, page, **more):
    sent = {name: page.context[name] for name in ("ticket", "day")}
    return client.post(url, sent | more, follow=True)


@pytest.mark.parametrize("stamped", [True, False], ids=["stamped", "as 0.1.0 wrote it"])
def test_another_clusters_questionnaire_is_taken_only_on_purpose(analyst_client, stamped):
    ours, theirs = make_cluster("Invented Ours"), make_cluster("Invented Theirs")
    url, other = (f"/admin/ratings/cluster/{each.pk}/questionnaire/" for each in (ours, theirs))
    book = load_workbook(io.BytesIO(analyst_client.get(other, {"download": "blank"}).content))
    book.active["C4"], content = "Yes", io.BytesIO()
    book.active["A1" if stamped else "I1"] = None
    book.save(content)
    form = {"workbook": SimpleUploadedFile("back.xlsx", content.getvalue())}
    page = analyst_client.post(url, form | {"answered_on": timezone.localdate()})
    warning = "not made for this cluster" if stamped else "was made for Invented Theirs"
    assert warning in page.text
    assert warning in _confirm(analyst_client, url, page).text
    assert "lapsed" in _confirm(analyst_client, other, page).text
    assert not ours.answers.exists()
    assert "Claims recorded: 1." in _confirm(analyst_client, url, page, anyway="on").text


def test_the_workbook_goes_out_and_comes_back_as_claims(analyst_client):
    cluster = make_cluster()
    url = f"/admin/ratings/cluster/{cluster.pk}/questionnaire/"
    book = load_workbook(io.BytesIO(analyst_client.get(url, {"download": "blank"}).content))

    def send():
        content = io.BytesIO()
        book.save(content)
        form = {"workbook": SimpleUploadedFile("back.xlsx", content.getvalue())}
        page = analyst_client.post(url, form | {"answered_on": timezone.localdate()})
        return (_confirm(analyst_client, url, page) if "ticket" in page.context else page).text

    assert "no question that applies to this cluster is answered" in send()
    book.active["C4"], book.active["D4"], book.active["C5"] = "Yes", "soc2.pdf", "Perhaps"
    assert "back.xlsx: sheet Questionnaire, row 5, column Answer" in send()
    assert not cluster.answers.exists()

    book.active["C5"] = "No"
    assert "Claims recorded: 2." in send()
    assert "Claims recorded: 0. Already on record: 2." in send()
    claim = cluster.answers.get(criterion="attestation")
    assert (claim.document, claim.note) == (None, "(The provider cites soc2.pdf.)")
    run_until_idle()
    assert cluster.ratings.get().coverage > 0
    kept = analyst_client.get(url, {"download": cluster.questionnaires.last().pk})
    assert load_workbook(io.BytesIO(kept.getvalue())).active["C5"].value == "No"


def test_a_wrong_questionnaire_is_taken_back_in_one_step(analyst_client, csv):
    cluster = make_cluster()
    first, second = (c.id for c in questions_for(shipped_method(), cluster.spec)[:2])
    wrong = f"{first},no,,\n{second},no,,"
    import_questionnaire(cluster, csv(f"{first},yes,,"))
    import_questionnaire(cluster, csv(wrong))

    def claims():
        return dict(cluster.answers.values_list("criterion", "answer"))

    page = f"/admin/ratings/cluster/{cluster.pk}/questionnaire/"
    link = f"?remove={cluster.questionnaires.first().pk}"
    assert link in analyst_client.get(page).text
    for _ in range(2):
        assert analyst_client.post(page + link, {"reason": "Another site's"}).status_code == 302
        assert claims() == {first: "yes"}
    assert "Removed: Another site" in analyst_client.get(page).text
    import_questionnaire(cluster, csv(wrong))
    assert claims() == {first: "no", second: "no"}
