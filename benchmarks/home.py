"""A throwaway installation, so that no benchmark touches the user's own data."""

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

import django
from django.conf import settings


@cache
def throwaway_home(**variables: str) -> Path:
    """Sets Django up. Call it before importing any model. Child processes inherit the home."""
    if settings.configured:
        raise RuntimeError("Make the home before Django reads its settings.")
    home = tempfile.mkdtemp(prefix="clustervet-benchmark-")
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    for name in list(os.environ):
        if name in {"DATABASE_URL", "REDIS_URL", "EMAIL_URL"} or name.startswith("CLUSTERVET_"):
            del os.environ[name]
    os.environ.update(
        variables,
        CLUSTERVET_HOME=home,
        CLUSTERVET_SECRET_KEY=os.urandom(32).hex(),
        # Requests are still counted, but none is refused.
        CLUSTERVET_API_REQUESTS_PER_MINUTE=str(10**9),
        CLUSTERVET_API_CALCULATIONS_PER_MINUTE=str(10**9),
        DJANGO_SETTINGS_MODULE="clustervet.settings",
    )
    django.setup()
    return Path(home)
