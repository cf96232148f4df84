import zipfile

import pytest

from clustervet.errors import InputError
from clustervet.intake import document, registry
from clustervet.intake.document import Document
from clustervet.intake.hints import Hints
from clustervet.intake.reading import ATTACHMENT, Reading


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file"


@pytest.fixture
def read_with(path, monkeypatch):
    def read_with(read, text):
        reader = registry.Reader(
            format="toy", find=registry.signature("^toy"), read=read, version=3
        )
        monkeypatch.setattr(registry, "_READERS", {"toy": reader})
        path.write_text(text)
        return registry.read_file(path, Hints(), name="named")

    return read_with


@pytest.mark.parametrize(
    "secret",
    ["SITE_LOGIN=opensesame", "password: opensesame", "Bearer opensesame", "s3://a:opensesame@b"],
)
def test_secrets_never_reach_a_result(read_with, secret):
    (reading,) = read_with(
        lambda d: Reading(format="toy", summary={"all": d.text()}), f"toy {secret}"
    )
    assert "opensesame" not in reading.summary["all"]
    assert reading.summary["all"].startswith("toy ")
    assert reading.reader_version == 3


def test_a_readers_own_fault_is_a_refusal(read_with):
    with pytest.raises(InputError, match="named: the content looks like toy, but is damaged"):
        read_with(lambda d: int(d.text()), "toy")


def test_documents_are_attachments(path):
    path.write_bytes(b"%PDF-1.7\n")
    assert registry.read_file(path, Hints(), name="a")[0].format == ATTACHMENT
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("word/document.xml", "<x/>")
    assert registry.read_file(path, Hints(), name="a")[0].format == ATTACHMENT


@pytest.mark.parametrize("depth", [200, 50_000])
def test_deep_json_is_refused(read_with, depth):
    with pytest.raises(InputError, match="nested over 100 deep"):
        read_with(lambda d: d.json_values, "toy\n" + '{"a":' * depth + "1" + "}" * depth)


def test_an_oversized_file_is_refused(path, monkeypatch):
    monkeypatch.setattr(document, "MAX_FILE_BYTES", 10**6)
    path.write_bytes(b"x" * (10**6 + 1))
    with pytest.raises(InputError, match="limit of 1 MB"):
        Document(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_byte_search_keeps_line_numbers_across_blocks(path, monkeypatch, encoding):
    monkeypatch.setattr(document, "MAX_HELD_BYTES", 0)
    monkeypatch.setattr(document, "_BLOCK_BYTES", 64)
    text = "".join(f"Xid {n}\n" if n % 37 == 0 else "quiet line\n" for n in range(1, 200))
    path.write_text(text, encoding=encoding)
    found = [line[:2] for line in Document(path).lines_with("Xid", "id ")]
    assert found == [(n, f"Xid {n}") for n in (37, 74, 111, 148, 185)]


def test_a_tools_own_prefix_is_not_a_host(path):
    path.write_text("NVRM: one\nNVRM: two\n$ pdsh uptime\nn1: up\nn2: up\n")
    lines = [(line.text, line.node) for line in Document(path).lines() if not line.command]
    assert lines == [("NVRM: one", ""), ("NVRM: two", ""), ("up", "n1"), ("up", "n2")]
