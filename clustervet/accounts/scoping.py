"""The one gate that every query for private records passes through."""

from typing import Any, ClassVar, NoReturn, Self, TypeVar, cast

from django.conf import settings
from django.db import models
from django.db.models import Q

_Model = TypeVar("_Model", bound="Scoped", covariant=True)


class ScopedQuerySet(models.QuerySet[_Model]):
    def owned_by(self, organisation: models.Model | None) -> Self:
        """One organisation's records, or with None the shared catalogue's."""
        return self.filter(self._owner_is(organisation))

    def known_to(self, organisation: models.Model | None) -> Self:
        """The shared catalogue together with one organisation's records."""
        return self.filter(self._owner_is(None) | self._owner_is(organisation))

    def visible_to(self, user: Any) -> Self:
        if not (user.is_authenticated and user.is_active):
            public = settings.CLUSTERVET_PUBLIC_CATALOGUE and self.model.shared_with_buyers
            return self.owned_by(None) if public else self.none()
        if user.is_superuser:
            return self.all()
        if user.curates or self.model.shared_with_buyers:
            return self.known_to(user.procures_for)
        return self.owned_by(user.procures_for) if user.procures_for else self.none()

    def _owner_is(self, organisation: models.Model | None) -> Q:
        return Q(**{self.model.owner_path: organisation})


class UnscopedReadError(RuntimeError):
    pass


class ScopedManager(models.Manager[_Model]):
    """Reads nothing until it is told for whom."""

    def get_queryset(self) -> NoReturn:
        raise UnscopedReadError(
            f"Say whose {self.model.__name__} records with `owned_by`, `known_to` or "
            "`visible_to`, or ask for `unscoped`."
        )

    def owned_by(self, organisation: models.Model | None) -> ScopedQuerySet[_Model]:
        return self._rows().owned_by(organisation)

    def known_to(self, organisation: models.Model | None) -> ScopedQuerySet[_Model]:
        return self._rows().known_to(organisation)

    def visible_to(self, user: Any) -> ScopedQuerySet[_Model]:
        return self._rows().visible_to(user)

    def create(self, **fields: Any) -> _Model:
        return self._rows().create(**fields)

    def _rows(self) -> ScopedQuerySet[_Model]:
        return cast("ScopedQuerySet[_Model]", self.model.unscoped.all())


class Scoped(models.Model):
    """A record that is shared (it has no owner) or private to one organisation."""

    #: The lookup that leads from this record to its organisation.
    owner_path: ClassVar[str] = "owner"
    #: Whether buyers may see the shared records, or only analysts.
    shared_with_buyers: ClassVar[bool] = False

    #: Every organisation's records, for jobs and for views that scope them further on. It comes
    #: first, so Django's relations and the admin use it.
    unscoped: ClassVar[ScopedQuerySet[Self]] = ScopedQuerySet.as_manager()  # type: ignore[assignment]
    objects: ClassVar[ScopedManager[Self]] = ScopedManager()

    class Meta:
        abstract = True


class Owned(Scoped):
    owner = models.ForeignKey(
        "clustervet.Organisation",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Empty for the shared catalogue.",
    )

    class Meta:
        abstract = True
