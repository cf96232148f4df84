import hashlib

import pytest
from django.template.base import Variable, VariableDoesNotExist

from clustervet.errors import InputError
from clustervet.intake.registry import read_file
from clustervet.paths import FIXTURES
from procurement.assessment.assess import assess_bid
from procurement.assessment.inputs import BidInputs
from procurement.terms.answers import answers_of
from procurement.terms.folder import read_folder
from ratings.records import ClusterEvidence, EvidenceFile, FileStatus, Incident, Measurement, Window
from ratings.scoring.method import shipped_method


def _inputs(tender, bid):
    files, records = [], []
    for file in bid.evidence:
        try:
            readings = read_file(file.path, file.hints, name=file.name)
        except InputError:
            continue
        found = [record for reading in readings for record in reading.records]
        records += found
        files.append(
            EvidenceFile(
                name=file.name,
                sha256=hashlib.sha256(file.path.read_bytes()).hexdigest(),
                status=FileStatus.READ if found else FileStatus.ATTACHMENT,
                tested_on=tender.as_of,
                formats=tuple(reading.format for reading in readings),
                nodes=file.hints.nodes,
                measurements=tuple(each for each in found if isinstance(each, Measurement)),
            )
        )
    evidence = ClusterEvidence(
        cluster=bid.terms.cluster,
        files=tuple(files),
        incidents=tuple(each for each in records if isinstance(each, Incident)),
        windows=tuple(each for each in records if isinstance(each, Window)),
        answers=answers_of(bid.terms, tuple(files), undated=tender.as_of)[0],
    )
    return BidInputs(bid.name, tender.as_of, tender, bid.terms, evidence, shipped_method(), (), ())


@pytest.fixture(scope="session")
def examples():
    """The example tender's snapshots by name, made without a database."""
    folder = read_folder(FIXTURES / "example-tender")
    return {bid.name: assess_bid(_inputs(folder.terms, bid)) for bid in folder.bids}


@pytest.fixture(scope="module", autouse=True)
def _strict_templates():
    """Django takes a misspelt name for None in `if` and `for`, where no setting catches it."""
    resolve = Variable._resolve_lookup

    def strictly(variable, context):
        try:
            return resolve(variable, context)
        except VariableDoesNotExist as error:
            if not error.params[1:] or error.params[1] is not None:
                pytest.fail(f"A template uses {variable.var}, which does not exist.")
            raise

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Variable, "_resolve_lookup", strictly)
        yield
