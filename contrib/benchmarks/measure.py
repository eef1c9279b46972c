"""Measures one row. The launchers take turns, so that a change in load falls on all of them."""

import statistics
import subprocess
import time
from dataclasses import dataclass, field, replace
from typing import Optional

from .errors import Hung, Unavailable, Wrong
from .execute import Pipeline, execute
from .goals import Goal, Verdict
from .launchers import FLOOR, PRUN, Job, Launcher, Nodes
from .paths import BUILD
from .rows import HINTS, Row
from .workloads import AnyTrial, Figures, Metric, Trial

MAX_RUNS = 21

# Unless the number of runs is given, a launcher goes on while it is below both parts of a pair.
RUNS_AND_SECONDS = ((MAX_RUNS, 1.5), (3, 5.0))


@dataclass(frozen=True)
class Setup:
    launchers: dict[str, Launcher]
    only: tuple[str, ...]
    runs: Optional[int]
    sandboxed: bool


@dataclass
class Series:
    """One launcher's runs of one row. Only timed runs with the right result give samples."""
    launcher: str
    samples: dict[Metric, list[float]] = field(default_factory=dict)
    hung: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)
    skipped: Optional[str] = None
    runs: int = 0
    seconds: float = 0  # spent on the runs that gave samples

    @property
    def failed(self) -> bool:
        return bool(self.hung or self.wrong)


@dataclass
class Result:
    row: Row
    series: list[Series]
    hints: dict[str, str] = field(default_factory=dict)

    def medians(self, metric: Metric) -> dict[str, float]:
        return {series.launcher: statistics.median(series.samples[metric])
                for series in self.series if metric in series.samples}

    @property
    def product_failed(self) -> bool:
        return any(series.failed for series in self.series if series.launcher == PRUN)

    def verdict(self, goal: Goal) -> Optional[Verdict]:
        if self.product_failed:
            return Verdict("a run hung or was wrong", False)
        metrics = [metric for series in self.series for metric in series.samples]
        return goal.judge(self.medians(goal.metric or metrics[0])) if metrics else None


def measure(row: Row, setup: Setup) -> Result:
    result = Result(row, [Series(name) for name in (PRUN, *row.rivals) if name in setup.only])
    active = []
    for series in result.series:
        try:
            active.append((series, _warm_up(series, result, setup)))
        except Unavailable as reason:
            series.skipped = str(reason)
    while active:
        for series, trial in active:
            _sample(series, trial, row.limit)
        active = [(series, trial) for series, trial in active if _wants_more(series, setup.runs)]
    return result


def _warm_up(series: Series, result: Result, setup: Setup) -> AnyTrial:
    """Makes one untimed run, which is the audit if there is one. Returns the trial to time."""
    row, launcher = result.row, setup.launchers[series.launcher]
    is_peer = launcher.name not in (PRUN, FLOOR)
    if is_peer and row.workload.nodes is not Nodes.ONE and not setup.sandboxed:
        raise Unavailable("its made-up hosts need a private network namespace, which was refused")
    if row.workload.needs_prun:
        launcher = replace(setup.launchers[PRUN], name=launcher.name)
    trial = row.workload.trial(launcher)
    if is_peer and row.hinted and isinstance(trial, Trial):
        result.hints = _product_hints(setup.launchers[PRUN], row)
        command = trial.pipeline.command
        command = replace(command, env={**command.env, **result.hints})
        trial = replace(trial, pipeline=replace(trial.pipeline, command=command))
    _attempt(series, row.workload.audit(launcher) or trial, row.limit)
    return trial


def _product_hints(prun: Launcher, row: Row) -> dict[str, str]:
    try:
        outcome = execute(Pipeline(prun.command(Job(row.workload.ranks, ["env"]))), row.limit)
    except (Unavailable, Hung, Wrong) as failure:
        raise Unavailable(f"cannot ask prun for its hints: {failure}") from failure
    variables = (line.partition("=") for line in outcome.stdout.splitlines())
    hints = {name: value for name, _, value in variables if name in HINTS}
    return {**hints, **_topology_hints()} if "mpich4" in row.name else hints


def _topology_hints() -> dict[str, str]:
    """The product discovers the node once in every run. The peer gets the result for nothing."""
    path = str(BUILD / "topology.xml")
    try:
        subprocess.run(["lstopo-no-graphics", "--whole-io", "--force", path], check=True)
    except (OSError, subprocess.CalledProcessError) as failure:
        raise Unavailable(f"needs the package hwloc-nox: {failure}") from failure
    return {"HWLOC_XMLFILE": path, "HWLOC_THISSYSTEM": "1"}


def _sample(series: Series, trial: AnyTrial, limit: float) -> None:
    start = time.monotonic()
    figures = _attempt(series, trial, limit)
    for metric, value in figures.items():
        series.samples.setdefault(metric, []).append(value)
    series.runs += 1
    if figures:
        series.seconds += time.monotonic() - start


def _attempt(series: Series, trial: AnyTrial, limit: float) -> Figures:
    try:
        return trial.run(limit)
    except Hung as failure:
        series.hung.append(str(failure))
    except Wrong as failure:
        series.wrong.append(str(failure))
    return {}


def _wants_more(series: Series, runs: Optional[int]) -> bool:
    if runs is not None:
        return series.runs < runs
    if len(series.hung) > 1 or len(series.wrong) > 2:
        return False
    return any(series.runs < most and series.seconds < seconds
               for most, seconds in RUNS_AND_SECONDS)
