"""The nodes of many jobs, whose host lists share most of their ranges."""

import re
import sys

from clustervet.intake.hostlists import MAX_HOSTS, hosts

_SCATTERED = re.compile(r"([\w.-]*+)\[([\d-]*+,[\d,-]*+)\]")
_MOST_HELD = 2_000_000


class HostLists(dict[str, list[str]]):
    """`hosts` as a look-up, which expands each range once."""

    _held = 0

    def __missing__(self, expression: str) -> list[str]:
        scattered = _SCATTERED.fullmatch(expression)
        if scattered:
            names: list[str] = []
            for each in scattered[2].split(","):
                part = self[f"{scattered[1]}[{each}]"]
                if not 0 < len(part) <= MAX_HOSTS - len(names):
                    return []
                names += part
            return names
        if self._held > _MOST_HELD:
            self.clear()
            self._held = 0
        names = self[expression] = list(map(sys.intern, hosts(expression)))
        self._held += len(names) + 1
        return names
