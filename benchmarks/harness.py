"""What every benchmark shares: its options, its clock and the way that it reports."""

import ctypes
import gc
import sys
import time
import timeit
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

QUICK_SCALE = 0.1
#: A small job can fit this much into the gaps of the heap, and so seem to need none.
_UNSEEN_MEGABYTES = 10


def options(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("--scale", type=_factor, default=1.0, help="multiply the input's size")
    parser.add_argument(
        "--quick",
        dest="scale",
        action="store_const",
        const=QUICK_SCALE,
        help=f"the same as --scale {QUICK_SCALE}",
    )
    return parser


def _factor(text: str) -> float:
    if not 0 < float(text) <= 100:
        raise ArgumentTypeError("should be above 0 and at most 100")
    return float(text)


def cpu_seconds(step: Callable[[], object], *, repeat: int = 3) -> float:
    """The least processor time of several runs, which other work on the machine disturbs least."""
    # timeit turns the garbage collector off, and the product runs with it on.
    return min(timeit.repeat(step, "gc.enable()", time.process_time, repeat=repeat, number=1))


class Cost(NamedTuple):
    seconds: float
    #: What it added to the process at its peak. None where the system does not say.
    megabytes: float | None


def cost_of(step: Callable[[], object]) -> Cost:
    """Of one run. Memory is measured on Linux alone, which lets a process reset its peak."""
    if sys.platform != "linux":
        return Cost(cpu_seconds(step, repeat=1), None)
    gc.collect()
    # Otherwise what earlier steps freed would be used again unseen.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _peak_megabytes()
    return Cost(cpu_seconds(step, repeat=1), _peak_megabytes() - before)


def _peak_megabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 10**6


class Report:
    """Prints each figure as it is measured."""

    def __init__(self, title: str, scale: float) -> None:
        self.exit_status = 0
        trial = "" if scale == 1 else f" (scale {scale:g}; the goals are set for scale 1)"
        print(f"{title}{trial}", flush=True)

    def figure(self, name: str, value: float, unit: str = " s") -> None:
        decimals = 0 if isinstance(value, int) else 3 if value < 0.1 else 2
        print(f"  {name:<56}{value:10,.{decimals}f}{unit}", flush=True)

    def at_most(self, name: str, value: float, goal: float, unit: str = "×") -> None:
        self._judge(name, value, unit, f"at most {goal:g}{unit}", met=value <= goal)

    def at_least(self, name: str, value: float, goal: float, unit: str = "×") -> None:
        self._judge(name, value, unit, f"at least {goal:g}{unit}", met=value >= goal)

    def growth(self, name: str, small: Cost, large: Cost, times: int) -> None:
        """A job that is `times` as large may cost that much more, with a fifth for noise."""
        goal = 1.2 * times
        self.at_most(f"{name}: time ({large.seconds:,.1f} s)", large.seconds / small.seconds, goal)
        if small.megabytes is not None and large.megabytes is not None:
            grown = large.megabytes / max(small.megabytes, _UNSEEN_MEGABYTES)
            self.at_most(f"{name}: memory ({large.megabytes:,.0f} MB)", grown, goal)

    def _judge(self, name: str, value: float, unit: str, goal: str, *, met: bool) -> None:
        self.exit_status |= not met
        self.figure(name, value, f"{unit:<4} goal: {goal:<16}{'met' if met else 'MISSED'}")
