from typing import Any, ClassVar, Self

from django.core.validators import MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from simple_history.models import HistoricalRecords

from clustervet.accounts.scoping import Owned, Scoped, ScopedQuerySet
from clustervet.terms.tree import terms_of
from ratings.records import ClusterSpec


class AsciiLower(Lower):
    """Folds A to Z alone, as SQLite does, so that every database accepts every other's rows.

    The services refuse the other spellings of a name, by `name_key`. A migration names this class.
    """

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template='LOWER(%(expressions)s COLLATE "C")')


class Provider(Owned):
    class Kind(models.TextChoices):
        HYPERSCALER = "hyperscaler"
        NEOCLOUD = "neocloud"
        MARKETPLACE = "marketplace"
        SOVEREIGN = "sovereign"

    shared_with_buyers = True

    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=20, choices=Kind, blank=True)
    hq_country = models.CharField(
        "home country",
        max_length=2,
        blank=True,
        validators=[RegexValidator("^[A-Z]{2}$", "Use two capital letters, such as US.")],
        help_text="Two letters, such as US or KR.",
    )
    website = models.URLField(blank=True)
    invented = models.BooleanField(default=False, help_text="An example, not a real company.")
    source = models.CharField(max_length=300, blank=True, help_text="Where these facts are from.")
    note = models.TextField(blank=True, help_text="Buyers do not see this.")
    history = HistoricalRecords()

    class Meta:
        ordering = [Lower("name"), "id"]
        constraints = [
            models.UniqueConstraint(
                AsciiLower("name"), condition=Q(owner=None), name="one_shared_provider_per_name"
            ),
            models.UniqueConstraint(
                "owner", AsciiLower("name"), name="one_private_provider_per_name"
            ),
        ]

    def __str__(self) -> str:
        return self.name


class ProviderAlias(Scoped):
    owner_path = "provider__owner"
    shared_with_buyers = True

    provider = models.ForeignKey(Provider, models.CASCADE, related_name="aliases")
    name = models.CharField("alias", max_length=200)
    history = HistoricalRecords()

    class Meta:
        ordering = ["name"]
        verbose_name = "alias"
        verbose_name_plural = "aliases"
        constraints = [models.UniqueConstraint("provider", AsciiLower("name"), name="alias_once")]

    def __str__(self) -> str:
        return self.name


def _count(
    verbose_name: str, help_text: str = ""
) -> "models.PositiveIntegerField[int | None, int | None]":
    return models.PositiveIntegerField(
        verbose_name, null=True, blank=True, validators=[MinValueValidator(1)], help_text=help_text
    )


class ClusterQuerySet(ScopedQuerySet["Cluster"]):
    def listed(self) -> Self:
        """Without those that only hold another record's evidence."""
        return self.filter(**{holder.name: None for holder in Cluster.holders()})


class Cluster(Owned):
    """One provider's offering at one site. An empty field means not known."""

    class Form(models.TextChoices):
        HGX = "hgx", "HGX (8-GPU nodes)"
        NVL72 = "nvl72", "NVL72 (racks of 18 nodes)"

    class Fabric(models.TextChoices):
        INFINIBAND = "infiniband", "InfiniBand"
        ROCE = "roce", "RoCE"
        EFA = "efa", "EFA"
        ETHERNET = "ethernet", "Ethernet without RDMA"

    class Scheduler(models.TextChoices):
        SLURM = "slurm"
        KUBERNETES = "kubernetes"
        NONE = "none"

    shared_with_buyers = True

    provider = models.ForeignKey(Provider, models.PROTECT, related_name="clusters")
    name = models.CharField(max_length=200)
    site = models.CharField(max_length=200, blank=True)
    region = models.CharField(max_length=200, blank=True)
    gpu_model = models.CharField(
        "GPU model", max_length=200, blank=True, help_text="With its variant, as in H100 SXM."
    )
    nodes = _count("nodes")
    form = models.CharField(max_length=10, choices=Form, blank=True)
    gpus_per_node = _count("GPUs per node", "If not 8 for HGX or 4 for NVL72.")
    fabric = models.CharField(max_length=20, choices=Fabric, blank=True)
    fabric_gbit_per_gpu = _count("fabric Gbit/s per GPU")
    scheduler = models.CharField(max_length=20, choices=Scheduler, blank=True)
    history = HistoricalRecords()

    unscoped: ClassVar[ClusterQuerySet] = ClusterQuerySet.as_manager()  # type: ignore[assignment]

    class Meta:
        ordering = ["provider__name", "name", "id"]
        constraints = [
            models.UniqueConstraint(
                "provider",
                AsciiLower("name"),
                condition=Q(owner=None),
                name="one_shared_cluster_per_name",
            )
        ]

    def __str__(self) -> str:
        return f"{self.provider.name}: {self.name}"

    @classmethod
    def holders(cls) -> list[models.ForeignObjectRel]:
        """The links from records, such as contracts, that keep files in a cluster of their own."""
        return [relation for relation in cls._meta.related_objects if relation.one_to_one]

    @property
    def spec(self) -> ClusterSpec:
        return ClusterSpec(**{c.name: getattr(self, c.name) or None for c in self._spec_columns()})

    def describe(self, spec: ClusterSpec) -> None:
        for column in self._spec_columns():
            value = getattr(spec, column.name)
            setattr(self, column.name, "" if value is None and not column.null else value)

    def _spec_columns(self) -> list["models.Field[Any, Any]"]:
        """A term of a cluster that has no column here is kept with its bid alone."""
        return [column for column in self._meta.fields if column.name in terms_of(ClusterSpec)]
