"""What holds for every reader, tried on every sample."""

import dataclasses
import json
import random
import re
from pathlib import Path

import pytest

from clustervet import schema
from clustervet.errors import InputError
from clustervet.intake.hints import Hints
from clustervet.intake.redaction import redact
from clustervet.intake.registry import read_file, readers
from ratings import models
from ratings.readers import evidence_readers
from ratings.readers.metrics import all_metrics
from ratings.records import Measurement
from ratings.services.evidence import add_evidence, read_evidence
from tests.support import make_cluster

FOLDER = Path(__file__).parent / "samples"
SAMPLES = sorted(path for path in FOLDER.glob("*/**/*") if path.is_file())
HINTS = schema.load(
    Hints,
    {"tested_on": "2026-11-30", "timezone": "UTC", "node": "n1", "date_order": "day-first"},
)
NUMBERS = [b"nan", b"NaN", b"-inf", b"1e999", b"-1", b"0", b"9" * 12, b"9" * 400, b"null", b""]
SECRET = "Zq7Planted0Secret9Xk4Value"
PLANTS = [
    f"HF_TOKEN=hf_{SECRET}",
    f"export AWS_SECRET_ACCESS_KEY={SECRET}",
    f"Authorization: Bearer {SECRET}",
    f"https://user:{SECRET}@registry.invalid/v2",
    f"--api-key {SECRET}",
]

each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda p: str(p.relative_to(FOLDER)))


def damaged(content, chance):
    at = chance.randrange(len(content))
    yield content[:at]
    yield content[at:]
    yield content[:at] + chance.randbytes(8) + b"\0" + content[at + 8 :]
    lines = content.splitlines(True)
    yield b"".join(line for line in lines if chance.random() > 0.15)
    for share in (0.03, 0.3):
        number = chance.choice(NUMBERS)
        yield re.sub(
            rb"\d+(?:\.\d+)?",
            lambda found, new=number, share=share: new if chance.random() < share else found[0],
            content,
        )


def read(tmp_path, content):
    path = tmp_path / "file"
    path.write_bytes(content)
    return read_file(path, HINTS, name="file")


def assert_storable(reading):
    dumped = [schema.dump(value) for value in (*reading.records, *reading.warnings)]
    text = json.dumps([reading.summary, dumped], allow_nan=False, ensure_ascii=False)
    assert b"\\u0000" not in text.encode()
    assert all(str(warning) for warning in reading.warnings)
    for record in reading.records:
        if isinstance(record, Measurement):
            assert len(record.metric) <= 200
            assert record.line is None or 0 < record.line < 2**31
            assert schema.load(Measurement, schema.dump(record)) == record


@each_sample
def test_a_damaged_sample_gives_a_result_or_a_clear_refusal(sample, tmp_path):
    chance, refusals = random.Random(sample.name), []
    for _ in range(8):
        for content in damaged(sample.read_bytes(), chance):
            try:
                readings = read(tmp_path, content)
            except InputError as error:
                refusals += error.problems
                continue
            for reading in readings:
                assert_storable(reading)
    assert all(problem.file == "file" and str(problem.cause) for problem in refusals)


@pytest.mark.django_db
@each_sample
def test_a_damaged_sample_fits_the_database(sample):
    cluster, content = make_cluster(), sample.read_bytes()
    huge = re.sub(rb"(?i)(nodes\D{1,6})\d+", rb"\g<1>99999999999", content)
    for variant in (content, huge, *damaged(content, random.Random(sample.name))):
        evidence = read_evidence(add_evidence(cluster, variant, name="f", hints=HINTS).evidence)
        assert evidence.parts or evidence.messages
        assert (evidence.nodes or 0) < 2**31
    assert not models.TestResult.unscoped.filter(nodes__gte=2**31).exists()


def test_numbers_that_cannot_be_stored_become_unknown():
    wild = Measurement(metric="m", value=float("nan"), labels={"size": 10**30, "gpu": 1})
    assert redact(wild) == dataclasses.replace(wild, value=None, labels={"gpu": 1})


@pytest.mark.parametrize("reader", evidence_readers(), ids=lambda reader: reader.format)
def test_every_format_has_a_sample_and_declares_what_it_measures(reader, tmp_path):
    samples = [sample for sample in SAMPLES if sample.is_relative_to(FOLDER / reader.format)]
    assert samples, f"put one in tests/ratings/samples/{reader.format}/"
    for sample in samples:
        (reading,) = (r for r in read(tmp_path, sample.read_bytes()) if r.format == reader.format)
        measured = {each.metric for each in reading.records if isinstance(each, Measurement)}
        assert measured <= reader.metrics.keys()
    assert reader.metrics.items() <= all_metrics().items(), "two readers disagree on a metric"


def test_every_format_says_what_the_manual_needs():
    assert [each.format for each in readers() if not (each.produced_by and each.gives)] == []


def test_a_paste_of_several_tools_gives_them_all(tmp_path):
    logs = {reader.format for reader in readers() if not reader.table}
    chosen = {s.parent.name: s.read_bytes() for s in SAMPLES if s.parent.name in logs}
    assert len(chosen) >= 3
    paste = b"".join(b"ops@login1:~$ ./next\n" + content + b"\n" for content in chosen.values())
    together = {reading.format: reading for reading in read(tmp_path, paste)}
    assert together.keys() == chosen.keys()
    for name, content in chosen.items():
        alone = next(reading for reading in read(tmp_path, content) if reading.format == name)
        assert together[name].summary == alone.summary, name


@each_sample
def test_planted_secrets_reach_neither_results_nor_notes(sample, tmp_path):
    content = sample.read_bytes()
    dump = "\n".join(["ops@login1:~$ env", *PLANTS, f"PGPASS={SECRET}", ""]).encode()
    variants = [dump + content, content + dump]
    environment = json.dumps({"HF_TOKEN": SECRET, "ANYTHING": SECRET}).encode()
    variants.append(content.replace(b"{", b'{"env": ' + environment + b", ", 1))
    for plant in map(str.encode, PLANTS):
        variants.append(re.sub(rb"(?m)(?<=[^,{\[\r\n])$", b" " + plant, content))
        variants.append(re.sub(rb'(": ?"[^"\n]*)"', rb"\1 " + plant + b'"', content))
    for variant in variants:
        try:
            shown = repr(read(tmp_path, variant))
        except InputError as error:
            shown = str(error)
        assert SECRET[:12].lower() not in shown.lower()
