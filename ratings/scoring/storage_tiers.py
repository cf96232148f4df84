"""Whether a storage tier's name says that it is shared or local."""

import re

_SHARED = re.compile(r"(?i)shared|lustre|weka|vast|gpfs|nfs|beegfs|ceph|daos|parallel|공유")
_LOCAL = re.compile(r"(?i)local|ephemeral|^(?:nvme|ssd|tmp)\W*$|로컬")


def is_shared(tier: object) -> bool | None:
    if _LOCAL.search(name := str(tier or "")):
        return False
    return True if _SHARED.search(name) else None
