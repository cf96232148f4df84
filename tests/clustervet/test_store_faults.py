import errno
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile, TemporaryUploadedFile
from django.db import OperationalError
from django.test import Client

from clustervet.files.models import StoredFile
from clustervet.files.storage import store
from clustervet.files.store_faults import is_disk_full
from ratings.models import Upload
from tests.support import INCIDENTS, bearer, make_cluster


def no_space(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def form():
    return {"cluster": make_cluster().pk, "files": [SimpleUploadedFile("log.csv", INCIDENTS)]}


def test_a_disk_that_fills_during_an_upload_keeps_nothing(analyst, settings, tmp_path, monkeypatch):
    def write_half(source, target):
        target.write(source.read(10))
        no_space()

    settings.MEDIA_ROOT = tmp_path
    monkeypatch.setattr("shutil.copyfileobj", write_half)
    client = Client(raise_request_exception=False, headers=bearer(analyst))
    response = client.post("/api/v1/evidence/", form())
    assert response.status_code == 507
    assert "disk is full" in response.json()["detail"]
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    assert (StoredFile.objects.count(), Upload.unscoped.count()) == (0, 0)


def test_a_page_says_so_when_a_large_upload_cannot_be_spooled(analyst, settings, monkeypatch):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 1
    monkeypatch.setattr(TemporaryUploadedFile, "write", no_space)
    client = Client(raise_request_exception=False, enforce_csrf_checks=True)
    client.force_login(analyst)
    client.get("/admin/ratings/evidence/add/")
    response = client.post("/admin/ratings/evidence/add/", form())
    assert response.status_code == 507
    assert "so this was not saved" in response.text


def test_a_full_database_is_told_from_other_faults():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("PRAGMA max_page_count = 1")
        with pytest.raises(sqlite3.OperationalError) as full:
            database.execute("CREATE TABLE anything (n)")
    error = OperationalError()
    assert not is_disk_full(error)
    error.__cause__ = full.value
    assert is_disk_full(error)
    assert not is_disk_full(OSError(errno.EACCES, "Permission denied"))


def test_a_file_and_its_folders_reach_the_device_before_its_row(
    db, settings, tmp_path, monkeypatch
):
    def note(descriptor):
        flushed[os.fstat(descriptor).st_ino] = os.fstat(descriptor).st_size
        assert not StoredFile.objects.exists()

    settings.MEDIA_ROOT, flushed = tmp_path / "files", {}
    monkeypatch.setattr(os, "fsync", note)
    path = Path(store(b"12345").content.path)
    assert list(flushed) == [each.stat().st_ino for each in (path, *path.parents[:3])]
    assert flushed[path.stat().st_ino] == 5
