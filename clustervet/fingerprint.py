import hashlib
import json
from datetime import date

from clustervet import schema


def fingerprint(value: object) -> str:
    """A hash of JSON values, dates and dataclasses that does not depend on the order of keys.

    A field that holds its default is left out, so adding one changes no stored hash. An empty
    value counts wherever the default is None. Pass no dataclass whose defaults are read from a
    shipped file, as each release would leave out something else.
    """
    text = json.dumps(value, sort_keys=True, check_circular=False, default=_as_stated)
    return hashlib.sha256(text.encode()).hexdigest()


def _as_stated(value: object) -> object:
    return value.isoformat() if isinstance(value, date) else schema.dump(value, brief=True)
