"""What every benchmark shares: its options, its clock and the way that it reports."""

import time
import timeit
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

QUICK_SCALE = 0.1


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


class Report:
    """Prints each figure as it is measured."""

    def __init__(self, title: str, scale: float) -> None:
        self.exit_status = 0
        trial = "" if scale == 1 else f" (scale {scale:g}; the goals are set for scale 1)"
        print(f"{title}{trial}", flush=True)

    def figure(self, name: str, value: float, unit: str = " s") -> None:
        decimals = 0 if isinstance(value, int) else 3 if value < 0.1 else 2
        print(f"  {name:<48}{value:10,.{decimals}f}{unit}", flush=True)

    def at_most(self, name: str, value: float, goal: float, unit: str = "×") -> None:
        self._judge(name, value, unit, f"at most {goal:g}{unit}", met=value <= goal)

    def at_least(self, name: str, value: float, goal: float, unit: str = "×") -> None:
        self._judge(name, value, unit, f"at least {goal:g}{unit}", met=value >= goal)

    def _judge(self, name: str, value: float, unit: str, goal: str, *, met: bool) -> None:
        self.exit_status |= not met
        self.figure(name, value, f"{unit:<4} goal: {goal:<16}{'met' if met else 'MISSED'}")
