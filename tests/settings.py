"""The product's settings, in a home of their own."""

import atexit
import os
import shutil
import tempfile

os.environ["CLUSTERVET_HOME"] = tempfile.mkdtemp(prefix="clustervet-tests-")
os.environ.pop("REDIS_URL", None)
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
atexit.register(shutil.rmtree, os.environ["CLUSTERVET_HOME"], ignore_errors=True)

from clustervet.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
CLUSTERVET_SHIPPED_CATALOGUE = False
