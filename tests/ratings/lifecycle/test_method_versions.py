import io
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from clustervet.errors import InputError
from clustervet.frozen import FrozenError
from clustervet.jobs.embedded import run_until_idle
from ratings.models import MethodVersion, Rating
from ratings.scoring.method import SHIPPED_METHOD
from ratings.services.adoption import adopt, preview_of, request_preview
from ratings.services.methods import load_method, load_method_file, method_in_force
from ratings.services.ratings import publish, rescore
from tests.support import make_cluster

pytestmark = pytest.mark.django_db
URL = "/admin/ratings/methodversion/"


def lenient(version="lenient"):
    """The shipped method, with so little coverage asked for that one audit earns a verdict."""
    text = SHIPPED_METHOD.read_text("utf-8")
    text = re.sub(r"(?m)^version = .*", f'version = "{version}"', text, count=1)
    return re.sub(r"(?m)^coverage = .*", "coverage = 1", text, count=1)


def previewed(text):
    version = load_method(text, file="method.toml")
    request_preview(version)
    run_until_idle()
    return MethodVersion.objects.get(pk=version.pk)


def test_a_version_is_previewed_and_then_adopted(published, analyst_client):
    make_cluster(name="Untested")
    upload = SimpleUploadedFile("method.toml", lenient().encode())
    waiting = analyst_client.post(URL + "add/", {"file": upload}, follow=True)
    assert (waiting["Refresh"], waiting.context["submit"]) == ("2", "")
    run_until_idle()

    version = MethodVersion.objects.get(version="lenient")
    page = f"{URL}{version.pk}/change/"
    assert "1 of 2 clusters would change tier" in analyst_client.get(page).text
    (move,) = preview_of(version).moves
    assert (move.cluster, move.before, move.move) == (
        published.cluster_id,
        "unavailable",
        "now_rated",
    )
    assert list(Rating.unscoped.all()) == [published]

    analyst_client.post(page, {"reviewed": version.sha256, "confirmed": "on"})
    run_until_idle()
    draft = published.cluster.ratings.get(status="draft")
    assert (draft.method, draft.tier) == (version, move.after)
    assert Rating.unscoped.get(status="published").tier == "unavailable"
    assert analyst_client.get(f"{URL}{version.pk}/download/").text == lenient()


def test_adopting_needs_a_preview_of_these_very_texts(analyst):
    first, second = previewed(lenient("first")), previewed(lenient("second"))
    edited = load_method(lenient("first") + "\n# Edited.\n", file="method.toml")
    with pytest.raises(InputError, match="Preview this version"):
        adopt(first, by=analyst, reviewed=edited.sha256)
    adopt(previewed(edited.text), by=analyst, reviewed=edited.sha256)
    with pytest.raises(InputError, match="Preview this version"):
        adopt(second, by=analyst, reviewed=second.sha256)
    assert method_in_force() == first


def test_a_draft_under_a_replaced_method_is_not_published(cluster, analyst):
    draft, version = rescore(cluster), previewed(lenient())
    adopt(version, by=analyst, reviewed=version.sha256)
    with pytest.raises(InputError, match="Another method version"):
        publish(draft, by=analyst, reviewed=draft.fingerprint)


def test_a_used_version_cannot_change(analyst_client):
    used = method_in_force()
    upload = SimpleUploadedFile("mine.toml", lenient(used.version).encode())
    assert "a new version" in analyst_client.post(URL + "add/", {"file": upload}).text
    used.text += "\n"
    with pytest.raises(FrozenError):
        used.save()


def test_an_upgrade_offers_its_method_without_adopting_it(analyst_client, monkeypatch, tmp_path):
    before = method_in_force()
    (tmp_path / "new.toml").write_text(lenient("upgraded"), "utf-8")
    monkeypatch.setattr("ratings.services.methods.SHIPPED_METHOD", tmp_path / "new.toml")
    listed = analyst_client.get(URL).text
    assert all(text in listed for text in ("upgraded", "Not adopted", "In force"))
    assert method_in_force() == before

    (tmp_path / "new.toml").write_text(lenient(before.version), "utf-8")
    assert "a different file is stored under that name" in analyst_client.get(URL).text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saving_the_file_on_windows_changes_nothing(encoding):
    used = method_in_force()
    saved = io.BytesIO(used.text.replace("\n", "\r\n").encode(encoding))
    assert load_method_file(saved, file="method.toml") == used


def test_the_command_loads_without_adopting(tmp_path, capsys):
    (tmp_path / "method.toml").write_text(lenient(), "utf-8")
    call_command("method", "load", str(tmp_path / "method.toml"))
    call_command("method", "list")
    assert re.search(r"lenient +Not adopted", capsys.readouterr().out)


@pytest.mark.parametrize(
    "content",
    [b"", b"\x89PNG\xff", b"version = [", lenient("v" * 41).encode()],
    ids=["empty", "binary", "not TOML", "long name"],
)
def test_a_bad_file_is_named_and_nothing_is_stored(tmp_path, content):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(CommandError, match=r"bad\.toml") as refusal:
        call_command("method", "load", str(tmp_path / "bad.toml"))
    assert refusal.value.returncode == 2
    assert MethodVersion.objects.count() == 1
