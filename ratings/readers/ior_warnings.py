"""IOR and mdtest share their I/O layer, which only warns of a failed operation and goes on."""

import re

FAILED_OPERATION = re.compile(
    r"WARNING: (?!.*(?:realpath|hint failed|tuning failed|test directory|directory layout))"
    r".*(?:failed|[Uu]nable to|EOF prematurely|too many retries)"
)
#: This back end touches no storage.
NO_STORAGE = re.compile(r"(?i)\bapi\s+[:=] DUMMY|'?-a'?[ =]+'?DUMMY")
