import hashlib
import json


def fingerprint(value: object) -> str:
    """A hash of JSON values that does not depend on the order of their keys."""
    return hashlib.sha256(
        json.dumps(value, sort_keys=True, check_circular=False).encode()
    ).hexdigest()
