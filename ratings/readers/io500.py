"""IO500's printed summary, from 2017 on, and its result.txt in INI form."""

import re
from dataclasses import dataclass, field
from datetime import date

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.readers import benchmark_runs as runs
from ratings.readers.benchmark_runs import Figure, Run
from ratings.readers.shared import quantity
from ratings.records import Outcome

# Older versions write GB/s for GiB/s.
_PHASE = re.compile(
    r"\[(?:RESULT(?:-invalid)?| {1,6})\] {1,40}(?:(?:BW|IOPS) {1,9}phase \d\d? {1,40})?"
    r"([\w-]{4,40}) {1,40}([\d.]{1,30}) (Gi?B/s|kIOPS|kiops)"
)
_SCORE = re.compile(
    r"\[SCORE ?(?:-invalid)?\] {1,9}Bandwidth ([\d.]{1,30}) Gi?B/s : "
    r"IOPS ([\d.]{1,30}) (?i:kiops) : TOTAL ([\d.]{1,30})"
)
_VERSION = r"IO500 version \w|^[ \t]{0,20}version {1,20}= io500"
_SECTION = re.compile(r"\s*+\[([\w-]{3,40})\]\s*+$")
_SETTING = re.compile(r"\s*+(score|MD|BW|SCORE) *+= *+([\d.]++)")
_TOTALS = {"BW": "bandwidth_gib_per_s", "MD": "metadata_kiops", "SCORE": "score"}


@dataclass
class _Result:
    first: Line
    announced: bool
    phases: dict[str, Figure] = field(default_factory=dict)
    totals: dict[str, Figure] = field(default_factory=dict)
    invalid: bool = False
    day: date | None = None

    def add_phase(self, name: str, rate: str, line: int, *, data: bool) -> None:
        name = name.replace("_", "-")
        if name != "timestamp":
            metric = "phase_gib_per_s" if data else "phase_kiops"
            self.phases[name] = Figure(metric, quantity(rate), line, {"phase": name})

    def run(self, storage_tier: str | None) -> Run:
        score = self.totals.get("score")
        idle = not score.value if score else self.announced and not self.phases
        outcome = runs.verdict(failed=idle, finished=score is not None)
        warning = None
        if self.invalid and outcome is Outcome.PASSED:
            outcome = Outcome.WARNING
            warning = msg(
                "io500.invalid",
                "IO500 marks the run at line {line} as invalid, so caches may flatter its figures.",
                line=self.first.number,
            )
        return Run(
            line=self.first.number,
            outcome=outcome,
            stops=score is None,
            figures=[*self.totals.values(), *self.phases.values()],
            labels={"storage_tier": storage_tier},
            day=self.day,
            warning=warning,
        )


def _unscored(results: list[_Result], line: Line) -> _Result:
    """The result that a line belongs to: a score closes the one before."""
    if not results or "score" in results[-1].totals:
        results.append(_Result(line, announced=False))
    return results[-1]


def _results(document: Document) -> list[_Result]:
    results: list[_Result] = []
    section = ""
    for line in (line for line in document.lines() if not line.command):
        text, number = line.text, line.number
        if re.search(_VERSION, text):
            results.append(_Result(line, announced=True))
        elif heading := _SECTION.match(text):
            section = heading[1]
        elif phase := _PHASE.search(text):
            _unscored(results, line).add_phase(phase[1], phase[2], number, data="B/s" in phase[3])
        elif score := _SCORE.search(text):
            totals = zip(_TOTALS.values(), map(quantity, score.groups()), strict=True)
            _unscored(results, line).totals |= {n: Figure(n, value, number) for n, value in totals}
        elif item := _SETTING.match(text):
            if item[1] == "score" and section.startswith(("ior", "md", "find")):
                data = section.startswith("ior")
                _unscored(results, line).add_phase(section, item[2], number, data=data)
            elif section == "SCORE" and (name := _TOTALS.get(item[1])):
                _unscored(results, line).totals[name] = Figure(name, quantity(item[2]), number)
        elif results and text.lstrip().startswith("; START"):
            results[-1].day = runs.printed_day(text)
        if results and ("[INVALID]" in text or "-invalid]" in text):
            results[-1].invalid = True
    return results


def _read(document: Document) -> Reading:
    results = _results(document)
    summary = {}
    if results:
        best = max(
            results, key=lambda r: r.totals["score"].value or 0 if "score" in r.totals else 0
        )
        summary = {name: figure.value for name, figure in best.totals.items()}
        for access in ("write", "read"):
            if phase := best.phases.get(f"ior-easy-{access}"):
                summary[f"ior_easy_{access}_gib_per_s"] = phase.value
    found = [result.run(document.hints.storage_tier) for result in results]
    return runs.reading(document, READER.format, "io500", found, summary)


METRICS = {
    # Labels: storage_tier, run, and on a phase's result, phase (ior-easy-write, find and so on).
    "io500.score": Metric(msg("metric.io500_score", "IO500 score")),
    "io500.bandwidth_gib_per_s": Metric(msg("metric.io500_bandwidth", "IO500 bandwidth"), "GiB/s"),
    "io500.metadata_kiops": Metric(msg("metric.io500_metadata", "IO500 metadata rate"), "kIOPS"),
    "io500.phase_gib_per_s": Metric(msg("metric.io500_data", "IO500 data phase"), "GiB/s"),
    "io500.phase_kiops": Metric(msg("metric.io500_files", "IO500 metadata phase"), "kIOPS"),
    # A warning where IO500 marks the result invalid, as it does for a shortened run.
    "io500.run": Metric(msg("metric.io500_run", "IO500 run")),
}

READER = Reader(
    format="io500",
    produced_by="`io500 config.ini`, then take `result_summary.txt` or `result.txt`",
    gives="The score, its two parts and each phase. A run that IO500 marks invalid gets a warning",
    metrics=METRICS,
    find=signature(rf"{_VERSION}|{_PHASE.pattern}|{_SCORE.pattern}|^\[SCORE\]\nMD {{1,20}}="),
    read=_read,
    version=2,
)
