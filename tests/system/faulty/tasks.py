import os
import signal
import time
from pathlib import Path

from django.conf import settings

from clustervet.files import pdf
from clustervet.intake import registry
from clustervet.jobs import services
from procurement.documents import issuing
from ratings.services import evidence

# The daily jobs would only get in the way.
services._daily.clear()


def _hold_before(module, name, step):
    """While the home has a folder for the step, a worker leaves its pid there and waits."""
    original, gate = getattr(module, name), Path(settings.CLUSTERVET_HOME, step)

    def held(*args, **kwargs):
        if gate.exists():
            mark = gate / str(os.getpid())
            mark.touch()
            while mark.exists():
                time.sleep(0.05)
        return original(*args, **kwargs)

    setattr(module, name, held)


# Inside the code that takes any exception for a damaged file.
_hold_before(registry, "_read_all", "reading")
# The file's rows are written, and not yet committed.
_hold_before(evidence, "announce_change", "storing")
_hold_before(pdf, "_write", "rendering")
# The dossier is committed, and its job is not yet done.
_hold_before(issuing, "review", "issued")


@services.handler("faulty.crash")
def crash(job):
    os.kill(os.getpid(), signal.SIGKILL)


@services.handler("faulty.count")
def count(job, name):
    with Path(settings.CLUSTERVET_HOME, name).open("a") as file:
        file.write("ran\n")
