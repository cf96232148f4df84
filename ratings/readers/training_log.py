"""The step lines of torchtitan, and of Megatron-LM and its forks."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from math import prod
from statistics import median
from typing import Any

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.readers import benchmark_runs as runs
from ratings.readers.benchmark_runs import Figure, Run
from ratings.readers.shared import quantity

_STEPS = {
    "torchtitan": re.compile(
        r"(?<!validate )\bstep: {1,12}(\d{1,12}) {1,12}loss: {1,12}(\S{1,30}) .{0,80}?memory: "
    ),
    "megatron": re.compile(
        r"\biteration {1,12}(\d{1,12})/ {0,12}(\d{1,12}) \| (?:consumed samples|elapsed time)"
    ),
}
_STARTS = {
    "torchtitan": re.compile(r" - INFO - Training starts at step \d"),
    "megatron": re.compile(r"\[before the start of training step\]"),
}
# A figure must be followed by something, or else it may have lost digits to a cut.
_NUMBER = r" {0,12}(\d[\d,]{0,20}(?:\.\d{1,20})?(?:[Ee][+-]?\d\d?)?)(?=[\s|%])"
_FIGURES = {
    "tokens_per_s_per_gpu": r"(?:\b[tw]ps|tokens per gpu per second \(tgs\)|\(tokens/s/GPU\)):",
    "tflops_per_gpu": r"(?:\btflops|\(TFLOP/s/GPU\)):",
    "mfu_pct": r"\bmfu:",
    "step_time_ms": r"elapsed time per iteration \(ms\):",
    "step_time_s": r"elapsed time per iteration \(s\):",
}
_PATTERNS = {name: re.compile(caption + _NUMBER, re.I) for name, caption in _FIGURES.items()}
_HARDWARE = re.compile(
    r"(?:GPU|CUDA) capacity: (?P<device>.{1,80})|Peak FLOPS used for computing MFU: (?P<peak>\S+)"
)
_A100_PEAK = "3.120e+14"
_LOSS = re.compile(r"\bloss: {1,12}(\S{1,30})")
# Megatron leaves the loss out once it is not a number.
_DIVERGED = re.compile(
    r"(?i)(?:\bloss|grad[ _]norm): {1,12}-?(?:nan|inf)\b|nan iterations: {1,12}[1-9]"
)
_STAMP = re.compile(r"\b20\d\d-\d\d-\d\d \d\d:\d\d:\d\d")
_GPUS = re.compile(
    r"using world size: (\d{1,9})|Building \d-D device mesh with \[.{0,200}?\], \[(.{1,80}?)\]"
)
_END = re.compile(r"Training completed|\[after training is done\]|\[exiting program (?:at|after) ")
_FAILURE = re.compile(
    r"Traceback \(most recent call last\)|ChildFailedError|CUDA error|out of memory"
    r"|Watchdog caught collective|exits with return code|srun: error: .{0,200}task"
    r"|HIP error|NCCL error|nccl\w{1,20}Error|Segmentation fault|oom[-_]kill|Memory access fault"
    r"|DUE TO NODE FAILURE|found NaN in"
)


@dataclass(frozen=True)
class _Step:
    line: int
    loss: str
    at: datetime | None
    figures: dict[str, float]
    diverged: bool


@dataclass
class _Training:
    framework: str
    line: int
    gpus: int | None
    #: Its MFU is a share of another GPU's peak, and so says nothing of this one.
    wrong_peak: bool
    steps: dict[int, _Step] = field(default_factory=dict)
    crashed: bool = False
    finished: bool = False

    def run(self) -> Run:
        steps = list(self.steps.values())
        first = steps[0].line if steps else self.line
        medians = _medians(steps)
        if self.wrong_peak:
            medians.pop("mfu_pct", None)
        figures = [Figure(name, value, first) for name, value in medians.items()]
        times = [step.at for step in steps if step.at]
        if len(times) > 1:
            figures.append(Figure("duration_s", (max(times) - min(times)).total_seconds(), first))
        diverged = bool(steps) and steps[-1].diverged
        return Run(
            line=self.line,
            outcome=runs.verdict(
                failed=self.crashed or diverged or not steps, finished=self.finished
            ),
            stops=not (self.crashed or diverged or self.finished),
            figures=figures,
            labels={"framework": self.framework, "steps": len(steps), "gpus": self.gpus},
            day=times[0].date() if times else None,
        )


def _medians(steps: Iterable[_Step]) -> dict[str, float]:
    printed: dict[str, list[float]] = {}
    for step in steps:
        for name, value in step.figures.items():
            printed.setdefault(name, []).append(value)
    return {name: median(values) for name, values in printed.items()}


def _step(line: Line) -> _Step:
    figures = {
        name: value
        for name, pattern in _PATTERNS.items()
        if (match := pattern.search(line.text))
        and (value := quantity(match[1].replace(",", ""))) is not None
    }
    if "step_time_s" in figures:
        figures["step_time_ms"] = figures.pop("step_time_s") * 1000
    loss, stamp = _LOSS.search(line.text), _STAMP.search(line.text)
    try:
        at = datetime.fromisoformat(stamp[0]) if stamp else None
    except ValueError:
        at = None
    return _Step(
        line.number, loss[1] if loss else "", at, figures, bool(_DIVERGED.search(line.text))
    )


class _Log:
    def __init__(self) -> None:
        self.trainings: list[_Training] = []
        self._current: _Training | None = None
        self._gpus: int | None = None
        self._device = self._peak = ""

    def feed(self, line: Line) -> None:
        text, current = line.text, self._current
        if line.command:
            self._current = self._gpus = None
            self._device = self._peak = ""
            return
        for framework, pattern in _STEPS.items():
            if step := pattern.search(text):
                self._add_step(framework, line, step)
                return
            if _STARTS[framework].search(text):
                if not current or current.steps:
                    self._open(framework, line)
                return
        if said := _HARDWARE.search(text):
            self._device, self._peak = said["device"] or self._device, said["peak"] or self._peak
        elif size := _GPUS.search(text):
            self._gpus = runs.count(prod(map(int, re.findall(r"\d+", size[1] or size[2]))))
        elif current and _END.search(text):
            current.finished = True
            # An error on the way out, such as a checkpoint that fails, still belongs to the run.
            self._current = current if current.framework == "megatron" else None
        elif current and _FAILURE.search(text):
            current.crashed = True

    def _takes_it_for_an_a100(self) -> bool:
        """As torchtitan does with a GPU that it does not know. Early versions print no peak."""
        if not self._device or "A100" in self._device:
            return False
        return self._peak == _A100_PEAK if self._peak else "H100" not in self._device

    def _open(self, framework: str, line: Line) -> _Training:
        self._current = _Training(framework, line.number, self._gpus, self._takes_it_for_an_a100())
        self.trainings.append(self._current)
        return self._current

    def _add_step(self, framework: str, line: Line, match: re.Match[str]) -> None:
        number, step, current = int(match[1]), _step(line), self._current
        latest = current or (self.trainings[-1] if self.trainings else None)
        earlier = latest.steps.get(number) if latest and latest.framework == framework else None
        if latest and earlier:
            # Every rank may print a step, at about the same time and with the same loss.
            apart = step.at and earlier.at and abs((step.at - earlier.at).total_seconds()) > 60
            went_back = number != next(reversed(latest.steps)) and step.loss != earlier.loss
            if not apart and not went_back:
                return
        if not current or earlier or current.framework != framework:
            current = self._open(framework, line)
        current.steps[number] = step
        # An error that training outlived was not fatal.
        current.crashed = False
        current.finished |= framework == "megatron" and number == int(match[2])


def _read(document: Document) -> Reading:
    log = _Log()
    for line in document.lines():
        log.feed(line)
    steps: dict[int, _Step] = {}
    for training in reversed(log.trainings):
        steps |= training.steps
    summary: dict[str, Any] = {
        "framework": log.trainings[0].framework if log.trainings else None,
        "steps_logged": len(steps),
        "last_step": max(steps, default=None),
        **{f"median_{name}": value for name, value in _medians(steps.values()).items()},
    }
    found = [training.run() for training in log.trainings]
    return runs.reading(document, READER.format, "training", found, summary)


METRICS = {
    # Medians of the logged steps. Labels: framework (torchtitan or megatron), steps, gpus, run.
    "training.mfu_pct": Metric(msg("metric.mfu", "Model FLOPS utilisation"), "%"),
    "training.tflops_per_gpu": Metric(msg("metric.tflops", "Training speed per GPU"), "TFLOPS"),
    "training.tokens_per_s_per_gpu": Metric(
        msg("metric.training_tokens", "Training throughput per GPU"), "tokens/s"
    ),
    "training.step_time_ms": Metric(msg("metric.step_time", "Training step time"), "ms"),
    # From the first logged step to the last.
    "training.duration_s": Metric(msg("metric.training_duration", "Length of training"), "s"),
    "training.run": Metric(msg("metric.training_run", "Training run")),
}

READER = Reader(
    format="training-log",
    produced_by="The output of torchtitan, or of Megatron with `--log-throughput`",
    gives=(
        "The median MFU, TFLOPS, tokens per second and step time, as far as they are printed; the "
        "run's length and how it ended"
    ),
    metrics=METRICS,
    find=signature("|".join(p.pattern for p in (*_STEPS.values(), *_STARTS.values()))),
    read=_read,
    version=5,
)
