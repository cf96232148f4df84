"""Records that never change once they are issued."""

from typing import Any

from django.db import models


class FrozenError(RuntimeError):
    """Code tried to change an issued record. A new version must supersede it instead."""


class Frozen(models.Model):
    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        self._refuse_if_frozen()
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        self._refuse_if_frozen()
        return super().delete(*args, **kwargs)

    def _is_frozen(self) -> bool:
        return not self._state.adding

    def _refuse_if_frozen(self) -> None:
        if self._is_frozen():
            raise FrozenError(f"{self._meta.verbose_name} {self.pk} can no longer be changed")
