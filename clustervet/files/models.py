from django.db import models


class StoredFile(models.Model):
    """Bytes, kept once under their hash. The records that point here say who may read them."""

    sha256 = models.CharField("SHA-256", max_length=64, unique=True)
    size_bytes = models.PositiveBigIntegerField()
    content = models.FileField(max_length=200)

    def __str__(self) -> str:
        return self.sha256
