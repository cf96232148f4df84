from datetime import date, datetime
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import models
from django.utils import timezone as clock

from clustervet.accounts.models import Organisation
from clustervet.accounts.reasons import Withdrawable
from clustervet.accounts.scoping import Scoped
from clustervet.files.models import StoredFile
from clustervet.files.storage import read_bytes
from procurement.assessment.snapshot import Snapshot
from procurement.models.awards import Award
from procurement.terms.amending import Change
from procurement.upgrades import load_snapshot
from ratings.models import Cluster

_STANDING = models.Q(withdrawn_at=None)


class Contract(Withdrawable, Scoped):
    """It is withdrawn if it was entered by mistake, and ended if it stopped before its term."""

    owner = models.ForeignKey(
        Organisation, models.PROTECT, related_name="contracts", verbose_name="organisation"
    )
    title = models.CharField(max_length=200)
    reference = models.CharField(max_length=100, blank=True, help_text="Quoted on claims.")
    #: Empty for a contract that was signed elsewhere.
    award = models.ForeignKey(
        Award,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="contracts",
        related_query_name="contract",
    )
    #: What was bid on. The organisation's later dossiers on it learn from this contract's logs.
    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="contracts")
    #: A private cluster for the rented nodes, so that their logs stay apart from bid evidence.
    fleet = models.OneToOneField(Cluster, models.PROTECT, related_name="fleet_of")
    signed_on = models.DateField()
    timezone = models.CharField(
        "time zone", max_length=60, default="UTC", help_text="Where its days and months end."
    )
    ended_on = models.DateField(
        null=True, blank=True, help_text="Its last day in service, if it was ended early."
    )
    #: The terms from the start as last corrected, with their acceptance plan and cost forecast.
    snapshot = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    #: The same as first entered. Empty until the first correction or amendment.
    first_snapshot = models.ForeignKey(
        StoredFile, models.PROTECT, null=True, blank=True, related_name="+"
    )
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField("created", default=clock.now)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["owner", "title"], condition=_STANDING, name="contract_title_once"
            ),
            models.UniqueConstraint(
                fields=["award"], condition=_STANDING, name="one_contract_an_award"
            ),
        ]

    def __str__(self) -> str:
        return self.title

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        super().refresh_from_db(*args, **kwargs)
        self.__dict__.pop("amended", None)

    @property
    def baseline(self) -> Snapshot:
        return self._read(self, self.snapshot_id)

    @cached_property
    def amended(self) -> tuple[tuple[date, Snapshot], ...]:
        """Each day from which the terms change, in order, with all the terms in force from it."""
        dated = [
            (each.effective_on, each.version, each)
            for each in self.amendments.all()
            if each.effective_on and each.snapshot_id and not each.is_withdrawn
        ]
        last = {day: each for day, _, each in sorted(dated)}
        return tuple((day, self._read(each, each.snapshot_id)) for day, each in last.items())

    def terms_on(self, day: date) -> Snapshot:
        in_force = (terms for since, terms in reversed(self.amended) if since <= day)
        return next(in_force, None) or self.baseline

    def today(self, now: datetime | None = None) -> date:
        return clock.localdate(now, ZoneInfo(self.timezone))

    @property
    def latest_terms(self) -> Snapshot:
        return self.terms_on(date.max)

    @property
    def term_ends_on(self) -> date:
        return self.latest_terms.cost.ends_on

    @property
    def last_day(self) -> date:
        return min(self.ended_on or date.max, self.term_ends_on)

    def _read(self, holder: Any, file_id: int | None) -> Snapshot:
        """Parsing is slow, and a stored file never changes, so a refresh keeps what was read."""
        read: dict[int | None, Snapshot] = self.__dict__.setdefault("_snapshots", {})
        if file_id not in read:
            read[file_id] = load_snapshot(Snapshot, read_bytes(holder.snapshot))
        return read[file_id]


class Amendment(Withdrawable, Scoped):
    """A change to a contract from a day, or with no day a correction from the start."""

    owner_path = "contract__owner"

    contract = models.ForeignKey(Contract, models.PROTECT, related_name="amendments")
    #: The contract as first entered is version 1.
    version = models.PositiveIntegerField()
    effective_on = models.DateField(null=True, blank=True)
    #: A list of `key`, `old` and `new`. Every other term goes on following earlier versions.
    changes = models.JSONField()
    reason = models.TextField()
    #: The terms in force from `effective_on`, worked out again whenever an earlier one changes.
    snapshot = models.ForeignKey(
        StoredFile, models.PROTECT, null=True, blank=True, related_name="+"
    )
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField("created", default=clock.now)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["contract", "version"], name="amendment_once")
        ]

    def __str__(self) -> str:
        return f"{self.contract}, version {self.version}"

    @property
    def listed(self) -> list[Change]:
        return [Change(**each) for each in self.changes]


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
    #: Where amendments change its size after it is due: a list of `since`, `gpus` and `nodes`.
    resized = models.JSONField(default=list, blank=True)
    #: Its nodes as a person gave them, in place of those that its acceptance report names.
    typed_names = models.JSONField(default=list, blank=True)
    dropped = models.BooleanField(
        default=False, help_text="The terms no longer have it, so it counts for nothing."
    )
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

    @property
    def later_gpus(self) -> list[tuple[date, int]]:
        return [(date.fromisoformat(each["since"]), each["gpus"]) for each in self.resized]

    @property
    def node_names(self) -> tuple[str, ...]:
        if self.typed_names:
            return tuple(self.typed_names)
        report = self.reports.filter(withdrawn=False).first()
        return tuple(sorted(node.name for node in report.contents.named_nodes)) if report else ()

    @property
    def terms(self) -> Snapshot:
        return self.contract.terms_on(self.terms_day)

    @property
    def terms_day(self) -> date:
        """It goes by the terms in force when it came, or while it has not, when it is due."""
        return max(self.due_on, self.delivered_on or self.due_on)
