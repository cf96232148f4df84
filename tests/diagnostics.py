"""Output of `dcgmi diag`, which names no host and so is the same on like nodes."""

from collections import Counter

from ratings.services.gathering import gather

_RULE = "+---------------------------+------------------------------------------------+\n"
PASSED = (
    f"{_RULE}| Diagnostic                | Result                                         |\n"
    "+===========================+================================================+\n"
    "|-----  Hardware  ----------+------------------------------------------------|\n"
    "| GPU Memory                | Pass - All                                     |\n"
    f"| Diagnostic                | Pass - All                                     |\n{_RULE}"
).encode()
FAILED = PASSED.replace(b"Pass", b"Fail", 1)


def diagnosed(nodes, failing=(), day="2026-12-20"):
    """A folder for each node, and the listing that names them."""
    files = {f"gpu-{n:02}/dcgm.txt": FAILED if n in failing else PASSED for n in nodes}
    rules = (
        f'[[files]]\npattern="gpu-{n:02}"\nnode="gpu-{n:02}"\ntested_on={day}\n' for n in nodes
    )
    return files | {"evidence.toml": "".join(rules).encode()}


def verdicts(cluster, owner=None):
    found = (each for file in gather(cluster, owner).files for each in file.measurements)
    return Counter(each.outcome.value for each in found if each.metric == "dcgm.run")


def from_pdsh(*outputs):
    """One node's output after another's, each line under its host's name."""
    return b"".join(
        b"gpu-%02d: %s" % (number, line)
        for number, output in enumerate(outputs)
        for line in output.splitlines(True)
    )
