from io import StringIO

import pytest
from django.core.management import call_command

from clustervet.errors import InputError
from clustervet.files.exports import csv_bytes, xlsx_bytes
from clustervet.intake.document import Document
from ratings.models import Cluster, Provider
from ratings.scoring.method import SHIPPED_METHOD
from ratings.services.table_exports import export_rows
from ratings.services.table_imports import Edit, import_table
from tests.support import make_cluster

NOTE = '- First,  spaced\n\na, b, c, d, e, f, g, h, i and "j"\n# third'


@pytest.fixture
def load(db, tmp_path):
    def load(content, kind="providers"):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        plan = import_table(kind, Document(tmp_path / "table"))
        assert not import_table(kind, Document(tmp_path / "table")).changes
        return [edit for change in plan.changes for edit in change.edits]

    return load


@pytest.mark.parametrize("write", [csv_bytes, lambda rows: xlsx_bytes({"Providers": rows})])
def test_a_note_keeps_its_line_breaks_in_and_out(load, write):
    load(write([["provider", "note"], ["Invented Cloud", NOTE]]))
    mine = Provider.unscoped.filter(name="Invented Cloud")
    assert mine.get().note == NOTE
    mine.update(note=NOTE.replace("\n", "\r\n"))
    assert load(write(export_rows(Provider.unscoped.all()))) == []
    assert load(write([["provider", "note"], ["Invented Cloud", " ".join(NOTE.split())]]))


def test_an_unclosed_quotation_mark_is_still_refused(load):
    with pytest.raises(InputError, match="never closed"):
        load('provider,note\nInvented A,"open\nInvented B,plain\nInvented C,"quoted"\n')


def test_an_emptied_cell_clears_its_field_and_a_missing_column_does_not(load):
    cluster = make_cluster()
    Cluster.unscoped.update(site="Hall 1", region="KR", nodes=8, fabric="infiniband")
    load("provider,cluster,site,nodes,fabric\nInvented Cloud,North,,,\n", "clusters")
    cluster.refresh_from_db()
    assert (cluster.site, cluster.region, cluster.nodes, cluster.fabric) == ("", "KR", None, "")


def test_the_aliases_cell_is_the_whole_list(load):
    load("provider,aliases\nInvented Cloud,One; Two; Three\n")
    assert load("provider,kind\nInvented Cloud,\n") == []
    assert load("provider,aliases\nInvented Cloud,One; Two\n") == [Edit("alias", "Three", "")]
    assert load("provider,aliases\nOne,\n") == [Edit("alias", "Two", "")]
    assert [alias.name for alias in Provider.unscoped.get(name="Invented Cloud").aliases.all()] == [
        "One"
    ]


def test_a_method_loaded_twice_says_so(db, tmp_path):
    path, out = tmp_path / "method.toml", StringIO()
    path.write_text(
        SHIPPED_METHOD.read_text("utf-8").replace('version = "', 'version = "9', 1), "utf-8"
    )
    call_command("method", "load", path, stdout=out)
    assert "Nothing changed" not in out.getvalue()
    call_command("method", "load", path, stdout=out)
    assert "is loaded already. Nothing changed." in out.getvalue()


def test_korean_headings(load):
    load("공급사,국가\nInvented Cloud,kr\n")
    load("공급사,클러스터,GPU 모델,노드 수\nInvented Cloud,Seoul 1,H200,16\n", "clusters")
    cluster = Cluster.unscoped.get(name="Seoul 1")
    assert (cluster.provider.hq_country, cluster.nodes) == ("KR", 16)
