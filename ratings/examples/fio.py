"""The JSON that fio prints for one client of a shared file system."""

import json
from datetime import UTC, datetime, time
from typing import Any

from ratings.examples.profile import Profile, scatter

_RUNTIME_SECONDS = 120
_PROCESSES = 16
_QUEUE_DEPTH = 16
#: Name, fio's `rw`, block size in KiB, and throughput as a share of sequential reads.
_JOBS = (
    ("seq-read", "read", 1024, 1.0),
    ("seq-write", "write", 1024, 0.6),
    ("rand-read", "randread", 4, 0.08),
    ("rand-write", "randwrite", 4, 0.03),
)
#: Completion latency at each percentile, as a multiple of the mean.
_TAIL = {1: 0.4, 10: 0.6, 50: 0.92, 90: 1.5, 95: 1.75, 99: 2.4, 99.9: 4.1}


def fio_json(profile: Profile, read_mib_per_s: float) -> str:
    chance = profile.chance("fio")
    ended = datetime.combine(profile.tested_on, time(13, 8), UTC)
    jobs = []
    for group, (name, rw, block_kib, share) in enumerate(_JOBS):
        kib_per_s = scatter(chance, read_mib_per_s * share, 2) * 1024
        busy = _direction(round(kib_per_s / block_kib * _RUNTIME_SECONDS), block_kib)
        jobs.append(
            {
                "jobname": name,
                "groupid": group,
                "error": 0,
                "eta": 0,
                "elapsed": _RUNTIME_SECONDS + 1,
                "job options": {"rw": rw, "bs": f"{block_kib}k", "stonewall": ""},
                "read": busy if "read" in rw else _direction(0, block_kib),
                "write": busy if "write" in rw else _direction(0, block_kib),
                "job_runtime": _RUNTIME_SECONDS * 1000 * _PROCESSES,
            }
        )
    report = {
        "fio version": "fio-3.36",
        "timestamp": int(ended.timestamp()),
        "timestamp_ms": int(ended.timestamp()) * 1000,
        "time": ended.ctime(),
        "global options": {
            "directory": "/mnt/shared/fio",
            "ioengine": "libaio",
            "direct": "1",
            "size": "64g",
            "runtime": str(_RUNTIME_SECONDS),
            "time_based": "1",
            "numjobs": str(_PROCESSES),
            "iodepth": str(_QUEUE_DEPTH),
            "percentile_list": ":".join(map(str, _TAIL)),
            "group_reporting": "1",
        },
        "jobs": jobs,
    }
    return json.dumps(report, indent=2, separators=(",", " : ")) + "\n"


def _direction(ios: int, block_kib: int) -> dict[str, Any]:
    # Little's law: the requests in flight, divided by their rate.
    mean_ns = _PROCESSES * _QUEUE_DEPTH * _RUNTIME_SECONDS * 1e9 / ios if ios else 0
    latency: dict[str, Any] = {
        "min": round(mean_ns * 0.2),
        "max": round(mean_ns * 9),
        "mean": round(mean_ns, 6),
        "stddev": round(mean_ns * 0.42, 6),
        "N": ios,
    }
    if ios:
        latency["percentile"] = {f"{at:f}": round(mean_ns * times) for at, times in _TAIL.items()}
    return {
        "io_bytes": ios * block_kib * 1024,
        "io_kbytes": ios * block_kib,
        "bw_bytes": ios * block_kib * 1024 // _RUNTIME_SECONDS,
        "bw": ios * block_kib // _RUNTIME_SECONDS,
        "iops": round(ios / _RUNTIME_SECONDS, 6),
        "runtime": _RUNTIME_SECONDS * 1000 if ios else 0,
        "total_ios": ios,
        "short_ios": 0,
        "drop_ios": 0,
        "clat_ns": latency,
    }
