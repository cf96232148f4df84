"""The nodes of many jobs, whose host lists share their names and most of their ranges."""

import re
from functools import cache

from clustervet.intake.hostlists import MAX_HOSTS, hosts

_SCATTERED = re.compile(r"([\w.-]*+)\[([\d-]*+,[\d,-]*+)\]")
_ONE_RANGE = re.compile(r"([\w.-]{0,100})\[(\d{1,9})-(\d{1,9})\]")
_MOST_HELD = 2_000_000


class _Names(dict[int, str]):
    def __init__(self, prefix: str, digits: int) -> None:
        self._prefix, self._digits = prefix, digits

    def __missing__(self, number: int) -> str:
        name = self[number] = self._prefix + str(number).zfill(self._digits)
        return name


class HostLists(dict[str, list[str]]):
    """`hosts` as a look-up, which spells each name and expands each range once."""

    def __init__(self) -> None:
        self._held, self._names = 0, cache(_Names)

    def __missing__(self, expression: str) -> list[str]:
        names: list[str] = []
        if scattered := _SCATTERED.fullmatch(expression):
            for each in scattered[2].split(","):
                part = self[f"{scattered[1]}[{each}]"]
                if not 0 < len(part) <= MAX_HOSTS - len(names):
                    return []
                names += part
            return names
        if self._held > _MOST_HELD:
            self.clear()
            self._held, self._names = 0, cache(_Names)
        if not (one := _ONE_RANGE.fullmatch(expression)):
            names = hosts(expression)
        elif len(numbers := range(int(one[2]), int(one[3]) + 1)) <= MAX_HOSTS:
            names = list(map(self._names(one[1], len(one[2])).__getitem__, numbers))
        self[expression] = names
        self._held += len(names) + 1
        return names
