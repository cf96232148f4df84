"""What a kind of document must say of itself in order to be issued and reviewed."""

from abc import ABC, abstractmethod
from datetime import date
from typing import Any, Generic, TypeVar

from django.db.models import Model, QuerySet

from clustervet.fingerprint import fingerprint
from procurement.models import Issued

Document = TypeVar("Document", bound=Issued)
Contents = TypeVar("Contents")

#: By `Cause`, or by "cause/part" where one cause has several. See `Series.grounds`.
Grounds = dict[str, object]


class Series(ABC, Generic[Document, Contents]):
    """The versions of one document, such as a bid's dossier or a month's statement."""

    @property
    @abstractmethod
    def subject(self) -> Model:
        """The record whose row is locked while a version is numbered or marked."""

    @abstractmethod
    def versions(self) -> QuerySet[Document]:
        """Newest first. Languages share one run of numbers, and each has its own newest."""

    @abstractmethod
    def as_of(self) -> date:
        """The day that a version issued now would speak of."""

    @abstractmethod
    def grounds(self, as_of: date) -> Grounds:
        """What people supplied for it, as things stand. A change here makes it stale.

        Leave out what a release derives or ships, or upgrading would make every document stale.
        For the same reason, give anything new a key of its own, and change no existing key's value.
        """

    @abstractmethod
    def wait_for_files(self) -> None:
        """Raise `NotYetError` while any of its evidence is still being read."""

    @abstractmethod
    def calculate(self, as_of: date, previous: Document | None) -> Contents:
        """What it would say now."""

    @abstractmethod
    def render(
        self, contents: Contents, *, version: int, language: str, previous: Document | None
    ) -> Document:
        """An unsaved row with its PDF and the columns of its own kind. No lock is held."""

    def save(self, document: Document, previous: Document | None) -> None:
        """Under the lock. A kind adds whatever must be committed together with a new version."""
        document.save()

    def lock(self) -> None:
        rows: Any = type(self.subject)._base_manager
        rows.select_for_update().get(pk=self.subject.pk)

    def hashed_grounds(self, as_of: date) -> dict[str, str]:
        return {str(key): fingerprint(value) for key, value in self.grounds(as_of).items()}
