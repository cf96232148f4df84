"""The nodes that a table's cell names: one, a list or a range, and never a group taken for one."""

import re
import unicodedata
from itertools import chain

from clustervet.i18n.messages import msg
from clustervet.intake.hostlists import MAX_HOSTS, typed_hosts
from clustervet.intake.tables import Table
from ratings.hardware.identity import rack_key

#: More than any list of ranges needs, and a bound on the work of the expressions below.
_LONGEST_PART = 2000
_REMARK = re.compile(r"\([^()]*\)")
_BRACKETS = re.compile(r"[\[{]([\d\s,.~–—-]*+)[\]}]")
_AND = re.compile(r"(?i)(?:[,;&+、·]| and | 및 )(?![\d,-]{0,2000}+\])")
_NUMBERED = re.compile(r"(?P<stem>.*\D|)(?P<number>\d+)")
_RANGE = re.compile(
    r"(?i)(?P<stem>(?:[\w.-]*[^\d\s])? ?)(?P<first>\d++)"
    r"(?: ?(?:~|〜|\.\.\.?|–|—| - | to | through ) ?(?P=stem)?|-(?=[^\W\d])(?P=stem))(?P<last>\d+)"
)
_HOST = re.compile(r"(?=.*\d)(?=.*[^\W\d])[\w.\[\],-]+|\d+(?:\.\d+){3}")
_RACK = re.compile(r"(?i)(?:rack|랙)(?:[ _#-]*[a-z]?-?\d+[a-z]?|[ _-][a-z]|s?)|\S+ ?랙|\S+ rack")
_GROUP = re.compile(
    r"(?i)(?<![\w.-])(?:all|whole|entire|every|several|multiple|others?|more|etc\.?|nodes|racks"
    r"|전체|모든|다수|외|등)(?![\w.-])|^cluster$|외 ?\d|\d ?[대개](?!\w)|\*"
)
_UNREAD_RANGE = re.compile(r"(?i)[~〜]|\.\.|[\[{] ?\d|\d (?:-|–|to) .*\d$| \d+-\d+$")

_NOT_A_LIST = msg("incidents.bad_list", "this should be a node, or a list such as gpu-[01-16]")
_A_GROUP = msg(
    "nodes.group",
    "this names a rack or a group, whose nodes are not known; list them, as in gpu-[01-16]",
)


def nodes_by_row(table: Table, written: list[str]) -> list[tuple[str, ...]]:
    """For the texts of the column `node`. An empty one gives one empty name."""
    racks = {rack_key(rack) for rack in set(table.texts("rack")) if rack and not rack.isdecimal()}
    found: dict[str, tuple[str, ...]] = {}
    for row, cell in enumerate(written):
        if cell in found:
            continue
        try:
            found[cell] = names = _names(cell)
        except ValueError:
            group = _GROUP.search(cell)
            raise table.refusal(row, "node", _A_GROUP if group else _NOT_A_LIST) from None
        bare = (_REMARK.sub("", name).strip() for name in names)
        if _GROUP.search(cell) or any(
            _RACK.fullmatch(name) or rack_key(name) in racks for name in bare
        ):
            raise table.refusal(row, "node", _A_GROUP)
    if doubtful := [cell for cell in found if re.fullmatch(r"(?i)r-?\d{1,3}", cell)]:
        table.warnings.append(
            msg(
                "nodes.like_racks",
                "Each of these was counted as one node: {names}. For a rack, list its nodes.",
                names=doubtful[:20],
            )
        )
    return [found[cell] for cell in written]


def _names(cell: str) -> tuple[str, ...]:
    """“node 12” and “gpu-3 (rack 2)” are one name, and stay as they are written."""
    text = _BRACKETS.sub(_as_slurm, _REMARK.sub("", unicodedata.normalize("NFKC", cell)))
    parts = [part.strip() for part in _AND.split(text) if part.strip()]
    if any(len(part) > _LONGEST_PART and not _is_spaced_list(part) for part in parts):
        raise ValueError(cell)
    names: dict[str, str] = {}
    last, count = "", 0
    for part in chain.from_iterable(map(_at_slashes, parts)):
        # In "gpu-20, 21" the second takes its stem from the first.
        if part[0].isdecimal() and re.fullmatch(r"[\d~ -]+", part):
            before = _NUMBERED.fullmatch(last)
            part = before["stem"] + part.replace("-", "~") if before else part
        for last in _expanded(part):
            names.setdefault(rack_key(last), last)
            count += 1
        if count > MAX_HOSTS:
            raise ValueError(cell)
    if len(names) < 2:
        return (last if last and (len(parts) > 1 or "[" in text or text[-1] in ",;") else cell,)
    # "gpu-01, fan failed" is a node and a remark.
    if len({(" " in name, bool(re.search(r"\d", name))) for name in names.values()}) > 1:
        raise ValueError(cell)
    return tuple(names.values())


def _as_slurm(brackets: re.Match[str]) -> str:
    ranges = re.sub(r" ?(?:\.\.|[~–—-]) ?", "-", brackets[1].strip())
    return f"[{re.sub(r'[ ,]+', ',', ranges)}]"


def _at_slashes(part: str) -> list[str]:
    """“gpu-20/21” and “gpu-20/gpu-21” are two nodes, but “seoul/gpu-20” is one."""
    pieces = [piece.strip() for piece in part.split("/")]
    shapes = [re.sub(r"\d", "0", piece) for piece in pieces]
    first = _NUMBERED.fullmatch(shapes[0]) if len(pieces) > 1 else None
    alike = first and all(
        shape == first["number"] or shape.rstrip("0") == first["stem"] != "" for shape in shapes[1:]
    )
    return pieces if alike else [part]


def _is_spaced_list(part: str) -> bool:
    return all(len(word) <= _LONGEST_PART and _HOST.fullmatch(word) for word in part.split())


def _expanded(part: str) -> tuple[str, ...]:
    if len(part) <= _LONGEST_PART and (span := _RANGE.fullmatch(part)):
        numbers = typed_hosts(f"[{span['first']}-{span['last']}]")
        return tuple(span["stem"] + number for number in numbers)
    if _is_spaced_list(part) and ".." not in part:
        return typed_hosts(part) if " " in part or "[" in part else (part,)
    if _UNREAD_RANGE.search(part) or sum(bool(_HOST.fullmatch(w)) for w in part.split()) > 1:
        raise ValueError(part)
    return (part,)
