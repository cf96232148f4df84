"""A lock for work that has no row to lock."""

from django.db import connection


def take_turns(subject: str) -> None:
    """Waits for others at work on `subject`, and holds them off until the transaction ends."""
    # SQLite already admits one writer at a time.
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [subject])
