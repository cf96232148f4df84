"""gpu-burn: each GPU's verdict, whether it did any work, and how long the burn lasted."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.readers.node_runs import Labels, Run, begin, gather, printed_time, report, uuid_label
from ratings.readers.shared import known, quantity
from ratings.records import Measurement, Outcome

_BANNER = re.compile(r"Burning for (\d{1,9}) sec(?:ond)?s")
_PROGRESS = re.compile(r"(\d{1,3}\.\d)% ++proc'd: ")
_WORK = re.compile(r"(-?\d{1,18})[KM]?(?: \(([^ )]{1,30}) Gflop/s\))?")
_ERRORS = re.compile(r"(-?\d{1,18}) *+(\(DIED!\))?")
_TEMPERATURE = re.compile(r"(\d{1,3}) C|--")
_VERDICT = re.compile(r"\s*+GPU (\d{1,3}): (OK|FAULTY)\s*+$")
_MODEL = re.compile(r"\s*+GPU \d{1,3}: (.{1,100}?) \(UUID")
_TESTED = re.compile(r"Tested (\d{1,3}) GPUs:")
_ERROR = re.compile(
    r"Couldn't init (?:CUDA|a GPU test)|Failure during compute|No CUDA (?:devices|capable)"
    r"|Low mem for result|terminate called|couldn't find compare kernel"
)
#: A worker reports every few seconds. One that hangs is still called OK at the end.
_STALL_S = 600


@dataclass
class _Gpu:
    line: int
    verdict: str | None = None
    #: The highest count of work done, and the share of the run that had passed by then.
    done: int = 0
    done_at_percent: float = 0
    erred: bool = False
    died: bool = False
    gflops: float | None = None
    #: The highest temperature, and its line.
    hottest: tuple[int, int] | None = None

    @property
    def worked(self) -> bool:
        return self.done > 0


@dataclass
class _Run(Run):
    planned_s: int | None = None
    #: A banner seen in mid-run: a new run's, or a copy from a worker's inherited output buffer.
    next_planned_s: int | None = None
    percent: float | None = None
    progress_line: int | None = None
    times: list[datetime] = field(default_factory=list)
    gpus: dict[int, _Gpu] = field(default_factory=dict)
    models: set[str] = field(default_factory=set)
    settings: Labels = field(default_factory=dict)
    tested: int | None = None
    aborted: bool = False
    erred: bool = False
    #: It has begun to stop its workers, which may complain of that.
    stopping: bool = False
    listing: list[str] = field(default_factory=list)

    @property
    def verdicts(self) -> list[str]:
        return [gpu.verdict for gpu in self.gpus.values() if gpu.verdict]

    @property
    def seconds(self) -> float | None:
        """How long it was seen to run, which can be less than was asked for."""
        if self.planned_s and self.percent is not None:
            return round(self.planned_s * min(self.percent, 100) / 100, 1)
        span = (self.times[-1] - self.times[0]).total_seconds() if self.times else 0
        return span if span > 0 else None

    def idle(self, gpu: _Gpu) -> bool:
        watched = self.planned_s is not None or self.percent == 100
        return gpu.verdict == "OK" and not gpu.worked and watched

    def stalled(self, gpu: _Gpu) -> bool:
        quiet_percent = (self.percent or 0) - gpu.done_at_percent
        return (self.planned_s or 0) * quiet_percent / 100 > _STALL_S

    def outcome_of(self, gpu: _Gpu) -> Outcome:
        if gpu.verdict == "FAULTY" or gpu.erred or gpu.died or self.idle(gpu) or self.stalled(gpu):
            return Outcome.FAILED
        return Outcome.PASSED if gpu.verdict and gpu.worked else Outcome.UNKNOWN

    @property
    def outcome(self) -> Outcome:
        outcomes = {self.outcome_of(gpu) for gpu in self.gpus.values()}
        hung = self.planned_s is not None and self.tested is None and not self.verdicts
        if (
            self.aborted
            or self.erred
            or (hung and not self.interrupted)
            or self.tested == 0
            or Outcome.FAILED in outcomes
        ):
            return Outcome.FAILED
        whole = outcomes == {Outcome.PASSED} and len(self.gpus) >= (self.tested or 0)
        return Outcome.PASSED if whole else Outcome.UNKNOWN


def _feed(runs: list[_Run], line: Line) -> None:
    text = line.text
    if "proc'd" in text and (progress := _PROGRESS.search(text)):
        _progress(runs, line, progress)
    elif banner := _BANNER.search(text):
        run = _current(runs, line)
        if run.percent is None:
            run.planned_s = int(banner[1])
        else:
            run.next_planned_s = int(banner[1])
    elif model := _MODEL.match(text):
        _current(runs, line).models.add(model[1])
        runs[-1].listing.append(text)
    elif tested := _TESTED.search(text):
        _current(runs, line).tested = int(tested[1])
    elif "No clients are alive" in text:
        (runs[-1] if runs else begin(runs, _Run, line)).aborted = True
    elif _ERROR.search(text) and (runs or "GPU test" in text):
        run = runs[-1] if runs else begin(runs, _Run, line)
        run.erred |= not run.stopping and run.tested is None
    elif runs:
        _note(runs[-1], line)


def _current(runs: list[_Run], line: Line) -> _Run:
    ended = not runs or runs[-1].tested is not None or runs[-1].aborted
    return begin(runs, _Run, line) if ended else runs[-1]


def _note(run: _Run, line: Line) -> None:
    text = line.text
    if verdict := _VERDICT.match(text):
        gpu = run.gpus.setdefault(int(verdict[1]), _Gpu(line.number))
        if gpu.verdict != "FAULTY":
            gpu.verdict, gpu.line = verdict[2], line.number
    elif "Killing processes" in text:
        run.stopping = True
    elif "Summary at:" in text and (moment := printed_time(text.partition("at:")[2])):
        run.times.append(moment)
        run.day = run.times[0].date()
    elif "Initialized device" in text and (kind := re.search("using (FLOAT|DOUBLE)S", text)):
        tensor_cores = "yes" if "Tensor Cores" in text else "no"
        run.settings = {"precision": kind[1].lower(), "tensor_cores": tensor_cores}


def _progress(runs: list[_Run], line: Line, start: re.Match[str]) -> None:
    work, _, rest = line.text[start.end() :].partition("errors:")
    errors, whole_record, temperatures = rest.partition("temps:")
    run, percent = _current(runs, line), float(start[1])
    if not whole_record:
        return
    if run.next_planned_s and percent < (run.percent or 0):
        planned = run.next_planned_s
        run = begin(runs, _Run, line)
        run.planned_s = planned
    run.percent, run.progress_line = percent, line.number
    degrees = _TEMPERATURE.findall(temperatures)
    columns = zip(_WORK.findall(work), _ERRORS.findall(errors), strict=False)
    for index, ((done, gflops), (wrong, died)) in enumerate(columns):
        gpu = run.gpus.setdefault(index, _Gpu(line.number))
        gpu.line, gpu.gflops = line.number, quantity(gflops)
        if int(done) > gpu.done:
            gpu.done, gpu.done_at_percent = int(done), percent
        # The count starts again after each summary, so every record has to be looked at.
        gpu.erred |= int(wrong) != 0
        gpu.died |= bool(died)
        if index < len(degrees) and degrees[index]:
            gpu.hottest = max(gpu.hottest or (0, 0), (int(degrees[index]), line.number))


def _measurements(run: _Run, number: int) -> list[Measurement]:
    labels: Labels = {
        **known(run=number, gpus=len(run.gpus) or None, seconds=run.seconds),
        **run.settings,
    }
    found = [run.result("gpu_burn.run", run.outcome, labels | uuid_label(run.listing))]
    if run.seconds is not None and any(gpu.worked for gpu in run.gpus.values()):
        found.append(run.result("gpu_burn.duration_s", run.seconds, labels, run.progress_line))
    for index, gpu in run.gpus.items():
        own = labels | {"gpu": index}
        found.append(run.result("gpu_burn.gpu", run.outcome_of(gpu), own, gpu.line))
        if gpu.worked and gpu.gflops is not None:
            found.append(run.result("gpu_burn.gflops", gpu.gflops, own, run.progress_line))
        if gpu.hottest:
            degrees, line = gpu.hottest
            found.append(run.result("gpu_burn.max_temperature_c", degrees, own, line))
    return found


def _read(document: Document) -> Reading:
    # A bare list of GPUs is the output of `nvidia-smi -L`.
    runs = [
        run
        for run in gather(document, _feed)
        if run.gpus
        or run.planned_s is not None
        or run.tested is not None
        or run.aborted
        or (run.erred and not run.models)
    ]
    if not runs:
        raise document.refusal(msg("gpu_burn.no_run", "the gpu-burn output is cut off or damaged"))
    gpus = [gpu for run in runs for gpu in run.gpus.values()]
    verdicts = [verdict for run in runs for verdict in run.verdicts]
    summary = known(
        gpus=max(len(run.verdicts) or len(run.gpus) for run in runs) or None,
        completed=all(run.verdicts for run in runs),
        faulty_gpus=verdicts.count("FAULTY") if verdicts else None,
        worker_died=any(gpu.died for gpu in gpus),
        min_final_gflops=min((g.gflops for g in gpus if g.gflops is not None), default=None),
        max_temp_c=max((gpu.hottest[0] for gpu in gpus if gpu.hottest), default=None),
    )
    warnings = [
        msg(
            "gpu_burn.idle",
            "GPU {gpu} is reported OK at line {line}, but the log shows no work done on it.",
            gpu=index,
            line=gpu.line,
        )
        for run in runs
        for index, gpu in run.gpus.items()
        if run.idle(gpu)
    ]
    return report(
        document,
        READER.format,
        [(run, run.outcome) for run in runs],
        summary,
        [found for number, run in enumerate(runs, 1) for found in _measurements(run, number)],
        gpu_models=[model for run in runs for model in run.models],
        warnings=warnings,
    )


METRICS = {
    # Labels: run, gpus, seconds (how long it ran, where the file shows it), precision (float,
    # double), tensor_cores (yes, no), uuid (one GPU's).
    # Fails for a faulty GPU, a dead worker, no work, or a hang.
    "gpu_burn.run": Metric(msg("metric.burn_run", "GPU burn-in run")),
    "gpu_burn.duration_s": Metric(msg("metric.burn_duration", "GPU burn-in length"), "s"),
    # Labels: those of the run, and gpu. A GPU passes only if it is OK and was seen to do work.
    "gpu_burn.gpu": Metric(msg("metric.burn_gpu", "GPU burn-in verdict")),
    "gpu_burn.gflops": Metric(msg("metric.burn_gflops", "GPU burn-in throughput"), "Gflop/s"),
    "gpu_burn.max_temperature_c": Metric(
        msg("metric.burn_temperature", "Highest GPU temperature in burn-in"), "°C"
    ),
}

READER = Reader(
    format="gpu-burn",
    produced_by="`gpu_burn -tc 28800`",
    gives="How long it ran, and each GPU's verdict, throughput and highest temperature",
    metrics=METRICS,
    find=signature(
        rf"{_BANNER.pattern}|% ++proc'd: |{_TESTED.pattern}|No clients are alive"
        "|Couldn't init a GPU test"
    ),
    read=_read,
    version=4,
)
