from django.db import models
from django.utils import timezone

from clustervet.accounts.scoping import Scoped
from procurement.models.contracts import Contract


class Monitor(Scoped):
    """How a contract's monitoring comes in. No secret is stored, so none can be exported."""

    owner_path = "contract__owner"

    contract = models.OneToOneField(Contract, models.PROTECT, related_name="monitor")
    #: The first characters of the collector's token, and its hash. Empty while it has none.
    token_key = models.CharField(max_length=16, blank=True)
    token_digest = models.CharField(max_length=64, blank=True, db_index=True)
    #: The Prometheus that an operator gave the server to poll. Users never see these four.
    address = models.TextField(blank=True)
    credentials_file = models.TextField(blank=True)
    match = models.TextField(blank=True)
    step_seconds = models.PositiveSmallIntegerField(default=300)
    connected_at = models.DateTimeField(default=timezone.now)
    #: The end of the last good data.
    data_until = models.DateTimeField(null=True, blank=True)
    #: Why the last try gave none: a key of `ratings.kit.web.PROBLEMS`.
    problem = models.CharField(max_length=20, blank=True)
    #: Every node that has listed a GPU, so that one which is dark for a whole day is still known.
    nodes = models.JSONField(default=list, blank=True)
    #: What people have been told and what has been done, so that nothing is repeated.
    done = models.JSONField(default=list, blank=True)
    next_check_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Monitoring of {self.contract}"

    @property
    def is_connected(self) -> bool:
        return bool(self.token_digest or self.address)


class CollectedDay(Scoped):
    """A day in the contract's time zone. It becomes evidence once it is whole."""

    owner_path = "monitor__contract__owner"

    monitor = models.ForeignKey(Monitor, models.CASCADE, related_name="days")
    day = models.DateField()
    start = models.DateTimeField()
    #: The end of what has come. It equals `start` if Prometheus had nothing.
    until = models.DateTimeField()
    received_at = models.DateTimeField(default=timezone.now)
    #: The files of a day that is not whole, packed. Each collection replaces them.
    draft = models.BinaryField(default=b"", blank=True)
    #: What was read from the files, until they are evidence and have been read as such.
    records = models.JSONField(default=dict, blank=True)
    evidence_ids = models.JSONField(default=list, blank=True)

    class Meta:
        ordering = ["day"]
        constraints = [models.UniqueConstraint(fields=["monitor", "day"], name="day_once")]

    def __str__(self) -> str:
        return str(self.day)
