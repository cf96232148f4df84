"""Gives each stored quote an identity, which its repeats in later files share.

Whatever counted before counts after. A withdrawn row is not joined with a repeat that is in use,
since withdrawing a whole file was the only way to replace it.
"""

import secrets
from collections import Counter

from django.db import migrations
from django.utils import timezone

_SAME = (
    "provider_id", "gpu_model", "term_months", "kind", "basis", "region", "invented", "price",
    "currency",
)


def identify(apps, schema_editor):
    quotes = apps.get_model("pricing", "PriceQuote").objects.order_by()
    files = apps.get_model("pricing", "PriceImport").objects
    as_given = set(files.filter(providers_as_given=True).values_list("pk", flat=True))
    for day in list(quotes.values_list("dated", flat=True).distinct()):
        identities, seen, updates = {}, Counter(), []
        for row in quotes.filter(dated=day).order_by("pk"):
            key = (
                *(getattr(row, name) for name in _SAME),
                row.provider_id or (row.provider_name.casefold(), row.price_import_id in as_given),
                row.gpu_model or row.gpu_name.casefold(),
                bool(row.withdrawn_reason),
                # A stale row gave way to a fresh one.
                (day - (row.checked_on or day)).days > 30,
            )
            # In one file, equal rows are separate deals.
            seen[row.price_import_id, key] += 1
            key = key, seen[row.price_import_id, key]
            repeat = key in identities
            identity = identities.setdefault(key, f"Q{secrets.token_hex(8)}")
            updates.append((identity, "repeated" if repeat else "", row.pk))
        with schema_editor.connection.cursor() as cursor:
            cursor.executemany(
                "UPDATE pricing_pricequote SET identity = %s, replaced_because = %s WHERE id = %s",
                updates,
            )
    quotes.filter(replaced_because="repeated").update(excluded_because="")
    quotes.exclude(withdrawn_reason="").update(withdrawn_at=timezone.now())
    examples = files.filter(pk__in=quotes.filter(invented=True).values("price_import"))
    examples.exclude(pk__in=quotes.filter(invented=False).values("price_import")).update(
        invented=True
    )


class Migration(migrations.Migration):
    dependencies = [("pricing", "0002_quote_identity")]

    operations = [migrations.RunPython(identify, migrations.RunPython.noop)]
