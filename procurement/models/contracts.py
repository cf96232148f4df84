from functools import cached_property

from django.conf import settings
from django.db import models
from django.utils import timezone as clock

from clustervet.accounts.models import Organisation
from clustervet.accounts.scoping import Scoped
from clustervet.files.models import StoredFile
from clustervet.files.storage import read_bytes
from procurement.assessment.snapshot import Snapshot
from procurement.models.awards import Award
from procurement.upgrades import load_snapshot
from ratings.models import Cluster


class Contract(Scoped):
    owner = models.ForeignKey(
        Organisation, models.PROTECT, related_name="contracts", verbose_name="organisation"
    )
    title = models.CharField(max_length=200)
    reference = models.CharField(max_length=100, blank=True, help_text="Quoted on claims.")
    #: Empty for a contract that was signed elsewhere.
    award = models.OneToOneField(
        Award, models.PROTECT, null=True, blank=True, related_name="contract"
    )
    #: What was bid on. The organisation's later dossiers on it learn from this contract's logs.
    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="contracts")
    #: A private cluster for the rented nodes, so that their logs stay apart from bid evidence.
    fleet = models.OneToOneField(Cluster, models.PROTECT, related_name="fleet_of")
    signed_on = models.DateField()
    timezone = models.CharField(
        "time zone", max_length=60, default="UTC", help_text="Where its days and months end."
    )
    #: A snapshot of the terms as signed, with their acceptance plan and cost forecast.
    snapshot = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField("created", default=clock.now)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["owner", "title"], name="contract_title_once")
        ]

    def __str__(self) -> str:
        return self.title

    @cached_property
    def baseline(self) -> Snapshot:
        return load_snapshot(Snapshot, read_bytes(self.snapshot))


class Tranche(Scoped):
    class Standing(models.TextChoices):
        UNTESTED = "untested", "Not yet tested"
        ACCEPTED = "accepted", "Accepted"
        ACCEPTED_WITH_DEFECTS = "accepted_with_defects", "Accepted with defects"
        REJECTED = "rejected", "Rejected"

    owner_path = "contract__owner"

    contract = models.ForeignKey(Contract, models.PROTECT, related_name="tranches")
    number = models.PositiveIntegerField()
    gpus = models.PositiveIntegerField("GPUs")
    nodes = models.PositiveIntegerField()
    due_on = models.DateField()
    delivered_on = models.DateField(null=True, blank=True)
    standing = models.CharField(max_length=30, choices=Standing, default=Standing.UNTESTED)
    accepted_on = models.DateField(null=True, blank=True)
    #: A private cluster that holds this tranche's acceptance tests and nothing else.
    tests = models.OneToOneField(Cluster, models.PROTECT, related_name="tests_of")

    class Meta:
        ordering = ["contract_id", "number"]
        constraints = [models.UniqueConstraint(fields=["contract", "number"], name="tranche_once")]

    def __str__(self) -> str:
        return f"{self.contract}, tranche {self.number}"
