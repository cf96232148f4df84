"""The product's settings, in a home of their own."""

import atexit
import gc
import os
import shutil
import sys
import tempfile

# Containers often set this, and each process that a test starts would then compile all it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# By default a tenth of the run goes on collecting garbage.
gc.set_threshold(50_000)

os.environ["CLUSTERVET_HOME"] = tempfile.mkdtemp(prefix="clustervet-tests-")
os.environ.pop("REDIS_URL", None)
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
atexit.register(shutil.rmtree, os.environ["CLUSTERVET_HOME"], ignore_errors=True)

from clustervet.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
CLUSTERVET_SHIPPED_CATALOGUE = False
