from django.db import models


class SentForm(models.Model):
    """The answer to a page's form, kept briefly in case the browser sends that form again."""

    digest = models.CharField(max_length=64, primary_key=True)
    #: Set where the answer stands only until this browser sends another form.
    browser = models.CharField(max_length=64, blank=True, db_index=True)
    #: Empty while the first request runs. Only the request itself holds the key.
    sealed_answer = models.TextField(blank=True)
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.digest
