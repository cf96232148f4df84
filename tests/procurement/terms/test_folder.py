import os
import unicodedata
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from clustervet.errors import InputError
from clustervet.intake.hints import Hints
from procurement.terms.folder import read_folder

TENDER = 'title = "연구용 GPU 임차"\n[need]\ngpus = 64\nstart = 2027-01-01\nterm_months = 12\n'
BID = '[price]\ncurrency = "USD"\nper_gpu_hour = 2.35\n'


@pytest.fixture
def write(tmp_path):
    def write(files):
        root = tmp_path / "tender"
        for name, content in ({"tender.toml": TENDER, "bids/a/bid.toml": BID} | files).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return root

    return write


def faults(root):
    with pytest.raises(InputError) as caught:
        read_folder(root)
    return [str(problem) for problem in caught.value.problems]


def names(root):
    return [file.name for file in read_folder(root).bids[0].evidence]


def test_a_bid_needs_no_evidence_and_a_tender_no_prices(write):
    root = write({"bids/b/bid.toml": BID, "bids/README.txt": "notes"})
    (root / "bids/b/evidence").mkdir()
    folder = read_folder(root)
    assert [(b.name, b.evidence, b.warnings) for b in folder.bids] == [("a", (), ()), ("b", (), ())]
    assert folder.bids[0].terms.price.per_gpu_hour == Decimal("2.35")
    assert folder.prices == ()


def test_files_are_found_at_any_depth_without_litter(write):
    found = ["z.log", "nccl/run 1/a.log"]
    litter = [".DS_Store", "nccl/._a.log", "Thumbs.db", "__MACOSX/x", "~$book.xlsx", ".git/HEAD"]
    root = write(
        {f"bids/a/evidence/{name}": "x" for name in found + litter}
        | {"prices/2026/q.csv": "x", "prices/.DS_Store": "x", "bids/__MACOSX/a/x": "x"}
    )
    assert names(root) == ["nccl/run 1/a.log", "z.log"]
    assert read_folder(root).prices == (root / "prices/2026/q.csv",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp949"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_toml_is_read_as_editors_save_it(write, encoding, newline):
    root = write({"tender.toml": TENDER.replace("\n", newline).encode(encoding)})
    assert read_folder(root).terms.title == "연구용 GPU 임차"


def test_faults_of_all_files_come_together(write):
    root = write(
        {
            "tender.toml": TENDER.replace("gpus = 64", 'gpus = "many"'),
            "bids/a/bid.toml": BID + "[sla]\ncomitment_percent = 99\n",
            "bids/a/evidence.toml": '[[files]]\npattern = "*"\nnodes = 0\n',
            "bids/b/bid.toml": "\n[price\n",
            "bids/c/evidence/x.log": "x",
        }
    )
    found = faults(root)
    assert found[0] == "tender.toml: need.gpus: should be a whole number, but is 'many'"
    assert found[1].startswith("bids/a/bid.toml: sla.comitment_percent: unknown key; did you mean")
    assert found[2].startswith("bids/a/evidence.toml: files[1].nodes: should be greater than 0")
    assert found[3].startswith("bids/b/bid.toml: line 2: ")
    assert found[4:] == ["bids/c/bid.toml: this file is required, or bid.xlsx in its place"]


def test_the_wrong_folder_is_explained(tmp_path):
    assert "holds tender.toml" in faults(tmp_path / "absent")[0]
    assert faults(tmp_path) == [
        "tender.toml: this file is required",
        "bids: expected at least one bids/NAME/bid.toml or bid.xlsx",
    ]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("bids/Comparison/bid.toml", "comparison.pdf"),
        ("bids/A/bid.toml", "only in case"),
        ("bids/b.toml", "a folder of its own"),
        ("bids/a/evidence", "should be a folder"),
    ],
)
def test_layouts_that_would_lose_a_dossier_or_a_file_are_refused(write, path, cause):
    root = write({path: BID})
    if "case" in cause and len(list((root / "bids").iterdir())) == 1:
        pytest.skip("this file system ignores case")
    [fault] = faults(root)
    assert cause in fault


def test_a_file_beside_the_evidence_folder_is_mentioned(write):
    [warning] = read_folder(write({"bids/a/nccl.log": "x"})).bids[0].warnings
    assert "bids/a/nccl.log was not read" in str(warning)


def test_links_are_followed_only_inside_the_folder(write, tmp_path):
    root = write({"common/a.log": "x", "bids/a/evidence/b.log": "x"})
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/c.log").write_text("x")
    evidence = root / "bids/a/evidence"
    (evidence / "common").symlink_to(root / "common")
    (evidence / "up").symlink_to(root)
    (evidence / "loop").symlink_to(evidence / "loop")
    (evidence / "broken").symlink_to(root / "absent")
    (evidence / "out.log").symlink_to(tmp_path / "elsewhere/c.log")
    (evidence / "out").symlink_to(tmp_path / "elsewhere")
    assert names(root) == ["b.log", "common/a.log"]
    warned = [warning.params["file"] for warning in read_folder(root).bids[0].warnings]
    assert warned == [f"bids/a/evidence/{name}" for name in ("broken", "loop", "out", "out.log")]


def test_terms_cannot_come_from_outside_the_folder(write, tmp_path):
    root = write({})
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/bid.toml").write_text(BID)
    (root / "bids/b").symlink_to(tmp_path / "elsewhere")
    [fault] = faults(root)
    assert fault.startswith("bids/b: is a link that leaves the tender folder")


def test_korean_names_from_macos_and_windows_archives(write):
    decomposed = unicodedata.normalize("NFD", "장애.csv")
    hints = '[[files]]\npattern = "장애.csv"\nnodes = 4\n'
    root = write({f"bids/a/evidence/{decomposed}": "x", "bids/a/evidence.toml": hints})
    assert read_folder(root).bids[0].evidence[0].hints.nodes == 4
    try:
        (root / "bids/a/evidence" / os.fsdecode("측정.log".encode("cp949"))).write_text("x")
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert names(root) == ["장애.csv", "측정.log"]


def test_later_tables_refine_earlier_ones(write):
    listing = """
        [[files]]
        pattern = "*"
        tested_on = 2026-11-20
        via_reseller = true
        timezone = "Asia/Seoul"
        [[files]]
        pattern = "*.csv"
        watched_from = 2026-06-01
        nodes = "not stated"
        [[files]]
        pattern = "faults.csv"
        watched_to = 2026-12-01
        via_reseller = false
        [[files]]
        pattern = "*.xlsx"
        nodes = 2
    """
    files = {"bids/a/evidence/a.log": "x", "bids/a/evidence/faults.csv": "x"}
    [bid] = read_folder(write(files | {"bids/a/evidence.toml": listing})).bids
    log, table = (file.hints for file in bid.evidence)
    assert log == Hints(tested_on=date(2026, 11, 20), via_reseller=True, timezone="Asia/Seoul")
    assert (table.tested_on, table.via_reseller, table.nodes) == (date(2026, 11, 20), False, None)
    assert table.watched[0] == datetime(2026, 5, 31, 15, tzinfo=UTC)
    assert [str(warning) for warning in bid.warnings] == [
        "The pattern *.xlsx in bids/a/evidence.toml matches no evidence file."
    ]


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ("watched_from = 2026-06-01", "files[1]: watched_from and watched_to should be given"),
        ("watched_from = 2026-06-01\nwatched_to = 2026-05-01", "files[1]: watched_to should be"),
        ("watched_from = 20260601\nwatched_to = 2026-12-01", "files[1].watched_from: should be"),
        ('watched_from = "June"\nwatched_to = 2026-12-01', "files[1].watched_from: should be"),
    ],
)
def test_a_wrong_window_is_reported_once(write, keys, fault):
    files = {"bids/a/evidence/a.csv": "x", "bids/a/evidence/b.csv": "x"}
    [found] = faults(write(files | {"bids/a/evidence.toml": f'[[files]]\npattern = "*"\n{keys}'}))
    assert found.startswith(f"bids/a/evidence.toml: {fault}")


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("*.log", True),
        ("run[1].log", True),
        ("NCCL/*.LOG", True),
        ("nccl/", True),
        ("nccl\\*", True),
        ("./evidence/nccl/**/*.log", True),
        ("evidence/", True),
        ("fio/*.log", False),
        ("run", False),
        ("e*", False),
    ],
)
def test_patterns(write, pattern, matches):
    listing = f"[[files]]\npattern = '{pattern}'\nnodes = 2\n"
    root = write({"bids/a/evidence/nccl/run[1].log": "x", "bids/a/evidence.toml": listing})
    assert (read_folder(root).bids[0].evidence[0].hints.nodes == 2) is matches
