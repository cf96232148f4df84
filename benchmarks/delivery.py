"""The acceptance tests of an invented tranche, packed in the two ways that buyers send them."""

import hashlib
import io
import json
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, time
from pathlib import Path

from clustervet.intake.manifests import MANIFEST_KEY, MANIFEST_NAME
from ratings.examples.delivery import acceptance_files
from ratings.examples.evidence import ExampleFile
from ratings.examples.profile import Profile


def collected(profile: Profile, folder: Path) -> Path:
    """As pdsh leaves them: one long file for most tests, and a collective's log for each node."""
    path = folder / f"{profile.slug}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        rules = []
        for file in acceptance_files(profile):
            archive.writestr(file.name, file.content)
            keys = ("node", "nodes", "storage_tier")
            if said := {key: value for key in keys if (value := getattr(file.hints, key))}:
                rules.append(f'[[files]]\npattern = "{file.name}"')
                rules += [f"{key} = {json.dumps(value)}" for key, value in said.items()]
        archive.writestr("evidence.toml", "\n".join(rules))
    return path


def from_the_kit(profile: Profile, folder: Path) -> Path:
    """As the trial kit leaves them: a file for each node and test, and a manifest of them all."""
    began = datetime.combine(profile.tested_on, time(1), UTC).isoformat()
    times = {"started_at": began, "ended_at": began}
    files, steps = {}, []
    for file in acceptance_files(profile):
        for name, nodes, content in _by_node(file, profile):
            files[name] = content
            step = {"step": name.partition("/")[0], "task": name, "status": "done", "file": name}
            facts = {"nodes": nodes, "storage_tier": file.hints.storage_tier}
            steps.append(step | facts | times | {"sha256": hashlib.sha256(content).hexdigest()})
    nodes = [
        {"name": host, "gpus": [f"{host}-{n}" for n in range(8)]} for host in profile.examined_hosts
    ]
    about = {MANIFEST_KEY: 1, "profile": "acceptance", "scheduler": "slurm", "expected": {}}
    manifest = json.dumps(about | times | {"nodes": nodes, "steps": steps}, indent=1).encode()
    path = folder / f"{profile.slug}.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for name, content in {MANIFEST_NAME: manifest, **files}.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


def _by_node(file: ExampleFile, profile: Profile) -> Iterator[tuple[str, list[str], bytes]]:
    if file.name.startswith("nodes/"):
        lines = defaultdict(list)
        for line in file.content.splitlines(keepends=True):
            host, _, text = line.partition(b": ")
            lines[host.decode()].append(text)
        for node, own in lines.items():
            yield f"{Path(file.name).stem}/{node}.log", [node], b"".join(own)
    elif file.name.startswith(f"nccl/all_reduce-{profile.slug}-"):
        yield file.name, [Path(file.name).stem.removeprefix("all_reduce-")], file.content
    elif file.hints.node:
        yield file.name, [file.hints.node], file.content
    else:
        yield file.name, list(profile.examined_hosts) if file.hints.nodes else [], file.content
