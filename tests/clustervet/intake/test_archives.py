import gzip
import io
import random
import tarfile
import zipfile
import zlib

import pytest

from clustervet.errors import InputError
from clustervet.intake import archives
from clustervet.intake.batches import files_at, open_batch
from clustervet.intake.hints import Hints
from tests.packing import tarred, zipped

NOISE = random.Random(1).randbytes(40_000)


@pytest.fixture
def unpack(tmp_path):
    """What a file with these bytes yields: content by name, fault codes by name, and notes."""

    def unpacked(content, name="a"):
        path = tmp_path / "sent"
        path.write_bytes(content)
        with open_batch([(name, path)], Hints()) as batch:
            files = {f.name: f.path.read_bytes() for f in batch.files if not f.fault}
            faults = {f.name: f.fault.code for f in batch.files if f.fault}
            return files, faults, [str(note) for note in batch.notes]

    return unpacked


@pytest.mark.parametrize("pack", [zipped, tarred, lambda f: gzip.decompress(tarred(f))])
def test_members_are_named_after_their_archive_and_litter_is_skipped(unpack, pack):
    litter = dict.fromkeys(["__MACOSX/x.log", "d/._x.log", ".DS_Store", "d/Thumbs.db"], b"-")
    packed = pack({"./d/x.log": b"one", ".clustermax/v.json": b"two", **litter})
    assert unpack(packed) == ({"a/d/x.log": b"one", "a/.clustermax/v.json": b"two"}, {}, [])


def test_archives_inside_archives_are_unpacked(unpack):
    packed = zipped({"in.tgz": tarred({"kern.log.gz": gzip.compress(b"deep")})})
    assert unpack(packed)[0] == {"a/in.tgz/kern.log.gz": b"deep"}


@pytest.mark.parametrize("member", ["xl/workbook.xml", "word/document.xml", "Contents/content.hpf"])
def test_workbooks_and_documents_stay_whole(unpack, member):
    packed = zipped({member: b"<x/>"})
    assert unpack(packed, "a.zip")[0] == {"a.zip": packed}


def test_korean_names_are_decoded(unpack):
    windows = zipped({"XXXX.log": b"1"}).replace(b"XXXX", "장애".encode("cp949"))
    assert list(unpack(windows)[0]) == list(unpack(zipped({"장애.log": b"1"}))[0]) == ["a/장애.log"]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_paths_cannot_escape(tmp_path, pack):
    scratch, sent = tmp_path / "scratch", tmp_path / "sent"
    scratch.mkdir()
    sent.write_bytes(pack({"../up": b"1", f"{tmp_path}/absolute": b"2", "..\\back": b"3"}))
    members, _ = archives.unpack(sent, "a", scratch)
    assert sorted(tmp_path.iterdir()) == [scratch, sent]
    assert [member.path.parent for member in members] == [scratch] * 3
    assert not any(".." in member.name for member in members)


def test_links_are_left_out(unpack, tmp_path):
    link = tarfile.TarInfo("link")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "sent")
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.addfile(link)
    entry = zipfile.ZipInfo("link")
    entry.external_attr = 0o120777 << 16
    for content in (packed.getvalue(), zipped({entry: b"../sent"})):
        files, faults, notes = unpack(content)
        assert (files, faults) == ({}, {"a": "archive.empty"})
        assert "a/link is a link" in notes[0]

    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/out").symlink_to(tmp_path / "sent")
    files, skipped = files_at([tmp_path / "folder"])
    assert (files, [note.code for note in skipped]) == ([], ["folder.link_skipped"])


LINES = b"".join(b"line %d of %s\n" % (n, NOISE[n : n + 4].hex().encode()) for n in range(3000))


def cut_members(tmp_path, content):
    (tmp_path / "sent").write_bytes(content)
    members, _ = archives.unpack(tmp_path / "sent", "a", tmp_path)
    return {m.name: m.fault.code if m.fault else (m.path.read_bytes(), m.cut_off) for m in members}


@pytest.mark.parametrize("encoding", ["ascii", "utf-16"])
def test_a_cut_gz_gives_every_whole_line_that_it_holds(tmp_path, encoding):
    packed = gzip.compress(LINES.decode().encode(encoding))
    for size in (400, 9_000, len(packed) - 20):
        held = zlib.decompressobj(31).decompress(packed[:size]).decode(encoding, "ignore")
        lines = held[: held.rindex("\n") + 1].encode(encoding)
        assert cut_members(tmp_path, packed[:size]) == {"a": (lines, True)}
    assert cut_members(tmp_path, packed[:12]) == {"a": "archive.damaged"}
    assert cut_members(tmp_path, packed[:9_000] + bytes(500)) == {"a": "archive.damaged"}


def test_a_cut_tar_gives_its_whole_files_and_the_beginning_of_the_last(tmp_path):
    packed = tarred({"first": b"whole", "second": LINES, "third": NOISE})
    held = zlib.decompressobj(31).decompress(packed[:9_000])
    before = {"a": "archive.damaged", "a/first": (b"whole", False)}
    # Two headers and one block of content come before the second file.
    expected = before | {"a/second": (held[3 * 512 : held.rindex(b"\n") + 1], True)}
    assert cut_members(tmp_path, packed[:9_000]) == cut_members(tmp_path, held) == expected
    assert cut_members(tmp_path, held[:1024]) == cut_members(tmp_path, held[:1536]) == before


def test_a_cut_zip_and_a_cut_listing_are_refused(unpack):
    assert unpack(zipped({"x": LINES})[:9_000])[:2] == ({}, {"a": "archive.zip_cut"})
    with pytest.raises(InputError, match=r"a/evidence.toml: the archive is cut off"):
        unpack(tarred({"x": b"1", "evidence.toml": LINES})[:9_000])


@pytest.mark.parametrize(
    "pack", [zipped, tarred, lambda files: gzip.compress(files["two"], mtime=0)]
)
def test_damage_or_a_cut_never_crashes_or_yields_wrong_bytes(unpack, pack):
    files = {"one": NOISE[:300], "two": LINES[:3000]}
    packed, chance = pack(files), random.Random(2)
    for _ in range(300):
        damaged = bytearray(packed)
        damaged[chance.randrange(4, len(packed))] = chance.randrange(256)
        found, faults, _ = unpack(bytes(damaged))
        assert set(found.values()) <= {*files.values(), bytes(damaged)}
        assert found or faults

        size = chance.randrange(9, len(packed))
        found, faults, _ = unpack(packed[:size])
        if size > 600:
            assert all(any(f.startswith(part) for f in files.values()) for part in found.values())
        assert any(unpack(bytes(damaged[:size]))[:2])


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize(
    ("limit", "value", "code"),
    [
        ("MAX_MEMBERS", 2, "too_many"),
        ("MAX_FILE_BYTES", 999_999, "member_too_large"),
        ("MAX_UNPACKED_BYTES", 2_500_000, "too_large"),
        ("FREE_EXPANSION_BYTES", 1_000_000, "expands"),
    ],
)
def test_nothing_is_used_from_an_archive_over_a_limit(
    unpack, monkeypatch, pack, limit, value, code
):
    packed = pack(dict.fromkeys("xyz", b"0" * 1_000_000))
    assert len(unpack(packed)[0]) == 3
    monkeypatch.setattr(archives, limit, value)
    assert unpack(packed)[:2] == ({}, {"a": f"archive.{code}"})


def test_nesting_and_a_lone_gz_are_limited(unpack, monkeypatch):
    packed = b"0" * 1_000_000
    for _ in range(4):
        packed = gzip.compress(packed)
    assert list(unpack(packed)[0]) == ["a"]
    assert unpack(gzip.compress(packed))[1] == {"a": "archive.too_deep"}
    monkeypatch.setattr(archives, "FREE_EXPANSION_BYTES", 500_000)
    assert unpack(packed)[1] == {"a": "archive.expands"}


def test_the_nearest_listing_wins_and_flags_fill_in(tmp_path):
    inner = {"evidence.toml": b'[[files]]\npattern = "*.log"\nnodes = 2', "x.log.gz": b"1"}
    (tmp_path / "in.zip").write_bytes(zipped(inner))
    (tmp_path / "y.log").write_text("2")
    (tmp_path / "evidence.toml").write_text('[[files]]\npattern = "*"\nnodes = 8\nnode = "n1"')
    with open_batch(files_at([tmp_path])[0], Hints(nodes=1, timezone="UTC")) as batch:
        assert [file.hints for file in batch.files] == [
            Hints(nodes=nodes, node="n1", timezone="UTC") for nodes in (2, 8)
        ]


def test_a_faulty_listing_names_its_place(unpack):
    with pytest.raises(InputError, match=r"a/evidence.toml: files\[1\].nodse: unknown key"):
        unpack(zipped({"evidence.toml": b'[[files]]\npattern = "*"\nnodse = 2', "x": b"1"}))
